/* Which GPUs the job may use on each host. CUDA's own list, under the job's own mask, is the start;
 * it is only ever narrowed. */
#include "config/input.h"
#include "launcher/plan/plan.h"
#include "pmix/nvidia.h"

bool node_has_driver_fault(const Node *node)
{
    return node_silence(node, "CUDA") || (node->cuda && node->cuda->status != CUDA_SUCCESS &&
                                          node->cuda->status != CUDA_ERROR_NO_DEVICE);
}

static bool is_uuid_of(const char *full, const char *bare)
{
    const char *dash = strchr(full, '-'); /* after "GPU" or "MIG" */
    return dash && g_str_equal(dash + 1, bare);
}

static const GpuFact *gpu_at(const Node *node, long index)
{
    FOR_EACH (const GpuFact, gpu, node->gpus)
        if (gpu->index == index)
            return gpu;
    return NULL;
}

static bool is_mig(const Gpu *gpu)
{
    return *gpu->token == 'M'; /* as in "MIG-"; other tokens start with a digit or "GPU-" */
}

/* Device i of CUDA is entry i of the mask. */
static Gpu identify(const Node *node, guint ordinal, const GPtrArray *mask)
{
    const DeviceFact *device = node->devices->pdata[ordinal];
    FOR_EACH (const MigFact, instance, node->migs)
        if (is_uuid_of(instance->uuid, device->uuid))
            return (Gpu){instance->uuid, gpu_at(node, instance->gpu)};
    Gpu gpu = {ordinal < mask->len ? mask->pdata[ordinal] : pool_number((int)ordinal), NULL};
    /* NVML's order is most often CUDA's, so the search starts there. */
    for (guint step = 0; step < node->gpus->len && !gpu.health; step++) {
        const GpuFact *health = node->gpus->pdata[(ordinal + step) % node->gpus->len];
        gpu.health = is_uuid_of(health->uuid, device->uuid) ? health : NULL;
    }
    return gpu;
}

static bool has_token(const GPtrArray *gpus, const char *token)
{
    FOR_EACH (const Gpu, gpu, gpus)
        if (g_str_equal(gpu->token, token))
            return true;
    return false;
}

/* CUDA may show a process only one MIG instance, though other ranks can have the rest. */
static void add_further_instances(GPtrArray *gpus, const Node *node, const GPtrArray *mask)
{
    const GPtrArray *names = mask->len ? mask : list_of("MIG-");
    FOR_EACH (const char, name, names)
        FOR_EACH (const MigFact, instance, node->migs) {
            Gpu gpu = {instance->uuid, gpu_at(node, instance->gpu)};
            if (g_str_has_prefix(instance->uuid, name) && !has_token(gpus, instance->uuid))
                list_add(gpus, pool_copy(&gpu));
        }
}

static void list_visible_gpus(const Node *node, GPtrArray *gpus)
{
    const char *typed = node_value(node, MASK_VARIABLE);
    const GPtrArray *mask = typed ? pool_split(typed, ", ") : &EMPTY_LIST;
    for (guint ordinal = 0; ordinal < node->devices->len; ordinal++) {
        Gpu gpu = identify(node, ordinal, mask);
        list_add(gpus, pool_copy(&gpu));
    }
    if (gpus->len && is_mig(gpus->pdata[0]))
        add_further_instances(gpus, node, mask);
}

/* `list` names GPUs as nvidia-smi does. */
static bool is_listed(const Gpu *gpu, const char *list)
{
    const GPtrArray *names = pool_split(list, ", \t");
    int index;
    FOR_EACH (const char, name, names) {
        bool is_index = input_count(name, G_MAXINT, &index);
        if (is_index ? (gpu->health ? gpu->health->index == index : g_str_equal(gpu->token, name))
                     : g_str_has_prefix(gpu->token, name) ||
                           (gpu->health && g_str_has_prefix(gpu->health->uuid, name)))
            return true;
    }
    return false;
}

