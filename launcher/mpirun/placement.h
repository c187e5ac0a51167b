/* Predicts which rank mpirun will put where. Pure: it needs only the job and its hosts' CPUs. */
#pragma once

#include "launcher/mpirun/job.h"

typedef enum {
    PLACED,
    PLACEMENT_FAILS,   /* mpirun would refuse the job */
    PLACEMENT_GUESSED, /* the mapping is not modelled */
} Outcome;

/* Ranks of one context on one host. */
typedef struct {
    const Context *context;
    const Host *host;
    int ranks;
} Group;

/* Unless PLACED, the ranks are spread over the slots as a stand-in. */
typedef struct {
    Outcome outcome;
    GPtrArray *groups;     /* in context order */
    GPtrArray *rank_hosts; /* the Host of each rank */
    int *ranks_on;         /* by host index */
    bool pins_to_one_core; /* by default, with no binding chosen */
} Placement;

const Placement *placement_predict(const Job *job);

/* The slots that a share stands for. */
int placement_slots(const Job *job, const Share *share);
