#include "launcher/mpirun/exports.h"

/* Of two -x for one name, ORTE keeps the last and PRRTE the first. */
static void add_typed(GPtrArray *exports, const Context *context, Flavor flavor)
{
    gint position = flavor == ORTE ? (gint)exports->len : -1;
    FOR_EACH (const Option, option, context->segment->options)
        if (option->spec->role == ROLE_EXPORT)
            g_ptr_array_insert(exports, position, (char *)option->values[0]);
}

GPtrArray *exports_typed(const Job *job, const Context *context)
{
    GPtrArray *exports = pool_list();
    const Context *first = job->contexts->pdata[0];
    add_typed(exports, context, job->runtime->flavor);
    if (job->runtime->flavor == PRRTE && context != first)
        add_typed(exports, first, PRRTE);
    return exports;
}

const char *exports_delimiter(const Job *job)
{
    const char *delimiter = mca_library(job->mca, ENV_LIST "_delimiter");
    return delimiter ? delimiter : ";";
}

GPtrArray *exports_of(const Job *job, const Context *context)
{
    GPtrArray *exports = exports_typed(job, context);
    list_extend(exports, pool_split(mca_library(job->mca, ENV_LIST), exports_delimiter(job)));
    return exports;
}

const char *exports_name(const char *export)
{
    return pool_until(export, "=");
}

const char *exports_value(const GPtrArray *exports, const char *name)
{
    size_t length = strlen(name);
    FOR_EACH (const char, export, exports) {
        bool starts_alike = strncmp(export, name, length) == 0;
        if (starts_alike && export[length] == '=')
            return export + length + 1;
        bool is_glob = g_str_has_suffix(export, "*") && g_pattern_match_simple(export, name);
        if ((starts_alike && !export[length]) || is_glob)
            return g_getenv(name);
    }
    return NULL;
}

bool exports_include(const Job *job, const char *name)
{
    FOR_EACH (const Context, context, job->contexts)
        if (exports_value(exports_of(job, context), name))
            return true;
    return false;
}
