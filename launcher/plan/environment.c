/* Variables that come from the user: [host] sections, and the caller's communication settings,
 * which mpirun would give to local ranks alone. Then NCCL's logging. */
#include "launcher/mpirun/exports.h"
#include "launcher/plan/plan.h"
#include "pmix/interfaces.h"

static bool has_interface_in(const Node *node, const char *list)
{
    FOR_EACH (const InterfaceFact, interface, node->interfaces)
        if (nccl_list_admits(list, interface->name, 0))
            return true;
    return false;
}

static bool has_adapter_in(const Node *node, const char *list)
{
    FOR_EACH (const RdmaFact, port, node->rdma)
        if (nccl_list_admits(list, port->device, port->port))
            return true;
    return false;
}

static bool has_every_device(const Node *node, const char *list)
{
    const GPtrArray *names = pool_split(list, ",");
    FOR_EACH (const char, name, names) {
        const char *exact = pool_printf("=%s", name);
        if (!has_interface_in(node, exact) && !has_adapter_in(node, exact))
            return *list == '^' || g_str_equal(list, "all");
    }
    return true;
}

static bool suits_no_other_host(const Node *node G_GNUC_UNUSED, const char *value G_GNUC_UNUSED)
{
    return false;
}

static const struct {
    const char *name;
    bool (*suits)(const Node *node, const char *value);
} HOST_BOUND[] = {
    {"NCCL_SOCKET_IFNAME", has_interface_in}, {"NCCL_OOB_NET_IFNAME", has_interface_in},
    {"NCCL_IB_HCA", has_adapter_in},          {"GLOO_SOCKET_IFNAME", has_every_device},
    {"UCX_NET_DEVICES", has_every_device},    {"NCCL_HOSTID", suits_no_other_host},
    {"NCCL_CONF_FILE", suits_no_other_host}, /* it would hide that host's own ~/.nccl.conf */
};

static bool suits(const Node *node, const char *name, const char *value)
{
    for (size_t i = 0; i < G_N_ELEMENTS(HOST_BOUND); i++)
        if (g_str_equal(name, HOST_BOUND[i].name))
            return HOST_BOUND[i].suits(node, value);
    return true;
}

static bool forward(Plan *plan, const char *name)
{
    const char *value = g_getenv(name);
    bool forwarded = false;
    FOR_EACH (HostPlan, host, plan->hosts) {
        if (plan_value(host, name) || !suits(host->node, name, value))
            continue;
        plan_set(host, name, value, "forwarded from the caller");
        forwarded |= host->ranks > 0;
    }
    return forwarded;
}

static void forward_callers_settings(Plan *plan, Report *report)
{
    GPtrArray *forwarded = pool_list();
    for (char **name = pool_keep(g_listenv(), (GDestroyNotify)g_strfreev); *name; name++)
        if (request_forwards(*name) && !exports_include(plan->job, *name) && forward(plan, *name))
            list_add(forwarded, *name);
    list_sort_texts(forwarded);
    if (forwarded->len)
        report_add(report, CODE_ENV_FORWARDED, SEVERITY_NOTE, "forwarding %s",
                   pool_join(forwarded, ", "));
}

/* A file that the user named would be overwritten once logging is on, so it too is a choice. */
static void turn_on_nccl_warnings(Plan *plan)
{
    if (exports_include(plan->job, "NCCL_DEBUG") || exports_include(plan->job, "NCCL_DEBUG_FILE"))
        return;
    FOR_EACH (HostPlan, host, plan->hosts) {
        if (plan_value(host, "NCCL_DEBUG") || plan_value(host, "NCCL_DEBUG_FILE"))
            continue;
        Variable *debug = plan_set(host, "NCCL_DEBUG", "WARN", "so that NCCL says why it fails");
        debug->kind = VARIABLE_NCCL_DEBUG;
        debug->optional = true;
    }
}

void plan_environment(Plan *plan, Report *report)
{
    FOR_EACH (HostPlan, host, plan->hosts) {
        const GPtrArray *entries = request_host_env(plan->request, host->host);
        FOR_EACH (const Entry, entry, entries)
            if (!plan_variable(host, entry->name))
                plan_set(host, entry->name, entry->value, entry->origin);
    }
    forward_callers_settings(plan, report);
    if (plan_needs_gpus(plan))
        turn_on_nccl_warnings(plan);
}
