/* The rungs of --doctor, a file each. */
#pragma once

#include "launcher/doctor/screen.h"
#include "launcher/doctor/trial.h"

/* One climb from the bottom. Checking again starts a new one. */
typedef struct {
    const Request *request;
    GPtrArray *added; /* the words that answers added to the command line; kept between climbs */
    Report *later;    /* what a rung saw that is a higher rung's to tell */
    const char *tools;
    const Plan *plan; /* from the checks on */

    /* The result of the rung under way. */
    Report *report;
    const char *summary;
    Table *table;
    json_t *measured; /* an array */
} Climb;

RungResult rung_login(Climb *climb);
RungResult rung_mpi(Climb *climb);
RungResult rung_checks(Climb *climb);
RungResult rung_network(Climb *climb);
RungResult rung_all_reduce(Climb *climb);

/* A remedy asks before it acts, and returns whether it did. */
bool remedy_host_key(Climb *climb, const Diagnostic *diagnostic);
bool remedy_login(Climb *climb, const Diagnostic *diagnostic);
bool remedy_p2p(Climb *climb, const Diagnostic *diagnostic);

/* save.c: offers to save a profile, and returns the words of the launch command. */
GPtrArray *save_and_advise(const Request *typed, const Climb *climb);

/* ladder.c */
/* Moves to `later` the rung's findings of this code. */
void climb_put_off(Climb *climb, Code code);
/* Moves all that was put off to the rung's findings. */
void climb_take_up(Climb *climb);
/* The hosts that mpirun logs in to. */
GPtrArray *climb_remote_hosts(const Climb *climb);
/* The bound on a wait for ssh, which is done in moments or never. */
gint64 climb_login_deadline(const Climb *climb);
/* "1 GPU", "2 GPUs" */
const char *counted(guint count, const char *noun);
