/* Fills lines with words. */
#pragma once

#include <stdio.h>

typedef struct {
    int start;  /* the column that the first line has got to */
    int indent; /* of the later lines */
    int width;  /* that no line is to pass */
} Margins;

/* Colours take no room, and a command in quotes stays on one line, so that it can be copied. */
void wrap_print(const char *text, Margins margins, FILE *out);
