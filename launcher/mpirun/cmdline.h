/* Splits a command line into app contexts: mpirun's options, gpirun's own flags, and a program. */
#pragma once

#include "launcher/mpirun/options.h"

typedef struct {
    GPtrArray *options; /* Option */
    GPtrArray *flags;   /* Entry, one for each of gpirun's own */
    GPtrArray *argv;    /* the program and its arguments; may be empty */
    bool after_dashes;
} Segment;

typedef struct {
    GPtrArray *segments; /* never empty */
    GPtrArray *foreign;  /* the words as typed, less gpirun's own flags */
} CommandLine;

/* On error, the result holds what came before it. */
CommandLine cmdline_parse(const GPtrArray *words, Flavor flavor, GError **error);
/* Replaces an --app option by the contexts that its file lists. */
bool cmdline_expand_app_file(CommandLine *line, Flavor flavor, GError **error);
