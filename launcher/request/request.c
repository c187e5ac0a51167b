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
    GPtrArray *flags = list_copy(first_segment(request)->flags);
    if (segment != first_segment(request))
        list_extend(flags, segment->flags);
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

bool request_is_unasked(const Request *request)
{
    const GPtrArray *choices = pool_split("fit gpu-bind gpus torch", " ");
    FOR_EACH (const char, name, choices)
        if (!config_is_default(request->config,
                               entries_find(request->resolved->entries, ENTRY_SETTING, name)))
            return false;
    return request->standing_in && request->settings->gpus_per_rank == UNSET &&
           request->settings->ranks_per_gpu == UNSET;
}

/* The real mpirun may well accept the line, so whoever typed "mpirun" only gets a warning. */
static bool fail_to_read(const Request *request, Report *report, Code code, GError *error)
{
    if (!request_is_unasked(request))
        return fail(report, code, error);
    report_add(report, code, SEVERITY_WARNING, "%s", error->message)->fix =
        "mpirun gets the line unchecked, and without gpirun's INI settings";
    g_error_free(error);
    return false;
}

bool request_read_job(Request *request, Report *report)
{
    GError *error = NULL;
    if (!read_line(request, &error))
        return fail_to_read(request, report, CODE_BAD_USAGE, error);
    /* Again, because an --app file may have brought the program that a [program] section names. */
    if (!(request->resolved = resolve(request, first_segment(request), &error)))
        return fail(report, CODE_BAD_CONFIG, error);
    request->settings = &request->resolved->settings;
    if (!request_add_defaults(request, &error))
        return fail(report, CODE_BAD_CONFIG, error);
    if (!(request->job = job_new(&request->line, request->runtime, &error)) ||
        !read_programs(request, &error))
        return fail_to_read(request, report, CODE_BAD_USAGE, error);
    return job_read_hosts(request->job, request->config, request->settings->hostfile, &error) ||
           fail_to_read(request, report, CODE_BAD_HOSTS, error);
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
