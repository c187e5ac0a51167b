#include "config/ini.h"

#include "config/input.h"
#include "config/ranges.h"

#include <ini.h>

typedef struct {
    const char *path;
    GPtrArray *lines;
    guint line; /* the number of the line that inih is parsing */
    GPtrArray *sections;
    Section *section;
    guint host_names; /* in all [host] headers so far */
    GError *error;
} Reader;

static const char *const SECTION_NAMES[] = {"defaults", "env", "mca", "host", "program", "profile"};

static bool is_comment(const char *text)
{
    return *text == '\0' || *text == '#' || *text == ';';
}

static char *find_trailing_comment(char *text)
{
    for (char *c = text; *c; c++)
        if ((*c == '#' || *c == ';') && (c == text || g_ascii_isspace(c[-1])))
            return c;
    return NULL;
}

static bool compile_host_pattern(Reader *reader, GError **error)
{
    Section *section = reader->section;
    GPtrArray *names = pool_list();
    const GPtrArray *patterns =
        ranges_split(g_strdelimit(pool_take(g_ascii_strdown(section->pattern, -1)), " \t", ','));
    FOR_EACH (const char, pattern, patterns)
        if (!ranges_expand(pattern, names, error))
            return false;
    reader->host_names += names->len;
    if (reader->host_names > MAX_HOST_LINES)
        return input_error(error, "more host names than the limit of %d", MAX_HOST_LINES);
    section->host_names = pool_map();
    section->host_globs = pool_list();
    FOR_EACH (char, name, names) {
        if (strpbrk(name, "*?"))
            list_add(section->host_globs, name);
        else
            g_hash_table_add(section->host_names, name);
    }
    return true;
}

static bool find_section_kind(const char *name, SectionKind *kind, GError **error)
{
    for (*kind = 0; *kind < G_N_ELEMENTS(SECTION_NAMES); ++*kind)
        if (g_ascii_strcasecmp(name, SECTION_NAMES[*kind]) == 0)
            return true;
    GPtrArray *names = pool_list();
    for (size_t i = 0; i < G_N_ELEMENTS(SECTION_NAMES); i++)
        list_add(names, SECTION_NAMES[i]);
    return input_error(error, "unknown section [%s]%s", name, input_suggestion(name, names));
}

/* inih would cut a header at 50 bytes or at its first ']', which [host gpu[01-16]] contains. */
static bool open_section(Reader *reader, char *header, GError **error)
{
    char *comment = find_trailing_comment(header);
    if (comment)
        *comment = '\0';
    if (!g_str_has_suffix(g_strchomp(header), "]"))
        return input_error(error, "a section header ends with ']'");
    header[strlen(header) - 1] = '\0';
    char *rest = g_strstrip(header + 1);
    const char *name = strsep(&rest, " \t");
    Section *section = reader->section = pool_new(Section);
    section->pattern = rest ? g_strchug(rest) : NULL;
    section->entries = pool_list();
    list_add(reader->sections, section);
    if (!find_section_kind(name, &section->kind, error))
        return false;
    if ((section->kind >= SECTION_HOST) != (section->pattern != NULL))
        return input_error(error, rest ? "[%s] takes no name" : "[%s NAME] needs a name", name);
    return section->kind != SECTION_HOST || compile_host_pattern(reader, error);
}

/* In a number or a keyword, " #" can only start a comment. In free text it might be meant. */
static bool read_value(Entry *entry, char *text, bool free_text, GError **error)
{
    char *closing = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
    bool quoted = closing && is_comment(closing + 1 + strspn(closing + 1, " \t"));
    char *end = quoted ? closing : find_trailing_comment(text);
    if (end && !quoted && free_text)
        return input_error(error,
                           "'%c' may be a comment or part of the value; quote the value, as in "
                           "%s = \"...\"",
                           *end, entry->name);
    if (end)
        *end = '\0';
    entry->value = quoted ? text + 1 : g_strchomp(text);
    return true;
}

static const char *resolve_path(const char *value, const char *ini_path)
{
    if (g_str_has_prefix(value, "~/"))
        return pool_take(g_build_filename(g_get_home_dir(), value + 2, NULL));
    g_autofree char *file = g_canonicalize_filename(ini_path, NULL);
    g_autofree char *folder = g_path_get_dirname(file);
    return pool_take(g_canonicalize_filename(value, folder));
}

static bool unknown_key(const char *key, const GPtrArray *names, GError **error)
{
    const char *suggestion = input_suggestion(key, names);
    if (!*suggestion)
        suggestion = pool_printf("; the keys here are %s", pool_join(names, ", "));
    return input_error(error, "unknown key '%s'%s", key, suggestion);
}

static bool read_setting(const Reader *reader, Entry *entry, char *text, GError **error)
{
    const Setting *setting = setting_find(entry->name, AS_KEY);
    if (!setting)
        return unknown_key(entry->name, setting_names(AS_KEY), error);
    if (g_str_equal(setting->name, "profile") && reader->section->kind == SECTION_PROFILE)
        return input_error(error, "a profile cannot choose another profile");
    bool free_text = setting->kind == SETTING_TEXT || setting->kind == SETTING_PATH;
    if (!read_value(entry, text, free_text, error))
        return false;
    bool searched_on_path = g_str_equal(setting->name, "mpirun") && !strchr(entry->value, '/');
    if (setting->kind == SETTING_PATH && *entry->value && !searched_on_path)
        entry->value = resolve_path(entry->value, reader->path);
    return setting_store(setting, entry->value, &(Settings){0}, error);
}

