/* Rung 1: names resolve, ssh answers, the host keys are known, and login needs no password. */
#include "config/ranges.h"
#include "launcher/doctor/ladder.h"
#include "launcher/report/quote.h"
#include "launcher/survey/ssh.h"
#include "launcher/survey/triage.h"

#include <glob.h>

#define FRESH_OPTIONS "-oControlPath=none -oUpdateHostKeys=no"
#define KEY_LINE "Server host key: "

static GPtrArray *hosts_named_by(const Climb *climb, const Diagnostic *diagnostic, const char *seen)
{
    GPtrArray *named = pool_list();
    const GPtrArray *hosts = climb_remote_hosts(climb);
    FOR_EACH (const Row, row, diagnostic->evidence->rows)
        FOR_EACH (const Host, host, hosts)
            if (list_has_text(row->hosts, host->name) && strstr(row->cells->pdata[0], seen))
                list_add(named, host);
    return named;
}

/* ssh keeps the first value of an option, so `options` outrank the usual ones. */
static GPtrArray *ssh_with(const Climb *climb, const Host *host, const char *options)
{
    GPtrArray *argv = ssh_command(climb->request->job, host);
    const GPtrArray *words = pool_split(options, " ");
    for (guint i = 0; i < words->len; i++)
        g_ptr_array_insert(argv, (gint)i + 1, words->pdata[i]);
    list_add(argv, "true");
    return argv;
}

static GPtrArray *ask_ssh(const Climb *climb, const GPtrArray *hosts, const char *options)
{
    GPtrArray *children = pool_list();
    FOR_EACH (const Host, host, hosts) {
        const GPtrArray *argv = ssh_with(climb, host, options);
        list_add(children, child_start(argv->pdata[0], argv, NULL, -1));
    }
    children_finish(children, climb_login_deadline(climb));
    return children;
}

/* A kept connection would hide a broken login, and accept-new would take a key unseen. Where
 * ssh's configuration keeps no keys at all, there is nothing to accept. */
static const char *strict_options(const Climb *climb, const GPtrArray *hosts)
{
    bool keeps_keys = true;
    const GPtrArray *answers = ask_ssh(climb, hosts, "-G");
    FOR_EACH (const Child, ssh, answers)
        keeps_keys &= !strstr(ssh->out->str, "\nuserknownhostsfile /dev/null\n");
    return keeps_keys ? FRESH_OPTIONS " -oStrictHostKeyChecking=yes" : FRESH_OPTIONS;
}

/* Puts them before the user's own, for every ssh that the doctor or its mpirun starts. */
static void insist_on_fresh_logins(const Climb *climb, const GPtrArray *hosts)
{
    const Job *job = climb->request->job;
    if (!ssh_is_the_agent(job))
        return;
    const char *own = mca_launcher(job->mca, "plm_rsh_args");
    if (own && g_str_has_prefix(own, FRESH_OPTIONS))
        return; /* from an earlier climb */
    const char *all =
        pool_printf("%s%s%s", strict_options(climb, hosts), own ? " " : "", own ? own : "");
    FOR_EACH (Option, option, job->mca->options)
        if (option->values[1] == own)
            option->values[1] = all;
    g_setenv(mca_launcher_variable(job->runtime->flavor, "plm_rsh_args"), all, true);
}

static GPtrArray *command_for_host(const Climb *climb, const char *program, const Host *host)
{
    const GPtrArray *ssh = ssh_command(climb->request->job, host);
    GPtrArray *argv = pool_split(program, " ");
    if (host->port)
        list_add_all(argv, "-p", pool_number(host->port));
    list_add(argv, list_last(ssh));
    return argv;
}

static const char *line_after(const char *text, const char *lead)
{
    const char *found = g_strrstr(text, lead); /* the last, since a jump host comes first */
    found = found ? found + strlen(lead) : NULL;
    return found ? pool_until(found, "\r\n") : NULL;
}

static void show_fingerprints(const Climb *climb, Diagnostic *diagnostic)
{
    const GPtrArray *hosts = hosts_named_by(climb, diagnostic, "");
    const GPtrArray *answers = ask_ssh(climb, hosts, "-v");
    diagnostic->table = table_new("FINGERPRINT");
    for (guint i = 0; i < hosts->len; i++) {
        const char *key = line_after(((const Child *)answers->pdata[i])->err->str, KEY_LINE);
        table_add(diagnostic->table, ((const Host *)hosts->pdata[i])->name, key ? key : "unknown");
    }
    bool has_changed = hosts_named_by(climb, diagnostic, "CHANGED")->len > 0;
    diagnostic->headline = has_changed ? "a host's ssh key has changed" : "a host's ssh key is new";
    diagnostic->fix = pool_printf(
        "compare the fingerprint with what 'ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub' "
        "prints on that host's console. %s",
        has_changed ? "Only if they match, forget the old key with 'ssh-keygen -R HOST'"
                    : "If they match, accept it");
    if (!has_changed)
        diagnostic->command = quote_command(command_for_host(climb, "ssh", hosts->pdata[0]));
}

