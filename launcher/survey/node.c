#include "launcher/survey/node.h"

#include "config/input.h"

#define ONE(member)                                                                                \
    {                                                                                              \
        offsetof(Node, member), false                                                              \
    }
#define MANY(member)                                                                               \
    {                                                                                              \
        offsetof(Node, member), true                                                               \
    }

static const struct {
    size_t offset;
    bool is_list;
} PLACES[FACT_KINDS] = {
    [FACT_Host] = ONE(host),          [FACT_Cpu] = ONE(cpu),
    [FACT_Cuda] = ONE(cuda),          [FACT_Nvml] = ONE(nvml),
    [FACT_Port] = ONE(port),          [FACT_Nccl] = ONE(nccl),
    [FACT_Stub] = ONE(stub),          [FACT_Variable] = MANY(variables),
    [FACT_Silence] = MANY(silences),  [FACT_Device] = MANY(devices),
    [FACT_Gpu] = MANY(gpus),          [FACT_Mig] = MANY(migs),
    [FACT_Process] = MANY(processes), [FACT_Interface] = MANY(interfaces),
    [FACT_Reach] = MANY(reaches),     [FACT_Name] = MANY(names),
    [FACT_Rdma] = MANY(rdma),         [FACT_Program] = MANY(programs),
    [FACT_Library] = MANY(libraries),
};

enum { MOST_MODELS = 64 };

typedef struct {
    const GPtrArray *hosts;
    guint questions;
    GPtrArray *models; /* a Host of each kind of CPU */
    Node *node;        /* the record being read; NULL once it is damaged */
} Reader;

static void **place_of(Node *node, FactKind kind)
{
    return (void **)((char *)node + PLACES[kind].offset);
}

static Node *node_new(void)
{
    Node *node = pool_new(Node);
    for (FactKind kind = 0; kind < FACT_KINDS; kind++)
        *place_of(node, kind) = PLACES[kind].is_list ? (void *)&EMPTY_LIST : NULL;
    return node;
}

static bool add_fact(const Reader *reader, char *line)
{
    FactKind kind;
    AnyFact parsed;
    if (!record_parse(line, &kind, &parsed))
        return false;
    void *fact = memcpy(pool_new_n(char, record_size(kind)), &parsed, record_size(kind));
    void **place = place_of(reader->node, kind);
    if (*place == &EMPTY_LIST)
        *place = pool_list();
    if (PLACES[kind].is_list)
        list_add(*place, fact);
    else
        *place = fact;
    return true;
}

/* A cluster has few kinds of host, so equal ones share a topology and, for quick keys, a fact. */
static void share_cpus(const Reader *reader, Host *host, Node *node)
{
    const CpuFact *cpu = node->cpu ? node->cpu : &(CpuFact){"", "", 1};
    FOR_EACH (const Host, model, reader->models) {
        const CpuFact *known = model->node->cpu;
        if (known && known->threads_per_core == cpu->threads_per_core &&
            g_str_equal(known->objects, cpu->objects) && g_str_equal(known->cores, cpu->cores)) {
            node->cpu = known;
            host->topology = model->topology;
            return;
        }
    }
    host->topology = topology_parse(cpu->objects, cpu->threads_per_core);
    if (reader->models->len < MOST_MODELS)
        list_add(reader->models, host);
}

static void finish_node(Reader *reader, const char *rank_text)
{
    Node *node = g_steal_pointer(&reader->node);
    guint count = reader->hosts->len;
    int rank;
    if (!node->host || node->programs->len != reader->questions ||
        !input_count(rank_text, (int)count - 1, &rank))
        return;
    Host *host = reader->hosts->pdata[rank];
    node->caller = count > 1 ? reader->hosts->pdata[((guint)rank + count - 1) % count] : NULL;
    host->node = node;
    share_cpus(reader, host, node);
}

static void read_line(Reader *reader, char *line)
{
    if (*line == 'h' && g_str_has_prefix(line, "host "))
        reader->node = node_new();
    else if (reader->node && *line == 'e' && g_str_has_prefix(line, "end "))
        finish_node(reader, line + strlen("end "));
    else if (reader->node && !add_fact(reader, line))
        reader->node = NULL;
}

GPtrArray *nodes_read(char *output, const char *mark, const GPtrArray *hosts, guint questions)
{
    Reader reader = {hosts, questions, pool_list(), NULL};
    size_t mark_length = strlen(mark);
    FOR_EACH (Host, host, hosts)
        host->node = NULL;
    for (char *line = output, *end; (end = strchr(line, '\n')); line = end + 1) {
        *(end > line && end[-1] == '\r' ? end - 1 : end) = '\0';
        /* A banner without a final newline, or mpirun's own tag, may stand before the mark. */
        char *marked = strncmp(line, mark, mark_length) == 0 ? line : strstr(line, mark);
        if (marked && marked[mark_length] == ' ')
            read_line(&reader, marked + mark_length + 1);
    }
    GPtrArray *missing = pool_list();
    FOR_EACH (Host, host, hosts)
        if (!host->node)
            list_add(missing, host);
    return missing;
}

const VariableFact *node_variable(const Node *node, const char *name)
{
    FOR_EACH (const VariableFact, variable, node->variables)
        if (g_str_equal(variable->name, name))
            return variable;
    return NULL;
}

const char *node_value(const Node *node, const char *name)
{
    const VariableFact *variable = node_variable(node, name);
    return variable ? variable->value : NULL;
}

const char *node_silence(const Node *node, const char *sensor)
{
    FOR_EACH (const SilenceFact, silence, node->silences)
        if (g_str_equal(silence->sensor, sensor))
            return silence->outcome;
    return NULL;
}

const LibraryFact *node_library(const Node *node, long program, const char *prefix)
{
    FOR_EACH (const LibraryFact, library, node->libraries)
        if ((program == UNKNOWN || library->program == program) &&
            g_str_has_prefix(library->name, prefix))
            return library;
    return NULL;
}

long node_reach(const Node *node, const InterfaceFact *interface)
{
    if (node->caller && node->caller->node)
        FOR_EACH (const ReachFact, reach, node->caller->node->reaches)
            if (g_str_equal(reach->address, interface->address))
                return CLAMP(reach->outcome, REACH_OK, REACH_UNTRIED);
    return REACH_UNTRIED;
}

bool node_process_occupies(const ProcessFact *process, const GpuFact *gpu)
{
    return process->gpu == gpu->index && !gpu->mig &&
           !g_str_has_prefix(process->command, "nvidia-cuda-mps");
}
