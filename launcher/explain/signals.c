#include "launcher/explain/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const int PASSED_ON[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGABRT,  SIGUSR1, SIGUSR2, SIGALRM,
                                SIGTERM, SIGCONT, SIGTSTP, SIGWINCH, SIGURG,  SIGXCPU, SIGPWR};

static pid_t child;
static int child_fd = -1;
static bool shares_group;
static volatile sig_atomic_t interrupted;
static volatile sig_atomic_t asked_to_stop;

static void pass_on(int number, siginfo_t *info, void *context G_GNUC_UNUSED)
{
    int saved = errno;
    /* A terminal signals the whole group, and mpirun takes a second Ctrl-C for "do not clean up".
     * Its hang-up, though, goes to the session's leader alone. */
    bool has_it = shares_group && info->si_code == SI_KERNEL && number != SIGALRM &&
                  !(number == SIGHUP && getsid(0) == getpid());
    if (!has_it)
        kill(child, number);
    if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT)
        interrupted = true;
    if (number == SIGTSTP || number == SIGCONT)
        asked_to_stop = number == SIGTSTP;
    errno = saved;
}

static void note_child(int number G_GNUC_UNUSED)
{
    int saved = errno;
    eventfd_write(child_fd, 1);
    errno = saved;
}

static void handle_all(const struct sigaction *action)
{
    for (size_t i = 0; i < G_N_ELEMENTS(PASSED_ON); i++)
        sigaction(PASSED_ON[i], action, NULL);
}

static bool has_terminal(void)
{
    int fd = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return fd >= 0 && close(fd) == 0;
}

pid_t signals_fork(void)
{
    /* With a terminal, mpirun must stay in its foreground group to read it. Without one, a group of
     * its own keeps a signal to gpirun's group from reaching it twice. */
    shares_group = has_terminal();
    if ((child_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return -1;
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = note_child}, NULL);
    pid_t parent = getpid();
    child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            raise(SIGKILL);
        if (!shares_group)
            setpgid(0, 0);
    } else if (child > 0) {
        handle_all(&(struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO});
        signal(SIGPIPE, SIG_IGN);
        sigemptyset(&mask);
    }
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return child;
}

bool signals_child_ended(void)
{
    eventfd_t changes;
    eventfd_read(child_fd, &changes);
    siginfo_t info = {0};
    if (asked_to_stop && waitid(P_PID, (id_t)child, &info, WSTOPPED | WNOHANG) == 0 && info.si_pid)
        raise(SIGSTOP);
    /* It stays unreaped, so that no other process can get its id while signals go to it. */
    info.si_pid = 0;
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

int signals_child_fd(void)
{
    return child_fd;
}

bool signals_interrupted(void)
{
    return interrupted;
}

int signals_reap(void)
{
    /* A signal that comes now has missed the job, and must not replace its status. */
    handle_all(&(struct sigaction){.sa_handler = SIG_IGN});
    signal(SIGCHLD, SIG_DFL);
    int status = 0;
    waitpid(child, &status, 0);
    return status;
}
