/* Hostfiles and rankfiles as people write them, and hostfiles as mpirun reads them. */
#pragma once

#include "launcher/mpirun/hosts.h"

/* The list may be empty. Errors read "file:line: cause". For --map-by seq, a line may end with a
 * set of CPUs, which only its text keeps. */
HostList *hostfile_read(const char *path, HostTable *table, bool is_sequence, GError **error);
/* The list's mentions are the hosts of ranks 0, 1, and so on. */
HostList *rankfile_read(const char *path, HostTable *table, const HostList *known, GError **error);

const char *hostfile_text(const HostList *list);
/* False if mpirun would misread that text: it takes "cpu" for a key, and "007" for "7". */
bool hostfile_can_name(const HostList *list);
