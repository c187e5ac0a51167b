#include "config/list.h"

enum { USUAL_LIST_LENGTH = 8 };

const GPtrArray EMPTY_LIST = {(void *[]){NULL}, 0};

GPtrArray *list_scratch(GDestroyNotify free_item)
{
    /* Storage from the start, so that FOR_EACH never does arithmetic on a null pointer. */
    return g_ptr_array_new_full(USUAL_LIST_LENGTH, free_item);
}

GPtrArray *pool_list(void)
{
    return pool_keep(list_scratch(NULL), (GDestroyNotify)g_ptr_array_unref);
}

GPtrArray *pool_split(const char *text, const char *separators)
{
    GPtrArray *pieces = pool_list();
    char *rest = text ? pool_text(text) : NULL;
    for (char *piece; (piece = strsep(&rest, separators));)
        if (*piece)
            list_add(pieces, piece);
    return pieces;
}

char *pool_join(const GPtrArray *texts, const char *separator)
{
    return pool_take(g_strjoinv(separator, list_to_argv(texts)));
}

GPtrArray *list_add_array(GPtrArray *list, const void *items)
{
    for (const void *const *item = items; *item; item++)
        list_add(list, *item);
    return list;
}

void list_extend(GPtrArray *list, const GPtrArray *more)
{
    g_ptr_array_extend(list, (GPtrArray *)more, NULL, NULL);
}

GPtrArray *list_copy(const GPtrArray *list)
{
    GPtrArray *copy = pool_list();
    list_extend(copy, list);
    return copy;
}

bool list_has_text(const GPtrArray *list, const char *text)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)list, text, g_str_equal, NULL);
}

void list_add_new_text(GPtrArray *list, const char *text)
{
    if (!list_has_text(list, text))
        list_add(list, text);
}

static gint by_text(gconstpointer one, gconstpointer other)
{
    return strverscmp(*(char *const *)one, *(char *const *)other);
}

void list_sort_texts(GPtrArray *list)
{
    g_ptr_array_sort(list, by_text);
}

char **list_to_argv(const GPtrArray *list)
{
    return memcpy(pool_new_n(char *, list->len + 1), list->pdata, list->len * sizeof(char *));
}

GHashTable *pool_map(void)
{
    return pool_keep(g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
}

GHashTable *pool_direct_map(void)
{
    return pool_keep(g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
}

guint map_count(GHashTable *counts, const char *key, guint amount)
{
    guint *count = g_hash_table_lookup(counts, key);
    if (!count)
        g_hash_table_insert(counts, (char *)key, count = pool_new(guint));
    return *count += amount;
}

GPtrArray *map_list(GHashTable *lists, const char *key)
{
    GPtrArray *list = g_hash_table_lookup(lists, key);
    if (!list)
        g_hash_table_insert(lists, (char *)key, list = pool_list());
    return list;
}
