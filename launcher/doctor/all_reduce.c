/* Rung 5: an all-reduce with the job's own NCCL, first within each host and then across all. */
#include "launcher/checks/checks.h"
#include "launcher/doctor/ladder.h"
#include "launcher/doctor/notes.h"
#include "launcher/report/quote.h"

#define P2P_SWITCH "NCCL_P2P_DISABLE"

static const char RDMA_ADVICE[] =
    "TCP works, so suspect RDMA: try '-x NCCL_IB_DISABLE=1', and then '-x NCCL_NET_GDR_LEVEL=LOC'; "
    "a slow start needs a higher --probe-timeout";

static Notes run(const Climb *climb, const char *scope, const char *progress)
{
    GPtrArray *words = pool_list();
    int seconds = MAX(climb->request->settings->probe_timeout / 2, 1);
    list_add_all(words, "all-reduce", scope, pool_number(seconds));
    screen_progress("summing %s", progress);
    return notes_from_ranks(climb->plan, climb->tools, words, climb->report);
}

static bool is_verified(const Notes *notes, const GPtrArray *hosts, guint index)
{
    const HostPlan *host = hosts->pdata[index];
    return notes_of(notes, index, "verified")->len >= (guint)host->ranks;
}

static bool all_verified(const Notes *notes, const GPtrArray *hosts)
{
    for (guint i = 0; i < hosts->len; i++)
        if (!is_verified(notes, hosts, i))
            return false;
    return true;
}

/* The different texts of one kind, from `count` hosts on from `first`. */
static GPtrArray *distinct(const Notes *notes, guint first, guint count, const char *kind)
{
    GPtrArray *all = pool_list();
    for (guint i = first; i < first + count; i++) {
        const GPtrArray *texts = notes_of(notes, i, kind);
        FOR_EACH (const char, text, texts)
            list_add_new_text(all, text);
    }
    return all;
}

/* One row for the communicator of those hosts, at the pace of its slowest rank. */
static void record(Climb *climb, const Notes *notes, guint first, guint count)
{
    const GPtrArray *hosts = plan_used_hosts(climb->plan);
    const GPtrArray *results = distinct(notes, first, count, "verified");
    GPtrArray *transports = distinct(notes, first, count, "via");
    list_sort_texts(transports);
    GPtrArray *names = pool_list();
    int ranks = 0;
    for (guint i = first; i < first + count; i++) {
        list_add(names, ((const HostPlan *)hosts->pdata[i])->host->name);
        ranks += ((const HostPlan *)hosts->pdata[i])->ranks;
    }
    double bytes = notes_number(results->pdata[0], 0);
    double bandwidth = G_MAXDOUBLE;
    FOR_EACH (const char, result, results)
        bandwidth = MIN(bandwidth, notes_number(result, 1));
    table_add(climb->table, count > 1 ? "all" : names->pdata[0], pool_number(ranks),
              pool_printf("%.0f MiB", bytes / (1 << 20)),
              ranks > 1 ? pool_printf("%.2f GB/s", bandwidth / 1e9) : "-",
              transports->len ? pool_join(transports, ", ") : "-");
    json_array_append_new(climb->measured,
                          json_pack("{so si sI so so}", "hosts", quote_list_for_json(names), "gpus",
                                    ranks, "bytes", (json_int_t)bytes, "bus_bytes_per_second",
                                    ranks > 1 ? json_real(bandwidth) : json_null(), "transports",
                                    quote_list_for_json(transports)));
}

/* Returns whether any host gave up for a stated reason, which makes the others wait or die. */
static bool report_causes(const Notes *notes, const GPtrArray *hosts, Report *report)
{
    static const struct {
        const char *kind;
        Code code;
    } CAUSES[] = {{"wrong", CODE_ALL_REDUCE_WRONG}, {"failed", CODE_SELF_TEST_FAILED}};
    Diagnostic *diagnostic = NULL;
    for (size_t cause = 0; cause < G_N_ELEMENTS(CAUSES) && !diagnostic; cause++) {
        for (guint i = 0; i < hosts->len; i++) {
            const GPtrArray *texts = distinct(notes, i, 1, CAUSES[cause].kind);
            FOR_EACH (const char, text, texts)
                diagnostic =
                    report_seen(report, CAUSES[cause].code, SEVERITY_ERROR,
                                ((const HostPlan *)hosts->pdata[i])->host->name, "%s", text);
        }
    }
    if (diagnostic)
        diagnostic->quotation = pool_join(distinct(notes, 0, hosts->len, "warning"), "\n");
    return diagnostic != NULL;
}

static bool has_hung(const Notes *notes, const GPtrArray *hosts)
{
    return notes->timed_out || distinct(notes, 0, hosts->len, "hung")->len > 0;
}

