#include "launcher/plan/rewrite.h"

/* Every try is held against the model of mpirun, so a step needs no knowledge of when it works. */
typedef struct {
    bool sets_slots;
    bool drops_hosts; /* those without GPUs, which are otherwise kept for MPI_Comm_spawn */
    bool exact;       /* leaves no spare slots */
    bool by_slot;
} Strategy;

static const Strategy STRATEGIES[] = {
    {false, false, false, false}, {true, false, false, false}, {true, true, false, false},
    {true, true, false, true},    {true, true, true, false},   {true, true, true, true},
};

bool placement_fits(const Plan *plan, const Placement *placement, bool physical)
{
    g_autofree double *load = g_new0(double, plan->job->table->all->len);
    FOR_EACH (const Group, group, placement->groups) {
        const HostPlan *host = plan->by_index[group->host->index];
        const Need *need = &group->context->program->need;
        if (!host)
            continue;
        int gpus = physical ? MAX(host->capacity, (int)host->node->gpus->len) : host->capacity;
        if (group->ranks > quota_room(need, gpus, load[group->host->index]))
            return false;
        load[group->host->index] += quota_load(need, group->ranks);
    }
    return true;
}

static int slots_to_write(const Plan *plan, const Quotas *quotas, const Quota *quota,
                          Strategy strategy)
{
    guint index = quota->share->host->index;
    if (!strategy.exact)
        return quotas->slots[index];
    return plan->job->runtime->flavor == ORTE && quota->ranks ? quotas->ranks[index] : quota->ranks;
}

static void set_hosts(const Plan *plan, const Quotas *quotas, const Demand *demand,
                      Strategy strategy, Context *context)
{
    HostList *list = host_list_new();
    bool differs = !context->hosts;
    FOR_EACH (const Quota, quota, demand->quotas) {
        Share share = {quota->share->host, slots_to_write(plan, quotas, quota, strategy), true,
                       quota->share->max_slots};
        if (share.slots > 0 || !strategy.drops_hosts)
            host_list_add(list, share.slots > 0 ? share : *quota->share);
        differs |= share.slots > 0 ? share.slots != placement_slots(plan->job, quota->share)
                                   : strategy.drops_hosts;
    }
    if (differs) {
        context->hosts = list;
        context->form = HOSTS_REWRITTEN;
        context->from_dash_host = !context->hostfile || plan->job->contexts->len > 1;
    }
}

static int typed_ranks(const Plan *plan, const Context *context)
{
    int ranks = 0;
    FOR_EACH (const Group, group, plan->placement->groups)
        ranks += group->context == context ? group->ranks : 0;
    return plan->placement->outcome == PLACED ? ranks : 0;
}

static const Job *apply(const Plan *plan, const Quotas *quotas, Strategy strategy)
{
    Job *job = job_copy(plan->job);
    for (guint i = 0; i < job->contexts->len; i++) {
        Context *context = job->contexts->pdata[i];
        const Demand *demand = quotas->demands->pdata[i];
        bool follows_others = !context->hosts && !job->allocation && !strategy.exact;
        if (strategy.sets_slots && !follows_others)
            set_hosts(plan, quotas, demand, strategy, context);
        int before = context->np != NP_UNSET ? context->np : typed_ranks(plan, demand->context);
        context->np_rewritten = demand->held != before || context->np_auto;
        context->np = context->np_rewritten ? demand->held : context->np;
    }
    if (strategy.by_slot) {
        job->mapping = mapping_by_slot(&job->mapping);
        job->mapping_rewritten = true;
    }
    return job;
}

Rewrite rewrite_for(const Plan *plan, const Quotas *quotas)
{
    guint size = 0;
    FOR_EACH (const Demand, demand, quotas->demands) {
        if (demand->held == 0)
            return (Rewrite){0};
        size += (guint)demand->held;
    }
    bool spreads = plan->job->mapping.kind == MAP_NODE || plan->job->mapping.span;
    for (const Strategy *strategy = STRATEGIES; strategy < STRATEGIES + G_N_ELEMENTS(STRATEGIES);
         strategy++) {
        /* Filling spare slots in turn would bunch up ranks that were meant to be spread. */
        if (spreads && strategy->by_slot && !strategy->exact)
            continue;
        const Job *job = apply(plan, quotas, *strategy);
        const Placement *placement = placement_predict(job);
        if (placement->outcome == PLACED && placement->rank_hosts->len == size &&
            placement_fits(plan, placement, false))
            return (Rewrite){job, placement};
    }
    return (Rewrite){0};
}

static void describe_context(const Context *old, const Context *new, GPtrArray *from, GPtrArray *to)
{
    if (old->hosts != new->hosts) {
        const char *option = old->hostfile ? pool_printf("hosts of %s", old->hostfile) : "-H";
        if (old->hosts)
            list_add_all(from, option, host_list_summary(old->hosts), NULL);
        list_add_all(to, old->hostfile ? "hosts" : "-H", host_list_summary(new->hosts), NULL);
    }
    if (new->np_rewritten) {
        list_add(from, old->np == NP_UNSET ? "without -np" : pool_printf("-np %d", old->np));
        list_add(to, pool_printf("-np %d", new->np));
    }
}

const char *rewrite_describe(const Job *before, const Job *after)
{
    GPtrArray *from = pool_list();
    GPtrArray *to = pool_list();
    for (guint i = 0; i < before->contexts->len; i++) {
        if (i > 0) {
            list_add(from, ":");
            list_add(to, ":");
        }
        describe_context(before->contexts->pdata[i], after->contexts->pdata[i], from, to);
    }
    if (after->mapping_rewritten) {
        const GPtrArray *old = options_with(before->options, ROLE_MAP_BY);
        const GPtrArray *new = mapping_by_slot_options(&after->mapping, after->runtime->flavor);
        FOR_EACH (const Option, option, old)
            option_write(option, from);
        FOR_EACH (const Option, option, new)
            option_write(option, to);
    }
    return pool_printf("%s -> %s", from->len ? pool_join(from, " ") : "the default mapping",
                       pool_join(to, " "));
}
