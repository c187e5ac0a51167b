/* Faults that the survey shows before launch. Each check is a pure function of the plan. It is an
 * error only if the job is certain to fail; docs/diagnostics.md lists them all. */
#pragma once

#include "launcher/plan/plan.h"

/* Before fitting, since a failed driver would otherwise look like a lack of GPUs. */
void check_drivers(const Plan *plan, Report *report);

/* After planning, on the hosts that get ranks. */
void check_driver_libraries(const Plan *plan, const GPtrArray *hosts, Report *report);
void check_gpus(const Plan *plan, const GPtrArray *hosts, Report *report);
void check_programs(const Plan *plan, const GPtrArray *hosts, Report *report);
void check_hosts(const Plan *plan, const GPtrArray *hosts, Report *report);
void check_rdma(const Plan *plan, const GPtrArray *hosts, Report *report);
void check_network(const Plan *plan, const GPtrArray *hosts, Report *report);

/* As ncclGetVersion gives it, from 2.9 on. */
#define NCCL_RELEASE(major, minor, patch) ((major)*10000 + (minor)*100 + (patch))

/* common.c */
/* The value that most hosts have. A host for which `value_of` gives NULL has no say. */
typedef const char *HostValue(const HostPlan *host, const char *argument);
const char *usual_value(const GPtrArray *hosts, HostValue *value_of, const char *argument);
/* The version of the NCCL that the job would load, or UNKNOWN. */
long nccl_version_on(const HostPlan *host);
/* The same as "2.27.3", or NULL. */
const char *nccl_release_on(const HostPlan *host);
/* How many NCCL ranks the host has: one for each GPU in use. */
int nccl_ranks_on(const HostPlan *host);

/* rdma.c */
bool nccl_uses_rdma_on(const HostPlan *host);
