#include "launcher/decide.h"

#include "launcher/checks/checks.h"

static void (*const CHECKS[])(const Plan *, const GPtrArray *, Report *) = {
    check_driver_libraries, check_gpus, check_programs, check_hosts, check_rdma, check_network,
};

bool decide_is_uninvited(const Request *request)
{
    FOR_EACH (const Context, context, request->job->contexts)
        if (context->program->need.stated || context->np_auto)
            return false;
    return request_is_unasked(request) && !request->job->mapping.bind_to_gpu;
}

/* Someone who typed mpirun may be running a CPU job: say what looks wrong, and change nothing. */
static const Plan *only_warn(Plan *plan, Report *report)
{
    check_drivers(plan, report);
    plan_gpus(plan, report_draft(report));
    plan_fit(plan, FIT_STRICT, report);
    return plan_bare(plan->request);
}

static const Plan *decide_once(const Request *request, Report *report)
{
    Plan *plan = plan_new(request);
    report->lenient = decide_is_uninvited(request) && plan->nccl != NCCL_CERTAIN;
    if (report->lenient)
        return only_warn(plan, report);
    if (plan_needs_gpus(plan)) {
        check_drivers(plan, report);
        plan_gpus(plan, report);
    }
    if (!report_refuses(report))
        plan_fit(plan, request->settings->fit, report);
    if (report_refuses(report))
        return plan;
    plan_masks(plan, report);
    plan_environment(plan, report);
    plan_network(plan, report);
    plan_torch(plan);
    plan_cpus(plan);
    const GPtrArray *used = plan_used_hosts(plan);
    for (size_t i = 0; i < G_N_ELEMENTS(CHECKS); i++)
        CHECKS[i](plan, used, report);
    return plan;
}

const Plan *decide(const Request *request, Report *report)
{
    for (;;) {
        Report *draft = report_draft(report);
        const Plan *plan = decide_once(request, draft);
        if (!request_settle_bad_hosts(request, draft, report) ||
            !request_has_hosts(request, report))
            return plan;
    }
}
