/* The table of patterns, the search and the reading of prefixes. With --regexes, prints the table
 * for the benchmark's grep. */
#include "launcher/explain/log.h"
#include "launcher/explain/suspects.h"

#define STUB "Cuda failure 'CUDA driver is a stub library'"

static const GPtrArray *scan_with(Matcher *matcher, const char *text, size_t length, size_t piece)
{
    matcher->tally = tally_new();
    Log *log = log_new(matcher, "log");
    for (size_t done = 0; done < length; done += piece) {
        size_t count = MIN(piece, length - done);
        memcpy(log_space(log), text + done, count);
        log_take(log, count);
    }
    log_end(log, NULL);
    return matcher->tally->sightings;
}

static Matcher *shared_matcher(void)
{
    static Matcher *matcher;
    matcher = matcher ? matcher : matcher_new();
    return matcher;
}

static const GPtrArray *scan(const char *text)
{
    return scan_with(shared_matcher(), text, strlen(text), LOG_PIECE_BYTES);
}

static void test_literals_are_long_enough(void)
{
    for (guint i = 0; i < PATTERN_COUNT; i++)
        if (strlen(pattern_literal(&PATTERNS[i])) < SHORTEST_LITERAL)
            g_error("too short a literal in: %s", PATTERNS[i].regex);
    g_assert_cmpstr(pattern_literal(&(Pattern){.regex = "ab(long|longer)c\\.defg?[]xyzxyz]+h"}), ==,
                    "c.def");
}

static void check_message(const char *code, const char *message, bool *was_used)
{
    g_autoptr(GString) text = g_string_new(message);
    g_string_replace(text, "<NL>", "\n", 0);
    const GPtrArray *sightings = scan(text->str);
    const Sighting *found = sightings->len ? sightings->pdata[0] : NULL;
    const char *name = found ? CATALOGUE[found->first.code].name : "none";
    if (sightings->len > 1 || !g_str_equal(name, code)) {
        g_printerr("taken for %s (%u in all), not %s: %s\n", name, sightings->len, code, message);
        g_test_fail();
    }
    if (found)
        was_used[found->first.pattern] = true;
}

static void test_every_pattern_has_its_message(void)
{
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(MESSAGES, &text, NULL, NULL));
    bool *was_used = pool_new_n(bool, PATTERN_COUNT);
    const char *code = "";
    const GPtrArray *lines = pool_split(text, "\n");
    FOR_EACH (const char, line, lines) {
        if (*line == '[' && !strchr(line, ' '))
            code = pool_split(line, "[]")->pdata[0];
        else if (*line != '#')
            check_message(code, line, was_used);
    }
    for (guint i = 0; i < PATTERN_COUNT; i++) {
        if (!was_used[i] && PATTERNS[i].weight != WEIGHT_NONE) {
            g_printerr("no message for: %s\n", PATTERNS[i].regex);
            g_test_fail();
        }
    }
}

static const struct {
    const char *prefix;
    const char *host;
    int rank;
} PREFIXES[] = {
    {"", "", NO_RANK},
    {"[1,3]<stdout>:", "", 3},
    {"[prterun-head-77@1,12]<stderr>: ", "", 12},
    {"[1,3][n2:4411]<stderr>: ", "n2", 3},
    {"Mon Jan  4 10:00:00 2027[1,3]<stderr>:", "", 3},
    {" 52: ", "", 52},
    {"2027-01-04T10:00:00.123Z 52: ", "", 52},
    {"gpu-07.example.org: ", "gpu-07.example.org", NO_RANK},
    {"n2: [rank4]: ", "n2", 4},
    {"7: n2:100:101 [32523] ", "n2", 7},
    {"[default1]:[rank9]:", "", 9},
    {"[2027-01-04 10:00:00] box:100:101 [0] ", "box", NO_RANK},
    {"10.0.0.2: n2:100:101 [0] ", "n2", NO_RANK},
    {"[1668693753.723360] [box:1188480:0] ", "box", NO_RANK},
    {"[n2:04411] ", "n2", NO_RANK},
    {"[1,3]<stderr>: 10%|#  |\r 20%|## |\r", "", 3},
    {"[1,0]<stdout>:n1:5:5 [0] NCCL INFO Chan[1,9]<stderr>:", "", 9},
    {"\033[1;31m[rank2]:\033[0m ", "", 2},
    {"[1,99999999999999999999]<stdout>:", "", NO_RANK},
};

static void test_prefixes(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(PREFIXES); i++) {
        const GPtrArray *sightings = scan(pool_printf("x\n%s" STUB "\r\n", PREFIXES[i].prefix));
        g_assert_cmpuint(sightings->len, ==, 1);
        const Message *message = &((const Sighting *)sightings->pdata[0])->first;
        g_assert_cmpstr(message->origin.host, ==, PREFIXES[i].host);
        g_assert_cmpint(message->origin.rank, ==, PREFIXES[i].rank);
        g_assert_cmpstr(message->quote, ==, STUB);
        g_assert_cmpuint(message->line, ==, 2);
    }
}

