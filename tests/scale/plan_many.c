/* plan-many 4|5 HOSTS [GPIRUN_OPTION...]: all that a dry run does on the launching host, under that
 * Open MPI's rules, for a generated hostfile and survey of HOSTS hosts with 8 GPUs, one in a
 * hundred with 7. Prints the plan, then on stderr the milliseconds and the peak memory that
 * reading, checking, planning and printing took. */
#include "launcher/decide.h"
#include "launcher/launch.h"

#include <sys/resource.h>

#define MARK "survey"
#define FACT(out, ...) (fputs(MARK " ", out), RECORD(out, __VA_ARGS__))

enum { GPUS = 8, CORES = 64 };

static const char *core_list(void)
{
    static GString *cores;
    if (!cores) {
        cores = pool_string();
        for (int core = 0; core < CORES; core++)
            g_string_append_printf(cores, "%d,%d,;", core, core + CORES);
    }
    return cores->str;
}

static void write_gpus(FILE *out, int host)
{
    char uuid[64];
    FACT(out, Cuda, .path = "/usr/lib/libcuda.so.1", .version = 12040);
    FACT(out, Nvml, .path = "/usr/lib/libnvidia-ml.so.1");
    for (int gpu = 0; gpu < GPUS - (host % 100 == 99); gpu++) {
        snprintf(uuid, sizeof uuid, "GPU-%08x-%04x-4000-8000-000000000000", host, gpu);
        FACT(out, Device, .uuid = uuid + strlen("GPU-"));
        FACT(out, Gpu, .index = gpu, .uuid = uuid, .model = "Generated GPU", .memory = 80L << 30,
             .fabric_ready = 1, .near_cpus = gpu < GPUS / 2 ? "0-31,64-95" : "32-63,96-127");
    }
}

static const char *address_of(int host, char text[16])
{
    snprintf(text, 16, "10.%d.%d.%d", (host >> 16) & 255, (host >> 8) & 255, host & 255);
    return text;
}

static void write_host(FILE *out, int host, int hosts)
{
    char name[32];
    char address[16];
    snprintf(name, sizeof name, "gpu%06d", host);
    fprintf(out, MARK " host %d\n", host);
    FACT(out, Program, .path = "/usr/bin/true", .format = FORMAT_DYNAMIC);
    FACT(out, Library, .name = "libnccl.so.2", .path = "/usr/lib/libnccl.so.2");
    FACT(out, Nccl, .path = "/usr/lib/libnccl.so.2", .version = 22703, .linked = 1);
    FACT(out, Host, .name = name, .machine = name, .shm_free = 1L << 36, .memlock = UNKNOWN);
    FACT(out, Cpu, .cores = core_list(), .objects = "node=64 package=32,32, numa=32,32,",
         .threads_per_core = 2);
    FACT(out, Interface, .name = "lo", .address = "127.0.0.1", .subnet = "127.0.0.0");
    FACT(out, Interface, .name = "eth0", .address = address_of(host, address),
         .subnet = "10.0.0.0");
    FACT(out, Reach, .address = address_of((host + 1) % hosts, address), .outcome = REACH_OK);
    write_gpus(out, host);
    fprintf(out, MARK " end %d\n", host);
}

static char *generate_survey(int hosts)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (int host = 0; host < hosts; host++)
        write_host(out, host, hosts);
    fclose(out);
    return pool_keep(text, free);
}

static const char *generate_hostfile(int hosts)
{
    GString *text = pool_string();
    for (int host = 0; host < hosts; host++)
        g_string_append_printf(text, "gpu%06d slots=%d\n", host, GPUS);
    return memory_file_new(text->str, text->len)->path;
}

static Request *read_request(Flavor flavor, const char *hostfile, char **options, Report *report)
{
    GPtrArray *argv = list_add_array(list_of("gpirun", "--hostfile", hostfile), options);
    /* ORTE would ask the resolver about every name, which is not gpirun's time to measure. */
    if (flavor == ORTE)
        list_add(argv, "--do-not-resolve");
    list_add(argv, "true");
    Request *request = request_new(list_to_argv(argv));
    request->runtime = pool_copy((&(Runtime){"mpirun", "mpirun", "/nonexistent", flavor, 0}));
    return request_read_settings(request, report) && request_read_job(request, report) ? request
                                                                                       : NULL;
}

static int dry_run(const Request *request, char *survey, Report *report)
{
    if (!request || nodes_read(survey, MARK, job_hosts(request->job), 1)->len)
        return launch_give_up(report, EXIT_REFUSED);
    const Plan *plan = decide(request, report);
    return report_refuses(report)
               ? launch_give_up(report, EXIT_REFUSED)
               : launch_show(plan, plan_command(plan, "/usr/libexec/gpirun", report), report);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    int hosts = (int)strtol(argv[2], NULL, 10);
    const char *hostfile = generate_hostfile(hosts);
    char *survey = generate_survey(hosts);
    gint64 start = g_get_monotonic_time();
    Report *report = report_new();
    int status = dry_run(read_request(*argv[1] == '4' ? ORTE : PRRTE, hostfile, argv + 3, report),
                         survey, report);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    fprintf(stderr, "%ld ms, %ld MiB\n", (g_get_monotonic_time() - start) / 1000,
            usage.ru_maxrss >> 10);
    return status;
}
