#include "launcher/mpirun/options.h"

#define BOTH BOTH_FLAVORS

static const OptionSpec OPTIONS[] = {
    {"np n c", 1, BOTH, ROLE_NP, NULL},
    {"H host", 1, BOTH, ROLE_HOST, NULL},
    {"hostfile machinefile", 1, BOTH, ROLE_HOSTFILE, NULL},
    {"default-hostfile", 1, BOTH, ROLE_DEFAULT_HOSTFILE, NULL},
    {"x", 1, BOTH, ROLE_EXPORT, NULL},
    {"mca", 2, BOTH, ROLE_MCA, NULL},
    {"gmca", 2, BOTH, ROLE_MCA, NULL},
    {"prtemca", 2, PRRTE, ROLE_MCA, NULL},
    {"pmixmca", 2, PRRTE, ROLE_MCA, NULL},
    {"gpmixmca", 2, PRRTE, ROLE_MCA, NULL},
    {"omca", 2, PRRTE, ROLE_MCA, NULL},
    {"gomca", 2, PRRTE, ROLE_MCA, NULL},
    {"wdir wd", 1, BOTH, ROLE_WDIR, NULL},
    {"path", 1, BOTH, ROLE_PATH, NULL},
    {"app", 1, BOTH, ROLE_APP, NULL},
    {"h help", 0, BOTH, ROLE_HELP, NULL},
    {"V version", 0, BOTH, ROLE_VERSION, NULL},

    {"map-by mapby", 1, BOTH, ROLE_MAP_BY, NULL},
    {"N npernode", 1, BOTH, ROLE_MAP_BY, "ppr:%:node"},
    {"pernode", 0, BOTH, ROLE_MAP_BY, "ppr:1:node"},
    {"npersocket", 1, BOTH, ROLE_MAP_BY, "ppr:%:package"},
    {"ppr", 1, BOTH, ROLE_MAP_BY, "ppr:%"},
    {"bynode", 0, BOTH, ROLE_MAP_BY, "node"},
    {"byslot", 0, BOTH, ROLE_MAP_BY, "slot"},
    {"bycore", 0, BOTH, ROLE_MAP_BY, "core"},
    {"rankfile rf", 1, BOTH, ROLE_MAP_BY, "rankfile:file=%"},
    {"cpu-set cpu-list", 1, BOTH, ROLE_MAP_MODIFIER, ":pe-list=%"},
    {"cpus-per-proc cpus-per-rank", 1, BOTH, ROLE_MAP_MODIFIER, ":pe=%"},
    {"nolocal", 0, BOTH, ROLE_MAP_MODIFIER, ":nolocal"},
    {"oversubscribe", 0, BOTH, ROLE_MAP_MODIFIER, ":oversubscribe"},
    {"nooversubscribe", 0, BOTH, ROLE_MAP_MODIFIER, ":nooversubscribe"},
    {"use-hwthread-cpus", 0, BOTH, ROLE_MAP_MODIFIER, ":hwtcpus"},
    {"rank-by rankby", 1, BOTH, ROLE_RANK_BY, NULL},
    {"bind-to bindto", 1, BOTH, ROLE_BIND_TO, NULL},
    {"bind-to-core", 0, BOTH, ROLE_BIND_TO, "core"},
    {"bind-to-socket", 0, ORTE, ROLE_BIND_TO, "package"},

    {"allow-run-as-root", 0, BOTH, ROLE_RUNTIME, NULL},
    {"noprefix", 0, BOTH, ROLE_RUNTIME, NULL},
    {"launch-agent", 1, BOTH, ROLE_RUNTIME, NULL},
    {"personality", 1, BOTH, ROLE_RUNTIME, NULL},
    {"do-not-resolve", 0, ORTE, ROLE_RUNTIME, NULL},
    {"use-regexp", 0, ORTE, ROLE_RUNTIME, NULL},
    {"fwd-mpirun-port", 0, ORTE, ROLE_RUNTIME, NULL},
    {"hetero-nodes", 0, PRRTE, ROLE_RUNTIME, NULL},
    {"tmpdir", 1, PRRTE, ROLE_RUNTIME, NULL},

    {"prefix", 1, BOTH, ROLE_ENV_EDIT, NULL},
    {"tune", 1, BOTH, ROLE_ENV_EDIT, NULL},
    {"am", 1, BOTH, ROLE_ENV_EDIT, NULL},
    {"amca", 1, PRRTE, ROLE_ENV_EDIT, NULL},
    {"fwd-environment", 0, PRRTE, ROLE_ENV_EDIT, NULL},
    {"set-env", 1, PRRTE, ROLE_ENV_EDIT, NULL},
    {"unset-env", 1, PRRTE, ROLE_ENV_EDIT, NULL},
    {"prepend-env", 2, PRRTE, ROLE_ENV_EDIT, NULL},
    {"append-env", 2, PRRTE, ROLE_ENV_EDIT, NULL},
    {"app-pmix-prefix", 1, PRRTE, ROLE_ENV_EDIT, NULL},
    {"no-app-prefix", 0, PRRTE, ROLE_ENV_EDIT, NULL},

    {"s preload-binary", 0, BOTH, ROLE_DIRECT, NULL},
    {"preload-files", 1, BOTH, ROLE_DIRECT, NULL},
    {"debug", 0, BOTH, ROLE_DIRECT, NULL},
    {"tv", 0, ORTE, ROLE_DIRECT, NULL},
    {"index-argv-by-rank", 0, ORTE, ROLE_DIRECT, NULL},
    {"set-cwd-to-session-dir", 0, ORTE, ROLE_DIRECT, NULL},
    {"stop-on-exec", 0, PRRTE, ROLE_DIRECT, NULL},

    {"do-not-launch", 0, BOTH, ROLE_UNCHECKED, NULL},
    {"dvm", 0, ORTE, ROLE_UNCHECKED, NULL},
    {"dvm", 1, PRRTE, ROLE_UNCHECKED, NULL},
    {"hnp", 1, ORTE, ROLE_UNCHECKED, NULL},

    {"v verbose", 0, BOTH, ROLE_JOB, NULL},
    {"report-bindings", 0, BOTH, ROLE_JOB, NULL},
    {"display-map", 0, BOTH, ROLE_JOB, NULL},
    {"display-devel-map", 0, BOTH, ROLE_JOB, NULL},
    {"display-allocation", 0, BOTH, ROLE_JOB, NULL},
    {"tag-output", 0, BOTH, ROLE_JOB, NULL},
    {"timestamp-output", 0, BOTH, ROLE_JOB, NULL},
    {"merge-stderr-to-stdout", 0, BOTH, ROLE_JOB, NULL},
    {"xml", 0, BOTH, ROLE_JOB, NULL},
    {"report-state-on-timeout", 0, BOTH, ROLE_JOB, NULL},
    {"get-stack-traces", 0, BOTH, ROLE_JOB, NULL},
    {"report-child-jobs-separately", 0, BOTH, ROLE_JOB, NULL},
    {"show-progress", 0, BOTH, ROLE_JOB, NULL},
    {"debug-daemons", 0, BOTH, ROLE_JOB, NULL},
    {"debug-daemons-file", 0, BOTH, ROLE_JOB, NULL},
    {"leave-session-attached", 0, BOTH, ROLE_JOB, NULL},
    {"enable-recovery", 0, BOTH, ROLE_JOB, NULL},
    {"disable-recovery", 0, BOTH, ROLE_JOB, NULL},
    {"continuous", 0, BOTH, ROLE_JOB, NULL},
    {"output-proctable", 0, BOTH, ROLE_JOB, NULL},
    {"stdin", 1, BOTH, ROLE_JOB, NULL},
    {"output-filename", 1, BOTH, ROLE_JOB, NULL},
    {"xterm", 1, BOTH, ROLE_JOB, NULL},
    {"timeout", 1, BOTH, ROLE_JOB, NULL},
    {"report-pid", 1, BOTH, ROLE_JOB, NULL},
    {"report-uri", 1, BOTH, ROLE_JOB, NULL},
    {"max-vm-size", 1, BOTH, ROLE_JOB, NULL},
    {"max-restarts", 1, BOTH, ROLE_JOB, NULL},
    {"q quiet", 0, ORTE, ROLE_JOB, NULL},
    {"d debug-devel", 0, ORTE, ROLE_JOB, NULL},
    {"display-diffable-map", 0, ORTE, ROLE_JOB, NULL},
    {"display-devel-allocation", 0, ORTE, ROLE_JOB, NULL},
    {"display-topo", 0, ORTE, ROLE_JOB, NULL},
    {"novm", 0, ORTE, ROLE_JOB, NULL},
    {"enable-instant-on-support", 0, ORTE, ROLE_JOB, NULL},
    {"cf cartofile", 1, ORTE, ROLE_JOB, NULL},
    {"ompi-server", 1, ORTE, ROLE_JOB, NULL},
    {"xml-file", 1, ORTE, ROLE_JOB, NULL},
    {"debugger", 1, ORTE, ROLE_JOB, NULL},
    {"report-events", 1, ORTE, ROLE_JOB, NULL},
    {"p parseable parsable", 0, PRRTE, ROLE_JOB, NULL},
    {"no-aggregate-help", 0, PRRTE, ROLE_JOB, NULL},
    {"stop-in-init", 0, PRRTE, ROLE_JOB, NULL},
    {"stop-in-app", 0, PRRTE, ROLE_JOB, NULL},
    {"display-comm", 0, PRRTE, ROLE_JOB, NULL},
    {"display-comm-finalize", 0, PRRTE, ROLE_JOB, NULL},
    {"soft", 0, PRRTE, ROLE_JOB, NULL},
    {"runtime-options rtos", 1, PRRTE, ROLE_JOB, NULL},
    {"display", 1, PRRTE, ROLE_JOB, NULL},
    {"display-topo", 1, PRRTE, ROLE_JOB, NULL},
    {"output", 1, PRRTE, ROLE_JOB, NULL},
    {"output-directory", 1, PRRTE, ROLE_JOB, NULL},
    {"forward-signals", 1, PRRTE, ROLE_JOB, NULL},
    {"spawn-timeout", 1, PRRTE, ROLE_JOB, NULL},
    {"pset", 1, PRRTE, ROLE_JOB, NULL},
    {"memory-alloc-kinds", 1, PRRTE, ROLE_JOB, NULL},
    {"gpu-support", 1, PRRTE, ROLE_JOB, NULL},
    {"with-ft", 1, PRRTE, ROLE_JOB, NULL},
    {"initial-errhandler", 1, PRRTE, ROLE_JOB, NULL},
    {"arch", 1, PRRTE, ROLE_JOB, NULL},
    {"file", 1, PRRTE, ROLE_JOB, NULL},
    {"stream-buffering", 1, PRRTE, ROLE_JOB, NULL},
};

