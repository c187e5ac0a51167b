#include "launcher/rank/directives.h"

/* The kernel takes at most 128 KiB in one word. */
enum { MOST_WORD_BYTES = 1 << 16 };

typedef struct {
    GPtrArray *words;
    GPtrArray *keys;
} HostGroup;

struct Directives {
    GPtrArray *groups;
    GHashTable *by_words;
    GPtrArray *own_names;
    GHashTable *own_values; /* for each of those, a list of "HOST#NUMBER" */
};

Directives *directives_new(void)
{
    Directives directives = {pool_list(), pool_map(), pool_list(), pool_map()};
    return pool_copy(&directives);
}

static HostGroup *group_new(Directives *directives, const char *joined, const GPtrArray *words)
{
    HostGroup *group = pool_copy((&(HostGroup){pool_list(), pool_list()}));
    FOR_EACH (const char, word, words)
        list_add(group->words, pool_text(word));
    list_add(directives->groups, group);
    g_hash_table_insert(directives->by_words, pool_text(joined), group);
    return group;
}

void directives_add(Directives *directives, const char *host_key, const GPtrArray *words)
{
    g_autofree char *joined = g_strjoinv("\x1f", list_to_argv(words));
    HostGroup *group = g_hash_table_lookup(directives->by_words, joined);
    list_add((group ? group : group_new(directives, joined, words))->keys, host_key);
}

void directives_add_own(Directives *directives, const char *host_key, const char *name,
                        const char *number)
{
    list_add_new_text(directives->own_names, name);
    list_add(map_list(directives->own_values, name), pool_concat(host_key, "#", number));
}

static GPtrArray *common_words(const Directives *directives, const HostGroup *sample)
{
    GPtrArray *common = pool_list();
    FOR_EACH (const char, word, sample->words) {
        bool everywhere = true;
        FOR_EACH (const HostGroup, group, directives->groups)
            everywhere = everywhere && list_has_text(group->words, word);
        if (everywhere)
            list_add(common, word);
    }
    return common;
}

/* "LEADa,b,c", in as many words as that takes. */
static void add_list(GPtrArray *line, const char *lead, const GPtrArray *items)
{
    for (guint done = 0; done < items->len;) {
        GString *word = g_string_append(pool_string(), lead);
        for (const char *comma = ""; done < items->len && word->len < MOST_WORD_BYTES; comma = ",")
            g_string_append(g_string_append(word, comma), items->pdata[done++]);
        list_add(line, word->str);
    }
}

static void add_group_words(GPtrArray *line, const HostGroup *group, const GPtrArray *common)
{
    FOR_EACH (const char, word, group->words)
        if (!list_has_text(common, word))
            list_add(line, word);
}

GPtrArray *directives_words(const Directives *directives)
{
    const HostGroup *largest = NULL;
    FOR_EACH (const HostGroup, group, directives->groups)
        largest = !largest || group->keys->len > largest->keys->len ? group : largest;
    GPtrArray *line = pool_list();
    if (!largest)
        return line;
    FOR_EACH (const char, name, directives->own_names)
        add_list(line, pool_concat("--by-host=", name, "="),
                 map_list(directives->own_values, name));
    GPtrArray *common = common_words(directives, largest);
    list_extend(line, common);
    FOR_EACH (const HostGroup, group, directives->groups) {
        if (group == largest)
            continue;
        add_list(line, "--on=", group->keys);
        add_group_words(line, group, common);
        if (group->words->len == common->len)
            list_add(line, "--nothing");
    }
    if (largest->words->len > common->len)
        list_add(line, "--else");
    add_group_words(line, largest, common);
    return line;
}
