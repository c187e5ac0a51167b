/* How many ranks each context may have on each host, given slots and GPUs. */
#pragma once

#include "launcher/plan/plan.h"

typedef struct {
    const Share *share;
    struct Demand *demand;
    int own_ceiling; /* by the pattern and by the context's own count */
    int ceiling;     /* ...and by the slots and CPUs that other contexts left */
    int room;        /* by the GPUs that they left */
    int slots;       /* to offer mpirun: the typed ones within both, raised only if -np needs it */
    int ranks;       /* one way to place the context's ranks in those slots */
} Quota;

typedef struct Demand {
    const Context *context;
    GPtrArray *quotas;
    int wanted;     /* ranks */
    int held;       /* as many of them as fit */
    guint searched; /* the last search for room that came by */
} Demand;

/* One host, for all contexts together. */
typedef struct {
    int ceiling;
    int slots;
    int ranks;
    double load;       /* in GPUs */
    GPtrArray *quotas; /* NULL if no context has one */
} Tally;

typedef struct {
    GPtrArray *demands; /* in context order */
    Tally *tallies;     /* by host index */
    bool ignores_ceilings;
    bool cpus_limit; /* a binding keeps some host below its slots and GPUs */
} Quotas;

Quotas quotas_compute(const Plan *plan, bool ignore_ceilings);
/* Some other way to place the ranks; the same one for the same seed. */
Quotas quotas_vary(const Plan *plan, const Quotas *quotas, guint32 seed);

/* The further ranks of `need` that `gpus` hold, when `load` of them are taken. */
int quota_room(const Need *need, int gpus, double load);
double quota_load(const Need *need, int ranks);
/* What -N or ppr asks for on a host; 0 under any other mapping. */
int quota_pattern(const Mapping *mapping, const Host *host);
