#include "launcher/report/report.h"

Report *report_new(void)
{
    return report_draft(&(Report){0});
}

bool report_configure(Report *report, const Settings *settings, GError **error)
{
    report->json = settings->json;
    report->color = settings->color;
    const GPtrArray *names = pool_split(settings->allow, ", \t");
    FOR_EACH (const char, name, names) {
        Code code;
        if (!code_find(name, &code, error)) {
            g_prefix_error(error, "allow: ");
            return false;
        }
        report->allowed[code] = true;
    }
    return true;
}

Report *report_draft(const Report *report)
{
    Report *draft = pool_copy(report);
    draft->diagnostics = pool_list();
    return draft;
}

void report_merge(Report *report, const Report *draft)
{
    list_extend(report->diagnostics, draft->diagnostics);
}

bool report_enforces(const Report *report, Code code)
{
    bool leaves_no_job = code <= CODE_TOO_LARGE || code == CODE_NO_HOSTS;
    return leaves_no_job || !(report->lenient || report->allowed[code]);
}

static Severity softened(const Report *report, Code code, Severity severity)
{
    return report_enforces(report, code) ? severity : MIN(severity, SEVERITY_WARNING);
}

static Diagnostic *start(Report *report, Code code, Severity severity)
{
    Diagnostic *diagnostic = pool_new(Diagnostic);
    *diagnostic = (Diagnostic){.code = code,
                               .severity = softened(report, code, severity),
                               .headline = CATALOGUE[code].headline,
                               .evidence = table_new("seen"),
                               .fix = CATALOGUE[code].fix};
    /* A change to the job is always told. */
    if (!report->allowed[code] || severity == SEVERITY_ERROR || code == CODE_REWRITTEN)
        list_add(report->diagnostics, diagnostic);
    return diagnostic;
}

Diagnostic *report_add(Report *report, Code code, Severity severity, const char *headline, ...)
{
    Diagnostic *diagnostic = start(report, code, severity);
    va_list arguments;
    va_start(arguments, headline);
    diagnostic->headline = pool_vprintf(headline, arguments);
    va_end(arguments);
    return diagnostic;
}

Diagnostic *report_seen(Report *report, Code code, Severity severity, const char *host,
                        const char *evidence, ...)
{
    Diagnostic *diagnostic = NULL;
    FOR_EACH (Diagnostic, earlier, report->diagnostics)
        if (earlier->code == code && earlier->severity == softened(report, code, severity))
            diagnostic = earlier;
    diagnostic = diagnostic ? diagnostic : start(report, code, severity);
    va_list arguments;
    va_start(arguments, evidence);
    table_add(diagnostic->evidence, host, pool_vprintf(evidence, arguments));
    va_end(arguments);
    return diagnostic;
}

bool report_refuses(const Report *report)
{
    FOR_EACH (const Diagnostic, diagnostic, report->diagnostics)
        if (diagnostic->severity == SEVERITY_ERROR)
            return true;
    return false;
}
