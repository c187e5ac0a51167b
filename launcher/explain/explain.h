/* gpirun --explain: logs, diagnostic codes, NCCL results and CUDA errors. */
#pragma once

#include "launcher/request/request.h"

/* Explains the words after the flag, or stdin, on stdout. Returns the exit status. */
int explain_main(const Request *request, Report *report);
