/* The part of placement that both flavors share: the pool of slots, and numbering the ranks. */
#include "launcher/mpirun/binding.h"

typedef struct {
    const Job *job;
    Flavor flavor;
    const MappingRules *rules;
    Seat *by_host;
    GPtrArray *pool;             /* Seat, the local host first */
    GPtrArray *known_to_daemons; /* Seat, in the order in which ORTE's daemons number them */
    guint next_entry;            /* of a rankfile or seq */
    Mapper mapper;
    Placement *placement;
} Prediction;

int mapper_place(Mapper *mapper, Seat *seat, int count)
{
    count = CLAMP(count, 0, mapper->left);
    if (mapper->left > 0 && !seat->was_tried) {
        seat->was_tried = true;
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

static const MappingRules *rules_of(const Job *job)
{
    return job->runtime->flavor == ORTE ? &ORTE_RULES : &PRRTE_RULES;
}

static Mapping with_defaults(const Job *job, Mapping mapping)
{
    const Context *last = list_last(job->contexts);
    mapping.overload |=
        mapping.may_overload && options_with(last->segment->options, ROLE_BIND_TO)->len == 0;
    rules_of(job)->fill_defaults(&mapping);
    mapping.overload |= !mapping.binds && job->runtime->quirks & QUIRK_OVERLOADS_CPUS;
    return mapping;
}

int placement_cpu_limit(const Job *job, const Host *host)
{
    Mapping mapping = with_defaults(job, mapping_by_slot(&job->mapping));
    return mapping.binds && !mapping.overload && mapping.bind_level != LEVEL_NODE
               ? binding_limit(&mapping, host->topology, job->runtime->flavor)
               : MAX_RANKS;
}

int placement_slots(const Job *job, const Share *share)
{
    if (share->slots != ALL_CORES)
        return share->slots;
    return topology_cpus(share->host->topology, LEVEL_NODE, 0, job->mapping.thread_slots);
}

/* A host in several lists: an allocation's count can only be lowered, and the first hostfile's
 * stands. Of several -H, ORTE keeps the last count and PRRTE adds them up. */
static void add_to_pool(Prediction *prediction, const HostList *list, bool is_file)
{
    FOR_EACH (const Share, share, list->shares) {
        if (!share->host->topology)
            continue;
        Seat *seat = &prediction->by_host[share->host->index];
        int slots = placement_slots(prediction->job, share);
        if (!seat->host) {
            *seat = (Seat){.host = share->host, .slots = slots, .counted = share->counted};
            g_ptr_array_insert(prediction->pool, share->host->local ? 0 : -1, seat);
        } else if (prediction->job->allocation) {
            seat->slots = MIN(seat->slots, slots);
        } else if (!is_file) {
            seat->slots = prediction->flavor == ORTE ? slots : bounded((gint64)seat->slots + slots);
            seat->counted = share->counted && (seat->counted || prediction->flavor == ORTE);
        }
        seat->max_slots = MAX(seat->max_slots, share->max_slots);
    }
}

/* PRRTE takes one hostfile at most, so it is handed each of several lists by -H. */
static bool is_given_by_file(const Prediction *prediction, const Context *context)
{
    if (prediction->flavor == PRRTE)
        FOR_EACH (const Context, other, prediction->job->contexts)
            if (other != context && other->hosts)
                return false;
    return !context->from_dash_host;
}

/* The first that applies gives the pool: ORTE's rankfile, -H, hostfiles. The others only select. */
static void fill_pool(Prediction *prediction)
{
    const Job *job = prediction->job;
    if (job->allocation)
        add_to_pool(prediction, job->allocation->hosts, true);
    else if (job->ranked && prediction->flavor == ORTE)
        add_to_pool(prediction, job->ranked, true);
    for (int files = 0; files <= 1 && (job->allocation || prediction->pool->len == 0); files++)
        FOR_EACH (const Context, context, job->contexts)
            if (context->hosts && is_given_by_file(prediction, context) == files)
                add_to_pool(prediction, context->hosts, files);
}

static void offer_seat(Prediction *prediction, Seat *seat, int offered, bool nolocal)
{
    if (!seat->host || (seat->host->local && nolocal) ||
        (seat_room(seat) == 0 && !prediction->mapper.mapping.oversubscribe))
        return;
    if (seat_room(seat) > 0)
        seat->offered = offered;
    bool goes_first = seat->host->local && prediction->job->runtime->quirks & QUIRK_STARTS_ON_LOCAL;
    g_ptr_array_insert(prediction->mapper.seats, goes_first ? 0 : -1, seat);
}

/* ORTE takes a context's hosts in the pool's order, PRRTE as they were written. */
static void offer_seats(Prediction *prediction, const Context *context, bool nolocal)
{
    prediction->mapper.seats = pool_list();
    if (prediction->flavor == ORTE || !context->hosts) {
        FOR_EACH (Seat, seat, prediction->pool)
            if (!context->hosts || host_list_find(context->hosts, seat->host))
                offer_seat(prediction, seat, seat_room(seat), nolocal);
        return;
    }
    bool by_file = is_given_by_file(prediction, context);
    FOR_EACH (const Share, share, context->hosts->shares) {
        Seat *seat = &prediction->by_host[share->host->index];
        bool counted = !by_file && share->slots != ALL_CORES;
        offer_seat(prediction, seat, counted ? share->slots : seat_room(seat), nolocal);
    }
}

/* How many ranks a host is given in the nth round of the numbering. */
static int stride(const Prediction *prediction, const Seat *seat, int round)
{
    const Mapping *mapping = &prediction->mapper.mapping;
    if (mapping_is_cyclic(mapping))
        return 1;
    if (mapping->rank != RANK_SPAN)
        return G_MAXINT;
    if (!seat->in_object)
        return MAX(seat_objects(seat, mapping->rank_level), 1);
    int objects = 0;
    for (int object = 0; object < seat_objects(seat, mapping->level); object++)
        objects += seat->in_object[object] > round;
    return MAX(objects, 1);
}

/* Appends the Host of each of the current context's ranks, going through the seats in `order`. */
static void number_ranks(const Prediction *prediction, const GPtrArray *order, GPtrArray *hosts)
{
    typedef struct {
        const Seat *seat;
        int ranks;
    } Waiting;
    g_autofree Waiting *waiting = g_new(Waiting, order->len);
    Waiting *end = waiting;
    FOR_EACH (const Seat, seat, order)
        *end++ = (Waiting){seat, seat->placed};
    for (int round = 0; end > waiting; round++) {
        Waiting *kept = waiting;
        for (Waiting *next = waiting; next < end; next++) {
            for (int run = stride(prediction, next->seat, round); run > 0 && next->ranks > 0;
                 run--, next->ranks--)
                list_add(hosts, next->seat->host);
            if (next->ranks > 0)
                *kept++ = *next;
        }
        end = kept;
    }
}

/* ORTE's daemons number the ranks for themselves, and take a context's new hosts in the pool's
 * order. Where mpirun numbers those of its own host otherwise, some ranks start twice. */
static void number_as_daemons(Prediction *prediction, GPtrArray *hosts)
{
    FOR_EACH (Seat, seat, prediction->pool)
        if (seat->placed > 0 && seat->placed == seat->used)
            list_add(prediction->known_to_daemons, seat);
    g_autoptr(GPtrArray) by_mpirun = list_scratch(NULL);
    guint first = hosts->len;
    number_ranks(prediction, prediction->mapper.mapped, by_mpirun);
    number_ranks(prediction, prediction->known_to_daemons, hosts);
    for (guint rank = first; rank < hosts->len; rank++)
        prediction->mapper.failed |= ((const Host *)hosts->pdata[rank])->local !=
                                     ((const Host *)by_mpirun->pdata[rank - first])->local;
}

/* The Host of each rank of a rankfile or seq. */
static const GPtrArray *entries_of(const Job *job, const Context *context)
{
    const Context *naming = context->hosts ? context : job->contexts->pdata[0];
    return (job->ranked ? job->ranked : naming->hosts ? naming->hosts : job_pool(job))->mentions;
}

/* Worked out before any context has taken slots. */
static int size_of(Prediction *prediction, const Context *context)
{
    const Job *job = prediction->job;
    bool is_orte = prediction->flavor == ORTE;
    prediction->mapper.has_np |= context->np != NP_UNSET;
    if (context->np != NP_UNSET)
        return context->np;
    if (!is_orte && job_is_placed_by_hand(job))
        return (int)entries_of(job, context)->len;
    prediction->mapper.failed |= !is_orte && job->contexts->len > 1;
    /* ORTE counts the local host even where it may not use it. */
    offer_seats(prediction, context, job->mapping.nolocal && !is_orte);
    return prediction->rules->default_size(&prediction->mapper);
}

static void map_by_rules(Prediction *prediction, const Context *context, int size)
{
    Mapper *mapper = &prediction->mapper;
    GPtrArray *rank_hosts = prediction->placement->rank_hosts;
    offer_seats(prediction, context, mapper->mapping.nolocal);
    mapper->left = MIN(size, MAX_RANKS - (int)rank_hosts->len);
    mapper->failed |= size == 0 || size > mapper->left || mapper->seats->len == 0;
    if (!mapper->failed && mapper->mapping.kind != MAP_UNMODELLED) {
        prediction->rules->map(mapper);
        mapper->failed |= mapper->left > 0;
    }
    FOR_EACH (Seat, seat, mapper->seats)
        mapper_place(mapper, seat, seat_room(seat));
    mapper_spread(mapper);
    if (prediction->flavor == ORTE)
        number_as_daemons(prediction, rank_hosts);
    else
        number_ranks(prediction, mapper->mapped, rank_hosts);
}

static bool uses_default_hostfile(const Job *job)
{
    return ((const Context *)job->contexts->pdata[0])->hostfile &&
           !job_has_option(job, ROLE_HOSTFILE);
}

/* A rank an entry. A rankfile, or seq's default hostfile, goes on from context to context. */
static void map_by_hand(Prediction *prediction, const Context *context, int size)
{
    const Job *job = prediction->job;
    Mapper *mapper = &prediction->mapper;
    const GPtrArray *entries = entries_of(job, context);
    bool is_seq = mapper->mapping.kind == MAP_SEQ;
    bool has_own = job->ranked || context->from_dash_host || context->hostfile ||
                   context->form != HOSTS_AS_TYPED;
    guint *next = &prediction->next_entry;
    *next = is_seq && has_own ? 0 : *next;
    for (mapper->left = size; mapper->left > 0 && *next < entries->len; ++*next) {
        const Host *host = entries->pdata[*next];
        Seat *seat = &prediction->by_host[host->index];
        bool barred = host->local && mapper->mapping.nolocal;
        if (barred && is_seq)
            continue;
        if (barred || !seat->host ||
            (!is_seq && context->hosts && !host_list_find(context->hosts, host)))
            break;
        prediction->rules->map_entry(mapper, seat);
        list_add(prediction->placement->rank_hosts, host);
    }
    mapper->failed |= mapper->left > 0 || (!has_own && !uses_default_hostfile(job));
}

static void record_groups(Prediction *prediction, const Context *context)
{
    FOR_EACH (Seat, seat, prediction->mapper.mapped) {
        Group group = {context, seat->host, seat->placed, seat->last_group};
        if (group.ranks == 0)
            continue;
        list_add(prediction->placement->groups, seat->last_group = pool_copy(&group));
        prediction->placement->ranks_on[seat->host->index] += seat->placed;
        seat->placed = 0;
        seat->in_object = NULL;
    }
}

/* All contexts' ranks together. Going round the hosts, each keeps its turn even once it has no
 * rank left; the gaps that this leaves hang or crash mpirun. */
static void renumber_by_host(Prediction *prediction)
{
    Mapper *mapper = &prediction->mapper;
    GPtrArray *rank_hosts = prediction->placement->rank_hosts;
    gint64 turn = 0;
    FOR_EACH (Seat, seat, mapper->mapped) {
        seat->placed = prediction->placement->ranks_on[seat->host->index];
        gint64 last_rank = turn++ + (gint64)(seat->placed - 1) * mapper->mapped->len;
        mapper->failed |= mapping_is_cyclic(&mapper->mapping) && last_rank >= rank_hosts->len;
    }
    if (prediction->job->contexts->len == 1)
        return;
    mapper->mapping.rank_level = mapper->mapping.level;
    g_ptr_array_set_size(rank_hosts, 0);
    number_ranks(prediction, mapper->mapped, rank_hosts);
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

static void judge(const Prediction *prediction)
{
    const MappingRules *rules = prediction->rules;
    const Mapping *mapping = &prediction->mapper.mapping;
    Placement *placement = prediction->placement;
    int size = (int)placement->rank_hosts->len;
    bool is_modelled = mapping->kind != MAP_UNMODELLED;
    bool fails = prediction->mapper.failed || mapping->contradictory;
    FOR_EACH (const Seat, seat, prediction->mapper.mapped)
        if (!fails && is_modelled && rules->can_bind && seat->used > 0)
            fails = !rules->can_bind(mapping, seat, size);
    placement->outcome = fails ? PLACEMENT_FAILS : is_modelled ? PLACED : PLACEMENT_GUESSED;
    FOR_EACH (const Seat, seat, prediction->pool)
        placement->slots[seat->host->index] = (Slots){seat->slots, seat->counted, seat->max_slots};
    placement->contradictory = mapping->contradictory;
    placement->pins_to_one_core =
        binds_by_default(prediction) && rules->pins_to_one_core(mapping, size);
}

const Placement *placement_predict(const Job *job)
{
    guint hosts = job->table->all->len;
    Placement placement = {.groups = pool_list(),
                           .rank_hosts = pool_list(),
                           .ranks_on = pool_new_n(int, hosts),
                           .slots = pool_new_n(Slots, hosts)};
    g_autofree Seat *seats = g_new0(Seat, hosts);
    Prediction prediction = {
        .job = job,
        .flavor = job->runtime->flavor,
        .rules = rules_of(job),
        .by_host = seats,
        .pool = pool_list(),
        .known_to_daemons = pool_list(),
        .mapper = {.mapping = with_defaults(job, job->mapping), .mapped = pool_list()},
        .placement = &placement};
    fill_pool(&prediction);
    g_autofree int *sizes = g_new(int, job->contexts->len);
    for (guint i = 0; i < job->contexts->len; i++)
        sizes[i] = size_of(&prediction, job->contexts->pdata[i]);
    for (guint i = 0; i < job->contexts->len; i++) {
        const Context *context = job->contexts->pdata[i];
        (job_is_placed_by_hand(job) ? map_by_hand : map_by_rules)(&prediction, context, sizes[i]);
        record_groups(&prediction, context);
    }
    if (job->runtime->quirks & QUIRK_NUMBERS_BY_HOST && !job_is_placed_by_hand(job))
        renumber_by_host(&prediction);
    judge(&prediction);
    FOR_EACH (const Seat, seat, prediction.pool)
        g_free(seat->busy);
    return pool_copy(&placement);
}
