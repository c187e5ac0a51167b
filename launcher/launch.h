/* The end of the road: becoming mpirun. Each returns an exit status, and only on failure. */
#pragma once

#include "launcher/plan/plan.h"

/* Survey, decide, exec. With --dry-run it prints the plan and returns 0; with --watch it waits
 * for the job and returns its status. */
int launch_job(Request *request, Report *report);
/* Hands the command line to mpirun unread, less gpirun's own flags. */
int launch_untouched(const Request *request, Report *report);
/* Prints the report and returns `status`. */
int launch_give_up(const Report *report, int status);
/* What --dry-run does in place of the exec. */
int launch_show(const Plan *plan, const Command *command, const Report *report);
