#include "launcher/mpirun/allocation.h"

#include "config/input.h"
#include "config/ranges.h"

static bool grant(HostList *hosts, HostTable *table, const char *name, const char *count,
                  GError **error)
{
    Share share = {host_table_get(table, name, error), 0, true, 0};
    if (!share.host)
        return false;
    if (!count || !input_count(count, MAX_RANKS, &share.slots))
        return input_error(error, "no slot count for %s", name);
    host_list_add(hosts, share);
    return true;
}

/* "2(x3),1" gives "2", "2", "2", "1". */
static GPtrArray *expand_task_counts(const char *text)
{
    GPtrArray *counts = pool_list();
    const GPtrArray *items = pool_split(text, ",");
    FOR_EACH (const char, item, items) {
        const GPtrArray *parts = pool_split(item, "(x)");
        int repeats = (int)MIN(parts->len, 1);
        if (parts->len > 1)
            input_count(parts->pdata[1], MAX_HOSTS, &repeats);
        while (repeats-- > 0 && counts->len < MAX_HOSTS)
            list_add(counts, parts->pdata[0]);
    }
    return counts;
}

static bool expand_node_list(const char *node_list, GPtrArray *names, GError **error)
{
    const GPtrArray *patterns = ranges_split(node_list);
    FOR_EACH (const char, pattern, patterns)
        if (!ranges_expand(pattern, names, error))
            return false;
    return true;
}

static bool read_slurm(const char *node_list, HostList *hosts, HostTable *table, GError **error)
{
    GPtrArray *names = pool_list();
    if (!expand_node_list(node_list, names, error))
        return false;
    const GPtrArray *counts = expand_task_counts(g_getenv("SLURM_TASKS_PER_NODE"));
    for (guint i = 0; i < names->len; i++)
        if (!grant(hosts, table, names->pdata[i], i < counts->len ? counts->pdata[i] : NULL, error))
            return false;
    return true;
}

/* PBS has a line for each slot; Grid Engine has "host slots queue processors". */
static bool read_node_file(const char *path, HostList *hosts, HostTable *table, GError **error)
{
    const GPtrArray *lines = input_lines(path, error);
    for (guint i = 0; lines && i < lines->len; i++) {
        const GPtrArray *words = pool_split(lines->pdata[i], " \t");
        if (words->len &&
            !grant(hosts, table, words->pdata[0], words->len > 1 ? words->pdata[1] : "1", error)) {
            g_prefix_error(error, "%s:%u: ", path, i + 1);
            return false;
        }
    }
    return lines != NULL;
}

/* "a 4 b 4" */
static bool read_lsf(const char *pairs, HostList *hosts, HostTable *table, GError **error)
{
    const GPtrArray *words = pool_split(pairs, " ");
    for (guint i = 0; i < words->len; i += 2)
        if (!grant(hosts, table, words->pdata[i], i + 1 < words->len ? words->pdata[i + 1] : NULL,
                   error))
            return false;
    return true;
}

static void grant_gpus(GHashTable *gpus, const Host *host, const char *indices)
{
    const char *others = g_hash_table_lookup(gpus, host->name);
    g_hash_table_insert(gpus, (char *)host->name,
                        pool_printf("%s,%s", others ? others : "", indices));
}

/* Torque has a line "host-gpu2" for each GPU. */
static bool read_gpu_file(Allocation *allocation, HostTable *table, GError **error)
{
    const char *path = g_getenv("PBS_GPUFILE");
    const GPtrArray *lines = path ? input_lines(path, NULL) : NULL;
    if (!lines || lines->len == 0)
        return true;
    allocation->gpus = pool_map();
    FOR_EACH (char, line, lines) {
        char *gpu = g_strrstr(line, "-gpu");
        if (!gpu)
            continue;
        *gpu = '\0';
        const Host *host = host_table_get(table, line, error);
        if (!host)
            return false;
        grant_gpus(allocation->gpus, host, gpu + strlen("-gpu"));
    }
    return true;
}

/* Grid Engine names the first host's as "0 1" or "gpu0 gpu1". */
static const char *grid_engine_gpus(void)
{
    const GPtrArray *names = pool_split(g_getenv("SGE_HGR_gpu"), " ");
    GPtrArray *indices = pool_list();
    FOR_EACH (const char, name, names)
        list_add(indices, g_str_has_prefix(name, "gpu") ? name + strlen("gpu") : name);
    return indices->len ? pool_join(indices, ",") : NULL;
}

/* "gpu:a100:2(IDX:0,2),nic:1(IDX:0),gpu:l4:2(IDX:4-5)" gives "0,2,4,5". */
static const char *slurm_gpu_indices(const char *resources)
{
    GPtrArray *indices = pool_list();
    const GPtrArray *items = pool_split(resources, ")");
    FOR_EACH (const char, item, items) {
        const char *spans = strstr(item, "(IDX:");
        if (spans && g_regex_match_simple("(^|[=,])gpu[:(][^,]*IDX:", item, G_REGEX_RAW, 0))
            ranges_expand(pool_printf("[%s]", spans + strlen("(IDX:")), indices, NULL);
    }
    return pool_join(indices, ",");
}

GHashTable *allocation_parse_slurm_gpus(const char *description, HostTable *table)
{
    GHashTable *gpus = pool_map();
    const GPtrArray *lines = pool_split(description, "\n");
    FOR_EACH (char, line, lines) {
        const char *resources = strstr(g_strchug(line), " GRES");
        const char *indices = slurm_gpu_indices(resources);
        GPtrArray *names = pool_list();
        if (*indices && g_str_has_prefix(line, "Nodes="))
            expand_node_list(strsep(&line, " ") + strlen("Nodes="), names, NULL);
        FOR_EACH (const char, name, names) {
            const Host *host = host_table_get(table, name, NULL);
            if (host)
                grant_gpus(gpus, host, indices);
        }
    }
    return g_hash_table_size(gpus) ? gpus : NULL;
}

static const struct {
    const char *name;
    const char *job_variable;
    const char *hosts_variable;
    bool (*read)(const char *value, HostList *hosts, HostTable *table, GError **error);
} SCHEDULERS[] = {
    {"Slurm", "SLURM_JOBID", "SLURM_NODELIST", read_slurm},
    {"PBS", "PBS_JOBID", "PBS_NODEFILE", read_node_file},
    {"LSF", "LSB_JOBID", "LSB_MCPU_HOSTS", read_lsf},
    {"Grid Engine", "JOB_ID", "PE_HOSTFILE", read_node_file},
};

bool allocation_read(HostTable *table, const Allocation **allocation, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SCHEDULERS); i++) {
        const char *value = g_getenv(SCHEDULERS[i].hosts_variable);
        if (!value || !*value || !g_getenv(SCHEDULERS[i].job_variable))
            continue;
        Allocation found = {SCHEDULERS[i].name, host_list_new(), SCHEDULERS[i].read == read_slurm,
                            NULL, grid_engine_gpus()};
        if (SCHEDULERS[i].read(value, found.hosts, table, error) &&
            read_gpu_file(&found, table, error)) {
            *allocation = pool_copy(&found);
            return true;
        }
        g_prefix_error(error, "%s's %s: ", found.scheduler, SCHEDULERS[i].hosts_variable);
        return false;
    }
    return true;
}
