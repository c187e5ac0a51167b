/* GLib's pointer arrays and hash tables, owned by the pool. */
#pragma once

#include "config/pool.h"

/* For what is empty on most of many hosts. */
extern const GPtrArray EMPTY_LIST;

GPtrArray *pool_list(void);
/* The non-empty pieces of `text` between any of `separators`; none when `text` is NULL. */
GPtrArray *pool_split(const char *text, const char *separators);
char *pool_join(const GPtrArray *texts, const char *separator);

/* Appends `items` up to a NULL, and returns `list`. */
GPtrArray *list_add_array(GPtrArray *list, const void *items);
#define list_add_all(list, ...) list_add_array(list, ((const void *[]){__VA_ARGS__, NULL}))
#define list_of(...) list_add_all(pool_list(), __VA_ARGS__)
/* For g_autoptr, in work that is repeated for every host. `free_item` may be NULL. */
GPtrArray *list_scratch(GDestroyNotify free_item);
GPtrArray *list_copy(const GPtrArray *list);
void list_extend(GPtrArray *list, const GPtrArray *more);

static inline void list_add(GPtrArray *list, const void *item)
{
    g_ptr_array_add(list, (void *)item);
}

/* NULL if there is none. */
static inline void *list_last(const GPtrArray *list)
{
    return list->len ? list->pdata[list->len - 1] : NULL;
}

bool list_has_text(const GPtrArray *list, const char *text);
void list_add_new_text(GPtrArray *list, const char *text);
/* With n2 before n10. */
void list_sort_texts(GPtrArray *list);
/* The same texts as an argv. */
char **list_to_argv(const GPtrArray *list);

/* Walks a pool_list(), which must not grow meanwhile. */
// NOLINTBEGIN(bugprone-macro-parentheses): a type and a name cannot be put in parentheses
#define FOR_EACH(Type, item, list)                                                                 \
    for (Type **item##_at = (Type **)(list)->pdata, **item##_end = item##_at + (list)->len, *item; \
         item##_at < item##_end && (item = *item##_at, true); item##_at++)
// NOLINTEND(bugprone-macro-parentheses)

/* A hash table with texts for keys, and one with pointers or numbers. */
GHashTable *pool_map(void);
GHashTable *pool_direct_map(void);
/* Adds `amount` to the count under `key`, and returns the sum. */
guint map_count(GHashTable *counts, const char *key, guint amount);
/* The list under `key`, which starts empty. */
GPtrArray *map_list(GHashTable *lists, const char *key);
