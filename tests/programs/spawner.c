/* spawner [WORKERS]: prints each rank's MPI_APPNUM and host, then has MPI_Comm_spawn start workers,
 * which print their host and NCCL_SHARED. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

int main(int argc, char **argv)
{
    struct utsname system;
    MPI_Comm others;
    int rank;
    int *app;
    uname(&system);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &app, &(int){0});
    MPI_Comm_get_parent(&others);
    const char *shared = getenv("NCCL_SHARED");
    if (others != MPI_COMM_NULL)
        printf("worker %s %s\n", system.nodename, shared ? shared : "-");
    else
        printf("%d %s app %d\n", rank, system.nodename, *app);
    if (argc > 1)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, (int)strtol(argv[1], NULL, 10), MPI_INFO_NULL, 0,
                       MPI_COMM_WORLD, &others, MPI_ERRCODES_IGNORE);
    if (others != MPI_COMM_NULL)
        MPI_Comm_disconnect(&others);
    MPI_Finalize();
    return 0;
}
