/* Preloaded, so that mpirun can bind ranks to the CPUs of a synthetic topology. */
#include <sched.h>
#include <string.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
int sched_setaffinity(pid_t pid, size_t size, const cpu_set_t *cpus)
{
    (void)pid, (void)size, (void)cpus;
    return 0;
}

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *cpus)
{
    (void)pid;
    memset(cpus, 0xff, size);
    return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
