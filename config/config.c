#include "config/config.h"

#include "config/input.h"

const Entry *entries_find(const GPtrArray *entries, EntryKind kind, const char *name)
{
    for (guint i = entries->len; i-- > 0;) {
        const Entry *entry = entries->pdata[i];
        if (entry->kind == kind && g_str_equal(entry->name, name))
            return entry;
    }
    return NULL;
}

static void add_setting(GPtrArray *entries, const char *name, const char *value, const char *origin)
{
    Entry entry = {ENTRY_SETTING, name, value, origin};
    if (value && *value)
        list_add(entries, pool_copy(&entry));
}

/* GPIRUN_* variables, then flags. */
static GPtrArray *overrides(const GPtrArray *flags)
{
    GPtrArray *entries = pool_list();
    for (const Setting *setting = SETTING_TABLE; setting->name; setting++) {
        const char *variable = setting_variable(setting);
        if (setting->forms & AS_VARIABLE)
            add_setting(entries, setting->name, g_getenv(variable), variable);
    }
    list_extend(entries, flags);
    return entries;
}

static HostConfig *host_config_new(void)
{
    return pool_copy((&(HostConfig){.slots = UNSET, .expected_gpus = UNSET, .env = pool_list()}));
}

Config *config_new(void)
{
    return pool_copy((&(Config){pool_list(), host_config_new()}));
}

Config *config_load(const GPtrArray *flags, GError **error)
{
    Config *config = config_new();
    const char *standard[] = {"/etc/gpirun/gpirun.ini",
                              pool_printf("%s/gpirun/gpirun.ini", g_get_user_config_dir())};
    for (size_t i = 0; i < G_N_ELEMENTS(standard); i++) {
        /* A relative XDG_CONFIG_HOME would let the working directory configure the launch. */
        bool present =
            g_path_is_absolute(standard[i]) && g_file_test(standard[i], G_FILE_TEST_EXISTS);
        if (present && !ini_read(standard[i], config->sections, error))
            return NULL;
    }
    const Entry *named = entries_find(overrides(flags), ENTRY_SETTING, "config");
    return !named || ini_read(named->value, config->sections, error) ? config : NULL;
}

/* A pattern need not spell out the last arguments: "python prep.py" matches "python prep.py -v". */
static bool program_matches(const char *pattern, const GPtrArray *commands)
{
    g_autofree char *with_arguments = g_strconcat(pattern, " *", NULL);
    FOR_EACH (const char, command, commands)
        if (g_pattern_match_simple(pattern, command) ||
            g_pattern_match_simple(with_arguments, command))
            return true;
    return false;
}

static bool add_profile(const Config *config, const Entry *choice, GPtrArray *layers,
                        GError **error)
{
    GPtrArray *names = pool_list();
    FOR_EACH (const Section, section, config->sections) {
        if (section->kind != SECTION_PROFILE)
            continue;
        list_add(names, section->pattern);
        if (g_str_equal(section->pattern, choice->value))
            list_extend(layers, section->entries);
    }
    return list_has_text(names, choice->value) ||
           input_error(error, "%s: no INI file has a [profile %s]%s", choice->origin, choice->value,
                       input_suggestion(choice->value, names));
}

static GPtrArray *stack_layers(const Config *config, const GPtrArray *flags,
                               const GPtrArray *commands, GError **error)
{
    GPtrArray *layers = pool_list();
    for (const Setting *setting = SETTING_TABLE; setting->name; setting++)
        add_setting(layers, setting->name, setting->fallback, BUILT_IN);
    FOR_EACH (const Section, section, config->sections)
        if (section->kind < SECTION_HOST)
            list_extend(layers, section->entries);
    FOR_EACH (const Section, section, config->sections)
        if (section->kind == SECTION_PROGRAM && program_matches(section->pattern, commands))
            list_extend(layers, section->entries);
    GPtrArray *strongest = overrides(flags);
    const Entry *profile = entries_find(strongest, ENTRY_SETTING, "profile");
    profile = profile ? profile : entries_find(layers, ENTRY_SETTING, "profile");
    if (profile && *profile->value && !add_profile(config, profile, layers, error))
        return NULL;
    list_extend(layers, strongest);
    return layers;
}

/* The last entry of each name, in the order of first mention. A list setting keeps them all. */
static GPtrArray *winners(const GPtrArray *layers)
{
    GPtrArray *entries = pool_list();
    GHashTable *positions = pool_map();
    FOR_EACH (Entry, entry, layers) {
        char *key = pool_printf("%d %s", entry->kind, entry->name);
        guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, key));
        bool adds = entry->kind == ENTRY_SETTING &&
                    setting_find(entry->name, ANYWHERE)->kind == SETTING_LIST;
        if (position && !adds) {
            entries->pdata[position - 1] = entry;
        } else {
            list_add(entries, entry);
            g_hash_table_insert(positions, key, GUINT_TO_POINTER(entries->len));
        }
    }
    return entries;
}

Resolved *config_resolve(const Config *config, const GPtrArray *flags, const GPtrArray *commands,
                         GError **error)
{
    const GPtrArray *layers = stack_layers(config, flags, commands, error);
    if (!layers)
        return NULL;
    Resolved *resolved = pool_new(Resolved);
    resolved->settings = (Settings){.gpus_per_rank = UNSET, .ranks_per_gpu = UNSET};
    resolved->entries = winners(layers);
    FOR_EACH (const Entry, entry, resolved->entries) {
        const Setting *setting = setting_find(entry->name, ANYWHERE);
        if (entry->kind == ENTRY_SETTING &&
            !setting_store(setting, entry->value, &resolved->settings, error)) {
            g_prefix_error(error, "%s: ", entry->origin);
            return NULL;
        }
    }
    return resolved;
}

bool config_is_default(const Config *config, const Entry *entry)
{
    FOR_EACH (const Section, section, config->sections)
        if (section->kind == SECTION_DEFAULTS && g_ptr_array_find(section->entries, entry, NULL))
            return true;
    return g_str_equal(entry->origin, BUILT_IN);
}

static bool host_matches(const Section *section, const char *name)
{
    FOR_EACH (const char, glob, section->host_globs)
        if (g_pattern_match_simple(glob, name))
            return true;
    return g_hash_table_contains(section->host_names, name);
}

static void apply_host_entry(HostConfig *host, const Entry *entry)
{
    if (entry->kind == ENTRY_ENV)
        list_add(host->env, entry);
    else if (g_str_equal(entry->name, "drained"))
        switch_parse(entry->value, &host->drained);
    else if (g_str_equal(entry->name, "exclude-gpus"))
        host->excluded_gpus = entry->value;
    else
        input_count(entry->value, MAX_RANKS,
                    g_str_equal(entry->name, "slots") ? &host->slots : &host->expected_gpus);
}

const HostConfig *config_for_host(const Config *config, const char *name)
{
    g_autofree char *full = g_ascii_strdown(name, -1);
    g_autofree char *brief =
        g_strndup(full, g_hostname_is_ip_address(full) ? strlen(full) : strcspn(full, "."));
    HostConfig *host = NULL;
    FOR_EACH (const Section, section, config->sections) {
        if (section->kind != SECTION_HOST ||
            !(host_matches(section, full) || host_matches(section, brief)))
            continue;
        host = host ? host : host_config_new();
        FOR_EACH (const Entry, entry, section->entries)
            apply_host_entry(host, entry);
    }
    if (host && host->env->len > 1)
        host->env = winners(host->env);
    return host ? host : config->plain_host;
}
