#include "launcher/explain/diagnose.h"

#include "launcher/explain/findings.h"

#define NOTHING_FOUND                                                                              \
    "no known failure in this output. If the job failed, run it again with -x NCCL_DEBUG=INFO "    \
    "and keep both stdout and stderr"

/* Where the catalogue speaks of a launch still to come, or of NCCL alone. */
static const struct {
    Code code;
    const char *headline;
    const char *fix;
} AFTER_THE_FACT[] = {
    {CODE_TOO_FEW_GPUS, "a host has more ranks than GPUs",
     "start no more ranks on it than it has GPUs; gpirun -np auto does that"},
    {CODE_DRIVER_STUB, "the job loaded the CUDA toolkit's stub in place of the driver",
     "take the toolkit's stubs folder off LD_LIBRARY_PATH and the program's RPATH"},
    {CODE_INTERFACE_MISSING, "a host lacks the network interface that the job looks for",
     "compare NCCL_SOCKET_IFNAME, GLOO_SOCKET_IFNAME and UCX_NET_DEVICES with ip addr there"},
    {CODE_INTERFACE_UNREACHABLE, "the job uses an interface that other hosts cannot reach",
     "name one that they can in NCCL_SOCKET_IFNAME and in --mca btl_tcp_if_include"},
    {CODE_LOOPBACK_NAME, "a host's name or MASTER_ADDR resolves to loopback or not at all",
     "correct /etc/hosts, or give MASTER_ADDR as an address and set GLOO_SOCKET_IFNAME"},
    {CODE_IB_GID, "RDMA uses a GID that does not lead to the other hosts",
     "take the RoCE v2 entry that show_gids lists, as in -x NCCL_IB_GID_INDEX=3"},
    {CODE_IOMMU_P2P, "ACS or the IOMMU breaks direct transfers over PCIe",
     "turn ACS off on the PCIe switches, and boot with iommu=pt"},
    {CODE_GPU_BUSY, "other processes occupy the job's GPUs", "--gpus idle leaves them out"},
};

typedef struct {
    GPtrArray *findings; /* those not yet told */
    const Foreknowledge *known;
} Inquiry;

static void name_as(Diagnostic *diagnostic, Code code)
{
    diagnostic->code = code;
    diagnostic->headline = CATALOGUE[code].headline;
    diagnostic->fix = CATALOGUE[code].fix;
    diagnostic->meaning = pool_split(code_explanation(code), "\n")->pdata[0];
    for (size_t i = 0; i < G_N_ELEMENTS(AFTER_THE_FACT); i++) {
        if (AFTER_THE_FACT[i].code == code) {
            diagnostic->headline = AFTER_THE_FACT[i].headline;
            diagnostic->fix = AFTER_THE_FACT[i].fix;
        }
    }
}

/* Takes a suspect's own messages out of the findings, if the log has any. An echo proves nothing,
 * since every failure has one. */
static const Finding *take_finding(Inquiry *inquiry, Code code)
{
    FOR_EACH (Finding, finding, inquiry->findings) {
        if (finding->code == code && finding->weight != WEIGHT_ECHO) {
            g_ptr_array_remove(inquiry->findings, finding);
            return finding;
        }
    }
    return NULL;
}

static Possibility *possibility_of(const Suspect *suspect, const char *test, bool ruled_out)
{
    return pool_copy((&(Possibility){suspect->cause, test, ruled_out}));
}

/* Returns the suspect that the survey speaks for, if any. Drops from `suspects` what it rules out,
 * or all of them if it leaves no doubt. */
static const Suspect *consult_survey(const Foreknowledge *known, const Finding *finding,
                                     GPtrArray *suspects, Diagnostic *diagnostic)
{
    const GPtrArray *hosts = finding_hosts(finding, known->plan);
    const GPtrArray *all = suspects_of(finding->code);
    const Suspect *favoured = NULL;
    FOR_EACH (const Suspect, suspect, all) {
        Table *facts = table_new("seen");
        Verdict verdict = survey_verdict(known, suspect->cause, hosts, facts);
        if (verdict == VERDICT_CONFIRMED || (verdict == VERDICT_SUPPORTED && !favoured)) {
            diagnostic->evidence = facts;
            favoured = suspect;
        }
        if (verdict == VERDICT_CONFIRMED) {
            g_ptr_array_set_size(suspects, 0);
            g_ptr_array_set_size(diagnostic->possibilities, 0);
            break;
        }
        if (verdict == VERDICT_RULED_OUT) {
            const Row *fact = facts->rows->pdata[0];
            list_add(diagnostic->possibilities,
                     possibility_of(suspect, fact->cells->pdata[0], true));
            g_ptr_array_remove(suspects, (void *)suspect);
        }
    }
    return favoured;
}

