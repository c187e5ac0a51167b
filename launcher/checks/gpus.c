/* The health of the GPUs on a host whose driver works. */
#include "launcher/checks/checks.h"
#include "pmix/nvidia.h"

/* The first release whose guide describes running on MIG instances. */
enum { NCCL_WITH_MIG = NCCL_RELEASE(2, 31, 0) };

static void check_lost_gpus(const Plan *plan, const HostPlan *host, Report *report)
{
    FOR_EACH (const GpuFact, gpu, host->node->gpus)
        if (gpu->status != NVML_SUCCESS && gpu->status != NVML_ERROR_NO_PERMISSION &&
            gpu->status != NVML_ERROR_NOT_SUPPORTED)
            report_seen(report, CODE_GPU_LOST, plan_nccl_severity(plan), host->host->name,
                        "NVML gives error %ld for GPU %ld", gpu->status, gpu->index);
}

static void check_usable_gpus(const HostPlan *host, Report *report)
{
    FOR_EACH (const Gpu, gpu, host->gpus) {
        const GpuFact *health = gpu->health;
        if (health && health->uncorrected_errors > 0)
            report_seen(report, CODE_GPU_MEMORY_ERRORS, SEVERITY_WARNING, host->host->name,
                        "GPU %ld has %ld since its last reset", health->index,
                        health->uncorrected_errors);
        if (health && health->fabric_ready == 0)
            report_seen(report, CODE_FABRIC_NOT_READY, SEVERITY_WARNING, host->host->name,
                        "GPU %ld has not joined it", health->index);
    }
}

static void check_iommu(const HostPlan *host, Report *report)
{
    const GpuFact *health = host->gpus->len ? ((const Gpu *)host->gpus->pdata[0])->health : NULL;
    /* A GPU on an NVSwitch fabric does not reach its peers over PCIe. */
    if (health && health->fabric_ready == UNKNOWN && g_str_has_prefix(health->iommu, "DMA") &&
        nccl_ranks_on(host) > 1 && g_strcmp0(plan_value(host, "NCCL_P2P_DISABLE"), "1") != 0)
        report_seen(report, CODE_IOMMU_P2P, SEVERITY_WARNING, host->host->name,
                    "their IOMMU group is of type %s", health->iommu);
}

static void check_mig(const Plan *plan, const HostPlan *host, Report *report)
{
    long version = nccl_version_on(host);
    if (!host->mig || plan->placement->rank_hosts->len < 2 || version >= NCCL_WITH_MIG)
        return;
    /* Instances of one GPU share a bus id, which NCCL takes for one GPU used twice. */
    bool is_certain = version != UNKNOWN && nccl_ranks_on(host) > (int)host->node->gpus->len;
    report_seen(report, CODE_MIG_NCCL, is_certain ? plan_nccl_severity(plan) : SEVERITY_WARNING,
                host->host->name, "%d rank(s) on MIG instances", host->ranks);
}

void check_gpus(const Plan *plan, const GPtrArray *hosts, Report *report)
{
    if (!plan_needs_gpus(plan))
        return;
    FOR_EACH (const HostPlan, host, hosts) {
        check_lost_gpus(plan, host, report);
        check_usable_gpus(host, report);
        if (plan->nccl != NCCL_UNLIKELY)
            check_mig(plan, host, report);
        if (plan->nccl == NCCL_CERTAIN)
            check_iommu(host, report);
    }
}
