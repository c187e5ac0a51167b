/* Rung 3: the survey and the checks of a launch. */
#include "launcher/decide.h"
#include "launcher/doctor/ladder.h"

/* A launch would pass over such a host, but here it is what the user came to find out. */
static void check_all_have_gpus(const Plan *plan, Report *report)
{
    FOR_EACH (const HostPlan, host, plan->hosts)
        if (host->gpus->len == 0 && !node_has_driver_fault(host->node))
            report_seen(report, CODE_NO_GPUS, SEVERITY_ERROR, host->host->name, "%s",
                        !host->node->cuda          ? "no NVIDIA driver (libcuda.so.1)"
                        : host->node->devices->len ? "all its GPUs were left out"
                                                   : "CUDA shows no device");
}

static guint count_gpus(const Plan *plan)
{
    guint count = 0;
    FOR_EACH (const HostPlan, host, plan->hosts)
        count += host->gpus->len;
    return count;
}

RungResult rung_checks(Climb *climb)
{
    screen_progress("surveying the hosts");
    climb->tools = trial_survey(climb->request, climb->report);
    if (!climb->tools || report_refuses(climb->report))
        return RUNG_FAILED;
    const Plan *plan = climb->plan = decide(climb->request, climb->report);
    /* Advice on sharing GPUs is no help to someone who has none. */
    if (count_gpus(plan) == 0)
        climb_put_off(climb, CODE_TOO_FEW_GPUS);
    check_all_have_gpus(plan, climb->report);
    climb_put_off(climb, CODE_PORT_BLOCKED);
    climb_put_off(climb, CODE_INTERFACE_MISSING);
    climb_put_off(climb, CODE_INTERFACE_UNREACHABLE);
    climb_put_off(climb, CODE_INTERFACE_CHOSEN);
    if (report_refuses(climb->report) || count_gpus(plan) == 0)
        return RUNG_FAILED;
    climb->summary =
        pool_printf("%s on %s; nothing would stop a launch", counted(count_gpus(plan), "GPU"),
                    counted(plan->hosts->len, "host"));
    return RUNG_PASSED;
}
