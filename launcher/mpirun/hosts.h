/* The hosts that a launch names, and lists of them with slot counts. */
#pragma once

#include "config/config.h"
#include "launcher/mpirun/topology.h"

typedef struct Host {
    guint index; /* in its HostTable */
    const char *name;
    const char *user; /* for ssh; or NULL */
    int port;         /* for ssh; or 0 */
    bool local;       /* mpirun starts its ranks without a remote shell */
    const HostConfig *config;

    /* From the survey. */
    const struct Node *node;
    const Topology *topology;
    struct Host *same_as; /* the host that this is another name for */
    bool left_out;
} Host;

typedef struct {
    GPtrArray *all;
    GHashTable *by_key;
    GHashTable *local_names;
    const Config *config;
    bool resolves_names; /* ORTE does, to tell whether a name is local; PRRTE does not */
    bool keeps_domains;  /* otherwise a.x.org and a.y.org are one host, as under mpirun */
} HostTable;

enum { ALL_CORES = -1 };

/* A host's place in a list. */
typedef struct {
    Host *host;
    int slots;     /* or ALL_CORES */
    bool counted;  /* by the user or a scheduler, rather than by mpirun's default */
    int max_slots; /* or 0 */
} Share;

typedef struct {
    GPtrArray *shares;   /* each host once, in the order of first mention */
    GPtrArray *mentions; /* Host, once for each line or item: what --map-by seq follows */
    GHashTable *by_host;
    const char *text; /* of a rankfile or seq file, cleaned for mpirun; or NULL */
} HostList;

HostTable *host_table_new(const Config *config, bool resolves_names, bool keeps_domains);
/* The one Host for "[user@]name". Only plain names pass, so none can be taken for an option. */
Host *host_table_get(HostTable *table, const char *login, GError **error);
bool host_set_user(Host *host, const char *user, GError **error);
/* mpirun drops a user name with a dot, except from PRRTE's -H, and logs in as the caller. */
bool host_check_dotted_user(const Host *host, GError **error);

HostList *host_list_new(void);
Share *host_list_find(const HostList *list, const Host *host);
/* Appends `share`, or adds its slots to the host's earlier one. */
Share *host_list_add(HostList *list, Share share);
/* Reads one -H value. Clears `plain` if mpirun could not read it alike. */
bool host_list_parse(HostList *list, HostTable *table, const char *text, const HostList *known,
                     bool *plain, GError **error);
/* "a:2,b:2", with ranges, and cut short when long. */
const char *host_list_summary(const HostList *list);

GPtrArray *host_names(const GPtrArray *hosts);
