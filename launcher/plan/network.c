/* Replays NCCL's choice of interface on each host, and steps in only where that would fail. */
#include "launcher/plan/plan.h"
#include "pmix/interfaces.h"

static void replay_nccl(HostPlan *host)
{
    const char *list = plan_value(host, "NCCL_SOCKET_IFNAME");
    int best_tier = G_MAXINT;
    FOR_EACH (const InterfaceFact, interface, host->node->interfaces)
        best_tier = MIN(best_tier, nccl_interface_tier(interface->name));
    GPtrArray *taken = pool_list();
    FOR_EACH (const InterfaceFact, interface, host->node->interfaces)
        if (nccl_list_is_set(list) ? nccl_list_admits(list, interface->name, 0)
                                   : nccl_interface_tier(interface->name) == best_tier)
            list_add(taken, interface);
    host->nccl_interfaces = taken;
}

static GPtrArray *reachable_names(const HostPlan *host)
{
    GPtrArray *names = pool_list();
    FOR_EACH (const InterfaceFact, interface, host->nccl_interfaces)
        if (node_reach(host->node, interface) == REACH_OK)
            list_add(names, interface->name);
    return names;
}

/* For each subnet, the number of hosts that were reached on it. */
static GHashTable *count_subnets(const Plan *plan)
{
    GHashTable *counts = pool_map();
    FOR_EACH (const HostPlan, host, plan->hosts)
        FOR_EACH (const InterfaceFact, interface, host->node->interfaces)
            if (node_reach(host->node, interface) == REACH_OK)
                map_count(counts, interface->subnet, 1);
    return counts;
}

static bool is_better(const InterfaceFact *one, const InterfaceFact *other, GHashTable *subnets)
{
    const long merits[][2] = {
        {map_count(subnets, one->subnet, 0), map_count(subnets, other->subnet, 0)},
        {-nccl_interface_tier(one->name), -nccl_interface_tier(other->name)},
        {one->physical, other->physical},
        {one->speed, other->speed},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(merits); i++)
        if (merits[i][0] != merits[i][1])
            return merits[i][0] > merits[i][1];
    return false;
}

static bool nccl_takes_unreached(const HostPlan *host)
{
    FOR_EACH (const InterfaceFact, interface, host->nccl_interfaces)
        if (node_reach(host->node, interface) != REACH_OK)
            return true;
    return false;
}

static void choose_for_nccl(HostPlan *host, GHashTable *subnets, Report *report)
{
    /* With NCCL_COMM_ID, NCCL takes the interface that leads to that address. */
    if (nccl_list_is_set(plan_value(host, "NCCL_SOCKET_IFNAME")) ||
        plan_value(host, "NCCL_COMM_ID") || !nccl_takes_unreached(host))
        return;
    const InterfaceFact *best = NULL;
    FOR_EACH (const InterfaceFact, interface, host->node->interfaces)
        if (node_reach(host->node, interface) == REACH_OK &&
            (!best || is_better(interface, best, subnets)))
            best = interface;
    if (!best)
        return;
    plan_set(host, "NCCL_SOCKET_IFNAME", pool_printf("=%s", best->name),
             "NCCL would also take an interface that other hosts cannot reach");
    replay_nccl(host);
    if (host->ranks > 0)
        report_seen(report, CODE_INTERFACE_CHOSEN, SEVERITY_NOTE, host->host->name, "%s",
                    best->name);
}

/* Open MPI tries every IPv4 interface but loopback, even a docker0 that NCCL passes over. */
static bool would_mislead_mpi(const HostPlan *host)
{
    FOR_EACH (const InterfaceFact, interface, host->node->interfaces) {
        long outcome = node_reach(host->node, interface);
        if (outcome != REACH_OK && outcome != REACH_UNTRIED && !strchr(interface->address, ':'))
            return true;
    }
    return false;
}

/* Gloo binds to whatever the host's own name resolves to. */
static bool would_mislead_gloo(const HostPlan *host)
{
    FOR_EACH (const NameFact, name, host->node->names)
        if (g_str_equal(name->name, host->node->host->name) && name->outcome != NAME_GOOD)
            return true;
    return plan_variable(host, "NCCL_SOCKET_IFNAME") != NULL;
}

static void match_other_libraries(HostPlan *host, bool sets_mpi)
{
    if (!sets_mpi && !would_mislead_gloo(host))
        return;
    const GPtrArray *names = reachable_names(host);
    if (names->len == 0)
        return;
    if (would_mislead_gloo(host) && !plan_value(host, "GLOO_SOCKET_IFNAME"))
        plan_set(host, "GLOO_SOCKET_IFNAME", names->pdata[0], "to match NCCL's interface");
    if (sets_mpi && !plan_value(host, "OMPI_MCA_btl_tcp_if_include") &&
        !plan_value(host, "OMPI_MCA_btl_tcp_if_exclude"))
        plan_set(host, "OMPI_MCA_btl_tcp_if_include", pool_join(names, ","),
                 "Open MPI would also try an interface that other hosts cannot reach");
}

void plan_network(Plan *plan, Report *report)
{
    FOR_EACH (HostPlan, host, plan->hosts)
        replay_nccl(host);
    if (plan_used_hosts(plan)->len < 2)
        return;
    GHashTable *subnets = count_subnets(plan);
    bool sets_mpi = false;
    FOR_EACH (HostPlan, host, plan->hosts) {
        choose_for_nccl(host, subnets, report);
        sets_mpi |= host->ranks > 0 && would_mislead_mpi(host);
    }
    sets_mpi &= !mca_library(plan->job->mca, "btl_tcp_if_include") &&
                !mca_library(plan->job->mca, "btl_tcp_if_exclude");
    FOR_EACH (HostPlan, host, plan->hosts)
        match_other_libraries(host, sets_mpi);
}
