/* Decides between running as typed, rewriting and refusing. */
#include "config/input.h"
#include "launcher/plan/refusal.h"

static bool has_auto_count(const Job *job)
{
    FOR_EACH (const Context, context, job->contexts)
        if (context->np_auto)
            return true;
    return false;
}

static bool falls_short(const Quotas *quotas, bool may_shrink)
{
    FOR_EACH (const Demand, demand, quotas->demands)
        if (demand->held == 0 || (demand->held < demand->wanted && !may_shrink))
            return true;
    return false;
}

/* A script may well set a wider mask of its own. */
static Severity shortage_severity(const Plan *plan)
{
    bool may_fit = plan->opaque && plan->placement->outcome == PLACED &&
                   placement_fits(plan, plan->placement, true);
    return may_fit ? SEVERITY_WARNING : SEVERITY_ERROR;
}

/* Where gpirun cannot tell or may not choose which rank goes where, it only counts. */
static bool fit_unmoved(const Plan *plan, Report *report)
{
    if (plan->placement->outcome == PLACED) {
        refuse_placement(plan, (Rewrite){0}, report);
        return false;
    }
    Quotas quotas = quotas_compute(plan, true);
    FOR_EACH (const Demand, demand, quotas.demands) {
        gint64 room = 0;
        FOR_EACH (const Quota, quota, demand->quotas)
            room += quota->room;
        if (room < demand->wanted && !job_is_placed_by_hand(plan->job)) {
            refuse_shortage(plan, &quotas, shortage_severity(plan), report);
            return false;
        }
    }
    return true;
}

/* Returns whether the job that will run is known, or trusted, to fit. */
static bool fit(Plan *plan, int mode, Report *report)
{
    const Job *typed = plan->job;
    Outcome outcome = plan->placement->outcome;
    bool is_auto = has_auto_count(typed);
    bool fits = placement_fits(plan, plan->placement, false);
    if (outcome == PLACED && fits && (!is_auto || job_is_placed_by_hand(typed)))
        return true;
    if (outcome == PLACEMENT_GUESSED || plan->placement->contradictory ||
        job_is_placed_by_hand(typed))
        return fit_unmoved(plan, report);
    Quotas quotas = quotas_compute(plan, false);
    if (falls_short(&quotas, mode == FIT_SHRINK)) {
        refuse_shortage(plan, &quotas, shortage_severity(plan), report);
        return false;
    }
    Rewrite better = rewrite_for(plan, &quotas);
    if (!better.job && outcome == PLACEMENT_FAILS)
        return true; /* for a reason that has nothing to do with GPUs; mpirun will give it */
    if (!better.job || (mode == FIT_STRICT && !is_auto)) {
        refuse_placement(plan, better, report);
        return false;
    }
    if (!is_auto)
        report_add(report, CODE_REWRITTEN, SEVERITY_NOTE, "%s",
                   rewrite_describe(typed, better.job));
    plan_adopt(plan, better.job, better.placement);
    return true;
}

static void set_guard(const Plan *plan, HostPlan *host)
{
    const Need *need = &request_lead_context(plan->request)->program->need;
    bool is_certain = plan->placement->outcome == PLACED;
    /* With several programs or a narrowed mask, only the planned count is known to be safe. */
    int limit = is_certain && (plan->job->contexts->len > 1 || need->exact)
                    ? host->ranks
                    : MAX(quota_room(need, host->capacity, 0), is_certain ? host->ranks : 0);
    bool is_known = is_certain || plan->job->contexts->len == 1;
    host->max_ranks = is_known && limit < MAX_RANKS ? limit : UNSET;
}

void plan_fit(Plan *plan, int mode, Report *report)
{
    plan->guarded = !request_masks_differ(plan->request) && fit(plan, mode, report);
    if (plan->guarded)
        FOR_EACH (HostPlan, host, plan->hosts)
            set_guard(plan, host);
}
