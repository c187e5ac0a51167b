/* What NCCL and PyTorch need of a host: an identity, shared memory, settings that agree. */
#include "launcher/checks/checks.h"

/* From NCCL's error reports: a proxy pool takes 4 to 33 MB, and a connection 9.6 MB. */
enum { LEAST_SHM_PER_RANK = 4 << 20, AMPLE_SHM_PER_RANK = 64 << 20 };

static const char *const MUST_MATCH[] = {
    "NCCL_ALGO",        "NCCL_PROTO",
    "NCCL_BUFFSIZE",    "NCCL_NTHREADS",
    "NCCL_NET",         "NCCL_IB_DISABLE",
    "NCCL_P2P_DISABLE", "NCCL_P2P_LEVEL",
    "NCCL_SHM_DISABLE", "NCCL_IB_QPS_PER_CONNECTION",
};

static const char *boot_id(const Host *host)
{
    return pool_until(host->node->host->machine, "/");
}

static char *nccl_identity(const HostPlan *host)
{
    const HostFact *fact = host->node->host;
    const char *chosen = plan_value(host, "NCCL_HOSTID");
    return chosen ? pool_printf("NCCL_HOSTID=%s", chosen)
                  : pool_concat("the name ", fact->name, " and boot id ", boot_id(host->host));
}

static void check_identities(const Plan *plan, const GPtrArray *hosts, Report *report)
{
    GHashTable *identities = pool_map();
    GHashTable *names = pool_map();
    FOR_EACH (const HostPlan, host, hosts) {
        char *identity = nccl_identity(host);
        const Host *twin = g_hash_table_lookup(identities, identity);
        const Host *namesake = g_hash_table_lookup(names, host->node->host->name);
        /* Containers on one machine may be given one identity on purpose. */
        bool one_machine = twin && g_str_equal(boot_id(twin), boot_id(host->host));
        if (twin)
            report_seen(report, CODE_DUPLICATE_HOST,
                        one_machine ? SEVERITY_WARNING : plan_nccl_severity(plan), host->host->name,
                        "has %s, like %s", identity, twin->name);
        else if (namesake)
            report_seen(report, CODE_DUPLICATE_HOST, SEVERITY_WARNING, host->host->name,
                        "is called %s, like %s", host->node->host->name, namesake->name);
        g_hash_table_insert(identities, identity, (Host *)host->host);
        g_hash_table_insert(names, (char *)host->node->host->name, (Host *)host->host);
    }
}

static void check_master_address(const Plan *plan, const HostPlan *host, Report *report)
{
    const char *master = plan_value(host, "MASTER_ADDR");
    const Host *first = plan->placement->rank_hosts->pdata[0];
    FOR_EACH (const NameFact, name, host->node->names)
        if (g_strcmp0(name->name, master) == 0 && name->outcome != NAME_GOOD && host->host != first)
            report_seen(report, CODE_LOOPBACK_NAME,
                        plan->request->settings->torch ? SEVERITY_ERROR : SEVERITY_WARNING,
                        host->host->name, "%s %s", master,
                        name->outcome == NAME_LOOPBACK ? "resolves to loopback"
                                                       : "does not resolve");
}

static void check_memory(const Plan *plan, const HostPlan *host, Report *report)
{
    const HostFact *fact = host->node->host;
    long ranks = nccl_ranks_on(host);
    bool is_off = g_strcmp0(plan_value(host, "NCCL_SHM_DISABLE"), "1") == 0;
    if (ranks < 2 || is_off)
        return;
    if (fact->shm_free != UNKNOWN && fact->shm_free < ranks * AMPLE_SHM_PER_RANK)
        report_seen(report, CODE_SHM_SMALL,
                    fact->shm_free < ranks * LEAST_SHM_PER_RANK ? plan_nccl_severity(plan)
                                                                : SEVERITY_WARNING,
                    host->host->name, "%ld MiB free for %ld GPUs", fact->shm_free >> 20, ranks);
    if (fact->memoryless_numa && nccl_version_on(host) >= NCCL_RELEASE(2, 24, 0) &&
        !plan_value(host, "NCCL_CUMEM_HOST_ENABLE"))
        report_seen(report, CODE_NUMA_NO_MEMORY, SEVERITY_WARNING, host->host->name,
                    "see numactl -H");
}

static const char *setting_on(const HostPlan *host, const char *name)
{
    const char *value = plan_value(host, name);
    return value ? value : "unset";
}

/* The names of the variables that any host has, so that the others need no look at each host. */
static GHashTable *names_in_use(const GPtrArray *hosts)
{
    GHashTable *names = pool_map();
    FOR_EACH (const HostPlan, host, hosts) {
        FOR_EACH (const Variable, variable, host->variables)
            g_hash_table_add(names, (char *)variable->name);
        FOR_EACH (const VariableFact, variable, host->node->variables)
            g_hash_table_add(names, (char *)variable->name);
    }
    return names;
}

static void check_settings_agree(const GPtrArray *hosts, Report *report)
{
    GHashTable *in_use = names_in_use(hosts);
    for (size_t i = 0; i < G_N_ELEMENTS(MUST_MATCH); i++) {
        if (!g_hash_table_contains(in_use, MUST_MATCH[i]))
            continue;
        const char *usual = usual_value(hosts, setting_on, MUST_MATCH[i]);
        FOR_EACH (const HostPlan, host, hosts)
            if (!g_str_equal(setting_on(host, MUST_MATCH[i]), usual))
                report_seen(report, CODE_NCCL_SETTINGS_DIFFER, SEVERITY_WARNING, host->host->name,
                            "%s is %s, and %s on other hosts", MUST_MATCH[i],
                            setting_on(host, MUST_MATCH[i]), usual);
    }
}

void check_hosts(const Plan *plan, const GPtrArray *hosts, Report *report)
{
    check_identities(plan, hosts, report);
    check_settings_agree(hosts, report);
    FOR_EACH (const HostPlan, host, hosts) {
        check_master_address(plan, host, report);
        if (plan->nccl != NCCL_UNLIKELY)
            check_memory(plan, host, report);
    }
}