static bool has_name(const OptionSpec *spec, const char *name, bool whole)
{
    size_t length = strlen(name);
    for (const char *at = spec->names; at; at = strchr(at, ' ')) {
        at += *at == ' ';
        if (strncmp(at, name, length) == 0 && (!whole || at[length] == ' ' || !at[length]))
            return length > 0 && !strchr(name, ' ');
    }
    return false;
}

static const OptionSpec *find_only(const char *name, bool whole, Flavor flavors)
{
    const OptionSpec *found = NULL;
    for (const OptionSpec *spec = OPTIONS; spec < OPTIONS + G_N_ELEMENTS(OPTIONS); spec++) {
        if (!(spec->flavors & flavors) || !has_name(spec, name, whole))
            continue;
        if (found)
            return NULL;
        found = spec;
    }
    return found;
}

const OptionSpec *option_spec_find(const char *name, Flavor flavor)
{
    const OptionSpec *spec = find_only(name, true, flavor);
    /* The other flavor's option is handed on too: a point release may know it, or will say not. */
    spec = spec ? spec : find_only(name, true, BOTH_FLAVORS);
    return spec || flavor != PRRTE || strlen(name) < 2 ? spec : find_only(name, false, flavor);
}

GPtrArray *option_names(void)
{
    GPtrArray *names = pool_list();
    for (size_t i = 0; i < G_N_ELEMENTS(OPTIONS); i++)
        list_extend(names, pool_split(OPTIONS[i].names, " "));
    return names;
}

