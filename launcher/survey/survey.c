#include "launcher/survey/survey.h"

#include "launcher/survey/attempt.h"
#include "launcher/survey/identity.h"
#include "launcher/survey/sharing.h"
#include "launcher/survey/slurm_gpus.h"
#include "launcher/survey/ssh.h"
#include "launcher/survey/triage.h"

/* Of --probe-timeout, the probes get this much. The rest is for finding out what held them up. */
static const double PROBES_SHARE = 0.75;
enum { LEAST_TRIAGE_SECONDS = 3, MOST_TRIAGE_SECONDS = 15 };

typedef struct {
    const Request *request;
    const Tools *tools;
    const GPtrArray *hosts;
    gint64 deadline;
} Survey;

static bool report_hosts(Report *report, Code code, const GPtrArray *hosts, const char *evidence,
                         const char *said)
{
    FOR_EACH (const Host, host, hosts)
        report_seen(report, code, SEVERITY_ERROR, host->name, "%s", evidence)->quotation = said;
    return hosts->len > 0;
}

static bool report_probe_faults(const Attempt *attempt, Report *report)
{
    bool lacks_library = strstr(attempt->said, "gpirun-probe: error while loading shared");
    return report_hosts(report, CODE_TOOLS_UNUSABLE, attempt->at[STAGE_ABSENT],
                        "this build of gpirun is not installed", NULL) ||
           report_hosts(report, lacks_library ? CODE_TOOLS_UNUSABLE : CODE_PROBE_FAILED,
                        attempt->at[STAGE_FAILED], "the probe ended early", attempt->said) ||
           report_hosts(report, CODE_PROBE_FAILED, attempt->garbled,
                        "the probe's answer is damaged", NULL);
}

/* Probes wait for each other, so those furthest behind hold up the rest. */
static void report_stragglers(const Survey *survey, const Attempt *attempt, Report *report)
{
    const GPtrArray *silent = attempt->at[STAGE_SILENT];
    bool none_started = silent->len == survey->hosts->len && silent->len > 1;
    if (!attempt->timed_out || none_started ||
        !(report_hosts(report, CODE_PROBE_TIMEOUT, silent, "the probe did not report",
                       attempt->said) ||
          report_hosts(report, CODE_PROBE_TIMEOUT, attempt->at[STAGE_JOINED],
                       "the probe did not finish", attempt->said))) {
        Code code = attempt->timed_out ? CODE_PROBE_TIMEOUT : CODE_PROBE_FAILED;
        report_add(report, code, SEVERITY_ERROR, "%s", CATALOGUE[code].headline)->quotation =
            attempt->said;
    }
}

static void diagnose(const Survey *survey, const Attempt *attempt, Report *report)
{
    const Host *last = list_last(survey->hosts);
    gint64 deadline = CLAMP(survey->deadline, seconds_from_now(LEAST_TRIAGE_SECONDS),
                            seconds_from_now(MOST_TRIAGE_SECONDS));
    bool can_log_in = !last->local && ssh_is_used(survey->request->job);
    /* A dead host makes the others' probes fail, and a wrong Open MPI may do so too. */
    if (!(can_log_in && triage(survey->request, survey->hosts, attempt->said, deadline, report)) &&
        !report_probe_faults(attempt, report))
        report_stragglers(survey, attempt, report);
}

static const char *choose_tools(const Survey *survey, Report *report)
{
    GPtrArray *lacking = pool_list();
    bool all_installed = true;
    FOR_EACH (const Host, host, survey->hosts) {
        all_installed &= !g_str_equal(host->node->host->tools, survey->tools->copy);
        if (!host->node->host->has_copy)
            list_add(lacking, host);
    }
    if (all_installed)
        return survey->tools->installed;
    bool copied = lacking->len == 0 || tools_copy(survey->tools, survey->request->job, lacking,
                                                  survey->deadline, report);
    return copied ? survey->tools->copy : NULL;
}

static const char *try_once(Survey *survey, Report *report)
{
    const Request *request = survey->request;
    survey->deadline = seconds_from_now(request->settings->probe_timeout);
    gint64 probes_deadline = seconds_from_now(request->settings->probe_timeout * PROBES_SHARE);
    sharing_begin(request, survey->hosts);
    Attempt attempt = attempt_survey(request, survey->tools, survey->hosts, probes_deadline);
    if (attempt.at[STAGE_ABSENT]->len && ssh_is_used(request->job)) {
        if (!tools_copy(survey->tools, request->job, survey->hosts, probes_deadline, report))
            return NULL;
        attempt = attempt_survey(request, survey->tools, survey->hosts, probes_deadline);
    }
    if (!attempt.answered) {
        diagnose(survey, &attempt, report);
        return NULL;
    }
    /* Aliases tried each other's addresses, so the network has to be surveyed again. */
    return identity_merge_aliases(survey->hosts, report) ? NULL : choose_tools(survey, report);
}

const char *survey_take(const Request *request, Report *report)
{
    slurm_ask_for_gpus(request);
    Survey survey = {request, tools_find(report), job_hosts(request->job), 0};
    while (survey.tools && request_has_hosts(request, report)) {
        Report *draft = report_draft(report);
        const char *tools = try_once(&survey, draft);
        request_settle_bad_hosts(request, draft, report);
        const GPtrArray *remaining = job_hosts(request->job);
        if (tools || report_refuses(report) || remaining->len == survey.hosts->len)
            return tools;
        survey.hosts = remaining;
    }
    return NULL;
}
