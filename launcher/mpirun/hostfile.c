#include "launcher/mpirun/hostfile.h"

#include "config/input.h"
#include "config/ranges.h"

typedef enum { KEY_SLOTS, KEY_MAX_SLOTS, KEY_PORT, KEY_USER, KEYS } Key;

static const struct {
    const char *name; /* '-' stands for '_' too */
    Key key;
} KEY_NAMES[] = {
    {"slots", KEY_SLOTS},         {"cpu", KEY_SLOTS},           {"count", KEY_SLOTS},
    {"max-slots", KEY_MAX_SLOTS}, {"slots-max", KEY_MAX_SLOTS}, {"max-cpu", KEY_MAX_SLOTS},
    {"cpu-max", KEY_MAX_SLOTS},   {"max-count", KEY_MAX_SLOTS}, {"count-max", KEY_MAX_SLOTS},
    {"port", KEY_PORT},           {"username", KEY_USER},       {"user-name", KEY_USER},
};

typedef struct {
    HostTable *table;
    HostList *list;
    GString *sequence; /* the clean text of a file for --map-by seq; or NULL */
    bool in_comment;
} Reader;

typedef struct {
    char *hosts;
    const char *values[KEYS];
    const char *cpus; /* in a file for --map-by seq */
    bool adds;        /* "host:N" lines add up, as they do in -H and for MPICH */
} Line;

/* Blanks out the comments; one in C style may span lines. */
static void strip_comments(char *line, bool *in_comment)
{
    for (char *c = *in_comment ? line : line + strcspn(line, "#/"); *c; c++) {
        if (!*in_comment && (*c == '#' || g_str_has_prefix(c, "//"))) {
            *c = '\0';
            return;
        }
        bool toggles = g_str_has_prefix(c, *in_comment ? "*/" : "/*");
        if (toggles)
            *c++ = ' ';
        if (toggles || *in_comment)
            *c = ' ';
        *in_comment ^= toggles;
    }
}

/* The words of a line, with "slots = 2" closed up and no-break spaces taken for spaces. */
static GPtrArray *split_words(char *line)
{
    char *to = line;
    for (const char *from = line; *from; from++) {
        bool no_break = input_is_no_break_space(from);
        bool blank = no_break || g_ascii_isspace(*from);
        from += no_break;
        if (*from == '=' && to > line && to[-1] == ' ')
            to--;
        if (!blank)
            *to++ = *from;
        else if (to > line && to[-1] != '=' && to[-1] != ' ')
            *to++ = ' ';
    }
    *to = '\0';
    return pool_split(line, " ");
}

static bool set_value(Line *line, Key key, const char *value, GError **error)
{
    if (line->values[key])
        return input_error(error, "two values for one thing: '%s' and '%s'", line->values[key],
                           value);
    line->values[key] = value;
    return true;
}

/* KEYS if there is none. */
static Key find_key(const char *typed)
{
    g_autofree char *name = g_strdelimit(g_ascii_strdown(typed, -1), "_", '-');
    for (size_t i = 0; i < G_N_ELEMENTS(KEY_NAMES); i++)
        if (g_str_equal(name, KEY_NAMES[i].name))
            return KEY_NAMES[i].key;
    return KEYS;
}

static bool read_pair(Line *line, char *word, GError **error)
{
    if (!strchr(word, '='))
        return input_error(error, "what is '%s'? Write one host a line, and a count as slots=N",
                           word);
    const char *typed = strsep(&word, "=");
    Key key = find_key(typed);
    if (key != KEYS)
        return set_value(line, key, word, error);
    return input_error(error, "unknown key '%s'; the keys are slots, max_slots, port and username",
                       typed);
}

static bool read_number(const Line *line, Key key, int max, int *number, GError **error)
{
    return !line->values[key] || input_count(line->values[key], max, number) ||
           input_error(error, "'%s' is not a whole number from 0 to %d", line->values[key], max);
}

