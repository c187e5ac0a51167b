/* gpirun --doctor: climbs the ladder, stops at the first broken rung, and offers a remedy. */
#include "launcher/doctor/doctor.h"

#include "config/ranges.h"
#include "launcher/doctor/ladder.h"
#include "launcher/launch.h"
#include "launcher/report/quote.h"

static const struct {
    const char *name;
    const char *title;
    RungResult (*climb)(Climb *climb);
} RUNGS[] = {
    {"ssh", "1 ssh", rung_login},
    {"mpi", "2 Open MPI", rung_mpi},
    {"checks", "3 checks", rung_checks},
    {"network", "4 network", rung_network},
    {"all-reduce", "5 NCCL", rung_all_reduce},
};

static const char *const STATUSES[] = {[RUNG_PASSED] = "passed",
                                       [RUNG_NOT_NEEDED] = "not-needed",
                                       [RUNG_NOT_RUN] = "not-run",
                                       [RUNG_FAILED] = "failed"};

static const struct {
    Code code;
    bool (*offer)(Climb *climb, const Diagnostic *diagnostic);
} REMEDIES[] = {
    {CODE_HOST_KEY, remedy_host_key},
    {CODE_SSH_LOGIN, remedy_login},
    {CODE_P2P_HANG, remedy_p2p},
};

static bool names_no_hosts(const Request *request)
{
    const Context *context = request->job->contexts->pdata[0];
    return !context->from_dash_host && !context->hostfile && !request->job->allocation &&
           !request->job->ranked;
}

/* Adds the answer to `added`. Returns false when input ends. */
static bool ask_for_hosts(const Request *typed, GPtrArray *added, const Report *settings)
{
    screen_say("Which hosts? Give names or addresses, as in 'gpu1 gpu2' or 'me@10.0.0.[1-2]'. This "
               "one is %s; press Enter to check it alone.",
               g_get_host_name());
    for (const char *answer; (answer = screen_ask("Hosts:"));) {
        g_ptr_array_set_size(added, 0);
        if (*answer)
            list_add_all(added, "-H", pool_join(pool_split(answer, ", \t"), ","));
        Report *report = report_draft(settings);
        if (trial_request(typed, added, report))
            return true;
        screen_report(report);
    }
    return false;
}

static RungResult climb_rung(Climb *climb, size_t index, Report *findings)
{
    climb->report = report_draft(findings);
    /* A broken login or daemon cannot be launched in spite of, whatever --allow says. */
    if (RUNGS[index].climb == rung_login)
        memset(climb->report->allowed, false, sizeof climb->report->allowed);
    screen_begin_rung(RUNGS[index].title);
    RungResult result = RUNGS[index].climb(climb);
    screen_end_rung(result, climb->summary, climb->table);
    screen_report(climb->report);
    report_merge(findings, climb->report);
    return result;
}

/* Returns the worst result, and describes every rung in `rungs`. */
static RungResult climb_ladder(Climb *climb, Report *findings, json_t *rungs)
{
    screen_say("Checking %s", ranges_summary(host_names(job_hosts(climb->request->job))));
    screen_report(findings);
    RungResult worst = RUNG_PASSED;
    for (size_t i = 0; i < G_N_ELEMENTS(RUNGS); i++) {
        climb->summary = "";
        climb->table = NULL;
        climb->measured = json_array();
        RungResult result = worst == RUNG_FAILED ? RUNG_NOT_RUN : climb_rung(climb, i, findings);
        worst = MAX(worst, result);
        json_array_append_new(rungs,
                              json_pack("{ss ss so so}", "name", RUNGS[i].name, "status",
                                        STATUSES[result], "summary", quote_for_json(climb->summary),
                                        "measured", climb->measured));
    }
    return worst;
}

static bool wants_another_climb(Climb *climb)
{
    if (!screen_can_ask())
        return false;
    putchar('\n');
    bool has_acted = false;
    for (size_t i = 0; i < G_N_ELEMENTS(REMEDIES); i++)
        FOR_EACH (const Diagnostic, diagnostic, climb->report->diagnostics)
            if (diagnostic->code == REMEDIES[i].code)
                has_acted |= REMEDIES[i].offer(climb, diagnostic);
    return has_acted || screen_suggest("Check again?");
}

static int conclude(const Request *typed, const Climb *climb, RungResult worst,
                    const Report *findings, json_t *rungs)
{
    const GPtrArray *command = worst == RUNG_FAILED ? NULL : save_and_advise(typed, climb);
    if (findings->json) {
        json_t *document = report_json(findings);
        json_object_set_new(
            document, "doctor",
            json_pack("{sb so sO so}", "verified", worst < RUNG_NOT_RUN, "hosts",
                      quote_list_for_json(host_names(job_hosts(climb->request->job))), "rungs",
                      rungs, "command", command ? quote_list_for_json(command) : json_null()));
        report_print_json(document, stdout);
    }
    if (worst == RUNG_FAILED || fflush(stdout) != 0)
        return EXIT_REFUSED;
    return worst == RUNG_NOT_RUN && !findings->allowed[CODE_NCCL_MISSING] ? EXIT_UNVERIFIED : 0;
}

int doctor_main(const Request *typed, Report *report)
{
    GPtrArray *added = pool_list();
    screen_open(report);
    const Request *first = trial_request(typed, added, report_draft(report));
    if (first && names_no_hosts(first) && screen_can_ask() && !ask_for_hosts(typed, added, report))
        return EXIT_REFUSED;
    for (;;) {
        Report *findings = report_draft(report);
        Climb climb = {trial_request(typed, added, findings), added, .later = report_draft(report)};
        if (!climb.request)
            return launch_give_up(findings, EXIT_REFUSED);
        json_auto_t *rungs = json_array();
        RungResult worst = climb_ladder(&climb, findings, rungs);
        if (worst < RUNG_NOT_RUN || !wants_another_climb(&climb))
            return conclude(typed, &climb, worst, findings, rungs);
    }
}
