/* InfiniBand and RoCE, as NCCL would use them between hosts. */
#include "launcher/checks/checks.h"
#include "pmix/interfaces.h"

/* Some containers and distributions stop at 64 MiB or less; NCCL registers more than that. */
enum { AMPLE_MEMLOCK = 1 << 30 };

static bool is_taken(const HostPlan *host, const RdmaFact *port)
{
    const char *filter = plan_value(host, "NCCL_IB_HCA");
    return port->active && (!filter || nccl_list_admits(filter, port->device, port->port));
}

/* NULL if NCCL would use it. */
static const char *why_no_rdma(const HostPlan *host)
{
    const char *disabled = plan_value(host, "NCCL_IB_DISABLE");
    const char *network = plan_value(host, "NCCL_NET");
    if ((disabled && g_ascii_strtoll(disabled, NULL, 0) != 0) ||
        (network && g_ascii_strcasecmp(network, "IB") != 0))
        return "it is turned off by NCCL_IB_DISABLE or NCCL_NET";
    if (host->node->rdma->len == 0)
        return "it has no adapter";
    bool has_port = false;
    FOR_EACH (const RdmaFact, port, host->node->rdma)
        has_port |= is_taken(host, port);
    if (!has_port)
        return plan_value(host, "NCCL_IB_HCA") ? "no active port passes NCCL_IB_HCA"
                                               : "no port is active";
    return host->node->host->verbs ? NULL : "libibverbs or /dev/infiniband cannot be opened";
}

bool nccl_uses_rdma_on(const HostPlan *host)
{
    return why_no_rdma(host) == NULL;
}

static void check_rdma_host(const Plan *plan, const HostPlan *host, Report *report)
{
    const HostFact *fact = host->node->host;
    const char *name = host->host->name;
    if (fact->memlock != UNKNOWN && fact->memlock < AMPLE_MEMLOCK)
        report_seen(report, CODE_MEMLOCK_LOW, SEVERITY_WARNING, name, "ulimit -l is %ld",
                    fact->memlock >> 10);
    FOR_EACH (const RdmaFact, port, host->node->rdma)
        if (is_taken(host, port) && !port->gid_valid)
            report_seen(report, CODE_IB_GID, plan_nccl_severity(plan), name, "entry %s of %s:%ld",
                        plan_value(host, "NCCL_IB_GID_INDEX"), port->device, port->port);
    long version = nccl_version_on(host);
    if (fact->peermem && version > 0 && version < NCCL_RELEASE(2, 23, 4))
        report_seen(report, CODE_GPUDIRECT_OFF, SEVERITY_WARNING, name, "%s",
                    host->node->nccl->path);
}

void check_rdma(const Plan *plan, const GPtrArray *hosts, Report *report)
{
    const HostPlan *with_rdma = NULL;
    if (hosts->len < 2 || plan->nccl == NCCL_UNLIKELY)
        return;
    FOR_EACH (const HostPlan, host, hosts) {
        if (nccl_uses_rdma_on(host)) {
            with_rdma = with_rdma ? with_rdma : host;
            check_rdma_host(plan, host, report);
        }
    }
    FOR_EACH (const HostPlan, host, hosts)
        if (with_rdma && why_no_rdma(host))
            report_seen(report, CODE_IB_PARTIAL, plan_nccl_severity(plan), host->host->name,
                        "%s, unlike on %s", why_no_rdma(host), with_rdma->host->name);
}
