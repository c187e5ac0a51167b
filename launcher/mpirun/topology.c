#include "launcher/mpirun/topology.h"

#include "config/input.h"

enum { MAX_CORES = 1 << 16, MAX_THREADS_PER_CORE = 16 };

static const struct {
    const char *name;
    Level level;
} LEVEL_NAMES[] = {
    {"node", LEVEL_NODE},      {"board", LEVEL_NODE},        {"package", LEVEL_PACKAGE},
    {"socket", LEVEL_PACKAGE}, {"skt", LEVEL_PACKAGE},       {"numa", LEVEL_NUMA},
    {"l3cache", LEVEL_L3},     {"l2cache", LEVEL_L2},        {"l1cache", LEVEL_L1},
    {"core", LEVEL_CORE},      {"hwthread", LEVEL_HWTHREAD}, {"thread", LEVEL_HWTHREAD},
};

bool level_parse(const char *name, Level *level)
{
    for (size_t i = 0; *name && i < G_N_ELEMENTS(LEVEL_NAMES); i++) {
        if (g_ascii_strncasecmp(name, LEVEL_NAMES[i].name, strlen(name)) == 0) {
            *level = LEVEL_NAMES[i].level;
            return true;
        }
    }
    return false;
}

static void parse_level(char *text, Topology *topology)
{
    Level level;
    if (!level_parse(strsep(&text, "="), &level) || level >= LEVEL_CORE)
        return;
    const GPtrArray *counts = pool_split(text, ",");
    int *first = pool_new_n(int, counts->len + 2);
    for (guint i = 0; i < counts->len; i++) {
        int cores = 0;
        input_count(counts->pdata[i], MAX_CORES, &cores);
        first[i + 1] = MIN(first[i] + cores, MAX_CORES);
    }
    topology->objects[level] = (int)counts->len;
    topology->first_core[level] = first;
}

const Topology *topology_parse(const char *objects, long threads_per_core)
{
    Topology *topology = pool_new(Topology);
    const GPtrArray *levels = pool_split(pool_printf("node=1 %s", objects), " ");
    FOR_EACH (char, level, levels)
        parse_level(level, topology);
    topology->threads_per_core = (int)CLAMP(threads_per_core, 1, MAX_THREADS_PER_CORE);
    topology->objects[LEVEL_NODE] = 1;
    topology->objects[LEVEL_CORE] = topology_cpus(topology, LEVEL_NODE, 0, false);
    topology->objects[LEVEL_HWTHREAD] = topology_cpus(topology, LEVEL_NODE, 0, true);
    return topology;
}

int topology_cpus(const Topology *topology, Level level, int object, bool hwthreads)
{
    const int *first = level < LEVEL_CORE ? &topology->first_core[level][object] : NULL;
    int cores = first ? first[1] - first[0] : 1;
    return hwthreads && level != LEVEL_HWTHREAD ? cores * topology->threads_per_core : cores;
}

/* Memory-only NUMA nodes repeat their neighbours' cores, so a level may list too many. */
Threads topology_threads(const Topology *topology, Level level, int object)
{
    int all = MAX(topology->objects[LEVEL_HWTHREAD], 1);
    int core = level < LEVEL_CORE ? topology->first_core[level][object] : object;
    int first = level == LEVEL_HWTHREAD ? object : core * topology->threads_per_core % all;
    int end = first + topology_cpus(topology, level, object, true);
    return (Threads){first, MIN(end, topology->objects[LEVEL_HWTHREAD])};
}
