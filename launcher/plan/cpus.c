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

/* Ranks whose GPUs have the same neighbourhood split it. NULL if shares would be empty or overlap.
 */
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

static void list_neighbourhoods(const HostPlan *host, GPtrArray *neighbourhoods)
{
    g_ptr_array_set_size(neighbourhoods, 0);
    const GpuRun *runs = plan_rank_gpus(host);
    for (const GpuRun *run = runs; run < runs + host->ranks; run++) {
        const Gpu *gpu = run->count ? host->gpus->pdata[run->first] : NULL;
        list_add(neighbourhoods, gpu && gpu->health ? gpu->health->near_cpus : "");
    }
}

static const char *cpus_for(const HostPlan *host, GPtrArray *neighbourhoods)
{
    const char *cpus = share_out(host->node->cpu->cores, neighbourhoods);
    for (guint rank = 0; rank < neighbourhoods->len; rank++)
        neighbourhoods->pdata[rank] = "";
    return cpus ? cpus : share_out(host->node->cpu->cores, neighbourhoods);
}

void plan_cpus(Plan *plan)
{
    bool is_asked = plan->job->mapping.bind_to_gpu && plan->placement->outcome == PLACED;
    if (!is_asked && !(plan->placement->pins_to_one_core && plan_needs_gpus(plan)))
        return;
    GHashTable *known = pool_map();
    g_autoptr(GPtrArray) neighbourhoods = g_ptr_array_new();
    g_autoptr(GString) kind = g_string_new(NULL);
    FOR_EACH (HostPlan, host, plan->hosts) {
        if (host->ranks == 0 || !host->node->cpu ||
            host->ranks > host->host->topology->objects[LEVEL_CORE])
            continue;
        list_neighbourhoods(host, neighbourhoods);
        g_string_printf(kind, "%p", (const void *)host->node->cpu);
        FOR_EACH (const char, near, neighbourhoods)
            g_string_append(g_string_append_c(kind, ';'), near);
        if (!g_hash_table_lookup_extended(known, kind->str, NULL, (void **)&host->cpus)) {
            host->cpus = cpus_for(host, neighbourhoods);
            g_hash_table_insert(known, pool_text(kind->str), (char *)host->cpus);
        }
    }
}
