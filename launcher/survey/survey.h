/* Asks every host of a request what it has. */
#pragma once

#include "launcher/request/request.h"

/* Gives each host its node, merging aliases and, if asked to, leaving out hosts that cannot be
 * reached. Returns the folder that holds the per-rank step on all hosts, or NULL with the cause
 * reported. */
const char *survey_take(const Request *request, Report *report);
