/* A GPU rank has threads (NCCL's proxies, data loaders), and mpirun's default may pin them all to
 * one core. Such ranks get an even share of the cores instead, near their GPU. */
#include "launcher/plan/plan.h"

#include <hwloc.h>

static hwloc_bitmap_t parse_cpus(const char *list)
{
    hwloc_bitmap_t cpus = pool_keep(hwloc_bitmap_alloc(), (GDestroyNotify)hwloc_bitmap_free);
    hwloc_bitmap_list_sscanf(cpus, list);
    return cpus;
}

/* The CPUs of each core, for the cores that touch `near`, or for all if it is empty. */
static GPtrArray *cores_near(const char *all, const char *near)
{
    hwloc_bitmap_t wanted = parse_cpus(near);
    GPtrArray *cores = pool_list();
    const GPtrArray *lists = pool_split(all, ";");
    FOR_EACH (char, list, lists) {
        list[strlen(list) - 1] = '\0'; /* its last comma */
        hwloc_bitmap_t core = parse_cpus(list);
        if (!*near || hwloc_bitmap_intersects(core, wanted))
            list_add(cores, core);
    }
    return cores;
}

static const char *share_of(const GPtrArray *cores, guint part, guint parts)
{
    hwloc_bitmap_t share = parse_cpus("");
    for (guint i = part * cores->len / parts; i < (part + 1) * cores->len / parts; i++)
        hwloc_bitmap_or(share, share, cores->pdata[i]);
    char *text;
    hwloc_bitmap_list_asprintf(&text, share);
    return pool_keep(text, free);
}

/* Ranks whose GPUs have the same neighbourhood split it. NULL if shares are empty or overlap. */
static const char *share_out(const char *all_cores, const GPtrArray *neighbourhoods)
{
    GPtrArray *shares = pool_list();
    hwloc_bitmap_t given = parse_cpus("");
    for (guint rank = 0; rank < neighbourhoods->len; rank++) {
        guint part = 0;
        guint parts = 0;
        for (guint other = 0; other < neighbourhoods->len; other++) {
            bool is_neighbour =
                g_str_equal(neighbourhoods->pdata[rank], neighbourhoods->pdata[other]);
            parts += is_neighbour;
            part += is_neighbour && other < rank;
        }
        const char *share =
            share_of(cores_near(all_cores, neighbourhoods->pdata[rank]), part, MAX(parts, 1));
        if (!*share || hwloc_bitmap_intersects(given, parse_cpus(share)))
            return NULL;
        hwloc_bitmap_or(given, given, parse_cpus(share));
        list_add(shares, share);
    }
    return pool_join(shares, ";");
}

/* The CPUs near each rank's GPU. Returns whether that changed `neighbourhoods`. */
static bool update_neighbourhoods(const HostPlan *host, GPtrArray *neighbourhoods)
{
    bool changed = neighbourhoods->len != (guint)host->ranks;
    g_ptr_array_set_size(neighbourhoods, host->ranks);
    const GpuRun *runs = plan_rank_gpus(host);
    for (int rank = 0; rank < host->ranks; rank++) {
        const Gpu *gpu = runs[rank].count ? host->gpus->pdata[runs[rank].first] : NULL;
        const char *near = gpu && gpu->health ? gpu->health->near_cpus : "";
        changed = changed || !g_str_equal(near, neighbourhoods->pdata[rank]);
        neighbourhoods->pdata[rank] = (char *)near;
    }
    return changed;
}

/* `known` holds the answers so far, since a cluster has few kinds of host. */
static const char *cpus_for(const CpuFact *cpu, const GPtrArray *neighbourhoods, GHashTable *known)
{
    char *kind = pool_printf("%p %s", (const void *)cpu, pool_join(neighbourhoods, ";"));
    const char *cpus;
    if (g_hash_table_lookup_extended(known, kind, NULL, (void **)&cpus))
        return cpus;
    GPtrArray *anywhere = pool_list();
    while (anywhere->len < neighbourhoods->len)
        list_add(anywhere, "");
    cpus = share_out(cpu->cores, neighbourhoods);
    cpus = cpus ? cpus : share_out(cpu->cores, anywhere);
    g_hash_table_insert(known, kind, (char *)cpus);
    return cpus;
}

void plan_cpus(Plan *plan)
{
    bool is_asked = plan->job->mapping.bind_to_gpu && plan->placement->outcome == PLACED;
    if (!is_asked && !(plan->placement->pins_to_one_core && plan_needs_gpus(plan)))
        return;
    GHashTable *known = pool_map();
    GPtrArray *neighbourhoods = pool_list();
    const HostPlan *last = NULL;
    FOR_EACH (HostPlan, host, plan->hosts) {
        if (host->ranks == 0 || !host->node->cpu ||
            host->ranks > host->host->topology->objects[LEVEL_CORE])
            continue;
        bool differs = update_neighbourhoods(host, neighbourhoods) || !last ||
                       last->node->cpu != host->node->cpu;
        host->cpus = differs ? cpus_for(host->node->cpu, neighbourhoods, known) : last->cpus;
        last = host;
    }
}
