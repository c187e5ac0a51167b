#include "launcher/explain/explain.h"

#include "launcher/explain/diagnose.h"
#include "launcher/explain/log.h"
#include "launcher/explain/topics.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define STDIN_WORD "-"

static int refuse(Report *report, const char *headline)
{
    report_add(report, CODE_BAD_USAGE, SEVERITY_ERROR, "%s", headline)->fix =
        "give --explain log files, or one diagnostic code, NCCL result or CUDA error";
    report_print(report, stderr);
    return EXIT_REFUSED;
}

/* Returns 0 or an errno. */
static int read_log(Log *log, const char *path)
{
    bool is_stdin = g_str_equal(path, STDIN_WORD);
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    if (isatty(fd))
        fputs("gpirun: paste the job's output, then press Ctrl-D\n", stderr);
    log_end(log, is_stdin ? "stdin" : path);
    ssize_t count;
    while ((count = read(fd, log_space(log), LOG_PIECE_BYTES)) > 0)
        log_take(log, (size_t)count);
    int cause = count < 0 ? errno : 0;
    if (!is_stdin)
        close(fd);
    return cause;
}

static int explain_logs(const GPtrArray *paths, Report *report)
{
    Matcher *matcher = matcher_new();
    Log *log = log_new(matcher, NULL);
    FOR_EACH (const char, path, paths) {
        int cause = read_log(log, path);
        if (cause)
            return refuse(report, pool_printf("cannot read %s: %s", path, g_strerror(cause)));
    }
    log_end(log, NULL);
    diagnosis_print(diagnose(matcher->tally, NULL, report), matcher->tally, stdout);
    return 0;
}

static int explain_word(const char *word, Report *report)
{
    g_autoptr(GError) error = NULL;
    const GPtrArray *topics = topics_find(word, &error);
    if (!topics)
        return refuse(report, pool_printf("there is no such file, and %s", error->message));
    topics_print(topics, report->json, stdout);
    return 0;
}

/* A file outranks a code of the same name, and a folder does not. */
static bool names_log(const char *word)
{
    return g_str_equal(word, STDIN_WORD) || strpbrk(word, "/.") ||
           (g_file_test(word, G_FILE_TEST_EXISTS) && !g_file_test(word, G_FILE_TEST_IS_DIR));
}

int explain_main(const Request *request, Report *report)
{
    /* A launch would take a lone "-" for an option, and all after the first file for arguments. */
    GPtrArray *line = pool_list();
    FOR_EACH (const char, word, request->words)
        list_add(line, g_str_equal(word, STDIN_WORD) ? "/dev/stdin" : word);
    g_autoptr(GError) error = NULL;
    const Segment *segment = cmdline_parse(line, ORTE, &error).segments->pdata[0];
    if (error)
        return refuse(report, error->message);
    GPtrArray *words = pool_list();
    FOR_EACH (const char, word, segment->argv) {
        if (g_str_equal(word, "--json") && !segment->after_dashes)
            report->json = true;
        else
            list_add(words, g_str_equal(word, "/dev/stdin") ? STDIN_WORD : word);
    }
    if (words->len == 0)
        list_add(words, STDIN_WORD);
    int status = words->len == 1 && !names_log(words->pdata[0])
                     ? explain_word(words->pdata[0], report)
                     : explain_logs(words, report);
    return fflush(stdout) == 0 ? status : EXIT_REFUSED;
}
