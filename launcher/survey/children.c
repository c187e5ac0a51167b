#include "launcher/survey/children.h"

#include <ftw.h>
#include <glib-unix.h>
#include <glob.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

enum { TICK_MS = 250, MOST_OUTPUT_BYTES = 1 << 29, STOP_REQUESTS = 4 };
static const double STOP_SECONDS = 0.5;

static void (*interrupt_cleanup)(void);

void children_on_interrupt(void (*cleanup)(void))
{
    interrupt_cleanup = cleanup;
}

static void enter_own_session(void *unused G_GNUC_UNUSED)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

Child *child_start(const char *path, const GPtrArray *argv, char **env, int input)
{
    Child *child = pool_new(Child);
    *child = (Child){.pipes = {-1, -1}, .out = pool_string(), .err = pool_string()};
    GPtrArray *words = list_of(path);
    list_extend(words, argv);
    g_autoptr(GError) error = NULL;
    child->ended = !g_spawn_async_with_pipes_and_fds(
        NULL, (const char *const *)list_to_argv(words), (const char *const *)env,
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH | G_SPAWN_FILE_AND_ARGV_ZERO |
            G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_CLOEXEC_PIPES,
        enter_own_session, NULL, input, -1, -1, NULL, NULL, 0, &child->pid, NULL, &child->pipes[0],
        &child->pipes[1], &error);
    if (error)
        g_string_assign(child->err, error->message);
    for (int i = 0; i < 2 && !error; i++)
        g_unix_set_fd_nonblocking(child->pipes[i], true, NULL);
    return child;
}

static void drain(int *pipe, GString *text, bool for_good)
{
    char block[1 << 16];
    ssize_t size = -1;
    while (*pipe >= 0 && text->len < MOST_OUTPUT_BYTES &&
           (size = read(*pipe, block, sizeof block)) > 0)
        g_string_append_len(text, block, size);
    if (*pipe >= 0 && (size >= 0 || for_good)) {
        close(*pipe);
        *pipe = -1;
    }
}

/* A child has ended when it exits, even if something that it started still holds its pipes. */
static void collect(Child *child)
{
    int status = 0;
    if (!child->ended &&
        (child->inherited ? kill(child->pid, 0) : waitpid(child->pid, &status, WNOHANG)) != 0) {
        child->ended = true;
        child->succeeded = status == 0;
    }
    drain(&child->pipes[0], child->out, child->ended);
    drain(&child->pipes[1], child->err, child->ended);
}

static bool collect_all(const GPtrArray *children)
{
    bool all_ended = true;
    FOR_EACH (Child, child, children) {
        collect(child);
        all_ended &= child->ended;
    }
    return all_ended;
}

/* Returns the signal that came, or 0. */
static int sleep_until_event(const GPtrArray *children, int signals, gint64 deadline)
{
    g_autofree struct pollfd *watched = g_new(struct pollfd, 2 * children->len + 1);
    nfds_t count = 0;
    watched[count++] = (struct pollfd){signals, POLLIN, 0};
    FOR_EACH (const Child, child, children)
        for (int i = 0; i < 2; i++)
            watched[count++] = (struct pollfd){child->pipes[i], POLLIN, 0};
    poll(watched, count, (int)CLAMP((deadline - g_get_monotonic_time()) / 1000 + 1, 0, TICK_MS));
    struct signalfd_siginfo info;
    return read(signals, &info, sizeof info) > 0 && info.ssi_signo != SIGCHLD ? (int)info.ssi_signo
                                                                              : 0;
}

