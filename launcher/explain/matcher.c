#include "launcher/explain/matcher.h"

/* A pattern is dropped after MOST_MATCHES, or after FEWEST once the log has had a FLOOD. */
enum { MOST_MATCHES = 10000, FEWEST_MATCHES = 100, FLOOD = 20000, QUOTED_BEFORE_MATCH = 160 };

/* The lines of gpirun's own diagnostics that quote messages without being them. */
static const char *const OWN_LINES[] = {
    "  seen: ", "      | ", "  why:  ",      "  if:   ",        "  or:   ",
    "  not:  ", "  help: ", "gpirun: note[", "gpirun: warning["};

Matcher *matcher_new(void)
{
    GPtrArray *literals = pool_list();
    for (guint i = 0; i < PATTERN_COUNT; i++)
        list_add(literals, pattern_literal(&PATTERNS[i]));
    Matcher matcher = {.literals = literals_new(literals),
                       .regexes = pool_new_n(GRegex *, PATTERN_COUNT),
                       .matches = pool_new_n(guint, PATTERN_COUNT),
                       .origins = origin_reader_new(),
                       .tally = tally_new()};
    return pool_copy(&matcher);
}

bool matcher_wants(const Matcher *matcher, guint pattern)
{
    bool wants =
        matcher->matches[pattern] < (matcher->failures < FLOOD ? MOST_MATCHES : FEWEST_MATCHES);
    if (!wants && PATTERNS[pattern].weight < WEIGHT_HINT)
        matcher->tally->is_partial = true;
    return wants;
}

/* Where the match that holds the literal starts in `text`, or -1. */
static int find_match(Matcher *matcher, guint pattern, const char *text, int length, int at)
{
    if (!matcher->regexes[pattern])
        matcher->regexes[pattern] = log_regex(PATTERNS[pattern].regex);
    g_autoptr(GMatchInfo) match = NULL;
    int start;
    int end;
    for (g_regex_match_full(matcher->regexes[pattern], text, length, 0, 0, &match, NULL);
         g_match_info_matches(match) && g_match_info_fetch_pos(match, 0, &start, &end);
         g_match_info_next(match, NULL))
        if (start <= at && at < end)
            return start;
    return -1;
}

/* Notes a message that gives later ones their meaning. Returns whether this one counts. */
static bool counts_here(Recall *recall, Part part)
{
    bool follows_footer = recall->after_footer;
    recall->has_traceback |= part == PART_TRACEBACK;
    recall->headers += part == PART_HEADER;
    if (part == PART_HEADER || part == PART_FOOTER)
        recall->after_footer = part == PART_FOOTER;
    if (part == PART_FOOTER)
        return follows_footer && recall->headers > 1;
    return part == PART_EXCEPTION ? recall->has_traceback
                                  : part != PART_TRACEBACK && part != PART_HEADER;
}

static bool is_own_line(const char *line)
{
    for (size_t i = 0; i < G_N_ELEMENTS(OWN_LINES); i++)
        if (g_str_has_prefix(line, OWN_LINES[i]))
            return true;
    return false;
}

/* NCCL logs as INFO the failures that it recovers from. An error may be spliced into one. */
static bool is_recovered(const Pattern *pattern, const char *message)
{
    return pattern->weight < WEIGHT_HINT && g_str_has_prefix(message, "NCCL INFO") &&
           !strstr(pattern->regex, "NCCL INFO") && !strstr(message, "NCCL WARN") &&
           !strstr(message, "Error: ");
}

static bool read_own_code(const char *words, Code *code)
{
    const char *name = strchr(words, '[') + 1;
    for (*code = 0; *code < CODES; ++*code) {
        size_t length = strlen(CATALOGUE[*code].name);
        if (strncmp(name, CATALOGUE[*code].name, length) == 0 && name[length] == ']')
            return true;
    }
    return false;
}

static void quote(Message *message, const char *line, int match, int literal)
{
    match = MAX(match, MAX(message->origin.start, literal - QUOTED_BEFORE_MATCH));
    int start = MAX(message->origin.start, match - QUOTED_BEFORE_MATCH);
    while (start < match && g_ascii_isspace(line[start]))
        start++;
    int end = message->origin.end;
    while (end > literal && g_ascii_isspace(line[end - 1]))
        end--;
    g_snprintf(message->quote, sizeof message->quote, "%.*s", end - start, line + start);
    message->match = (size_t)(match - start);
}

void matcher_flush(Matcher *matcher, Recall *recall)
{
    if (recall->is_holding && PATTERNS[recall->held.pattern].weight != WEIGHT_NONE)
        tally_add(matcher->tally, &recall->held);
    recall->is_holding = false;
}

static void hold(Matcher *matcher, Recall *recall, const Message *message, const Candidate *from)
{
    bool is_same = recall->held_offset >= from->offset + (guint64)message->origin.start;
    if (!is_same)
        matcher_flush(matcher, recall);
    if (recall->is_holding && recall->held.pattern <= message->pattern)
        return;
    recall->held = *message;
    recall->held_offset = from->offset + (guint64)from->at;
    recall->is_holding = true;
}

void matcher_examine(Matcher *matcher, Recall *recall, const Candidate *candidate)
{
    const Pattern *pattern = &PATTERNS[candidate->pattern];
    const char *line = candidate->text;
    int at = candidate->at;
    int match =
        find_match(matcher, candidate->pattern, line, at + (int)strcspn(line + at, "\r"), at);
    /* Healthy jobs print a hint's literal without end, so even a miss counts against it. */
    matcher->matches[candidate->pattern] += pattern->weight == WEIGHT_HINT && match < 0;
    if (match < 0 || is_own_line(line) || !counts_here(recall, pattern->part))
        return;
    Message message = {.pattern = candidate->pattern,
                       .code = pattern->code,
                       .origin = origin_read(&matcher->origins, line, at),
                       .source = candidate->source,
                       .line = candidate->line};
    /* In a spliced line, the regex may have joined one process's words to another's. */
    int start = message.origin.start;
    bool is_whole = find_match(matcher, candidate->pattern, line + start,
                               message.origin.end - start, at - start) >= 0;
    if (!is_whole || is_recovered(pattern, line + start) ||
        (pattern->part == PART_GPIRUN && !read_own_code(line + match, &message.code)))
        return;
    matcher->matches[candidate->pattern]++;
    matcher->failures += pattern->weight < WEIGHT_HINT;
    quote(&message, line, match, at);
    hold(matcher, recall, &message, candidate);
}
