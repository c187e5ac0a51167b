#include "launcher/mpirun/mapping.h"

#include "config/input.h"

static bool abbreviates(const char *word, const char *name)
{
    return *word && g_ascii_strncasecmp(word, name, strlen(word)) == 0;
}

static const char *value_of(const char *word, const char *key)
{
    return g_ascii_strncasecmp(word, key, strlen(key)) == 0 ? word + strlen(key) : NULL;
}

static void read_modifier(Mapping *mapping, const char *word, Flavor flavor)
{
    if (value_of(word, "pe=")) {
        input_count(value_of(word, "pe="), G_MAXUINT16, &mapping->cpus_per_rank);
    } else if (value_of(word, "file=")) {
        mapping->file = value_of(word, "file=");
    } else if (value_of(word, "pe-list=")) {
        mapping->cpu_set = true;
        mapping->kind = flavor == PRRTE ? MAP_UNMODELLED : mapping->kind;
    } else if (abbreviates(word, "span")) {
        mapping->span = true;
    } else if (abbreviates(word, "oversubscribe") || abbreviates(word, "nooversubscribe")) {
        mapping->oversubscribe = abbreviates(word, "oversubscribe");
    } else if (abbreviates(word, "nolocal")) {
        mapping->nolocal = true;
    } else if (abbreviates(word, "hwtcpus") || abbreviates(word, "corecpus")) {
        mapping->hwthreads = abbreviates(word, "hwtcpus");
    }
}

static MapKind read_kind(Mapping *mapping, const char *word, char **rest)
{
    if (g_ascii_strcasecmp(word, "ppr") == 0) {
        const char *count = strsep(rest, ":");
        const char *level = strsep(rest, ":");
        return level && input_count(count, MAX_RANKS, &mapping->per_object) &&
                       mapping->per_object > 0 && level_parse(level, &mapping->level)
                   ? MAP_PPR
                   : MAP_UNMODELLED;
    }
    mapping->chooses_gpus = value_of(word, "device=") != NULL;
    mapping->cpu_set |= value_of(word, "pe-list=") != NULL;
    if (abbreviates(word, "slot"))
        return MAP_SLOT;
    if (abbreviates(word, "seq") || abbreviates(word, "rankfile"))
        return abbreviates(word, "seq") ? MAP_SEQ : MAP_RANKFILE;
    if (!level_parse(word, &mapping->level))
        return MAP_UNMODELLED;
    return mapping->level == LEVEL_NODE ? MAP_NODE : MAP_OBJECT;
}

/* "[kind][:modifier]...". ORTE also separates modifiers by commas. */
static void read_map_by(Mapping *mapping, const char *text, bool own_option, Flavor flavor)
{
    char *rest = pool_text(text);
    const char *kind = strsep(&rest, ":");
    if (*kind)
        mapping->kind = read_kind(mapping, kind, &rest);
    bool names_file = rest && value_of(rest, "file=") && (own_option || flavor == ORTE);
    const GPtrArray *words = pool_split(rest, names_file ? "" : flavor == ORTE ? ":," : ":");
    FOR_EACH (const char, word, words) {
        read_modifier(mapping, word, flavor);
        if (!own_option && !abbreviates(word, "span"))
            list_add(mapping->modifiers, word);
    }
}

static void read_rank_by(Mapping *mapping, const char *text)
{
    char *modifier = pool_text(text);
    const char *kind = strsep(&modifier, ":");
    if (abbreviates(kind, "node"))
        mapping->rank = RANK_NODE;
    else if (g_ascii_strcasecmp(kind, "span") == 0 ||
             (modifier && abbreviates(modifier, "span") && level_parse(kind, &mapping->rank_level)))
        mapping->rank = RANK_SPAN;
    else if (abbreviates(kind, "fill"))
        mapping->rank = RANK_FILL;
    else
        mapping->rank = RANK_SLOT; /* every other kind numbers one host after another */
}

