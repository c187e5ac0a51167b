/* Open MPI 5.0's mapping rules. A rank is bound as it is placed, so free CPUs limit a host just as
 * its slots do. */
#include "launcher/mpirun/binding.h"

static Level cpu_level(const Mapping *mapping)
{
    return mapping->hwthreads ? LEVEL_HWTHREAD : LEVEL_CORE;
}

static bool is_contradictory(const Mapping *mapping)
{
    bool by_object =
        mapping->kind == MAP_OBJECT || (mapping->kind == MAP_PPR && mapping->level != LEVEL_NODE);
    bool by_hand = mapping->kind == MAP_SEQ || mapping->kind == MAP_RANKFILE;
    return (mapping->rank >= RANK_FILL && !by_object && !by_hand) ||
           (mapping->bind_level != LEVEL_NODE && mapping->level > mapping->bind_level) ||
           (mapping->cpus_per_rank > 1 && mapping->bind_level < LEVEL_CORE) ||
           (mapping->cpus_per_rank > 1 && mapping->kind == MAP_OBJECT &&
            mapping->level >= cpu_level(mapping));
}

static Level default_binding(const Mapping *mapping)
{
    if (mapping->oversubscribe && mapping->cpus_per_rank <= 1)
        return LEVEL_NODE;
    return mapping->cpus_per_rank || mapping->level == LEVEL_NODE ? cpu_level(mapping)
                                                                  : mapping->level;
}

static void fill_defaults(Mapping *mapping)
{
    if (mapping->kind == MAP_DEFAULT) {
        mapping->level = mapping->cpus_per_rank > 1 ? LEVEL_NODE
                         : mapping->bind_typed      ? mapping->bind_level
                                                    : cpu_level(mapping);
        mapping->kind = mapping->level == LEVEL_NODE ? MAP_SLOT : MAP_OBJECT;
    }
    if (mapping->rank == RANK_DEFAULT && mapping->kind == MAP_OBJECT && mapping->span)
        mapping->rank = RANK_SPAN;
    if (mapping->oversubscribe && !mapping->bind_typed)
        mapping->binds = mapping->overload = false;
    if (!mapping->binds)
        mapping->bind_level = default_binding(mapping);
    mapping->contradictory |= mapping->kind != MAP_UNMODELLED && is_contradictory(mapping);
    mapping->binds |= mapping->cpus_per_rank > 1;
    mapping->cpus_per_rank = MAX(mapping->cpus_per_rank, 1);
}

static int host_cpus(const Mapping *mapping, const Seat *seat)
{
    return topology_cpus(seat->host->topology, LEVEL_NODE, 0, mapping->hwthreads);
}

static int offered_slots(const Mapper *mapper)
{
    gint64 slots = 0;
    FOR_EACH (const Seat, seat, mapper->seats)
        slots += seat_room(seat) > 0 ? seat->offered : 0;
    return bounded(slots);
}

static int default_size(const Mapper *mapper)
{
    const Mapping *mapping = &mapper->mapping;
    gint64 size = 0;
    FOR_EACH (const Seat, seat, mapper->seats)
        size += mapping->kind == MAP_PPR
                    ? (gint64)mapping->per_object * seat_objects(seat, mapping->level)
                    : host_cpus(mapping, seat) / mapping->cpus_per_rank;
    if (mapping->kind == MAP_PPR)
        return bounded(size);
    return mapping->cpus_per_rank > 1 ? MIN(MAX(bounded(size), 1), offered_slots(mapper))
                                      : offered_slots(mapper);
}

static bool is_full(const Mapping *mapping, const Seat *seat)
{
    return (seat_room(seat) == 0 && !mapping->oversubscribe) ||
           (seat->max_slots && seat->used >= seat->max_slots);
}

static bool is_bound(const Mapper *mapper)
{
    return mapper->mapping.bind_level != LEVEL_NODE && !mapper->unbound;
}

/* A default binding is given up on a host that has the slots for `count` ranks but not the CPUs. */
static void reconsider_binding(Mapper *mapper, Seat *seat, int count)
{
    const Mapping *mapping = &mapper->mapping;
    mapper->unbound |= !mapping->binds && is_bound(mapper) && count <= seat->offered &&
                       count > binding_free_cpus(mapping, seat, WHOLE_HOST);
}

/* The ranks that an object has the CPUs for. */
static int cpu_room(const Mapper *mapper, Seat *seat, int object)
{
    const Mapping *mapping = &mapper->mapping;
    if (!is_bound(mapper) || (mapping->overload && mapping->kind != MAP_PPR))
        return G_MAXINT;
    return binding_free_cpus(mapping, seat, object) / mapping->cpus_per_rank;
}

/* Places ranks until the host is full. */
static void place(Mapper *mapper, Seat *seat, int object, int count)
{
    const Mapping *mapping = &mapper->mapping;
    mapper_place(mapper, seat, 0);
    for (; count > 0 && mapper->left > 0 && !is_full(mapping, seat); count--) {
        mapper->failed |= is_bound(mapper) && !binding_take_cpus(mapping, seat, object);
        mapper_place(mapper, seat, 1);
        if (mapping->rank != RANK_SPAN || object == WHOLE_HOST)
            continue;
        if (!seat->in_object)
            seat->in_object = pool_new_n(int, (guint)seat_objects(seat, mapping->level));
        seat->in_object[object]++;
    }
}

/* Returns the count that the host settled for, which lack of slots or CPUs lowers. A binding that
 * the last host gave up stays so for the next context. */
