#include "launcher/mpirun/cmdline.h"

#include "config/ini.h"
#include "config/input.h"

typedef struct {
    const GPtrArray *words;
    guint next;
    Flavor flavor;
    Segment *segment;
    GPtrArray *foreign;
} Parser;

/* "--name=value", taken apart. */
typedef struct {
    const char *text;
    const char *name;
    const char *value;
} Word;

static Word split_word(const char *text)
{
    char *rest = pool_text(text + (text[1] == '-' ? 2 : 1));
    const char *name = strsep(&rest, "=");
    return (Word){text, name, rest};
}

static const char *peek(const Parser *parser)
{
    const char *word =
        parser->next < parser->words->len ? parser->words->pdata[parser->next] : NULL;
    return word && !g_str_equal(word, ":") ? word : NULL;
}

static const char *take(Parser *parser)
{
    const char *word = peek(parser);
    parser->next += word != NULL;
    return word;
}

static bool take_flag(Parser *parser, const Setting *setting, Word word, GError **error)
{
    const char *value = word.value ? word.value : setting->argument ? take(parser) : "yes";
    if (!value)
        return input_error(error, "%s needs a value: %s", word.text, setting->argument);
    Entry entry = {ENTRY_SETTING, setting->name, value, pool_printf("--%s", setting->name)};
    list_add(parser->segment->flags, pool_copy(&entry));
    return setting_store(setting, value, &(Settings){0}, error);
}

/* From 5.0.10 on, --map-by, --rank-by and --bind-to work only when spelled just so. */
static bool is_portable(const Option *option, Word word)
{
    bool renamed = option_is(option, "map-by") || option_is(option, "rank-by") ||
                   option_is(option, "bind-to") || option_is(option, "runtime-options") ||
                   option_is(option, "rankfile");
    bool long_letter = strlen(word.name) == 1 && word.text[1] == '-';
    return option_is(option, word.name) && !word.value && !renamed && !long_letter;
}

static bool take_option(Parser *parser, const OptionSpec *spec, Word word, GError **error)
{
    Option option = {.spec = spec};
    for (int i = 0; i < spec->arity; i++)
        if (!(option.values[i] = i == 0 && word.value ? word.value : take(parser)))
            return input_error(error, "%s needs %s", word.text,
                               spec->arity == 1 ? "a value" : "two values");
    bool optional_value = spec->arity == 0 && word.value;
    option.spelling =
        optional_value || is_portable(&option, word) ? word.text : option_usual_spelling(spec);
    list_add(parser->segment->options, pool_copy(&option));
    return true;
}

static bool is_letter_bundle(Word word)
{
    for (const char *letter = word.name; *letter; letter++)
        if (!option_spec_find((char[]){*letter, '\0'}, ORTE))
            return false;
    return *word.name && word.text[1] != '-' && !word.value;
}

/* ORTE reads "-qn 2" as "-q -n 2". */
static bool take_letter_bundle(Parser *parser, Word bundle, GError **error)
{
    for (const char *letter = bundle.name; *letter; letter++) {
        Word word = split_word(pool_printf("-%c", *letter));
        if (!take_option(parser, option_spec_find(word.name, ORTE), word, error))
            return false;
    }
    return true;
}

static bool take_mpirun_word(Parser *parser, Word word, GError **error)
{
    const OptionSpec *spec = option_spec_find(word.name, parser->flavor);
    if (spec)
        return take_option(parser, spec, word, error);
    if (parser->flavor == ORTE && is_letter_bundle(word))
        return take_letter_bundle(parser, word, error);
    GPtrArray *names = option_names();
    list_extend(names, setting_names(AS_FLAG));
    return input_error(error, "neither gpirun nor mpirun has an option %s%s", word.text,
                       input_suggestion(word.name, names));
}

static void note_foreign(Parser *parser, guint from)
{
    for (guint i = from; i < MIN(parser->next, parser->words->len); i++)
        list_add(parser->foreign, parser->words->pdata[i]);
}

static bool take_options(Parser *parser, GError **error)
{
    while (!parser->segment->after_dashes && peek(parser) && *peek(parser) == '-') {
        guint from = parser->next;
        Word word = split_word(take(parser));
        bool is_mpiruns = option_spec_find(word.name, ORTE) != NULL;
        const Setting *setting = is_mpiruns ? NULL : setting_find(word.name, AS_FLAG);
        if (g_str_equal(word.text, "--"))
            parser->segment->after_dashes = true;
        else if (!(setting ? take_flag(parser, setting, word, error)
                           : take_mpirun_word(parser, word, error)))
            return false;
        if (!setting)
            note_foreign(parser, from);
    }
    return true;
}

