/* A tally sorted by diagnostic, the best evidence first. */
#pragma once

#include "launcher/explain/tally.h"
#include "launcher/plan/plan.h"

typedef struct {
    Code code;
    Weight weight;       /* of its best message */
    GPtrArray *excerpts; /* Excerpt, the best first */
} Finding;

/* By weight, then in the order of the log. `plan`, which may be NULL, tells the hosts of ranks. */
GPtrArray *findings_from(const Tally *tally, const Plan *plan);
/* The plan's hosts that printed a finding's best message, or all in use if the log does not say. */
GPtrArray *finding_hosts(const Finding *finding, const Plan *plan);
