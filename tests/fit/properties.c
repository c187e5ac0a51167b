/* The promises of docs/fitting.md, on seeded requests and invented surveys. `-m thorough` runs
 * more. That mpirun does what the model says is for tests/differential to show. */
#include "config/input.h"
#include "tests/fit/sample.h"

enum { UNSPLITTABLE = CODES + 1, OUTCOMES };
enum { QUICK_CASES = 2000, THOROUGH_CASES = 30000 };

static int gpu_room(const Sample *sample, int host)
{
    return sample->gpus[host] / sample->gpus_per_rank * sample->ranks_per_gpu;
}

/* Of a host's counts in several -H, ORTE keeps the last, and PRRTE adds them up. */
static int slot_ceiling(const Sample *sample, int host)
{
    int ceiling = 0;
    for (const SampleContext *context = sample->contexts;
         context < sample->contexts + sample->context_count; context++) {
        int count = context->names_hosts ? context->counts[host] : UNNAMED;
        if (count != UNNAMED)
            ceiling = (sample->flavor == PRRTE ? ceiling : 0) +
                      (count && !sample->oversubscribe ? count : MAX_RANKS);
    }
    return ceiling;
}

static int cpu_ceiling(const Sample *sample)
{
    /* ORTE's --oversubscribe lifts a binding's limit, unless the last context has the --bind-to. */
    bool binds_last = sample->context_count == 1 && strstr(sample->line, "--bind-to");
    if (sample->cpus_per_rank == 0 ||
        (sample->flavor == ORTE && sample->oversubscribe && !binds_last))
        return MAX_RANKS;
    return sample->flavor == ORTE ? 2 * sample->cores / sample->cpus_per_rank
                                  : 2 * (sample->cores / sample->cpus_per_rank);
}

static int context_ceiling(const Sample *sample, const SampleContext *context, int host)
{
    int count = context->names_hosts ? context->counts[host] : 0;
    int ceiling = sample->per_node ? sample->per_node : MAX_RANKS;
    if (count > 0 && sample->flavor == PRRTE && !sample->oversubscribe)
        return MIN(ceiling, count);
    return count == UNNAMED ? 0 : ceiling;
}

/* By the max-flow min-cut theorem: no set of contexts wants more than the hosts can give it. */
static bool placement_exists(const Sample *sample)
{
    for (int set = 1; set < 1 << sample->context_count; set++) {
        int lacking = 0;
        int open[HOSTS] = {0};
        for (int index = 0; index < sample->context_count; index++) {
            if (!(set & 1 << index))
                continue;
            lacking += MAX(sample->contexts[index].np, 1);
            for (int host = 0; host < HOSTS; host++)
                open[host] += context_ceiling(sample, &sample->contexts[index], host);
        }
        for (int host = 0; host < HOSTS; host++)
            lacking -= MIN(MIN(open[host], gpu_room(sample, host)),
                           MIN(slot_ceiling(sample, host), cpu_ceiling(sample)));
        if (lacking > 0)
            return false;
    }
    return true;
}

static bool runs_and_fits(const Sample *sample, const Plan *plan)
{
    FOR_EACH (const HostPlan, host, plan->hosts)
        if (host->ranks > gpu_room(sample, sample_host_number(host->host)))
            return false;
    return plan->placement->outcome == PLACED;
}

static const char *check_counts(const Sample *sample, const Plan *plan)
{
    Group **group = (Group **)plan->placement->groups->pdata;
    Group **end = group + plan->placement->groups->len;
    for (int index = 0; index < sample->context_count; index++) {
        const SampleContext *typed = &sample->contexts[index];
        int ranks = 0;
        for (; group < end && (*group)->context == plan->job->contexts->pdata[index]; group++) {
            int host = sample_host_number((*group)->host);
            ranks += (*group)->ranks;
            if ((typed->names_hosts && typed->counts[host] == UNNAMED) ||
                (sample->per_node && (*group)->ranks > sample->per_node) ||
                plan->placement->ranks_on[(*group)->host->index] > slot_ceiling(sample, host))
                return "a ceiling was passed";
        }
        bool may_shrink = sample->fit == FIT_SHRINK && !placement_exists(sample);
        if (ranks == 0 || (typed->np && (may_shrink ? ranks > typed->np : ranks != typed->np)))
            return "-np or the order of the contexts was not kept";
    }
    return NULL;
}

