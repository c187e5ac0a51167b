/* The recognised messages of a job, with equal ones merged, in bounded memory. */
#pragma once

#include "launcher/explain/origin.h"
#include "launcher/explain/patterns.h"

enum { QUOTE_BYTES = 400 };

typedef struct {
    guint pattern;
    Code code;
    Origin origin;
    const char *source;
    guint64 line;
    char quote[QUOTE_BYTES];
    size_t match; /* where in the quote the recognised words start */
} Message;

/* Messages that differ only in their origin and their numbers. */
typedef struct {
    Message first;
    const char *wording;
    guint count;
    GHashTable *hosts; /* a set of names */
    GHashTable *ranks; /* a set of GINT_TO_POINTER(rank) */
} Sighting;

typedef struct {
    GPtrArray *sightings;   /* in the order of the log */
    GPtrArray **by_pattern; /* the same */
    guint origins;          /* in all the sets together */
    bool is_partial;        /* a flood of messages went past a limit, so counts are too low */
} Tally;

Tally *tally_new(void);
void tally_add(Tally *tally, const Message *message);
