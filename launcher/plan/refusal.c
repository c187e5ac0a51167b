#include "launcher/plan/refusal.h"

#include "config/input.h"
#include "launcher/report/quote.h"

static const char *remark_on(const HostPlan *host)
{
    const char *mask = node_value(host->node, MASK_VARIABLE);
    guint visible = host->node->devices->len;
    if (node_has_driver_fault(host->node))
        return "driver fault";
    if (!host->node->cuda)
        return "no NVIDIA driver";
    if (host->gpus->len < visible)
        return pool_printf("%u more left out", visible - host->gpus->len);
    return mask && visible < host->node->gpus->len
               ? pool_printf("of %u, under " MASK_VARIABLE "=%s", host->node->gpus->len, mask)
               : "";
}

static Table *host_table(const Plan *plan)
{
    Table *table = table_new("SLOTS RANKS GPUS NOTE");
    const char **asked = plan_slots_asked(plan);
    bool has_remarks = false;
    FOR_EACH (const HostPlan, host, plan->hosts)
        has_remarks |= *remark_on(host) != '\0';
    g_ptr_array_set_size(table->columns, has_remarks ? 4 : 3);
    FOR_EACH (const HostPlan, host, plan->hosts)
        table_add(table, host->host->name, asked[host->host->index], pool_number(host->ranks),
                  pool_printf("%u", host->gpus->len), remark_on(host));
    return table;
}

/* Hosts too many or too odd to type are left to a rewriting launch. */
static const char *command_for(const Plan *plan, Rewrite better)
{
    if (!better.job)
        return NULL;
    GPtrArray *words = command_to_type(better.job, NULL);
    if (!words) {
        Job *counted = job_copy(plan->request->job);
        for (guint i = 0; i < counted->contexts->len; i++) {
            Context *context = counted->contexts->pdata[i];
            const Context *fitted = better.job->contexts->pdata[i];
            context->np = fitted->np;
            context->np_rewritten = fitted->np_rewritten;
            context->form = HOSTS_AS_TYPED;
        }
        words = command_to_type(counted, "rewrite");
    }
    g_ptr_array_insert(words, 0, (char *)plan->request->name);
    return quote_command(words);
}

static bool holds_all(const Quotas *quotas)
{
    FOR_EACH (const Demand, demand, quotas->demands)
        if (demand->held < demand->wanted)
            return false;
    return true;
}

/* Keeps -np if other slot counts would do. */
static Rewrite best_alternative(const Plan *plan, const Quotas *quotas)
{
    Quotas lifted = quotas_compute(plan, true);
    Rewrite better = holds_all(&lifted) ? rewrite_for(plan, &lifted) : (Rewrite){0};
    return better.job && command_to_type(better.job, NULL) ? better : rewrite_for(plan, quotas);
}

static const char *shortage_formula(const Need *need, gint64 gpus, int world_size)
{
    const char *shared =
        need->ranks_per_gpu > 1 ? pool_printf(" x %d ranks per GPU", need->ranks_per_gpu) : "";
    const char *each =
        need->gpus_per_rank > 1 ? pool_printf(" x %d GPUs per rank", need->gpus_per_rank) : "";
    /* GPUs enough in all may still lie on the wrong hosts. */
    bool is_less = gpus * MAX(need->ranks_per_gpu, 1) < (gint64)world_size * need->gpus_per_rank;
    return pool_printf("num_gpus (%" G_GINT64_FORMAT ")%s %s world_size (%d)%s", gpus, shared,
                       is_less ? "<" : "lie on hosts that cannot hold", world_size, each);
}

typedef struct {
    const Demand *demand; /* the first that falls short */
    gint64 ceiling;
    gint64 room;
    int world_size; /* of the ranks that need a GPU */
    gint64 gpus;
    bool cpus_limit;
} Shortage;

static Shortage measure(const Plan *plan, const Quotas *quotas)
{
    Shortage shortage = {.demand = quotas->demands->pdata[0], .cpus_limit = quotas->cpus_limit};
    for (guint i = quotas->demands->len; i-- > 0;) {
        const Demand *demand = quotas->demands->pdata[i];
        if (demand->held < demand->wanted || demand->held == 0)
            shortage.demand = demand;
        shortage.world_size += demand->context->program->need.gpus_per_rank ? demand->wanted : 0;
    }
    if (shortage.world_size == 0)
        shortage.world_size = (int)MAX(plan->placement->rank_hosts->len, 1);
    FOR_EACH (const Quota, quota, shortage.demand->quotas) {
        shortage.ceiling += quota->ceiling;
        shortage.room += quota->room;
    }
    FOR_EACH (const HostPlan, host, plan->hosts)
        shortage.gpus += host->capacity;
    return shortage;
}

static Diagnostic *describe_shortage(const Shortage *shortage, Severity severity, Report *report)
{
    const Demand *demand = shortage->demand;
    const Need *need = &demand->context->program->need;
    int wanted = MAX(demand->wanted, 1);
    if (shortage->room < wanted)
        return report_add(report, CODE_TOO_FEW_GPUS, severity, "%s",
                          shortage_formula(need, shortage->gpus, shortage->world_size));
    if (shortage->ceiling < wanted)
        return report_add(report, CODE_TOO_FEW_SLOTS, severity,
                          "slots (%" G_GINT64_FORMAT ") < ranks (%d)%s", shortage->ceiling, wanted,
                          shortage->cpus_limit ? ", as each rank is bound to CPUs of its own" : "");
    gint64 within_slots = (gint64)demand->held * need->gpus_per_rank / MAX(need->ranks_per_gpu, 1);
    return report_add(report, CODE_TOO_FEW_GPUS, severity, "%s, within the slots given",
                      shortage_formula(need, within_slots, wanted));
}

void refuse_shortage(const Plan *plan, const Quotas *quotas, Severity severity, Report *report)
{
    Shortage shortage = measure(plan, quotas);
    Diagnostic *diagnostic = describe_shortage(&shortage, severity, report);
    diagnostic->table = host_table(plan);
    if (!job_is_placed_by_hand(plan->job))
        diagnostic->command = command_for(plan, best_alternative(plan, quotas));
}

void refuse_placement(const Plan *plan, Rewrite better, Report *report)
{
    const char *fault = plan->placement->outcome == PLACED
                            ? CATALOGUE[CODE_DOES_NOT_FIT].headline
                            : "as typed, mpirun cannot place the ranks";
    const char *why = job_is_placed_by_hand(plan->job)
                          ? ", and ranks placed by hand are never moved"
                      : better.job ? ""
                                   : ", and no rewrite of this line cures that";
    Diagnostic *diagnostic =
        report_add(report, CODE_DOES_NOT_FIT, SEVERITY_ERROR, "%s%s", fault, why);
    diagnostic->table = host_table(plan);
    diagnostic->command = command_for(plan, better);
}
