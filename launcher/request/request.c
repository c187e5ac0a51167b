#include "launcher/request/request.h"

#include "config/input.h"
#include "launcher/mpirun/exports.h"

static const Segment *first_segment(const Request *request)
{
    return request->line.segments->pdata[0];
}

static bool fail(Report *report, Code code, GError *error)
{
    report_add(report, code, SEVERITY_ERROR, "%s", error->message);
    g_error_free(error);
    return false;
}

Request *request_new(char **argv)
{
    GPtrArray *words = pool_list();
    for (char **word = argv + 1; *word; word++)
        list_add(words, *word);
    Request *request = pool_new(Request);
    request->name = pool_take(g_path_get_basename(argv[0]));
    request->standing_in =
        g_str_has_prefix(request->name, "mpirun") || g_str_has_prefix(request->name, "mpiexec");
    request->words = words;
    /* Which mpirun reads the line is not known yet. This first reading only finds our own flags. */
    g_autoptr(GError) error = NULL;
    request->line = cmdline_parse(words, ORTE, &error);
    if (error) {
        g_clear_error(&error);
        request->line = cmdline_parse(words, PRRTE, &error);
    }
    if (error)
        request->line.foreign = words;
    return request;
}

/* The first context's flags hold for all; a later context's own outrank them. */
static Resolved *resolve(const Request *request, const Segment *segment, GError **error)
{
    GPtrArray *flags = pool_list();
    g_ptr_array_extend(flags, first_segment(request)->flags, NULL, NULL);
    if (segment != first_segment(request))
        g_ptr_array_extend(flags, segment->flags, NULL, NULL);
    const GPtrArray *spellings =
        segment->argv->len ? program_spellings(program_read(segment->argv)) : pool_list();
    return config_resolve(request->config, flags, spellings, error);
}

bool request_read_settings(Request *request, Report *report)
{
    GError *error = NULL;
    if (!(request->config = config_load(first_segment(request)->flags, &error)) ||
        !(request->resolved = resolve(request, first_segment(request), &error)))
        return fail(report, CODE_BAD_CONFIG, error);
    request->settings = &request->resolved->settings;
    return report_configure(report, request->settings, &error) ||
           fail(report, CODE_BAD_CONFIG, error);
}

bool request_find_runtime(Request *request, Report *report)
{
    const char *named = request->settings ? request->settings->mpirun : NULL;
    GError *error = NULL;
    request->runtime = runtime_find(named                  ? named
                                    : request->standing_in ? request->name
                                                           : "mpirun",
                                    &error);
    return request->runtime || fail(report, CODE_MPIRUN_MISSING, error);
}

bool request_has(const Request *request, Role role)
{
    return options_with(first_segment(request)->options, role)->len > 0;
}

