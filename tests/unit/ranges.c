#include "config/ranges.h"

#include "config/input.h"
#include "tests/unit/unit.h"

static const char *expanded(const char *list, GError **error)
{
    GPtrArray *names = pool_list();
    const GPtrArray *patterns = ranges_split(list);
    FOR_EACH (const char, pattern, patterns)
        if (!ranges_expand(pattern, names, error))
            return NULL;
    return pool_join(names, " ");
}

static void expands(void)
{
    g_assert_cmpstr(expanded("a,n[08-10,3]x", NULL), ==, "a n08x n09x n10x n3x");
    g_assert_cmpstr(expanded("r[1-2]n[9-10]", NULL), ==, "r1n9 r1n10 r2n9 r2n10");
    g_assert_cmpuint(pool_split(expanded("n[1-100000]", NULL), " ")->len, ==, MAX_HOSTS);
}

static void refuses(void)
{
    const char *cases[][2] = {
        {"n[1-100001]", "limit of 100000"},
        {"n[1-999999999]", "limit of 100000"},
        {"a[1-400]b[1-400]", "limit of 100000"},
        {"a,n[1-100000]", "limit of 100000"},
        {"n[3-1]", "low to high"},
        {"n[a-c]", "a range is written"},
        {"n[1-2", "never closed"},
        {"n[]", "empty"},
        {pool_printf("n[1-99999]%01000000d", 0), "longer than 253"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_assert_null(expanded(cases[i][0], &error));
        assert_refused(error, cases[i][1]);
    }
}

static void summary_expands_to_its_names(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        GPtrArray *names = pool_list();
        for (int run = 0; run < 2; run++) {
            const char *stem = random_choice("n|g-|r2n|");
            int width = g_test_rand_int_range(1, 4);
            int first = g_test_rand_int_range(0, 102);
            for (int i = 0, count = g_test_rand_int_range(1, 9); i < count; i++)
                list_add(names, pool_printf("%s%0*d", stem, width, first + i));
        }
        g_assert_cmpstr(expanded(ranges_summary(names), NULL), ==, pool_join(names, " "));
    }
}

void add_ranges_tests(void)
{
    g_test_add_func("/ranges/expands", expands);
    g_test_add_func("/ranges/refuses", refuses);
    g_test_add_func("/ranges/summary-expands-to-its-names", summary_expands_to_its_names);
}
