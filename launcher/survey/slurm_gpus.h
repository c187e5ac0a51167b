/* Slurm masks the GPUs of what it starts itself. Ranks that mpirun starts beside a salloc shell, or
 * through ssh, would see them all, so then the controller is asked what it granted. */
#pragma once

#include "launcher/request/request.h"

void slurm_ask_for_gpus(const Request *request);
