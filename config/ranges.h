/* Host names in bracket form: gpu[01-04,07],rack[1-2]n[1-8]. */
#pragma once

#include "config/list.h"

/* Splits at the commas that stand outside brackets. */
GPtrArray *ranges_split(const char *list);
/* Appends the names that `pattern` stands for. Fails before `names` passes MAX_HOSTS. */
bool ranges_expand(const char *pattern, GPtrArray *names, GError **error);
/* The bracket form of `names`, in their order, cut short with a count when it grows long. */
const char *ranges_summary(const GPtrArray *names);
