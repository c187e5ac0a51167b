/* One stream of a job's output, taken in pieces of any size and searched in constant memory. */
#pragma once

#include "launcher/explain/matcher.h"

enum { LOG_PIECE_BYTES = 128 << 10 };

typedef struct Log Log;

Log *log_new(Matcher *matcher, const char *source);
/* Where to put the next bytes, LOG_PIECE_BYTES at most, before log_take. */
char *log_space(Log *log);
void log_take(Log *log, size_t count);
/* Ends the stream. The log can then take another, under the name `next_source`. */
void log_end(Log *log, const char *next_source);