/* The scheduler's own list, unless a cgroup already hides the rest and renumbers them. */
static const char *granted_gpus(const Plan *plan, const HostPlan *host)
{
    const Allocation *allocation = plan->job->allocation;
    if (!allocation)
        return NULL;
    const char *list = node_value(host->node, "SLURM_STEP_GPUS");
    if (!list && host->host->local)
        list = allocation->local_gpus ? allocation->local_gpus
                                      : node_value(host->node, "SLURM_JOB_GPUS");
    if (allocation->gpus) {
        list = g_hash_table_lookup(allocation->gpus, host->host->name);
        list = list ? list : "";
    }
    bool confined = host->node->migs->len || pool_split(list, ",")->len >= host->node->gpus->len;
    return confined ? NULL : list;
}

static const char *why_unusable(const Node *node, const GpuFact *gpu, bool wants_idle)
{
    if (gpu->compute_mode == NVML_COMPUTEMODE_PROHIBITED)
        return "its compute mode is prohibited";
    FOR_EACH (const ProcessFact, process, node->processes) {
        if (!node_process_occupies(process, gpu))
            continue;
        if (gpu->compute_mode == NVML_COMPUTEMODE_EXCLUSIVE_PROCESS && !node->host->mps)
            return pool_printf("pid %ld holds it in exclusive mode", process->pid);
        if (wants_idle)
            return pool_printf("pid %ld is using it", process->pid);
    }
    return NULL;
}

static void choose_gpus(const Plan *plan, HostPlan *host, Report *report)
{
    const char *granted = granted_gpus(plan, host);
    const char *excluded = host->host->config->excluded_gpus;
    bool wants_idle = plan->request->settings->gpus == GPUS_IDLE;
    g_autoptr(GPtrArray) visible = list_scratch(NULL);
    list_visible_gpus(host->node, visible);
    FOR_EACH (const Gpu, gpu, visible) {
        if (excluded && is_listed(gpu, excluded))
            continue;
        const char *why = gpu->health ? why_unusable(host->node, gpu->health, wants_idle) : NULL;
        if (granted && !is_listed(gpu, granted))
            why = pool_printf("%s did not grant it", plan->job->allocation->scheduler);
        if (why)
            report_seen(report, CODE_GPU_LEFT_OUT, SEVERITY_NOTE, host->host->name, "GPU %s, as %s",
                        gpu->health ? pool_printf("%ld", gpu->health->index) : gpu->token, why);
        else
            list_add(host->gpus, gpu);
        host->mig |= is_mig(gpu);
    }
    host->capacity = (int)host->gpus->len;
}

/* A scheduler's mask reaches other hosts only if mpirun launches through that scheduler. */
static void warn_of_unknown_grant(const Plan *plan, const HostPlan *host, Report *report)
{
    const Allocation *allocation = plan->job->allocation;
    if (!allocation || allocation->native || allocation->gpus || host->host->local ||
        node_value(host->node, MASK_VARIABLE))
        return;
    const char *local = allocation->local_gpus ? allocation->local_gpus : g_getenv(MASK_VARIABLE);
    guint granted = pool_split(local, ",")->len;
    if (local && host->gpus->len > granted)
        report_seen(report, CODE_GRANT_UNKNOWN, SEVERITY_WARNING, host->host->name,
                    "%u GPUs are visible, and %s granted %u on the first host", host->gpus->len,
                    allocation->scheduler, granted);
}

void plan_gpus(Plan *plan, Report *report)
{
    FOR_EACH (HostPlan, host, plan->hosts) {
        choose_gpus(plan, host, report);
        warn_of_unknown_grant(plan, host, report);
        /* Planning goes on past a driver fault only if it is allowed or uncertain. Then the host
         * keeps the ranks that it was given, and is given no others. */
        host->uncounted = node_has_driver_fault(host->node) && host->ranks > 0;
        if (host->uncounted)
            host->capacity = host->node->gpus->len ? (int)host->node->gpus->len : MAX_RANKS;
    }
}
