/* A path that always leads to the rank's original stderr, for NCCL_DEBUG_FILE.
 *
 * NCCL opens that file for overwriting, so /dev/stderr would erase the log of `prog >log 2>&1`. A
 * spare descriptor in the rank is no better: the program may close and reuse it, and a background
 * process that inherits it keeps mpirun waiting. So a sleeping child holds the pipe, under a number
 * that a later owner of its pid is unlikely to have open, and dies with the rank. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* False when stderr is not a pipe or a terminal, which opening could harm. */
bool stderr_keeper_start(char *path, size_t size);
