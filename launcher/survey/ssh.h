/* Running a shell script on hosts, reaching each as mpirun would. */
#pragma once

#include "launcher/mpirun/job.h"
#include "launcher/survey/children.h"

/* Whether mpirun reaches these hosts by a remote shell rather than through a scheduler. */
bool ssh_is_used(const Job *job);
/* The launch agent, with the arguments that the user chose for it. */
GPtrArray *ssh_users_words(const Job *job);
/* Whether the remote shell takes ssh's options. */
bool ssh_is_the_agent(const Job *job);
/* The remote shell's command up to the destination, which is its last word. */
GPtrArray *ssh_command(const Job *job, const Host *host);

typedef struct {
    const char *script;     /* for /bin/sh: one line without '!', to pass any login shell */
    const GPtrArray *words; /* its $1, $2, ... */
    const GString *input;   /* or NULL */
    gint64 deadline;
} Errand;

/* Returns a Child for each host that was tried by the deadline, in order. */
GPtrArray *ssh_run(const Job *job, const GPtrArray *hosts, Errand errand);
