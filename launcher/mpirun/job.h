/* A job as mpirun understands it: programs, counts, hosts and a mapping. Rewriting a request means
 * changing a copy; command.h turns either back into a command line. */
#pragma once

#include "launcher/mpirun/allocation.h"
#include "launcher/mpirun/cmdline.h"
#include "launcher/mpirun/mapping.h"

enum { NP_UNSET = 0 };

typedef enum {
    HOSTS_AS_TYPED, /* mpirun finds the same hosts itself: from -H, from Slurm, or its own host */
    HOSTS_AS_FILE,  /* mpirun gets a clean hostfile */
    HOSTS_REWRITTEN,
} HostsForm;

typedef struct {
    const Segment *segment;
    const struct Program *program;
    int np;
    bool np_auto;
    bool np_rewritten;
    const HostList *hosts; /* NULL in a later context that names none: it may use all */
    HostsForm form;
    bool from_dash_host;
    const char *hostfile;
} Context;

typedef struct {
    const Runtime *runtime;
    const Mca *mca;
    HostTable *table;
    const Allocation *allocation;
    GPtrArray *contexts;
    GPtrArray *options; /* of all contexts */
    Mapping mapping;
    bool mapping_rewritten;
    const HostList *ranked; /* the file of a rankfile or seq mapping; or NULL */
} Job;

/* Everything but the hosts. */
Job *job_new(const CommandLine *line, const Runtime *runtime, GError **error);
bool job_read_hosts(Job *job, const Config *config, const char *default_hostfile, GError **error);

Job *job_copy(const Job *job);
/* A copy without the hosts that are left out, and with other names for one host merged. */
Job *job_on_current_hosts(const Job *job);
/* Every Host that may get a rank, the local one first. */
GPtrArray *job_hosts(const Job *job);
/* The hosts of a context that names none. */
const HostList *job_pool(const Job *job);
bool job_has_option(const Job *job, Role role);
/* Whether the user placed each rank, so that nothing may be moved. */
bool job_is_placed_by_hand(const Job *job);
/* Whether mpirun would treat the programs alike with another in front of them. */
bool job_allows_wrapper(const Job *job);
