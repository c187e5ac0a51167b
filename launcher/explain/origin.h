/* Who printed a message, from the prefixes that launchers and libraries put before it. */
#pragma once

#include "config/list.h"

enum { NO_RANK = -1, HOST_BYTES = 65 };

typedef struct {
    char host[HOST_BYTES]; /* or empty */
    int rank;
    int start; /* of the message in the line, after its prefixes */
    int end;   /* where the next message spliced into the line starts, or the line ends */
} Origin;

typedef struct {
    GRegex *prefix;
    GRegex *mention;
} OriginReader;

OriginReader origin_reader_new(void);
/* For the message that holds byte `at` of `line`. */
Origin origin_read(const OriginReader *reader, const char *line, int at);

/* Compiles one of gpirun's own regexes, for text in any encoding. */
GRegex *log_regex(const char *regex);
