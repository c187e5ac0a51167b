#include "launcher/explain/log.h"

enum {
    CONTEXT_BYTES = 1024,     /* of a long line, on either side of a literal */
    LONGEST_CARRY = 16 << 10, /* a line that has not ended by then is searched as it stands */
    LONGEST_ESCAPE = 64,
    ESCAPE = '\033',
};

typedef struct {
    const char *source;
    size_t length;     /* of the text in the buffer */
    size_t unfinished; /* its last bytes, which may be the start of an escape sequence */
    size_t searched;   /* literals that start before this have been examined */
    size_t limit;      /* and those from this on wait for more text */
    size_t counted;    /* `newlines` counts those before this */
    guint64 newlines;
    guint64 dropped; /* bytes that went before the buffer */
    Recall recall;
} Progress;

struct Log {
    Matcher *matcher;
    Progress at;
    char text[LONGEST_CARRY + LOG_PIECE_BYTES];
};

Log *log_new(Matcher *matcher, const char *source)
{
    Log *log = pool_new(Log);
    log->matcher = matcher;
    log->at.source = source;
    return log;
}

char *log_space(Log *log)
{
    return log->text + log->at.length;
}

static void count_lines_to(Log *log, size_t end)
{
    enum { BLOCK = 128 }; /* a loop of fixed length is vectorised at -O2 */
    size_t at = log->at.counted;
    guint64 newlines = 0;
    for (; at + BLOCK <= end; at += BLOCK) {
        guint8 in_block = 0;
        for (size_t i = 0; i < BLOCK; i++)
            in_block = (guint8)(in_block + (log->text[at + i] == '\n'));
        newlines += in_block;
    }
    for (; at < end; at++)
        newlines += log->text[at] == '\n';
    log->at.counted = at;
    log->at.newlines += newlines;
}

static void on_literal(guint pattern, size_t offset, void *data)
{
    Log *log = data;
    if (offset < log->at.searched || offset >= log->at.limit ||
        !matcher_wants(log->matcher, pattern))
        return;
    const char *literal = log->text + offset;
    size_t before = MIN(offset, CONTEXT_BYTES);
    size_t after = MIN(log->at.length - offset, CONTEXT_BYTES);
    const char *previous = memrchr(literal - before, '\n', before);
    const char *next = memchr(literal, '\n', after);
    before = previous ? (size_t)(literal - previous - 1) : before;
    after = next ? (size_t)(next - literal) : after;

    char line[2 * CONTEXT_BYTES + 1];
    *(char *)mempcpy(line, literal - before, before + after) = '\0';
    for (char *nul = line; (nul += strlen(nul)) < line + before + after;)
        *nul = ' ';
    count_lines_to(log, offset);
    Candidate candidate = {.pattern = pattern,
                           .text = line,
                           .at = (int)before,
                           .offset = log->at.dropped + offset - before,
                           .source = log->at.source,
                           .line = log->at.newlines + 1};
    matcher_examine(log->matcher, &log->at.recall, &candidate);
}

/* Examines the literals that start before `limit`, and drops the text before `keep`. */
static void search(Log *log, size_t limit, size_t keep)
{
    Progress *at = &log->at;
    at->limit = limit;
    literals_find(log->matcher->literals, log->text, at->length, on_literal, log);
    count_lines_to(log, keep);
    memmove(log->text, log->text + keep, at->length - keep);
    at->length -= keep;
    at->counted -= keep;
    at->searched = limit - keep;
    at->dropped += keep;
}

/* The length of the colour or cursor sequence at `text`: 0 if it is none, -1 if it is cut off. */
static ptrdiff_t sequence_length(const char *text, const char *end)
{
    const char *at = text + 1;
    if (at < end && *at++ != '[')
        return 0;
    while (at < end && at - text < LONGEST_ESCAPE && *at >= ' ' && *at < '@')
        at++;
    if (at == end)
        return -1;
    return *at >= '@' && *at <= '~' ? at + 1 - text : 0;
}

/* Colours may change in the middle of a message, so they go before the search. */
static void strip_colors(Log *log, size_t from)
{
    char *end = log->text + log->at.length;
    char *in = memchr(log->text + from, ESCAPE, log->at.length - from);
    char *out = in;
    log->at.unfinished = 0;
    while (in && in < end) {
        ptrdiff_t length = sequence_length(in, end);
        log->at.unfinished = length < 0 ? (size_t)(end - in) : 0;
        char *kept = in + MAX(length, 0);
        char *rest = in + MAX(length, 1);
        char *next = memchr(rest, ESCAPE, (size_t)(end - rest));
        in = next ? next : end;
        memmove(out, kept, (size_t)(in - kept));
        out += in - kept;
    }
    log->at.length = out ? (size_t)(out - log->text) : log->at.length;
}

void log_take(Log *log, size_t count)
{
    Progress *at = &log->at;
    size_t from = at->length - at->unfinished;
    at->length += count;
    strip_colors(log, from);
    const char *newline = memrchr(log->text + from, '\n', at->length - from);
    if (newline)
        search(log, (size_t)(newline + 1 - log->text), (size_t)(newline + 1 - log->text));
    if (at->length > LONGEST_CARRY) {
        size_t limit = at->length - at->unfinished - CONTEXT_BYTES;
        search(log, limit, limit - CONTEXT_BYTES);
    }
}

void log_end(Log *log, const char *next_source)
{
    search(log, log->at.length, log->at.length);
    matcher_flush(log->matcher, &log->at.recall);
    log->at = (Progress){.source = next_source};
}
