#include "launcher/plan/plan.h"

#include "launcher/mpirun/exports.h"

Plan *plan_bare(const Request *request)
{
    Plan plan = {
        .request = request, .job = job_on_current_hosts(request->job), .hosts = pool_list()};
    return pool_copy(&plan);
}

static bool is_given_nccl_setting(const Job *job, const Context *context)
{
    const GPtrArray *exports = exports_typed(job, context);
    FOR_EACH (const char, export, exports)
        if (g_str_has_prefix(export, "NCCL_"))
            return true;
    return false;
}

static void learn_about_programs(Plan *plan)
{
    FOR_EACH (const Context, context, plan->job->contexts) {
        plan->opaque |= context->program->is_opaque;
        if (context->program->is_nccl_tests || is_given_nccl_setting(plan->job, context))
            plan->nccl = NCCL_CERTAIN;
    }
    FOR_EACH (const HostPlan, host, plan->hosts) {
        const Node *node = host->node;
        FOR_EACH (const ProgramFact, program, node->programs)
            plan->opaque |= program->format == FORMAT_SCRIPT;
        if (node->nccl || plan->opaque)
            plan->nccl = MAX(plan->nccl, NCCL_LIKELY);
        if (node_library(node, UNKNOWN, "libnccl.") ||
            (node->nccl && plan->request->settings->torch))
            plan->nccl = NCCL_CERTAIN;
    }
    if (!plan_needs_gpus(plan))
        plan->nccl = NCCL_UNLIKELY;
}

Plan *plan_new(const Request *request)
{
    Plan *plan = plan_bare(request);
    plan->by_index = pool_new_n(HostPlan *, plan->job->table->all->len);
    const GPtrArray *hosts = job_hosts(plan->job);
    FOR_EACH (const Host, host, hosts) {
        HostPlan fresh = {.host = host,
                          .node = host->node,
                          .gpus = pool_list(),
                          .groups = pool_list(),
                          .max_ranks = UNSET,
                          .nccl_interfaces = &EMPTY_LIST,
                          .variables = pool_list()};
        list_add(plan->hosts, plan->by_index[host->index] = pool_copy(&fresh));
    }
    learn_about_programs(plan);
    plan_adopt(plan, plan->job, placement_predict(plan->job));
    return plan;
}

void plan_adopt(Plan *plan, const Job *job, const Placement *placement)
{
    plan->job = job;
    plan->placement = placement;
    FOR_EACH (HostPlan, host, plan->hosts) {
        host->ranks = placement->ranks_on[host->host->index];
        g_ptr_array_set_size(host->groups, 0);
    }
    FOR_EACH (const Group, group, placement->groups)
        if (plan->by_index[group->host->index])
            list_add(plan->by_index[group->host->index]->groups, group);
}

GPtrArray *plan_used_hosts(const Plan *plan)
{
    GPtrArray *used = pool_list();
    FOR_EACH (const HostPlan, host, plan->hosts)
        if (host->ranks > 0)
            list_add(used, host);
    return used;
}

static void note_slots(const HostList *list, const char **asked)
{
    if (list)
        FOR_EACH (const Share, share, list->shares)
            asked[share->host->index] = share->counted ? pool_number(share->slots) : "-";
}

const char **plan_slots_asked(const Plan *plan)
{
    const Job *typed = job_on_current_hosts(plan->request->job);
    const char **asked = pool_new_n(const char *, typed->table->all->len);
    FOR_EACH (const HostPlan, host, plan->hosts)
        asked[host->host->index] = "-";
    /* An earlier context's count stands over a later one's, and any over the allocation's. */
    if (typed->allocation)
        note_slots(typed->allocation->hosts, asked);
    for (guint i = typed->contexts->len; i-- > 0;)
        note_slots(((const Context *)typed->contexts->pdata[i])->hosts, asked);
    return asked;
}

bool plan_needs_gpus(const Plan *plan)
{
    return request_lead_context(plan->request)->program->need.gpus_per_rank > 0;
}

Severity plan_library_severity(const Plan *plan)
{
    return plan->opaque ? SEVERITY_WARNING : SEVERITY_ERROR;
}

Severity plan_nccl_severity(const Plan *plan)
{
    return plan->nccl == NCCL_CERTAIN ? plan_library_severity(plan) : SEVERITY_WARNING;
}

const Variable *plan_variable(const HostPlan *host, const char *name)
{
    FOR_EACH (const Variable, variable, host->variables)
        if (*variable->name == *name && g_str_equal(variable->name, name))
            return variable;
    return NULL;
}

Variable *plan_set(HostPlan *host, const char *name, const char *value, const char *why)
{
    Variable *variable = (Variable *)plan_variable(host, name);
    if (!variable)
        list_add(host->variables, variable = pool_new(Variable));
    *variable = (Variable){VARIABLE_SET, name, value, why, false, false};
    return variable;
}

const char *plan_value(const HostPlan *host, const char *name)
{
    const Variable *variable = plan_variable(host, name);
    return variable ? variable->value : node_value(host->node, name);
}
