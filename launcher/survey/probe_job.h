/* The command that starts one probe on each host, in the job's own environment. */
#pragma once

#include "launcher/mpirun/command.h"
#include "launcher/survey/children.h"
#include "launcher/survey/tools.h"

typedef struct {
    const char *path;
    Command *command;
    char **env;
    const char *mark; /* starts each line that the probes print */
    bool is_direct;   /* the local host alone, probed without mpirun */
} ProbeJob;

/* Probe i runs on item i of `hosts`, which has the local host first if at all. */
ProbeJob probe_job_new(const Request *request, const Tools *tools, const GPtrArray *hosts);
/* Starts that command, or another short job of gpirun's own. */
Child *probe_job_start(const char *path, const Command *command, char **env);
