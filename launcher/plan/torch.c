/* --torch: the variables that torchrun would set for PyTorch's env:// rendezvous. */
#include "launcher/plan/plan.h"

#define WHY "--torch"

static const char *reachable_address(const Plan *plan, const HostPlan *master)
{
    if (plan_used_hosts(plan)->len == 1)
        return "127.0.0.1";
    const GPtrArray *candidates[] = {master->nccl_interfaces, master->node->interfaces};
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++)
        FOR_EACH (const InterfaceFact, interface, candidates[i])
            if (node_reach(master->node, interface) == REACH_OK)
                return interface->address;
    return master->host->name;
}

/* The user's own choice holds for all hosts, even if it was only exported on the first. */
static const char *chosen_or(const HostPlan *master, const char *name, const char *found)
{
    const char *chosen = plan_value(master, name);
    return chosen ? chosen : g_getenv(name) ? g_getenv(name) : found;
}

static void copy_from_mpirun(HostPlan *host, const char *name, const char *source)
{
    plan_set(host, name, source, WHY)->kind = VARIABLE_COPY;
}

static void set_ranks(HostPlan *host)
{
    const Variable *mask = plan_variable(host, MASK_VARIABLE);
    copy_from_mpirun(host, "RANK", "OMPI_COMM_WORLD_RANK");
    copy_from_mpirun(host, "WORLD_SIZE", "OMPI_COMM_WORLD_SIZE");
    copy_from_mpirun(host, "LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE");
    if (mask && mask->kind == VARIABLE_EACH)
        plan_set(host, "LOCAL_RANK", "0", WHY ", and each rank sees only its own GPU");
    else
        copy_from_mpirun(host, "LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK");
}

void plan_torch(Plan *plan)
{
    const GPtrArray *rank_hosts = plan->placement->rank_hosts;
    const HostPlan *master =
        rank_hosts->len ? plan->by_index[((const Host *)rank_hosts->pdata[0])->index] : NULL;
    if (!plan->request->settings->torch || !master)
        return;
    const long torch_default_port = 29500;
    const char *address = chosen_or(master, "MASTER_ADDR", reachable_address(plan, master));
    const char *port = chosen_or(
        master, "MASTER_PORT",
        pool_printf("%ld", master->node->port ? master->node->port->spare : torch_default_port));
    FOR_EACH (HostPlan, host, plan->hosts) {
        set_ranks(host);
        plan_set(host, "MASTER_ADDR", address, WHY);
        plan_set(host, "MASTER_PORT", port, WHY);
    }
    int groups = 0;
    FOR_EACH (const Host, rank_host, rank_hosts) {
        HostPlan *host = plan->by_index[rank_host->index];
        if (host && !plan_variable(host, "GROUP_RANK"))
            plan_set(host, "GROUP_RANK", pool_number(groups++), WHY)->distinct = true;
    }
}
