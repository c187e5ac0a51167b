#include "pmix/selftest/selftest.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { LINE_BYTES = 1024, MOST_WARNINGS = 3 };

static char log_path[32];

void nccl_log_capture(void)
{
    snprintf(log_path, sizeof log_path, "/proc/self/fd/%d", memfd_create("nccl", MFD_CLOEXEC));
    setenv("NCCL_DEBUG", "INFO", true);
    setenv("NCCL_DEBUG_SUBSYS", "INIT", true);
    setenv("NCCL_DEBUG_FILE", log_path, true);
}

/* Hands `visit` the rest of each line that holds `marker`, until it returns false. */
static void scan_log(const char *marker, bool (*visit)(char *rest))
{
    FILE *log = fopen(log_path, "re");
    if (!log)
        return;
    for (char line[LINE_BYTES]; fgets(line, sizeof line, log);) {
        line[strcspn(line, "\n")] = '\0';
        char *found = strstr(line, marker);
        if (found && !visit(found + strlen(marker)))
            break;
    }
    fclose(log);
}

/* "P2P/CUMEM/read", "SHM/direct", "NET/IB/0/GDRDMA"; in old releases, "direct shared memory". */
static bool note_transport(char *route)
{
    static char noted[LINE_BYTES];
    char name[64];
    const char *suffix = strstr(route, "/GDRDMA") ? "/GDRDMA" : "";
    const char *kind = strstr(route, "shared memory") ? "SHM" : strsep(&route, "/");
    const char *network = strstr(kind, "NET") && route ? strsep(&route, "/") : NULL;
    snprintf(name, sizeof name, "|%s%s%s%s|", kind, network ? "/" : "", network ? network : "",
             suffix);
    if (!strstr(noted, name)) {
        snprintf(noted + strlen(noted), sizeof noted - strlen(noted), "%s", name);
        selftest_note("via %.*s", (int)strlen(name) - 2, name + 1);
    }
    return true;
}

void nccl_log_note_transports(void)
{
    scan_log("] via ", note_transport);
}

static bool note_warning(char *text)
{
    static int count;
    selftest_note("warning %s", text);
    return ++count < MOST_WARNINGS;
}

void nccl_log_note_warnings(void)
{
    scan_log("NCCL WARN ", note_warning);
}
