/* How many ranks each context may have on each host, given slots and GPUs. */
#pragma once

#include "launcher/plan/plan.h"

typedef struct {
    const Share *share;
    int ceiling; /* by slots */
    int room;    /* by GPUs */
    int slots;   /* to offer mpirun: the typed ones within both, raised only if -np needs it */
    int ranks;   /* one way to place the context's ranks in those slots */
} Quota;

typedef struct {
    const Context *context;
    GPtrArray *quotas;
    int wanted; /* ranks */
    int held;   /* as many of them as fit */
} Demand;

typedef struct {
    GPtrArray *demands; /* in context order */
    int *slots;         /* by host index, for all contexts together */
    int *ranks;
} Quotas;

Quotas quotas_compute(const Plan *plan, bool ignore_ceilings);

/* The further ranks of `need` that `gpus` hold, when `load` of them are taken. */
int quota_room(const Need *need, int gpus, double load);
double quota_load(const Need *need, int ranks);
