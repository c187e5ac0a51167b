#include "launcher/doctor/trial.h"

#include "launcher/checks/checks.h"
#include "launcher/doctor/notes.h"
#include "launcher/survey/attempt.h"
#include "launcher/survey/probe_job.h"
#include "launcher/survey/survey.h"

static GPtrArray *trial_words(const Request *typed, const GPtrArray *added)
{
    const Segment *segment = typed->line.segments->pdata[0];
    guint options = typed->words->len - segment->argv->len - segment->after_dashes;
    GPtrArray *words = list_of(typed->name);
    for (guint i = 0; i < options; i++)
        list_add(words, typed->words->pdata[i]);
    list_extend(words, added);
    list_add_all(words, "--gpus-per-rank", "1", "--ranks-per-gpu", "1");
    if (!request_has(typed, ROLE_NP))
        list_add_all(words, "-np", "auto");
    list_extend(words, segment->argv);
    if (segment->argv->len == 0)
        list_add(words, "true");
    return words;
}

static bool is_readable(const Request *typed, Report *report)
{
    g_autoptr(GError) error = NULL;
    cmdline_parse(typed->words, typed->runtime->flavor, &error);
    bool has_several = list_has_text(typed->words, ":") || request_has(typed, ROLE_APP);
    if (error || has_several)
        report_add(report, CODE_BAD_USAGE, SEVERITY_ERROR, "%s",
                   error ? error->message : "--doctor and --inventory take one program at most");
    return !error && !has_several;
}

Request *trial_request(const Request *typed, const GPtrArray *added, Report *report)
{
    if (!is_readable(typed, report))
        return NULL;
    Request *request = request_new(list_to_argv(trial_words(typed, added)));
    request->runtime = typed->runtime;
    if (!request_read_settings(request, report) || !request_read_job(request, report))
        return NULL;
    request_leave_out_drained(request, report);
    return request_has_hosts(request, report) ? request : NULL;
}

/* From here on, the checks take the host for one whose program is linked to this NCCL. */
static void adopt_fact(Host *host, char *line)
{
    FactKind kind;
    AnyFact *fact = pool_new(AnyFact);
    if (!record_parse(line, &kind, fact) || kind != FACT_Nccl)
        return;
    Node *node = pool_copy(host->node);
    LibraryFact library = {0, "libnccl.so.2", fact->Nccl.path};
    node->nccl = &fact->Nccl;
    node->libraries = list_add_all(list_copy(node->libraries), pool_copy(&library));
    host->node = node;
}

static void find_usual_nccl(const Request *request, const GPtrArray *hosts, Report *report)
{
    GPtrArray *words = list_of("find-nccl", probe_driver_ms(request));
    Notes notes = notes_from_hosts(request, hosts, words);
    for (guint i = 0; i < hosts->len; i++) {
        Host *host = hosts->pdata[i];
        const GPtrArray *facts = notes_of(&notes, i, "nccl");
        if (!host->node->nccl)
            FOR_EACH (char, fact, facts)
                adopt_fact(host, fact);
    }
    notes_report_unfinished(&notes, hosts, report);
}

const char *trial_survey(const Request *request, Report *report)
{
    const char *tools = survey_take(request, report);
    attempt_finish();
    if (!tools)
        return NULL;
    const GPtrArray *hosts = job_hosts(request->job);
    bool all_have_nccl = true;
    FOR_EACH (const Host, host, hosts)
        all_have_nccl &= host->node->nccl != NULL;
    if (!all_have_nccl)
        find_usual_nccl(request, hosts, report);
    return tools;
}
