/* The hosts and slots that a scheduler granted. */
#pragma once

#include "launcher/mpirun/hosts.h"

typedef struct {
    const char *scheduler;
    HostList *hosts;
    /* Every mpirun is built to read a Slurm allocation and to launch through srun. Support for the
     * others is often left out, so mpirun is handed their hosts. */
    bool native;
    /* By host name, the indices of its GPUs, if the scheduler lists them; or NULL. */
    GHashTable *gpus;
    const char *local_gpus; /* if it lists only this host's; or NULL */
} Allocation;

/* Leaves `allocation` NULL outside one. */
bool allocation_read(HostTable *table, const Allocation **allocation, GError **error);
/* An Allocation's `gpus` from the output of `scontrol --details show job`. */
GHashTable *allocation_parse_slurm_gpus(const char *description, HostTable *table);
