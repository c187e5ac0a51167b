#include "config/pool.h"

typedef struct {
    void *object;
    GDestroyNotify destroy;
} Kept;

static GArray *kept;

void *pool_keep(void *object, GDestroyNotify destroy)
{
    if (!kept)
        kept = g_array_new(false, false, sizeof(Kept));
    g_array_append_vals(kept, &(Kept){object, destroy}, 1);
    return object;
}

void pool_release(void)
{
    for (guint i = 0; kept && i < kept->len; i++) {
        const Kept *entry = &g_array_index(kept, Kept, i);
        entry->destroy(entry->object);
    }
    g_clear_pointer(&kept, g_array_unref);
}

char *pool_take(char *text)
{
    return pool_keep(text, g_free);
}

char *pool_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return pool_take(text);
}

static void free_string(void *string)
{
    g_string_free(string, true);
}

GString *pool_string(void)
{
    return pool_keep(g_string_new(NULL), free_string);
}

GHashTable *pool_table(void)
{
    return pool_keep(g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
}

GPtrArray *pool_list(void)
{
    /* Storage from the start, so that FOR_EACH never does arithmetic on a null pointer. */
    return pool_keep(g_ptr_array_sized_new(1), (GDestroyNotify)g_ptr_array_unref);
}

GPtrArray *pool_split(const char *text, const char *separators)
{
    GPtrArray *pieces = pool_list();
    char *rest = pool_take(g_strdup(text));
    for (char *piece; (piece = strsep(&rest, separators));)
        if (*piece)
            list_add(pieces, piece);
    return pieces;
}

char *pool_join(const GPtrArray *texts, const char *separator)
{
    return pool_take(g_strjoinv(separator, list_to_argv(texts)));
}

void list_add_all(GPtrArray *list, ...)
{
    va_list arguments;
    va_start(arguments, list);
    for (const char *text; (text = va_arg(arguments, const char *));)
        list_add(list, text);
    va_end(arguments);
}

bool list_has_text(const GPtrArray *list, const char *text)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)list, text, g_str_equal, NULL);
}

char **list_to_argv(const GPtrArray *list)
{
    char **argv = pool_new_n(char *, list->len + 1);
    memcpy(argv, list->pdata, list->len * sizeof *argv);
    return argv;
}
