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
enum { BLOCK_BYTES = 1 << 16, ALIGNMENT = 8, USUAL_TEXT_BYTES = 256 };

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
    if (count == 0 || count > MOST_SMALL_BYTES || count * size > MOST_SMALL_BYTES)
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

char *pool_prefix(const char *text, size_t length)
{
    return memcpy(pool_new_n(char, length + 1), text, length);
}

char *pool_text(const char *text)
{
    return pool_prefix(text, strlen(text));
}

char *pool_until(const char *text, const char *stops)
{
    return pool_prefix(text, strcspn(text, stops));
}

char *pool_concat_all(const char *const *texts)
{
    size_t size = 1;
    for (const char *const *text = texts; *text; text++)
        size += strlen(*text);
    char *whole = pool_new_n(char, size);
    for (char *end = whole; *texts; texts++)
        end = stpcpy(end, *texts);
    return whole;
}

char *pool_vprintf(const char *format, va_list arguments)
{
    char usual[USUAL_TEXT_BYTES];
    va_list first_try;
    va_copy(first_try, arguments);
    size_t length = (size_t)g_vsnprintf(usual, sizeof usual, format, first_try);
    va_end(first_try);
    return length < sizeof usual ? pool_prefix(usual, length)
                                 : pool_take(g_strdup_vprintf(format, arguments));
}

char *pool_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = pool_vprintf(format, arguments);
    va_end(arguments);
    return text;
}

const char *pool_number(int number)
{
    static char digits[][2] = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"};
    return number >= 0 && number <= 9 ? digits[number] : pool_printf("%d", number);
}

static void free_string(void *string)
{
    g_string_free(string, true);
}

GString *pool_string(void)
{
    return pool_keep(g_string_new(NULL), free_string);
}
