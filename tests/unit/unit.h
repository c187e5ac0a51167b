/* Unit and property tests. `unit --seed=...` repeats a run; without a seed each run draws anew. */
#pragma once

#include "config/list.h"

enum { ROUNDS = 300 };

/* The path of a file that holds `text`, until the next call. */
const char *file_with(const char *text);
/* Up to `most` bytes, none of them zero, rich in those that mean something to a parser. */
const char *random_text(int most);
/* One of the choices that '|' separates; a choice may be empty. */
const char *random_choice(const char *choices);
/* Takes `error`, whose message must hold `cause`. */
void assert_refused(GError *error, const char *cause);

void add_cmdline_tests(void);
void add_hostfile_tests(void);
void add_ini_tests(void);
void add_quote_tests(void);
void add_ranges_tests(void);
void add_record_tests(void);
