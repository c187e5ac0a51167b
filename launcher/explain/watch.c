#include "launcher/explain/watch.h"

#include "launcher/explain/diagnose.h"
#include "launcher/explain/log.h"
#include "launcher/explain/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TAPS = 2, PATIENCE_MS = 1000, SIGNALLED = 128 };

/* A pipe between mpirun and one of gpirun's own streams. */
typedef struct {
    int stream;
    int ends[2]; /* -1 when closed */
    Log *log;
    bool in_mid_line;
} Tap;

static bool streams_are_one(void)
{
    struct stat out;
    struct stat err;
    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
           out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

static void close_end(Tap *tap, int end)
{
    if (tap->ends[end] >= 0)
        close(tap->ends[end]);
    tap->ends[end] = -1;
}

/* A reader that has stalled must not keep an interrupted job from ending. */
static bool await_reader(int stream)
{
    bool is_over = signals_interrupted() && signals_child_ended();
    return poll(&(struct pollfd){stream, POLLOUT, 0}, 1, PATIENCE_MS) != 0 || !is_over;
}

/* False if nobody reads any more. What a full disk refuses is lost, as it is under mpirun. */
static bool write_all(int stream, const char *bytes, size_t count)
{
    while (count > 0) {
        bool is_careful = signals_interrupted();
        if (is_careful && !await_reader(stream))
            return false;
        if (is_careful && poll(&(struct pollfd){stream, POLLOUT, 0}, 1, 0) <= 0)
            continue;
        ssize_t written = write(stream, bytes, is_careful ? MIN(count, PIPE_BUF) : count);
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return errno != EPIPE;
        if (written < 0 && errno == EAGAIN)
            await_reader(stream);
        bytes += MAX(written, 0);
        count -= (size_t)MAX(written, 0);
    }
    return true;
}

/* Returns how many bytes it moved. Closing the pipe hands a reader's departure on to mpirun. */
static size_t relay(Tap *tap)
{
    char *bytes = log_space(tap->log);
    ssize_t count = read(tap->ends[0], bytes, LOG_PIECE_BYTES);
    if (count <= 0) {
        if (count == 0 || errno != EINTR)
            close_end(tap, 0);
        return 0;
    }
    if (!write_all(tap->stream, bytes, (size_t)count))
        close_end(tap, 0);
    tap->in_mid_line = bytes[count - 1] != '\n';
    log_take(tap->log, (size_t)count);
    return (size_t)count;
}

/* A process that outlives mpirun may hold the pipe, so this does not wait for its end. */
static void drain(Tap *tap)
{
    int waiting = 0;
    if (tap->ends[0] >= 0)
        ioctl(tap->ends[0], FIONREAD, &waiting);
    while (waiting > 0 && tap->ends[0] >= 0)
        waiting -= (int)relay(tap);
    close_end(tap, 0);
    log_end(tap->log, NULL);
}

static void relay_until_end(Tap *taps)
{
    for (bool has_news = true; !has_news || !signals_child_ended();) {
        struct pollfd ready[] = {{taps[0].ends[0], POLLIN, 0},
                                 {taps[1].ends[0], POLLIN, 0},
                                 {signals_child_fd(), POLLIN, 0}};
        poll(ready, G_N_ELEMENTS(ready), -1);
        for (int i = 0; i < TAPS; i++)
            if (ready[i].revents)
                relay(&taps[i]);
        /* Once interrupted, a write may have taken the news. */
        has_news = ready[TAPS].revents || signals_interrupted();
    }
    for (int i = 0; i < TAPS; i++)
        drain(&taps[i]);
}

/* mpirun exits with 128 plus the signal that ended a rank, and 4.1 may lose its notice of that. */
static void add_status(Log *log, int wait_status)
{
    int number = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) - SIGNALLED : 0;
    if (number <= 0 || number >= NSIG || signals_interrupted())
        return;
    log_end(log, "status");
    int length = g_snprintf(log_space(log), LOG_PIECE_BYTES,
                            "mpirun exited with %d, which stands for signal %d (%s)",
                            SIGNALLED + number, number, g_strsignal(number));
    log_take(log, (size_t)length);
    log_end(log, NULL);
}

static void explain_failure(const Tally *tally, const Foreknowledge *known, bool in_mid_line)
{
    const Report *report = diagnose(tally, known, known->report);
    /* Someone who ended the job knows why it ended, and may be reading no more. */
    if (signals_interrupted() &&
        (report->diagnostics->len == 0 || !await_reader(STDERR_FILENO) ||
         ((const Diagnostic *)report->diagnostics->pdata[0])->code == CODE_JOB_ABORTED))
        return;
    if (in_mid_line)
        fputc('\n', stderr);
    diagnosis_print(report, tally, stderr);
}

int watch_job(Start *start, const void *data, const Foreknowledge *known)
{
    /* One pipe for both keeps their order. */
    bool is_one = streams_are_one();
    Tap taps[TAPS] = {{.stream = STDERR_FILENO, .ends = {-1, -1}},
                      {.stream = STDOUT_FILENO, .ends = {-1, -1}}};
    if (pipe2(taps[0].ends, O_CLOEXEC) != 0 || (!is_one && pipe2(taps[1].ends, O_CLOEXEC) != 0))
        return -1;
    fflush(NULL);
    pid_t child = signals_fork();
    if (child < 0)
        return -1;
    if (child == 0) {
        dup2(taps[0].ends[1], STDERR_FILENO);
        dup2(taps[!is_one].ends[1], STDOUT_FILENO);
        _exit(start(data));
    }
    close(STDIN_FILENO);
    Matcher *matcher = matcher_new();
    taps[0].log = log_new(matcher, is_one ? "output" : "stderr");
    taps[1].log = log_new(matcher, "stdout");
    for (int i = 0; i < TAPS; i++)
        close_end(&taps[i], 1);
    relay_until_end(taps);
    int status = signals_reap();
    add_status(taps[0].log, status);
    if (status != 0)
        explain_failure(matcher->tally, known, taps[0].in_mid_line);
    return status;
}

int watch_end_as(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    /* A core of gpirun would overwrite mpirun's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(WTERMSIG(wait_status), SIG_DFL);
    raise(WTERMSIG(wait_status));
    return SIGNALLED + WTERMSIG(wait_status);
}
