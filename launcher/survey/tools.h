/* gpirun's node programs: the probe and the per-rank step.
 *
 * A host that lacks this very build at the installed path gets a private copy. Its folder is named
 * by the programs' content and has one path on all hosts, since mpirun starts one command on all.
 */
#pragma once

#include "launcher/request/request.h"

typedef struct {
    const char *installed; /* the folder beside this gpirun */
    const char *copy;
} Tools;

const Tools *tools_find(Report *report);
/* Makes the copy on those of `hosts` that have none, and says so. */
bool tools_copy(const Tools *tools, const Job *job, const GPtrArray *hosts, gint64 deadline,
                Report *report);
/* The start of a command that runs the per-rank step from whichever folder a host has. It reports
 * "MARK absent RANK" on stderr if there is none, and "MARK failed RANK" if the program fails. */
void tools_add_launcher(const Tools *tools, const char *mark, GPtrArray *argv);
