#include "launcher/plan/quota.h"

#include "launcher/mpirun/mapper.h"

/* Loads are sums of fractions such as 1/3. */
static const double ROUNDING = 1e-6;

typedef struct {
    const Plan *plan;
    bool ignore_ceilings;
    double *load; /* by host index, from the contexts settled so far */
    Quotas result;
} Ledger;

int quota_room(const Need *need, int gpus, double load)
{
    if (need->gpus_per_rank == 0 || need->optional)
        return MAX_RANKS;
    if (need->ranks_per_gpu == ANY_SHARING)
        return gpus >= need->gpus_per_rank ? MAX_RANKS : 0;
    double free = MAX(gpus - load, 0) + ROUNDING;
    gint64 room = need->gpus_per_rank == 1
                      ? (gint64)(free * need->ranks_per_gpu)
                      : (gint64)(free / need->gpus_per_rank) * need->ranks_per_gpu;
    return (int)MIN(room, MAX_RANKS);
}

double quota_load(const Need *need, int ranks)
{
    return need->ranks_per_gpu == ANY_SHARING
               ? 0
               : (double)ranks * need->gpus_per_rank / need->ranks_per_gpu;
}

/* What -N or ppr asks for on a host; 0 under any other mapping. */
static int pattern_ranks(const Mapping *mapping, const Host *host)
{
    return mapping->kind == MAP_PPR
               ? bounded((gint64)mapping->per_object * host->topology->objects[mapping->level])
               : mapping->per_node;
}

static int slot_ceiling(const Ledger *ledger, const Context *context, const Share *share, int slots)
{
    const Job *job = ledger->plan->job;
    const Need *need = &context->program->need;
    const Host *host = share->host;
    int taken = ledger->result.ranks[host->index];
    int ceiling = MAX_RANKS;
    if (!job->mapping.oversubscribe || context->np_auto) {
        const Share *granted =
            job->allocation ? host_list_find(job->allocation->hosts, host) : NULL;
        if (share->counted && !ledger->ignore_ceilings)
            ceiling = slots;
        else if (need->gpus_per_rank == 0 || need->optional)
            ceiling = MAX(slots, ledger->plan->by_index[host->index]->capacity);
        ceiling = granted ? MIN(ceiling, granted->slots - taken) : ceiling;
    }
    if (share->max_slots)
        ceiling = MIN(ceiling, share->max_slots - taken);
    if (pattern_ranks(&job->mapping, host))
        ceiling = MIN(ceiling, pattern_ranks(&job->mapping, host));
    if (job->mapping.cpus_per_rank > 1 && !job->mapping.oversubscribe && !job->mapping.overload)
        ceiling =
            MIN(ceiling, topology_cpus(host->topology, LEVEL_NODE, 0, job->mapping.hwthreads) /
                                 job->mapping.cpus_per_rank -
                             taken);
    return MAX(ceiling, 0);
}

/* "-np auto" takes a rank for each GPU, where sharing would allow any number. */
static int auto_ranks(const Need *need, const HostPlan *host, int room, int slots)
{
    if (room < MAX_RANKS && host->capacity < MAX_RANKS)
        return room;
    bool has_gpus = need->gpus_per_rank > 0 && host->capacity < MAX_RANKS;
    return has_gpus ? host->capacity / need->gpus_per_rank : slots;
}

static Quota *quota_new(const Ledger *ledger, const Context *context, const Share *share)
{
    const Job *job = ledger->plan->job;
    const Need *need = &context->program->need;
    const HostPlan *host = ledger->plan->by_index[share->host->index];
    /* PRRTE adds up the counts that contexts give one host. ORTE reads each as the total. */
    bool is_total = job->runtime->flavor == ORTE || !context->hosts;
    int slots = MAX(
        placement_slots(job, share) - (is_total ? ledger->result.ranks[share->host->index] : 0), 0);
    Quota quota = {share, slot_ceiling(ledger, context, share, slots),
                   quota_room(need, host->capacity, ledger->load[share->host->index]), 0, 0};
    if (context->np_auto)
        slots = auto_ranks(need, host, quota.room, slots);
    else if (pattern_ranks(&job->mapping, share->host))
        slots = quota.ceiling;
    quota.slots = MIN(slots, MIN(quota.ceiling, quota.room));
    return pool_copy(&quota);
}

