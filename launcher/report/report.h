/* Findings, gathered by the steps of a launch and printed once, as text or as JSON. */
#pragma once

#include "config/settings.h"
#include "launcher/rank/status.h"
#include "launcher/report/catalogue.h"
#include "launcher/report/table.h"

#include <jansson.h>

typedef enum { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR } Severity;

/* A line of a job's output, which stands for `count` that are alike. */
typedef struct {
    GPtrArray *hosts; /* names, as far as they are known */
    GArray *ranks;    /* int, ascending */
    const char *source;
    guint64 line;
    guint count;
    const char *text;
} Excerpt;

/* One of several causes that the evidence allows. */
typedef struct {
    Code code;
    const char *test; /* how to tell, or why it is ruled out */
    bool ruled_out;
} Possibility;

typedef struct {
    Code code;
    Severity severity;
    const char *headline;
    Table *evidence;       /* what was seen on each host at fault */
    Table *table;          /* or NULL */
    const char *quotation; /* another program's output; or NULL */
    const char *fix;
    const char *command; /* to paste; or NULL */

    /* For a diagnostic from a job's output; otherwise all NULL. */
    GPtrArray *excerpts;
    const char *meaning;
    GPtrArray *possibilities;
} Diagnostic;

typedef struct {
    GPtrArray *diagnostics;
    bool allowed[CODES]; /* an allowed error is a warning, and anything less goes unsaid */
    bool lenient;        /* every error is a warning */
    bool is_ranked;      /* it is printed in its own order, not with the errors last */
    bool json;
    int color;
} Report;

Report *report_new(void);
bool report_configure(Report *report, const Settings *settings, GError **error);
/* An empty report with the same settings, for a try that may be thrown away. */
Report *report_draft(const Report *report);
void report_merge(Report *report, const Report *draft);

Diagnostic *report_add(Report *report, Code code, Severity severity, const char *headline, ...)
    G_GNUC_PRINTF(4, 5);
/* Adds evidence to the diagnostic of this code and severity, starting one if need be. */
Diagnostic *report_seen(Report *report, Code code, Severity severity, const char *host,
                        const char *evidence, ...) G_GNUC_PRINTF(5, 6);
bool report_refuses(const Report *report);
/* Whether an error of this code would stop the launch. */
bool report_enforces(const Report *report, Code code);

/* print.c */
bool report_uses_color(const Report *report, FILE *out);
void report_print(const Report *report, FILE *out);
json_t *report_json(const Report *report);
/* Prints `document` on one line, and frees it. */
void report_print_json(json_t *document, FILE *out);
/* The same for a document whose last value is an empty array. `next` makes its items, then NULL;
 * only one of them is in memory at a time. */
typedef json_t *JsonSource(void *data);
void report_print_long_json(json_t *document, JsonSource *next, void *data, FILE *out);
