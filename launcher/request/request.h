/* What the user asked for: the command line read against the INI files and the real mpirun. */
#pragma once

#include "launcher/mpirun/job.h"
#include "launcher/report/report.h"
#include "launcher/request/program.h"

typedef struct {
    const char *name; /* that gpirun was called by */
    bool standing_in; /* for mpirun or mpiexec, perhaps without the user's knowledge */
    const GPtrArray *words;
    CommandLine line;
    const Config *config;
    const Resolved *resolved; /* for the first program */
    const Settings *settings;
    const Runtime *runtime;

    Job *job;
    GPtrArray *exports; /* "NAME=value" from [env] */
} Request;

/* Each step reports its own failure. Settings come first, since they may name the real mpirun. */
Request *request_new(char **argv);
bool request_read_settings(Request *request, Report *report);
bool request_find_runtime(Request *request, Report *report);
bool request_read_job(Request *request, Report *report);

/* Whether the first context has an option of `role`. */
bool request_has(const Request *request, Role role);
/* Whether gpirun stands in for mpirun and no setting says that this job wants GPUs. */
bool request_is_unasked(const Request *request);
/* The context whose environment the survey takes on: the first that needs a GPU. */
const Context *request_lead_context(const Request *request);

#define MASK_VARIABLE "CUDA_VISIBLE_DEVICES"

/* Whether contexts set different masks, which is the user's own placement of ranks on GPUs. */
bool request_masks_differ(const Request *request);

/* defaults.c */
bool request_add_defaults(Request *request, GError **error);
/* `entry`, or the caller's own variable where that outranks it. */
const Entry *request_in_effect(const Entry *entry);
/* NCCL_*, UCX_* and the like, which gpirun hands from the caller to all hosts. */
bool request_forwards(const char *variable);
/* The [host] variables that neither -x nor the caller's own communication settings outrank. */
const GPtrArray *request_host_env(const Request *request, const Host *host);

/* bad_hosts.c */
void request_leave_out_drained(const Request *request, Report *report);
/* Moves a draft's findings to `report`. Under --skip-bad-hosts, the hosts that its errors name are
 * left out instead; then the draft's work has to be done again, and this returns true. */
bool request_settle_bad_hosts(const Request *request, const Report *draft, Report *report);
/* Reports it if a context has no host left. */
bool request_has_hosts(const Request *request, Report *report);
