/* The job that stands in for the user's: the typed hosts and options, with a rank for each GPU. */
#pragma once

#include "launcher/plan/plan.h"

/* `typed` with the words `added` after its options. If unreadable, reports why and is NULL. */
Request *trial_request(const Request *typed, const GPtrArray *added, Report *report);
/* Surveys as a launch does, then finds the usual NCCL of each host where the program has none.
 * Returns what survey_take() does. */
const char *trial_survey(const Request *request, Report *report);