static void append_line(GString *text, const Share *share, const char *cpus)
{
    const Host *host = share->host;
    g_string_append(text, host->name);
    if (cpus)
        g_string_append_printf(text, " %s", cpus);
    if (share->slots != ALL_CORES)
        g_string_append(g_string_append(text, " slots="), pool_number(share->slots));
    if (share->max_slots)
        g_string_append_printf(text, " max_slots=%d", share->max_slots);
    if (host->user)
        g_string_append_printf(text, " username=%s", host->user);
    if (host->port)
        g_string_append_printf(text, " port=%d", host->port);
    g_string_append_c(text, '\n');
}

static bool add_host(Reader *reader, const Line *line, const char *login, GError **error)
{
    Share share = {host_table_get(reader->table, login, error), ALL_CORES,
                   line->values[KEY_SLOTS] || line->values[KEY_MAX_SLOTS], 0};
    int port = 0;
    if (!share.host || !read_number(line, KEY_MAX_SLOTS, MAX_RANKS, &share.max_slots, error) ||
        !read_number(line, KEY_PORT, G_MAXUINT16, &port, error) ||
        !read_number(line, line->values[KEY_SLOTS] ? KEY_SLOTS : KEY_MAX_SLOTS, MAX_RANKS,
                     &share.slots, error) ||
        (line->values[KEY_USER] && !host_set_user(share.host, line->values[KEY_USER], error)) ||
        !host_check_dotted_user(share.host, error))
        return false;
    if (share.max_slots && share.max_slots < share.slots)
        return input_error(error, "max_slots=%d is below slots=%d", share.max_slots, share.slots);
    if (port && share.host->port && port != share.host->port)
        return input_error(error, "%s was given port %d before", login, share.host->port);
    if (share.counted && !line->adds && !reader->sequence &&
        host_list_find(reader->list, share.host))
        return input_error(error, "%s is listed already; give its whole count on one line", login);
    share.host->port = port ? port : share.host->port;
    host_list_add(reader->list, share);
    if (reader->sequence)
        append_line(reader->sequence, &share, line->cpus);
    return true;
}

/* "rank 0=a slot=0" is one slot on a. */
static char *rank_line_host(const GPtrArray *words)
{
    bool is_rank_line = words->len > 1 && g_ascii_strcasecmp(words->pdata[0], "rank") == 0;
    char *equals = is_rank_line ? strchr(words->pdata[1], '=') : NULL;
    return equals ? equals + 1 : NULL;
}

static bool parse_line(const GPtrArray *words, bool is_sequence, Line *line, GError **error)
{
    if ((line->hosts = rank_line_host(words))) {
        line->values[KEY_SLOTS] = "1";
        return line->adds = true;
    }
    line->hosts = words->pdata[0];
    char *colon = strchr(line->hosts, ':');
    if (colon && !strchr(colon + 1, ':')) {
        *colon = '\0';
        line->values[KEY_SLOTS] = colon + 1;
        line->adds = true;
    }
    if (line->adds && is_sequence)
        return input_error(error, "under --map-by seq a line is one rank; repeat the host's line");
    for (guint i = 1; i < words->len; i++) {
        if (is_sequence && i == 1 && !strchr(words->pdata[i], '='))
            line->cpus = words->pdata[i];
        else if (!read_pair(line, words->pdata[i], error))
            return false;
    }
    return true;
}

static bool read_line(Reader *reader, char *text, GError **error)
{
    strip_comments(text, &reader->in_comment);
    if (!text[strspn(text, " \t")])
        return true; /* before any memory is spent on it */
    const GPtrArray *words = split_words(text);
    g_autoptr(GPtrArray) logins = list_scratch(NULL);
    Line line = {0};
    if (words->len == 0)
        return true;
    if (!parse_line(words, reader->sequence != NULL, &line, error) ||
        !ranges_expand(line.hosts, logins, error))
        return false;
    if (reader->list->mentions->len + logins->len > MAX_HOST_LINES)
        return input_error(error, "more entries than the limit of %d", MAX_HOST_LINES);
    FOR_EACH (const char, login, logins)
        if (!add_host(reader, &line, login, error))
            return false;
    return true;
}

