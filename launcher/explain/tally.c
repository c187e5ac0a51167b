#include "launcher/explain/tally.h"

enum { MOST_WORDINGS = 6, MOST_ORIGINS = 100000 };

Tally *tally_new(void)
{
    Tally tally = {.sightings = pool_list(), .by_pattern = pool_new_n(GPtrArray *, PATTERN_COUNT)};
    for (guint i = 0; i < PATTERN_COUNT; i++)
        tally.by_pattern[i] = pool_list();
    return pool_copy(&tally);
}

/* The words without digits: ranks, ports, addresses and sizes differ between equal messages. */
static void reduce_to_wording(const char *text, char *wording)
{
    while (*text) {
        size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-");
        if (strcspn(text, G_CSET_DIGITS) >= length)
            wording = mempcpy(wording, text, length);
        text += MAX(length, 1);
    }
    *wording = '\0';
}

/* Past MOST_WORDINGS of one pattern, the last stands for all the others. */
static Sighting *sighting_for(Tally *tally, const Message *message)
{
    char wording[QUOTE_BYTES];
    reduce_to_wording(message->quote + message->match, wording);
    GPtrArray *known = tally->by_pattern[message->pattern];
    guint alike = 0;
    FOR_EACH (Sighting, sighting, known)
        if (sighting->first.code == message->code &&
            (g_str_equal(sighting->wording, wording) || ++alike == MOST_WORDINGS))
            return sighting;
    Sighting *sighting = pool_new(Sighting);
    *sighting = (Sighting){.first = *message,
                           .wording = pool_text(wording),
                           .hosts = pool_map(),
                           .ranks = pool_direct_map()};
    list_add(known, sighting);
    list_add(tally->sightings, sighting);
    return sighting;
}

void tally_add(Tally *tally, const Message *message)
{
    Sighting *sighting = sighting_for(tally, message);
    const Origin *origin = &message->origin;
    if (sighting->count++ > 0 && tally->origins >= MOST_ORIGINS) {
        tally->is_partial = true;
        return;
    }
    if (*origin->host && !g_hash_table_contains(sighting->hosts, origin->host))
        tally->origins += (guint)g_hash_table_add(sighting->hosts, pool_text(origin->host));
    if (origin->rank != NO_RANK)
        tally->origins += (guint)g_hash_table_add(sighting->ranks, GINT_TO_POINTER(origin->rank));
}
