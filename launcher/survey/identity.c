#include "launcher/survey/identity.h"

void identity_merge(Host *alias, Host *host, Report *report)
{
    alias->same_as = host;
    report_seen(report, CODE_SAME_MACHINE, SEVERITY_NOTE, alias->name, "is %s", host->name);
}

/* NVML lists the GPUs whatever the mask, which may reach only one of the two probes. */
static char *identity_of(const Node *node)
{
    const GpuFact *gpu = node->gpus->len ? node->gpus->pdata[0] : NULL;
    return pool_printf("%s %s", node->host->name,
                       gpu && *gpu->uuid ? gpu->uuid : node->host->machine);
}

bool identity_merge_aliases(const GPtrArray *hosts, Report *report)
{
    GHashTable *seen = pool_map();
    bool merged = false;
    FOR_EACH (Host, host, hosts) {
        char *identity = identity_of(host->node);
        Host *first = g_hash_table_lookup(seen, identity);
        if (first)
            identity_merge(host, first, report);
        else
            g_hash_table_insert(seen, identity, host);
        merged |= first != NULL;
    }
    return merged;
}
