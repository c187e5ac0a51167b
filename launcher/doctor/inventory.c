/* gpirun --inventory: a row for each kind of host. */
#include "launcher/checks/checks.h"
#include "launcher/doctor/doctor.h"
#include "launcher/doctor/trial.h"
#include "launcher/launch.h"
#include "launcher/report/quote.h"
#include "pmix/interfaces.h"

enum { MOST_NAMES = 3 };

static void add_once(GPtrArray *texts, const char *text)
{
    if (*text)
        list_add_new_text(texts, text);
}

static const char *listed(GPtrArray *texts)
{
    guint more = texts->len - MIN(texts->len, MOST_NAMES);
    g_ptr_array_set_size(texts, (gint)(texts->len - more));
    const char *names = texts->len ? pool_join(texts, ",") : "-";
    return more ? pool_printf("%s+%u", names, more) : names;
}

/* "6/8" when the job can use only six. */
static const char *gpu_count(const HostPlan *host, const char *unused G_GNUC_UNUSED)
{
    guint usable = host->gpus->len;
    guint present = host->node->gpus->len;
    return usable < present ? pool_printf("%u/%u", usable, present) : pool_printf("%u", usable);
}

static const char *models(const HostPlan *host, const char *unused G_GNUC_UNUSED)
{
    GPtrArray *names = pool_list();
    FOR_EACH (const GpuFact, gpu, host->node->gpus)
        add_once(names, gpu->model + (g_str_has_prefix(gpu->model, "NVIDIA ") ? 7 : 0));
    return listed(names);
}

static const char *memory(const HostPlan *host, const char *unused G_GNUC_UNUSED)
{
    GPtrArray *sizes = pool_list();
    FOR_EACH (const GpuFact, gpu, host->node->gpus)
        if (gpu->memory > 0)
            add_once(sizes, pool_printf("%.0fG", (double)gpu->memory / (1 << 30)));
    return listed(sizes);
}

static const char *owner_of(const ProcessFact *process)
{
    return *process->user ? process->user : "?";
}

/* "ann:2" when ann's processes are on two GPUs. */
static const char *users(const HostPlan *host)
{
    GPtrArray *shares = pool_list();
    FOR_EACH (const ProcessFact, process, host->node->processes) {
        GPtrArray *gpus = pool_list();
        FOR_EACH (const ProcessFact, other, host->node->processes)
            if (g_str_equal(other->user, process->user))
                add_once(gpus, pool_printf("%ld", other->gpu));
        add_once(shares, pool_printf("%s:%u", owner_of(process), gpus->len));
    }
    return listed(shares);
}

static const char *cuda_release(const Node *node)
{
    long version = node->cuda ? node->cuda->version : UNKNOWN;
    return version > 0 ? pool_printf("%ld.%ld", version / 1000, version % 1000 / 10) : NULL;
}

/* A container may hide the kernel module's version. */
static const char *driver(const HostPlan *host, const char *unused G_GNUC_UNUSED)
{
    const Node *node = host->node;
    if (node_has_driver_fault(node))
        return "fails";
    if (*node->host->kernel_driver)
        return node->host->kernel_driver;
    return cuda_release(node) ? pool_printf("CUDA %s", cuda_release(node)) : "-";
}

static const char *nccl(const HostPlan *host, const char *unused G_GNUC_UNUSED)
{
    return nccl_release_on(host) ? nccl_release_on(host) : "-";
}

/* Those that NCCL would consider, without loopback and Docker's. */
static const char *interfaces(const HostPlan *host, const char *unused G_GNUC_UNUSED)
{
    GPtrArray *names = pool_list();
    FOR_EACH (const InterfaceFact, interface, host->node->interfaces)
        if (nccl_interface_tier(interface->name) < nccl_interface_tier("docker"))
            add_once(names, interface->name);
    return listed(names);
}

static HostValue *const COMPARED[] = {gpu_count, models, memory, driver, nccl, interfaces};
enum { COMPARED_COUNT = G_N_ELEMENTS(COMPARED) };