/* A signal that the caller ignores, as under nohup, stays ignored. */
static sigset_t signals_to_watch(bool interruptible)
{
    static const int ENDING[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    for (size_t i = 0; interruptible && i < G_N_ELEMENTS(ENDING); i++) {
        struct sigaction action;
        if (sigaction(ENDING[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, ENDING[i]);
    }
    return set;
}

typedef struct {
    const GPtrArray *children;
    gint64 deadline;
    Watcher *watcher;
    void *data;
} Wait;

/* Returns 0 when done, -1 at the deadline, or a signal. Leaves the watched signals blocked. */
static int wait_for(Wait wait, bool interruptible, sigset_t *earlier_mask)
{
    sigset_t watched = signals_to_watch(interruptible);
    sigprocmask(SIG_BLOCK, &watched, earlier_mask);
    int signals = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
    int result = 0;
    while (result == 0) {
        bool all_ended = collect_all(wait.children);
        if ((wait.watcher && wait.watcher(wait.data)) || all_ended)
            break;
        result = g_get_monotonic_time() >= wait.deadline
                     ? -1
                     : sleep_until_event(wait.children, signals, wait.deadline);
    }
    close(signals);
    return result;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
    return remove(path);
}

static void remove_litter(const char *pattern)
{
    const int most_open_folders = 8;
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        nftw(found.gl_pathv[i], remove_entry, most_open_folders, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
        rmdir(dirname(found.gl_pathv[i]));
    }
    globfree(&found);
}

/* mpirun puts each ssh in a process group of its own, so only the session holds them all. */
static void kill_sessions(const GPtrArray *children)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        pid_t session = pid > 0 ? getsid(pid) : -1;
        FOR_EACH (const Child, child, children)
            if (session > 0 && session == child->pid)
                kill(pid, SIGKILL);
    }
}

static bool end_within(const GPtrArray *children, double seconds)
{
    return wait_for((Wait){children, seconds_from_now(seconds), NULL, NULL}, false, NULL) == 0;
}

void children_stop(const GPtrArray *children)
{
    sigset_t mask;
    sigprocmask(SIG_SETMASK, NULL, &mask);
    /* Asked again and again, mpirun stops waiting for lost hosts. */
    for (int request = 0; request < STOP_REQUESTS; request++) {
        FOR_EACH (const Child, child, children)
            if (!child->ended)
                kill(child->pid, SIGTERM);
        if (end_within(children, STOP_SECONDS))
            break;
    }
    kill_sessions(children);
    end_within(children, STOP_SECONDS);
    FOR_EACH (const Child, child, children)
        if (child->litter)
            remove_litter(child->litter);
    sigprocmask(SIG_SETMASK, &mask, NULL);
}

static void wind_up(const GPtrArray *children)
{
    void (*cleanup)(void) = interrupt_cleanup;
    interrupt_cleanup = NULL;
    children_stop(children);
    if (cleanup)
        cleanup();
}

/* gpirun cannot act on SIGKILL, and the one SIGTERM that its children then get does not always end
 * Open MPI 5. So for the length of a wait, a copy of gpirun stands by to wind up in its place. */
static pid_t start_heir(const GPtrArray *children)
{
    pid_t parent = getpid();
    pid_t heir = fork();
    if (heir != 0)
        return heir;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    while (getppid() == parent)
        sigwaitinfo(&all, NULL);
    FOR_EACH (Child, child, children)
        child->inherited = true;
    wind_up(children);
    _exit(0);
}

bool children_wait(const GPtrArray *children, gint64 deadline, Watcher *watcher, void *data)
{
    sigset_t mask;
    pid_t heir = start_heir(children);
    int result = wait_for((Wait){children, deadline, watcher, data}, true, &mask);
    if (result > 0)
        wind_up(children);
    if (heir > 0 && kill(heir, SIGKILL) == 0)
        waitpid(heir, NULL, 0);
    if (result > 0)
        raise(result);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return result == 0;
}

void children_finish(const GPtrArray *children, gint64 deadline)
{
    if (!children_wait(children, deadline, NULL, NULL))
        children_stop(children);
}

const Child *child_run(const GPtrArray *argv, double seconds)
{
    Child *child = child_start(argv->pdata[0], argv, NULL, -1);
    children_finish(list_of(child), seconds_from_now(seconds));
    return child;
}

char *child_next_line(const GString *output, gsize *taken)
{
    const char *line = output->str + *taken;
    const char *end = memchr(line, '\n', output->len - *taken);
    if (!end)
        return NULL;
    *taken += (gsize)(end + 1 - line);
    return pool_prefix(line, (gsize)(end - line));
}
