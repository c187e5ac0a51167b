/* The text is sampled every STRIDE bytes, a gram of GRAM bytes at a time. Each literal enters
 * STRIDE consecutive grams in a hash table, so wherever it lies, exactly one sample falls on one of
 * them. */
#include "launcher/explain/literals.h"

enum { GRAM = 6, STRIDE = SHORTEST_LITERAL - GRAM + 1, HASH_BITS = 16 };

typedef struct {
    guint64 gram;
    const char *text;
    size_t length;
    size_t place; /* of the gram in the text */
    guint index;
    guint16 next; /* in the bucket; 0 ends it */
} Sample;

struct Literals {
    guint16 buckets[1 << HASH_BITS];
    Sample *samples;
};

static guint64 gram_at(const char *text)
{
    guint32 head;
    guint16 tail;
    G_STATIC_ASSERT(sizeof head + sizeof tail == GRAM);
    memcpy(&head, text, sizeof head);
    memcpy(&tail, text + sizeof head, sizeof tail);
    return (guint64)tail << 32 | head;
}

static size_t bucket_of(guint64 gram)
{
    return (size_t)(gram * G_GUINT64_CONSTANT(0x9E3779B97F4A7C15) >> (64 - HASH_BITS));
}

const Literals *literals_new(const GPtrArray *texts)
{
    g_assert(texts->len * STRIDE < G_MAXUINT16);
    Literals *literals = pool_new(Literals);
    literals->samples = pool_new_n(Sample, texts->len * STRIDE + 1);
    guint16 count = 0;
    for (guint i = 0; i < texts->len; i++) {
        const char *text = texts->pdata[i];
        size_t length = strlen(text);
        g_assert(length >= SHORTEST_LITERAL);
        /* From the end, since messages tend to start alike. */
        for (size_t place = length - SHORTEST_LITERAL; place + GRAM <= length; place++) {
            guint64 gram = gram_at(text + place);
            guint16 *bucket = &literals->buckets[bucket_of(gram)];
            literals->samples[++count] = (Sample){gram, text, length, place, i, *bucket};
            *bucket = count;
        }
    }
    return literals;
}

void literals_find(const Literals *literals, const char *text, size_t length, LiteralFound *found,
                   void *data)
{
    for (size_t at = 0; at + GRAM <= length; at += STRIDE) {
        guint64 gram = gram_at(text + at);
        for (guint16 next = literals->buckets[bucket_of(gram)]; G_UNLIKELY(next);) {
            const Sample *sample = &literals->samples[next];
            size_t start = at - sample->place;
            if (sample->gram == gram && at >= sample->place && start + sample->length <= length &&
                memcmp(text + start, sample->text, sample->length) == 0)
                found(sample->index, start, data);
            next = sample->next;
        }
    }
}
