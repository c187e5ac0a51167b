/* Leaving hosts out of a request: drained ones always, faulty ones under --skip-bad-hosts. */
#include "launcher/request/request.h"

static void leave_out(Host *host, const char *cause, Report *report)
{
    if (!host->left_out)
        report_seen(report, CODE_HOST_SKIPPED, SEVERITY_NOTE, host->name, "%s", cause);
    host->left_out = true;
}

void request_leave_out_drained(const Request *request, Report *report)
{
    const GPtrArray *hosts = job_hosts(request->job);
    FOR_EACH (Host, host, hosts)
        if (host->config->drained)
            leave_out(host, "drained", report);
}

/* Maps the name of each host that an error names to that error's code. */
static GHashTable *faulty_hosts(const Report *draft)
{
    GHashTable *faulty = pool_map();
    FOR_EACH (const Diagnostic, diagnostic, draft->diagnostics)
        FOR_EACH (const Row, row, diagnostic->evidence->rows)
            FOR_EACH (char, name, row->hosts)
                if (diagnostic->severity == SEVERITY_ERROR)
                    g_hash_table_insert(faulty, name, (char *)CATALOGUE[diagnostic->code].name);
    return faulty;
}

bool request_settle_bad_hosts(const Request *request, const Report *draft, Report *report)
{
    GHashTable *faulty = faulty_hosts(draft);
    const GPtrArray *hosts = job_hosts(request->job);
    guint count = g_hash_table_size(faulty);
    /* A fault on every host is best told as itself. */
    if (!request->settings->skip_bad_hosts || count == 0 || count >= hosts->len ||
        job_is_placed_by_hand(request->job)) {
        report_merge(report, draft);
        return false;
    }
    FOR_EACH (Host, host, hosts)
        if (g_hash_table_contains(faulty, host->name))
            leave_out(host, g_hash_table_lookup(faulty, host->name), report);
    /* These tell of what is done and stays so, which the next try would not find again. */
    FOR_EACH (Diagnostic, diagnostic, draft->diagnostics)
        if (diagnostic->code == CODE_SAME_MACHINE || diagnostic->code == CODE_TOOLS_COPIED)
            list_add(report->diagnostics, diagnostic);
    return true;
}

bool request_has_hosts(const Request *request, Report *report)
{
    const Job *job = job_on_current_hosts(request->job);
    const char *lack = job_hosts(job)->len ? NULL : CATALOGUE[CODE_NO_HOSTS].headline;
    FOR_EACH (const Context, context, job->contexts)
        if (!lack && context->hosts && context->hosts->shares->len == 0)
            lack = pool_printf("no host is left for %s", (char *)context->segment->argv->pdata[0]);
    if (job_is_placed_by_hand(job))
        FOR_EACH (const Host, host, job->table->all)
            if (host->left_out)
                lack =
                    pool_printf("ranks are placed by hand, so %s cannot be left out", host->name);
    if (lack)
        report_add(report, CODE_NO_HOSTS, SEVERITY_ERROR, "%s", lack);
    return !lack;
}
