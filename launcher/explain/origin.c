#include "launcher/explain/origin.h"

#include "config/input.h"

#define RANK "(?<rank>\\d+)"
#define HOST "(?<host>[A-Za-z0-9][\\w.-]*+)"
#define NOT_A_SOURCE_FILE "(?<!\\.c|\\.h|\\.cc|\\.cu|\\.py|\\.cpp|\\.hpp)"
/* Prefixes as plain as "3: " count only at the start of a line, after other prefixes or a time. */
#define LEADING "\\G *(?:\\[?(?:\\d{4}-\\d\\d-\\d\\d[T ])?\\d\\d:\\d\\d:[\\d:.,+Z-]+\\]? +)?"

// clang-format off
static const char PREFIX[] =
    "\\[[^][ ,]+," RANK "\\](?:\\[" HOST ":\\d+\\])?<std(?:out|err|diag)>:"   /* mpirun */
    "|\\[rank" RANK "\\]:|\\[default\\d+\\]:"                                 /* PyTorch, torchrun */
    "|(?<![\\w.-])(?!\\d+:)" HOST ":\\d+:\\d+ \\[-?\\d+\\] "                  /* NCCL */
    "|\\[(?!\\d+:)" HOST NOT_A_SOURCE_FILE "(?::\\d+ *)+\\]"                  /* Open MPI, UCX */
    "|" LEADING RANK ": "                                                     /* srun */
    "|" LEADING HOST ": (?=Test )"                                            /* nccl-tests */
    "|" LEADING "(?!python)(?=[a-z.-]*\\d)(?=[a-z0-9.-]+:)" HOST NOT_A_SOURCE_FILE
        ": (?!error while)";                                                  /* pdsh */

/* A launcher's message is about the rank that it names. */
static const char MENTION[] =
    "process rank " RANK " with PID \\d+ on(?: node " HOST ")?"
    "|(?:invoked|aborted) on rank " RANK
    "|Process name: \\[(?:\\[\\d+,\\d+\\]|[^],]+)," RANK "\\]"
    "|srun: error: " HOST ": tasks? " RANK
    "|(?:connect to host|resolve hostname|^ *\\.\\.) " HOST
    "|[[ ]Rank " RANK "\\]";
// clang-format on

GRegex *log_regex(const char *regex)
{
    GRegex *compiled =
        g_regex_new(regex, G_REGEX_RAW | G_REGEX_DUPNAMES | G_REGEX_OPTIMIZE, 0, NULL);
    g_assert(compiled);
    return pool_keep(compiled, (GDestroyNotify)g_regex_unref);
}

OriginReader origin_reader_new(void)
{
    return (OriginReader){log_regex(PREFIX), log_regex(MENTION)};
}

static Origin named_by(const GMatchInfo *match)
{
    Origin named = {.rank = NO_RANK};
    g_autofree char *host = g_match_info_fetch_named(match, "host");
    g_autofree char *rank = g_match_info_fetch_named(match, "rank");
    g_strlcpy(named.host, host ? host : "", sizeof named.host);
    if (!rank || !input_count(rank, MAX_RANKS, &named.rank))
        named.rank = NO_RANK;
    g_match_info_fetch_pos(match, 0, &named.start, &named.end);
    return named;
}

static void adopt(Origin *origin, const Origin *named)
{
    if (*named->host)
        memcpy(origin->host, named->host, sizeof origin->host);
    if (named->rank != NO_RANK)
        origin->rank = named->rank;
}

/* Another host or rank after some text: what came before was another process's. */
static bool is_spliced(const Origin *origin, const Origin *prefix)
{
    bool other_host = *origin->host && *prefix->host && !g_str_equal(origin->host, prefix->host);
    bool other_rank =
        origin->rank != NO_RANK && prefix->rank != NO_RANK && origin->rank != prefix->rank;
    return (other_host || other_rank) && prefix->start > origin->start + 1;
}

static void read_prefixes(const GRegex *regex, const char *line, int at, Origin *origin)
{
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, line, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        Origin prefix = named_by(match);
        if (prefix.start > at)
            origin->end = prefix.start;
        if (prefix.end > at)
            return;
        if (is_spliced(origin, &prefix))
            *origin = (Origin){.rank = NO_RANK, .end = origin->end};
        adopt(origin, &prefix);
        origin->start = prefix.end;
    }
}

Origin origin_read(const OriginReader *reader, const char *line, int at)
{
    Origin origin = {.rank = NO_RANK, .end = at + (int)strcspn(line + at, "\r")};
    int line_end = origin.end;
    read_prefixes(reader->prefix, line, at, &origin);
    origin.end = MIN(origin.end, line_end);
    /* A progress bar redraws itself after a carriage return. */
    const char *redraw = memrchr(line, '\r', (size_t)at);
    origin.start = MAX(origin.start, redraw ? (int)(redraw + 1 - line) : 0);

    g_autoptr(GMatchInfo) match = NULL;
    if (g_regex_match_full(reader->mention, line + origin.start, origin.end - origin.start, 0, 0,
                           &match, NULL)) {
        Origin mentioned = named_by(match);
        adopt(&origin, &mentioned);
    }
    return origin;
}
