/* The part of placement that both flavors share: the pool of slots, and numbering the ranks. */
#include "launcher/mpirun/mapper.h"

typedef struct {
    const Job *job;
    Flavor flavor;
    Seat *by_host;
    GPtrArray *pool; /* Seat, the local host first */
    Mapper mapper;
    Placement *placement;
} Prediction;

int mapper_place(Mapper *mapper, Seat *seat, int count)
{
    count = CLAMP(count, 0, mapper->left);
    if (count > 0 && !seat->mapped) {
        seat->mapped = true;
        list_add(mapper->mapped, seat);
    }
    seat->used += count;
    seat->placed += count;
    mapper->left -= count;
    return count;
}

void mapper_spread(Mapper *mapper)
{
    int seats_left = (int)mapper->seats->len;
    FOR_EACH (Seat, seat, mapper->seats) {
        mapper_place(mapper, seat, (mapper->left + seats_left - 1) / seats_left);
        seats_left--;
    }
}

int placement_slots(const Job *job, const Share *share)
{
    if (share->slots != ALL_CORES)
        return share->slots;
    /* Mapping by hwthread alone does not make each thread a slot. */
    bool threads = job->mapping.hwthreads &&
                   !(job->mapping.kind == MAP_OBJECT && job->mapping.level == LEVEL_HWTHREAD);
    return topology_cpus(share->host->topology, LEVEL_NODE, 0, threads);
}

/* A host in several lists: an allocation's count can only be lowered, ORTE keeps the last count,
 * and PRRTE adds them up. */
static void add_to_pool(Prediction *prediction, const HostList *list)
{
    FOR_EACH (const Share, share, list->shares) {
        if (!share->host->topology)
            continue;
        Seat *seat = &prediction->by_host[share->host->index];
        int slots = placement_slots(prediction->job, share);
        const Allocation *allocation = prediction->job->allocation;
        if (!seat->host) {
            *seat = (Seat){.host = share->host, .slots = slots};
            g_ptr_array_insert(prediction->pool, share->host->local ? 0 : -1, seat);
        } else if (allocation && list != allocation->hosts) {
            seat->slots = MIN(seat->slots, slots);
        } else {
            seat->slots = prediction->flavor == ORTE ? slots : bounded((gint64)seat->slots + slots);
        }
        seat->max_slots = MAX(seat->max_slots, share->max_slots);
    }
}

static void offer_seat(Prediction *prediction, Seat *seat, int offered)
{
    const Mapping *mapping = &prediction->mapper.mapping;
    if (!seat->host || (seat->host->local && mapping->nolocal) ||
        (seat_room(seat) == 0 && !mapping->oversubscribe))
        return;
    if (seat_room(seat) > 0)
        seat->offered = offered;
    list_add(prediction->mapper.seats, seat);
}

/* ORTE takes a context's hosts in the pool's order, PRRTE as they were written. */
static void offer_seats(Prediction *prediction, const Context *context)
{
    prediction->mapper.seats = pool_list();
    if (prediction->flavor == ORTE || !context->hosts) {
        FOR_EACH (Seat, seat, prediction->pool)
            if (!context->hosts || host_list_find(context->hosts, seat->host))
                offer_seat(prediction, seat, seat_room(seat));
        return;
    }
    FOR_EACH (const Share, share, context->hosts->shares) {
        Seat *seat = &prediction->by_host[share->host->index];
        bool counted = context->from_dash_host && share->slots != ALL_CORES;
        offer_seat(prediction, seat, counted ? share->slots : seat_room(seat));
    }
}

/* How many ranks in a row a host is given before the numbering moves on. */
static int stride(const Prediction *prediction, const Seat *seat)
{
    const Mapping *mapping = &prediction->mapper.mapping;
    if (mapping_is_cyclic(mapping))
        return 1;
    Level level = prediction->flavor == ORTE ? mapping->rank_level : mapping->level;
    return mapping->rank == RANK_SPAN ? MAX(seat_objects(seat, level), 1) : G_MAXINT;
}

static GPtrArray *record_groups(Prediction *prediction, const Context *context)
{
    GPtrArray *seats = pool_list();
    FOR_EACH (Seat, seat, prediction->mapper.mapped) {
        if (seat->placed == 0)
            continue;
        Group group = {context, seat->host, seat->placed};
        list_add(prediction->placement->groups, pool_copy(&group));
        prediction->placement->ranks_on[seat->host->index] += seat->placed;
        list_add(seats, seat);
    }
    return seats;
}

