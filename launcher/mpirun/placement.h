/* Predicts which rank mpirun will put where. Pure: it needs only the job and its hosts' CPUs. */
#pragma once

#include "config/input.h"
#include "launcher/mpirun/job.h"

typedef enum {
    PLACED,
    PLACEMENT_FAILS,   /* mpirun would refuse the job */
    PLACEMENT_GUESSED, /* the mapping is not modelled */
} Outcome;

/* Ranks of one context on one host. */
typedef struct Group {
    const Context *context;
    const Host *host;
    int ranks;
    const struct Group *earlier; /* on that host; or NULL */
} Group;

/* A host's slots for all contexts together. */
typedef struct {
    int count;
    bool counted; /* by the user or a scheduler, rather than by mpirun's default */
    int most;     /* max_slots; or 0 */
} Slots;

/* Unless PLACED, the ranks are spread over the slots as a stand-in. */
typedef struct {
    Outcome outcome;
    GPtrArray *groups;     /* in context order */
    GPtrArray *rank_hosts; /* the Host of each rank */
    int *ranks_on;         /* by host index */
    Slots *slots;          /* by host index */
    bool contradictory;    /* it FAILS for its options, which no other hosts or counts cure */
    bool pins_to_one_core; /* by default, with no binding chosen */
} Placement;

const Placement *placement_predict(const Job *job);

/* The slots that a share stands for. */
int placement_slots(const Job *job, const Share *share);
/* The most ranks that a binding which was asked for lets a host have; or MAX_RANKS. */
int placement_cpu_limit(const Job *job, const Host *host);

/* Sums and products of counts stop at a value that no job may reach. */
static inline int bounded(gint64 count)
{
    return (int)MIN(count, MAX_RANKS + 1);
}
