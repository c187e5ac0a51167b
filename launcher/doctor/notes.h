/* Runs a self-test on the hosts and gathers its notes; pmix/selftest/protocol.h lists them. */
#pragma once

#include "launcher/plan/plan.h"
#include "pmix/selftest/protocol.h"

typedef struct {
    GHashTable *texts; /* by "HOST KIND" */
    const char *said;  /* on stderr, by mpirun and the hosts */
    bool timed_out;
} Notes;

/* A process on each host, in the job's environment. `words` are the mode and its arguments. */
Notes notes_from_hosts(const Request *request, const GPtrArray *hosts, const GPtrArray *words);
/* The same with nothing but a shell that says "done", which tries mpirun itself. */
Notes notes_from_shells(const Request *request, const GPtrArray *hosts, int seconds);
/* A process for each rank of the plan. Hosts are numbered as in plan_used_hosts(). */
Notes notes_from_ranks(const Plan *plan, const char *tools, const GPtrArray *words, Report *report);

/* The text of each such note. */
const GPtrArray *notes_of(const Notes *notes, guint host, const char *kind);
/* The number that is word `index` of a note's text, or 0. */
double notes_number(const char *text, guint index);
bool notes_all_done(const Notes *notes, const GPtrArray *hosts);
/* Reports the hosts that failed, or else those that did not say "done". */
void notes_report_unfinished(const Notes *notes, const GPtrArray *hosts, Report *report);
