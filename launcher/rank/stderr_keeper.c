#include "launcher/rank/stderr_keeper.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { UNUSUAL_FD = 211, STACK_BYTES = 1 << 16 };

static int keep(void *rank)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    prctl(PR_SET_NAME, "gpirun-stderr");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);
    while (getppid() == *(const pid_t *)rank)
        pause();
    _exit(0);
}

bool stderr_keeper_start(char *path, size_t size)
{
    static _Alignas(16) char stack[STACK_BYTES];
    struct stat status;
    if (fstat(STDERR_FILENO, &status) != 0 || !(S_ISFIFO(status.st_mode) || isatty(STDERR_FILENO)))
        return false;
    int fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, UNUSUAL_FD);
    pid_t rank = getpid();
    /* Unlike a fork, a child with no exit signal is invisible to the program's wait(). */
    pid_t keeper = fd < 0 ? -1 : clone(keep, stack + sizeof stack, 0, &rank);
    snprintf(path, size, "/proc/%d/fd/%d", keeper, fd);
    return keeper > 0;
}
