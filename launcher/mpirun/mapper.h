/* The state that placement.c shares with the two flavors' mapping rules. */
#pragma once

#include "config/input.h"
#include "launcher/mpirun/placement.h"

typedef struct {
    const Host *host;
    int slots;
    int max_slots;
    int used;
    int offered;    /* PRRTE: slots that the current context may take */
    int *free_cpus; /* PRRTE: in each object of the mapping's level */
    int placed;     /* ranks of the current context */
    bool mapped;
} Seat;

typedef struct {
    Mapping mapping;   /* with the flavor's defaults filled in */
    GPtrArray *seats;  /* those of the current context, in the order that they are filled */
    GPtrArray *mapped; /* those of all contexts, in the order of their first rank */
    const Seat *bookmark;
    int left; /* ranks of the current context still to place */
} Mapper;

typedef struct {
    void (*fill_defaults)(Mapping *mapping);
    /* For a context without -np. */
    int (*default_size)(const Mapper *mapper);
    /* Places `mapper->left` ranks, or as many as it can. */
    void (*map)(Mapper *mapper);
    bool (*pins_to_one_core)(const Mapping *mapping, int size);
} MappingRules;

extern const MappingRules ORTE_RULES;
extern const MappingRules PRRTE_RULES;

/* Places up to `count` ranks on `seat`, and returns how many. */
int mapper_place(Mapper *mapper, Seat *seat, int count);
/* Shares the remaining ranks evenly, the first seats taking any odd ones. */
void mapper_spread(Mapper *mapper);

static inline int seat_room(const Seat *seat)
{
    return MAX(seat->slots - seat->used, 0);
}

static inline int seat_objects(const Seat *seat, Level level)
{
    return seat->host->topology->objects[level];
}

/* Sums and products of counts stop at a value that no job may reach. */
static inline int bounded(gint64 count)
{
    return (int)MIN(count, MAX_RANKS + 1);
}
