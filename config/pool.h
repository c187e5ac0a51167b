/* Memory that lives until gpirun execs or exits.
 *
 * A launch builds one web of records (request, survey, plan) and needs all of it to the end, so no
 * record has an owner or a destructor: each comes from this pool. Scratch memory uses g_autofree.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Hands `object` to the pool and returns it. */
void *pool_keep(void *object, GDestroyNotify destroy);
/* Frees everything, for callers that handle many launches in one process. */
void pool_release(void);

/* Zeroed. */
void *pool_allocate(size_t count, size_t size);

#define pool_new_n(Type, count) ((Type *)pool_allocate(count, sizeof(Type)))
#define pool_new(Type) pool_new_n(Type, 1)
#define pool_copy(object) memcpy(pool_allocate(1, sizeof *(object)), object, sizeof *(object))

char *pool_take(char *text);
char *pool_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* In decimal. The small counts of each host cost nothing. */
const char *pool_number(int number);
GString *pool_string(void);
/* A hash table with strings for keys. */
GHashTable *pool_table(void);

GPtrArray *pool_list(void);
/* The non-empty pieces of `text` between any of `separators`; none when `text` is NULL. */
GPtrArray *pool_split(const char *text, const char *separators);
char *pool_join(const GPtrArray *texts, const char *separator);

static inline void list_add(GPtrArray *list, const void *item)
{
    g_ptr_array_add(list, (void *)item);
}

/* Appends each text up to the NULL. */
void list_add_all(GPtrArray *list, ...) G_GNUC_NULL_TERMINATED;
bool list_has_text(const GPtrArray *list, const char *text);
/* The same texts as an argv. */
char **list_to_argv(const GPtrArray *list);

/* Walks a pool_list(), which must not grow meanwhile. */
// NOLINTBEGIN(bugprone-macro-parentheses): a type and a name cannot be put in parentheses
#define FOR_EACH(Type, item, list)                                                                 \
    for (Type **item##_at = (Type **)(list)->pdata, **item##_end = item##_at + (list)->len, *item; \
         item##_at < item##_end && (item = *item##_at, true); item##_at++)
// NOLINTEND(bugprone-macro-parentheses)