static bool is_launcher_parameter(const char *name)
{
    return g_regex_match_simple("^(plm|ras|rmaps|prte|oob|routed|odls|iof)(_|$)", name, 0, 0);
}

/* mpirun acts on "--mca K V" even among the program's arguments. Behind gpirun's per-rank step it
 * no longer sees them, so they are repeated as options. */
static void hoist_mca(Segment *segment, Flavor flavor)
{
    const char **argv = (const char **)segment->argv->pdata;
    for (guint i = 1; i + 2 < segment->argv->len; i++) {
        if (flavor == PRRTE && (segment->after_dashes || g_str_equal(argv[i], "--")))
            return;
        bool acted_on = flavor == ORTE
                            ? g_str_equal(argv[i], "--mca") || g_str_equal(argv[i], "-mca")
                            : g_str_equal(argv[i], "--mca") && is_launcher_parameter(argv[i + 1]);
        if (acted_on) {
            Option *option = option_new("mca", argv[i + 1], argv[i + 2]);
            option->hoisted = true;
            list_add(segment->options, option);
        }
    }
}

static bool take_segment(Parser *parser, GError **error)
{
    if (!take_options(parser, error))
        return false;
    guint from = parser->next;
    while (peek(parser))
        list_add(parser->segment->argv, take(parser));
    parser->next++;
    note_foreign(parser, from);
    hoist_mca(parser->segment, parser->flavor);
    return true;
}

static bool is_empty(const Segment *segment)
{
    return segment->options->len + segment->flags->len + segment->argv->len == 0;
}

CommandLine cmdline_parse(const GPtrArray *words, Flavor flavor, GError **error)
{
    CommandLine line = {pool_list(), pool_list()};
    Parser parser = {.words = words, .flavor = flavor, .foreign = line.foreign};
    for (bool more = true; more;) {
        parser.segment = pool_new(Segment);
        *parser.segment = (Segment){pool_list(), pool_list(), pool_list(), false};
        more = take_segment(&parser, error) && parser.next < words->len;
        if (!is_empty(parser.segment) || (!more && line.segments->len == 0))
            list_add(line.segments, parser.segment);
    }
    return line;
}

/* ORTE ends a line at any '#' or "//". PRRTE has no comments, but only fails on a whole line. */
static char *without_comment(char *line, Flavor flavor)
{
    for (char *c = line; *c && (c == line || flavor == ORTE); c++)
        if (*c == '#' || g_str_has_prefix(c, "//"))
            *c = '\0';
    return line;
}

/* A context a line, split at blanks, with no quoting. */
static GPtrArray *read_app_file(const char *path, Flavor flavor, GError **error)
{
    const GPtrArray *lines = input_lines(path, error);
    GPtrArray *segments = pool_list();
    for (guint i = 0; lines && i < lines->len; i++) {
        const GPtrArray *words = pool_split(without_comment(lines->pdata[i], flavor), " \t");
        g_autoptr(GError) cause = NULL;
        if (words->len)
            list_extend(segments, cmdline_parse(words, flavor, &cause).segments);
        if (cause) {
            input_error(error, "%s:%u: %s", path, i + 1, cause->message);
            return NULL;
        }
    }
    if (lines && segments->len == 0)
        input_error(error, "%s: lists no program", path);
    return segments->len ? segments : NULL;
}

/* Beside --app, ORTE ignores programs, and the options that belong to one. */
static bool joins_app_file(const Option *option, Flavor flavor)
{
    Role role = option->spec->role;
    bool of_context = role == ROLE_EXPORT || role == ROLE_NP || role == ROLE_HOST ||
                      role == ROLE_HOSTFILE || role == ROLE_WDIR || role == ROLE_PATH;
    return role != ROLE_APP && !(flavor == ORTE && of_context);
}

bool cmdline_expand_app_file(CommandLine *line, Flavor flavor, GError **error)
{
    const Segment *outer = line->segments->pdata[0];
    const char *path = options_last_value(outer->options, ROLE_APP);
    if (!path)
        return true;
    if (flavor == PRRTE && (outer->argv->len || line->segments->len > 1))
        return input_error(error, "--app %s names the programs; give none beside it", path);
    GPtrArray *segments = read_app_file(path, flavor, error);
    if (!segments)
        return false;
    Segment *first = segments->pdata[0];
    gint position = 0;
    FOR_EACH (Option, option, outer->options)
        if (joins_app_file(option, flavor))
            g_ptr_array_insert(first->options, position++, option);
    list_extend(first->flags, outer->flags);
    line->segments = segments;
    return true;
}