static int *slots_of(Quota *quota, int *limit)
{
    *limit = MIN(quota->ceiling, quota->room);
    return &quota->slots;
}

static int *ranks_of(Quota *quota, int *limit)
{
    *limit = quota->slots;
    return &quota->ranks;
}

/* Shares out `amount` among the counts that are below their limits. Returns what is left over. */
static int raise_counts(const GPtrArray *quotas, int *(*count_of)(Quota *, int *), int amount,
                        bool evenly)
{
    for (int takers = (int)quotas->len; amount > 0 && takers > 0;) {
        int step = evenly ? MAX(amount / takers, 1) : amount;
        takers = 0;
        FOR_EACH (Quota, quota, quotas) {
            int limit;
            int *count = count_of(quota, &limit);
            int added = MIN(MIN(step, amount), limit - *count);
            *count += added;
            amount -= added;
            takers += *count < limit;
        }
    }
    return amount;
}

static void settle(Ledger *ledger, Demand *demand)
{
    const Job *job = ledger->plan->job;
    const Context *context = demand->context;
    const HostList *hosts = context->hosts ? context->hosts : job_pool(job);
    gint64 offered = 0;
    FOR_EACH (const Share, share, hosts->shares) {
        if (!ledger->plan->by_index[share->host->index])
            continue;
        Quota *quota = quota_new(ledger, context, share);
        list_add(demand->quotas, quota);
        offered += quota->slots;
    }
    demand->wanted = context->np != NP_UNSET ? context->np : bounded(offered);
    raise_counts(demand->quotas, slots_of, demand->wanted - bounded(offered), true);
    bool spreads = job->mapping.kind == MAP_NODE || job->mapping.span;
    demand->held = demand->wanted - raise_counts(demand->quotas, ranks_of, demand->wanted, spreads);
    FOR_EACH (const Quota, quota, demand->quotas) {
        guint index = quota->share->host->index;
        Quotas *result = &ledger->result;
        result->slots[index] = MAX(result->slots[index], result->ranks[index] + quota->slots);
        result->ranks[index] += quota->ranks;
        ledger->load[index] += quota_load(&context->program->need, quota->ranks);
    }
}

static guint freedom(const Demand *demand)
{
    const Context *context = demand->context;
    return (context->np == NP_UNSET ? 2 * MAX_HOSTS : 0) +
           (context->hosts ? context->hosts->shares->len : MAX_HOSTS);
}

/* A context with a fixed count and few hosts chooses before one that can go anywhere. */
static gint by_freedom(gconstpointer one, gconstpointer other)
{
    return (gint)freedom(*(Demand *const *)one) - (gint)freedom(*(Demand *const *)other);
}

Quotas quotas_compute(const Plan *plan, bool ignore_ceilings)
{
    guint hosts = plan->job->table->all->len;
    Ledger ledger = {plan,
                     ignore_ceilings,
                     pool_new_n(double, hosts),
                     {pool_list(), pool_new_n(int, hosts), pool_new_n(int, hosts)}};
    GPtrArray *in_turn = pool_list();
    FOR_EACH (const Context, context, plan->job->contexts) {
        Demand *demand = pool_new(Demand);
        *demand = (Demand){.context = context, .quotas = pool_list()};
        list_add(ledger.result.demands, demand);
        list_add(in_turn, demand);
    }
    g_ptr_array_sort(in_turn, by_freedom);
    FOR_EACH (Demand, demand, in_turn)
        settle(&ledger, demand);
    return ledger.result;
}
