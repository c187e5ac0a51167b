/* InfiniBand and RoCE ports, from sysfs. */
#include "pmix/probe/probe.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEVICES "/sys/class/infiniband/"

static bool gid_is_valid(const char *port)
{
    const char *setting = nccl_setting("NCCL_IB_GID_INDEX");
    long index = setting && *setting ? strtol(setting, NULL, 10) : -1;
    if (index < 0)
        return true;
    const char *gid = first_line("%s/gids/%ld", port, index);
    return gid[strspn(gid, "0:")] != '\0';
}

static void sense_port(FILE *out, const char *path)
{
    char device[NAME_MAX + 1];
    const char *name = path + strlen(DEVICES);
    snprintf(device, sizeof device, "%.*s", (int)strcspn(name, "/"), name);
    RdmaFact port = {.device = device, .port = strtol(strrchr(path, '/') + 1, NULL, 10)};
    port.active = strcmp(first_line("%s/state", path), "4: ACTIVE") == 0;
    port.ethernet = strcmp(first_line("%s/link_layer", path), "Ethernet") == 0;
    port.gid_valid = !port.ethernet || gid_is_valid(path);
    record_write(out, FACT_Rdma, &port);
}

static bool verbs_are_usable(void)
{
    glob_t devices;
    bool opens = false;
    if (glob("/dev/infiniband/uverbs*", 0, NULL, &devices) != 0)
        return false;
    for (size_t i = 0; i < devices.gl_pathc; i++)
        opens |= access(devices.gl_pathv[i], R_OK | W_OK) == 0;
    globfree(&devices);
    return opens && dlopen("libibverbs.so.1", RTLD_LAZY);
}

bool sense_rdma(FILE *out)
{
    glob_t ports;
    if (glob(DEVICES "*/ports/*", 0, NULL, &ports) != 0)
        return false;
    for (size_t i = 0; i < ports.gl_pathc; i++)
        sense_port(out, ports.gl_pathv[i]);
    globfree(&ports);
    return verbs_are_usable();
}
