/* The state that placement.c shares with the two flavors' mapping rules. */
#pragma once

#include "launcher/mpirun/placement.h"

typedef struct {
    const Host *host;
    int slots;
    bool counted;
    int max_slots;
    int used;
    int offered;    /* PRRTE: slots that the current context may take */
    bool *busy;     /* PRRTE: for each CPU, whether a rank is bound to it */
    int *in_object; /* PRRTE: the current context's ranks in each object of the mapping's level */
    int placed;     /* ranks of the current context */
    bool was_tried;
    const Group *last_group; /* of the contexts so far */
} Seat;

typedef struct {
    Mapping mapping;      /* with the flavor's defaults filled in */
    GPtrArray *seats;     /* those of the current context, in the order that they are filled */
    GPtrArray *mapped;    /* those of all contexts, in the order that they were first tried */
    const Seat *bookmark; /* ORTE: where the next context starts */
    bool unbound;         /* PRRTE: the default binding is given up */
    bool has_np;          /* in some context */
    bool failed;
    int left; /* ranks of the current context still to place */
} Mapper;

typedef struct {
    void (*fill_defaults)(Mapping *mapping);
    /* For a context without -np. */
    int (*default_size)(const Mapper *mapper);
    /* Places `mapper->left` ranks, or as many as it can. */
    void (*map)(Mapper *mapper);
    /* Places one rank of a rankfile or of seq. */
    void (*map_entry)(Mapper *mapper, Seat *seat);
    /* Whether a host can bind the ranks that it got; NULL if mapping has seen to that. */
    bool (*can_bind)(const Mapping *mapping, const Seat *seat, int size);
    bool (*pins_to_one_core)(const Mapping *mapping, int size);
} MappingRules;

extern const MappingRules ORTE_RULES;
extern const MappingRules PRRTE_RULES;

/* Places up to `count` ranks on `seat`, and returns how many. Even none settles its place in the
 * numbering, unless no rank is left. */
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
