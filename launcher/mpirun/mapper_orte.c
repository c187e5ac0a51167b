/* Open MPI 4.1's mapping rules. Slots decide where ranks go; CPUs matter only for ppr and span. */
#include "launcher/mpirun/binding.h"

static void fill_defaults(Mapping *mapping)
{
    Level cpu = mapping->hwthreads ? LEVEL_HWTHREAD : LEVEL_CORE;
    if (mapping->cpus_per_rank == 0)
        return;
    if (!mapping->binds)
        mapping->bind_level = cpu;
    mapping->binds = true;
    mapping->contradictory |=
        (mapping->bind_level != cpu && mapping->bind_level != LEVEL_NODE) ||
        (mapping->cpus_per_rank > 1 && mapping->kind == MAP_OBJECT && mapping->level >= cpu);
}

static int default_size(const Mapper *mapper)
{
    const Mapping *mapping = &mapper->mapping;
    bool by_pattern = mapping->kind == MAP_PPR && mapping->level <= LEVEL_PACKAGE;
    gint64 size = 0;
    FOR_EACH (const Seat, seat, mapper->seats)
        size += by_pattern ? (gint64)mapping->per_object * seat_objects(seat, mapping->level)
                           : seat->slots;
    return bounded(size);
}

/* A context starts where the one before it did, or at the next host that has room. */
static void rotate_to_start(Mapper *mapper)
{
    guint count = mapper->seats->len;
    Seat **seats = (Seat **)mapper->seats->pdata;
    guint start = 0;
    g_ptr_array_find(mapper->seats, mapper->bookmark, &start);
    const Seat *marked = seats[start];
    const Seat *last = seats[(start + count - 1) % count];
    guint least_loaded = start;
    for (guint step = 1; step < count && seat_room(seats[least_loaded]) == 0; step++) {
        guint at = (start + step) % count;
        if (seats[at]->used - seats[at]->slots <=
            seats[least_loaded]->used - seats[least_loaded]->slots)
            least_loaded = at;
    }
    if (seat_room(seats[least_loaded]) > 0 ||
        last->used - last->slots < marked->used - marked->slots)
        start = least_loaded;
    mapper->seats = pool_list();
    for (guint step = 0; step < count; step++)
        list_add(mapper->seats, seats[(start + step) % count]);
    mapper->bookmark = seats[start];
}

static void map_by_slot(Mapper *mapper)
{
    int per_node = mapper->mapping.per_node;
    FOR_EACH (Seat, seat, mapper->seats)
        if (seat_room(seat) > 0)
            mapper_place(mapper, seat, per_node ? per_node : seat_room(seat));
    if (mapper->mapping.oversubscribe || per_node)
        mapper_spread(mapper);
}

/* In rounds of even shares. Slots are ignored only when they are too few in all. */
static void map_by_node(Mapper *mapper, bool ignores_slots)
{
    for (int takers = (int)mapper->seats->len; mapper->left > 0 && takers > 0;) {
        int share = MAX(mapper->left / takers, 1);
        int odd_ones = mapper->left - share * takers;
        takers = 0;
        FOR_EACH (Seat, seat, mapper->seats) {
            mapper_place(mapper, seat, 0);
            if (!ignores_slots && !mapper->mapping.per_node && seat_room(seat) == 0)
                continue;
            int count = share + (odd_ones-- > 0);
            count = ignores_slots ? count : MIN(count, seat_room(seat));
            mapper_place(mapper, seat, mapper->mapping.per_node ? mapper->mapping.per_node : count);
            takers++;
        }
    }
}

/* Evenly over the objects of all hosts, whatever their slots. */
static void map_by_span(Mapper *mapper)
{
    gint64 objects = 0;
    FOR_EACH (const Seat, seat, mapper->seats)
        objects += seat_objects(seat, mapper->mapping.level);
    if (objects == 0) {
        map_by_slot(mapper);
        return;
    }
    gint64 share = MAX(mapper->left / objects, 1);
    gint64 odd_ones = MAX(mapper->left - share * objects, 0);
    FOR_EACH (Seat, seat, mapper->seats) {
        int own = seat_objects(seat, mapper->mapping.level);
        mapper->bookmark = mapper->left > 0 && own > 0 ? seat : mapper->bookmark;
        mapper_place(mapper, seat, bounded(share * own + MIN(odd_ones, own)));
        odd_ones -= MIN(odd_ones, own);
    }
}

static void map_by_pattern(Mapper *mapper)
{
    const Mapping *mapping = &mapper->mapping;
    FOR_EACH (Seat, seat, mapper->seats) {
        int count = MIN(bounded((gint64)mapping->per_object * seat_objects(seat, mapping->level)),
                        mapper->left);
        if (count > seat_room(seat) && !mapping->oversubscribe)
            return;
        mapper_place(mapper, seat, count);
    }
}

static void map(Mapper *mapper)
{
    const Mapping *mapping = &mapper->mapping;
    gint64 room = 0;
    FOR_EACH (const Seat, seat, mapper->seats)
        room += seat_room(seat);
    bool too_few_slots = room < mapper->left;
    if (too_few_slots && !mapping->oversubscribe)
        return;
    rotate_to_start(mapper);
    if (mapping->kind == MAP_PPR)
        map_by_pattern(mapper);
    else if (mapping->kind == MAP_NODE)
        map_by_node(mapper, too_few_slots);
    else if (mapping->kind == MAP_OBJECT && mapping->span)
        map_by_span(mapper);
    else
        map_by_slot(mapper);
}

static void map_entry(Mapper *mapper, Seat *seat)
{
    mapper->failed |= seat_room(seat) == 0 && !mapper->mapping.oversubscribe;
    mapper_place(mapper, seat, 1);
}

static bool can_bind(const Mapping *typed, const Seat *seat, int size)
{
    Mapping mapping = *typed;
    if (mapping.kind == MAP_DEFAULT) {
        mapping.kind = MAP_OBJECT;
        mapping.level = size > 2 || mapping.cpus_per_rank > 1 ? LEVEL_NUMA
                        : mapping.hwthreads                   ? LEVEL_HWTHREAD
                                                              : LEVEL_CORE;
    }
    bool too_low = mapping.kind == MAP_OBJECT && seat_objects(seat, mapping.level) > 0 &&
                   mapping.cpus_per_rank >
                       topology_cpus(seat->host->topology, mapping.level, 0, mapping.hwthreads);
    return !too_low && (mapping.bind_level == LEVEL_NODE || mapping.kind == MAP_RANKFILE ||
                        mapping.cpu_set || binding_holds_ranks(&mapping, seat));
}

static bool pins_to_one_core(const Mapping *mapping, int size)
{
    return mapping->kind == MAP_OBJECT ? mapping->level >= LEVEL_L2 : size <= 2;
}

const MappingRules ORTE_RULES = {fill_defaults, default_size, map,
                                 map_entry,     can_bind,     pins_to_one_core};
