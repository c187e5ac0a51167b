#include "launcher/report/quote.h"

#include "tests/unit/unit.h"

static void assert_printable(const char *text)
{
    g_assert_true(g_utf8_validate(text, -1, NULL));
    for (; *text; text = g_utf8_next_char(text))
        g_assert_false(g_unichar_iscntrl(g_utf8_get_char(text)));
}

static void bash_reads_a_command_back(void)
{
    GPtrArray *words = pool_list();
    GString *expected = pool_string();
    list_add_all(words, "printf", "<%s>");
    for (int round = 0; round < ROUNDS; round++) {
        const char *word = random_text(round % 2 ? 3 : 20);
        list_add(words, word);
        g_string_append_printf(expected, "<%s>", word);
    }
    const char *command = quote_command(words);
    assert_printable(command);
    g_autofree char *printed = NULL;
    /* Restricted and without a PATH, so that a quoting fault can neither run nor write a file. */
    g_assert_true(g_spawn_sync(
        NULL, (char *[]){"/bin/bash", "--norc", "-rc", (char *)command, NULL},
        (char *[]){"PATH=/nonexistent", NULL}, 0, NULL, NULL, &printed, NULL, NULL, NULL));
    g_assert_cmpstr(printed, ==, expected->str);
}

static void terminal_text_is_printable(void)
{
    g_assert_cmpstr(quote_for_terminal("caf\xc3\xa9\x1b[2J\xff"), ==, "caf\xc3\xa9\\x1b[2J\\xff");
    for (int round = 0; round < ROUNDS; round++)
        assert_printable(quote_for_terminal(random_text(20)));
}

static void json_reads_back(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        const char *text = random_text(6);
        json_auto_t *written = quote_for_json(text);
        json_auto_t *read = json_loads(pool_keep(json_dumps(written, JSON_ENCODE_ANY), free),
                                       JSON_DECODE_ANY, NULL);
        g_assert_nonnull(read);
        if (g_utf8_validate(text, -1, NULL))
            g_assert_cmpstr(json_string_value(read), ==, text);
    }
}

void add_quote_tests(void)
{
    g_test_add_func("/quote/bash-reads-a-command-back", bash_reads_a_command_back);
    g_test_add_func("/quote/terminal-text-is-printable", terminal_text_is_printable);
    g_test_add_func("/quote/json-reads-back", json_reads_back);
}
