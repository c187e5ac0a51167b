/* The NCCL that a job would load when no program is named: the loader's, or else python3's. */
#include "pmix/probe/probe.h"
#include "pmix/selftest/selftest.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static void sense_usual_nccl(FILE *out, const void *unused)
{
    static JobLibraries libraries;
    (void)unused;
    void *nccl = dlopen("libnccl.so.2", RTLD_LAZY);
    libraries.nccl_linked = nccl != NULL;
    if (nccl)
        snprintf(libraries.nccl, sizeof libraries.nccl, "%s", library_path(nccl));
    else
        sense_program(out, 0, &(Question){"python3", "", "", ""}, &libraries);
    sense_nccl(out, &libraries);
}

void selftest_find_nccl(char **words)
{
    char *record;
    size_t size;
    FILE *out = open_memstream(&record, &size);
    sensor_finish(sensor_start("NCCL", sense_usual_nccl, NULL),
                  now_ms() + strtol(words[0], NULL, 10), out);
    fclose(out);
    for (char *rest = record, *line; (line = strsep(&rest, "\n")) && *line;)
        selftest_note("nccl %s", line);
    selftest_note("done");
    free(record);
}
