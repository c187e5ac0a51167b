#include "launcher/request/program.h"

#include "config/input.h"

/* Commands that run the rest of their line unchanged. */
typedef struct {
    const char *name;
    const char *valued; /* its options that take the next word; NULL if too many to list */
    guint operands;     /* words between its options and the program */
} Prefix;

static const Prefix PREFIXES[] = {
    {"env", "-u --unset -C --chdir -S --split-string", 0},
    {"numactl",
     "-i --interleave -m --membind -N --cpunodebind -c --cpubind -C --physcpubind "
     "-p --preferred -P --preferred-many",
     0},
    {"taskset", "", 1},
    {"nice", "-n --adjustment", 0},
    {"nohup", "", 0},
    {"stdbuf", "-i -o -e --input --output --error", 0},
    {"time", "-f --format -o --output", 0},
    {"timeout", "-k --kill-after -s --signal", 1},
    {"nsys", NULL, 0},
};

#define SHELLS "sh bash dash zsh ksh csh tcsh"
#define WRAPPERS                                                                                   \
    "apptainer singularity docker podman podman-hpc enroot shifter sarus ch-run conda mamba "      \
    "micromamba pixi poetry uv spack"
#define NCCL_TESTS                                                                                 \
    "all_reduce all_gather broadcast reduce_scatter reduce alltoall alltoallv scatter gather "     \
    "sendrecv hypercube"
#define GPU_SHARERS "gmx gmx_* mdrun_mpi* lmp lmp_*"

static bool matches(const char *name, const char *globs)
{
    const GPtrArray *patterns = pool_split(globs, " ");
    FOR_EACH (const char, pattern, patterns)
        if (g_pattern_match_simple(pattern, name))
            return true;
    return false;
}

static const char *word_at(const Program *program, guint index)
{
    return index < program->argv->len ? program->argv->pdata[index] : "";
}

static const char *name_at(const Program *program, guint index)
{
    const char *slash = strrchr(word_at(program, index), '/');
    return slash ? slash + 1 : word_at(program, index);
}

/* Returns the index of the first word after the prefix's own. */
static guint skip_prefix(Program *program, const Prefix *prefix)
{
    bool is_env = g_str_equal(prefix->name, "env");
    guint at = program->start + 1 + (prefix->valued ? 0 : 1); /* nsys has a subcommand */
    for (const char *word; *(word = word_at(program, at)) == '-'; at++) {
        if (g_str_equal(word, "--"))
            return at + 1 + prefix->operands;
        at += prefix->valued ? matches(word, prefix->valued)
                             : !strchr(word, '=') && (word[1] == '-' || strlen(word) == 2);
        /* An option of env changes the environment; one of nsys may have been misread. */
        program->is_opaque |= is_env || !prefix->valued;
    }
    for (; is_env && strchr(word_at(program, at), '='); at++)
        list_add(program->assignments, word_at(program, at));
    return at + prefix->operands;
}

static bool look_through_prefix(Program *program)
{
    for (const Prefix *prefix = PREFIXES; prefix < PREFIXES + G_N_ELEMENTS(PREFIXES); prefix++) {
        guint next = g_str_equal(name_at(program, program->start), prefix->name)
                         ? skip_prefix(program, prefix)
                         : G_MAXUINT;
        if (next < program->argv->len) {
            program->start = next;
            return true;
        }
    }
    return false;
}

/* In any of getopt's forms: -g 2, -g2, --ngpus 2, --ngpus=2. */
static int nccl_tests_count(const Program *program, guint at, const char *letter, const char *name)
{
    int count = 1;
    for (; at < program->argv->len; at++) {
        const char *word = word_at(program, at);
        const char *option = g_str_has_prefix(word, name) ? name : letter;
        if (!g_str_has_prefix(word, option))
            continue;
        const char *value = word + strlen(option);
        input_count(*value ? value + (*value == '=') : word_at(program, at + 1), 1024, &count);
    }
    return MAX(count, 1);
}

static bool recognise(Program *program, guint at)
{
    const char *name = name_at(program, at);
    const char *suffix = strstr(name, "_perf");
    if (suffix && matches(suffix, "_perf _perf_mpi") &&
        matches(pool_prefix(name, (gsize)(suffix - name)), NCCL_TESTS)) {
        program->is_nccl_tests = program->need.stated = true;
        program->need.gpus_per_rank = nccl_tests_count(program, at + 1, "-g", "--ngpus") *
                                      nccl_tests_count(program, at + 1, "-t", "--nthreads");
    } else if (matches(name, GPU_SHARERS)) {
        program->need.optional = program->need.stated = true;
        program->need.ranks_per_gpu = ANY_SHARING;
    }
    return program->need.stated;
}

static const char *find_script(const Program *program)
{
    guint at = program->start + 1;
    while (program->is_python && matches(word_at(program, at), "-u -B -O -OO"))
        at++;
    const char *word = word_at(program, at);
    /* A shell also looks for a bare name on PATH. */
    return *word && *word != '-' && *word != '+' && (program->is_python || strchr(word, '/'))
               ? word
               : NULL;
}

Program *program_read(const GPtrArray *argv)
{
    Program *program = pool_new(Program);
    *program =
        (Program){.argv = argv, .assignments = pool_list(), .need = {1, 1, false, false, false}};
    while (look_through_prefix(program))
        continue;
    const char *name = name_at(program, program->start);
    program->is_python = matches(name, "python python2* python3*");
    program->is_opaque |= matches(name, SHELLS " " WRAPPERS " *.sh");
    if (program->is_python || matches(name, SHELLS))
        program->script = find_script(program);
    /* A wrapper's arguments often name the program that it runs. */
    guint last = program->is_opaque ? argv->len - 1 : program->start;
    for (guint at = program->start; at <= last && !recognise(program, at);)
        at++;
    return program;
}

GPtrArray *program_spellings(const Program *program)
{
    GPtrArray *spellings = pool_list();
    const guint starts[] = {0, program->start};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        const char *line = pool_take(g_strjoinv(" ", list_to_argv(program->argv) + starts[i]));
        list_add_all(spellings, line,
                     line + (name_at(program, starts[i]) - word_at(program, starts[i])));
    }
    return spellings;
}

void program_apply_settings(Program *program, const Settings *settings)
{
    Need *need = &program->need;
    if (settings->gpus_per_rank != UNSET) {
        need->gpus_per_rank = settings->gpus_per_rank;
        need->exact = need->stated = true;
        need->optional = false;
    }
    if (settings->ranks_per_gpu != UNSET) {
        need->ranks_per_gpu = settings->ranks_per_gpu;
        need->stated = true;
        need->optional = false;
    }
}
