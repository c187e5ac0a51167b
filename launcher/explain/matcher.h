/* Decides what a line means, once the search for literals has pointed at it. */
#pragma once

#include "launcher/explain/literals.h"
#include "launcher/explain/tally.h"

/* Shared by the logs of one job. */
typedef struct {
    const Literals *literals; /* one for each pattern */
    GRegex **regexes;         /* compiled when first needed */
    guint *matches;           /* of each pattern */
    guint failures;           /* of all that show a failure */
    OriginReader origins;
    Tally *tally;
} Matcher;

/* What has to be remembered of one log. */
typedef struct {
    bool has_traceback;
    guint headers;
    bool after_footer;
    Message held; /* until it is clear that no better pattern matches the same message */
    guint64 held_offset;
    bool is_holding;
} Recall;

/* A line, or of a long one the part around a pattern's literal. */
typedef struct {
    guint pattern;
    const char *text;
    int at;         /* of the literal */
    guint64 offset; /* of the text in the log */
    const char *source;
    guint64 line;
} Candidate;

Matcher *matcher_new(void);
/* False once a pattern has matched so often that more would tell nothing and only take time. */
bool matcher_wants(const Matcher *matcher, guint pattern);
void matcher_examine(Matcher *matcher, Recall *recall, const Candidate *candidate);
/* Tallies the message that is still held. */
void matcher_flush(Matcher *matcher, Recall *recall);
