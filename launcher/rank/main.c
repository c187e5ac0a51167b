/* gpirun-rank: the step between mpirun and each rank's program. libc alone, since it runs once for
 * every rank.
 *
 *   gpirun-rank DIRECTIVE... [--on=HOST,... DIRECTIVE...]... [--else DIRECTIVE...] -- PROGRAM...
 *
 * A HOST is a host name, a machine id (see machine.h), or '#' and a world rank. A ';' separates the
 * values for local ranks 0, 1, and so on, which repeat when there are more ranks. Any word may
 * stand between two '%', which hid it from mpirun. */
#include "launcher/rank/status.h"
#include "launcher/rank/stderr_keeper.h"
#include "pmix/basics.h"
#include "pmix/machine.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { MAX_CPUS = 8192 };

static struct utsname host;
static const char *search_path;

static bool is_this_host(const char *key)
{
    static char machine[MACHINE_ID_BYTES];
    if (*key == '#')
        return strtol(key + 1, NULL, 10) == variable_number("OMPI_COMM_WORLD_RANK");
    if (strchr(key, '/') && !*machine)
        machine_id(machine);
    return strcmp(key, strchr(key, '/') ? machine : host.nodename) == 0;
}

static char *own_value(char *values)
{
    long count = 1;
    for (const char *c = values; *c; c++)
        count += *c == ';';
    for (long skipped = variable_number("OMPI_COMM_WORLD_LOCAL_RANK") % count; skipped > 0;
         skipped--)
        strsep(&values, ";");
    return strsep(&values, ";");
}

static void set(char *assignment)
{
    putenv(assignment);
}

static void set_each(char *assignment)
{
    const char *name = strsep(&assignment, "=");
    setenv(name, own_value(assignment), true);
}

/* "NAME=HOST#VALUE,HOST#VALUE" */
static void set_by_host(char *assignment)
{
    const char *name = strsep(&assignment, "=");
    for (char *pair; (pair = strsep(&assignment, ","));)
        if (is_this_host(strsep(&pair, "#")) && pair)
            setenv(name, pair, true);
}

static void copy_variable(char *assignment)
{
    const char *name = strsep(&assignment, "=");
    const char *value = getenv(assignment);
    if (value)
        setenv(name, value, true);
}

static void guard(char *limit)
{
    long ranks = variable_number("OMPI_COMM_WORLD_LOCAL_SIZE");
    if (ranks <= strtol(limit, NULL, 10))
        return;
    fprintf(stderr,
            "gpirun: error[unplanned-ranks]: mpirun put %ld ranks on %s, but the plan has GPUs "
            "there for %s\n"
            "  help: name each host's count, as in -H a:4,b:4 --map-by slot\n",
            ranks, host.nodename, limit);
    exit(EXIT_REFUSED);
}

/* "0-3,8-11". If the kernel refuses, mpirun's own binding stays. */
static void bind_cpus(char *lists)
{
    cpu_set_t cpus[MAX_CPUS / CPU_SETSIZE] = {0};
    char *list = own_value(lists);
    for (char *span; (span = strsep(&list, ","));) {
        size_t first = strtoul(span, &span, 10);
        size_t last = *span == '-' ? strtoul(span + 1, NULL, 10) : first;
        for (size_t cpu = first; cpu <= last && cpu < MAX_CPUS; cpu++)
            CPU_SET_S(cpu, sizeof cpus, cpus);
    }
    sched_setaffinity(0, sizeof cpus, cpus);
}

static void search_first(char *folders) // NOLINT(readability-non-const-parameter): as its siblings
{
    search_path = folders;
}

static void log_nccl(char *level)
{
    char path[64];
    if (!stderr_keeper_start(path, sizeof path))
        return;
    setenv("NCCL_DEBUG", level, true);
    setenv("NCCL_DEBUG_FILE", path, true);
}

static const struct {
    const char *prefix;
    void (*apply)(char *value);
} DIRECTIVES[] = {
    {"--max-ranks=", guard},     {"--set=", set},
    {"--each=", set_each},       {"--copy=", copy_variable},
    {"--cpus=", bind_cpus},      {"--search=", search_first},
    {"--nccl-debug=", log_nccl}, {"--by-host=", set_by_host},
};

static void apply(char *word)
{
    for (size_t i = 0; i < COUNT_OF(DIRECTIVES); i++) {
        char *value = text_after(word, DIRECTIVES[i].prefix);
        if (value) {
            DIRECTIVES[i].apply(value);
            return;
        }
    }
    fprintf(stderr, "gpirun: error: the gpirun-rank on %s is of another version\n", host.nodename);
    exit(EXIT_REFUSED);
}

static bool lists_this_host(char *keys)
{
    for (const char *key; (key = strsep(&keys, ","));)
        if (is_this_host(key))
            return true;
    return false;
}

/* Returns the program's words. A long host list comes as several --on words in a row. */
static char **follow_directives(char **words)
{
    bool applies = true;
    bool in_list = false;
    bool was_listed = false;
    for (; *words && strcmp(*words, "--") != 0; words++) {
        char *keys = text_after(*words, "--on=");
        if (keys) {
            applies = (in_list && applies) || lists_this_host(keys);
            was_listed |= applies;
        } else if (strcmp(*words, "--else") == 0) {
            applies = !was_listed;
        } else if (applies && strcmp(*words, "--nothing") != 0) {
            apply(*words);
        }
        in_list = keys != NULL;
    }
    return *words ? words + 1 : words;
}

/* MPI_INFO_ENV takes "command" and "argv" from these. */
static void describe_command(char **program)
{
    char *arguments;
    size_t size;
    FILE *joined = open_memstream(&arguments, &size);
    for (char **word = program + 1; *word; word++)
        fprintf(joined, "%s%s", word > program + 1 ? " " : "", *word);
    fclose(joined);
    if (getenv("OMPI_COMMAND")) {
        setenv("OMPI_COMMAND", basename(program[0]), true);
        setenv("OMPI_ARGV", arguments, true);
    }
    free(arguments);
}

static char *unwrap(char *word)
{
    if (*word != '%' || !word[1])
        return word;
    word[strlen(word) - 1] = '\0';
    return word + 1;
}

int main(int argc, char **argv)
{
    uname(&host);
    for (int i = 1; i < argc; i++)
        argv[i] = unwrap(argv[i]);
    char **program = follow_directives(argv + (argc > 0));
    if (!*program) {
        fputs("gpirun-rank is a part of gpirun, which starts it for each rank\n", stderr);
        return EXIT_REFUSED;
    }
    describe_command(program);
    char path[PATH_MAX];
    machine_find_program(program[0], search_path, path);
    execv(path, program);
    int cause = errno;
    fprintf(stderr, "gpirun: error[program-missing]: cannot run %s on %s: %s\n", program[0],
            host.nodename, strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
