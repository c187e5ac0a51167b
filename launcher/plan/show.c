/* A plan for people and for scripts: what --dry-run prints. */
#include "launcher/mpirun/exports.h"
#include "launcher/plan/plan.h"
#include "launcher/report/quote.h"

enum { MOST_ROWS = 20, MOST_FILE_LINES = 8, MOST_COMMAND_BYTES = 4096 };

static void write_assignment(GString *text, const Plan *plan, const Variable *variable)
{
    g_string_append(g_string_assign(text, variable->name),
                    variable->kind == VARIABLE_COPY ? "=$" : "=");
    /* A row for each host would crowd out the other variables. */
    bool is_summed_up = variable->distinct && plan->hosts->len > MOST_ROWS;
    g_string_append(text, is_summed_up ? "(each host's own)" : variable->value);
    if (variable->kind == VARIABLE_EACH && strchr(variable->value, ';'))
        g_string_append(text, " by local rank");
}

static Table *hosts_table(const Plan *plan)
{
    Table *table = table_new("SLOTS GPUS RANKS DEVICES CPUS");
    const char **asked = plan_slots_asked(plan);
    FOR_EACH (const HostPlan, host, plan->hosts) {
        const Variable *mask = plan_variable(host, MASK_VARIABLE);
        table_add(table, host->host->name, asked[host->host->index],
                  host->uncounted ? "?" : pool_number((int)host->gpus->len),
                  pool_number(host->ranks), mask ? mask->value : "-",
                  host->cpus ? host->cpus : "-");
    }
    return table;
}

static Table *variables_table(const Plan *plan)
{
    Table *table = table_new("VARIABLE WHY");
    FOR_EACH (const Entry, entry, plan->request->resolved->entries)
        if (entry->kind == ENTRY_ENV)
            table_add(table, "all",
                      pool_printf("%s=%s", entry->name,
                                  exports_value(plan->request->exports, entry->name)),
                      entry->origin);
    g_autoptr(GString) assignment = g_string_new(NULL);
    FOR_EACH (const HostPlan, host, plan->hosts) {
        FOR_EACH (const Variable, variable, host->variables) {
            write_assignment(assignment, plan, variable);
            table_add(table, host->host->name, assignment->str, variable->why);
            if (variable->kind == VARIABLE_NCCL_DEBUG)
                table_add(table, host->host->name, "NCCL_DEBUG_FILE=/proc/PID/fd/N",
                          "the rank's original stderr");
        }
    }
    return table;
}

static void print_command(const Plan *plan, const Command *command, FILE *out)
{
    GPtrArray *words = pool_list();
    if (command->env->len)
        list_add(words, "env");
    list_extend(words, command->env);
    list_extend(words, command->argv);
    const char *line = quote_command(words);
    bool is_cut = strlen(line) > MOST_COMMAND_BYTES && plan->hosts->len > MOST_ROWS;
    fprintf(out, "%.*s%s\n", is_cut ? MOST_COMMAND_BYTES : G_MAXINT, line,
            is_cut ? "... (--json has it whole)" : "");
    FOR_EACH (const MemoryFile, file, command->files) {
        const GPtrArray *lines = pool_split(file->text, "\n");
        fprintf(out, "# %s holds:\n", file->path);
        for (guint i = 0; i < MIN(lines->len, MOST_FILE_LINES); i++)
            fprintf(out, "#   %s\n", quote_for_terminal(lines->pdata[i]));
        if (lines->len > MOST_FILE_LINES)
            fprintf(out, "#   (%u more lines)\n", lines->len - MOST_FILE_LINES);
    }
}

void plan_print(const Plan *plan, const Command *command, FILE *out)
{
    const Table *tables[] = {hosts_table(plan), variables_table(plan)};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (tables[i]->rows->len == 0)
            continue;
        table_print(tables[i], "", MOST_ROWS, out);
        fputc('\n', out);
    }
    print_command(plan, command, out);
}

static json_t *host_json(const HostPlan *host, const char *slots, json_t *ranks)
{
    json_t *gpus = json_array();
    FOR_EACH (const Gpu, gpu, host->gpus)
        json_array_append_new(
            gpus, json_pack("{so so so}", "device", quote_for_json(gpu->token), "uuid",
                            quote_for_json(gpu->health ? gpu->health->uuid : NULL), "model",
                            quote_for_json(gpu->health ? gpu->health->model : NULL)));
    json_t *variables = json_object();
    FOR_EACH (const Variable, variable, host->variables)
        json_object_set_new(variables, variable->name,
                            json_pack("{so sb so}", "value",
                                      quote_for_json(variable->kind == VARIABLE_COPY
                                                         ? pool_concat("$", variable->value)
                                                         : variable->value),
                                      "per_rank", variable->kind == VARIABLE_EACH, "why",
                                      quote_for_json(variable->why)));
    return json_pack("{so so so so so so so}", "name", quote_for_json(host->host->name), "hostname",
                     quote_for_json(host->node->host->name), "slots",
                     *slots == '-' ? json_null() : json_integer(g_ascii_strtoll(slots, NULL, 10)),
                     "gpus", gpus, "ranks", ranks, "cpus",
                     quote_list_for_json(pool_split(host->cpus, ";")), "variables", variables);
}

typedef struct {
    const Plan *plan;
    const char **slots; /* by host index */
    json_t **ranks;     /* by host index */
    guint done;
} HostSource;

static HostSource host_source(const Plan *plan)
{
    json_t **ranks = pool_new_n(json_t *, plan->job->table->all->len);
    FOR_EACH (const HostPlan, host, plan->hosts)
        ranks[host->host->index] = json_array();
    for (guint rank = 0; plan->placement && rank < plan->placement->rank_hosts->len; rank++)
        json_array_append_new(
            ranks[((const Host *)plan->placement->rank_hosts->pdata[rank])->index],
            json_integer(rank));
    return (HostSource){plan, plan_slots_asked(plan), ranks, 0};
}

static json_t *next_host(void *data)
{
    HostSource *source = data;
    if (source->done == source->plan->hosts->len)
        return NULL;
    const HostPlan *host = source->plan->hosts->pdata[source->done++];
    return host_json(host, source->slots[host->host->index], source->ranks[host->host->index]);
}

void plan_print_json(const Plan *plan, const Command *command, const Report *report, FILE *out)
{
    json_t *files = json_object();
    FOR_EACH (const MemoryFile, file, command->files)
        json_object_set_new(files, file->path, quote_for_json(file->text));
    const Placement *placement = plan->placement;
    json_t *document = report_json(report);
    json_object_set_new(
        document, "plan",
        json_pack("{sb sb so so so so so s[]}", "surveyed", placement != NULL, "predicted",
                  placement && placement->outcome == PLACED, "world_size",
                  placement ? json_integer(placement->rank_hosts->len) : json_null(), "mpirun",
                  quote_for_json(plan->job->runtime->path), "command",
                  quote_list_for_json(command->argv), "env", quote_list_for_json(command->env),
                  "files", files, "hosts"));
    HostSource hosts = host_source(plan);
    report_print_long_json(document, next_host, &hosts, out);
}