static int place_on_host(Mapper *mapper, Seat *seat, int count)
{
    if (mapper->left == 0)
        return count;
    bool was_unbound = mapper->unbound;
    count = mapper->mapping.oversubscribe ? count : MIN(count, seat->offered);
    reconsider_binding(mapper, seat, count);
    int room = is_full(&mapper->mapping, seat) ? -1 : cpu_room(mapper, seat, WHOLE_HOST);
    if (room >= MIN(count, 1)) {
        count = MIN(count, room);
        place(mapper, seat, WHOLE_HOST, count);
    }
    mapper->unbound = mapper->left > 0 ? was_unbound : mapper->unbound;
    return count;
}

static void map_by_slot(Mapper *mapper)
{
    FOR_EACH (Seat, seat, mapper->seats)
        place_on_host(mapper, seat, seat->offered);
    int share = mapper->left / (int)mapper->seats->len;
    int odd_ones = mapper->left % (int)mapper->seats->len;
    FOR_EACH (Seat, seat, mapper->seats)
        place_on_host(mapper, seat, share + (odd_ones-- > 0));
}

/* Two rounds only, and a host that takes less lowers the share of those after it. */
static void map_by_node(Mapper *mapper)
{
    for (int round = 0; round < 2; round++) {
        int share = MAX(mapper->left / (int)mapper->seats->len, 1);
        FOR_EACH (Seat, seat, mapper->seats)
            share = place_on_host(mapper, seat, share);
    }
}

/* One rank for each object of the host. Returns whether every object had the CPUs for one. */
static bool sweep_objects(Mapper *mapper, Seat *seat, bool *progress)
{
    const Mapping *mapping = &mapper->mapping;
    bool all_had_cpus = true;
    for (int object = 0; object < seat_objects(seat, mapping->level); object++) {
        if (mapper->left == 0 || is_full(mapping, seat))
            break;
        if (!mapping->overload &&
            binding_free_cpus(mapping, seat, object) < mapping->cpus_per_rank) {
            all_had_cpus = false;
            continue;
        }
        place(mapper, seat, object, 1);
        *progress |= !is_full(mapping, seat);
    }
    return all_had_cpus;
}

/* Without span a host is swept until it is full, which an oversubscribed one never is. */
static void map_by_object(Mapper *mapper)
{
    const Mapping *mapping = &mapper->mapping;
    for (bool progress = true; progress && mapper->left > 0;) {
        progress = false;
        FOR_EACH (Seat, seat, mapper->seats) {
            bool again = seat_objects(seat, mapping->level) > 0;
            while (again)
                again = sweep_objects(mapper, seat, &progress) && progress && mapper->left > 0 &&
                        !mapping->span && !is_full(mapping, seat);
        }
    }
}

static void fill_pattern(Mapper *mapper, Seat *seat)
{
    const Mapping *mapping = &mapper->mapping;
    int objects = seat_objects(seat, mapping->level);
    reconsider_binding(mapper, seat, bounded((gint64)mapping->per_object * objects));
    for (int i = 0; i < objects && mapper->left > 0; i++) {
        int object = mapping->level == LEVEL_NODE ? WHOLE_HOST : i;
        if (is_full(mapping, seat) || cpu_room(mapper, seat, object) < mapping->per_object)
            continue;
        int excess = object == WHOLE_HOST ? 0 : MAX(mapping->per_object - mapper->left, 0);
        place(mapper, seat, object, mapping->per_object);
        /* PRRTE overshoots -np to fill an object, and most rankings then crash it. */
        excess = mapping->oversubscribe ? excess : MIN(excess, seat_room(seat));
        seat->used += excess;
        bool stops_at_np =
            mapping->rank >= RANK_FILL || (mapping->rank == RANK_NODE && mapper->mapped->len == 1);
        mapper->failed |= excess > 0 && !stops_at_np;
    }
}

static void map_by_pattern(Mapper *mapper)
{
    FOR_EACH (Seat, seat, mapper->seats) {
        fill_pattern(mapper, seat);
        mapper->unbound = false;
    }
}

static void map(Mapper *mapper)
{
    MapKind kind = mapper->mapping.kind;
    if (offered_slots(mapper) < mapper->left && !mapper->mapping.oversubscribe)
        return;
    if (kind == MAP_PPR)
        map_by_pattern(mapper);
    else if (kind == MAP_NODE)
        map_by_node(mapper);
    else if (kind == MAP_OBJECT)
        map_by_object(mapper);
    else
        map_by_slot(mapper);
}

/* A rankfile names each rank's CPUs itself. seq minds a lack of free ones only under -np. */
static void map_entry(Mapper *mapper, Seat *seat)
{
    const Mapping *mapping = &mapper->mapping;
    mapper->failed |= is_full(mapping, seat);
    if (mapping->kind == MAP_SEQ && is_bound(mapper))
        mapper->failed |= (mapper->has_np && cpu_room(mapper, seat, WHOLE_HOST) == 0) ||
                          !binding_take_cpus(mapping, seat, WHOLE_HOST);
    mapper_place(mapper, seat, 1);
}

static bool pins_to_one_core(const Mapping *mapping, int size)
{
    return !mapping->oversubscribe &&
           (mapping->level == LEVEL_NODE ? size <= 2 : mapping->level >= LEVEL_L2);
}

const MappingRules PRRTE_RULES = {fill_defaults, default_size, map,
                                  map_entry,     NULL,         pins_to_one_core};
