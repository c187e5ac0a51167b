/* What will run where, with which GPUs and variables. Every step is a pure function of the request
 * and the survey, so a dry run prints the very plan that would run. */
#pragma once

#include "launcher/mpirun/command.h"
#include "launcher/mpirun/placement.h"
#include "launcher/request/request.h"
#include "launcher/survey/node.h"

/* A GPU or MIG instance that ranks may use. */
typedef struct {
    const char *token;     /* its name in CUDA_VISIBLE_DEVICES */
    const GpuFact *health; /* or NULL */
} Gpu;

typedef enum {
    VARIABLE_SET,
    VARIABLE_EACH,       /* ';' separates the values of local ranks */
    VARIABLE_COPY,       /* the value names a variable that mpirun sets */
    VARIABLE_NCCL_DEBUG, /* comes with an NCCL_DEBUG_FILE that only the rank can make */
} VariableKind;

typedef struct {
    VariableKind kind;
    const char *name;
    const char *value;
    const char *why;
    bool optional; /* the job runs right without it */
    bool distinct; /* a number that no two hosts share */
} Variable;

typedef struct {
    const Host *host;
    const Node *node;
    GPtrArray *gpus; /* Gpu, in the order of the job's own mask */
    int capacity;    /* their number, or a stand-in when a tolerated fault hides it */
    bool uncounted;  /* so no mask is set */
    bool mig;
    GPtrArray *groups; /* the placement's, on this host */
    int ranks;
    int max_ranks; /* or UNSET for no guard */
    GPtrArray *variables;
    const GPtrArray *nccl_interfaces; /* InterfaceFact, those that NCCL will take */
    const char *cpus;                 /* for the step's --cpus; or NULL */
} HostPlan;

typedef enum { NCCL_UNLIKELY, NCCL_LIKELY, NCCL_CERTAIN } NcclUse;

typedef struct {
    const Request *request;
    const Job *job;
    const Placement *placement; /* NULL in an unsurveyed plan */
    GPtrArray *hosts;           /* HostPlan, spare ones too */
    HostPlan **by_index;
    NcclUse nccl;
    bool opaque;  /* a script or a container stands between the probe and the real program */
    bool guarded; /* the ranks fit their GPUs, and the step is to hold mpirun to that */
} Plan;

/* plan.c */
/* The job as typed, for when there is no survey or nothing is to be changed. */
Plan *plan_bare(const Request *request);
/* The job as typed, placed on the surveyed hosts. */
Plan *plan_new(const Request *request);
void plan_adopt(Plan *plan, const Job *job, const Placement *placement);
GPtrArray *plan_used_hosts(const Plan *plan);
/* The slots that the request gave each host, as text by host index. */
const char **plan_slots_asked(const Plan *plan);
bool plan_needs_gpus(const Plan *plan);
/* For a fault that is certain only if the job's own libraries are those that the probe saw. */
Severity plan_library_severity(const Plan *plan);
/* For one that is certain only if the job uses NCCL, too. */
Severity plan_nccl_severity(const Plan *plan);

Variable *plan_set(HostPlan *host, const char *name, const char *value, const char *why);
const Variable *plan_variable(const HostPlan *host, const char *name);
/* What a rank will see, be it from the plan, its environment or nccl.conf; or NULL. */
const char *plan_value(const HostPlan *host, const char *name);

/* The steps, in order, a file each. */
void plan_gpus(Plan *plan, Report *report);
void plan_fit(Plan *plan, int mode, Report *report);
void plan_masks(Plan *plan, Report *report);
void plan_environment(Plan *plan, Report *report);
void plan_network(Plan *plan, Report *report);
void plan_torch(Plan *plan);
void plan_cpus(Plan *plan);
/* `tools` is the folder of the per-rank step. */
Command *plan_command(const Plan *plan, const char *tools, Report *report);

/* gpus.c: whether the driver failed, as opposed to there being none or no GPU. */
bool node_has_driver_fault(const Node *node);

/* masks.c: the run of a host's `gpus` that each of its ranks is meant for, by local rank. */
typedef struct {
    guint first;
    guint count;
} GpuRun;
GpuRun *plan_rank_gpus(const HostPlan *host);

/* show.c */
void plan_print(const Plan *plan, const Command *command, FILE *out);
void plan_print_json(const Plan *plan, const Command *command, const Report *report, FILE *out);
