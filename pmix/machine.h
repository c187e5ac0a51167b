/* What the probe and the per-rank step must see alike: which machine this is, and which file a
 * program's name stands for. libc alone. */
#pragma once

#include <limits.h>
#include <stdbool.h>

enum { MACHINE_ID_BYTES = 64 };

/* "BOOT_ID/NETWORK_NAMESPACE". Containers on one node share the first half only. */
void machine_id(char id[MACHINE_ID_BYTES]);

/* Looks `name` up as mpirun does: in `first` (its --path, or NULL), on PATH, then in the working
 * directory. Without a match, `path` is a file of that name that cannot be run, or else empty. */
bool machine_find_program(const char *name, const char *first, char path[PATH_MAX]);
