#include "launcher/explain/patterns.h"

#define CAUSE(code, regex) {WEIGHT_CAUSE, CODE_##code, regex, PART_ALONE},
#define FAILURE(code, regex) {WEIGHT_FAILURE, CODE_##code, regex, PART_ALONE},
#define VAGUE(code, regex) {WEIGHT_VAGUE, CODE_##code, regex, PART_ALONE},
#define ECHOED(code, regex) {WEIGHT_ECHO, CODE_##code, regex, PART_ALONE},
#define HINT(code, regex) {WEIGHT_HINT, CODE_##code, regex, PART_ALONE},
#define HARMLESS(regex) {WEIGHT_NONE, CODES, regex, PART_ALONE},
#define EXCEPTION(regex) {WEIGHT_FAILURE, CODE_PROGRAM_ERROR, regex, PART_EXCEPTION},
#define PART(part, weight, code, regex) {WEIGHT_##weight, code, regex, PART_##part},

const Pattern PATTERNS[] = {
#include "launcher/explain/patterns.def"
};
const guint PATTERN_COUNT = G_N_ELEMENTS(PATTERNS);

const char *pattern_literal(const Pattern *pattern)
{
    GString *runs = pool_string();
    int depth = 0;
    for (const char *at = pattern->regex; *at; at++) {
        bool is_escaped = *at == '\\';
        at += is_escaped;
        if (!is_escaped && *at == '[')
            at = strchr(at + 2, ']');
        if (!is_escaped)
            depth += (*at == '(') - (*at == ')');
        g_assert(is_escaped || depth > 0 || *at != '|');
        bool is_plain = depth == 0 && (is_escaped || !strchr("]).*+?^$", *at));
        bool is_optional = at[1] == '?' || at[1] == '*';
        g_string_append_c(runs, is_plain && !is_optional ? *at : '\n');
    }
    const char *longest = "";
    const GPtrArray *pieces = pool_split(runs->str, "\n");
    FOR_EACH (const char, piece, pieces)
        longest = strlen(piece) > strlen(longest) ? piece : longest;
    return longest;
}
