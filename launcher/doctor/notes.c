#include "launcher/doctor/notes.h"

#include "launcher/doctor/screen.h"
#include "launcher/survey/children.h"
#include "launcher/survey/probe_job.h"

#include <unistd.h>

/* How long mpirun gets to leave by itself, and how long other ranks get to tell their faults. */
static const double FAREWELL_SECONDS = 3;
static const double SETTLING_SECONDS = 0.5;

typedef struct {
    const char *path;
    const Command *command;
    char **env;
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
    char *key = pool_printf("%s %s", host, kind);
    if (!g_hash_table_contains(reader->notes.texts, key))
        g_hash_table_insert(reader->notes.texts, key, pool_list());
    list_add(g_hash_table_lookup(reader->notes.texts, key), text ? g_strchomp(text) : "");
    reader->finished += g_str_equal(kind, reader->launch->last_kind);
    reader->gave_up |= g_strv_contains((const char *[]){"failed", "wrong", "hung", NULL}, kind);
}

static bool watch(void *data)
{
    Reader *reader = data;
    const GString *out = reader->child->out;
    for (const char *end; (end = memchr(out->str + reader->read, '\n', out->len - reader->read));) {
        const char *line = out->str + reader->read;
        read_note(reader, pool_prefix(line, (gsize)(end - line)));
        reader->read = (gsize)(end + 1 - out->str);
    }
    screen_tick();
    return reader->gave_up || reader->finished >= reader->launch->processes;
}

static Notes gather(Launch launch)
{
    GPtrArray *children = pool_list();
    Child *mpirun = probe_job_start(launch.path, launch.command, launch.env);
    Reader reader = {&launch, mpirun, .notes.texts = pool_map()};
    list_add(children, mpirun);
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

/* The survey's own launch, with `program` in place of all from the last `replaced` on. */
static Notes in_place_of_probes(const Request *request, const GPtrArray *hosts,
                                const char *replaced, const GPtrArray *program, int seconds)
{
    ProbeJob job = probe_job_new(request, tools_find(report_new()), hosts);
    GPtrArray *argv = job.command->argv;
    guint at = argv->len - 1;
    while (!g_str_equal(argv->pdata[at], replaced))
        at--;
    g_ptr_array_set_size(argv, (gint)at + 1);
    list_extend(argv, program);
    return gather((Launch){job.path, job.command, job.env, seconds, "done", hosts->len});
}

Notes notes_from_hosts(const Request *request, const GPtrArray *hosts, const GPtrArray *words)
{
    GPtrArray *arguments = list_of(SELFTEST_WORD);
    list_extend(arguments, words);
    return in_place_of_probes(request, hosts, "gpirun-probe", arguments,
                              request->settings->probe_timeout);
}

Notes notes_from_shells(const Request *request, const GPtrArray *hosts, int seconds)
{
    GPtrArray *arguments = list_of("-c", "echo " NOTE_MARK " $OMPI_COMM_WORLD_RANK done");
    return in_place_of_probes(request, hosts, "/bin/sh", arguments, seconds);
}

/* The plan's job with the self-test for a program. What an `env` prefix sets still holds. */
static const Job *job_running(const Job *typed, const char *tools, const GPtrArray *words)
{
    Job *job = job_copy(typed);
    Context *context = job->contexts->pdata[0];
    Segment *segment = pool_copy(context->segment);
    segment->argv = pool_split(context->program->assignments->len ? "env" : NULL, "");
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
        plan_set(hosts->pdata[i], HOST_VARIABLE, pool_printf("%u", i), "for the self-test");
    Plan test = *plan;
    test.job = job_running(plan->job, tools, words);
    const Command *command = plan_command(&test, tools, report);
    /* A stopped test has nothing to save, so its ranks need no second of grace. */
    g_auto(GStrv) env = g_environ_setenv(
        g_get_environ(),
        mca_launcher_variable(plan->job->runtime->flavor, "odls_base_sigkill_timeout"), "0", true);
    FOR_EACH (const char, assignment, command->env) {
        g_auto(GStrv) parts = g_strsplit(assignment, "=", 2);
        env = g_environ_setenv(env, parts[0], parts[1], true);
    }
    return gather((Launch){plan->job->runtime->path, command, env,
                           plan->request->settings->probe_timeout, "verified",
                           plan->placement->rank_hosts->len});
}

const GPtrArray *notes_of(const Notes *notes, guint host, const char *kind)
{
    const GPtrArray *texts = g_hash_table_lookup(notes->texts, pool_printf("%u %s", host, kind));
    return texts ? texts : pool_list();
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
