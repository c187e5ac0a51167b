#include "pmix/selftest/selftest.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    size_t least_words;
    void (*run)(char **words);
} MODES[] = {
    {"find-nccl", 1, selftest_find_nccl},
    {"links", 4, selftest_links},
    {"all-reduce", 2, selftest_all_reduce},
};

int selftest_host(void)
{
    return variable_number(getenv(HOST_VARIABLE) ? HOST_VARIABLE : "OMPI_COMM_WORLD_RANK");
}

/* In one write, so that the notes of threads and of ranks do not mix. */
void selftest_note(const char *format, ...)
{
    char text[PIPE_BUF - 64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dprintf(fileno(stdout), NOTE_MARK " %d %s\n", selftest_host(), text);
}

int selftest_main(char **words)
{
    size_t given = 0;
    while (words[given + 1])
        given++;
    for (size_t i = 0; i < COUNT_OF(MODES); i++) {
        if (strcmp(words[0], MODES[i].name) == 0 && given >= MODES[i].least_words) {
            MODES[i].run(words + 1);
            return 0;
        }
    }
    fputs("gpirun-probe has no such self-test\n", stderr);
    return 2;
}
