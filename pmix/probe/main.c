/* gpirun-probe DRIVER_MS PRIVATE_COPY alone|ring|ring+names [NAME FOLDER SEARCH_PATH SCRIPT]...
 *
 * mpirun starts one on each host. They pass their records to rank 0, which prints them. "alone" is
 * a survey of the launching host only, which needs no runtime. Each word of a question has a '='
 * in front, so that mpirun never meets an empty word or takes one for an option. */
#include "pmix/board.h"
#include "pmix/probe/probe.h"
#include "pmix/selftest/selftest.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_QUESTION = 4, QUESTION_WORDS = 4, CALL_MS = 3000, RESOLVER_MS = 1000 };

typedef struct {
    const char *token;
    int64_t deadline;
    int64_t patience;
    const char *private_copy;
    bool alone;
    bool names;
    char **questions;
} Orders;

static int64_t lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static void mark(FILE *stream, const Orders *orders, const char *word, int rank)
{
    fprintf(stream, "%.*s %s %d\n", MARK_LENGTH, orders->token, word, rank);
}

static void print_record(const Orders *orders, int rank, char *record)
{
    mark(stdout, orders, "host", rank);
    for (const char *line; (line = strsep(&record, "\n")) && *line;)
        printf("%.*s %s\n", MARK_LENGTH, orders->token, line);
    mark(stdout, orders, "end", rank);
}

static void answer_questions(FILE *out, char **words, JobLibraries *libraries)
{
    for (long index = 0; *words; index++, words += QUESTION_WORDS) {
        Question question = {words[0] + 1, words[1] + 1, words[2] + 1, words[3] + 1};
        sense_program(out, index, &question, libraries);
    }
}

static void sense_network(FILE *out, const Orders *orders, const Board *board)
{
    Endpoint endpoint = {.token = board->size > 1 ? orders->token : NULL, .rank = board->rank};
    sense_interfaces(out, &endpoint);
    if (board->size > 1) {
        int next = (board->rank + 1) % board->size;
        board_post(board, "card", endpoint.card);
        board_meet();
        char *card = board_take("card", next);
        exchange_call(out, &endpoint, next, card, lesser(CALL_MS, orders->patience));
        free(card);
    }
    free(endpoint.card);
}

/* The slow sensors are forked first: they work meanwhile, and PMIx has started no thread yet. */
static Board sense(FILE *out, const Orders *orders)
{
    static JobLibraries libraries;
    /* Cut off from mpirun, a probe ends by itself when the whole survey's time is up. */
    alarm((unsigned)((orders->deadline - now_ms()) * 2 / 1000 + 1));
    Sensor nvml = sensor_start("NVML", sense_nvml, NULL);
    answer_questions(out, orders->questions, &libraries);
    Sensor cuda = sensor_start("CUDA", sense_cuda, &libraries);
    Sensor nccl = sensor_start("NCCL", sense_nccl, &libraries);
    Sensor names = orders->names ? sensor_start("resolver", sense_names, NULL) : (Sensor){0};
    int64_t resolver_deadline = lesser(now_ms() + RESOLVER_MS, orders->deadline);

    sense_variables(out);
    sense_host(out, orders->private_copy);
    sense_cpus(out);
    Board board = orders->alone ? (Board){.size = 1} : board_join();
    mark(stderr, orders, "joined", board.rank);
    sense_network(out, orders, &board);

    sensor_finish(cuda, orders->deadline, out);
    sensor_finish(nvml, orders->deadline, out);
    sensor_finish(nccl, orders->deadline, out);
    if (orders->names)
        sensor_finish(names, resolver_deadline, out);
    return board;
}

static void gather(const Orders *orders, const Board *board, const char *record)
{
    board_post(board, "record", record);
    mark(stderr, orders, "done", board->rank);
    board_meet();
    for (int rank = 0; board->rank == 0 && rank < board->size; rank++) {
        char *text = board_take("record", rank);
        print_record(orders, rank, text);
        free(text);
    }
    fflush(stdout);
    board_leave();
}

int main(int argc, char **argv)
{
    if (argc > 2 && strcmp(argv[1], SELFTEST_WORD) == 0)
        return selftest_main(argv + 2);
    const char *token = getenv(TOKEN_VARIABLE);
    if (!token || argc < FIRST_QUESTION || (argc - FIRST_QUESTION) % QUESTION_WORDS != 0) {
        fputs("gpirun-probe is a part of gpirun, which starts it on each host\n", stderr);
        return 2;
    }
    int64_t driver_ms = strtol(argv[1], NULL, 10);
    Orders orders = {
        .token = token,
        .deadline = now_ms() + driver_ms,
        .patience = driver_ms / 2,
        .private_copy = argv[2],
        .alone = strcmp(argv[3], "alone") == 0,
        .names = strcmp(argv[3], "ring+names") == 0,
        .questions = argv + FIRST_QUESTION,
    };
    /* hwloc's plugins find I/O devices, which nothing here needs, and are slow to load. */
    setenv("HWLOC_PLUGINS_PATH", "/nonexistent", true);
    setvbuf(stdout, NULL, _IOFBF, 0);

    char *record;
    size_t size;
    FILE *out = open_memstream(&record, &size);
    Board board = sense(out, &orders);
    fclose(out);
    if (orders.alone)
        print_record(&orders, 0, record);
    else
        gather(&orders, &board, record);
    free(record);
    return 0;
}
