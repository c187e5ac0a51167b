#include "launcher/explain/topics.h"

#include "config/input.h"
#include "launcher/explain/suspects.h"
#include "launcher/report/quote.h"
#include "launcher/report/wrap.h"

enum { COLUMNS = 80 };

typedef struct {
    const char *kind;  /* NULL for a diagnostic code */
    const char *names; /* split by blanks */
    const char *text;
    int number;
    Code code; /* CODES for a result that is no failure */
} Topic;

#define CODE_NONE CODES
#define NCCL(number, name, code, text) {"NCCL result", name, text, number, CODE_##code},
#define CUDA(number, names, code, text) {"CUDA error", names, text, number, CODE_##code},
static const Topic RESULTS[] = {
#include "launcher/explain/results.def"
};

static bool is_called(const Topic *result, const char *word)
{
    const GPtrArray *names = pool_split(result->names, " ");
    FOR_EACH (const char, name, names)
        if (g_ascii_strcasecmp(name, word) == 0)
            return true;
    return false;
}

GPtrArray *topics_find(const char *word, GError **error)
{
    GPtrArray *topics = pool_list();
    int number;
    bool is_number = input_count(word, G_MAXINT / 10, &number);
    for (size_t i = 0; i < G_N_ELEMENTS(RESULTS); i++)
        if (is_number ? RESULTS[i].number == number : is_called(&RESULTS[i], word))
            list_add(topics, &RESULTS[i]);
    if (topics->len)
        return topics;
    Code code;
    if (is_number)
        input_error(error, "no NCCL result or CUDA error has the number %d", number);
    else if (code_find(word, &code, error))
        list_add(topics, pool_copy(&(Topic){.code = code}));
    return topics->len ? topics : NULL;
}

/* Later lines are indented as far as `lead` is long. */
static void print_wrapped(const char *lead, const char *text, FILE *out)
{
    int indent = fprintf(out, "%s", lead);
    wrap_print(text, (Margins){indent, indent, COLUMNS}, out);
    fputc('\n', out);
}

static void print_code(Code code, FILE *out)
{
    fprintf(out, "%s: %s\n\n", CATALOGUE[code].name, CATALOGUE[code].headline);
    const GPtrArray *paragraphs = pool_split(code_explanation(code), "\n");
    FOR_EACH (const char, paragraph, paragraphs) {
        print_wrapped("", paragraph, out);
        fputc('\n', out);
    }
    const GPtrArray *suspects = suspects_of(code);
    if (suspects->len)
        fputs("Causes, and how to tell them apart:\n", out);
    FOR_EACH (const Suspect, suspect, suspects)
        print_wrapped("  - ", pool_printf("%s: %s", CATALOGUE[suspect->cause].name, suspect->test),
                      out);
    if (suspects->len)
        fputc('\n', out);
    print_wrapped("help: ", CATALOGUE[code].fix, out);
}

static json_t *code_json(Code code)
{
    json_t *causes = json_array();
    const GPtrArray *suspects = suspects_of(code);
    FOR_EACH (const Suspect, suspect, suspects)
        json_array_append_new(causes, json_pack("{ss ss}", "code", CATALOGUE[suspect->cause].name,
                                                "test", suspect->test));
    return json_pack("{ss ss ss so ss}", "code", CATALOGUE[code].name, "headline",
                     CATALOGUE[code].headline, "explanation", code_explanation(code), "causes",
                     causes, "fix", CATALOGUE[code].fix);
}

static json_t *topic_json(const Topic *topic)
{
    json_t *object = topic->code == CODES ? json_object() : code_json(topic->code);
    if (topic->kind)
        json_object_set_new(object, "result",
                            json_pack("{ss si so ss}", "kind", topic->kind, "number", topic->number,
                                      "names", quote_list_for_json(pool_split(topic->names, " ")),
                                      "text", topic->text));
    return object;
}

static void print_topic(const Topic *topic, FILE *out)
{
    if (topic->kind)
        fprintf(out, "%s %d (%s): %s\n%s", topic->kind, topic->number,
                pool_join(pool_split(topic->names, " "), ", "), topic->text,
                topic->code == CODES ? "" : "\n");
    if (topic->code != CODES)
        print_code(topic->code, out);
}

void topics_print(const GPtrArray *topics, bool json, FILE *out)
{
    if (json) {
        json_t *all = json_array();
        FOR_EACH (const Topic, topic, topics)
            json_array_append_new(all, topic_json(topic));
        report_print_json(json_pack("{so}", "explanations", all), out);
        return;
    }
    for (guint i = 0; i < topics->len; i++) {
        fputs(i ? "\n" : "", out);
        print_topic(topics->pdata[i], out);
    }
}