static const char *check_auto(const Sample *sample, const Plan *plan)
{
    Sample within_slots = *sample;
    within_slots.oversubscribe = false;
    FOR_EACH (const HostPlan, host, plan->hosts) {
        int number = sample_host_number(host->host);
        int ceiling = MIN(context_ceiling(sample, sample->contexts, number), cpu_ceiling(sample));
        if (host->ranks !=
            MIN(MIN(gpu_room(sample, number), slot_ceiling(&within_slots, number)), ceiling))
            return "-np auto did not take just the usable GPUs";
    }
    return NULL;
}

static const char *check_offer(const Sample *sample, const char *command)
{
    Report *report = report_new();
    Plan *plan = sample_plan(sample, command, report);
    plan_fit(plan, FIT_STRICT, report);
    return report->diagnostics->len == 0 && runs_and_fits(sample, plan)
               ? NULL
               : pool_printf("the offered command does not run as typed: %s", command);
}

static const char *check_refusal(const Sample *sample, const Diagnostic *refusal)
{
    bool exists = placement_exists(sample);
    if (exists && (sample->fit != FIT_STRICT || !refusal->command))
        return pool_printf("refused though a placement exists: %s", refusal->headline);
    return refusal->command ? check_offer(sample, refusal->command) : NULL;
}

/* ORTE cannot be told every split of hosts among contexts. gpirun then says that no rewrite helps,
 * or leaves a line that fails anyway to mpirun. */
static bool is_unsplittable(const Sample *sample, const Plan *plan, const Diagnostic *said)
{
    return sample->flavor == ORTE && sample->context_count > 1 &&
           (said ? said->code == CODE_DOES_NOT_FIT && !said->command
                 : plan->placement->outcome == PLACEMENT_FAILS);
}

/* Returns the promise that was broken, or NULL. */
static const char *check(const Sample *sample, int *outcomes)
{
    Report *report = report_new();
    Plan *plan = sample_plan(sample, sample->line, report);
    const Job *typed = plan->job;
    bool was_right = runs_and_fits(sample, plan);
    plan_fit(plan, sample->fit, report);
    const Diagnostic *said = report->diagnostics->len ? report->diagnostics->pdata[0] : NULL;
    outcomes[said ? said->code : CODES]++;
    if (sample->np_auto && !said)
        return check_auto(sample, plan);
    if (was_right && !sample->np_auto)
        return said || plan->job != typed ? "a line that fits was not left alone" : NULL;
    if (is_unsplittable(sample, plan, said)) {
        outcomes[UNSPLITTABLE]++;
        return NULL;
    }
    if (said && report_refuses(report))
        return check_refusal(sample, said);
    if (!runs_and_fits(sample, plan))
        return "the job was let through though it fails or does not fit";
    if (!said || sample->fit == FIT_STRICT)
        return "the job was rewritten in silence, or under --fit strict";
    return check_counts(sample, plan);
}

static void keeps_promises(gconstpointer data)
{
    const Runtime *runtime = data;
    int outcomes[OUTCOMES] = {0};
    guint32 cases = g_test_thorough() ? THOROUGH_CASES : QUICK_CASES;
    for (guint32 seed = 0; seed < cases; seed++) {
        Sample sample = sample_new(seed, runtime->flavor);
        sample.quirks = runtime->quirks;
        const char *broken = check(&sample, outcomes);
        if (broken) {
            g_test_message("seed %u, GPUs %d %d %d %d, 2x%d cores: %s: %s", seed, sample.gpus[0],
                           sample.gpus[1], sample.gpus[2], sample.gpus[3], sample.cores,
                           sample.line, broken);
            g_test_fail();
        }
        pool_release();
    }
    g_test_message("%d of %u could not be split among contexts", outcomes[UNSPLITTABLE], cases);
    g_assert_cmpint(outcomes[UNSPLITTABLE], <=, (int)cases / 400);
    /* The sample must reach every way that fitting can end. */
    const int ends[] = {CODES, CODE_REWRITTEN, CODE_TOO_FEW_GPUS, CODE_TOO_FEW_SLOTS,
                        CODE_DOES_NOT_FIT};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        g_assert_cmpint(outcomes[ends[i]], >, (int)cases / 100);
}

int main(int argc, char **argv)
{
    clearenv(); /* of the caller's scheduler, MCA and gpirun settings */
    g_setenv("HOME", "/nonexistent", true);
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/fit/orte", &(Runtime){.flavor = ORTE}, keeps_promises);
    g_test_add_data_func("/fit/prrte", &(Runtime){.flavor = PRRTE}, keeps_promises);
    g_test_add_data_func(
        "/fit/early-prrte",
        &(Runtime){.flavor = PRRTE, .quirks = QUIRK_STARTS_ON_LOCAL | QUIRK_NUMBERS_BY_HOST},
        keeps_promises);
    return g_test_run();
}
