/* gpirun: read the request, survey the hosts, check and plan, become mpirun.
 * This file picks what to do; launch.c has the main path. */
#include "launcher/doctor/doctor.h"
#include "launcher/explain/explain.h"
#include "launcher/help.h"
#include "launcher/launch.h"

static bool is_disabled(void)
{
    const char *value = g_getenv("GPIRUN_DISABLE");
    bool disabled;
    return value && switch_parse(value, &disabled) && disabled;
}

static int give_up_on_mpirun(const Request *request, const Report *report)
{
    const char *named = request->settings ? request->settings->mpirun : NULL;
    bool exists = named && strchr(named, '/') && g_file_test(named, G_FILE_TEST_EXISTS);
    return launch_give_up(report, exists ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND);
}

/* Settings are read only to find the real mpirun, and a fault in them is no obstacle. */
static int bypass(Request *request, Report *report)
{
    request_read_settings(request, report_new());
    return request_find_runtime(request, report) ? launch_untouched(request, report)
                                                 : give_up_on_mpirun(request, report);
}

/* The real mpirun's answer follows, for scripts that look for "Open MPI" in it. */
static int print_version(Request *request)
{
    puts("gpirun " GPIRUN_VERSION);
    request_read_settings(request, report_new());
    return request_find_runtime(request, report_new()) ? launch_untouched(request, report_new())
                                                       : 0;
}

/* For a line that gpirun cannot handle. Standing in for mpirun, that is only a warning. */
static int refuse_or_step_aside(const Request *request, Report *report)
{
    return report_refuses(report) || request->settings->dry_run
               ? launch_give_up(report, EXIT_REFUSED)
               : launch_untouched(request, report);
}

static int meet_other_mpi(const Request *request, Report *report)
{
    report_add(report, CODE_OTHER_MPI, request->standing_in ? SEVERITY_WARNING : SEVERITY_ERROR,
               "%s is not Open MPI's: it says '%s'", request->runtime->path,
               runtime_version(request->runtime));
    return refuse_or_step_aside(request, report);
}

static int run(Request *request, Report *report)
{
    if (!request_read_settings(request, report))
        return launch_give_up(report, EXIT_REFUSED);
    if (request->settings->explain)
        return explain_main(request, report);
    if (request->settings->show_config) {
        help_show_config(request, stdout);
        return 0;
    }
    if (!request_find_runtime(request, report))
        return give_up_on_mpirun(request, report);
    if (request->runtime->flavor == OTHER_MPI)
        return meet_other_mpi(request, report);
    if (request->settings->doctor)
        return doctor_main(request, report);
    if (request->settings->inventory)
        return inventory_main(request, report);
    return request_read_job(request, report) ? launch_job(request, report)
                                             : refuse_or_step_aside(request, report);
}

int main(int argc, char **argv)
{
    if (argc < 1 || g_getenv(ASKING_VARIABLE))
        return EXIT_IS_GPIRUN;
    Request *request = request_new(argv);
    Report *report = report_new();
    bool asks_help = request_has(request, ROLE_HELP);
    bool asks_version = request_has(request, ROLE_VERSION);
    if (is_disabled() || (request->standing_in && (asks_help || asks_version || argc == 1)))
        return bypass(request, report);
    if (asks_help || argc == 1) {
        help_print(asks_help ? stdout : stderr);
        return asks_help ? 0 : EXIT_REFUSED;
    }
    return asks_version ? print_version(request) : run(request, report);
}
