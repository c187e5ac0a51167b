/* Every option of Open MPI 4.1's and 5.0's mpirun, and what each means to gpirun. */
#pragma once

#include "launcher/mpirun/runtime.h"

typedef enum {
    ROLE_JOB,      /* handed to the job alone */
    ROLE_RUNTIME,  /* says how to reach hosts, so the survey gets it too */
    ROLE_ENV_EDIT, /* changes the ranks' environment in a way that only mpirun works out */
    ROLE_EXPORT,
    ROLE_MCA,
    ROLE_NP,
    ROLE_HOST,
    ROLE_HOSTFILE,
    ROLE_DEFAULT_HOSTFILE,
    ROLE_MAP_BY,
    ROLE_MAP_MODIFIER,
    ROLE_RANK_BY,
    ROLE_BIND_TO,
    ROLE_WDIR,
    ROLE_PATH,
    ROLE_APP,
    ROLE_DIRECT,    /* acts on the program's own file, so no step may stand before it */
    ROLE_UNCHECKED, /* starts no hosts of its own, so there are none to survey */
    ROLE_HELP,
    ROLE_VERSION,
} Role;

typedef struct {
    const char *names; /* the first is the usual one */
    int arity;
    Flavor flavors;
    Role role;
    const char *means; /* for a shorthand, its role's value; '%' stands for its own */
} OptionSpec;

typedef struct {
    const OptionSpec *spec;
    const char *spelling; /* as typed, unless this mpirun would reject that */
    const char *values[2];
    bool added;   /* from an INI file or a variable, not typed */
    bool hoisted; /* found among the program's arguments, where mpirun acts on it too */
} Option;

/* By name, or for PRRTE by a prefix that only one option has. NULL if there is none. */
const OptionSpec *option_spec_find(const char *name, Flavor flavor);
GPtrArray *option_names(void);
/* The spelling of `spec` that both flavors accept. */
const char *option_usual_spelling(const OptionSpec *spec);

Option *option_new(const char *name, const char *value, const char *second_value);
bool option_is(const Option *option, const char *name);
/* Its value, with a shorthand written out: "ppr:2:node" for -N 2. */
const char *option_meaning(const Option *option);
void option_write(const Option *option, GPtrArray *argv);

/* The options of a list that have `role`. */
GPtrArray *options_with(const GPtrArray *options, Role role);
/* The value of the last of them, or NULL. */
const char *options_last_value(const GPtrArray *options, Role role);
