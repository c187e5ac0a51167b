/* NCCL's rules for choosing a network interface, which the probe and the launcher both replay. */
#pragma once

#include <stdbool.h>

/* Whether `name` passes a list in the form of NCCL_SOCKET_IFNAME and NCCL_IB_HCA: [^][=]a,b:port.
 * A port in the list counts only when `port` is positive. */
bool nccl_list_admits(const char *list, const char *name, long port);

/* NCCL ignores a setting of under two characters. */
bool nccl_list_is_set(const char *list);

/* With nothing set, NCCL takes all the interfaces of the lowest tier that has any. */
int nccl_interface_tier(const char *name);