static const Suspect *likeliest(Inquiry *inquiry, const GPtrArray *suspects, Diagnostic *diagnostic)
{
    FOR_EACH (const Suspect, suspect, suspects) {
        const Finding *support = take_finding(inquiry, suspect->cause);
        if (support) {
            list_extend(diagnostic->excerpts, support->excerpts);
            return suspect;
        }
    }
    const Suspect *first = suspects->len ? suspects->pdata[0] : NULL;
    return first && (first->is_usual || suspects->len == 1) ? first : NULL;
}

static void choose_cause(Inquiry *inquiry, const Finding *finding, Diagnostic *diagnostic)
{
    GPtrArray *suspects = suspects_of(finding->code);
    const Suspect *chosen =
        inquiry->known ? consult_survey(inquiry->known, finding, suspects, diagnostic) : NULL;
    chosen = chosen ? chosen : likeliest(inquiry, suspects, diagnostic);
    if (chosen)
        name_as(diagnostic, chosen->cause);
    if (chosen && g_ptr_array_remove(suspects, (void *)chosen)) {
        diagnostic->headline = pool_printf("most likely, %s", diagnostic->headline);
        g_ptr_array_insert(suspects, 0, (void *)chosen);
    }
    gint position = 0;
    FOR_EACH (const Suspect, suspect, suspects)
        g_ptr_array_insert(diagnostic->possibilities, position++,
                           possibility_of(suspect, suspect->test, false));
}

static Diagnostic *tell(Inquiry *inquiry, const Finding *finding, bool is_first)
{
    Diagnostic *diagnostic = pool_new(Diagnostic);
    *diagnostic = (Diagnostic){.severity = is_first                          ? SEVERITY_ERROR
                                           : finding->weight == WEIGHT_CAUSE ? SEVERITY_WARNING
                                                                             : SEVERITY_NOTE,
                               .evidence = table_new("seen"),
                               .excerpts = finding->excerpts,
                               .possibilities = pool_list()};
    name_as(diagnostic, finding->code);
    if (diagnostic->severity != SEVERITY_NOTE)
        choose_cause(inquiry, finding, diagnostic);
    else if (finding->weight != WEIGHT_HINT)
        diagnostic->headline = pool_printf("probably a consequence: %s", diagnostic->headline);
    return diagnostic;
}

/* Two findings may come down to one cause. */
static void add_or_merge(Report *report, Diagnostic *diagnostic)
{
    FOR_EACH (Diagnostic, earlier, report->diagnostics) {
        if (earlier->code == diagnostic->code) {
            list_extend(earlier->excerpts, diagnostic->excerpts);
            return;
        }
    }
    list_add(report->diagnostics, diagnostic);
}

Report *diagnose(const Tally *tally, const Foreknowledge *known, const Report *like)
{
    Report *report = report_draft(like);
    report->is_ranked = true;
    Inquiry inquiry = {findings_from(tally, known ? known->plan : NULL), known};
    while (inquiry.findings->len) {
        const Finding *finding = g_ptr_array_steal_index(inquiry.findings, 0);
        bool is_first = report->diagnostics->len == 0;
        if (is_first && finding->weight == WEIGHT_HINT)
            break;
        add_or_merge(report, tell(&inquiry, finding, is_first));
    }
    return report;
}

void diagnosis_print(const Report *report, const Tally *tally, FILE *out)
{
    bool is_empty = report->diagnostics->len == 0;
    if (report->json) {
        json_t *document = report_json(report);
        json_object_set_new(document, "advice",
                            is_empty ? json_string(NOTHING_FOUND) : json_null());
        json_object_set_new(document, "partial", json_boolean(tally->is_partial));
        report_print_json(document, out);
    } else if (is_empty) {
        fputs("gpirun: " NOTHING_FOUND "\n", out);
    } else {
        report_print(report, out);
        if (tally->is_partial)
            fputs("gpirun: some messages came too often to count; more ranks may have them\n", out);
    }
}
