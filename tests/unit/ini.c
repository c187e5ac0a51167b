#include "config/config.h"
#include "tests/unit/unit.h"

static const Config *config_from(const char *text, GError **error)
{
    Config *config = config_new();
    return ini_read(file_with(text), config->sections, error) ? config : NULL;
}

static const char *first_value(const Config *config)
{
    const Section *section = config->sections->pdata[0];
    return ((const Entry *)section->entries->pdata[0])->value;
}

static void reads_values(void)
{
    static const char *const CASES[][2] = {
        {"\xef\xbb\xbf[env]\r\n  A=1\r\n", "1"},
        {"[env]\nA = =mlx5_0:1;x#y", "=mlx5_0:1;x#y"},
        {"[env]\nA: ' a # b ' # c", " a # b "},
        {"[env]\nA =", ""},
        {"[env]\nA\xc2\xa0=\xc2\xa0'\xc2\xa0'", "\xc2\xa0"},
        {"[ Defaults ] ; c\nGPU_Bind = rank # c", "rank"},
        {"[defaults]\nhostfile = ../x", "/dev/x"}, /* the file is /dev/fd/N */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        g_assert_cmpstr(first_value(config_from(CASES[i][0], NULL)), ==, CASES[i][1]);
}

static void refuses(void)
{
    static const char *const CASES[][2] = {
        {"fit = strict", ":1: 'fit' stands before any section"},
        {"[default]", ":1: unknown section [default]; did you mean 'defaults'?"},
        {"[env", ":1: a section header ends with ']'"},
        {"[host]", ":1: [host NAME] needs a name"},
        {"[host n[1-999999999]]", ":1: more hosts than the limit"},
        {"[host a]\nslot = 2", ":2: unknown key 'slot'; did you mean 'slots'?"},
        {"[host a]\nexclude-gpus = 1-3", ":2: exclude-gpus takes indices"},
        {"[defaults]\n\nfit", ":3: expected 'key = value'"},
        {"[defaults]\nprobe-timeout = 0", ":2: probe-timeout takes"},
        {"[env]\nA = 1 ; 2", ":2: ';' may be a comment or part of the value"},
        {"[env]\n-x = 1", ":2: '-x' is not a name"},
        {"[mca]\nbtl = $(id)", ":2: mpirun puts MCA values into a remote shell"},
        {"[profile a]\nprofile = b", ":2: a profile cannot choose"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        GError *error = NULL;
        g_assert_null(config_from(CASES[i][0], &error));
        assert_refused(error, CASES[i][1]);
    }
}

static void a_value_survives_or_is_refused(void)
{
    int survivors = 0;
    for (int round = 0; round < ROUNDS; round++) {
        char *value = g_strdelimit(pool_printf("<%s>", random_text(600)), "\r\n'\xc2", '_');
        const Config *bare = config_from(pool_printf("[env]\nA = %s\n", value), NULL);
        if (bare)
            g_assert_cmpstr(first_value(bare), ==, value);
        survivors += bare != NULL;
        const Config *quoted = config_from(pool_printf("[env]\nA = '%s'\n", value), NULL);
        g_assert_cmpstr(first_value(quoted), ==, value);
    }
    g_assert_cmpint(survivors, >, 0);
}

static void later_host_sections_win(void)
{
    const Config *config = config_from("[host GPU[01-16], login]\nslots = 8\nenv.A = 1\n"
                                       "[host *07]\nslots = 7\nenv.A = 2\ndrained = yes",
                                       NULL);
    const HostConfig *host = config_for_host(config, "gpu07.example.org");
    g_assert_cmpint(host->slots, ==, 7);
    g_assert_true(host->drained);
    g_assert_cmpuint(host->env->len, ==, 1);
    g_assert_cmpstr(entries_find(host->env, ENTRY_ENV, "A")->value, ==, "2");
    g_assert_cmpint(config_for_host(config, "login")->slots, ==, 8);
    g_assert_cmpint(config_for_host(config, "gpu17")->slots, ==, UNSET);
}

void add_ini_tests(void)
{
    g_test_add_func("/ini/reads-values", reads_values);
    g_test_add_func("/ini/refuses", refuses);
    g_test_add_func("/ini/a-value-survives-or-is-refused", a_value_survives_or_is_refused);
    g_test_add_func("/ini/later-host-sections-win", later_host_sections_win);
}
