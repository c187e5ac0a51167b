#include "launcher/survey/probe_job.h"

#include "launcher/mpirun/exports.h"
#include "launcher/rank/directives.h"
#include "launcher/survey/sharing.h"
#include "pmix/record.h"

#include <sys/random.h>
#include <unistd.h>

/* MCA parameters that place ranks, shape their output or limit their time are the job's alone. */
#define JOB_PARAMETER                                                                              \
    "(rmaps|hwloc_(base|default)_(binding|cpu|use_hw)|(orte|prte)_(rankfile|default_|tag_|time|"   \
    "xml|xterm|output_|report_|max_vm|map_std|display_|do_not_launch|abort_on)|iof_base_redirect)"

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_ANCHORED, 0);
}

static const char *new_token(void)
{
    guint64 random[2];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        g_error("the kernel gives no random numbers");
    return pool_printf("%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x", random[0],
                       random[1]);
}

static void unset_job_parameters(GPtrArray *env)
{
    list_add(env, "MPIEXEC_TIMEOUT");
    for (char **variable = environ; *variable; variable++)
        if (strstr(*variable, "_MCA_") && matches("(OMPI|PRTE)_MCA_" JOB_PARAMETER, *variable))
            list_add(env, exports_name(*variable));
}

/* Masks that differ between contexts are the user's own placement, and none describes the host. */
static bool is_surveyed(const Request *request, const char *export)
{
    return !g_str_has_prefix(export, MASK_VARIABLE) || !request_masks_differ(request);
}

static void add_job_options(Command *command, const Request *request)
{
    const Job *job = request->job;
    GHashTable *written = pool_map();
    FOR_EACH (const Option, option, job->options) {
        Role role = option->spec->role;
        const char *name = option->values[0];
        bool is_parameter = role == ROLE_MCA && !matches(JOB_PARAMETER, name) &&
                            !command_replaces_env_list(job, option) &&
                            g_hash_table_add(written, (char *)name);
        /* Contexts may repeat an option, which one context may not. */
        char *whole = pool_printf("%s\n%s\n%s", option->spec->names, name ? name : "",
                                  option->values[1] ? option->values[1] : "");
        if (((role == ROLE_RUNTIME || role == ROLE_ENV_EDIT) && g_hash_table_add(written, whole)) ||
            is_parameter)
            option_write(option, command->argv);
    }
}

/* The lead context's -x options, each name once. */
static void add_typed_exports(Command *command, const Request *request)
{
    GHashTable *names = pool_map();
    const GPtrArray *exports = exports_typed(request->job, request_lead_context(request));
    FOR_EACH (const char, export, exports)
        if (is_surveyed(request, export) && g_hash_table_add(names, (char *)exports_name(export)))
            list_add_all(command->argv, "-x", export);
}

/* The survey's daemons bind nothing and serve one client each. Without device discovery and shared
 * memory they start a fifth sooner. The job's own daemons are left as they are. */
static void lighten_daemons(Command *command, const Job *job, bool shares_ssh)
{
    static const char *const SAVINGS[] = {"HWLOC_PLUGINS_PATH=/nonexistent",
                                          ("HWLOC_COMPONENTS=" DAEMON_HWLOC_COMPONENTS),
                                          "PMIX_MCA_gds=hash"};
    Flavor flavor = job->runtime->flavor;
    /* Stopped as its probe joins, PRRTE's daemon would die of SIGPIPE and leave its folder. */
    GPtrArray *agent = list_of(flavor == PRRTE ? "trap '' PIPE; /usr/bin/env" : "/usr/bin/env");
    for (size_t i = 0; i < G_N_ELEMENTS(SAVINGS); i++) {
        if (g_getenv(exports_name(SAVINGS[i])))
            continue;
        list_add(command->env, SAVINGS[i]);
        list_add(agent, SAVINGS[i]);
    }
    bool is_chosen = mca_launcher(job->mca, "orte_launch_agent");
    FOR_EACH (const Option, option, job->options)
        is_chosen |= option_is(option, "launch-agent");
    /* Only where mpirun starts every daemon itself, by plain ssh: PRRTE's cannot pass it on. */
    if (!is_chosen && shares_ssh)
        list_add(command->env,
                 pool_printf("%s=%s %s", mca_launcher_variable(flavor, "orte_launch_agent"),
                             pool_join(agent, " "), flavor == ORTE ? "orted" : "prted"));
}

static void add_runtime(Command *command, const Request *request, const GPtrArray *hosts)
{
    HostList *list = host_list_new();
    FOR_EACH (Host, host, hosts)
        host_list_add(list, (Share){host, 1, true, 0});
    add_job_options(command, request);
    add_typed_exports(command, request);
    command_add_hosts(command, list, false);
    list_add_all(command->argv, "-np", pool_printf("%u", hosts->len), "--map-by", "slot",
                 "--rank-by", "slot", "--bind-to", "none", "--stdin", "none");
    bool shares_ssh = sharing_open(command);
    lighten_daemons(command, request->job, shares_ssh);
}

