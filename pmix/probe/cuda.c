/* What CUDA shows to the job. No call here creates a context. */
#include "pmix/nvidia.h"
#include "pmix/probe/probe.h"

#include <dlfcn.h>

static void format_uuid(const CUuuid *uuid, char text[37])
{
    for (size_t i = 0; i < sizeof uuid->bytes; i++) {
        bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;
        text += snprintf(text, 4, "%s%02x", starts_group ? "-" : "", (unsigned char)uuid->bytes[i]);
    }
}

static void sense_devices(FILE *out, void *cuda)
{
    __typeof__(cuDeviceGetCount) *get_count = LOOK_UP(cuda, cuDeviceGetCount);
    __typeof__(cuDeviceGet) *get_device = LOOK_UP(cuda, cuDeviceGet);
    __typeof__(cuDeviceGetUuid_v2) *get_uuid = LOOK_UP(cuda, cuDeviceGetUuid_v2);
    int count = 0;
    get_count(&count);
    for (int ordinal = 0; ordinal < count; ordinal++) {
        CUdevice device;
        CUuuid uuid;
        char text[38] = "";
        if (get_uuid && get_device(&device, ordinal) == CUDA_SUCCESS &&
            get_uuid(&uuid, device) == CUDA_SUCCESS)
            format_uuid(&uuid, text);
        RECORD(out, Device, .uuid = text);
    }
}

void sense_cuda(FILE *out, const void *libraries)
{
    const char *linked = ((const JobLibraries *)libraries)->cuda;
    void *cuda = dlopen(*linked ? linked : "libcuda.so.1", RTLD_LAZY);
    if (!cuda)
        return;
    int version = UNKNOWN;
    LOOK_UP(cuda, cuDriverGetVersion)(&version);
    CUresult status = LOOK_UP(cuda, cuInit)(0);
    RECORD(out, Cuda, .path = library_path(cuda), .status = status, .version = version);
    if (status == CUDA_SUCCESS)
        sense_devices(out, cuda);
}