static void show_copy_command(const Climb *climb, Diagnostic *diagnostic)
{
    const GPtrArray *hosts = hosts_named_by(climb, diagnostic, "");
    diagnostic->command = quote_command(command_for_host(climb, "ssh-copy-id", hosts->pdata[0]));
    diagnostic->fix = "put your key on each host that way; ssh-keygen makes one, and ssh-add "
                      "loads one that has a passphrase";
}

RungResult rung_login(Climb *climb)
{
    const GPtrArray *hosts = climb_remote_hosts(climb);
    if (hosts->len == 0) {
        climb->summary =
            ssh_is_used(climb->request->job) ? "no other host" : "the scheduler starts the ranks";
        return RUNG_NOT_NEEDED;
    }
    screen_progress("logging in to %s", ranges_summary(host_names(hosts)));
    insist_on_fresh_logins(climb, hosts);
    triage(climb->request, job_hosts(climb->request->job), "", climb_login_deadline(climb),
           climb->report);
    climb_put_off(climb, CODE_MPI_VERSION);
    FOR_EACH (Diagnostic, diagnostic, climb->report->diagnostics) {
        if (diagnostic->code == CODE_HOST_KEY)
            show_fingerprints(climb, diagnostic);
        if (diagnostic->code == CODE_SSH_LOGIN)
            show_copy_command(climb, diagnostic);
        if (diagnostic->code == CODE_HOST_UNREACHABLE)
            diagnostic->fix = "check that it is up, runs sshd, and lets ssh through its firewall";
    }
    if (report_refuses(climb->report))
        return RUNG_FAILED;
    climb->summary = "host keys are known, and login needs no password";
    return RUNG_PASSED;
}

static bool run_on_terminal(const GPtrArray *argv, GSpawnFlags flags)
{
    int status = 0;
    g_autoptr(GError) error = NULL;
    fflush(stdout);
    if (!g_spawn_sync(NULL, list_to_argv(argv), NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN | flags, NULL, NULL, NULL,
                      NULL, &status, &error))
        screen_say("%s", error->message);
    return !error && status == 0;
}

/* ssh itself shows the key and stores it, so the key accepted is the key seen. It is allowed no way
 * to log in, and its complaint about that is dropped. A changed key is never offered. */
bool remedy_host_key(Climb *climb, const Diagnostic *diagnostic)
{
    const GPtrArray *hosts = hosts_named_by(climb, diagnostic, "verification failed");
    if (hosts->len == 0 || !screen_confirm("Have ssh show the key of %s, and ask about it?",
                                           ranges_summary(host_names(hosts))))
        return false;
    FOR_EACH (const Host, host, hosts)
        run_on_terminal(ssh_with(climb, host,
                                 "-oBatchMode=no -oStrictHostKeyChecking=ask "
                                 "-oPreferredAuthentications=none"),
                        G_SPAWN_STDERR_TO_DEV_NULL);
    return true;
}

static bool has_key(void)
{
    glob_t found;
    bool has_file = glob("~/.ssh/id_*", GLOB_TILDE, NULL, &found) == 0;
    globfree(&found);
    return has_file || run_on_terminal(pool_split("ssh-add -l", " "),
                                       G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL);
}

static bool make_key(void)
{
    GPtrArray *argv = pool_split("ssh-keygen -q -t ed25519 -N", " ");
    list_add_all(argv, "", "-f", pool_printf("%s/.ssh/id_ed25519", g_get_home_dir()));
    puts("You have no ssh key. This makes one, without a passphrase:");
    screen_command(argv);
    return screen_confirm("Run it?") && run_on_terminal(argv, 0);
}

bool remedy_login(Climb *climb, const Diagnostic *diagnostic)
{
    const GPtrArray *hosts = hosts_named_by(climb, diagnostic, "");
    if (!(has_key() || make_key()) ||
        !screen_confirm("Run ssh-copy-id for %s? It asks for your password there.",
                        ranges_summary(host_names(hosts))))
        return false;
    FOR_EACH (const Host, host, hosts)
        run_on_terminal(command_for_host(climb, "ssh-copy-id", host), G_SPAWN_STDOUT_TO_DEV_NULL);
    return true;
}
