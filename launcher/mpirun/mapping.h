/* What --map-by, --rank-by, --bind-to, their shorthands and their MCA parameters ask for. */
#pragma once

#include "launcher/mpirun/mca.h"
#include "launcher/mpirun/topology.h"

typedef enum {
    MAP_DEFAULT,
    MAP_SLOT,
    MAP_NODE,
    MAP_OBJECT,
    MAP_PPR,
    MAP_SEQ,
    MAP_RANKFILE,
    MAP_UNMODELLED, /* by distance, by a list of CPUs, by device */
} MapKind;

typedef enum { RANK_DEFAULT, RANK_SLOT, RANK_NODE, RANK_FILL, RANK_SPAN } RankKind;

typedef struct {
    MapKind kind;
    Level level;       /* of MAP_OBJECT and MAP_PPR */
    int per_object;    /* of MAP_PPR */
    int per_node;      /* ORTE's -N beside another mapping; or 0 */
    const char *file;  /* of MAP_RANKFILE, and perhaps of MAP_SEQ */
    int cpus_per_rank; /* or 0 */
    bool span;
    bool oversubscribe;
    bool nolocal;
    bool hwthreads;       /* count as CPUs */
    bool thread_slots;    /* ...and as the slots of a host without a count */
    bool contradictory;   /* mpirun rejects these options, whatever the hosts */
    bool chooses_gpus;    /* --map-by device= */
    GPtrArray *modifiers; /* those of --map-by that still apply under another kind */
    GPtrArray *ignored;   /* modifiers that PRRTE drops until a kind is typed too */

    RankKind rank;
    Level rank_level; /* of ORTE's RANK_SPAN */

    bool binds;       /* a binding was chosen, be it "none" */
    bool bind_typed;  /* ...on the command line */
    Level bind_level; /* LEVEL_NODE for "none" */
    bool overload;
    bool may_overload; /* ORTE's --oversubscribe, which a --bind-to in the last context overrides */
    bool bind_optional; /* if-supported */
    bool bind_to_gpu;   /* gpirun's own --bind-to gpu */
    bool cpu_set;
} Mapping;

/* `typed` are the options that this flavor heeds. What cannot be read is left to mpirun. */
Mapping mapping_read(const GPtrArray *typed, const Mca *mca);
/* Whether ranks are numbered by going round the hosts. */
bool mapping_is_cyclic(const Mapping *mapping);
/* Whether ranks are shared out evenly, rather than filling one host after another. */
bool mapping_spreads(const Mapping *mapping);
/* The same, but filling each host's slots in turn. Rank numbers keep their pattern. */
Mapping mapping_by_slot(const Mapping *mapping);
/* The options that ask for such a mapping. */
GPtrArray *mapping_by_slot_options(const Mapping *mapping, Flavor flavor);