static void number_ranks(Prediction *prediction, const Context *context)
{
    for (GPtrArray *waiting = record_groups(prediction, context); waiting->len;) {
        guint kept = 0;
        FOR_EACH (Seat, seat, waiting) {
            for (int run = stride(prediction, seat); run > 0 && seat->placed > 0;
                 run--, seat->placed--)
                list_add(prediction->placement->rank_hosts, seat->host);
            if (seat->placed > 0)
                waiting->pdata[kept++] = seat;
        }
        g_ptr_array_set_size(waiting, (gint)kept);
    }
}

static void map_by_rules(Prediction *prediction, const Context *context, const MappingRules *rules)
{
    Mapper *mapper = &prediction->mapper;
    Placement *placement = prediction->placement;
    offer_seats(prediction, context);
    int size = context->np != NP_UNSET ? context->np : rules->default_size(mapper);
    mapper->left = MIN(size, MAX_RANKS - (int)placement->rank_hosts->len);
    bool lacks_np = context->np == NP_UNSET && prediction->job->contexts->len > 1;
    bool fails = size == 0 || size > mapper->left || mapper->seats->len == 0 ||
                 (lacks_np && prediction->flavor == PRRTE);
    if (!fails && mapper->mapping.kind != MAP_UNMODELLED)
        rules->map(mapper);
    if (fails || (mapper->left > 0 && mapper->mapping.kind != MAP_UNMODELLED))
        placement->outcome = PLACEMENT_FAILS;
    FOR_EACH (Seat, seat, mapper->seats)
        mapper_place(mapper, seat, seat_room(seat));
    mapper_spread(mapper);
    number_ranks(prediction, context);
}

/* A rankfile or seq: one rank for each entry, going on from context to context in a shared list. */
static void map_by_hand(Prediction *prediction, const Context *context, guint *next)
{
    const Job *job = prediction->job;
    const HostList *own = job->ranked ? NULL : context->hosts;
    const HostList *shared = job->ranked ? job->ranked : job_pool(job);
    const GPtrArray *entries = (own ? own : shared)->mentions;
    *next = own ? 0 : *next;
    prediction->mapper.left =
        context->np != NP_UNSET ? context->np : (int)(entries->len - MIN(*next, entries->len));
    for (; prediction->mapper.left > 0 && *next < entries->len; ++*next) {
        Seat *seat = &prediction->by_host[((const Host *)entries->pdata[*next])->index];
        if (!seat->host)
            break;
        mapper_place(&prediction->mapper, seat, 1);
        list_add(prediction->placement->rank_hosts, seat->host);
    }
    if (prediction->mapper.left > 0)
        prediction->placement->outcome = PLACEMENT_GUESSED;
    const GPtrArray *seats = record_groups(prediction, context);
    FOR_EACH (Seat, seat, seats)
        seat->placed = 0;
}

static void fill_pool(Prediction *prediction)
{
    const Job *job = prediction->job;
    if (job->allocation)
        add_to_pool(prediction, job->allocation->hosts);
    FOR_EACH (const Context, context, job->contexts)
        if (context->hosts)
            add_to_pool(prediction, context->hosts);
    if (job->ranked)
        add_to_pool(prediction, job->ranked);
}

static bool binds_by_default(const Prediction *prediction)
{
    const Mapping *mapping = &prediction->job->mapping;
    FOR_EACH (const Seat, seat, prediction->mapper.mapped)
        if (seat->used > seat->slots || seat->used > seat_objects(seat, LEVEL_CORE))
            return false;
    return !mapping->binds && !mapping->cpus_per_rank && !mapping->cpu_set &&
           !job_is_placed_by_hand(prediction->job) && prediction->placement->outcome == PLACED;
}

const Placement *placement_predict(const Job *job)
{
    guint hosts = job->table->all->len;
    Flavor flavor = job->runtime->flavor;
    const MappingRules *rules = flavor == ORTE ? &ORTE_RULES : &PRRTE_RULES;
    Placement *placement = pool_new(Placement);
    *placement = (Placement){job->mapping.kind == MAP_UNMODELLED ? PLACEMENT_GUESSED : PLACED,
                             pool_list(), pool_list(), pool_new_n(int, hosts), false};
    g_autofree Seat *seats = g_new0(Seat, hosts);
    Prediction prediction = {
        job,      flavor, seats, pool_list(), {.mapping = job->mapping, .mapped = pool_list()},
        placement};
    rules->fill_defaults(&prediction.mapper.mapping);
    fill_pool(&prediction);
    guint next_entry = 0;
    FOR_EACH (const Context, context, job->contexts) {
        if (job_is_placed_by_hand(job))
            map_by_hand(&prediction, context, &next_entry);
        else
            map_by_rules(&prediction, context, rules);
    }
    placement->pins_to_one_core =
        binds_by_default(&prediction) &&
        rules->pins_to_one_core(&prediction.mapper.mapping, (int)placement->rank_hosts->len);
    return placement;
}
