/* A report as text, in the manner of a compiler, and as JSON. */
#include "config/ranges.h"
#include "launcher/report/quote.h"
#include "launcher/report/report.h"

#include <unistd.h>

enum { MOST_EVIDENCE = 6, MOST_ROWS = 10, MOST_QUOTED_LINES = 10, MOST_LINE_BYTES = 1000 };
enum { MOST_EXCERPTS = 4, MOST_EXCERPTS_IN_NOTE = 2, RANKS_BYTES = 40 };

static const struct {
    const char *name;
    const char *color;
} SEVERITIES[] = {{"note", "\033[1;36m"}, {"warning", "\033[1;33m"}, {"error", "\033[1;31m"}};

bool report_uses_color(const Report *report, FILE *out)
{
    const char *no_color = g_getenv("NO_COLOR");
    bool suits =
        isatty(fileno(out)) && !(no_color && *no_color) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return report->color == COLOR_AUTO ? suits : report->color == COLOR_ALWAYS;
}

static const char *shown(const char *text)
{
    bool is_long = strlen(text) > MOST_LINE_BYTES;
    return quote_for_terminal(is_long ? pool_printf("%.*s...", MOST_LINE_BYTES, text) : text);
}

/* A note keeps to one line, and anything graver gives each piece of evidence its own. */
static void print_evidence(const Diagnostic *diagnostic, FILE *out)
{
    const GPtrArray *rows = diagnostic->evidence->rows;
    bool is_note = diagnostic->severity == SEVERITY_NOTE;
    for (guint i = 0; i < MIN(rows->len, MOST_EVIDENCE); i++) {
        const Row *row = rows->pdata[i];
        const char *lead = !is_note ? "\n  seen: " : i == 0 ? ": " : "; ";
        fprintf(out, "%s%s: %s", lead, ranges_summary(row->hosts), shown(row->cells->pdata[0]));
    }
    if (rows->len > MOST_EVIDENCE)
        fprintf(out, "%s(%u more; --json lists all)", is_note ? " " : "\n        ",
                table_hosts_from(diagnostic->evidence, MOST_EVIDENCE));
    fputc('\n', out);
}

static void print_quotation(const char *quotation, FILE *out)
{
    guint printed = 0;
    const GPtrArray *lines = pool_split(quotation, "\r\n");
    FOR_EACH (const char, line, lines)
        if (line[strspn(line, "- ")] && printed++ < MOST_QUOTED_LINES)
            fprintf(out, "  | %s\n", shown(line));
}

/* "rank 3", or "ranks 0-7,12". */
static const char *ranks_summary(const GArray *ranks)
{
    GString *summary = g_string_append(pool_string(), ranks->len > 1 ? "ranks " : "rank ");
    const int *rank = &g_array_index(ranks, int, 0);
    guint done = 0;
    while (done < ranks->len && summary->len < RANKS_BYTES) {
        guint last = done;
        while (last + 1 < ranks->len && rank[last + 1] == rank[last] + 1)
            last++;
        g_string_append_printf(summary, "%s%d", done ? "," : "", rank[done]);
        if (last > done)
            g_string_append_printf(summary, "-%d", rank[last]);
        done = last + 1;
    }
    if (done < ranks->len)
        g_string_append_printf(summary, " and %u more", ranks->len - done);
    return summary->str;
}

static void print_excerpts(const Diagnostic *diagnostic, FILE *out)
{
    const GPtrArray *excerpts = diagnostic->excerpts;
    guint most = diagnostic->severity == SEVERITY_NOTE ? MOST_EXCERPTS_IN_NOTE : MOST_EXCERPTS;
    for (guint i = 0; i < MIN(excerpts->len, most); i++) {
        const Excerpt *excerpt = excerpts->pdata[i];
        fputs("  seen: ", out);
        if (excerpt->hosts->len)
            fprintf(out, "%s, ", ranges_summary(excerpt->hosts));
        if (excerpt->ranks->len)
            fprintf(out, "%s, ", ranks_summary(excerpt->ranks));
        if (excerpt->count > 1)
            fprintf(out, "%u times from ", excerpt->count);
        fprintf(out, "%s:%" G_GUINT64_FORMAT "\n      | %s\n", shown(excerpt->source),
                excerpt->line, shown(excerpt->text));
    }
    if (excerpts->len > most)
        fprintf(out, "        (%u more; --json lists all)\n", excerpts->len - most);
}

static void print_reasoning(const Diagnostic *diagnostic, FILE *out)
{
    fprintf(out, "  why:  %s\n", diagnostic->meaning);
    const char *lead = "if: ";
    FOR_EACH (const Possibility, possibility, diagnostic->possibilities) {
        const char *name = CATALOGUE[possibility->code].name;
        if (possibility->ruled_out)
            fprintf(out, "  not:  %s, since %s\n", name, shown(possibility->test));
        else
            fprintf(out, "  %s  %s: %s\n", lead, possibility->test, name);
        lead = "or: ";
    }
}

