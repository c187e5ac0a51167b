#include "launcher/mpirun/hostfile.h"

#include "launcher/mpirun/allocation.h"
#include "tests/unit/unit.h"

/* It looks no name up. */
static HostTable *new_table(void)
{
    return host_table_new(config_new(), false, false);
}

static const char *cleaned(const char *text, GError **error)
{
    const HostList *list = hostfile_read(file_with(text), new_table(), false, error);
    return list ? hostfile_text(list) : NULL;
}

static void reads(void)
{
    static const char *const CASES[][2] = {
        {"a\nb\na\n", "a slots=2\nb\n"},
        {"a slots=2\na", "a slots=3\n"},
        {"a:2\na:3\nb.x.org:4", "a slots=5\nb.x.org slots=4\n"},
        {"a.x.org\na.y.org", "a.x.org slots=2\n"},
        {"a max-slots=3\nb slots=0", "a slots=3 max_slots=3\nb slots=0\n"},
        {"u@a[1-2] port=23", "a1 username=u port=23\na2 username=u port=23\n"},
        {"a /* x\ny */\nb", "a\nb\n"},
        {"rank 0=a slot=0\nrank 1=a slot=1", "a slots=2\n"},
        {"2001:db8::7 slots=2", "2001:db8::7 slots=2\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        g_assert_cmpstr(cleaned(CASES[i][0], NULL), ==, CASES[i][1]);
}

static void refuses(void)
{
    static const char *const CASES[][2] = {
        {"a\nb slots=2x", ":2: '2x' is not a whole number"},
        {"a slots=-1", ":1: '-1' is not a whole number"},
        {"a:2 slots=3", ":1: two values"},
        {"a slots=4 max_slots=2", ":1: max_slots=2 is below"},
        {"a port=65536", ":1: '65536'"},
        {"a port=1\r\na port=2", ":2: a was given port 1"},
        {"u@a\nv@a", ":2: a was given the user u"},
        {"a,b", ":1: 'a,b' is not a host name"},
        {"a b", ":1: what is 'b'?"},
        {"a\n/* b\nc", ":2: this /* comment is never closed"},
        {"n[1-100000]\nm", ":2: more hosts than the limit"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        GError *error = NULL;
        g_assert_null(cleaned(CASES[i][0], &error));
        assert_refused(error, CASES[i][1]);
    }
}

static void append_in_any_style(GString *file, const char *host, int slots)
{
    g_string_append_printf(file, "%s%s", random_choice("|| |\t"), host);
    if (g_test_rand_bit())
        g_string_append_printf(file, ":%d", slots);
    else
        g_string_append_printf(file, "%s%s%s%d", random_choice(" |\t|  |\xc2\xa0"),
                               random_choice("slots|SLOTS|cpu|Count"), random_choice("=| = |= "),
                               slots);
    g_string_append(file, random_choice("|| |\t# slots=9|#x| // x| /* x */"));
}

static void style_does_not_matter(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        GString *file = g_string_append(pool_string(), random_choice("|\xef\xbb\xbf"));
        GString *expected = pool_string();
        const char *line_end = random_choice("\n|\r\n|\r|\n\n|\n# other\n");
        for (int i = 0, count = g_test_rand_int_range(1, 6); i < count; i++) {
            int slots = g_test_rand_int_range(0, 130);
            g_string_append(file, i ? line_end : "");
            append_in_any_style(file, pool_printf("some-host%d", i), slots);
            g_string_append_printf(expected, "some-host%d slots=%d\n", i, slots);
        }
        g_string_append(file, g_test_rand_bit() ? line_end : "");
        g_assert_cmpstr(cleaned(file->str, NULL), ==, expected->str);
        g_assert_cmpstr(cleaned(expected->str, NULL), ==, expected->str);
    }
}

static void keeps_the_order_of_ranks(void)
{
    const HostList *list = hostfile_read(file_with("b 0-1\r\na[1-2]\nb"), new_table(), true, NULL);
    g_assert_cmpstr(list->text, ==, "b 0-1\na1\na2\nb\n");
    list =
        rankfile_read(file_with("rank 1 = a slot=0:1\nrank 0=b slot=2"), new_table(), NULL, NULL);
    g_assert_cmpstr(pool_join(host_names(list->mentions), " "), ==, "b a");
    g_assert_cmpstr(list->text, ==, "rank 1=a slot=0:1\nrank 0=b slot=2\n");
}

static void reads_slurms_gpus(void)
{
    GHashTable *gpus =
        allocation_parse_slurm_gpus("   NumNodes=3\n"
                                    "     Nodes=a[1-2] CPU_IDs=0 Mem=0 "
                                    "GRES=gpu:a100:2(IDX:0,2),nic:1(IDX:1),gpu:l4:2(IDX:4-5)\n"
                                    "     Nodes=b CPU_IDs=0 Mem=0 GRES=\n",
                                    new_table());
    g_assert_cmpstr(g_hash_table_lookup(gpus, "a2"), ==, ",0,2,4,5");
    g_assert_null(g_hash_table_lookup(gpus, "b"));
    g_assert_null(allocation_parse_slurm_gpus("  Nodes=b CPU_IDs=0 Mem=0 GRES=", new_table()));
}

void add_hostfile_tests(void)
{
    g_test_add_func("/hostfile/reads-slurms-gpus", reads_slurms_gpus);
    g_test_add_func("/hostfile/reads", reads);
    g_test_add_func("/hostfile/refuses", refuses);
    g_test_add_func("/hostfile/style-does-not-matter", style_does_not_matter);
    g_test_add_func("/hostfile/keeps-the-order-of-ranks", keeps_the_order_of_ranks);
}
