/* The modes that look at hosts and launch no job. Each takes a request whose settings and runtime
 * are read, and returns gpirun's exit status. */
#pragma once

#include "launcher/request/request.h"

/* Nothing is known to be broken, but the all-reduce could not be run. Test harnesses read it as
 * "skipped". */
enum { EXIT_UNVERIFIED = 77 };

int doctor_main(const Request *typed, Report *report);
int inventory_main(const Request *typed, Report *report);
