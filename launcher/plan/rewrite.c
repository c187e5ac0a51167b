#include "launcher/plan/rewrite.h"

#include "config/input.h"

enum { MOST_VARIATIONS = 64 };

/* Every try is held against the model of mpirun, so a step needs no knowledge of when it works. */
typedef struct {
    bool sets_slots;
    bool drops_hosts; /* those without GPUs, which are otherwise kept for MPI_Comm_spawn */
    bool exact;       /* leaves no spare slots */
    bool by_slot;
    bool shared_last; /* so that a context fills its own hosts before one that it shares */
    bool in_order;    /* ranks no longer go round the hosts, which uneven counts may rule out */
} Strategy;

static const Strategy STRATEGIES[] = {
    {.sets_slots = false},
    {.sets_slots = true},
    {.sets_slots = true, .drops_hosts = true},
    {.sets_slots = true, .drops_hosts = true, .by_slot = true},
    {.sets_slots = true, .drops_hosts = true, .exact = true},
    {.sets_slots = true, .drops_hosts = true, .exact = true, .by_slot = true},
    {.sets_slots = true, .drops_hosts = true, .exact = true, .by_slot = true, .shared_last = true},
    {.sets_slots = true, .drops_hosts = true, .exact = true, .by_slot = true, .in_order = true},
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

static bool keeps_ceilings(const Plan *plan, const Quotas *quotas, const Placement *placement)
{
    FOR_EACH (const Group, group, placement->groups) {
        guint index = group->host->index;
        int pattern = quota_pattern(&plan->job->mapping, group->host);
        const Tally *tally = &quotas->tallies[index];
        int ceiling = group->context->np_auto ? tally->slots : tally->ceiling;
        if (placement->ranks_on[index] > ceiling || (pattern && group->ranks > pattern))
            return false;
    }
    return true;
}

/* A context that names no hosts stays so, and takes what the others' lists leave. */
static bool follows_others(const Plan *plan, const Demand *demand, Strategy strategy)
{
    return !demand->context->hosts && !plan->job->allocation && !strategy.exact;
}

static int slots_to_write(const Plan *plan, const Quotas *quotas, const Quota *quota,
                          Strategy strategy)
{
    const Tally *tally = &quotas->tallies[quota->share->host->index];
    if (plan->job->runtime->flavor == ORTE)
        return !strategy.exact ? tally->slots : quota->ranks ? tally->ranks : 0;
    /* PRRTE adds up the lists, so the spare slots go into one only. */
    int spare =
        strategy.exact || quota != tally->quotas->pdata[0] ? 0 : tally->slots - tally->ranks;
    FOR_EACH (const Quota, other, tally->quotas)
        if (quota == tally->quotas->pdata[0] && follows_others(plan, other->demand, strategy))
            spare += other->ranks;
    return quota->ranks + spare;
}

/* Returns whether the list differs from the typed one. */
static bool list_hosts(const Plan *plan, const Quotas *quotas, const Demand *demand,
                       Strategy strategy, HostList *list)
{
    bool differs = !demand->context->hosts;
    for (int late = 0; late <= 1; late++) {
        FOR_EACH (const Quota, quota, demand->quotas) {
            const Tally *tally = &quotas->tallies[quota->share->host->index];
            if (late != (strategy.shared_last && quota->ranks < tally->ranks))
                continue;
            Share share = {quota->share->host, slots_to_write(plan, quotas, quota, strategy), true,
                           quota->share->max_slots};
            if (share.slots > 0 || !strategy.drops_hosts)
                host_list_add(list, share.slots > 0 ? share : *quota->share);
            differs |= share.slots > 0 ? share.slots != placement_slots(plan->job, quota->share)
                                       : strategy.drops_hosts;
        }
    }
    return differs || strategy.shared_last;
}

/* mpirun does not take -H for some contexts and a hostfile for others, so all lists are rewritten
 * or none is. */
static void set_hosts(const Plan *plan, const Quotas *quotas, Strategy strategy, Job *job)
{
    GPtrArray *lists = pool_list();
    bool differs = false;
    bool by_file = true;
    FOR_EACH (const Demand, demand, quotas->demands) {
        HostList *list = follows_others(plan, demand, strategy) ? NULL : host_list_new();
        differs |= list && list_hosts(plan, quotas, demand, strategy, list);
        by_file &= demand->context->hostfile || !demand->context->hosts;
        list_add(lists, list);
    }
    for (guint i = 0; differs && i < lists->len; i++) {
        Context *context = job->contexts->pdata[i];
        if (!lists->pdata[i])
            continue;
        context->hosts = lists->pdata[i];
        context->form = HOSTS_REWRITTEN;
        context->from_dash_host = !by_file || (lists->len > 1 && job->runtime->flavor == PRRTE);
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
        int before = context->np != NP_UNSET ? context->np : typed_ranks(plan, demand->context);
        context->np_rewritten = demand->held != before || context->np_auto;
        context->np = context->np_rewritten ? demand->held : context->np;
    }
    if (strategy.sets_slots)
        set_hosts(plan, quotas, strategy, job);
    if (strategy.by_slot) {
        job->mapping = mapping_by_slot(&job->mapping);
        job->mapping_rewritten = true;
        if (strategy.in_order)
            job->mapping.rank = RANK_SLOT;
    }
    return job;
}

static Rewrite try_strategies(const Plan *plan, const Quotas *quotas, bool only_exact)
{
    guint size = 0;
    FOR_EACH (const Demand, demand, quotas->demands) {
        if (demand->held == 0)
            return (Rewrite){0};
        size += (guint)demand->held;
    }
    bool spreads = mapping_spreads(&plan->job->mapping);
    for (const Strategy *strategy = STRATEGIES; strategy < STRATEGIES + G_N_ELEMENTS(STRATEGIES);
         strategy++) {
        /* Filling spare slots in turn would bunch up ranks that were meant to be spread. */
        if (!strategy->exact && (only_exact || (spreads && strategy->by_slot)))
            continue;
        const Job *job = apply(plan, quotas, *strategy);
        const Placement *placement = placement_predict(job);
        if (placement->outcome == PLACED && placement->rank_hosts->len == size &&
            placement_fits(plan, placement, false) && keeps_ceilings(plan, quotas, placement))
            return (Rewrite){job, placement};
    }
    return (Rewrite){0};
}

static bool hold_the_same(const Quotas *one, const Quotas *other)
{
    for (guint i = 0; i < one->demands->len; i++)
        if (((Demand *)one->demands->pdata[i])->held != ((Demand *)other->demands->pdata[i])->held)
            return false;
    return true;
}

/* ORTE has one count for each host, so it cannot be told every split of hosts among contexts. */
Rewrite rewrite_for(const Plan *plan, const Quotas *quotas)
{
    Rewrite rewrite = try_strategies(plan, quotas, false);
    bool splits = plan->job->runtime->flavor == ORTE && quotas->demands->len > 1;
    guint variations = splits ? MIN(MOST_VARIATIONS, MAX_HOSTS / MAX(plan->hosts->len, 1)) : 0;
    for (guint32 seed = 0; !rewrite.job && seed < variations; seed++) {
        Quotas varied = quotas_vary(plan, quotas, seed);
        if (hold_the_same(quotas, &varied))
            rewrite = try_strategies(plan, &varied, true);
    }
    return rewrite;
}

static void describe_context(const Context *old, const Context *new, GPtrArray *from, GPtrArray *to)
{
    if (old->hosts != new->hosts) {
        const char *option = old->hostfile ? pool_printf("hosts of %s", old->hostfile) : "-H";
        if (old->hosts)
            list_add_all(from, option, host_list_summary(old->hosts));
        list_add_all(to, old->hostfile ? "hosts" : "-H", host_list_summary(new->hosts));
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
