#include "config/ranges.h"

#include "config/input.h"

enum { MAX_NAME_BYTES = 253, MAX_DIGITS = 9, MAX_NUMBER = 999999999, SUMMARY_BYTES = 32 };

GPtrArray *ranges_split(const char *list)
{
    char *marked = pool_text(list);
    bool in_brackets = false;
    for (char *c = marked; *c; c++) {
        in_brackets = *c == '[' || (in_brackets && *c != ']');
        if (*c == ',' && !in_brackets)
            *c = '\n';
    }
    return pool_split(marked, "\n");
}

static bool too_many(GError **error)
{
    return input_error(error, "more hosts than the limit of %d", MAX_HOSTS);
}

/* "08-10" gives "08", "09", "10". */
static bool expand_span(char *span, GPtrArray *numbers, GError **error)
{
    const char *low_text = strsep(&span, "-");
    const char *high_text = span ? span : low_text;
    int low;
    int high;
    if (strlen(low_text) > MAX_DIGITS || !input_count(low_text, MAX_NUMBER, &low) ||
        !input_count(high_text, MAX_NUMBER, &high) || low > high)
        return input_error(error, "a range is written [01-16] or [1,3,5-7], low to high");
    if (numbers->len + (guint)(high - low) >= MAX_HOSTS)
        return too_many(error);
    for (int number = low; number <= high; number++)
        list_add(numbers, pool_printf("%0*d", (int)strlen(low_text), number));
    return true;
}

/* Plain text, and the numbers of the bracket pair after it. */
typedef struct {
    const char *literal;
    GPtrArray *numbers;
    size_t longest;
} Part;

static bool take_part(char **rest, Part *part, GError **error)
{
    *part = (Part){strsep(rest, "["), pool_list(), 0};
    const char *spans = strsep(rest, "]");
    if (!spans)
        list_add(part->numbers, "");
    else if (!*rest)
        return input_error(error, "'[' is never closed");
    const GPtrArray *pieces = pool_split(spans, ",");
    FOR_EACH (char, span, pieces)
        if (!expand_span(span, part->numbers, error))
            return false;
    FOR_EACH (const char, number, part->numbers)
        part->longest = MAX(part->longest, strlen(number));
    part->longest += strlen(part->literal);
    return part->numbers->len || input_error(error, "the range is empty");
}

/* Name `index` of `count`, where the last bracket pair counts fastest. */
static const char *name_at(const GPtrArray *parts, guint64 index, guint64 count)
{
    char name[MAX_NAME_BYTES + 1];
    char *end = name;
    FOR_EACH (const Part, part, parts) {
        count /= part->numbers->len;
        end = g_stpcpy(g_stpcpy(end, part->literal), part->numbers->pdata[index / count]);
        index %= count;
    }
    return pool_prefix(name, (gsize)(end - name));
}

/* Both limits are checked before any name is built. */
bool ranges_expand(const char *pattern, GPtrArray *names, GError **error)
{
    if (!strchr(pattern, '[') && strlen(pattern) <= MAX_NAME_BYTES && names->len < MAX_HOSTS) {
        list_add(names, pool_text(pattern));
        return true;
    }
    GPtrArray *parts = pool_list();
    guint64 count = 1;
    size_t longest = 0;
    for (char *rest = pool_text(pattern); rest;) {
        Part *part = pool_new(Part);
        if (!take_part(&rest, part, error))
            return false;
        list_add(parts, part);
        count *= part->numbers->len;
        longest += part->longest;
        if (names->len + count > MAX_HOSTS)
            return too_many(error);
        if (longest > MAX_NAME_BYTES)
            return input_error(error, "a host name is longer than %d bytes", MAX_NAME_BYTES);
    }
    for (guint64 i = 0; i < count; i++)
        list_add(names, name_at(parts, i, count));
    return true;
}

static int stem_length(const char *name)
{
    size_t length = strlen(name);
    while (length > 0 && g_ascii_isdigit(name[length - 1]))
        length--;
    return (int)length;
}

/* Padding stays as it is, though the number may outgrow it. */
static void count_up(GString *name, int stem)
{
    int digit = (int)name->len - 1;
    for (; digit >= stem && name->str[digit] == '9'; digit--)
        name->str[digit] = '0';
    if (digit >= stem)
        name->str[digit]++;
    else
        g_string_insert_c(name, stem, '1');
}

/* How many names from `first` on count up by one. */
static guint run_length(const GPtrArray *names, guint first)
{
    int stem = stem_length(names->pdata[first]);
    g_autoptr(GString) expected = g_string_new(names->pdata[first]);
    if (!input_count(expected->str + stem, MAX_NUMBER, &(int){0}))
        return 1;
    guint end = first;
    for (; end < names->len && g_str_equal(names->pdata[end], expected->str); end++)
        count_up(expected, stem);
    return end - first;
}

const char *ranges_summary(const GPtrArray *names)
{
    GString *summary = pool_string();
    guint done = 0;
    while (done < names->len && summary->len < SUMMARY_BYTES) {
        const char *name = names->pdata[done];
        guint length = run_length(names, done);
        int stem = stem_length(name);
        g_string_append(summary, done ? "," : "");
        if (length > 2)
            g_string_append_printf(summary, "%.*s[%s-%s]", stem, name, name + stem,
                                   (const char *)names->pdata[done + length - 1] + stem);
        else
            g_string_append(summary, name);
        done += length > 2 ? length : 1;
    }
    if (done < names->len)
        g_string_append_printf(summary, " and %u more", names->len - done);
    return summary->str;
}
