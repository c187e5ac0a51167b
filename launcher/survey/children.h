/* Helper processes (the survey's mpirun, ssh), with their output captured and a deadline on every
 * wait. Each runs in a session of its own: it has no terminal to prompt on, and all that it starts
 * can be found and ended. Each is told to end if gpirun is killed. */
#pragma once

#include "config/list.h"

typedef struct {
    GPid pid;
    int pipes[2];
    GString *out;
    GString *err;
    bool ended;
    bool succeeded;
    bool inherited;     /* from a gpirun that was killed, so it cannot be waited for */
    const char *litter; /* a glob for the folders that it leaves if it has to be stopped; or NULL */
} Child;

/* `env` may be NULL, and `input` -1. One that cannot start has ended, with the cause in `err`. */
Child *child_start(const char *path, const GPtrArray *argv, char **env, int input);
/* Runs a command to its end, or stops it after `seconds`. */
const Child *child_run(const GPtrArray *argv, double seconds);
/* The next whole line of `out` or `err` after the `taken` bytes, which it adds to; or NULL. */
char *child_next_line(const GString *output, gsize *taken);

/* Called when output arrives, and a few times a second. Returns true to stop waiting. */
typedef bool Watcher(void *data);

/* Returns false if `deadline`, in g_get_monotonic_time()'s terms, came first. On SIGINT, SIGTERM
 * or SIGHUP it stops the children, calls the cleanup, and lets the signal end gpirun. On SIGKILL a
 * stand-in does the first two. */
bool children_wait(const GPtrArray *children, gint64 deadline, Watcher *watcher, void *data);
void children_on_interrupt(void (*cleanup)(void));
/* Asks them to end, then makes them, and whatever they started. */
void children_stop(const GPtrArray *children);
/* Waits for them, and stops those that pass the deadline. */
void children_finish(const GPtrArray *children, gint64 deadline);

static inline gint64 seconds_from_now(double seconds)
{
    return g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
}