static void read_bind_to(Mapping *mapping, const char *text)
{
    char *modifiers = pool_take(g_ascii_strdown(text, -1));
    const char *level = strsep(&modifiers, ":");
    mapping->binds = *level != '\0';
    mapping->bind_to_gpu = g_str_equal(level, "gpu");
    mapping->overload = modifiers && strstr(modifiers, "overload") && !strstr(modifiers, "no-over");
    mapping->bind_optional = modifiers && strstr(modifiers, "if-sup");
    mapping->cpu_set |= abbreviates(level, "cpu-list") && !abbreviates(level, "core");
    if (!level_parse(level, &mapping->bind_level))
        mapping->bind_level = LEVEL_NODE;
}

/* ORTE has a parameter for each of its shorthand options; PRRTE has only the first three. */
static const struct {
    const char *parameter;
    const char *option;
    Flavor flavors;
} PARAMETERS[] = {
    {"rmaps_base_mapping_policy", "map-by", BOTH_FLAVORS},
    {"rmaps_base_ranking_policy", "rank-by", BOTH_FLAVORS},
    {"hwloc_base_binding_policy", "bind-to", BOTH_FLAVORS},
    {"rmaps_base_oversubscribe", "oversubscribe", ORTE},
    {"rmaps_base_no_schedule_local", "nolocal", ORTE},
    {"rmaps_base_n_pernode", "N", ORTE},
    {"rmaps_ppr_n_pernode", "N", ORTE},
    {"rmaps_base_cpus_per_rank", "cpus-per-rank", ORTE},
    {"hwloc_base_use_hwthreads_as_cpus", "use-hwthread-cpus", ORTE},
    {"hwloc_base_cpu_list", "cpu-list", ORTE},
    {"rmaps_rank_file_path", "rankfile", ORTE},
    {"orte_rankfile", "rankfile", ORTE},
};

static bool is_typed(const GPtrArray *typed, const Option *implied)
{
    FOR_EACH (const Option, option, typed)
        if (option->spec == implied->spec)
            return true;
    return false;
}

static GPtrArray *implied_options(const GPtrArray *typed, const Mca *mca)
{
    GPtrArray *options = pool_list();
    for (size_t i = 0; i < G_N_ELEMENTS(PARAMETERS); i++) {
        const char *value = mca_launcher(mca, PARAMETERS[i].parameter);
        if (!value || !*value || !(PARAMETERS[i].flavors & mca->flavor))
            continue;
        Option *option = option_new(PARAMETERS[i].option, value, NULL);
        bool on = option->spec->arity ? !g_str_equal(value, "0")
                                      : mca_launcher_is_on(mca, PARAMETERS[i].parameter);
        if (on && (mca->flavor == PRRTE || !is_typed(typed, option)))
            list_add(options, option);
    }
    return options;
}

static void read_option(Mapping *mapping, const Option *option, Flavor flavor)
{
    Role role = option->spec->role;
    if (role == ROLE_MAP_BY || role == ROLE_MAP_MODIFIER)
        read_map_by(mapping, option_meaning(option), option->spec->means != NULL, flavor);
    else if (role == ROLE_RANK_BY)
        read_rank_by(mapping, option_meaning(option));
    else if (role == ROLE_BIND_TO)
        read_bind_to(mapping, option_meaning(option));
}

static void read_orte(Mapping *mapping, GPtrArray *options, const GPtrArray *typed)
{
    list_extend(options, typed);
    const Option *per_node = NULL;
    FOR_EACH (const Option, option, options) {
        if (option_is(option, "N") || option_is(option, "pernode"))
            per_node = option;
        else
            read_option(mapping, option, ORTE);
    }
    if (per_node && mapping->kind == MAP_DEFAULT)
        read_option(mapping, per_node, ORTE);
    else if (per_node)
        input_count(per_node->values[0] ? per_node->values[0] : "1", MAX_RANKS, &mapping->per_node);
    mapping->thread_slots = mapping->hwthreads |= mapping->bind_level == LEVEL_HWTHREAD;
    FOR_EACH (const Option, option, options)
        mapping->may_overload |= option_is(option, "oversubscribe");
}

