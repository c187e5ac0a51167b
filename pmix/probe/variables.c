/* The settings that a rank would start with: its environment, then the nccl.conf files. */
#include "pmix/probe/probe.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Nothing else leaves the host, since an environment may hold secrets. */
static const char *const PREFIXES[] = {
    COMMUNICATION_PREFIXES, "CUDA_VISIBLE_DEVICES=", "LD_LIBRARY_PATH=", "OMPI_MCA_btl_tcp_if_",
    "MASTER_ADDR=",         "MASTER_PORT=",          "SLURM_STEP_GPUS=", "SLURM_JOB_GPUS=",
};

enum { MAX_CONF_LINES = 256 };

static VariableFact conf_lines[MAX_CONF_LINES];
static size_t conf_line_count;

static bool is_wanted(const char *assignment)
{
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++)
        if (text_after(assignment, PREFIXES[i]))
            return strchr(assignment, '=') != NULL;
    return false;
}

static VariableFact split(char *assignment, const char *file)
{
    const char *name = strsep(&assignment, "=");
    return (VariableFact){name, assignment, file};
}

/* As NCCL reads it: no trimming, quotes or "export", and the first definition wins. */
static void sense_conf(FILE *out, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char line[1024];
    while (conf_line_count < MAX_CONF_LINES && fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        if (!is_wanted(line))
            continue;
        conf_lines[conf_line_count] = split(strdup(line), path);
        record_write(out, FACT_Variable, &conf_lines[conf_line_count++]);
    }
    fclose(file);
}

void sense_variables(FILE *out)
{
    for (char **entry = environ; *entry; entry++) {
        if (!is_wanted(*entry))
            continue;
        char *copy = strdup(*entry);
        VariableFact variable = split(copy, "");
        record_write(out, FACT_Variable, &variable);
        free(copy);
    }
    static char personal[PATH_MAX];
    const char *named = getenv("NCCL_CONF_FILE");
    const struct passwd *user = getpwuid(getuid());
    snprintf(personal, sizeof personal, "%s/.nccl.conf", user ? user->pw_dir : "");
    sense_conf(out, named && *named ? named : personal);
    sense_conf(out, "/etc/nccl.conf");
}

const char *nccl_setting(const char *name)
{
    const char *value = getenv(name);
    for (size_t i = 0; !value && i < conf_line_count; i++)
        if (strcmp(conf_lines[i].name, name) == 0)
            value = conf_lines[i].value;
    return value;
}
