/* Rung 4: hosts reach each other, both ways, on the interface that NCCL will take. */
#include "launcher/doctor/ladder.h"
#include "launcher/doctor/notes.h"
#include "launcher/report/quote.h"

static const struct {
    Code code;
    const char *seen;
} FAULTS[LINK_OUTCOMES] = {
    [LINK_DROPPED] = {CODE_PORT_BLOCKED, "are dropped, though its ssh port answers"},
    [LINK_REJECTED] = {CODE_PORT_BLOCKED, "are rejected, though its ssh port answers"},
    [LINK_DEAD] = {CODE_PORT_BLOCKED, "fail, and so do calls to its ssh port"},
    [LINK_STRANGER] = {CODE_INTERFACE_UNREACHABLE, "are answered by something else"},
    [LINK_STALLED] = {CODE_LINK_STALLS, "connect, and then stall"},
};

/* NCCL's ranks find each other over the first of the interfaces that it takes. */
static const InterfaceFact *interface_of(const HostPlan *host)
{
    return host->nccl_interfaces->len ? host->nccl_interfaces->pdata[0] : NULL;
}

static const HostPlan *peer_in(const char *note, const GPtrArray *hosts)
{
    return hosts->pdata[(guint)CLAMP(notes_number(note, 0), 0, hosts->len - 1)];
}

static void report_link(const HostPlan *caller, const HostPlan *peer, int outcome, Report *report)
{
    const InterfaceFact *interface = interface_of(peer);
    Diagnostic *diagnostic =
        report_seen(report, FAULTS[outcome].code, SEVERITY_ERROR, caller->host->name,
                    "calls to %s at %s (%s) %s", peer->host->name, interface->address,
                    interface->name, FAULTS[outcome].seen);
    if (outcome != LINK_DROPPED && outcome != LINK_REJECTED)
        return;
    diagnostic->headline = "a firewall blocks TCP connections between hosts";
    diagnostic->fix = pool_printf(
        "NCCL and MPI choose ports at random, so have %s accept all from the job's hosts, as with "
        "'ufw allow from %s' or 'firewall-cmd --zone=trusted --add-source=%s'; in a cloud, do so "
        "in the security group",
        peer->host->name, interface_of(caller)->address, interface_of(caller)->address);
}

static void record_speed(Climb *climb, const HostPlan *from, const HostPlan *to, const char *note)
{
    const InterfaceFact *interface = interface_of(from);
    double microseconds = notes_number(note, 1);
    double bytes_per_second = notes_number(note, 2);
    table_add(climb->table, from->host->name, interface->name, interface->address, to->host->name,
              pool_printf("%.0f us", microseconds),
              pool_printf("%.2f Gbit/s", bytes_per_second * 8 / 1e9));
    json_array_append_new(climb->measured,
                          json_pack("{so so so so sf sf}", "from", quote_for_json(from->host->name),
                                    "to", quote_for_json(to->host->name), "interface",
                                    quote_for_json(interface->name), "address",
                                    quote_for_json(interface->address), "latency_us", microseconds,
                                    "bytes_per_second", bytes_per_second));
}

static double bandwidth_of(const Row *row)
{
    return g_ascii_strtod(list_last(row->cells), NULL);
}

static gint slowest_first(gconstpointer one, gconstpointer other)
{
    double lead = bandwidth_of(*(Row *const *)one) - bandwidth_of(*(Row *const *)other);
    return (lead > 0) - (lead < 0);
}

/* Returns whether all links work. */
static bool test_links(Climb *climb, const GPtrArray *used)
{
    GPtrArray *hosts = pool_list();
    GPtrArray *words = list_of("links");
    FOR_EACH (const HostPlan, host, used) {
        list_add(hosts, host->host);
        list_add_all(words, interface_of(host)->name, interface_of(host)->address);
    }
    screen_progress("connecting the hosts to each other");
    Notes notes = notes_from_hosts(climb->request, hosts, words);
    notes_report_unfinished(&notes, hosts, climb->report);
    bool all_work = notes_all_done(&notes, hosts);
    climb->table = table_new("INTERFACE ADDRESS TO LATENCY BANDWIDTH");
    for (guint i = 0; i < used->len; i++) {
        const GPtrArray *links = notes_of(&notes, i, "link");
        const GPtrArray *speeds = notes_of(&notes, i, "speed");
        FOR_EACH (const char, link, links) {
            int outcome = (int)CLAMP(notes_number(link, 1), LINK_OK, LINK_OUTCOMES - 1);
            all_work &= outcome == LINK_OK;
            if (outcome != LINK_OK)
                report_link(used->pdata[i], peer_in(link, used), outcome, climb->report);
        }
        FOR_EACH (const char, speed, speeds)
            record_speed(climb, used->pdata[i], peer_in(speed, used), speed);
    }
    /* A long table is cut off, and the slow links are the ones to see. */
    if (used->len > 2)
        g_ptr_array_sort(climb->table->rows, slowest_first);
    return all_work;
}

/* The launch's own finding stands, unless it is a blocked port, which the test can name better. */
static bool is_worth_testing(const Climb *climb, const GPtrArray *used)
{
    bool is_worth = true;
    FOR_EACH (const HostPlan, host, used)
        is_worth &= interface_of(host) != NULL;
    FOR_EACH (const Diagnostic, diagnostic, climb->later->diagnostics)
        is_worth &= diagnostic->severity < SEVERITY_ERROR || diagnostic->code == CODE_PORT_BLOCKED;
    return is_worth;
}

RungResult rung_network(Climb *climb)
{
    const GPtrArray *used = plan_used_hosts(climb->plan);
    bool can_go_on = is_worth_testing(climb, used);
    if (can_go_on && used->len > 1 && !test_links(climb, used))
        return RUNG_FAILED;
    climb_take_up(climb);
    if (!can_go_on || report_refuses(climb->report))
        return RUNG_FAILED;
    climb->summary = used->len > 1 ? "the hosts reach each other, both ways" : "one host";
    return used->len > 1 ? RUNG_PASSED : RUNG_NOT_NEEDED;
}
