/* A simulated libnvidia-ml.so.1. Like the real one, it ignores CUDA_VISIBLE_DEVICES. */
#include "pmix/nvidia.h"
#include "tests/sim/state.h"

static SimDevice handles[SIM_MAX_GPUS][SIM_MAX_INSTANCES + 1];

static nvmlDevice_t handle_of(int gpu, int instance)
{
    handles[gpu][instance] = (SimDevice){gpu, instance};
    return &handles[gpu][instance];
}

nvmlReturn_t nvmlInit_v2(void)
{
    sim_misbehave("nvml.fault");
    return (nvmlReturn_t)sim_value("nvml.status", NVML_SUCCESS);
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned int *count)
{
    *count = (unsigned int)sim_value("gpus", 0);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned int index, nvmlDevice_t *device)
{
    if ((int)index >= sim_value("gpus", 0))
        return NVML_ERROR_INVALID_ARGUMENT;
    *device = handle_of((int)index, 0);
    return (nvmlReturn_t)sim_gpu_value((int)index, "status");
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned int length)
{
    if (length < SIM_UUID_BYTES)
        return NVML_ERROR_INSUFFICIENT_SIZE;
    sim_uuid(*device, uuid);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned int length)
{
    (void)device;
    snprintf(name, length, "Simulated GPU");
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t *pci)
{
    *pci = (nvmlPciInfo_t){.bus = 0xa0 + (unsigned int)device->gpu};
    snprintf(pci->busId, sizeof pci->busId, "00000000:%02X:00.0", pci->bus);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory)
{
    (void)device;
    *memory = (nvmlMemory_t){.total = 80ULL << 30, .free = 80ULL << 30};
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetComputeMode(nvmlDevice_t device, nvmlComputeMode_t *mode)
{
    *mode = (nvmlComputeMode_t)sim_gpu_value(device->gpu, "mode");
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t type,
                                         nvmlEccCounterType_t counter, unsigned long long *count)
{
    *count = (unsigned long long)sim_gpu_value(device->gpu, "errors");
    return type == NVML_MEMORY_ERROR_TYPE_UNCORRECTED && counter == NVML_VOLATILE_ECC
               ? NVML_SUCCESS
               : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetGpuFabricInfo(nvmlDevice_t device, nvmlGpuFabricInfo_t *fabric)
{
    *fabric = (nvmlGpuFabricInfo_t){.state = (unsigned char)sim_gpu_value(device->gpu, "fabric")};
    return fabric->state ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned int *count,
                                                     nvmlProcessInfo_t *processes)
{
    unsigned int pid = (unsigned int)sim_gpu_value(device->gpu, "pid");
    unsigned int room = *count;
    *count = pid != 0;
    if (*count > room)
        return NVML_ERROR_INSUFFICIENT_SIZE;
    if (pid)
        processes[0] = (nvmlProcessInfo_t){.pid = pid, .usedGpuMemory = 512ULL << 20};
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned int *now, unsigned int *pending)
{
    *now = *pending = sim_gpu_value(device->gpu, "mig") > 0;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned int *count)
{
    (void)device;
    *count = SIM_MAX_INSTANCES;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned int index,
                                                 nvmlDevice_t *instance)
{
    if ((int)index >= sim_gpu_value(device->gpu, "mig"))
        return NVML_ERROR_NOT_FOUND;
    *instance = handle_of(device->gpu, (int)index + 1);
    return NVML_SUCCESS;
}
