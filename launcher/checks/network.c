/* Whether the interfaces that NCCL will take exist and can be reached. */
#include "launcher/checks/checks.h"
#include "pmix/interfaces.h"

static const char *const OUTCOMES[] = {
    [REACH_REFUSED] = "is refused",
    [REACH_SILENT] = "gets no answer",
    [REACH_NO_ROUTE] = "finds no route, or is rejected",
    [REACH_OTHER_HOST] = "reaches another host",
    [REACH_UNTRIED] = "cannot use such an address",
};

static const char *setting_with_origin(const HostPlan *host)
{
    const VariableFact *own = node_variable(host->node, "NCCL_SOCKET_IFNAME");
    bool in_file = own && *own->file && !plan_variable(host, "NCCL_SOCKET_IFNAME");
    return pool_printf("'%s'%s%s", plan_value(host, "NCCL_SOCKET_IFNAME"), in_file ? " from " : "",
                       in_file ? own->file : "");
}

/* Without addresses, so that equal hosts merge. */
static const char *interface_names(const Node *node)
{
    GPtrArray *names = pool_list();
    FOR_EACH (const InterfaceFact, interface, node->interfaces)
        list_add(names, interface->name);
    return names->len ? pool_join(names, ", ") : "none that is up";
}

static const char *call_to(const HostPlan *host, const InterfaceFact *interface)
{
    return pool_printf("%s, calling %s (%s), %s", host->node->caller->name, interface->address,
                       interface->name, OUTCOMES[node_reach(host->node, interface)]);
}

static bool is_reached(const HostPlan *host)
{
    FOR_EACH (const InterfaceFact, interface, host->node->interfaces)
        if (node_reach(host->node, interface) == REACH_OK)
            return true;
    return false;
}

static void check_blocked(const HostPlan *host, Severity severity, Report *report)
{
    FOR_EACH (const InterfaceFact, interface, host->node->interfaces)
        if (node_reach(host->node, interface) != REACH_UNTRIED)
            report_seen(report, CODE_PORT_BLOCKED, severity, host->host->name, "%s on port %ld",
                        call_to(host, interface), host->node->port ? host->node->port->port : 0);
}

/* NCCL's bootstrap needs the first interface. Without RDMA, data may go over any of the others. */
static void check_named(const HostPlan *host, const GPtrArray *taken, Severity severity,
                        Report *report)
{
    FOR_EACH (const InterfaceFact, interface, taken) {
        bool is_first = interface == taken->pdata[0];
        long outcome = node_reach(host->node, interface);
        if (outcome == REACH_OK || (!is_first && nccl_uses_rdma_on(host)))
            continue;
        /* The probe waited long only for an interface that it knew to be named. */
        bool in_doubt = outcome == REACH_SILENT && !node_value(host->node, "NCCL_SOCKET_IFNAME");
        report_seen(report, CODE_INTERFACE_UNREACHABLE,
                    is_first && !in_doubt ? severity : SEVERITY_WARNING, host->host->name,
                    "under %s, %s", setting_with_origin(host), call_to(host, interface));
    }
}

void check_network(const Plan *plan, const GPtrArray *hosts, Report *report)
{
    FOR_EACH (const HostPlan, host, hosts) {
        bool is_named = nccl_list_is_set(plan_value(host, "NCCL_SOCKET_IFNAME"));
        const GPtrArray *taken = host->nccl_interfaces;
        if (taken->len == 0 && plan_needs_gpus(plan))
            report_seen(report, CODE_INTERFACE_MISSING, plan_nccl_severity(plan), host->host->name,
                        "%s matches none of: %s",
                        is_named ? setting_with_origin(host) : "NCCL's default",
                        interface_names(host->node));
        const Host *caller = host->node->caller;
        if (hosts->len < 2 || !caller || !plan->by_index[caller->index])
            continue;
        /* A host that gets no rank need not be able to call. */
        Severity severity =
            plan->by_index[caller->index]->ranks > 0 ? plan_nccl_severity(plan) : SEVERITY_WARNING;
        if (!is_reached(host))
            check_blocked(host, severity, report);
        else if (is_named && plan_needs_gpus(plan))
            check_named(host, taken, severity, report);
    }
}