static void report_unverified(const Notes *notes, const GPtrArray *hosts, Code code,
                              const char *fix, Report *report)
{
    const char *quotation = has_hung(notes, hosts)
                                ? pool_join(distinct(notes, 0, hosts->len, "warning"), "\n")
                                : notes->said;
    for (guint i = 0; i < hosts->len; i++) {
        if (is_verified(notes, hosts, i))
            continue;
        const GPtrArray *calls = distinct(notes, i, 1, "hung");
        Diagnostic *diagnostic = report_seen(
            report, code, SEVERITY_ERROR, ((const HostPlan *)hosts->pdata[i])->host->name, "%s%s",
            calls->len ? "stuck in " : "no result", pool_join(calls, " and "));
        diagnostic->quotation = quotation;
        diagnostic->fix = fix;
    }
}

static bool is_cured_without_p2p(const Climb *climb, const Notes *notes, const GPtrArray *hosts)
{
    bool may_help = false;
    for (guint i = 0; i < hosts->len; i++) {
        HostPlan *host = hosts->pdata[i];
        may_help |= !is_verified(notes, hosts, i) && host->ranks > 1 &&
                    g_strcmp0(plan_value(host, P2P_SWITCH), "1") != 0;
        plan_set(host, P2P_SWITCH, "1", "to see whether that cures the hang");
    }
    if (!may_help)
        return false;
    Notes retry = run(climb, "within", "again, with peer-to-peer off");
    return all_verified(&retry, hosts);
}

static void diagnose(Climb *climb, const Notes *notes, bool within)
{
    const GPtrArray *hosts = plan_used_hosts(climb->plan);
    climb->summary = within ? "within a host" : "across hosts; within each host it works";
    if (report_causes(notes, hosts, climb->report))
        return;
    Code code = !has_hung(notes, hosts)                               ? CODE_SELF_TEST_FAILED
                : within && is_cured_without_p2p(climb, notes, hosts) ? CODE_P2P_HANG
                                                                      : CODE_ALL_REDUCE_HUNG;
    const char *fix = code == CODE_ALL_REDUCE_HUNG && !within ? RDMA_ADVICE : CATALOGUE[code].fix;
    report_unverified(notes, hosts, code, fix, climb->report);
}

static bool all_have_nccl(const GPtrArray *hosts, Report *report)
{
    bool all_have = true;
    FOR_EACH (HostPlan, host, hosts) {
        if (host->node->nccl)
            plan_set(host, NCCL_VARIABLE, host->node->nccl->path, "for the self-test");
        else
            report_seen(report, CODE_NCCL_MISSING, SEVERITY_WARNING, host->host->name,
                        "no libnccl.so.2 loads, and python3 has none");
        all_have &= host->node->nccl != NULL;
    }
    return all_have;
}

static const char *summary_of(const Plan *plan, const HostPlan *first)
{
    const char *release = nccl_release_on(first);
    return pool_printf("every sum over %s is right, with NCCL%s%s from %s",
                       counted(plan->placement->rank_hosts->len, "GPU"), release ? " " : "",
                       release ? release : "", first->node->nccl->path);
}

RungResult rung_all_reduce(Climb *climb)
{
    const GPtrArray *hosts = plan_used_hosts(climb->plan);
    if (!all_have_nccl(hosts, climb->report)) {
        climb->summary = "so nothing is verified";
        return RUNG_NOT_RUN;
    }
    climb->table = table_new("GPUS SIZE BUS-BANDWIDTH TRANSPORT");
    Notes notes = run(climb, "within", "over the GPUs of each host");
    for (guint i = 0; i < hosts->len; i++)
        if (is_verified(&notes, hosts, i))
            record(climb, &notes, i, 1);
    bool works_within = all_verified(&notes, hosts);
    if (works_within && hosts->len > 1)
        notes = run(climb, "across", "over all GPUs");
    if (!all_verified(&notes, hosts)) {
        diagnose(climb, &notes, !works_within);
        return RUNG_FAILED;
    }
    if (hosts->len > 1) {
        record(climb, &notes, 0, hosts->len);
        /* First, where a long table does not cut it off. */
        GPtrArray *rows = climb->table->rows;
        g_ptr_array_insert(rows, 0, g_ptr_array_remove_index(rows, rows->len - 1));
    }
    climb->summary = summary_of(climb->plan, hosts->pdata[0]);
    return RUNG_PASSED;
}

bool remedy_p2p(Climb *climb, const Diagnostic *diagnostic G_GNUC_UNUSED)
{
    if (!screen_confirm("Go on with " P2P_SWITCH "=1, and put it in the launch command?"))
        return false;
    list_add_all(climb->added, "-x", P2P_SWITCH "=1");
    return true;
}
