#include "launcher/doctor/screen.h"

#include "launcher/report/quote.h"
#include "launcher/report/wrap.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_COLUMNS = 80, LEAST_COLUMNS = 40, TITLE_COLUMNS = 12, RESULT_COLUMNS = 8 };
enum { SUMMARY_INDENT = TITLE_COLUMNS + RESULT_COLUMNS, EVIDENCE_INDENT = 8, MOST_ROWS = 8 };

static const struct {
    const char *word;
    const char *color;
} RESULTS[] = {
    [RUNG_PASSED] = {"ok", "\033[1;32m"},
    [RUNG_NOT_NEEDED] = {"-", ""},
    [RUNG_NOT_RUN] = {"not run", "\033[1;33m"},
    [RUNG_FAILED] = {"FAILED", "\033[1;31m"},
};

static struct {
    bool silent;
    bool color;
    bool live; /* it can redraw a line */
    const char *title;
    const char *progress;
    gint64 progress_start;
} screen;

#define FORMATTED(format)                                                                          \
    __extension__({                                                                                \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        char *formatted = pool_vprintf(format, arguments);                                         \
        va_end(arguments);                                                                         \
        formatted;                                                                                 \
    })

void screen_open(const Report *report)
{
    screen.silent = report->json;
    screen.color = report_uses_color(report, stdout);
    screen.live =
        !screen.silent && isatty(STDOUT_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    setlinebuf(stdout);
}

bool screen_can_ask(void)
{
    return !screen.silent && isatty(STDOUT_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

/* A log is not wrapped, so that it can be searched. */
static int columns(void)
{
    struct winsize size = {0};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        return G_MAXINT;
    return size.ws_col ? MAX(size.ws_col, LEAST_COLUMNS) : USUAL_COLUMNS;
}

static void print_wrapped(const char *line, int start, int indent)
{
    wrap_print(line, (Margins){start, indent, columns() - 1}, stdout);
}

void screen_begin_rung(const char *title)
{
    screen.title = title;
}

void screen_progress(const char *format, ...)
{
    screen.progress = quote_for_terminal(FORMATTED(format));
    screen.progress_start = g_get_monotonic_time();
    screen_tick();
}

void screen_tick(void)
{
    if (!screen.live || !screen.progress)
        return;
    int seconds = (int)((g_get_monotonic_time() - screen.progress_start) / G_USEC_PER_SEC);
    g_autofree char *clock = seconds ? g_strdup_printf("%d s", seconds) : g_strdup("...");
    printf("\r%-*s%-*s%.*s\033[K", TITLE_COLUMNS, screen.title, RESULT_COLUMNS, clock,
           columns() - SUMMARY_INDENT - 1, screen.progress);
    fflush(stdout);
}

void screen_end_rung(RungResult result, const char *summary, const Table *table)
{
    if (screen.silent)
        return;
    screen.progress = NULL;
    printf("%s%-*s%s%-*s%s", screen.live ? "\r\033[K" : "", TITLE_COLUMNS, screen.title,
           screen.color ? RESULTS[result].color : "", *summary ? RESULT_COLUMNS : 0,
           RESULTS[result].word, screen.color ? "\033[0m" : "");
    print_wrapped(quote_for_terminal(summary), SUMMARY_INDENT, SUMMARY_INDENT);
    putchar('\n');
    if (table && table->rows->len)
        table_print(table, "    ", MOST_ROWS, stdout);
}

void screen_say(const char *format, ...)
{
    if (screen.silent)
        return;
    putchar('\n');
    print_wrapped(quote_for_terminal(FORMATTED(format)), 0, 0);
    putchar('\n');
}

void screen_command(const GPtrArray *words)
{
    if (!screen.silent)
        printf("    %s\n", quote_command(words));
}

void screen_report(const Report *report)
{
    if (screen.silent)
        return;
    char *text;
    size_t size;
    FILE *page = open_memstream(&text, &size);
    Report shown = *report;
    shown.color = screen.color ? COLOR_ALWAYS : COLOR_NEVER;
    report_print(&shown, page);
    fclose(page);
    const GPtrArray *lines = pool_split(pool_keep(text, free), "\n");
    FOR_EACH (const char, line, lines) {
        if (g_str_has_prefix(line, "  try: ") || g_str_has_prefix(line, "    "))
            fputs(line, stdout);
        else
            print_wrapped(line, 0, EVIDENCE_INDENT);
        putchar('\n');
    }
}

const char *screen_ask(const char *format, ...)
{
    print_wrapped(quote_for_terminal(FORMATTED(format)), 0, 0);
    putchar(' ');
    fflush(stdout);
    char *line = NULL;
    bool has_ended = getline(&line, &(size_t){0}, stdin) < 0;
    pool_keep(line, free);
    if (has_ended)
        putchar('\n');
    return has_ended ? NULL : g_strstrip(line);
}

static bool ask_yes_or_no(const char *question, bool usual)
{
    static const char *const ANSWERS[] = {"n", "y", "no", "yes"};
    for (const char *answer; (answer = screen_ask("%s [%s]", question, usual ? "Y/n" : "y/N"));) {
        if (!*answer)
            return usual;
        for (size_t i = 0; i < G_N_ELEMENTS(ANSWERS); i++)
            if (g_ascii_strcasecmp(answer, ANSWERS[i]) == 0)
                return i % 2;
    }
    return false;
}

bool screen_confirm(const char *format, ...)
{
    return ask_yes_or_no(FORMATTED(format), false);
}

bool screen_suggest(const char *question)
{
    return ask_yes_or_no(question, true);
}
