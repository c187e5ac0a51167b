#include "launcher/checks/checks.h"

const char *usual_value(const GPtrArray *hosts, HostValue *value_of, const char *argument)
{
    GHashTable *votes = pool_map();
    const char *usual = NULL;
    guint most = 0;
    FOR_EACH (const HostPlan, host, hosts) {
        const char *value = value_of(host, argument);
        guint count = value ? map_count(votes, value, 1) : 0;
        usual = count > most ? value : usual;
        most = MAX(most, count);
    }
    return usual;
}

long nccl_version_on(const HostPlan *host)
{
    long version = host->node->nccl ? host->node->nccl->version : UNKNOWN;
    /* Up to 2.8 the major version counted in thousands. */
    return version > 0 && version < 10000 ? version / 1000 * 10000 + version % 1000 : version;
}

int nccl_ranks_on(const HostPlan *host)
{
    gint64 ranks = 0;
    FOR_EACH (const Group, group, host->groups)
        ranks += (gint64)group->ranks * group->context->program->need.gpus_per_rank;
    return (int)MIN(ranks, host->capacity);
}

const char *nccl_release_on(const HostPlan *host)
{
    long version = nccl_version_on(host);
    return version > 0
               ? pool_printf("%ld.%ld.%ld", version / 10000, version / 100 % 100, version % 100)
               : NULL;
}
