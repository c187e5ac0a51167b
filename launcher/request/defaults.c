/* What the INI files add to a launch: variables, MCA parameters and mpirun options. Each gives way
 * to what the user chose for this launch. */
#include "config/input.h"
#include "launcher/mpirun/exports.h"
#include "launcher/request/request.h"
#include "pmix/record.h"

/* A list to include and one to exclude cannot both be set, so each stands for the other too. */
static GPtrArray *rival_parameters(const char *name)
{
    GPtrArray *names = list_of(name);
    bool includes = g_str_has_suffix(name, "_include");
    if (includes || g_str_has_suffix(name, "_exclude"))
        list_add(names, pool_printf("%.*s%s", (int)(strlen(name) - strlen("include")), name,
                                    includes ? "exclude" : "include"));
    return names;
}

/* The caller's variable that sets the MCA parameter `name`, or NULL. */
static const char *rival_variable(const char *name, Flavor flavor)
{
    const GPtrArray *rivals = rival_parameters(name);
    FOR_EACH (const char, rival, rivals) {
        const char *variable = mca_launcher_variable(ORTE, rival);
        variable = g_getenv(variable) ? variable : mca_launcher_variable(flavor, rival);
        if (g_getenv(variable))
            return variable;
    }
    return NULL;
}

static bool is_same_choice(const Option *one, const Option *other)
{
    Role role = one->spec->role;
    if (role != other->spec->role)
        return (role == ROLE_HOST || role == ROLE_HOSTFILE) &&
               (other->spec->role == ROLE_HOST || other->spec->role == ROLE_HOSTFILE);
    if (role == ROLE_MCA)
        return list_has_text(rival_parameters(one->values[0]), other->values[0]);
    if (role == ROLE_EXPORT)
        return g_str_equal(exports_name(one->values[0]), exports_name(other->values[0]));
    return one->spec == other->spec || role == ROLE_MAP_BY || role == ROLE_BIND_TO;
}

/* A default gives way to the command line, and an MCA default to the environment too. */
static void add_default(const Request *request, Option *option)
{
    bool is_parameter = option->spec->role == ROLE_MCA;
    FOR_EACH (const Segment, segment, request->line.segments)
        FOR_EACH (const Option, earlier, segment->options)
            if ((!earlier->added || is_parameter) && is_same_choice(earlier, option))
                return;
    if (is_parameter && rival_variable(option->values[0], request->runtime->flavor))
        return;
    option->added = true;
    const Segment *first = request->line.segments->pdata[0];
    list_add(first->options, option);
}

static bool add_default_arguments(const Request *request, GError **error)
{
    const Entry *entry = entries_find(request->resolved->entries, ENTRY_SETTING, "mpirun-args");
    if (!request->settings->mpirun_args)
        return true;
    char **argv = NULL;
    GPtrArray *words = pool_list();
    if (g_shell_parse_argv(entry->value, NULL, &argv, error))
        for (char **word = pool_keep(argv, (GDestroyNotify)g_strfreev); *word; word++)
            list_add(words, *word);
    const GPtrArray *segments = cmdline_parse(words, request->runtime->flavor, error).segments;
    const Segment *segment = segments->pdata[0];
    if (!*error && (segment->argv->len || segment->flags->len || segments->len > 1))
        input_error(error, "only mpirun's own options belong here");
    g_prefix_error(error, "%s: mpirun-args: ", entry->origin);
    FOR_EACH (Option, option, segment->options)
        add_default(request, option);
    return !*error;
}

bool request_forwards(const char *variable)
{
    static const char *const PREFIXES[] = {COMMUNICATION_PREFIXES};
    for (size_t i = 0; i < G_N_ELEMENTS(PREFIXES); i++)
        if (g_str_has_prefix(variable, PREFIXES[i]))
            return true;
    return false;
}

/* An exported NCCL setting or mask is a choice. Other variables, such as PATH, are always set. */
static bool outranks_ini(const char *variable)
{
    return (request_forwards(variable) || g_str_equal(variable, MASK_VARIABLE)) &&
           g_getenv(variable);
}

const Entry *request_in_effect(const Entry *entry)
{
    const char *variable = entry->kind == ENTRY_MCA ? rival_variable(entry->name, PRRTE)
                           : entry->kind == ENTRY_ENV && outranks_ini(entry->name) ? entry->name
                                                                                   : NULL;
    if (!variable)
        return entry;
    const char *name = entry->kind == ENTRY_MCA ? variable + strlen("OMPI_MCA_") : variable;
    Entry callers = {entry->kind, name, g_getenv(variable), variable};
    return pool_copy(&callers);
}

bool request_add_defaults(Request *request, GError **error)
{
    request->exports = pool_list();
    FOR_EACH (const Entry, entry, request->resolved->entries) {
        if (entry->kind == ENTRY_ENV)
            list_add(request->exports,
                     pool_printf("%s=%s", entry->name, request_in_effect(entry)->value));
        if (entry->kind == ENTRY_MCA)
            add_default(request, option_new("mca", entry->name, entry->value));
    }
    return add_default_arguments(request, error);
}

const GPtrArray *request_host_env(const Request *request, const Host *host)
{
    if (host->config->env->len == 0)
        return &EMPTY_LIST;
    GPtrArray *entries = pool_list();
    FOR_EACH (const Entry, entry, host->config->env)
        if (!(host->local && outranks_ini(entry->name)) &&
            !exports_include(request->job, entry->name))
            list_add(entries, entry);
    return entries;
}
