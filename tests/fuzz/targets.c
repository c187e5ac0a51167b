/* One libFuzzer program; FUZZ_TARGET chooses the parser. No target looks a name up or runs
 * anything. */
#include "config/input.h"
#include "launcher/mpirun/allocation.h"
#include "launcher/mpirun/cmdline.h"
#include "launcher/mpirun/hostfile.h"
#include "launcher/mpirun/mapping.h"
#include "launcher/request/program.h"
#include "launcher/survey/node.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* The same bytes in both forms, though the text ends at the first zero. */
typedef struct {
    const char *path;
    const char *text;
} Input;

static HostTable *new_table(void)
{
    return host_table_new(config_new(), false, false);
}

static void assert_inert(const char *word)
{
    g_assert_true(!word || (*word && *word != '-' &&
                            !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-:")]));
}

/* Whatever was accepted can be neither an option of ssh nor shell code. */
static void assert_hosts_inert(const HostTable *table)
{
    FOR_EACH (const Host, host, table->all) {
        assert_inert(host->name);
        assert_inert(host->user);
    }
}

static void fuzz_hostfile(Input input)
{
    HostTable *table = new_table();
    g_autoptr(GError) error = NULL;
    const HostList *list = hostfile_read(input.path, table, false, &error);
    g_assert_true(list ? !error : g_str_has_prefix(error->message, input.path));
    if (list)
        hostfile_text(list);
    hostfile_read(input.path, table, true, NULL);
    assert_hosts_inert(table);
}

static void fuzz_rankfile(Input input)
{
    HostTable *table = new_table();
    rankfile_read(input.path, table, host_list_new(), NULL);
    assert_hosts_inert(table);
}

static void fuzz_dash_host(Input input)
{
    HostTable *table = new_table();
    HostList *list = host_list_new();
    if (host_list_parse(list, table, input.text, list, &(bool){true}, NULL))
        host_list_summary(list);
    assert_hosts_inert(table);
}

static void fuzz_ini(Input input)
{
    Config config = *config_new();
    g_autoptr(GError) error = NULL;
    if (!ini_read(input.path, config.sections, &error)) {
        g_assert_true(g_str_has_prefix(error->message, input.path));
        return;
    }
    config_resolve(&config, pool_list(), list_of("python prep.py"), NULL);
    config_for_host(&config, "gpu07.example.org");
}

static void fuzz_cmdline(Input input)
{
    for (Flavor flavor = ORTE; flavor <= PRRTE; flavor++) {
        g_autoptr(GError) error = NULL;
        const GPtrArray *segments =
            cmdline_parse(pool_split(input.text, " \n"), flavor, &error).segments;
        FOR_EACH (const Segment, segment, segments) {
            Mca mca = {flavor, options_with(segment->options, ROLE_MCA), pool_map(), pool_map(),
                       true};
            mapping_read(segment->options, &mca);
            if (segment->argv->len)
                program_spellings(program_read(segment->argv));
        }
    }
}

/* The lines are Slurm's two variables, LSF's, then what scontrol says; all are PBS's file. */
static void fuzz_allocation(Input input)
{
    static const char *const JOBS[] = {"SLURM_JOBID", "LSB_JOBID", "PBS_JOBID"};
    static const char *const LISTS[] = {"SLURM_NODELIST", "SLURM_TASKS_PER_NODE", "LSB_MCPU_HOSTS"};
    const GPtrArray *lines = pool_split(input.text, "\n");
    for (guint i = 0; i < G_N_ELEMENTS(LISTS); i++)
        g_setenv(LISTS[i], i < lines->len ? lines->pdata[i] : "", true);
    g_setenv("PBS_NODEFILE", input.path, true);
    g_setenv("PBS_GPUFILE", input.path, true);
    HostTable *table = new_table();
    for (size_t i = 0; i < G_N_ELEMENTS(JOBS); i++) {
        g_setenv(JOBS[i], "1", true);
        allocation_read(table, &(const Allocation *){NULL}, NULL);
        g_unsetenv(JOBS[i]);
    }
    allocation_parse_slurm_gpus(input.text, table);
    assert_hosts_inert(table);
}

static void fuzz_record(Input input)
{
    HostTable *table = new_table();
    host_table_get(table, "a", NULL);
    host_table_get(table, "b", NULL);
    nodes_read(pool_text(input.text), "M", table->all, 1);
}

static const struct {
    const char *name;
    void (*fuzz)(Input input);
} TARGETS[] = {
    {"allocation", fuzz_allocation}, {"cmdline", fuzz_cmdline}, {"dash-host", fuzz_dash_host},
    {"hostfile", fuzz_hostfile},     {"ini", fuzz_ini},         {"rankfile", fuzz_rankfile},
    {"record", fuzz_record},
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    size_t chosen = 0;
    while (g_strcmp0(TARGETS[chosen].name, g_getenv("FUZZ_TARGET")) != 0)
        if (++chosen == G_N_ELEMENTS(TARGETS))
            g_error("FUZZ_TARGET names no target");
    int fd = memfd_create("input", 0);
    g_assert_true(write(fd, bytes, size) == (ssize_t)size);
    TARGETS[chosen].fuzz(
        (Input){pool_printf("/dev/fd/%d", fd), pool_prefix((const char *)bytes, size)});
    close(fd);
    pool_release();
    return 0;
}
