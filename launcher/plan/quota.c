#include "launcher/plan/quota.h"

/* Loads are sums of fractions such as 1/3. */
static const double ROUNDING = 1e-6;

typedef struct {
    const Plan *plan;
    GRand *random; /* or NULL for the placement that is closest to the request */
    guint searches;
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

/* A set of several GPUs is shared within one context only. */
double quota_load(const Need *need, int ranks)
{
    if (need->ranks_per_gpu == ANY_SHARING)
        return 0;
    int sets = (ranks + need->ranks_per_gpu - 1) / need->ranks_per_gpu;
    return need->gpus_per_rank == 1 ? (double)ranks / need->ranks_per_gpu
                                    : (double)sets * need->gpus_per_rank;
}

int quota_pattern(const Mapping *mapping, const Host *host)
{
    return mapping->kind == MAP_PPR
               ? bounded((gint64)mapping->per_object * host->topology->objects[mapping->level])
               : mapping->per_node;
}

static Tally *tally_of(const Ledger *ledger, const Quota *quota)
{
    return &ledger->result.tallies[quota->share->host->index];
}

/* For all of the quota's ranks, those that it has included. */
static int gpu_room(const Ledger *ledger, const Quota *quota)
{
    const Need *need = &quota->demand->context->program->need;
    return quota_room(need, ledger->plan->by_index[quota->share->host->index]->capacity,
                      tally_of(ledger, quota)->load - quota_load(need, quota->ranks));
}

static int host_ceiling(Ledger *ledger, const HostPlan *host)
{
    const Job *job = ledger->plan->job;
    const Slots *slots = &ledger->plan->placement->slots[host->host->index];
    const Share *granted =
        job->allocation ? host_list_find(job->allocation->hosts, host->host) : NULL;
    int ceiling = slots->most ? slots->most : MAX_RANKS;
    if (!job->mapping.oversubscribe && slots->counted && !ledger->result.ignores_ceilings)
        ceiling = MIN(ceiling, slots->count);
    if (!job->mapping.oversubscribe && granted)
        ceiling = MIN(ceiling, granted->slots);
    int by_cpus = placement_cpu_limit(job, host->host);
    ledger->result.cpus_limit |= by_cpus < MIN(ceiling, host->capacity);
    return MIN(ceiling, by_cpus);
}

/* PRRTE adds up the counts that contexts give one host. ORTE reads one of them as the total. */
static bool has_own_count(const Job *job, const Context *context)
{
    return job->runtime->flavor == PRRTE && context->hosts && context->from_dash_host;
}

static int own_ceiling(const Ledger *ledger, const Context *context, const Share *share, int slots)
{
    const Job *job = ledger->plan->job;
    const Need *need = &context->program->need;
    int ceiling = MAX_RANKS;
    if (!job->mapping.oversubscribe || context->np_auto) {
        bool is_own = has_own_count(job, context) || context->np_auto;
        if (share->counted && is_own && !ledger->result.ignores_ceilings)
            ceiling = slots;
        else if (need->gpus_per_rank == 0 || need->optional)
            ceiling = MAX(slots, ledger->plan->by_index[share->host->index]->capacity);
    }
    int pattern = quota_pattern(&job->mapping, share->host);
    return pattern ? MIN(ceiling, pattern) : ceiling;
}

/* "-np auto" takes a rank for each GPU, where sharing would allow any number. */
static int auto_ranks(const Need *need, const HostPlan *host, int room, int slots)
{
    if (room < MAX_RANKS && host->capacity < MAX_RANKS)
        return room;
    bool has_gpus = need->gpus_per_rank > 0 && host->capacity < MAX_RANKS;
    return has_gpus ? host->capacity / need->gpus_per_rank : slots;
}

static Quota *quota_new(const Ledger *ledger, Demand *demand, const Share *share)
{
    const Job *job = ledger->plan->job;
    const Context *context = demand->context;
    const HostPlan *host = ledger->plan->by_index[share->host->index];
    Quota *quota = pool_copy((&(Quota){.share = share, .demand = demand}));
    Tally *tally = tally_of(ledger, quota);
    int typed = has_own_count(job, context)
                    ? placement_slots(job, share)
                    : ledger->plan->placement->slots[share->host->index].count;
    int slots = has_own_count(job, context) ? typed : MAX(typed - tally->ranks, 0);
    quota->own_ceiling = own_ceiling(ledger, context, share, context->np_auto ? slots : typed);
    quota->ceiling = MIN(quota->own_ceiling, tally->ceiling - tally->ranks);
    quota->room = gpu_room(ledger, quota);
    if (context->np_auto)
        slots = auto_ranks(&context->program->need, host, quota->room, slots);
    else if (quota_pattern(&job->mapping, share->host))
        slots = quota->ceiling;
    quota->slots = MIN(slots, MIN(quota->ceiling, quota->room));
    tally->quotas = tally->quotas ? tally->quotas : pool_list();
    list_add(tally->quotas, quota);
    return quota;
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

static void add_ranks(const Ledger *ledger, Quota *quota, int ranks)
{
    const Need *need = &quota->demand->context->program->need;
    Tally *tally = tally_of(ledger, quota);
    tally->load += quota_load(need, quota->ranks + ranks) - quota_load(need, quota->ranks);
    tally->ranks += ranks;
    quota->ranks += ranks;
}

static bool has_room(const Ledger *ledger, const Quota *quota)
{
    const Tally *tally = tally_of(ledger, quota);
    return quota->ranks < quota->own_ceiling && tally->ranks < tally->ceiling &&
           quota->ranks < gpu_room(ledger, quota);
}

/* Places one more rank, if need be where another context's rank was, which then moves on in the
 * same way: an augmenting path, as in bipartite matching. */
// NOLINTNEXTLINE(misc-no-recursion): a level for each context
static bool make_room(Ledger *ledger, Demand *demand)
{
    demand->searched = ledger->searches;
    FOR_EACH (Quota, quota, demand->quotas) {
        if (has_room(ledger, quota)) {
            add_ranks(ledger, quota, 1);
            return true;
        }
    }
    FOR_EACH (Quota, quota, demand->quotas) {
        FOR_EACH (Quota, other, tally_of(ledger, quota)->quotas) {
            if (other->ranks == 0 || other->demand->searched == ledger->searches)
                continue;
            add_ranks(ledger, other, -1);
            int taken = has_room(ledger, quota);
            add_ranks(ledger, quota, taken);
            if (taken && make_room(ledger, other->demand))
                return true;
            add_ranks(ledger, quota, -taken);
            add_ranks(ledger, other, 1);
        }
    }
    return false;
}

/* Any hosts, in any order, each filled before the next. */
static GPtrArray *shuffle(GRand *random, const GPtrArray *quotas)
{
    GPtrArray *order = pool_list();
    FOR_EACH (Quota, quota, quotas) {
        quota->slots = MIN(quota->ceiling, quota->room);
        g_ptr_array_insert(order, g_rand_int_range(random, 0, (gint)order->len + 1), quota);
    }
    return order;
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
        Quota *quota = quota_new(ledger, demand, share);
        list_add(demand->quotas, quota);
        offered += quota->slots;
    }
    demand->wanted = context->np != NP_UNSET ? context->np : bounded(offered);
    raise_counts(demand->quotas, slots_of, demand->wanted - bounded(offered), true);
    bool spreads = !ledger->random && mapping_spreads(&job->mapping);
    const GPtrArray *order =
        ledger->random ? shuffle(ledger->random, demand->quotas) : demand->quotas;
    demand->held = demand->wanted - raise_counts(order, ranks_of, demand->wanted, spreads);
    FOR_EACH (Quota, quota, demand->quotas) {
        Tally *tally = tally_of(ledger, quota);
        tally->slots = MAX(tally->slots, tally->ranks + quota->slots);
        int ranks = quota->ranks;
        quota->ranks = 0;
        add_ranks(ledger, quota, ranks);
    }
    for (ledger->searches++; demand->held < MAX(demand->wanted, 1) && make_room(ledger, demand);
         ledger->searches++)
        demand->held++;
    demand->wanted = MAX(demand->wanted, demand->held);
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

static Quotas compute(const Plan *plan, bool ignore_ceilings, GRand *random)
{
    Ledger ledger = {.plan = plan,
                     .random = random,
                     .result = {.demands = pool_list(),
                                .tallies = pool_new_n(Tally, plan->job->table->all->len),
                                .ignores_ceilings = ignore_ceilings}};
    FOR_EACH (const HostPlan, host, plan->hosts)
        ledger.result.tallies[host->host->index].ceiling = host_ceiling(&ledger, host);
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
    FOR_EACH (const HostPlan, host, plan->hosts) {
        Tally *tally = &ledger.result.tallies[host->host->index];
        tally->slots = MAX(tally->slots, tally->ranks);
    }
    return ledger.result;
}

Quotas quotas_compute(const Plan *plan, bool ignore_ceilings)
{
    return compute(plan, ignore_ceilings, NULL);
}

Quotas quotas_vary(const Plan *plan, const Quotas *quotas, guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    return compute(plan, quotas->ignores_ceilings, random);
}