static void keep_inherited(Mapping *policy)
{
    const GPtrArray *modifiers = policy->modifiers;
    policy->modifiers = pool_list();
    FOR_EACH (const char, modifier, modifiers)
        if (!value_of(modifier, "pe="))
            list_add(policy->modifiers, modifier);
    policy->level = LEVEL_NODE;
    policy->cpus_per_rank = 0;
    policy->span = false;
}

/* A typed kind inherits some modifiers of the default policy. Without a typed kind, a policy that
 * has one overrides --oversubscribe and --nolocal. */
static void read_prrte(Mapping *mapping, const GPtrArray *implied, const GPtrArray *typed)
{
    Mapping own = {.modifiers = pool_list()};
    FOR_EACH (const Option, option, typed) {
        read_option(&own, option, PRRTE);
        mapping->thread_slots |= option_is(option, "use-hwthread-cpus");
    }
    FOR_EACH (const Option, option, implied)
        read_option(mapping, option, PRRTE);
    Mapping policy = *mapping;
    if (own.kind != MAP_DEFAULT)
        keep_inherited(mapping);
    bool has_modifiers = policy.modifiers->len > 0;
    FOR_EACH (const Option, option, typed)
        read_option(mapping, option, PRRTE);
    mapping->contradictory = own.cpus_per_rank && own.binds && own.bind_level < LEVEL_CORE;
    if (own.kind != MAP_DEFAULT || policy.kind == MAP_DEFAULT)
        return;
    list_add(mapping->ignored, mapping->oversubscribe ? "oversubscribe" : "nooversubscribe");
    if (mapping->nolocal)
        list_add(mapping->ignored, "nolocal");
    mapping->oversubscribe = policy.oversubscribe;
    mapping->nolocal = policy.nolocal;
    mapping->contradictory |= policy.kind == MAP_PPR && has_modifiers;
}

Mapping mapping_read(const GPtrArray *typed, const Mca *mca)
{
    Mapping mapping = {.modifiers = pool_list(),
                       .ignored = pool_list(),
                       .bind_typed = options_with(typed, ROLE_BIND_TO)->len > 0};
    if (mca->flavor == ORTE)
        read_orte(&mapping, implied_options(typed, mca), typed);
    else
        read_prrte(&mapping, implied_options(typed, mca), typed);
    if (g_strcmp0(mca_launcher(mca, "rmaps"), "seq") == 0)
        mapping.kind = MAP_SEQ;
    mapping.hwthreads |= mapping.kind == MAP_OBJECT && mapping.level == LEVEL_HWTHREAD;
    return mapping;
}

bool mapping_is_cyclic(const Mapping *mapping)
{
    return mapping->rank == RANK_NODE ||
           (mapping->rank == RANK_DEFAULT && mapping->kind == MAP_NODE);
}

bool mapping_spreads(const Mapping *mapping)
{
    return mapping->kind == MAP_NODE || mapping->span;
}

Mapping mapping_by_slot(const Mapping *mapping)
{
    Mapping by_slot = *mapping;
    by_slot.kind = MAP_SLOT;
    by_slot.level = LEVEL_NODE;
    if (mapping->rank != RANK_DEFAULT || mapping_is_cyclic(mapping))
        by_slot.rank = mapping_is_cyclic(mapping) ? RANK_NODE : RANK_SLOT;
    by_slot.per_node = by_slot.per_object = 0;
    by_slot.span = false;
    by_slot.hwthreads = mapping->thread_slots;
    FOR_EACH (const char, modifier, mapping->modifiers)
        by_slot.hwthreads |= abbreviates(modifier, "hwtcpus");
    FOR_EACH (const char, modifier, mapping->ignored)
        read_modifier(&by_slot, modifier, PRRTE);
    return by_slot;
}

GPtrArray *mapping_by_slot_options(const Mapping *mapping, Flavor flavor)
{
    GPtrArray *options = pool_list();
    const char *modifiers = pool_join(mapping->modifiers, flavor == ORTE ? "," : ":");
    list_add(options,
             option_new("map-by", pool_printf("slot%s%s", *modifiers ? ":" : "", modifiers), NULL));
    if (mapping->rank != RANK_DEFAULT)
        list_add(options,
                 option_new("rank-by", mapping->rank == RANK_NODE ? "node" : "slot", NULL));
    return options;
}
