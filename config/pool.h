/* Memory that lives until gpirun execs or exits.
 *
 * A launch builds one web of records (request, survey, plan) and needs all of it to the end, so no
 * record has an owner or a destructor: each comes from this pool. Scratch uses g_autofree. */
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

/* The arguments as an array that ends with NULL. */
#define TEXTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* For a text that GLib made. */
char *pool_take(char *text);
char *pool_text(const char *text);
char *pool_prefix(const char *text, size_t length);
/* `text` up to the first of `stops`. */
char *pool_until(const char *text, const char *stops);
char *pool_concat_all(const char *const *texts);
#define pool_concat(...) pool_concat_all(TEXTS(__VA_ARGS__))
char *pool_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);
char *pool_vprintf(const char *format, va_list arguments) G_GNUC_PRINTF(1, 0);
/* In decimal. The small counts of each host cost nothing. */
const char *pool_number(int number);
GString *pool_string(void);
