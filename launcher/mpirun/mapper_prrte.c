/* Open MPI 5.0's mapping rules. A rank is bound as it is placed, so free CPUs limit a host just as
 * its slots do. */
#include "launcher/mpirun/mapper.h"

static void fill_defaults(Mapping *mapping)
{
    if (mapping->kind == MAP_DEFAULT) {
        mapping->level = mapping->cpus_per_rank > 1 ? LEVEL_NODE
                         : mapping->bind_typed      ? mapping->bind_level
                         : mapping->hwthreads       ? LEVEL_HWTHREAD
                                                    : LEVEL_CORE;
        mapping->kind = mapping->level == LEVEL_NODE ? MAP_SLOT : MAP_OBJECT;
    }
    if (mapping->rank == RANK_DEFAULT && mapping->kind == MAP_OBJECT && mapping->span)
        mapping->rank = RANK_SPAN;
    if (mapping->oversubscribe && !mapping->bind_typed)
        mapping->binds = false;
    if (!mapping->binds)
        mapping->bind_level =
            mapping->oversubscribe && mapping->cpus_per_rank <= 1 ? LEVEL_NODE : LEVEL_CORE;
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

static int *free_cpus(const Mapping *mapping, Seat *seat, int object)
{
    if (!seat->free_cpus) {
        seat->free_cpus = pool_new_n(int, (guint)seat_objects(seat, mapping->level));
        for (int i = 0; i < seat_objects(seat, mapping->level); i++)
            seat->free_cpus[i] =
                topology_cpus(seat->host->topology, mapping->level, i, mapping->hwthreads);
    }
    return &seat->free_cpus[object];
}

static bool is_full(const Mapping *mapping, const Seat *seat)
{
    return (seat_room(seat) == 0 && !mapping->oversubscribe) ||
           (seat->max_slots && seat->used >= seat->max_slots);
}

/* A default binding is given up on a host that has the slots for `count` ranks but not the CPUs. */
static bool stays_bound(const Mapping *mapping, const Seat *seat, int count, int cpus)
{
    return mapping->bind_level != LEVEL_NODE &&
           (mapping->binds || count <= cpus || count > seat->offered);
}

static int place_in_object(Mapper *mapper, Seat *seat, int object, int count, bool bound)
{
    const Mapping *mapping = &mapper->mapping;
    int *cpus = free_cpus(mapping, seat, object);
    if (is_full(mapping, seat))
        return 0;
    count = mapping->oversubscribe ? count : MIN(count, seat_room(seat));
    if (!bound || mapping->overload)
        return mapper_place(mapper, seat, count);
    count = mapper_place(mapper, seat, MIN(count, *cpus / mapping->cpus_per_rank));
    *cpus -= count * mapping->cpus_per_rank;
    return count;
}

/* Returns the count that the host settled for, which lack of slots or CPUs lowers. */
static int place_on_host(Mapper *mapper, Seat *seat, int count)
{
    const Mapping *mapping = &mapper->mapping;
    int cpus = *free_cpus(mapping, seat, 0);
    count = mapping->oversubscribe ? count : MIN(count, seat->offered);
    bool bound = stays_bound(mapping, seat, count, cpus);
    if (bound && !mapping->overload && !is_full(mapping, seat) && cpus >= mapping->cpus_per_rank)
        count = MIN(count, cpus / mapping->cpus_per_rank);
    place_in_object(mapper, seat, 0, count, bound);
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
    for (int object = 0; object < seat_objects(seat, mapping->level) && mapper->left; object++) {
        if (*free_cpus(mapping, seat, object) < mapping->cpus_per_rank && !mapping->overload)
            all_had_cpus = false;
        else if (place_in_object(mapper, seat, object, 1, mapping->bind_level != LEVEL_NODE))
            *progress |= mapping->oversubscribe || seat_room(seat) > 0;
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

static void map_by_pattern(Mapper *mapper)
{
    const Mapping *mapping = &mapper->mapping;
    FOR_EACH (Seat, seat, mapper->seats) {
        int objects = seat_objects(seat, mapping->level);
        int cpus = 0;
        for (int object = 0; object < objects; object++)
            cpus += *free_cpus(mapping, seat, object);
        bool bound =
            stays_bound(mapping, seat, bounded((gint64)mapping->per_object * objects), cpus);
        for (int object = 0; object < objects; object++)
            if (!bound ||
                *free_cpus(mapping, seat, object) / mapping->cpus_per_rank >= mapping->per_object)
                place_in_object(mapper, seat, object, mapping->per_object, bound);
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

static bool pins_to_one_core(const Mapping *mapping, int size)
{
    return !mapping->oversubscribe &&
           (mapping->level == LEVEL_NODE ? size <= 2 : mapping->level >= LEVEL_L2);
}

const MappingRules PRRTE_RULES = {fill_defaults, default_size, map, pins_to_one_core};
