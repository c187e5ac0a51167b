/* Holds a suspected cause against the survey and the plan. */
#include "launcher/checks/checks.h"
#include "launcher/explain/suspects.h"

enum { AMPLE_SHM_PER_RANK = 256 << 20 };

typedef struct {
    Verdict verdict;
    const char *fact;
} Opinion;

static Opinion ruled_out_if(bool condition, const char *fact)
{
    return (Opinion){condition ? VERDICT_RULED_OUT : VERDICT_OPEN, fact};
}

static Opinion on_gpu_count(const Plan *plan, const HostPlan *host)
{
    if (host->uncounted || !plan_needs_gpus(plan))
        return (Opinion){VERDICT_OPEN, NULL};
    int gpus = (int)host->gpus->len;
    int needed = 0;
    FOR_EACH (const Group, group, host->groups)
        needed += group->ranks * group->context->program->need.gpus_per_rank;
    return (Opinion){
        needed > gpus ? VERDICT_CONFIRMED : VERDICT_RULED_OUT,
        pool_printf("%d rank(s) need %d GPU(s), and the job sees %d", host->ranks, needed, gpus)};
}

static Opinion on_mask(const Plan *plan, const HostPlan *host)
{
    const Variable *mask = plan_variable(host, MASK_VARIABLE);
    if (mask && mask->kind == VARIABLE_EACH && host->ranks > 1)
        return (Opinion){VERDICT_CONFIRMED, "--gpu-bind rank shows each rank only its own GPUs"};
    bool sees_all = host->gpus->len > 0 && host->gpus->len == host->node->gpus->len;
    bool is_narrowed = mask && pool_split(mask->value, ",")->len < host->gpus->len;
    return ruled_out_if(sees_all && !is_narrowed && !plan->opaque, "every rank sees every GPU");
}

static Opinion on_mig(const Plan *plan G_GNUC_UNUSED, const HostPlan *host)
{
    return host->mig ? (Opinion){VERDICT_CONFIRMED, "the ranks are on MIG instances"}
                     : (Opinion){VERDICT_RULED_OUT, "no MIG instance is in use"};
}

static Opinion on_driver(const Plan *plan, const HostPlan *host)
{
    const CudaFact *cuda = host->node->cuda;
    return ruled_out_if(cuda && cuda->status == 0 && !host->node->stub && !plan->opaque,
                        "the driver started for the probe");
}

static Opinion on_shm(const Plan *plan, const HostPlan *host)
{
    long room = host->node->host->shm_free;
    return ruled_out_if(room >= (long)AMPLE_SHM_PER_RANK * host->ranks && !plan->opaque,
                        pool_printf("/dev/shm had %ld MiB free", room >> 20));
}

static Opinion on_memlock(const Plan *plan, const HostPlan *host)
{
    if (host->node->rdma->len == 0)
        return (Opinion){VERDICT_RULED_OUT, "there is no RDMA adapter"};
    return ruled_out_if(host->node->host->memlock == UNKNOWN && !plan->opaque,
                        "locked memory is unlimited");
}

static Opinion on_second_host(const Plan *plan, const HostPlan *host G_GNUC_UNUSED)
{
    return ruled_out_if(plan_used_hosts(plan)->len == 1, "the job ran on one host");
}

/* The launch would have warned, which survey_verdict looks for first. */
static Opinion on_identity(const Plan *plan, const HostPlan *host G_GNUC_UNUSED)
{
    return ruled_out_if(!plan->opaque && !plan->request->settings->allow,
                        "no other host has its name");
}

static Opinion on_interfaces(const Plan *plan, const HostPlan *host)
{
    const GPtrArray *interfaces = host->nccl_interfaces;
    bool all_reached = interfaces->len > 0 && !plan->opaque;
    FOR_EACH (const InterfaceFact, interface, interfaces)
        all_reached &= node_reach(host->node, interface) == REACH_OK;
    return all_reached ? (Opinion){VERDICT_RULED_OUT, "another host reached NCCL's interfaces"}
                       : on_second_host(plan, host);
}

static const struct {
    Code cause;
    Opinion (*judge)(const Plan *plan, const HostPlan *host);
} JUDGES[] = {
    {CODE_TOO_FEW_GPUS, on_gpu_count},
    {CODE_DEVICE_HIDDEN, on_mask},
    {CODE_MIG_NCCL, on_mig},
    {CODE_DRIVER_STUB, on_driver},
    {CODE_DRIVER_MISSING, on_driver},
    {CODE_DRIVER_MISMATCH, on_driver},
    {CODE_SHM_SMALL, on_shm},
    {CODE_MEMLOCK_LOW, on_memlock},
    {CODE_DUPLICATE_HOST, on_identity},
    {CODE_NCCL_VERSION, on_second_host},
    {CODE_NCCL_SETTINGS_DIFFER, on_second_host},
    {CODE_IB_PARTIAL, on_second_host},
    {CODE_INTERFACE_UNREACHABLE, on_interfaces},
    {CODE_VIRTUAL_INTERFACE, on_interfaces},
};

static bool was_warned_of(const Report *report, Code cause, Table *evidence)
{
    FOR_EACH (const Diagnostic, warning, report->diagnostics) {
        if (warning->code != cause || warning->severity == SEVERITY_NOTE)
            continue;
        FOR_EACH (const Row, row, warning->evidence->rows)
            FOR_EACH (const char, host, row->hosts)
                table_add(evidence, host, row->cells->pdata[0]);
        return true;
    }
    return false;
}

/* One host can confirm a cause, and it takes all to rule it out. */
static Verdict combine(const GPtrArray *hosts, const Opinion *opinions, Table *evidence)
{
    Verdict verdict = VERDICT_RULED_OUT;
    for (guint i = 0; i < hosts->len; i++)
        if (verdict != VERDICT_CONFIRMED && opinions[i].verdict != VERDICT_RULED_OUT)
            verdict = opinions[i].verdict;
    for (guint i = 0; i < hosts->len && verdict != VERDICT_OPEN; i++)
        if (opinions[i].verdict == verdict)
            table_add(evidence, ((const HostPlan *)hosts->pdata[i])->host->name, opinions[i].fact);
    return verdict;
}

Verdict survey_verdict(const Foreknowledge *known, Code cause, const GPtrArray *hosts,
                       Table *evidence)
{
    if (was_warned_of(known->report, cause, evidence))
        return VERDICT_SUPPORTED;
    for (size_t i = 0; i < G_N_ELEMENTS(JUDGES) && hosts->len; i++) {
        if (JUDGES[i].cause != cause)
            continue;
        Opinion *opinions = pool_new_n(Opinion, hosts->len);
        for (guint j = 0; j < hosts->len; j++)
            opinions[j] = JUDGES[i].judge(known->plan, hosts->pdata[j]);
        return combine(hosts, opinions, evidence);
    }
    return VERDICT_OPEN;
}
