/* Reading what people write: files, numbers, names. */
#pragma once

#include "config/list.h"

enum {
    MAX_FILE_BYTES = 16 << 20,
    MAX_HOSTS = 100000,
    MAX_HOST_LINES = 2000000, /* a node file has a line for each slot */
    MAX_RANKS = 10000000,
};

/* Sets `error` and returns false, so that a parser can `return input_error(...)`. */
bool input_error(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The lines of a text file, trimmed, whatever its line ends and byte order mark. Line N is item
 * N - 1. Pipes work too. NULL on error. */
GPtrArray *input_lines(const char *path, GError **error);

/* Reads a decimal number from 0 to `max`, and nothing else. */
bool input_count(const char *text, int max, int *count);
/* The digits that `text` starts with, as mpirun reads "2.0" or "2x". */
bool input_leading_count(const char *text, int max, int *count);
bool input_is_variable_name(const char *text);

/* Text pasted from a web page has these, of two bytes each. */
static inline bool input_is_no_break_space(const char *text)
{
    return text[0] == '\xc2' && text[1] == '\xa0';
}

/* "; did you mean 'x'?" for the nearest of `names`, or "" when none is near. */
const char *input_suggestion(const char *typed, const GPtrArray *names);
