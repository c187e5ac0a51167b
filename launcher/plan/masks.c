/* CUDA_VISIBLE_DEVICES for each rank. */
#include "launcher/plan/plan.h"

/* Ranks go round the GPUs from `first` on, `span` of them in all. */
static GpuRun *deal(GpuRun *runs, int ranks, guint each, guint first, guint span)
{
    guint hands = each ? span / each : 0;
    for (guint rank = 0; rank < (guint)ranks; rank++)
        *runs++ =
            hands ? (GpuRun){first + rank % hands * each, each} : (GpuRun){first, each ? span : 0};
    return runs;
}

GpuRun *plan_rank_gpus(const HostPlan *host)
{
    GpuRun *runs = pool_new_n(GpuRun, (guint)host->ranks + 1);
    GpuRun *next = runs;
    guint total = host->gpus->len;
    guint first = 0;
    FOR_EACH (const Group, group, host->groups) {
        const Need *need = &group->context->program->need;
        guint each = (guint)need->gpus_per_rank;
        if (need->ranks_per_gpu == ANY_SHARING) {
            next = deal(next, group->ranks, each, 0, total);
            continue;
        }
        first = first + each > total ? 0 : first;
        guint needed = (guint)((group->ranks - 1) / need->ranks_per_gpu + 1) * each;
        bool is_last = group == list_last(host->groups);
        next = deal(next, group->ranks, each, first,
                    is_last ? total - first : MIN(needed, total - first));
        first += MIN(needed, total - first);
    }
    return runs;
}

static void append_tokens(GString *mask, const HostPlan *host, GpuRun run)
{
    for (guint i = run.first; i < run.first + run.count; i++) {
        if (i > run.first)
            g_string_append_c(mask, ',');
        g_string_append(mask, ((const Gpu *)host->gpus->pdata[i])->token);
    }
}

static void bind_to_rank(const Plan *plan, HostPlan *host)
{
    const GpuRun *runs = plan_rank_gpus(host);
    guint count = (guint)host->ranks;
    /* With one program, a full round of the GPUs serves any number of ranks, planned or not. */
    if (plan->job->contexts->len == 1 || count == 0) {
        guint each = (guint)request_lead_context(plan->request)->program->need.gpus_per_rank;
        count = MAX(host->gpus->len / each, 1);
        runs = deal(pool_new_n(GpuRun, count), (int)count, each, 0, host->gpus->len) - count;
    }
    g_autoptr(GString) masks = g_string_new(NULL);
    for (guint rank = 0; rank < count; rank++)
        append_tokens(g_string_append(masks, rank ? ";" : ""), host, runs[rank]);
    const char *why = host->mig ? "a process can use one MIG instance" : "--gpu-bind rank";
    plan_set(host, MASK_VARIABLE, pool_text(masks->str), why)->kind = VARIABLE_EACH;
    if (!plan_value(host, "NCCL_TESTS_DEVICE"))
        plan_set(host, "NCCL_TESTS_DEVICE", "0", "each rank sees only its own GPUs");
}

static void bind_to_node(const Plan *plan, HostPlan *host)
{
    bool narrows = plan->guarded && plan->placement->outcome == PLACED && host->ranks > 0;
    FOR_EACH (const Group, group, host->groups)
        narrows &= group->context->program->need.exact;
    GpuRun visible = {0, narrows ? 0 : host->gpus->len};
    const GpuRun *runs = narrows ? plan_rank_gpus(host) : NULL;
    for (int rank = 0; narrows && rank < host->ranks; rank++)
        visible.count = MAX(visible.count, runs[rank].first + runs[rank].count);
    g_autoptr(GString) mask = g_string_new(NULL);
    append_tokens(mask, host, visible);
    const char *why = visible.count < host->gpus->len ? "the GPUs that --gpus-per-rank asks for"
                                                      : "the host's usable GPUs";
    plan_set(host, MASK_VARIABLE, pool_text(mask->str), why)->optional =
        visible.count == host->node->devices->len;
}

static void warn_of_busy_gpus(const HostPlan *host, Report *report)
{
    g_autofree bool *used = g_new0(bool, host->gpus->len + 1);
    const GpuRun *runs = plan_rank_gpus(host);
    for (const GpuRun *run = runs; run < runs + host->ranks; run++)
        memset(used + run->first, true, run->count);
    for (guint i = 0; i < host->gpus->len; i++) {
        const GpuFact *gpu = ((const Gpu *)host->gpus->pdata[i])->health;
        FOR_EACH (const ProcessFact, process, host->node->processes)
            if (used[i] && gpu && node_process_occupies(process, gpu))
                report_seen(report, CODE_GPU_BUSY, SEVERITY_WARNING, host->host->name,
                            "GPU %ld runs pid %ld%s%s, with %s", gpu->index, process->pid,
                            *process->user ? " of " : "", process->user,
                            process->memory < 0 ? "unknown memory"
                                                : pool_printf("%ld MiB", process->memory >> 20));
    }
}

void plan_masks(Plan *plan, Report *report)
{
    if (request_masks_differ(plan->request) || plan->job->mapping.chooses_gpus ||
        !plan_needs_gpus(plan))
        return;
    FOR_EACH (HostPlan, host, plan->hosts) {
        if (host->node->devices->len == 0 || host->uncounted)
            continue;
        if (plan->request->settings->gpu_bind == BIND_RANK || host->mig)
            bind_to_rank(plan, host);
        else
            bind_to_node(plan, host);
        if (host->node->processes->len)
            warn_of_busy_gpus(host, report);
    }
}
