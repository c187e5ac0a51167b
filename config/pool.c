#include "config/pool.h"

typedef struct {
    void *object;
    GDestroyNotify destroy;
} Kept;

/* Small objects are cut from blocks, except where AddressSanitizer is to see each one's bounds. */
#if defined(__SANITIZE_ADDRESS__) || defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
enum { MOST_SMALL_BYTES = 0 };
#else
enum { MOST_SMALL_BYTES = 1024 };
#endif
enum { BLOCK_BYTES = 1 << 16, ALIGNMENT = 8, USUAL_TEXT_BYTES = 256, USUAL_LIST_LENGTH = 8 };

static Kept *kept;
static size_t kept_count;
static size_t kept_room;
static char *block;
static size_t block_left;

void *pool_keep(void *object, GDestroyNotify destroy)
{
    if (kept_count == kept_room)
        kept = g_renew(Kept, kept, kept_room = 2 * kept_room + 1);
    kept[kept_count++] = (Kept){object, destroy};
    return object;
}

void pool_release(void)
{
    for (size_t i = 0; i < kept_count; i++)
        kept[i].destroy(kept[i].object);
    kept_count = block_left = 0;
}

void *pool_allocate(size_t count, size_t size)
{
    if (count == 0 || count > MOST_SMALL_BYTES / size)
        return pool_keep(g_malloc0_n(MAX(count, 1), size), g_free);
    size_t bytes = (count * size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (bytes > block_left)
        block = pool_keep(g_malloc0(block_left = BLOCK_BYTES), g_free);
    return block + (block_left -= bytes);
}

char *pool_take(char *text)
{
    return pool_keep(text, g_free);
}

const char *pool_number(int number)
{
    static char digits[][2] = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"};
    return number >= 0 && number <= 9 ? digits[number] : pool_printf("%d", number);
}

char *pool_printf(const char *format, ...)
{
    char usual[USUAL_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)g_vsnprintf(usual, sizeof usual, format, arguments) + 1;
    va_end(arguments);
    if (size <= sizeof usual)
        return memcpy(pool_new_n(char, size), usual, size);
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
    return pool_keep(g_ptr_array_sized_new(USUAL_LIST_LENGTH), (GDestroyNotify)g_ptr_array_unref);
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
