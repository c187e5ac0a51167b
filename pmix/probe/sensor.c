#include "pmix/probe/probe.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static _Noreturn void run_sensor(int pipe, SensorFunction *function, const void *argument)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* A child stuck in the driver cannot be killed, and must not hold mpirun's pipes open. */
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    FILE *out = fdopen(pipe, "w");
    setlinebuf(out);
    function(out, argument);
    /* The end mark, since a real driver can take longer to unload than to answer. */
    fputc('\0', out);
    fflush(out);
    _exit(0);
}

Sensor sensor_start(const char *name, SensorFunction *function, const void *argument)
{
    int ends[2];
    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0) {
        perror("gpirun-probe: cannot start a sensor");
        exit(1);
    }
    if (pid == 0)
        run_sensor(ends[1], function, argument);
    close(ends[1]);
    return (Sensor){name, pid, ends[0]};
}

/* Returns how the sensor failed, or NULL. */
static const char *read_answer(int pipe, int64_t deadline_ms, FILE *answer)
{
    for (;;) {
        int64_t left = deadline_ms - now_ms();
        if (poll(&(struct pollfd){.fd = pipe, .events = POLLIN}, 1, left > 0 ? (int)left : 0) == 0)
            return "hung";
        char block[BUFSIZ];
        ssize_t size = read(pipe, block, sizeof block);
        if (size <= 0)
            return "crashed";
        fwrite(block, 1, (size_t)size, answer);
        if (block[size - 1] == '\0')
            return NULL;
    }
}

void sensor_finish(Sensor sensor, int64_t deadline_ms, FILE *out)
{
    char *text;
    size_t size;
    FILE *answer = open_memstream(&text, &size);
    const char *failure = read_answer(sensor.pipe, deadline_ms, answer);
    fclose(answer);
    close(sensor.pipe);
    const char *last_line_end = strrchr(text, '\n');
    if (last_line_end)
        fwrite(text, 1, (size_t)(last_line_end + 1 - text), out);
    free(text);
    if (failure) {
        kill(sensor.pid, SIGKILL);
        RECORD(out, Silence, .sensor = sensor.name, .outcome = failure);
    }
}
