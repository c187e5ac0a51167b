/* The mpirun command that carries out a plan. */
#include "launcher/mpirun/exports.h"
#include "launcher/plan/plan.h"
#include "launcher/rank/directives.h"

#include <unistd.h>

static bool is_set_by_user(const Plan *plan, const char *name)
{
    return exports_include(plan->job, name) || exports_value(plan->request->exports, name);
}

static bool is_same_everywhere(const Plan *plan, const Variable *variable)
{
    FOR_EACH (const HostPlan, host, plan->hosts) {
        const Variable *own = plan_variable(host, variable->name);
        if ((own && own->kind != VARIABLE_SET) ||
            g_strcmp0(plan_value(host, variable->name), variable->value) != 0)
            return false;
    }
    return true;
}

/* What is the same on every host goes by -x, which also reaches workers from MPI_Comm_spawn. */
static GHashTable *add_shared_variables(const Plan *plan, GPtrArray *exports)
{
    GHashTable *shared = pool_map();
    GHashTable *seen = pool_map();
    FOR_EACH (const HostPlan, host, plan->hosts) {
        FOR_EACH (const Variable, variable, host->variables) {
            if (!g_hash_table_add(seen, (char *)variable->name) ||
                !is_same_everywhere(plan, variable) || is_set_by_user(plan, variable->name))
                continue;
            list_add(exports, pool_printf("%s=%s", variable->name, variable->value));
            g_hash_table_add(shared, (char *)variable->name);
        }
    }
    return shared;
}

static char *directive_for(const Variable *variable)
{
    static const char *const NAMES[] = {
        [VARIABLE_SET] = "--set=", [VARIABLE_EACH] = "--each=", [VARIABLE_COPY] = "--copy="};
    return variable->kind == VARIABLE_NCCL_DEBUG
               ? g_strconcat("--nccl-debug=", variable->value, NULL)
               : g_strconcat(NAMES[variable->kind], variable->name, "=", variable->value, NULL);
}

static void add_host(Directives *directives, const char *key, const HostPlan *host,
                     GHashTable *shared)
{
    g_autoptr(GPtrArray) words = list_scratch(g_free);
    if (host->max_ranks != UNSET)
        list_add(words, g_strconcat("--max-ranks=", pool_number(host->max_ranks), NULL));
    if (host->cpus)
        list_add(words, g_strconcat("--cpus=", host->cpus, NULL));
    FOR_EACH (const Variable, variable, host->variables) {
        if (g_hash_table_contains(shared, variable->name))
            continue;
        if (variable->distinct)
            directives_add_own(directives, key, variable->name, variable->value);
        else
            list_add(words, directive_for(variable));
    }
    directives_add(directives, key, words);
}

static bool names_tell_hosts_apart(const Plan *plan)
{
    GHashTable *names = pool_map();
    FOR_EACH (const HostPlan, host, plan->hosts) {
        const char *name = host->node->host->name;
        if (!g_hash_table_add(names, (char *)name) || !*name || strpbrk(name, ",/#"))
            return false;
    }
    return true;
}

static GPtrArray *step_words(const Plan *plan, const char *tools, GHashTable *shared)
{
    bool by_name = names_tell_hosts_apart(plan);
    Directives *directives = directives_new();
    FOR_EACH (const HostPlan, host, plan->hosts)
        add_host(directives, by_name ? host->node->host->name : host->node->host->machine, host,
                 shared);
    GPtrArray *words = list_of(pool_concat(tools, "/gpirun-rank"));
    list_extend(words, directives_words(directives));
    return words;
}

static void warn_of_lost_variables(const Plan *plan, GHashTable *shared, Report *report)
{
    FOR_EACH (const HostPlan, host, plan->hosts)
        FOR_EACH (const Variable, variable, host->variables)
            if (host->ranks > 0 && !variable->optional &&
                !g_hash_table_contains(shared, variable->name))
                report_seen(report, CODE_NO_RANK_STEP, SEVERITY_WARNING, host->host->name,
                            "%s stays unset", variable->name);
}

/* An `env CUDA_VISIBLE_DEVICES=...` prefix would undo the narrower mask that was made from it. */
static GPtrArray *replaced_words(const Plan *plan)
{
    GPtrArray *words = pool_list();
    FOR_EACH (const HostPlan, host, plan->hosts)
        if (host->ranks > 0 && !plan_variable(host, MASK_VARIABLE))
            return words;
    FOR_EACH (const Context, context, plan->job->contexts)
        FOR_EACH (const char, assignment, context->program->assignments)
            if (g_str_has_prefix(assignment, MASK_VARIABLE "=") && !context->program->is_opaque)
                list_add(words, assignment);
    return words;
}

static void check_size(const Command *command, Report *report)
{
    size_t bytes = 0;
    FOR_EACH (const char, word, command->argv)
        bytes += strlen(word) + 1 + sizeof word;
    for (char **variable = environ; *variable; variable++)
        bytes += strlen(*variable) + 1 + sizeof variable;
    size_t limit = (size_t)sysconf(_SC_ARG_MAX);
    if (bytes > limit)
        report_add(report, CODE_TOO_LARGE, SEVERITY_ERROR,
                   "the launch needs %zu KiB of command line, and the kernel allows %zu",
                   bytes >> 10, limit >> 10);
}

Command *plan_command(const Plan *plan, const char *tools, Report *report)
{
    GPtrArray *exports = list_copy(plan->request->exports);
    bool has_step = plan->placement && job_allows_wrapper(plan->job);
    bool avoids_exports = has_step && plan->job->runtime->quirks & QUIRK_ECHOES_EXPORTS;
    GHashTable *shared = avoids_exports ? pool_map() : add_shared_variables(plan, exports);
    Additions additions = {exports, NULL, replaced_words(plan)};
    if (has_step)
        additions.step = step_words(plan, tools, shared);
    else
        warn_of_lost_variables(plan, shared, report);
    Command *command = command_for_job(plan->job, additions);
    check_size(command, report);
    return command;
}
