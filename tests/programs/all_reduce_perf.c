/* An MPI program that picks its devices as nccl-tests does, and fails as it and NCCL would. Its
 * all-reduce is MPI's own, so it runs on the simulated driver as well as on a real one. */
#include "pmix/nvidia.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NAME_BYTES = 65 };

static char host[NAME_BYTES];
static int rank;
static int size;

static _Noreturn void fail(const char *library, const char *cause)
{
    printf("%s: Test %s failure all_reduce_perf.c '%s'\n", host, library, cause);
    fflush(stdout);
    MPI_Abort(MPI_COMM_WORLD, 2);
    exit(2);
}

/* The lower ranks whose `own` bytes are equal to this rank's. */
static int count_equals(const void *own, int bytes)
{
    char *all = calloc((size_t)size, (size_t)bytes);
    int equals = 0;
    MPI_Allgather(own, bytes, MPI_BYTE, all, bytes, MPI_BYTE, MPI_COMM_WORLD);
    for (int other = 0; other < rank; other++)
        equals += memcmp(all + (ptrdiff_t)other * bytes, own, (size_t)bytes) == 0;
    free(all);
    return equals;
}

static int gpus_per_process(int argc, char **argv)
{
    int count = 1;
    for (int i = 1; i + 1 < argc; i++)
        if (strcmp(argv[i], "-g") == 0 || strcmp(argv[i], "-t") == 0)
            count *= (int)strtol(argv[i + 1], NULL, 10);
    return count;
}

static void take_device(void *cuda, int ordinal)
{
    CUdevice device;
    CUuuid uuid;
    if (LOOK_UP(cuda, cuDeviceGet)(&device, ordinal) != CUDA_SUCCESS)
        fail("CUDA", "invalid device ordinal");
    LOOK_UP(cuda, cuDeviceGetUuid_v2)(&uuid, device);
    if (count_equals(&uuid, sizeof uuid) > 0)
        fail("NCCL", "invalid usage / Duplicate GPU detected");
    printf("#  Rank %d on %s device %d\n", rank, host, ordinal);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    gethostname(host, sizeof host - 1);
    void *cuda = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!cuda || LOOK_UP(cuda, cuInit)(0) != CUDA_SUCCESS)
        fail("CUDA", "no usable CUDA driver or device");

    int count = gpus_per_process(argc, argv);
    int local_rank = count_equals(host, sizeof host);
    const char *chosen = getenv("NCCL_TESTS_DEVICE");
    int first = chosen ? (int)strtol(chosen, NULL, 10) : local_rank * count;
    for (int i = 0; i < count; i++)
        take_device(cuda, first + i);

    int sum = 0;
    MPI_Allreduce(&(int){rank + 1}, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (sum != size * (size + 1) / 2)
        fail("MPI", "wrong sum");
    if (rank == 0)
        printf("# All-reduce over %d ranks: OK\n", size);
    MPI_Finalize();
    return 0;
}
