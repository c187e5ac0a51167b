/* Tells why a request does not fit, host by host, with a command that does. */
#pragma once

#include "launcher/plan/rewrite.h"

/* The hosts cannot hold the ranks, however they are placed. */
void refuse_shortage(const Plan *plan, const Quotas *quotas, Severity severity, Report *report);
/* They could, but not as typed. `better` may have no job. */
void refuse_placement(const Plan *plan, Rewrite better, Report *report);
