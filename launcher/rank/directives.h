/* Writes the per-rank step's command line (see main.c) from what each host needs. Hosts with equal
 * needs share their words, and the largest such group is not listed, so the line grows with the
 * number of odd hosts, not with the cluster. */
#pragma once

#include "config/list.h"

typedef struct Directives Directives;

Directives *directives_new(void);
/* Copies `words`. */
void directives_add(Directives *directives, const char *host_key, const GPtrArray *words);
/* For a number that each host has to itself, which would leave no two hosts alike. */
void directives_add_own(Directives *directives, const char *host_key, const char *name,
                        const char *number);
GPtrArray *directives_words(const Directives *directives);
