#include "tests/fit/sample.h"

/* The local host, and addresses, which are never looked up. Nothing connects to any of them. */
static const char *const NAMES[HOSTS] = {"localhost", "203.0.113.1", "203.0.113.2", "203.0.113.3"};

#define PICK(random, ...)                                                                          \
    ((const int[]){                                                                                \
        __VA_ARGS__}[g_rand_int_range(random, 0, sizeof((int[]){__VA_ARGS__}) / sizeof(int))])

static void add_mapping(Sample *sample, GRand *random, GString *line)
{
    static const struct {
        const char *words;
        int per_node;
        int cpus_per_rank;
    } MAPPINGS[] = {
        {"", 0, 0},
        {"", 0, 0},
        {"--map-by slot", 0, 0},
        {"--bind-to none", 0, 0},
        {"--map-by node", 0, 0},
        {"--map-by socket", 0, 0},
        {"--map-by socket:span", 0, 0},
        {"--map-by slot --rank-by node", 0, 0},
        {"-N 1", 1, 0},
        {"--map-by ppr:3:node", 3, 0},
        {"--map-by ppr:2:socket", 4, 0},
        {"--bind-to core", 0, 1},
        {"--map-by slot:pe=2", 0, 2},
    };
    int chosen = g_rand_int_range(random, 0, G_N_ELEMENTS(MAPPINGS));
    sample->per_node = MAPPINGS[chosen].per_node;
    sample->cpus_per_rank = MAPPINGS[chosen].cpus_per_rank;
    sample->oversubscribe = PICK(random, 0, 0, 0, 0, 1);
    g_string_append_printf(line, " %s%s", MAPPINGS[chosen].words,
                           sample->oversubscribe ? " --oversubscribe" : "");
}

static void add_hosts(SampleContext *context, GRand *random, GString *line)
{
    int first = g_rand_int_range(random, 0, HOSTS);
    int step = PICK(random, 1, HOSTS - 1);
    for (int i = 0; i < HOSTS; i++) {
        int host = (first + i * step) % HOSTS;
        int count = i > 0 && g_rand_boolean(random) ? UNNAMED : PICK(random, 0, 0, 1, 2, 4, 4, 8);
        context->counts[host] = count;
        if (count != UNNAMED)
            g_string_append_printf(line, "%s%s%s", i ? "," : " -H ", NAMES[host],
                                   count ? pool_printf(":%d", count) : "");
    }
}

static void add_context(Sample *sample, int index, GRand *random, GString *line)
{
    SampleContext *context = &sample->contexts[index];
    bool is_alone = sample->context_count == 1;
    g_string_append(line, index ? " :" : "");
    context->names_hosts = index == 0 || PICK(random, 0, 1, 1);
    if (context->names_hosts)
        add_hosts(context, random, line);
    context->np = is_alone ? PICK(random, NP_UNSET, NP_UNSET, 1, 2, 3, 4, 5, 6, 8, 10)
                           : PICK(random, 1, 1, 2, 3, 4);
    sample->np_auto = context->np == NP_UNSET && PICK(random, 0, 0, 1);
    if (sample->np_auto)
        g_string_append(line, " -np auto");
    else if (context->np != NP_UNSET)
        g_string_append_printf(line, " -np %d", context->np);
    g_string_append_printf(line, " program%d", index);
}

Sample sample_new(guint32 seed, Flavor flavor)
{
    static const char *const FITS[] = {
        [FIT_REWRITE] = "rewrite", [FIT_SHRINK] = "shrink", [FIT_STRICT] = "strict"};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Sample sample = {.flavor = flavor};
    sample.cores = PICK(random, 2, 3, 8);
    sample.fit = PICK(random, FIT_REWRITE, FIT_REWRITE, FIT_SHRINK, FIT_STRICT);
    sample.gpus_per_rank = PICK(random, 1, 1, 1, 1, 2);
    sample.ranks_per_gpu = PICK(random, 1, 1, 1, 1, 2);
    /* Contexts do not share a set of several GPUs, which the test's own arithmetic leaves out. */
    bool shares_sets = sample.gpus_per_rank > 1 && sample.ranks_per_gpu > 1;
    sample.context_count = shares_sets ? 1 : PICK(random, 1, 1, 2, 3);
    for (int host = 0; host < HOSTS; host++)
        sample.gpus[host] = PICK(random, 0, 1, 2, 2, 3, 4, 4, 8);
    GString *line = pool_string();
    g_string_printf(line, "gpirun --fit %s --gpus-per-rank %d --ranks-per-gpu %d", FITS[sample.fit],
                    sample.gpus_per_rank, sample.ranks_per_gpu);
    add_mapping(&sample, random, line);
    for (int index = 0; index < sample.context_count; index++)
        add_context(&sample, index, random, line);
    sample.line = line->str;
    return sample;
}

int sample_host_number(const Host *host)
{
    int number = 0;
    while (!g_str_equal(NAMES[number], host->name))
        number++;
    return number;
}

#define MARK "mark"
#define MARKED_RECORD(out, ...) (fputs(MARK " ", out), RECORD(out, __VA_ARGS__))

static void survey(const Sample *sample, const GPtrArray *hosts)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    int cores = sample->cores;
    for (guint rank = 0; rank < hosts->len; rank++) {
        const Host *host = hosts->pdata[rank];
        fprintf(out, MARK " host %u\n", rank);
        MARKED_RECORD(out, Host, .name = host->name);
        MARKED_RECORD(out, Cpu, .threads_per_core = 1,
                      .objects = pool_printf("node=%d package=%d,%d numa=%d,%d", 2 * cores, cores,
                                             cores, cores, cores));
        MARKED_RECORD(out, Cuda, .status = 0);
        for (int gpu = 0; gpu < sample->gpus[sample_host_number(host)]; gpu++)
            MARKED_RECORD(out, Device, .uuid = pool_printf("%u-%d", rank, gpu));
        fprintf(out, MARK " end %u\n", rank);
    }
    fclose(out);
    g_assert_cmpuint(nodes_read(pool_keep(text, free), MARK, hosts, 0)->len, ==, 0);
}

Plan *sample_plan(const Sample *sample, const char *line, Report *report)
{
    char **argv;
    g_assert_true(g_shell_parse_argv(line, NULL, &argv, NULL));
    Request *request = request_new(pool_keep(argv, (GDestroyNotify)g_strfreev));
    Runtime runtime = {.path = "mpirun",
                       .argv0 = "mpirun",
                       .prefix = "/nonexistent",
                       .flavor = sample->flavor,
                       .quirks = sample->quirks};
    request->runtime = pool_copy(&runtime);
    g_assert_true(request_read_settings(request, report) && request_read_job(request, report));
    survey(sample, job_hosts(request->job));
    Plan *plan = plan_new(request);
    plan_gpus(plan, report);
    return plan;
}
