/* One run of the probes. */
#pragma once

#include "launcher/survey/tools.h"

/* The furthest word that a host's probe reported; see record.h and tools.h. */
typedef enum { STAGE_SILENT, STAGE_JOINED, STAGE_DONE, STAGE_FAILED, STAGE_ABSENT, STAGES } Stage;

typedef struct {
    bool answered; /* every host has its node */
    bool timed_out;
    GPtrArray *at[STAGES]; /* Host */
    GPtrArray *garbled;    /* Host, when all reported but not all records could be read */
    const char *said;      /* by mpirun and the hosts' logins */
} Attempt;

Attempt attempt_survey(const Request *request, const Tools *tools, const GPtrArray *hosts,
                       gint64 deadline);
/* Waits for the last attempt's mpirun to leave. A launch need not. */
void attempt_finish(void);
