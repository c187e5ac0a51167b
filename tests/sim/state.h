/* The state of a simulated host: a file a value, in /run/host/sim.
 *
 *   gpus, serial          how many GPUs, and what sets their UUIDs apart from other hosts'
 *   cuda.version          as cuDriverGetVersion gives it
 *   cuda.status, nvml.status   what cuInit and nvmlInit return
 *   cuda.fault, nvml.fault     1 hangs in that call, and 2 crashes
 *   context.fault         the same when a context is created
 *   gpuN.status           what NVML returns for its handle; CUDA passes over such a GPU
 *   gpuN.mode, gpuN.errors, gpuN.fabric   its compute mode, uncorrected errors and fabric state
 *   gpuN.pid              a process on it
 *   gpuN.mig              its number of MIG instances
 *   nccl.version          as ncclGetVersion gives it */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SIM_MAX_GPUS = 16, SIM_MAX_INSTANCES = 7, SIM_UUID_BYTES = 41 };

/* `instance` counts from 1; 0 is the whole GPU. */
typedef struct nvmlDevice_st {
    int gpu;
    int instance;
} SimDevice;

static inline int sim_value(const char *key, int fallback)
{
    char text[64];
    snprintf(text, sizeof text, "/run/host/sim/%s", key);
    FILE *file = fopen(text, "re");
    if (!file)
        return fallback;
    int value = fgets(text, sizeof text, file) ? (int)strtol(text, NULL, 10) : fallback;
    fclose(file);
    return value;
}

static inline int sim_gpu_value(int gpu, const char *key)
{
    char name[32];
    snprintf(name, sizeof name, "gpu%d.%s", gpu, key);
    return sim_value(name, 0);
}

static inline void sim_uuid(SimDevice device, char text[SIM_UUID_BYTES])
{
    snprintf(text, SIM_UUID_BYTES, "%s-%02x%02x%04x-5151-4000-8000-000000000000",
             device.instance ? "MIG" : "GPU", (unsigned char)device.gpu,
             (unsigned char)device.instance, (unsigned short)sim_value("serial", 0));
}

static inline void sim_misbehave(const char *key)
{
    while (sim_value(key, 0) == 1)
        sleep(1);
    if (sim_value(key, 0) == 2)
        abort();
}