static void print_table(const Plan *plan)
{
    const char *usual[COMPARED_COUNT];
    for (size_t i = 0; i < COMPARED_COUNT; i++)
        usual[i] = usual_value(plan->hosts, COMPARED[i], NULL);
    Table *table = table_new("GPUS MODEL MEM USED-BY DRIVER NCCL INTERFACES");
    bool any_odd = false;
    FOR_EACH (const HostPlan, host, plan->hosts) {
        const char *cells[COMPARED_COUNT];
        for (size_t i = 0; i < COMPARED_COUNT; i++) {
            const char *own = COMPARED[i](host, NULL);
            bool is_odd = !g_str_equal(own, usual[i]);
            cells[i] = is_odd ? pool_printf("%s*", own) : own;
            any_odd |= is_odd;
        }
        table_add(table, host->host->name, cells[0], cells[1], cells[2], users(host), cells[3],
                  cells[4], cells[5]);
    }
    table_print(table, "", G_MAXUINT, stdout);
    if (any_odd)
        puts("* differs from the usual value of these hosts");
}

static json_t *known_number(long number)
{
    return number < 0 ? json_null() : json_integer(number);
}

static json_t *known_text(const char *text)
{
    return quote_for_json(text && *text ? text : NULL);
}

static json_t *gpu_json(const Node *node, const GpuFact *gpu)
{
    json_t *processes = json_array();
    FOR_EACH (const ProcessFact, process, node->processes)
        if (process->gpu == gpu->index)
            json_array_append_new(processes,
                                  json_pack("{so so so so}", "pid", known_number(process->pid),
                                            "user", known_text(process->user), "command",
                                            known_text(process->command), "memory",
                                            known_number(process->memory)));
    return json_pack("{so so so so so}", "index", known_number(gpu->index), "uuid",
                     known_text(gpu->uuid), "model", known_text(gpu->model), "memory",
                     known_number(gpu->memory), "processes", processes);
}

static json_t *host_json(const HostPlan *host)
{
    const Node *node = host->node;
    json_t *gpus = json_array();
    FOR_EACH (const GpuFact, gpu, node->gpus)
        json_array_append_new(gpus, gpu_json(node, gpu));
    json_t *links = json_array();
    FOR_EACH (const InterfaceFact, interface, node->interfaces)
        json_array_append_new(links, json_pack("{so so so}", "name", known_text(interface->name),
                                               "address", known_text(interface->address),
                                               "mbit_per_second", known_number(interface->speed)));
    return json_pack("{so si so so so so so so}", "name", known_text(host->host->name),
                     "usable_gpus", (int)host->gpus->len, "gpus", gpus, "driver",
                     known_text(node->host->kernel_driver), "cuda", known_text(cuda_release(node)),
                     "nccl", known_text(nccl_release_on(host)), "nccl_path",
                     known_text(node->nccl ? node->nccl->path : NULL), "interfaces", links);
}

static void print_json(const Plan *plan, const Report *report)
{
    json_t *document = report_json(report);
    json_t *hosts = json_array();
    FOR_EACH (const HostPlan, host, plan->hosts)
        json_array_append_new(hosts, host_json(host));
    json_object_set_new(document, "inventory", hosts);
    report_print_json(document, stdout);
}

int inventory_main(const Request *typed, Report *report)
{
    const Request *request = trial_request(typed, list_of("--skip-bad-hosts"), report);
    if (!request || !trial_survey(request, report) || report_refuses(report))
        return launch_give_up(report, EXIT_REFUSED);
    Plan *plan = plan_new(request);
    report->lenient = true;
    check_drivers(plan, report);
    plan_gpus(plan, report);
    if (report->json) {
        print_json(plan, report);
    } else {
        report_print(report, stderr);
        print_table(plan);
    }
    bool all_answered = true;
    FOR_EACH (const Host, host, request->job->table->all)
        all_answered &= !host->left_out || host->config->drained;
    return fflush(stdout) == 0 && all_answered ? 0 : EXIT_REFUSED;
}
