/* From a surveyed request to the plan that will run: check, fit, set up each host, check again. */
#pragma once

#include "launcher/plan/plan.h"

/* The plan is fit to run unless `report` refuses. */
const Plan *decide(const Request *request, Report *report);
/* Whether gpirun has only its own assumption that the job needs GPUs, and was not asked for it. */
bool decide_is_uninvited(const Request *request);
