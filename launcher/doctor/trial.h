/* The job that stands in for the user's: the typed hosts and options, with a rank for each GPU. */
#pragma once

#include "launcher/plan/plan.h"

/* `typed` with the words `added` after its options. NULL, with the cause reported, if unreadable.
 */
Request *trial_request(const Request *typed, const GPtrArray *added, Report *report);
/* The typed program and its arguments; may be empty. */
const GPtrArray *trial_typed_program(const Request *typed);
/* Surveys as a launch does, then finds the usual NCCL of each host where the program has none.
 * Returns what survey_take() does. */
const char *trial_survey(const Request *request, Report *report);
