#include "pmix/record.h"

#include "tests/unit/unit.h"

static void a_fact_reads_back(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        ProcessFact sent = {.gpu = UNKNOWN,
                            .user = random_text(20),
                            .command = random_text(20),
                            .memory = (long)g_test_rand_int() * 4096};
        char *line;
        size_t size;
        FILE *out = open_memstream(&line, &size);
        record_write(out, FACT_Process, &sent);
        fclose(out);
        pool_keep(line, free);
        g_assert_cmpuint(strcspn(line, "\r\n"), ==, size - 1);
        line[size - 1] = '\0';
        FactKind kind;
        AnyFact got;
        g_assert_true(record_parse(line, &kind, &got));
        g_assert_cmpint(kind, ==, FACT_Process);
        g_assert_cmpint(got.Process.gpu, ==, UNKNOWN);
        g_assert_cmpstr(got.Process.user, ==, sent.user);
        g_assert_cmpstr(got.Process.command, ==, sent.command);
        g_assert_cmpint(got.Process.memory, ==, sent.memory);
    }
}

static void a_damaged_line_is_no_fact(void)
{
    static const char *const LINES[] = {
        "",           "Welcome!", "Port", "Port\t", "Port\t1x\t2", "Port\t1\t2\t3", "Device\ta%2",
        "Device\t%zz"};
    for (size_t i = 0; i < G_N_ELEMENTS(LINES); i++)
        g_assert_false(record_parse(pool_text(LINES[i]), &(FactKind){0}, &(AnyFact){0}));
}

void add_record_tests(void)
{
    g_test_add_func("/record/a-fact-reads-back", a_fact_reads_back);
    g_test_add_func("/record/a-damaged-line-is-no-fact", a_damaged_line_is_no_fact);
}
