/* gpirun's own settings. One table drives flags, INI keys, GPIRUN_* variables, help and docs. */
#pragma once

#include "config/list.h"

enum { UNSET = -1, ANY_SHARING = 0 };

/* Each enum follows the order of the choices in its row of the table. */
enum { FIT_REWRITE, FIT_SHRINK, FIT_STRICT };
enum { BIND_NODE, BIND_RANK };
enum { GPUS_ALL, GPUS_IDLE };
enum { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER };

typedef struct {
    int fit;
    int gpus_per_rank; /* or UNSET */
    int ranks_per_gpu; /* or UNSET, or ANY_SHARING */
    int gpu_bind;
    int gpus;
    int probe_timeout;
    int ssh_persist;
    int color;
    bool torch;
    bool skip_bad_hosts;
    bool dry_run;
    bool json;
    bool watch;
    bool explain;
    bool show_config;
    bool doctor;
    bool inventory;
    const char *allow;
    const char *mpirun;
    const char *mpirun_args;
    const char *hostfile;
    const char *config;
    const char *profile;
} Settings;

typedef enum {
    SETTING_SWITCH,
    SETTING_CHOICE,  /* `argument` lists the choices */
    SETTING_COUNT,   /* 0 or more */
    SETTING_SECONDS, /* 1 or more */
    SETTING_SHARING, /* 1 or more, or "any" */
    SETTING_TEXT,
    SETTING_PATH, /* in an INI file, relative to that file */
    SETTING_LIST, /* each mention adds to it */
} SettingKind;

enum { AS_FLAG = 1, AS_VARIABLE = 2, AS_KEY = 4, ANYWHERE = AS_FLAG | AS_VARIABLE | AS_KEY };

typedef struct {
    const char *name;
    SettingKind kind;
    int forms;
    size_t offset;
    const char *argument; /* as help shows it; NULL for a switch */
    const char *fallback;
    const char *help;
} Setting;

/* Ends with a row that has no name. */
extern const Setting SETTING_TABLE[];

const Setting *setting_find(const char *name, int form);
GPtrArray *setting_names(int form);
/* GPIRUN_GPU_BIND for gpu-bind. */
const char *setting_variable(const Setting *setting);
bool setting_store(const Setting *setting, const char *value, Settings *into, GError **error);

bool switch_parse(const char *text, bool *on);
