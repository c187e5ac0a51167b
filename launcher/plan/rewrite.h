/* Turns quotas into a job that mpirun will place within them, changing as little as it can. */
#pragma once

#include "launcher/plan/quota.h"

typedef struct {
    const Job *job; /* NULL if no rewrite works */
    const Placement *placement;
} Rewrite;

Rewrite rewrite_for(const Plan *plan, const Quotas *quotas);
/* "-H a:2,b:2 -> -H a:1,b:1" */
const char *rewrite_describe(const Job *before, const Job *after);
/* Whether each host's GPUs hold its ranks. `physical` counts hidden GPUs too. */
bool placement_fits(const Plan *plan, const Placement *placement, bool physical);