static HostList *read_lines(const char *path, const GPtrArray *lines, Reader reader, GError **error)
{
    guint comment_line = 0;
    reader.list = host_list_new();
    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *line = g_strdup(lines->pdata[i]);
        comment_line = reader.in_comment ? comment_line : i + 1;
        if (!read_line(&reader, line, error)) {
            g_prefix_error(error, "%s:%u: ", path, i + 1);
            return NULL;
        }
    }
    if (reader.in_comment)
        input_error(error, "%s:%u: this /* comment is never closed", path, comment_line);
    reader.list->text = reader.sequence ? reader.sequence->str : NULL;
    return reader.in_comment ? NULL : reader.list;
}

HostList *hostfile_read(const char *path, HostTable *table, bool is_sequence, GError **error)
{
    const GPtrArray *lines = input_lines(path, error);
    if (!lines)
        return NULL;
    /* A trial reading finds a fault or a passed limit before thousands of names are looked up. */
    Reader reader = {.sequence = is_sequence ? pool_string() : NULL};
    if (table->resolves_names) {
        reader.table = host_table_new(table->config, false, table->keeps_domains);
        if (!read_lines(path, lines, reader, error))
            return NULL;
    }
    reader = (Reader){.table = table, .sequence = is_sequence ? pool_string() : NULL};
    return read_lines(path, lines, reader, error);
}

static bool read_rank_line(const GPtrArray *words, HostTable *table, const HostList *known,
                           GPtrArray *hosts, GError **error)
{
    char *login = rank_line_host(words);
    int rank;
    if (login)
        login[-1] = '\0';
    if (!login || !input_count(words->pdata[1], MAX_HOST_LINES, &rank))
        return input_error(error, "expected 'rank N=host slot=...'");
    HostList *one = host_list_new();
    if (!host_list_parse(one, table, login, known, &(bool){true}, error))
        return false;
    g_ptr_array_set_size(hosts, MAX((gint)hosts->len, rank + 1));
    if (one->mentions->len != 1 || hosts->pdata[rank])
        return input_error(error, "rank %d needs one host, given once", rank);
    hosts->pdata[rank] = one->mentions->pdata[0];
    return true;
}

HostList *rankfile_read(const char *path, HostTable *table, const HostList *known, GError **error)
{
    const GPtrArray *lines = input_lines(path, error);
    GPtrArray *hosts = pool_list();
    GString *text = pool_string();
    bool in_comment = false;
    for (guint i = 0; lines && i < lines->len; i++) {
        strip_comments(lines->pdata[i], &in_comment);
        const GPtrArray *words = split_words(lines->pdata[i]);
        if (words->len)
            g_string_append_printf(text, "%s\n", pool_join(words, " "));
        if (words->len && !read_rank_line(words, table, known, hosts, error)) {
            g_prefix_error(error, "%s:%u: ", path, i + 1);
            return NULL;
        }
    }
    HostList *list = host_list_new();
    list->text = text->str;
    for (guint rank = 0; rank < hosts->len && hosts->pdata[rank]; rank++)
        host_list_add(list, (Share){hosts->pdata[rank], 1, true, 0});
    return lines ? list : NULL;
}

const char *hostfile_text(const HostList *list)
{
    GString *text = pool_string();
    FOR_EACH (const Share, share, list->shares)
        append_line(text, share, NULL);
    return text->str;
}

bool hostfile_can_name(const HostList *list)
{
    static const char *const WORDS[] = {
        "rank", "slot", "boards", "sockets", "cores", "cores-per-socket", "sockets-per-board",
        NULL};
    FOR_EACH (const Share, share, list->shares) {
        const char *name = share->host->name;
        if (!name[strspn(name, G_CSET_DIGITS)] || g_strv_contains(WORDS, name) ||
            find_key(name) != KEYS || (share->host->user && strchr(share->host->user, '.')))
            return false;
    }
    return true;
}
