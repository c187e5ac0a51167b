#include "launcher/survey/attempt.h"

#include "config/input.h"
#include "config/ranges.h"
#include "launcher/survey/children.h"
#include "launcher/survey/node.h"
#include "launcher/survey/probe_job.h"
#include "launcher/survey/questions.h"

#include <unistd.h>

enum { FAREWELL_SECONDS = 2, HOST_COLUMNS = 32 };

static const char *const STAGE_WORDS[STAGES] = {"", "joined", "done", "failed", "absent"};

static GPtrArray *leaving;

typedef struct {
    const GPtrArray *hosts;
    const char *mark;
    const char *last_line; /* of the last record */
    const Child *child;
    gsize stderr_read;
    Stage *stages;
    bool has_failed;
    GString *said;
    gint64 start;
    gint64 seconds_shown;
} Progress;

static void read_stage(Progress *progress, const char *line)
{
    const char *marked = strstr(line, progress->mark);
    const GPtrArray *words = pool_split(marked, " \r");
    int rank;
    if (words->len == 3 && input_count(words->pdata[2], (int)progress->hosts->len - 1, &rank)) {
        for (Stage stage = progress->stages[rank]; stage < STAGES; stage++)
            if (g_str_equal(words->pdata[1], STAGE_WORDS[stage]))
                progress->stages[rank] = stage;
        progress->has_failed |= progress->stages[rank] >= STAGE_FAILED;
    } else {
        g_string_append_printf(progress->said, "%s\n", line);
    }
}

static GPtrArray *hosts_at(const Progress *progress, Stage stage)
{
    GPtrArray *hosts = pool_list();
    for (guint i = 0; i < progress->hosts->len; i++)
        if (progress->stages[i] == stage)
            list_add(hosts, progress->hosts->pdata[i]);
    return hosts;
}

static void show_waiting(Progress *progress)
{
    gint64 seconds = (g_get_monotonic_time() - progress->start) / G_USEC_PER_SEC;
    if (seconds == progress->seconds_shown || tcgetpgrp(STDERR_FILENO) != getpgrp())
        return;
    progress->seconds_shown = seconds;
    const GPtrArray *silent = hosts_at(progress, STAGE_SILENT);
    const GPtrArray *hosts = silent->len ? silent : hosts_at(progress, STAGE_JOINED);
    fprintf(stderr, "\rgpirun: %d s: waiting for %s on %.*s\033[K", (int)seconds,
            silent->len ? "the probe to start" : "the GPU driver", HOST_COLUMNS,
            ranges_summary(host_names(hosts)));
}

static bool has_last_record(const Progress *progress)
{
    const GString *out = progress->child->out;
    gsize tail = MIN(out->len, BUFSIZ);
    const char *found =
        memmem(out->str + out->len - tail, tail, progress->last_line, strlen(progress->last_line));
    return found && strchr(found, '\n');
}

/* Open MPI 5 may hang rather than abort when a probe fails, so that is not waited for. */
static bool watch(void *data)
{
    Progress *progress = data;
    for (const char *line; (line = child_next_line(progress->child->err, &progress->stderr_read));)
        read_stage(progress, line);
    show_waiting(progress);
    return progress->has_failed || has_last_record(progress);
}

void attempt_finish(void)
{
    if (leaving)
        children_finish(leaving, seconds_from_now(FAREWELL_SECONDS));
    leaving = NULL;
}

static bool run(Progress *progress, const ProbeJob *job, gint64 deadline)
{
    attempt_finish();
    progress->child = probe_job_start(job);
    leaving = list_of(progress->child);
    bool in_time = children_wait(leaving, deadline, watch, progress);
    if (progress->seconds_shown)
        fputs("\r\033[K", stderr);
    return in_time;
}

/* A login script may print anything, NUL bytes included. */
static char *without_nuls(GString *output)
{
    for (char *nul = output->str; (nul += strlen(nul)) < output->str + output->len;)
        *nul = ' ';
    return output->str;
}

static const char *mode_of(const Request *request, bool is_direct)
{
    const Program *program = request_lead_context(request)->program;
    bool may_rendezvous = request->settings->torch || program->is_python || program->is_opaque;
    return is_direct ? "alone" : may_rendezvous ? "ring+names" : "ring";
}

/* pmix/probe/main.c describes these arguments. */
static ProbeJob survey_job(const Request *request, const Tools *tools, const GPtrArray *hosts,
                           const GPtrArray *questions)
{
    ProbeJob job = probe_job_new(request, hosts);
    probe_job_add_probe(&job, tools);
    GPtrArray *argv = job.command->argv;
    list_add_all(argv, probe_driver_ms(request), tools->copy, mode_of(request, job.is_direct));
    FOR_EACH (const Question, question, questions)
        list_add_all(argv, pool_concat("=", question->name), pool_concat("=", question->folder),
                     pool_concat("=", question->search_path), pool_concat("=", question->script));
    return job;
}

Attempt attempt_survey(const Request *request, const Tools *tools, const GPtrArray *hosts,
                       gint64 deadline)
{
    const GPtrArray *questions = questions_for(request);
    ProbeJob job = survey_job(request, tools, hosts, questions);
    Progress progress = {.hosts = hosts,
                         .mark = job.mark,
                         .last_line = pool_printf("%s end %u", job.mark, hosts->len - 1),
                         .stages = pool_new_n(Stage, hosts->len),
                         .said = pool_string(),
                         .start = g_get_monotonic_time()};
    Attempt attempt = {.timed_out = !run(&progress, &job, deadline), .garbled = pool_list()};
    if (has_last_record(&progress)) {
        attempt.garbled =
            nodes_read(without_nuls(progress.child->out), job.mark, hosts, questions->len);
        attempt.answered = attempt.garbled->len == 0;
    }
    for (Stage stage = 0; stage < STAGES; stage++)
        attempt.at[stage] = hosts_at(&progress, stage);
    attempt.said =
        pool_printf("%s%s", progress.said->str, progress.child->err->str + progress.stderr_read);
    if (!attempt.answered)
        children_stop(g_steal_pointer(&leaving));
    return attempt;
}