static bool can_probe_directly(const Request *request, const GPtrArray *hosts)
{
    const Runtime *runtime = request->runtime;
    bool implies_prefix = runtime->flavor == ORTE && strchr(runtime->argv0, '/');
    return hosts->len == 1 && ((const Host *)hosts->pdata[0])->local && !implies_prefix &&
           !job_has_option(request->job, ROLE_ENV_EDIT);
}

/* mpirun may put its own folders on a rank's paths. Last is where they can do no harm. */
static void add_runtime_folder(GPtrArray *env, const char *variable, const char *folder)
{
    const char *path = g_getenv(variable);
    list_add(env, pool_printf("%s=%s%s%s", variable, path ? path : "", path && *path ? ":" : "",
                              folder));
}

static void add_direct_environment(GPtrArray *env, const Request *request, const GPtrArray *exports)
{
    if (!g_str_equal(request->runtime->prefix, "/usr")) {
        add_runtime_folder(env, "PATH", pool_printf("%s/bin", request->runtime->prefix));
        add_runtime_folder(env, "LD_LIBRARY_PATH", pool_printf("%s/lib", request->runtime->prefix));
    }
    list_extend(env, exports);
    const GPtrArray *typed = exports_of(request->job, request_lead_context(request));
    FOR_EACH (const char, export, typed) {
        const char *name = exports_name(export);
        if (is_surveyed(request, export) && exports_value(typed, name))
            list_add(env, pool_printf("%s=%s", name, exports_value(typed, name)));
    }
    list_add(env, "OMPI_COMM_WORLD_RANK=0");
}

/* What [host] sections and an `env` prefix set. Hosts are known by probe rank so far. */
static GPtrArray *host_directives(const Request *request, const GPtrArray *hosts)
{
    const Context *lead = request_lead_context(request);
    Directives *step = directives_new();
    for (guint rank = 0; rank < hosts->len; rank++) {
        GPtrArray *directives = pool_list();
        const GPtrArray *entries = request_host_env(request, hosts->pdata[rank]);
        FOR_EACH (const Entry, entry, entries)
            list_add(directives, pool_printf("--set=%s=%s", entry->name, entry->value));
        FOR_EACH (const char, assignment, lead->program->assignments)
            if (is_surveyed(request, assignment))
                list_add(directives, pool_printf("--set=%s", assignment));
        directives_add(step, pool_printf("#%u", rank), directives);
    }
    return directives_words(step);
}

ProbeJob probe_job_new(const Request *request, const GPtrArray *hosts)
{
    const char *token = new_token();
    Command *command = command_new(request->job);
    GPtrArray *exports = list_copy(request->exports);
    bool is_direct = can_probe_directly(request, hosts);
    unset_job_parameters(command->env);
    /* By name, so that the token is on no command line for others to read. */
    list_add(command->env, pool_concat(TOKEN_VARIABLE "=", token));
    if (is_direct) {
        command->argv = pool_list();
        add_direct_environment(command->env, request, exports);
    } else {
        add_runtime(command, request, hosts);
        list_add(exports, TOKEN_VARIABLE);
        command_add_exports(command, request->job, request_lead_context(request), exports);
    }
    return (ProbeJob){request, hosts, command, pool_prefix(token, MARK_LENGTH), is_direct};
}

void probe_job_add_probe(ProbeJob *job, const Tools *tools)
{
    GPtrArray *argv = job->command->argv;
    tools_add_launcher(tools, job->mark, argv);
    list_extend(argv, host_directives(job->request, job->hosts));
    list_add_all(argv, "--", "gpirun-probe");
}

static char **environment_of(const ProbeJob *job)
{
    /* Such a job has nothing to save, so once stopped its processes need no second of grace. */
    const char *grace =
        mca_launcher_variable(job->request->runtime->flavor, "odls_base_sigkill_timeout");
    char **env = g_environ_setenv(g_get_environ(), grace, "0", true);
    FOR_EACH (const char, assignment, job->command->env) {
        const char *equals = strchr(assignment, '=');
        env = equals ? g_environ_setenv(env, exports_name(assignment), equals + 1, true)
                     : g_environ_unsetenv(env, assignment);
    }
    return env;
}

Child *probe_job_start(const ProbeJob *job)
{
    const GPtrArray *argv = job->command->argv;
    g_auto(GStrv) env = environment_of(job);
    Child *child =
        child_start(job->is_direct ? argv->pdata[0] : job->request->runtime->path, argv, env, -1);
    /* ORTE's session folder, which it keeps when it gives up on a host. */
    child->litter = pool_printf("%s/ompi.*.%u/pid.%d", g_get_tmp_dir(), getuid(), child->pid);
    FOR_EACH (const MemoryFile, file, job->command->files)
        close(file->fd);
    return child;
}

const char *probe_driver_ms(const Request *request)
{
    return pool_number(request->settings->probe_timeout * 1000 / 2);
}
