/* What the doctor shows and asks. Under --json it does neither. */
#pragma once

#include "launcher/report/report.h"

typedef enum { RUNG_PASSED, RUNG_NOT_NEEDED, RUNG_NOT_RUN, RUNG_FAILED } RungResult;

void screen_open(const Report *report);
/* Whether someone is there to answer. */
bool screen_can_ask(void);

/* On a terminal, one line that the next output replaces. A tick renews its count of seconds. */
void screen_begin_rung(const char *title);
void screen_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);
void screen_tick(void);
/* `table` may be NULL. */
void screen_end_rung(RungResult result, const char *summary, const Table *table);

/* A paragraph, wrapped at words. */
void screen_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Never wrapped, so that it can be pasted. */
void screen_command(const GPtrArray *words);
void screen_report(const Report *report);

/* The trimmed answer, or NULL when input ends. */
const char *screen_ask(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Only a typed yes is a yes. */
bool screen_confirm(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* For a question that changes nothing, where Enter is a yes too. */
bool screen_suggest(const char *question);
