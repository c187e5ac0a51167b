#include "launcher/report/quote.h"

#define SHELL_SAFE G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=:,./@%"

/* The bytes of the character at `text` if it is safe to print, or else 0. */
static size_t printable_length(const char *text)
{
    gunichar character = g_utf8_get_char_validated(text, -1);
    bool printable = g_unichar_validate(character) && g_unichar_isprint(character);
    return printable ? (size_t)(g_utf8_next_char(text) - text) : 0;
}

static const char *escape(const char *text, const char *also)
{
    GString *escaped = pool_string();
    while (*text) {
        size_t length = strchr(also, *text) ? 0 : printable_length(text);
        if (length)
            g_string_append_len(escaped, text, (gssize)length);
        else
            g_string_append_printf(escaped, "\\x%02x", (unsigned char)*text);
        text += MAX(length, 1);
    }
    return escaped->str;
}

const char *quote_for_terminal(const char *text)
{
    return escape(text, "");
}

static const char *quote_word(const char *word)
{
    if (*word && *word != '=' && !word[strspn(word, SHELL_SAFE)])
        return word;
    if (g_str_equal(word, quote_for_terminal(word)))
        return pool_take(g_shell_quote(word));
    return pool_printf("$'%s'", escape(word, "'\\"));
}

const char *quote_command(const GPtrArray *words)
{
    GPtrArray *quoted = pool_list();
    FOR_EACH (const char, word, words)
        list_add(quoted, quote_word(word));
    return pool_join(quoted, " ");
}

json_t *quote_for_json(const char *text)
{
    json_t *string = text ? json_string(text) : json_null();
    return string ? string : json_string_nocheck(pool_take(g_utf8_make_valid(text, -1)));
}

json_t *quote_list_for_json(const GPtrArray *texts)
{
    json_t *array = json_array();
    FOR_EACH (const char, text, texts)
        json_array_append_new(array, quote_for_json(text));
    return array;
}