static void print_diagnostic(const Diagnostic *diagnostic, bool color, FILE *out)
{
    fprintf(out, "gpirun: %s%s[%s]%s: %s", color ? SEVERITIES[diagnostic->severity].color : "",
            SEVERITIES[diagnostic->severity].name, CATALOGUE[diagnostic->code].name,
            color ? "\033[0m" : "", shown(diagnostic->headline));
    print_evidence(diagnostic, out);
    if (diagnostic->excerpts)
        print_excerpts(diagnostic, out);
    if (diagnostic->severity == SEVERITY_NOTE)
        return;
    if (diagnostic->meaning)
        print_reasoning(diagnostic, out);
    if (diagnostic->table)
        table_print(diagnostic->table, "    ", MOST_ROWS, out);
    print_quotation(diagnostic->quotation, out);
    if (diagnostic->command)
        fprintf(out, "  try:  %s\n", diagnostic->command);
    fprintf(out, "  help: %s\n", shown(diagnostic->fix));
}

static json_t *table_json(const Table *table)
{
    json_t *rows = json_array();
    for (guint i = 0; table && i < table->rows->len; i++) {
        const Row *row = table->rows->pdata[i];
        json_t *object = json_pack("{so}", "hosts", quote_list_for_json(row->hosts));
        for (guint j = 0; j < row->cells->len; j++)
            json_object_set_new(object, pool_take(g_ascii_strdown(table->columns->pdata[j], -1)),
                                quote_for_json(row->cells->pdata[j]));
        json_array_append_new(rows, object);
    }
    return rows;
}

static json_t *excerpt_json(const Excerpt *excerpt)
{
    json_t *ranks = json_array();
    for (guint i = 0; i < excerpt->ranks->len; i++)
        json_array_append_new(ranks, json_integer(g_array_index(excerpt->ranks, int, i)));
    return json_pack("{so so so sI sI so}", "hosts", quote_list_for_json(excerpt->hosts), "ranks",
                     ranks, "source", quote_for_json(excerpt->source), "line",
                     (json_int_t)excerpt->line, "count", (json_int_t)excerpt->count, "text",
                     quote_for_json(excerpt->text));
}

static json_t *reasoning_json(const Diagnostic *diagnostic)
{
    json_t *lines = json_array();
    json_t *causes = json_array();
    FOR_EACH (const Excerpt, excerpt, diagnostic->excerpts)
        json_array_append_new(lines, excerpt_json(excerpt));
    FOR_EACH (const Possibility, possibility, diagnostic->possibilities)
        json_array_append_new(causes,
                              json_pack("{ss so sb}", "code", CATALOGUE[possibility->code].name,
                                        "test", quote_for_json(possibility->test), "ruled_out",
                                        possibility->ruled_out));
    return json_pack("{so ss so}", "lines", lines, "meaning", diagnostic->meaning, "causes",
                     causes);
}

json_t *report_json(const Report *report)
{
    json_t *all = json_array();
    FOR_EACH (const Diagnostic, diagnostic, report->diagnostics) {
        json_t *one = json_pack("{ss ss}", "code", CATALOGUE[diagnostic->code].name, "severity",
                                SEVERITIES[diagnostic->severity].name);
        json_object_set_new(one, "headline", quote_for_json(diagnostic->headline));
        json_object_set_new(one, "evidence", table_json(diagnostic->evidence));
        json_object_set_new(one, "table", table_json(diagnostic->table));
        json_object_set_new(one, "quotation", quote_for_json(diagnostic->quotation));
        json_object_set_new(one, "fix", quote_for_json(diagnostic->fix));
        json_object_set_new(one, "command", quote_for_json(diagnostic->command));
        if (diagnostic->excerpts)
            json_object_update_new(one, reasoning_json(diagnostic));
        json_array_append_new(all, one);
    }
    return json_pack("{so}", "diagnostics", all);
}

static char *text_of(json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII);
    json_decref(value);
    return text;
}

void report_print_json(json_t *document, FILE *out)
{
    fprintf(out, "%s\n", (char *)pool_keep(text_of(document), free));
}

void report_print_long_json(json_t *document, JsonSource *next, void *data, FILE *out)
{
    const char *text = pool_keep(text_of(document), free);
    const char *closing = strrchr(text, ']');
    fwrite(text, 1, (size_t)(closing - text), out);
    const char *comma = "";
    for (json_t *item; (item = next(data)); comma = ",") {
        char *item_text = text_of(item);
        fprintf(out, "%s%s", comma, item_text);
        free(item_text);
    }
    fprintf(out, "%s\n", closing);
}

void report_print(const Report *report, FILE *out)
{
    if (report->json && report->diagnostics->len)
        report_print_json(report_json(report), out);
    for (Severity severity = SEVERITY_NOTE; severity <= SEVERITY_ERROR && !report->json; severity++)
        FOR_EACH (const Diagnostic, diagnostic, report->diagnostics)
            if ((report->is_ranked ? SEVERITY_ERROR : diagnostic->severity) == severity)
                print_diagnostic(diagnostic, report_uses_color(report, out), out);
}
