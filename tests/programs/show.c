/* show [NAME...]: prints the rank, the host and each variable's value ("-" if unset), on one line.
 * The name "cpus" stands for the CPUs that the process may run on. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static void print_cpus(void)
{
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    const char *separator = " ";
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &cpus)) {
            printf("%s%zu", separator, cpu);
            separator = ",";
        }
    }
}

static const char *value_of(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "-";
}

int main(int argc, char **argv)
{
    struct utsname system;
    uname(&system);
    printf("%s %s", value_of("OMPI_COMM_WORLD_RANK"), system.nodename);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "cpus") == 0)
            print_cpus();
        else
            printf(" %s", value_of(argv[i]));
    }
    putchar('\n');
    return 0;
}
