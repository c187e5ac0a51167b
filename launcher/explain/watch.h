/* --watch: gpirun stays as mpirun's parent, reads its output in passing, and explains a failure. */
#pragma once

#include "launcher/explain/suspects.h"

/* Replaces the process with mpirun, or returns the status of its failure to. */
typedef int Start(const void *data);

/* Runs `start` in a child. Returns its wait status, or -1 with errno set if there is no child. */
int watch_job(Start *start, const void *data, const Foreknowledge *known);
/* Ends gpirun by the signal that ended the job, or else returns the job's exit status. */
int watch_end_as(int wait_status);
