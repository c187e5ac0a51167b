/* Finds out which host kept the probes from starting, and why, by logging in to each. */
#pragma once

#include "launcher/request/request.h"

/* Reports each host at fault, and marks two names for one machine, which PRRTE cannot launch on.
 * `mpirun_said` is the failed launch's stderr. Returns whether it found anything. */
bool triage(const Request *request, const GPtrArray *hosts, const char *mpirun_said,
            gint64 deadline, Report *report);
