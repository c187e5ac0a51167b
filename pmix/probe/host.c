/* The host's identity and limits. */
#include "pmix/machine.h"
#include "pmix/probe/probe.h"

#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static long free_shared_memory(void)
{
    struct statvfs shm;
    if (access("/dev/shm", W_OK) != 0 || statvfs("/dev/shm", &shm) != 0)
        return 0;
    /* A tmpfs with no size limit reports no blocks at all. */
    return shm.f_blocks ? (long)(shm.f_bavail * shm.f_frsize) : UNKNOWN;
}

static long lockable_memory(void)
{
    struct rlimit limit;
    bool limited = getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return limited ? (long)limit.rlim_cur : UNKNOWN;
}

static bool mps_is_running(void)
{
    const char *folder = getenv("CUDA_MPS_PIPE_DIRECTORY");
    char control[PATH_MAX];
    snprintf(control, sizeof control, "%s/control", folder ? folder : "/tmp/nvidia-mps");
    return exists(control);
}

static bool has_only_new_peermem(void)
{
    return exists("/sys/module/nvidia_peermem/version") &&
           !exists("/sys/kernel/mm/memory_peers/nv_mem/version") &&
           !exists("/sys/kernel/mm/memory_peers/nv_mem_nc/version");
}

static bool has_cpus_without_memory(void)
{
    glob_t nodes;
    bool found = false;
    if (glob("/sys/devices/system/node/node[0-9]*", 0, NULL, &nodes) != 0)
        return false;
    for (size_t i = 0; i < nodes.gl_pathc && !found; i++) {
        const char *total = strstr(first_line("%s/meminfo", nodes.gl_pathv[i]), "MemTotal:");
        found = total && strtol(total + strlen("MemTotal:"), NULL, 10) == 0 &&
                *first_line("%s/cpulist", nodes.gl_pathv[i]);
    }
    globfree(&nodes);
    return found;
}

static bool is_own_folder(const char *folder)
{
    struct stat status;
    return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == getuid();
}

/* Whoever owns the folder above could swap the copy for another. */
static bool is_private_copy(const char *folder)
{
    char above[PATH_MAX];
    snprintf(above, sizeof above, "%s", folder);
    return is_own_folder(folder) && is_own_folder(dirname(above));
}

static bool is_at_home(void)
{
    struct stat here;
    struct stat home;
    const char *path = getenv("HOME");
    return path && stat(".", &here) == 0 && stat(path, &home) == 0 && here.st_dev == home.st_dev &&
           here.st_ino == home.st_ino;
}

void sense_host(FILE *out, const char *private_copy)
{
    struct utsname system;
    char machine[MACHINE_ID_BYTES];
    char folder[PATH_MAX];
    char self[PATH_MAX];
    uname(&system);
    machine_id(machine);
    HostFact host = {
        .name = system.nodename,
        .machine = machine,
        .folder = getcwd(folder, sizeof folder),
        .tools = realpath("/proc/self/exe", self) ? dirname(self) : "",
        .is_home = is_at_home(),
        .has_copy = is_private_copy(private_copy),
        .shm_free = free_shared_memory(),
        .memlock = lockable_memory(),
        .mps = mps_is_running(),
        .peermem = has_only_new_peermem(),
        .memoryless_numa = has_cpus_without_memory(),
    };
    host.verbs = sense_rdma(out);
    host.kernel_driver = first_line("/sys/module/nvidia/version");
    record_write(out, FACT_Host, &host);
}
