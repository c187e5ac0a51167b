/* Makes a child get the signals that it would get in gpirun's place, each once. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Like fork. From then on the parent passes its signals on, and the child dies with it. */
pid_t signals_fork(void);
/* Whether the child has ended. If it has stopped on request, gpirun first stops too. */
bool signals_child_ended(void);
/* Readable when the child has changed state. */
int signals_child_fd(void);
/* Whether a signal has asked the job to end. */
bool signals_interrupted(void);
/* Stops passing signals on, and returns the child's wait status. */
int signals_reap(void);
