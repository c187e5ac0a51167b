#include "launcher/mpirun/cmdline.h"

#include "config/ini.h"
#include "tests/unit/unit.h"

/* "OPTION... (PROGRAM...)" for each context. */
static const char *reading(const char *text, Flavor flavor, GError **error)
{
    const GPtrArray *segments = cmdline_parse(pool_split(text, " "), flavor, error).segments;
    GPtrArray *words = pool_list();
    FOR_EACH (const Segment, segment, segments) {
        FOR_EACH (const Option, option, segment->options)
            option_write(option, words);
        list_add(words, pool_printf("(%s)", pool_join(segment->argv, " ")));
    }
    return pool_join(words, " ");
}

static void reads(void)
{
    static const struct {
        Flavor flavor;
        const char *line;
        const char *reading;
    } CASES[] = {
        {ORTE, "-n 2 p -n 3", "-n 2 (p -n 3)"},
        {ORTE, "-qnH 2 a p", "-q -n 2 -H a (p)"},
        {ORTE, "--np=2 -host=a p", "-np 2 -H a (p)"},
        {ORTE, "-- -p : : -x A q :", "(-p) -x A (q)"},
        {ORTE, "--fit shrink --torch -np auto p", "-np auto (p)"},
        {ORTE, "--display-topo p", "--display-topo (p)"},
        {PRRTE, "--display-topo a p", "--display-topo a (p)"},
        {PRRTE, "-bind-to none -map-by=slot p", "--bind-to none --map-by slot (p)"},
        {PRRTE, "--oversub --H a p", "--oversubscribe -H a (p)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        g_assert_cmpstr(reading(CASES[i].line, CASES[i].flavor, NULL), ==, CASES[i].reading);
}

static void refuses(void)
{
    static const char *const CASES[][2] = {
        {"-n2 p", "has an option -n2"},
        {"--report p", "has an option --report"},
        {"--gpu-bnd rank p", "mean 'gpu-bind'?"},
        {"-np : p", "-np needs a value"},
        {"--fit snug p", "fit takes"},
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(CASES); i++) {
        GError *error = NULL;
        reading(CASES[i / 2][0], i % 2 ? PRRTE : ORTE, &error);
        assert_refused(error, CASES[i / 2][1]);
    }
}

static void no_setting_hides_an_option(void)
{
    const GPtrArray *options = option_names();
    FOR_EACH (const char, name, options)
        g_assert_null(setting_find(name, AS_FLAG));
}

static void add_random_option(GPtrArray *words, Flavor flavor)
{
    const GPtrArray *names = option_names();
    const char *name = names->pdata[g_test_rand_int_range(0, (int)names->len)];
    list_add(words, pool_printf("%s%s", random_choice("-|--"), name));
    for (int i = 0; i < option_spec_find(name, flavor)->arity; i++)
        list_add(words, random_choice("1|-np|--|--fit|a=b|"));
}

static void finds_the_program_behind_any_options(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        Flavor flavor = round % 2 ? PRRTE : ORTE;
        GPtrArray *words = pool_list();
        guint options = (guint)g_test_rand_int_range(0, 6);
        for (guint i = 0; i < options; i++)
            add_random_option(words, flavor);
        const char *argument = pool_printf("-%s", random_text(8));
        list_add_all(words, "program", argument, "--dry-run");
        g_autoptr(GError) error = NULL;
        CommandLine line = cmdline_parse(words, flavor, &error);
        g_assert_no_error(error);
        const Segment *segment = line.segments->pdata[0];
        g_assert_cmpuint(segment->options->len, ==, options);
        g_assert_cmpstr(pool_join(segment->argv, " "), ==,
                        pool_printf("program %s --dry-run", argument));
        g_assert_cmpstrv(list_to_argv(line.foreign), list_to_argv(words));
    }
}

void add_cmdline_tests(void)
{
    g_test_add_func("/cmdline/reads", reads);
    g_test_add_func("/cmdline/refuses", refuses);
    g_test_add_func("/cmdline/no-setting-hides-an-option", no_setting_hides_an_option);
    g_test_add_func("/cmdline/finds-the-program", finds_the_program_behind_any_options);
}