static bool is_same_choice(const Option *one, const Option *other)
{
    Role role = one->spec->role;
    if (role != other->spec->role)
        return (role == ROLE_HOST || role == ROLE_HOSTFILE) &&
               (other->spec->role == ROLE_HOST || other->spec->role == ROLE_HOSTFILE);
    if (role != ROLE_MCA && role != ROLE_EXPORT)
        return one->spec == other->spec || role == ROLE_MAP_BY || role == ROLE_BIND_TO;
    /* A list to include and one to exclude cannot both be set. */
    g_autoptr(GRegex) ending = g_regex_new(role == ROLE_MCA ? "_(in|ex)clude$" : "=.*",
                                           G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    return g_str_equal(
        pool_take(g_regex_replace_literal(ending, one->values[0], -1, 0, "", 0, NULL)),
        pool_take(g_regex_replace_literal(ending, other->values[0], -1, 0, "", 0, NULL)));
}

/* A default gives way to the command line, and an MCA default to the environment too. */
static void add_default(const Request *request, Option *option)
{
    FOR_EACH (const Segment, segment, request->line.segments)
        FOR_EACH (const Option, typed, segment->options)
            if (is_same_choice(typed, option))
                return;
    if (option->spec->role == ROLE_MCA &&
        (g_getenv(mca_launcher_variable(ORTE, option->values[0])) ||
         g_getenv(mca_launcher_variable(request->runtime->flavor, option->values[0]))))
        return;
    option->added = true;
    list_add(first_segment(request)->options, option);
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
    static const char *const PREFIXES[] = {"NCCL_", "UCX_", "TORCH_NCCL_", "GLOO_"};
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

static void add_export(Request *request, const Entry *entry)
{
    const char *value = outranks_ini(entry->name) ? g_getenv(entry->name) : entry->value;
    list_add(request->exports, pool_printf("%s=%s", entry->name, value));
}

static bool add_ini_defaults(Request *request, GError **error)
{
    request->exports = pool_list();
    FOR_EACH (const Entry, entry, request->resolved->entries) {
        if (entry->kind == ENTRY_ENV)
            add_export(request, entry);
        if (entry->kind == ENTRY_MCA)
            add_default(request, option_new("mca", entry->name, entry->value));
    }
    return add_default_arguments(request, error);
}

static bool is_context_flag(const Entry *flag)
{
    return g_str_equal(flag->name, "gpus-per-rank") || g_str_equal(flag->name, "ranks-per-gpu");
}

static bool read_line(Request *request, GError **error)
{
    request->line = cmdline_parse(request->words, request->runtime->flavor, error);
    if (*error || !cmdline_expand_app_file(&request->line, request->runtime->flavor, error))
        return false;
    FOR_EACH (const Segment, segment, request->line.segments) {
        if (segment->argv->len == 0)
            return input_error(error, "no program to run");
        FOR_EACH (const Entry, flag, segment->flags)
            if (segment != first_segment(request) && !is_context_flag(flag))
                return input_error(error, "%s holds for the whole job; put it before the first ':'",
                                   flag->origin);
    }
    return true;
}

static bool read_programs(const Request *request, GError **error)
{
    FOR_EACH (Context, context, request->job->contexts) {
        const Resolved *resolved = resolve(request, context->segment, error);
        if (!resolved)
            return false;
        Program *program = program_read(context->segment->argv);
        program_apply_settings(program, &resolved->settings);
        context->program = program;
    }
    return true;
}

bool request_read_job(Request *request, Report *report)
{
    GError *error = NULL;
    if (!read_line(request, &error))
        return fail(report, CODE_BAD_USAGE, error);
    /* Again, because an --app file may have brought the program that a [program] section names. */
    if (!(request->resolved = resolve(request, first_segment(request), &error)))
        return fail(report, CODE_BAD_CONFIG, error);
    request->settings = &request->resolved->settings;
    if (!add_ini_defaults(request, &error))
        return fail(report, CODE_BAD_CONFIG, error);
    if (!(request->job = job_new(&request->line, request->runtime, &error)) ||
        !read_programs(request, &error))
        return fail(report, CODE_BAD_USAGE, error);
    return job_read_hosts(request->job, request->config, request->settings->hostfile, &error) ||
           fail(report, CODE_BAD_HOSTS, error);
}

const Context *request_lead_context(const Request *request)
{
    FOR_EACH (const Context, context, request->job->contexts)
        if (context->program->need.gpus_per_rank > 0)
            return context;
    return request->job->contexts->pdata[0];
}

static const char *typed_mask(const Job *job, const Context *context)
{
    const char *mask = exports_value(context->program->assignments, MASK_VARIABLE);
    return mask ? mask : exports_value(exports_of(job, context), MASK_VARIABLE);
}

bool request_masks_differ(const Request *request)
{
    const char *lead = typed_mask(request->job, request_lead_context(request));
    FOR_EACH (const Context, context, request->job->contexts)
        if (g_strcmp0(typed_mask(request->job, context), lead) != 0)
            return true;
    return false;
}

GPtrArray *request_host_env(const Request *request, const Host *host)
{
    GPtrArray *entries = pool_list();
    FOR_EACH (const Entry, entry, host->config->env)
        if (!(host->local && outranks_ini(entry->name)) &&
            !exports_include(request->job, entry->name))
            list_add(entries, entry);
    return entries;
}
