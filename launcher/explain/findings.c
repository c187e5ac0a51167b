#include "launcher/explain/findings.h"

static gint by_number(gconstpointer one, gconstpointer other)
{
    return *(const int *)one - *(const int *)other;
}

static GArray *sorted_ranks(GHashTable *set)
{
    GArray *ranks =
        pool_keep(g_array_new(false, false, sizeof(int)), (GDestroyNotify)g_array_unref);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, set);
    for (void *rank; g_hash_table_iter_next(&iterator, &rank, NULL);)
        g_array_append_vals(ranks, &(int){GPOINTER_TO_INT(rank)}, 1);
    g_array_sort(ranks, by_number);
    return ranks;
}

static GPtrArray *sorted_names(GHashTable *set)
{
    GPtrArray *names = pool_list();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, set);
    for (void *name; g_hash_table_iter_next(&iterator, &name, NULL);)
        list_add(names, name);
    list_sort_texts(names);
    return names;
}

static GHashTable *planned_hosts(const GArray *ranks, const Plan *plan)
{
    GHashTable *names = pool_map();
    if (!plan || !plan->placement || plan->placement->outcome != PLACED)
        return names;
    const GPtrArray *rank_hosts = plan->placement->rank_hosts;
    for (guint i = 0; i < ranks->len; i++) {
        guint rank = (guint)g_array_index(ranks, int, i);
        if (rank < rank_hosts->len)
            g_hash_table_add(names, (char *)((const Host *)rank_hosts->pdata[rank])->name);
    }
    return names;
}

static Excerpt *excerpt_of(const Sighting *sighting, const Plan *plan)
{
    GArray *ranks = sorted_ranks(sighting->ranks);
    bool names_hosts = g_hash_table_size(sighting->hosts) > 0;
    Excerpt excerpt = {
        .hosts = sorted_names(names_hosts ? sighting->hosts : planned_hosts(ranks, plan)),
        .ranks = ranks,
        .source = sighting->first.source,
        .line = sighting->first.line,
        .count = sighting->count,
        .text = sighting->first.quote,
    };
    return pool_copy(&excerpt);
}

GPtrArray *findings_from(const Tally *tally, const Plan *plan)
{
    GPtrArray *findings = pool_list();
    Finding *by_code[CODES] = {0};
    for (Weight weight = WEIGHT_CAUSE; weight < WEIGHT_NONE; weight++) {
        FOR_EACH (const Sighting, sighting, tally->sightings) {
            Code code = sighting->first.code;
            if (PATTERNS[sighting->first.pattern].weight != weight)
                continue;
            if (!by_code[code]) {
                by_code[code] = pool_copy((&(Finding){code, weight, pool_list()}));
                list_add(findings, by_code[code]);
            }
            list_add(by_code[code]->excerpts, excerpt_of(sighting, plan));
        }
    }
    return findings;
}

GPtrArray *finding_hosts(const Finding *finding, const Plan *plan)
{
    if (!plan->placement)
        return pool_list();
    const Excerpt *best = finding->excerpts->pdata[0];
    GPtrArray *used = plan_used_hosts(plan);
    GPtrArray *named = pool_list();
    FOR_EACH (const HostPlan, host, used)
        if (list_has_text(best->hosts, host->host->name) ||
            list_has_text(best->hosts, host->node->host->name))
            list_add(named, host);
    return named->len ? named : used;
}
