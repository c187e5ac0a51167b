/* The causes that one message may have. suspects.def lists them. */
#pragma once

#include "launcher/plan/plan.h"

typedef struct {
    Code symptom;
    Code cause;
    bool is_usual;    /* so it is named first when nothing speaks against it */
    const char *test; /* how to tell it from the others */
} Suspect;

GPtrArray *suspects_of(Code symptom);

typedef enum {
    VERDICT_OPEN,
    VERDICT_SUPPORTED, /* the launch warned of it */
    VERDICT_CONFIRMED,
    VERDICT_RULED_OUT,
} Verdict;

/* What was known before the job started. */
typedef struct {
    const Plan *plan;
    const Report *report;
} Foreknowledge;

/* verdicts.c: what the survey says about `cause` on `hosts`, which are HostPlans. Adds the facts to
 * `evidence`. */
Verdict survey_verdict(const Foreknowledge *known, Code cause, const GPtrArray *hosts,
                       Table *evidence);