static bool is_gpu_list(const char *text)
{
    int index;
    const GPtrArray *gpus = pool_split(text, ", \t");
    FOR_EACH (const char, gpu, gpus)
        if (!input_count(gpu, G_MAXINT, &index) && !g_str_has_prefix(gpu, "GPU-") &&
            !g_str_has_prefix(gpu, "MIG-"))
            return false;
    return true;
}

static bool read_host_key(Entry *entry, char *text, GError **error)
{
    const GPtrArray *keys = pool_split("slots gpus exclude-gpus drained env.NAME", " ");
    if (!list_has_text(keys, entry->name))
        return unknown_key(entry->name, keys, error);
    read_value(entry, text, false, error);
    const char *wanted = NULL;
    if (g_str_equal(entry->name, "drained"))
        wanted = switch_parse(entry->value, &(bool){0}) ? NULL : "yes or no";
    else if (g_str_equal(entry->name, "exclude-gpus"))
        wanted = is_gpu_list(entry->value) ? NULL : "indices or UUIDs as nvidia-smi -L lists them";
    else if (!input_count(entry->value, MAX_RANKS, &(int){0}))
        wanted = "a whole number";
    return !wanted ||
           input_error(error, "%s takes %s, not '%s'", entry->name, wanted, entry->value);
}

static void classify(Entry *entry, SectionKind section, const char *key)
{
    bool env = g_ascii_strncasecmp(key, "env.", 4) == 0;
    bool mca = g_ascii_strncasecmp(key, "mca.", 4) == 0 && section != SECTION_HOST;
    key += env || mca ? 4 : 0;
    if (env || (section == SECTION_ENV && !mca)) {
        entry->kind = ENTRY_ENV;
        entry->name = pool_text(key);
        return;
    }
    char *lower = pool_take(g_ascii_strdown(key, -1));
    entry->kind = mca || section == SECTION_MCA ? ENTRY_MCA
                  : section == SECTION_HOST     ? ENTRY_HOST
                                                : ENTRY_SETTING;
    entry->name = entry->kind == ENTRY_MCA ? lower : g_strdelimit(lower, "_", '-');
}

const char *ini_key(EntryKind kind, const char *name)
{
    return pool_concat(kind == ENTRY_ENV ? "env." : kind == ENTRY_MCA ? "mca." : "", name);
}

static bool add_entry(Reader *reader, const char *key, GError **error)
{
    if (!reader->section)
        return input_error(error, "'%s' stands before any section; start with [defaults]", key);
    Entry *entry = pool_new(Entry);
    entry->origin = pool_printf("%s:%u", reader->path, reader->line);
    classify(entry, reader->section->kind, key);
    list_add(reader->section->entries, entry);
    char *text = g_strchug(strpbrk(reader->lines->pdata[reader->line - 1], "=:") + 1);
    if (entry->kind == ENTRY_SETTING)
        return read_setting(reader, entry, text, error);
    if (entry->kind == ENTRY_HOST)
        return read_host_key(entry, text, error);
    if (!input_is_variable_name(entry->name))
        return input_error(error, "'%s' is not a name: use letters, digits and _", entry->name);
    if (!read_value(entry, text, true, error))
        return false;
    return entry->kind != ENTRY_MCA || !strpbrk(entry->value, "$`\"\\") ||
           input_error(error, "mpirun puts MCA values into a remote shell's command, so they "
                              "cannot hold $, `, \" or \\");
}

/* Only after a quote may a no-break space be meant. */
static char *with_plain_spaces(char *line)
{
    const char *quote = line + strcspn(line, "\"'");
    char *to = line;
    for (const char *from = line; *from; from++) {
        bool no_break = from < quote && input_is_no_break_space(from);
        from += no_break;
        *to++ = (char)(no_break ? ' ' : *from);
    }
    *to = '\0';
    return g_strstrip(line);
}

/* inih sees only as much of a line as its buffer holds; values are taken from the whole line. */
static char *next_line(char *buffer, int size, void *data)
{
    Reader *reader = data;
    if (reader->error || reader->line == reader->lines->len)
        return NULL;
    char *line = with_plain_spaces(reader->lines->pdata[reader->line++]);
    g_strlcpy(buffer, *line == '[' ? "" : line, (gsize)size - 1);
    if (*line == '[')
        open_section(reader, line, &reader->error);
    return buffer;
}

static int on_pair(void *data, const char *section G_GNUC_UNUSED, const char *key,
                   const char *cut_value G_GNUC_UNUSED)
{
    Reader *reader = data;
    add_entry(reader, key, &reader->error);
    return true;
}

bool ini_read(const char *path, GPtrArray *sections, GError **error)
{
    Reader reader = {.path = path, .lines = input_lines(path, error), .sections = sections};
    if (!reader.lines)
        return false;
    int malformed_line = ini_parse_stream(next_line, &reader, on_pair, &reader);
    g_autoptr(GError) cause = reader.error;
    if (malformed_line)
        return input_error(error, "%s:%d: expected 'key = value' or a [section]", path,
                           malformed_line);
    return !cause || input_error(error, "%s:%u: %s", path, reader.line, cause->message);
}
