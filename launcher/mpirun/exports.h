/* The variables that a command line hands to ranks, by -x or by mca_base_env_list. */
#pragma once

#include "launcher/mpirun/job.h"

#define ENV_LIST "mca_base_env_list"

/* What separates the items of ENV_LIST. */
const char *exports_delimiter(const Job *job);
/* Each as "NAME" or "NAME=value", the one that wins for its name first. */
GPtrArray *exports_of(const Job *job, const Context *context);
/* Only those from -x. */
GPtrArray *exports_typed(const Job *job, const Context *context);
/* "NAME" for "NAME=value". */
const char *exports_name(const char *export);
/* The value that `exports` give `name`, or NULL. */
const char *exports_value(const GPtrArray *exports, const char *name);
/* Whether any context gives `name` a value. */
bool exports_include(const Job *job, const char *name);
