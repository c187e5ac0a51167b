/* Layers the sources of settings. From weakest to strongest: built-in values; [defaults], [program]
 * and [profile] sections, each through the files in order; GPIRUN_* variables; flags. */
#pragma once

#include "config/ini.h"

/* The origin of a value that nobody set. */
#define BUILT_IN "built in"

/* What is in effect for one program. */
typedef struct {
    Settings settings;
    GPtrArray *entries; /* every Entry that won: settings, variables and MCA parameters */
} Resolved;

/* What the [host] sections say about one host. */
typedef struct {
    int slots;         /* or UNSET */
    int expected_gpus; /* or UNSET */
    const char *excluded_gpus;
    bool drained;
    GPtrArray *env; /* Entry */
} HostConfig;

typedef struct {
    GPtrArray *sections;
    const HostConfig *plain_host; /* for all that no [host] section names */
} Config;

/* Without any file. */
Config *config_new(void);
/* `flags` holds an Entry for each of gpirun's own flags on the command line. */
Config *config_load(const GPtrArray *flags, GError **error);
/* `commands` are the spellings of the program and its arguments that [program] patterns meet. */
Resolved *config_resolve(const Config *config, const GPtrArray *flags, const GPtrArray *commands,
                         GError **error);
const HostConfig *config_for_host(const Config *config, const char *name);
/* Whether `entry` is built in or from [defaults], and so says nothing about the job at hand. */
bool config_is_default(const Config *config, const Entry *entry);

const Entry *entries_find(const GPtrArray *entries, EntryKind kind, const char *name);
