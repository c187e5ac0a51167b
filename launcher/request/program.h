/* What can be told about a context's program from its command line alone. */
#pragma once

#include "config/settings.h"

typedef struct {
    int gpus_per_rank;
    int ranks_per_gpu; /* or ANY_SHARING */
    bool optional;     /* the program also runs without a GPU */
    bool stated;       /* by the user or by the table of programs, rather than assumed */
    bool exact;        /* the user gave --gpus-per-rank, so further GPUs may be hidden */
} Need;

typedef struct Program {
    const GPtrArray *argv;
    guint start;            /* of the real program, behind prefixes such as numactl */
    GPtrArray *assignments; /* the NAME=value words of an `env` prefix */
    const char *script;     /* the file that an interpreter is to run; or NULL */
    bool is_python;
    bool is_opaque; /* it may run its real work with other libraries or another mask */
    bool is_nccl_tests;
    Need need;
} Program;

/* `argv` must not be empty. */
Program *program_read(const GPtrArray *argv);
/* What [program] patterns are matched against. */
GPtrArray *program_spellings(const Program *program);
/* The user's settings outrank the table of known programs. */
void program_apply_settings(Program *program, const Settings *settings);
