#include "launcher/survey/triage.h"

#include "launcher/survey/identity.h"
#include "launcher/survey/ssh.h"

#define ANSWER "gpirun-login:"

/* $1: the daemon as mpirun would start it. Prints the machine, the daemon and its version. */
static const char SCRIPT[] =
    "d=$(command -v \"$1\"); v=$(\"${d%/*}/mpirun\" --version 2>/dev/null | head -n 1); "
    "echo; echo \"" ANSWER "$(uname -n) $(cat /proc/sys/kernel/random/boot_id) "
    "$(readlink /proc/self/ns/net)|$d|${v##* }\"";

static const struct {
    const char *text;
    Code code;
} SSH_ERRORS[] = {
    {"Could not resolve hostname", CODE_HOST_UNRESOLVED},
    {"HOST IDENTIFICATION HAS CHANGED", CODE_HOST_KEY},
    {"Host key verification failed", CODE_HOST_KEY},
    {"Permission denied (", CODE_SSH_LOGIN},
    {"Too many authentication failures", CODE_SSH_LOGIN},
};

static const char *daemon_path(const Request *request)
{
    const Runtime *runtime = request->runtime;
    const char *name = runtime->flavor == ORTE ? "orted" : "prted";
    const char *prefix =
        runtime->flavor == PRRTE || strchr(runtime->argv0, '/') ? runtime->prefix : NULL;
    FOR_EACH (const Option, option, request->job->options)
        prefix = option_is(option, "prefix") ? option->values[0] : prefix;
    return prefix ? pool_printf("%s/bin/%s", prefix, name) : name;
}

static void report_login(Report *report, const Host *host, const Child *ssh)
{
    const GPtrArray *lines = pool_split(ssh->err->str, "\r\n");
    FOR_EACH (char, line, lines) {
        for (size_t i = 0; i < G_N_ELEMENTS(SSH_ERRORS); i++) {
            if (strstr(line, SSH_ERRORS[i].text)) {
                report_seen(report, SSH_ERRORS[i].code, SEVERITY_ERROR, host->name, "%s",
                            g_strstrip(g_strdelimit(strstr(line, SSH_ERRORS[i].text), "@", ' ')));
                return;
            }
        }
    }
    const char *last = lines->len ? list_last(lines) : "no login within the time limit";
    /* Without the host's name, equal failures merge. */
    const char *cause = g_str_has_prefix(last, "ssh: ") ? strrchr(last, ':') + 1 : last;
    report_seen(report, CODE_HOST_UNREACHABLE, SEVERITY_ERROR, host->name, "%s",
                cause + (*cause == ' '));
}

typedef struct {
    const char *daemon;
    const char *version;
    bool daemon_was_missed;
    GHashTable *machines;
    Report *report;
} Examiner;

static void examine(const Examiner *examiner, Host *host, char *answer)
{
    char *machine = strsep(&answer, "|");
    const char *daemon = strsep(&answer, "|");
    const char *version = strsep(&answer, "\r\n");
    Host *first = g_hash_table_lookup(examiner->machines, machine);
    if (first)
        identity_merge(host, first, examiner->report);
    else
        g_hash_table_insert(examiner->machines, machine, host);
    if (first || host->local || !version)
        return;
    if (!*daemon && examiner->daemon_was_missed)
        report_seen(examiner->report, CODE_MPI_MISSING, SEVERITY_ERROR, host->name,
                    "a non-interactive shell finds no %s", examiner->daemon);
    else if (*version && !g_str_equal(version, examiner->version))
        report_seen(examiner->report, CODE_MPI_VERSION, SEVERITY_ERROR, host->name,
                    "%s is from %s, and this mpirun from %s", daemon, version, examiner->version);
}

bool triage(const Request *request, const GPtrArray *hosts, const char *mpirun_said,
            gint64 deadline, Report *report)
{
    Examiner examiner = {
        .daemon = daemon_path(request),
        .version = runtime_release(request->runtime),
        /* An mpirun built to use its own prefix finds the daemon where this search does not. */
        .daemon_was_missed = g_regex_match_simple("(orted|prted)\\b.*(not found|No such file)",
                                                  mpirun_said, G_REGEX_RAW, 0),
        .machines = pool_map(),
        .report = report,
    };
    GPtrArray *words = list_of(examiner.daemon);
    guint known = report->diagnostics->len;
    const GPtrArray *children =
        ssh_run(request->job, hosts, (Errand){SCRIPT, words, NULL, deadline});
    bool merged = false;
    for (guint i = 0; i < children->len; i++) {
        const Child *ssh = children->pdata[i];
        Host *host = hosts->pdata[i];
        char *answer = strstr(ssh->out->str, "\n" ANSWER);
        if (answer)
            examine(&examiner, host, answer + 1);
        else if (!host->local)
            report_login(report, host, ssh);
        merged |= host->same_as != NULL;
    }
    return merged || report->diagnostics->len > known;
}
