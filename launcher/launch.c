#include "launcher/launch.h"

#include "launcher/decide.h"
#include "launcher/explain/watch.h"
#include "launcher/survey/attempt.h"
#include "launcher/survey/sharing.h"
#include "launcher/survey/survey.h"

#include <errno.h>
#include <unistd.h>

int launch_give_up(const Report *report, int status)
{
    report_print(report, stderr);
    attempt_finish();
    sharing_close();
    return status;
}

static int become_mpirun(const Runtime *runtime, Command *command, Report *report)
{
    report_print(report, stderr);
    sharing_hand_over(command);
    FOR_EACH (char, assignment, command->env)
        putenv(assignment);
    fflush(NULL);
    execv(runtime->path, list_to_argv(command->argv));
    report = report_draft(report);
    report_add(report, CODE_MPIRUN_MISSING, SEVERITY_ERROR, "cannot run %s: %s", runtime->path,
               g_strerror(errno));
    return launch_give_up(report, EXIT_CANNOT_RUN);
}

typedef struct {
    const Runtime *runtime;
    Command *command;
    Report *report;
} Launch;

static int start_mpirun(const void *data)
{
    const Launch *launch = data;
    return become_mpirun(launch->runtime, launch->command, launch->report);
}

static int watch_mpirun(const Plan *plan, Command *command, const Report *report)
{
    report_print(report, stderr);
    Launch launch = {plan->request->runtime, command, report_draft(report)};
    int status = watch_job(start_mpirun, &launch, &(Foreknowledge){plan, report});
    if (status < 0) {
        report_add(launch.report, CODE_MPIRUN_MISSING, SEVERITY_ERROR,
                   "cannot start a process for %s: %s", launch.runtime->path, g_strerror(errno))
            ->fix = "launch without --watch";
        return launch_give_up(launch.report, EXIT_CANNOT_RUN);
    }
    attempt_finish();
    return watch_end_as(status);
}

int launch_untouched(const Request *request, Report *report)
{
    Command command = {pool_list(), pool_list(), pool_list()};
    list_add(command.argv, request->runtime->argv0);
    list_extend(command.argv, request->line.foreign);
    return become_mpirun(request->runtime, &command, report);
}

static bool needs_survey(const Request *request)
{
    bool has_use =
        request_lead_context(request)->program->need.gpus_per_rank > 0 || request->settings->torch;
    return has_use && !job_has_option(request->job, ROLE_UNCHECKED);
}

int launch_show(const Plan *plan, const Command *command, const Report *report)
{
    if (report->json) {
        plan_print_json(plan, command, report, stdout);
    } else {
        report_print(report, stderr);
        plan_print(plan, command, stdout);
    }
    attempt_finish();
    return fflush(stdout) == 0 ? 0 : EXIT_REFUSED;
}

int launch_job(Request *request, Report *report)
{
    request_leave_out_drained(request, report);
    if (!request_has_hosts(request, report))
        return launch_give_up(report, EXIT_REFUSED);

    report->lenient = decide_is_uninvited(request);
    const char *tools = needs_survey(request) ? survey_take(request, report) : NULL;
    const Plan *plan = tools ? decide(request, report) : plan_bare(request);
    Command *command = report_refuses(report) ? NULL : plan_command(plan, tools, report);
    if (!command || report_refuses(report))
        return launch_give_up(report, EXIT_REFUSED);
    if (request->settings->dry_run)
        return launch_show(plan, command, report);

    /* A scheduler may hold the job's step back until the survey's has ended. */
    if (request->job->allocation)
        attempt_finish();
    return request->settings->watch ? watch_mpirun(plan, command, report)
                                    : become_mpirun(request->runtime, command, report);
}
