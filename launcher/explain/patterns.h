/* The messages that gpirun recognises in a log. patterns.def lists them. */
#pragma once

#include "launcher/report/catalogue.h"

/* What a message is worth as evidence, the most first. */
typedef enum {
    WEIGHT_CAUSE,   /* names a fault */
    WEIGHT_FAILURE, /* says what failed, which another fault may have brought about */
    WEIGHT_VAGUE,   /* says little more than that something failed */
    WEIGHT_ECHO,    /* what the other ranks and the launcher say once a rank has failed */
    WEIGHT_HINT,    /* healthy jobs print it too, so it is told only beside a failure */
    WEIGHT_NONE,
} Weight;

/* Some messages mean something only after others. */
typedef enum {
    PART_ALONE,
    PART_TRACEBACK,
    PART_EXCEPTION, /* counts after a traceback */
    PART_HEADER,
    PART_FOOTER, /* counts when two runs that began end one after the other */
    PART_GPIRUN, /* gpirun's own diagnostic, which names its code */
} Part;

typedef struct {
    Weight weight;
    Code code;
    const char *regex;
    Part part;
} Pattern;

extern const Pattern PATTERNS[];
extern const guint PATTERN_COUNT;

/* The longest text that every match holds. */
const char *pattern_literal(const Pattern *pattern);
