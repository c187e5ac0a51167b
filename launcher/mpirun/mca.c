#include "launcher/mpirun/mca.h"

#include "config/input.h"
#include "config/settings.h"

static const struct {
    const char *orte;
    const char *prrte;
} RENAMED_PREFIXES[] = {
    {"plm_rsh_", "plm_ssh_"},
    {"orte_", "prte_"},
    {"rmaps_base_mapping_", "rmaps_default_mapping_"},
    {"rmaps_base_ranking_", "rmaps_default_ranking_"},
    {"hwloc_base_binding_", "hwloc_default_binding_"},
};

static const char *launcher_name(Flavor flavor, const char *name)
{
    for (size_t i = 0; flavor == PRRTE && i < G_N_ELEMENTS(RENAMED_PREFIXES); i++)
        if (g_str_has_prefix(name, RENAMED_PREFIXES[i].orte))
            return pool_printf("%s%s", RENAMED_PREFIXES[i].prrte,
                               name + strlen(RENAMED_PREFIXES[i].orte));
    return name;
}

const char *mca_launcher_variable(Flavor flavor, const char *name)
{
    return pool_printf("%s_MCA_%s", flavor == ORTE ? "OMPI" : "PRTE", launcher_name(flavor, name));
}

const char *mca_system_folder(const Runtime *runtime, Flavor part)
{
    if (!g_str_equal(runtime->prefix, "/usr"))
        return pool_printf("%s/etc", runtime->prefix);
    /* Debian 13 packages PRRTE as a part of Open MPI. */
    return part == PRRTE && g_file_test("/etc/prte", G_FILE_TEST_IS_DIR) ? "/etc/prte"
                                                                         : "/etc/openmpi";
}

static char *unquote(char *value)
{
    size_t length = strlen(value);
    if (length < 2 || value[length - 1] != *value || !strchr("\"'", *value))
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

/* "name = value", or in a --tune file "--mca name value". A faulty file is for mpirun to report. */
static void read_file(const char *path, GHashTable *values)
{
    const GPtrArray *lines = input_lines(path, NULL);
    if (!lines)
        return;
    FOR_EACH (char, line, lines) {
        if (*line == '-') {
            const GPtrArray *words = pool_split(line, " \t");
            for (guint i = 0; i + 2 < words->len; i++)
                if (g_str_has_suffix(words->pdata[i], "-mca"))
                    g_hash_table_insert(values, words->pdata[i + 1], unquote(words->pdata[i + 2]));
        } else if (*line != '#' && strchr(line, '=')) {
            char *name = strsep(&line, "=");
            g_hash_table_insert(values, g_strchomp(name), unquote(g_strchug(line)));
        }
    }
}

static GHashTable *read_files(const Runtime *runtime, Flavor part, const GPtrArray *options)
{
    const char *name = part == ORTE ? "openmpi" : "prte";
    GHashTable *values = pool_map();
    const char *named = g_getenv(mca_launcher_variable(part, "mca_base_param_files"));
    GPtrArray *files = pool_split(named, ",");
    if (!named)
        list_add_all(files, pool_printf("%s/.%s/mca-params.conf", g_get_home_dir(), name),
                     pool_printf("%s/%s-mca-params.conf", mca_system_folder(runtime, part), name));
    for (guint i = files->len; i-- > 0;) /* the first file wins */
        read_file(files->pdata[i], values);
    FOR_EACH (const Option, option, options) {
        bool names_files = option_is(option, "tune") || option_is(option, "am");
        const GPtrArray *paths = pool_split(names_files ? option->values[0] : NULL, ",");
        FOR_EACH (const char, path, paths)
            if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
                read_file(path, values);
    }
    return values;
}

const Mca *mca_read(const Runtime *runtime, const GPtrArray *options)
{
    Mca mca = {runtime->flavor, options_with(options, ROLE_MCA), NULL,
               read_files(runtime, ORTE, options), runtime->quirks & QUIRK_READS_OMPI_MCA};
    mca.launcher_files =
        runtime->flavor == ORTE ? mca.library_files : read_files(runtime, PRRTE, options);
    return pool_copy(&mca);
}

/* When contexts disagree, ORTE keeps the first value and PRRTE the last. */
static const char *typed_value(const Mca *mca, const char *name)
{
    const char *value = NULL;
    FOR_EACH (const Option, option, mca->options)
        if (g_str_equal(option->values[0], name) && (!value || mca->flavor == PRRTE))
            value = option->values[1];
    return value;
}

static const char *untyped_library_value(const Mca *mca, const char *name)
{
    const char *value = g_getenv(mca_launcher_variable(ORTE, name));
    return value ? value : g_hash_table_lookup(mca->library_files, name);
}

/* By PRRTE's name for the parameter, or for some by ORTE's. */
static const char *borrowed_value(const Mca *mca, const char *name, const char *own_name)
{
    const char *value = untyped_library_value(mca, own_name);
    bool is_translated = g_str_has_prefix(name, "plm_rsh_") || g_str_has_prefix(name, "orte_");
    return !value && is_translated ? untyped_library_value(mca, name) : value;
}

const char *mca_launcher(const Mca *mca, const char *name)
{
    const char *own_name = launcher_name(mca->flavor, name);
    const char *value = typed_value(mca, own_name);
    /* On its command line, and only there, PRRTE still reads plm_rsh as plm_ssh. */
    if (!value && g_str_has_prefix(name, "plm_rsh_"))
        value = typed_value(mca, name);
    value = value ? value : g_getenv(mca_launcher_variable(mca->flavor, name));
    if (!value && mca->launcher_reads_library)
        value = borrowed_value(mca, name, own_name);
    return value ? value : g_hash_table_lookup(mca->launcher_files, own_name);
}

bool mca_launcher_is_on(const Mca *mca, const char *name)
{
    const char *value = mca_launcher(mca, name);
    bool on;
    return value && switch_parse(value, &on) && on;
}

const char *mca_library(const Mca *mca, const char *name)
{
    const char *value = typed_value(mca, name);
    return value ? value : untyped_library_value(mca, name);
}
