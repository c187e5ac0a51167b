#include "launcher/report/wrap.h"

#include "config/pool.h"

static int width_of(const char *word)
{
    int width = 0;
    for (; *word; word = g_utf8_next_char(word)) {
        if (*word == '\033' && strchr(word, 'm'))
            word = strchr(word, 'm');
        else
            width++;
    }
    return width;
}

static const char *first_word(const char *text)
{
    const char *closing = *text == '\'' ? strchr(text + 1, '\'') : NULL;
    const char *from = closing ? closing : text;
    return pool_prefix(text, (gsize)(from - text) + strcspn(from, " "));
}

void wrap_print(const char *text, Margins margins, FILE *out)
{
    for (int column = margins.start; *text;) {
        int blanks = (int)strspn(text, " ");
        const char *word = first_word(text + blanks);
        bool is_full = column > margins.indent && blanks + width_of(word) > margins.width - column;
        fprintf(out, "%s%*s%s", is_full ? "\n" : "", is_full ? margins.indent : blanks, "", word);
        column = (is_full ? margins.indent : column + blanks) + width_of(word);
        text += (size_t)blanks + strlen(word);
    }
}
