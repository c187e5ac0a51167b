#include "config/settings.h"

#include "config/input.h"

#define FIELD(name) offsetof(Settings, name)

enum { MAX_SETTING = 1000000 };

const Setting SETTING_TABLE[] = {
    {"fit", SETTING_CHOICE, ANYWHERE, FIELD(fit), "rewrite|shrink|strict", "rewrite",
     "when the request does not fit: move ranks, also lower -np, or refuse"},
    {"gpus-per-rank", SETTING_COUNT, ANYWHERE, FIELD(gpus_per_rank), "N", NULL,
     "GPUs that each rank needs; 0 is a CPU job, run without a survey"},
    {"ranks-per-gpu", SETTING_SHARING, ANYWHERE, FIELD(ranks_per_gpu), "N|any", NULL,
     "let ranks share a GPU"},
    {"gpu-bind", SETTING_CHOICE, ANYWHERE, FIELD(gpu_bind), "node|rank", "node",
     "show each rank its host's GPUs, or only its own"},
    {"gpus", SETTING_CHOICE, ANYWHERE, FIELD(gpus), "all|idle", "all",
     "use every GPU, or leave out those that run another process"},
    {"torch", SETTING_SWITCH, ANYWHERE, FIELD(torch), NULL, "no",
     "export RANK, WORLD_SIZE, MASTER_ADDR and the rest for PyTorch's env://"},
    {"allow", SETTING_LIST, ANYWHERE, FIELD(allow), "CODE[,CODE]", NULL,
     "launch in spite of these diagnostics"},
    {"skip-bad-hosts", SETTING_SWITCH, ANYWHERE, FIELD(skip_bad_hosts), NULL, "no",
     "plan around faulty and unreachable hosts"},
    {"probe-timeout", SETTING_SECONDS, ANYWHERE, FIELD(probe_timeout), "SECONDS", "120",
     "bound on the survey; a driver gets half of it"},
    {"ssh-persist", SETTING_COUNT, ANYWHERE, FIELD(ssh_persist), "SECONDS", "60",
     "keep ssh connections this long for the next launch; 0 shares none"},
    {"mpirun", SETTING_PATH, ANYWHERE, FIELD(mpirun), "PATH", NULL,
     "the real mpirun, in place of the first on PATH"},
    {"mpirun-args", SETTING_TEXT, AS_VARIABLE | AS_KEY, FIELD(mpirun_args), "OPTIONS", NULL,
     "mpirun options for every launch, quoted as in a shell"},
    {"hostfile", SETTING_PATH, AS_VARIABLE | AS_KEY, FIELD(hostfile), "FILE", NULL,
     "the hosts of a launch that names none, outside an allocation"},
    {"config", SETTING_PATH, AS_FLAG | AS_VARIABLE, FIELD(config), "FILE", NULL,
     "an INI file to read after the standard ones"},
    {"profile", SETTING_TEXT, ANYWHERE, FIELD(profile), "NAME", NULL,
     "apply the INI section [profile NAME]"},
    {"color", SETTING_CHOICE, ANYWHERE, FIELD(color), "auto|always|never", "auto",
     "colour in messages; auto follows the terminal and NO_COLOR"},
    {"watch", SETTING_SWITCH, ANYWHERE, FIELD(watch), NULL, "no",
     "stay as mpirun's parent, and explain a failure at the end"},
    {"explain", SETTING_SWITCH, AS_FLAG, FIELD(explain), NULL, NULL,
     "explain the logs named after it (or stdin), a diagnostic code or an error number"},
    {"json", SETTING_SWITCH, ANYWHERE, FIELD(json), NULL, "no",
     "write plans and diagnostics as JSON"},
    {"dry-run", SETTING_SWITCH, AS_FLAG | AS_VARIABLE, FIELD(dry_run), NULL, "no",
     "survey and check, then print the plan and the mpirun command"},
    {"show-config", SETTING_SWITCH, AS_FLAG, FIELD(show_config), NULL, NULL,
     "print each setting in effect and where it came from"},
    {"doctor", SETTING_SWITCH, AS_FLAG, FIELD(doctor), NULL, NULL,
     "bring hosts up step by step, to a verified NCCL all-reduce"},
    {"inventory", SETTING_SWITCH, AS_FLAG, FIELD(inventory), NULL, NULL,
     "list the hosts' GPUs, who uses them, drivers and interfaces"},
    {0},
};

const Setting *setting_find(const char *name, int form)
{
    for (const Setting *setting = SETTING_TABLE; setting->name; setting++)
        if ((setting->forms & form) && g_str_equal(setting->name, name))
            return setting;
    return NULL;
}

GPtrArray *setting_names(int form)
{
    GPtrArray *names = pool_list();
    for (const Setting *setting = SETTING_TABLE; setting->name; setting++)
        if (setting->forms & form)
            list_add(names, setting->name);
    return names;
}

const char *setting_variable(const Setting *setting)
{
    g_autofree char *upper = g_ascii_strup(setting->name, -1);
    return pool_printf("GPIRUN_%s", g_strdelimit(upper, "-", '_'));
}

static bool choice_parse(const char *text, const char *choices, int *index)
{
    const GPtrArray *names = pool_split(choices, "|");
    for (*index = 0; *index < (int)names->len; ++*index)
        if (g_ascii_strcasecmp(text, names->pdata[*index]) == 0)
            return true;
    return false;
}

bool switch_parse(const char *text, bool *on)
{
    int index;
    bool known = choice_parse(text, "no|yes|false|true|off|on|0|1", &index);
    *on = known && index % 2;
    return known;
}

static bool positive_parse(const char *text, int *count)
{
    return input_count(text, MAX_SETTING, count) && *count > 0;
}

/* Returns what the setting takes when `value` is not that. */
static const char *store(const Setting *setting, const char *value, void *field)
{
    const char **text = field;
    switch (setting->kind) {
    case SETTING_SWITCH:
        return switch_parse(value, field) ? NULL : "yes or no";
    case SETTING_CHOICE:
        return choice_parse(value, setting->argument, field) ? NULL : setting->argument;
    case SETTING_COUNT:
        return input_count(value, MAX_SETTING, field) ? NULL : "a whole number";
    case SETTING_SECONDS:
        return positive_parse(value, field) ? NULL : "a whole number of seconds, from 1";
    case SETTING_SHARING:
        *(int *)field = ANY_SHARING;
        return g_ascii_strcasecmp(value, "any") == 0 || positive_parse(value, field)
                   ? NULL
                   : "a whole number from 1, or 'any'";
    case SETTING_LIST:
        *text = *text ? pool_printf("%s,%s", *text, value) : value;
        return NULL;
    default:
        *text = *value ? value : NULL;
        return NULL;
    }
}

bool setting_store(const Setting *setting, const char *value, Settings *into, GError **error)
{
    const char *wanted = store(setting, value, (char *)into + setting->offset);
    return !wanted || input_error(error, "%s takes %s, not '%s'", setting->name, wanted, value);
}
