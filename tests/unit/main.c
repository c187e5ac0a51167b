#include "launcher/mpirun/command.h"
#include "tests/unit/unit.h"

#include <unistd.h>

const char *file_with(const char *text)
{
    static int previous = -1;
    if (previous >= 0)
        close(previous);
    const MemoryFile *file = memory_file_new(text, strlen(text));
    previous = file->fd;
    return file->path;
}

const char *random_text(int most)
{
    static const char MEANINGFUL[] = " \t\n\r'\"`$\\%#;:=-*[]!~a0";
    GString *text = pool_string();
    for (int left = g_test_rand_int_range(0, most + 1); left > 0; left--)
        g_string_append_c(text, g_test_rand_bit()
                                    ? MEANINGFUL[g_test_rand_int_range(0, sizeof MEANINGFUL - 1)]
                                    : (char)g_test_rand_int_range(1, 256));
    return text->str;
}

const char *random_choice(const char *choices)
{
    char **each = pool_keep(g_strsplit(choices, "|", -1), (GDestroyNotify)g_strfreev);
    return each[g_test_rand_int_range(0, (int)g_strv_length(each))];
}

void assert_refused(GError *error, const char *cause)
{
    if (!error || !strstr(error->message, cause))
        g_error("expected '%s', got '%s'", cause, error ? error->message : "no error");
    g_error_free(error);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_cmdline_tests();
    add_hostfile_tests();
    add_ini_tests();
    add_quote_tests();
    add_ranges_tests();
    add_record_tests();
    return g_test_run();
}
