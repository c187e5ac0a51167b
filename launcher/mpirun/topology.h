/* A host's CPUs, as far as mpirun's placement depends on them. */
#pragma once

#include "config/list.h"

typedef enum {
    LEVEL_NODE,
    LEVEL_PACKAGE,
    LEVEL_NUMA,
    LEVEL_L3,
    LEVEL_L2,
    LEVEL_L1,
    LEVEL_CORE,
    LEVEL_HWTHREAD,
    LEVELS,
} Level;

typedef struct {
    int objects[LEVELS];
    const int
        *first_core[LEVEL_CORE]; /* of each object of a level, and of the one after the last */
    int threads_per_core;
} Topology;

/* A run of hardware threads, numbered core by core. */
typedef struct {
    int first;
    int end;
} Threads;

/* Like mpirun, takes any case and any beginning of a name. */
bool level_parse(const char *name, Level *level);
/* From a probe's "node=16 package=8,8 ...". */
const Topology *topology_parse(const char *objects, long threads_per_core);
/* The cores, or the hardware threads, in one object. */
int topology_cpus(const Topology *topology, Level level, int object, bool hwthreads);
Threads topology_threads(const Topology *topology, Level level, int object);
