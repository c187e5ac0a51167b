/* Writes a job back as an mpirun command. What was not rewritten keeps its place and spelling. */
#pragma once

#include "config/memory_file.h"
#include "launcher/mpirun/job.h"

typedef struct {
    GPtrArray *argv;
    GPtrArray *env;   /* "NAME=value" to set for mpirun itself */
    GPtrArray *files; /* MemoryFile */
} Command;

typedef struct {
    const GPtrArray *exports;  /* "NAME=value" for every rank, unless its context sets NAME */
    const GPtrArray *step;     /* the per-rank step and its directives; NULL to run programs bare */
    const GPtrArray *replaced; /* the very words of `env` prefixes that the step takes over */
} Additions;

Command *command_new(const Job *job);
Command *command_for_job(const Job *job, Additions additions);
/* The words after "gpirun" that ask for `job` outright; NULL if its hosts cannot be typed.
 * `fit`, unless NULL, takes the place of a typed --fit. */
GPtrArray *command_to_type(const Job *job, const char *fit);

/* The parts, for the survey's own job. */
void command_add_hosts(Command *command, const HostList *hosts, bool prefer_file);
void command_add_exports(Command *command, const Job *job, const Context *context,
                         const GPtrArray *exports);
/* Whether the command's own option for mca_base_env_list takes the place of this one. */
bool command_replaces_env_list(const Job *job, const Option *option);
