#include "launcher/doctor/notes.h"

#include "launcher/doctor/screen.h"
#include "launcher/survey/children.h"
#include "launcher/survey/probe_job.h"

#include <unistd.h>

/* How long mpirun gets to leave by itself, and how long other ranks get to tell their faults. */
static const double FAREWELL_SECONDS = 3;
static const double SETTLING_SECONDS = 0.5;

typedef struct {
    ProbeJob job;
    int seconds;
    const char *last_kind; /* each process ends with such a note */
    guint processes;
} Launch;

typedef struct {
    const Launch *launch;
    const Child *child;
    Notes notes;
    gsize read;
    guint finished;
    bool gave_up;
} Reader;

static void read_note(Reader *reader, char *line)
{
    char *text = strstr(line, NOTE_MARK " ");
    strsep(&text, " ");
    const char *host = strsep(&text, " ");
    const char *kind = strsep(&text, " \r");
    if (!kind)
        return;
    list_add(map_list(reader->notes.texts, pool_concat(host, " ", kind)),
             text ? g_strchomp(text) : "");
    reader->finished += g_str_equal(kind, reader->launch->last_kind);
    reader->gave_up |= g_strv_contains(TEXTS("failed", "wrong", "hung"), kind);
}

static bool watch(void *data)
{
    Reader *reader = data;
    for (char *line; (line = child_next_line(reader->child->out, &reader->read));)
        read_note(reader, line);
    screen_tick();
    return reader->gave_up || reader->finished >= reader->launch->processes;
}

static Notes gather(Launch launch)
{
    Reader reader = {&launch, probe_job_start(&launch.job), .notes.texts = pool_map()};
    const GPtrArray *children = list_of(reader.child);
    reader.notes.timed_out =
        !children_wait(children, seconds_from_now(launch.seconds), watch, &reader);
    double grace = reader.notes.timed_out ? 0
                   : reader.gave_up       ? SETTLING_SECONDS
                                          : FAREWELL_SECONDS;
    bool has_left = children_wait(children, seconds_from_now(grace), NULL, NULL);
    /* What ranks say once they are being stopped is only an effect of that. */
    watch(&reader);
    if (!has_left)
        children_stop(children);
    reader.notes.said = reader.child->err->str;
    return reader.notes;
}

Notes notes_from_hosts(const Request *request, const GPtrArray *hosts, const GPtrArray *words)
{
    ProbeJob job = probe_job_new(request, hosts);
    probe_job_add_probe(&job, tools_find(report_new()));
    list_extend(list_add_all(job.command->argv, SELFTEST_WORD), words);
    return gather((Launch){job, request->settings->probe_timeout, "done", hosts->len});
}

Notes notes_from_shells(const Request *request, const GPtrArray *hosts, int seconds)
{
    ProbeJob job = probe_job_new(request, hosts);
    list_add_all(job.command->argv, "/bin/sh", "-c",
                 "echo " NOTE_MARK " $OMPI_COMM_WORLD_RANK done");
    return gather((Launch){job, seconds, "done", hosts->len});
}

/* The plan's job with the self-test for a program. What an `env` prefix sets still holds. */
static const Job *job_running(const Job *typed, const char *tools, const GPtrArray *words)
{
    Job *job = job_copy(typed);
    Context *context = job->contexts->pdata[0];
    Segment *segment = pool_copy(context->segment);
    segment->argv = context->program->assignments->len ? list_of("env") : pool_list();
    list_extend(segment->argv, context->program->assignments);
    list_add_all(segment->argv, pool_printf("%s/gpirun-probe", tools), SELFTEST_WORD);
    list_extend(segment->argv, words);
    context->segment = segment;
    return job;
}

Notes notes_from_ranks(const Plan *plan, const char *tools, const GPtrArray *words, Report *report)
{
    const GPtrArray *hosts = plan_used_hosts(plan);
    for (guint i = 0; i < hosts->len; i++)
        plan_set(hosts->pdata[i], HOST_VARIABLE, pool_number((int)i), "for the self-test")
            ->distinct = true;
    Plan test = *plan;
    test.job = job_running(plan->job, tools, words);
    ProbeJob job = {.request = plan->request, .command = plan_command(&test, tools, report)};
    return gather((Launch){job, plan->request->settings->probe_timeout, "verified",
                           plan->placement->rank_hosts->len});
}

const GPtrArray *notes_of(const Notes *notes, guint host, const char *kind)
{
    return map_list(notes->texts, pool_printf("%u %s", host, kind));
}

double notes_number(const char *text, guint index)
{
    const GPtrArray *words = pool_split(text, " ");
    return index < words->len ? g_ascii_strtod(words->pdata[index], NULL) : 0;
}

bool notes_all_done(const Notes *notes, const GPtrArray *hosts)
{
    for (guint i = 0; i < hosts->len; i++)
        if (notes_of(notes, i, "done")->len == 0)
            return false;
    return true;
}

void notes_report_unfinished(const Notes *notes, const GPtrArray *hosts, Report *report)
{
    const char **names = (const char **)host_names(hosts)->pdata;
    bool has_cause = false;
    for (guint i = 0; i < hosts->len; i++) {
        const GPtrArray *failures = notes_of(notes, i, "failed");
        FOR_EACH (const char, failure, failures)
            report_seen(report, CODE_SELF_TEST_FAILED, SEVERITY_ERROR, names[i], "%s", failure);
        has_cause |= failures->len > 0;
    }
    for (guint i = 0; i < hosts->len && !has_cause; i++)
        if (notes_of(notes, i, "done")->len == 0)
            report_seen(report, CODE_SELF_TEST_FAILED, SEVERITY_ERROR, names[i], "%s",
                        notes->timed_out ? "no answer in time" : "it ended without an answer")
                ->quotation = notes->said;
}
