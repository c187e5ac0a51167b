/* A short job of gpirun's own, in the user's environment: the survey, or a test of the doctor's. */
#pragma once

#include "launcher/mpirun/command.h"
#include "launcher/survey/children.h"
#include "launcher/survey/tools.h"

typedef struct {
    const Request *request;
    const GPtrArray *hosts;
    Command *command; /* a name without a value in its `env` is unset */
    const char *mark; /* starts each line that the probes print */
    bool is_direct;   /* the local host alone, without mpirun */
} ProbeJob;

/* One process on each of `hosts`, in their order, which has the local host first if at all. The
 * command lacks only its program. */
ProbeJob probe_job_new(const Request *request, const GPtrArray *hosts);
/* Makes gpirun-probe that program. Its arguments are the caller's to add. */
void probe_job_add_probe(ProbeJob *job, const Tools *tools);
Child *probe_job_start(const ProbeJob *job);

/* A driver's share of --probe-timeout, as an argument for the probe. */
const char *probe_driver_ms(const Request *request);
