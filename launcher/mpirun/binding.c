#include "launcher/mpirun/binding.h"

static Threads threads_of(const Mapping *mapping, const Seat *seat, int object)
{
    return object == WHOLE_HOST ? topology_threads(seat->host->topology, LEVEL_NODE, 0)
                                : topology_threads(seat->host->topology, mapping->level, object);
}

static Threads overlap(Threads one, Threads other)
{
    return (Threads){MAX(one.first, other.first), MIN(one.end, other.end)};
}

static bool counts_threads(const Mapping *mapping)
{
    return mapping->cpus_per_rank > 1 ? mapping->bind_level == LEVEL_HWTHREAD : mapping->hwthreads;
}

/* Counts the free CPUs that lie wholly within `threads`, and takes the first `wanted` of them. */
static int claim(const Mapping *mapping, Seat *seat, Threads threads, int wanted)
{
    if (!seat->busy)
        seat->busy = g_new0(bool, (guint)seat_objects(seat, LEVEL_HWTHREAD) + 1);
    int width = counts_threads(mapping) ? 1 : seat->host->topology->threads_per_core;
    int found = 0;
    for (int cpu = (threads.first + width - 1) / width; cpu < threads.end / width; cpu++)
        if (!seat->busy[cpu])
            seat->busy[cpu] = found++ < wanted;
    return found;
}

int binding_free_cpus(const Mapping *mapping, Seat *seat, int object)
{
    return claim(mapping, seat, threads_of(mapping, seat, object), 0);
}

/* From the first object of `level` that has `wanted` free CPUs within `threads`. */
static bool take_from_level(const Mapping *mapping, Seat *seat, Threads threads, Level level,
                            int wanted)
{
    for (int object = 0; object < seat_objects(seat, level); object++) {
        Threads shared = overlap(threads, topology_threads(seat->host->topology, level, object));
        if (shared.first < shared.end && claim(mapping, seat, shared, 0) >= wanted)
            return claim(mapping, seat, shared, wanted) > 0;
    }
    return false;
}

bool binding_take_cpus(const Mapping *mapping, Seat *seat, int object)
{
    Threads threads = threads_of(mapping, seat, object);
    int wanted = mapping->cpus_per_rank;
    Level level = wanted > 1 ? LEVEL_PACKAGE : mapping->bind_level;
    bool taken = object != WHOLE_HOST && (wanted > 1 || level == mapping->level)
                     ? claim(mapping, seat, threads, wanted) > 0
                     : take_from_level(mapping, seat, threads, level, wanted);
    if (wanted > 1)
        return taken;
    if (mapping->overload && binding_free_cpus(mapping, seat, WHOLE_HOST) == 0)
        g_clear_pointer(&seat->busy, g_free);
    return taken || !mapping->binds || mapping->bind_optional;
}

/* The object that ORTE maps a host's nth rank to. A pattern starts anew with each context. */
static int locale_of(const Mapping *mapping, const Seat *seat, int nth)
{
    int objects = seat_objects(seat, mapping->level);
    if (mapping->level == LEVEL_NODE || objects == 0)
        return WHOLE_HOST;
    if (mapping->kind != MAP_PPR)
        return nth % objects;
    int first_of_group = seat->used;
    for (const Group *group = seat->last_group; nth < first_of_group; group = group->earlier)
        first_of_group -= group->ranks;
    return (nth - first_of_group) / mapping->per_object % objects;
}

static int least_bound(const Mapping *mapping, const Seat *seat, Threads locale, const int *bound)
{
    int least = -1;
    for (int object = 0; object < seat_objects(seat, mapping->bind_level); object++) {
        Threads shared =
            overlap(locale, topology_threads(seat->host->topology, mapping->bind_level, object));
        if (shared.first < shared.end && (least < 0 || bound[object] < bound[least]))
            least = object;
    }
    return least;
}

bool binding_holds_ranks(const Mapping *mapping, const Seat *seat)
{
    const Topology *topology = seat->host->topology;
    if (mapping->bind_level == mapping->level)
        return mapping->overload ||
               seat->used <= topology_cpus(topology, LEVEL_NODE, 0, mapping->hwthreads);
    int objects = seat_objects(seat, mapping->bind_level);
    g_autofree int *bound = g_new0(int, (guint)objects + 1);
    for (int nth = 0; nth < seat->used; nth++) {
        Threads locale = threads_of(mapping, seat, locale_of(mapping, seat, nth));
        int object = least_bound(mapping, seat, locale, bound);
        for (int lacking = MAX(mapping->cpus_per_rank, 1); lacking > 0; object++) {
            if (object < 0 || object >= objects)
                return false;
            int cpus = topology_cpus(topology, mapping->bind_level, object, mapping->hwthreads);
            if (++bound[object] > cpus && !mapping->overload)
                return false;
            lacking -= cpus;
        }
    }
    return true;
}

/* PRRTE keeps each rank's CPUs within one package. */
int binding_limit(const Mapping *mapping, const Topology *topology, Flavor flavor)
{
    Level level = flavor == PRRTE && topology->objects[LEVEL_PACKAGE] ? LEVEL_PACKAGE : LEVEL_NODE;
    int ranks = 0;
    for (int object = 0; object < topology->objects[level]; object++)
        ranks += topology_cpus(topology, level, object, counts_threads(mapping)) /
                 MAX(mapping->cpus_per_rank, 1);
    return ranks;
}
