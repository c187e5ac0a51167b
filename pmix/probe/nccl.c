/* The NCCL that the job would load, and the driver that NCCL 2.13 to 2.20 would load in turn. */
#include "pmix/nvidia.h"
#include "pmix/probe/probe.h"

#include <dlfcn.h>
#include <stdlib.h>

static void sense_unversioned_driver(FILE *out)
{
    const char *folder = getenv("NCCL_CUDA_PATH");
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s%slibcuda.so", folder ? folder : "", folder ? "/" : "");
    void *cuda = dlopen(name, RTLD_LAZY);
    if (cuda && LOOK_UP(cuda, cuDriverGetVersion)(&(int){0}) == CUDA_ERROR_STUB_LIBRARY)
        RECORD(out, Stub, .path = library_path(cuda));
}

void sense_nccl(FILE *out, const void *libraries)
{
    const JobLibraries *job = libraries;
    sense_unversioned_driver(out);
    void *nccl = *job->nccl ? dlopen(job->nccl, RTLD_LAZY) : NULL;
    __typeof__(ncclGetVersion) *get_version = nccl ? LOOK_UP(nccl, ncclGetVersion) : NULL;
    int version = UNKNOWN;
    if (get_version)
        get_version(&version);
    if (*job->nccl)
        RECORD(out, Nccl, .path = job->nccl, .version = version, .linked = job->nccl_linked);
}
