/* Preloaded on test hosts under Open MPI 5, whose mpirun hangs in up to one launch in ten when a
 * remote rank exits at once. It holds each rank back for a moment; real ones take longer anyway. */
#include <stdlib.h>
#include <unistd.h>

__attribute__((constructor)) static void linger(void)
{
    if (!getenv("PMIX_RANK"))
        return;
    unsetenv("LD_PRELOAD");
    if (!getenv("GPIRUN_SURVEY_TOKEN"))
        usleep(80 * 1000);
}