const char *option_usual_spelling(const OptionSpec *spec)
{
    int length = (int)strcspn(spec->names, " ");
    return pool_printf("%s%.*s", length <= 2 ? "-" : "--", length, spec->names);
}

Option *option_new(const char *name, const char *value, const char *second_value)
{
    const OptionSpec *spec = find_only(name, true, BOTH_FLAVORS);
    Option option = {spec, option_usual_spelling(spec), {value, second_value}, false, false};
    return pool_copy(&option);
}

bool option_is(const Option *option, const char *name)
{
    return has_name(option->spec, name, true);
}

const char *option_meaning(const Option *option)
{
    const char *means = option->spec->means ? option->spec->means : "%";
    const char *gap = strchr(means, '%');
    return gap ? pool_printf("%.*s%s%s", (int)(gap - means), means, option->values[0], gap + 1)
               : means;
}

void option_write(const Option *option, GPtrArray *argv)
{
    list_add(argv, option->spelling);
    for (int i = 0; i < option->spec->arity; i++)
        list_add(argv, option->values[i]);
}

GPtrArray *options_with(const GPtrArray *options, Role role)
{
    GPtrArray *found = pool_list();
    FOR_EACH (const Option, option, options)
        if (option->spec->role == role)
            list_add(found, option);
    return found;
}

const char *options_last_value(const GPtrArray *options, Role role)
{
    const GPtrArray *found = options_with(options, role);
    return found->len ? option_meaning(list_last(found)) : NULL;
}