static void test_launchers_name_the_rank(void)
{
    const char *const notices[] = {
        "mpirun noticed that process rank 3 with PID 0 on node n2 exited on signal 9 (Killed).",
        "srun: error: n2: task 3: Segmentation fault (core dumped)",
        "n2:   Process name: [[4411,1],3]",
        "n2:   Process name: [prterun-head-77@1,3]",
        "n2: MPI_ABORT was invoked on rank 3 in communicator MPI_COMM_WORLD",
        "n2: [PG ID 0 Rank 3] Watchdog caught collective operation timeout",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(notices); i++) {
        const Sighting *sighting = scan(notices[i])->pdata[0];
        g_assert_cmpstr(sighting->first.origin.host, ==, "n2");
        g_assert_cmpint(sighting->first.origin.rank, ==, 3);
    }
}

static void test_what_is_no_host(void)
{
    const char *const words[] = {
        "python3: ", "bash: ", "RuntimeError: ", "[pair.cc:144] ", "10:00:00 [0] ", "train2.py: "};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        const Sighting *sighting = scan(pool_printf("%s" STUB, words[i]))->pdata[0];
        g_assert_cmpstr(sighting->first.origin.host, ==, "");
        g_assert_cmpint(sighting->first.origin.rank, ==, NO_RANK);
    }
}

static void test_spliced_messages_both_count(void)
{
    const GPtrArray *sightings =
        scan("[1,0]<stderr>:Connection closed by remote peer[1,1]<stderr>:" STUB "\n");
    g_assert_cmpuint(sightings->len, ==, 2);
    const Message *first = &((const Sighting *)sightings->pdata[0])->first;
    g_assert_cmpstr(first->quote, ==, "Connection closed by remote peer");
    g_assert_cmpint(first->origin.rank, ==, 0);
    g_assert_cmpint(((const Sighting *)sightings->pdata[1])->first.origin.rank, ==, 1);
    g_assert_cmpuint(scan("n1:5:5 [0] NCCL INFO ChanRuntimeError: " STUB)->len, ==, 1);
    g_assert_cmpuint(scan("[rank0]: NCCL is ready[rank1]: http: internal error")->len, ==, 0);
}

/* Coloured messages among random bytes, in lines of up to 300 KB, cut at any place. */
static void test_pieces_do_not_matter(void)
{
    enum { MESSAGES_IN_LOG = 60 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GString *text = pool_string();
    for (int i = 0; i < MESSAGES_IN_LOG; i++) {
        for (int left = g_rand_int_range(random, 0, 20000); left > 0; left--) {
            char byte = (char)g_rand_int(random);
            g_string_append_c(text, byte == '\n' && i > 10 ? ' ' : byte);
        }
        g_string_append_printf(text, "\a[rank%d]: CUDA driver is \033[1;35ma stub\033[0m library%s",
                               i, i % 30 ? "" : "\n");
    }
    const size_t pieces[] = {1, 7, 4096, 16385, LOG_PIECE_BYTES};
    for (size_t i = 0; i < G_N_ELEMENTS(pieces); i++) {
        const GPtrArray *sightings = scan_with(shared_matcher(), text->str, text->len, pieces[i]);
        guint count = 0;
        guint ranks = 0;
        FOR_EACH (const Sighting, sighting, sightings) {
            count += sighting->count;
            ranks += g_hash_table_size(sighting->ranks);
        }
        g_assert_cmpuint(count, ==, MESSAGES_IN_LOG);
        g_assert_cmpuint(ranks, ==, MESSAGES_IN_LOG);
    }
}

static void test_every_code_is_explained(void)
{
    for (Code code = 0; code < CODES; code++) {
        g_assert_cmpuint(strlen(code_explanation(code)), >, strlen(CATALOGUE[code].headline));
        Code found;
        g_assert_true(code_find(CATALOGUE[code].name, &found, NULL));
        g_assert_cmpint(found, ==, code);
        g_assert_cmpuint(suspects_of(code)->len, !=, 1);
    }
}

int main(int argc, char **argv)
{
    if (argc == 2 && g_str_equal(argv[1], "--regexes")) {
        for (guint i = 0; i < PATTERN_COUNT; i++)
            puts(PATTERNS[i].regex);
        return 0;
    }
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/literals", test_literals_are_long_enough);
    g_test_add_func("/messages", test_every_pattern_has_its_message);
    g_test_add_func("/prefixes", test_prefixes);
    g_test_add_func("/notices", test_launchers_name_the_rank);
    g_test_add_func("/no-host", test_what_is_no_host);
    g_test_add_func("/spliced", test_spliced_messages_both_count);
    g_test_add_func("/pieces", test_pieces_do_not_matter);
    g_test_add_func("/long-forms", test_every_code_is_explained);
    return g_test_run();
}
