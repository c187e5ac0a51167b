#include "pmix/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void machine_id(char id[MACHINE_ID_BYTES])
{
    char boot[37] = "";
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (file) {
        if (!fgets(boot, sizeof boot, file))
            boot[0] = '\0';
        fclose(file);
    }
    struct stat network = {0};
    stat("/proc/self/ns/net", &network);
    snprintf(id, MACHINE_ID_BYTES, "%s/%lu", boot, (unsigned long)network.st_ino);
}

static bool try_file(const char *candidate, char path[PATH_MAX])
{
    struct stat status;
    if (stat(candidate, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    snprintf(path, PATH_MAX, "%s", candidate);
    return access(path, X_OK) == 0;
}

static bool try_folders(const char *folders, const char *name, char path[PATH_MAX])
{
    while (folders && *folders) {
        int length = (int)strcspn(folders, ":");
        char candidate[PATH_MAX];
        if (length > 0 &&
            snprintf(candidate, sizeof candidate, "%.*s/%s", length, folders, name) < PATH_MAX &&
            try_file(candidate, path))
            return true;
        folders += length + (folders[length] == ':');
    }
    return false;
}

bool machine_find_program(const char *name, const char *first, char path[PATH_MAX])
{
    path[0] = '\0';
    if (strchr(name, '/'))
        return try_file(name, path);
    return try_folders(first, name, path) || try_folders(getenv("PATH"), name, path) ||
           try_folders(".", name, path);
}
