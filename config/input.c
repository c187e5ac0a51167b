#include "config/input.h"

#include <errno.h>
#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

bool input_error(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(
        error, g_error_new_valist(g_quark_from_static_string("gpirun"), 0, format, arguments));
    va_end(arguments);
    return false;
}

/* Not g_file_get_contents(), which would read /dev/zero until memory ends. */
static bool read_bounded(const char *path, GString *text, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "re");
    char block[BUFSIZ];
    for (size_t size; file && (size = fread(block, 1, sizeof block, file)) > 0;) {
        g_string_append_len(text, block, (gssize)size);
        if (text->len > MAX_FILE_BYTES)
            return input_error(error, "%s: larger than the limit of %d MiB", path,
                               MAX_FILE_BYTES >> 20);
    }
    return (file && !ferror(file)) || input_error(error, "%s: %s", path, g_strerror(errno));
}

/* Windows PowerShell saves UTF-16 with a byte order mark. */
static char *decode(const GString *bytes, gsize *size)
{
    *size = bytes->len;
    if (!g_str_has_prefix(bytes->str, "\xff\xfe") && !g_str_has_prefix(bytes->str, "\xfe\xff"))
        return bytes->str;
    return pool_take(
        g_convert(bytes->str, (gssize)bytes->len, "UTF-8", "UTF-16", NULL, size, NULL));
}

static GPtrArray *split_lines(char *text)
{
    GPtrArray *lines = pool_list();
    while (*text) {
        char *line = g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3 : text;
        char *end = line + strcspn(line, "\r\n");
        text = end + (end[0] == '\r' && end[1] == '\n') + (end[0] != '\0');
        *end = '\0';
        list_add(lines, g_strstrip(line));
    }
    return lines;
}

GPtrArray *input_lines(const char *path, GError **error)
{
    GString *bytes = pool_string();
    if (!read_bounded(path, bytes, error))
        return NULL;
    gsize size;
    char *text = decode(bytes, &size);
    if (text && strlen(text) == size)
        return split_lines(text);
    guint line = text ? split_lines(pool_printf("%s.", text))->len : 1;
    input_error(error, "%s:%u: not text; save the file as UTF-8", path, line);
    return NULL;
}

bool input_count(const char *text, int max, int *count)
{
    guint64 number;
    if (!g_ascii_string_to_unsigned(text, 10, 0, (guint64)max, &number, NULL))
        return false;
    *count = (int)number;
    return true;
}

bool input_leading_count(const char *text, int max, int *count)
{
    text += strspn(text, " \t");
    text += *text == '+';
    return input_count(pool_prefix(text, strspn(text, G_CSET_DIGITS)), max, count);
}

bool input_is_variable_name(const char *text)
{
    return *text && !g_ascii_isdigit(*text) &&
           !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];
}

static size_t edit_distance(const char *from, const char *to)
{
    size_t length = strlen(to);
    g_autofree size_t *row = g_new(size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *from; from++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (g_ascii_tolower(*from) != g_ascii_tolower(to[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

const char *input_suggestion(const char *typed, const GPtrArray *names)
{
    const size_t longest_name = 64;
    if (strlen(typed) > longest_name)
        return "";
    const char *nearest = NULL;
    size_t least = strlen(typed) / 2 + 1;
    FOR_EACH (const char, name, names) {
        size_t distance = edit_distance(typed, name);
        if (distance < least) {
            least = distance;
            nearest = name;
        }
    }
    return nearest ? pool_printf("; did you mean '%s'?", nearest) : "";
}
