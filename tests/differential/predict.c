/* predict MPIRUN_ARGUMENT...: prints the host of each rank as gpirun's model has it, or "fails", or
 * "unknown". There is no survey: CPUS_<host> holds "THREADS_PER_CORE node=4 package=2,2 ...". */
#include "launcher/mpirun/placement.h"
#include "launcher/request/request.h"

static const char *name_of(const Host *host)
{
    return host->local ? g_get_host_name() : host->name;
}

int main(int argc, char **argv)
{
    g_assert(argc > 1);
    Request *request = request_new(argv);
    Report *report = report_new();
    if (!request_read_settings(request, report) || !request_find_runtime(request, report) ||
        !request_read_job(request, report)) {
        report_print(report, stderr);
        return puts("fails") < 0;
    }
    FOR_EACH (Host, host, request->job->table->all) {
        const char *cpus = g_getenv(pool_printf("CPUS_%s", name_of(host)));
        char *objects;
        long threads = strtol(cpus ? cpus : "", &objects, 10);
        host->topology = topology_parse(objects, threads);
    }
    const Placement *placement = placement_predict(job_on_current_hosts(request->job));
    if (placement->outcome != PLACED)
        return puts(placement->outcome == PLACEMENT_FAILS ? "fails" : "unknown") < 0;
    FOR_EACH (const Host, host, placement->rank_hosts)
        puts(name_of(host));
    return 0;
}
