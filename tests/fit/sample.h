/* A seeded request, with invented hosts to fit it to. */
#pragma once

#include "launcher/plan/plan.h"

enum { HOSTS = 4, MOST_CONTEXTS = 3, UNNAMED = -1 };

typedef struct {
    int np; /* or NP_UNSET */
    bool names_hosts;
    int counts[HOSTS]; /* typed slots; 0 for a bare name, or UNNAMED */
} SampleContext;

typedef struct {
    Flavor flavor;
    unsigned quirks;
    int gpus[HOSTS];
    int cores; /* in each of two packages */
    int fit;
    int gpus_per_rank;
    int ranks_per_gpu;
    int per_node;      /* -N; or 0 */
    int cpus_per_rank; /* when each rank is bound to its own; or 0 */
    bool oversubscribe;
    bool np_auto;
    int context_count;
    SampleContext contexts[MOST_CONTEXTS];
    const char *line;
} Sample;

Sample sample_new(guint32 seed, Flavor flavor);
/* Reads `line`, and places it as typed on the sample's hosts. */
Plan *sample_plan(const Sample *sample, const char *line, Report *report);
int sample_host_number(const Host *host);
