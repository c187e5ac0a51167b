/* The health of every GPU, hidden ones too: NCCL walks them all through NVML. */
#include "pmix/nvidia.h"
#include "pmix/probe/probe.h"

#include <dlfcn.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_PROCESSES = 256 };

static void *nvml;

/* A function that an older driver lacks answers like one that the GPU does not support. */
#define CALL(function, ...)                                                                        \
    (LOOK_UP(nvml, function) ? LOOK_UP(nvml, function)(__VA_ARGS__) : NVML_ERROR_NOT_SUPPORTED)
#define ANSWERS(function, ...) (CALL(function, __VA_ARGS__) == NVML_SUCCESS)

static const char *owner_of(unsigned int pid)
{
    char path[32];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%u", pid);
    const struct passwd *user = stat(path, &status) == 0 ? getpwuid(status.st_uid) : NULL;
    return user ? user->pw_name : "";
}

static void sense_processes(FILE *out, nvmlDevice_t device, long gpu)
{
    nvmlProcessInfo_t processes[MAX_PROCESSES];
    unsigned int count = MAX_PROCESSES;
    if (!ANSWERS(nvmlDeviceGetComputeRunningProcesses_v3, device, &count, processes))
        return;
    for (const nvmlProcessInfo_t *process = processes; process < processes + count; process++)
        RECORD(out, Process, .gpu = gpu, .pid = process->pid, .user = owner_of(process->pid),
               .command = first_line("/proc/%u/comm", process->pid),
               .memory = (long)process->usedGpuMemory);
}

static void sense_instances(FILE *out, nvmlDevice_t device, long gpu)
{
    unsigned int count = 0;
    CALL(nvmlDeviceGetMaxMigDeviceCount, device, &count);
    for (unsigned int i = 0; i < count; i++) {
        nvmlDevice_t instance;
        char uuid[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
        if (ANSWERS(nvmlDeviceGetMigDeviceHandleByIndex, device, i, &instance) &&
            ANSWERS(nvmlDeviceGetUUID, instance, uuid, sizeof uuid))
            RECORD(out, Mig, .gpu = gpu, .uuid = uuid);
    }
}

static void read_health(nvmlDevice_t device, GpuFact *gpu)
{
    nvmlMemory_t memory;
    nvmlComputeMode_t mode;
    nvmlGpuFabricInfo_t fabric;
    unsigned int mig;
    unsigned long long errors;
    if (ANSWERS(nvmlDeviceGetMemoryInfo, device, &memory))
        gpu->memory = (long)memory.total;
    if (ANSWERS(nvmlDeviceGetComputeMode, device, &mode))
        gpu->compute_mode = mode;
    if (ANSWERS(nvmlDeviceGetMigMode, device, &mig, &(unsigned int){0}))
        gpu->mig = mig == NVML_DEVICE_MIG_ENABLE;
    if (ANSWERS(nvmlDeviceGetTotalEccErrors, device, NVML_MEMORY_ERROR_TYPE_UNCORRECTED,
                NVML_VOLATILE_ECC, &errors))
        gpu->uncorrected_errors = (long)errors;
    if (ANSWERS(nvmlDeviceGetGpuFabricInfo, device, &fabric) &&
        fabric.state != NVML_GPU_FABRIC_STATE_NOT_SUPPORTED)
        gpu->fabric_ready =
            fabric.state == NVML_GPU_FABRIC_STATE_COMPLETED && fabric.status == NVML_SUCCESS;
}

static const char *pci_attribute(const nvmlPciInfo_t *pci, const char *name)
{
    return first_line("/sys/bus/pci/devices/%04x:%02x:%02x.0/%s", pci->domain, pci->bus,
                      pci->device, name);
}

static void sense_gpu(FILE *out, unsigned int index)
{
    char uuid[NVML_DEVICE_UUID_V2_BUFFER_SIZE] = "";
    char model[NVML_DEVICE_NAME_V2_BUFFER_SIZE] = "";
    char iommu[32] = "";
    GpuFact gpu = {.index = index, .uuid = uuid, .model = model, .iommu = iommu};
    gpu.memory = gpu.compute_mode = gpu.uncorrected_errors = gpu.fabric_ready = UNKNOWN;
    nvmlDevice_t device;
    nvmlPciInfo_t pci;
    gpu.status = CALL(nvmlDeviceGetHandleByIndex_v2, index, &device);
    if (gpu.status == NVML_SUCCESS) {
        CALL(nvmlDeviceGetUUID, device, uuid, sizeof uuid);
        CALL(nvmlDeviceGetName, device, model, sizeof model);
        read_health(device, &gpu);
        sense_processes(out, device, index);
        if (gpu.mig)
            sense_instances(out, device, index);
        if (ANSWERS(nvmlDeviceGetPciInfo_v3, device, &pci)) {
            snprintf(iommu, sizeof iommu, "%s", pci_attribute(&pci, "iommu_group/type"));
            gpu.near_cpus = pci_attribute(&pci, "local_cpulist");
        }
    }
    record_write(out, FACT_Gpu, &gpu);
}

void sense_nvml(FILE *out, const void *unused)
{
    (void)unused;
    nvml = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    if (!nvml)
        return;
    nvmlReturn_t status = LOOK_UP(nvml, nvmlInit_v2)();
    RECORD(out, Nvml, .path = library_path(nvml), .status = status);
    unsigned int count;
    if (status == NVML_SUCCESS && ANSWERS(nvmlDeviceGetCount_v2, &count))
        for (unsigned int index = 0; index < count; index++)
            sense_gpu(out, index);
}
