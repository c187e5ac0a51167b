/* An all-reduce with real CUDA and real NCCL, a rank on each device, as applications do it. */
#include <cuda_runtime_api.h>
#include <mpi.h>
#include <nccl.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(call) require((int)(call), #call)

static void require(int status, const char *call)
{
    if (status == 0)
        return;
    fprintf(stderr, "%s gave %d\n", call, status);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char **argv)
{
    int rank;
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const char *local_rank = getenv("OMPI_COMM_WORLD_LOCAL_RANK");
    REQUIRE(cudaSetDevice(local_rank ? (int)strtol(local_rank, NULL, 10) : 0));

    ncclUniqueId id;
    ncclComm_t communicator;
    if (rank == 0)
        REQUIRE(ncclGetUniqueId(&id));
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
    REQUIRE(ncclCommInitRank(&communicator, size, id, rank));

    int value = rank + 1;
    void *on_device;
    REQUIRE(cudaMalloc(&on_device, sizeof value));
    REQUIRE(cudaMemcpy(on_device, &value, sizeof value, cudaMemcpyHostToDevice));
    REQUIRE(ncclAllReduce(on_device, on_device, 1, ncclInt, ncclSum, communicator, NULL));
    REQUIRE(cudaMemcpy(&value, on_device, sizeof value, cudaMemcpyDeviceToHost));
    printf("%d\n", value);
    ncclCommDestroy(communicator);
    MPI_Finalize();
    return 0;
}
