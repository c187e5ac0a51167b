/* A simulated libcuda.so.1. CUDA_VISIBLE_DEVICES works as NVIDIA's programming guide says: indices
 * or beginnings of UUIDs, in the order given, up to the first that names no device. */
#include "pmix/nvidia.h"
#include "tests/sim/state.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { MAX_DEVICES = SIM_MAX_GPUS * SIM_MAX_INSTANCES };

static SimDevice visible[MAX_DEVICES];
static int visible_count = -1;

/* With MIG on, an index stands for the GPU's first instance. */
static bool find_device(const char *name, SimDevice *found)
{
    int ordinal = 0;
    for (int gpu = 0; gpu < sim_value("gpus", 0); gpu++) {
        if (sim_gpu_value(gpu, "status"))
            continue;
        char text[SIM_UUID_BYTES];
        int instances = sim_gpu_value(gpu, "mig");
        snprintf(text, sizeof text, "%d", ordinal++);
        *found = (SimDevice){gpu, instances > 0};
        if (strcmp(name, text) == 0)
            return true;
        for (found->instance = 0; found->instance <= instances; found->instance++) {
            sim_uuid(*found, text);
            if (strlen(name) > strlen("GPU-") && strncmp(name, text, strlen(name)) == 0)
                return true;
        }
    }
    return false;
}

static CUresult apply_mask(char *mask)
{
    SimDevice device;
    visible_count = 0;
    for (char *name; (name = strsep(&mask, ",")) && find_device(name, &device);) {
        for (int i = 0; i < visible_count; i++)
            if (visible[i].gpu == device.gpu && visible[i].instance == device.instance)
                return CUDA_ERROR_INVALID_DEVICE;
        visible[visible_count++] = device;
        if (device.instance) {
            /* A process gets one MIG instance, and nothing else. */
            visible[0] = device;
            visible_count = 1;
            break;
        }
    }
    return visible_count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuInit(unsigned int flags)
{
    (void)flags;
    sim_misbehave("cuda.fault");
    if (sim_value("cuda.status", 0))
        return (CUresult)sim_value("cuda.status", 0);
    const char *mask = getenv("CUDA_VISIBLE_DEVICES");
    char *copy = strdup(mask ? mask : "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15");
    CUresult status = apply_mask(copy);
    free(copy);
    return status;
}

CUresult cuDriverGetVersion(int *version)
{
    *version = sim_value("cuda.version", 12040);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    *count = visible_count;
    return visible_count < 0 ? CUDA_ERROR_NOT_INITIALIZED : CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return ordinal >= 0 && ordinal < visible_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    char text[SIM_UUID_BYTES];
    sim_uuid(visible[device], text);
    const char *digit = text + strlen("GPU-");
    for (size_t i = 0; i < sizeof uuid->bytes; i++, digit += 2) {
        digit += *digit == '-';
        uuid->bytes[i] = (char)strtol((char[]){digit[0], digit[1], '\0'}, NULL, 16);
    }
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name)
{
    *name = error == CUDA_ERROR_OUT_OF_MEMORY     ? "CUDA_ERROR_OUT_OF_MEMORY"
            : error == CUDA_ERROR_INVALID_CONTEXT ? "CUDA_ERROR_INVALID_CONTEXT"
                                                  : "CUDA_ERROR_UNKNOWN";
    return CUDA_SUCCESS;
}

/* A context is the address of its device, and device memory is the host's. */
static _Thread_local CUcontext current;

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    if (device < 0 || device >= visible_count)
        return CUDA_ERROR_INVALID_DEVICE;
    sim_misbehave("context.fault");
    *context = (CUcontext)&visible[device];
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    current = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    return current ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

static void *host_address(CUdeviceptr memory)
{
    return (void *)(uintptr_t)memory; // NOLINT(performance-no-int-to-ptr): CUDA's own type
}

/* gpuN.full in the host's state makes it fail. */
CUresult cuMemAlloc_v2(CUdeviceptr *memory, size_t bytes)
{
    if (!current)
        return CUDA_ERROR_INVALID_CONTEXT;
    *memory = sim_gpu_value(((SimDevice *)current)->gpu, "full") ? 0 : (uintptr_t)malloc(bytes);
    return *memory ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFree_v2(CUdeviceptr memory)
{
    free(host_address(memory));
    return cuCtxSynchronize();
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes)
{
    memcpy(host_address(to), from, bytes);
    return cuCtxSynchronize();
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes)
{
    memcpy(to, host_address(from), bytes);
    return cuCtxSynchronize();
}
