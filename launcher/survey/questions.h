/* The files that every probe is asked to look for. A node's `programs` answer them in order. */
#pragma once

#include "launcher/request/request.h"

typedef struct {
    const char *name;
    const char *folder;
    const char *search_path;
    const char *script;
    bool is_prefix;      /* such as numactl, rather than the program behind it */
    bool is_foreign_env; /* its context's environment is not the one that the probes have */
    GPtrArray *programs; /* the Program of each context that asks it */
} Question;

GPtrArray *questions_for(const Request *request);
