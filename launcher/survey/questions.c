#include "launcher/survey/questions.h"

#include "launcher/mpirun/exports.h"

static bool searches_alike(const Request *request, const Context *context)
{
    static const char *const PATHS[] = {"PATH", "LD_LIBRARY_PATH"};
    const Context *lead = request_lead_context(request);
    for (size_t i = 0; i < G_N_ELEMENTS(PATHS); i++)
        if (g_strcmp0(exports_value(exports_of(request->job, context), PATHS[i]),
                      exports_value(exports_of(request->job, lead), PATHS[i])) != 0 ||
            g_strcmp0(exports_value(context->program->assignments, PATHS[i]),
                      exports_value(lead->program->assignments, PATHS[i])) != 0)
            return false;
    return true;
}

static Question question_of(const Request *request, const Context *context, guint word)
{
    const Program *program = context->program;
    const char *folder = options_last_value(context->segment->options, ROLE_WDIR);
    const char *search_path = options_last_value(context->segment->options, ROLE_PATH);
    bool is_prefix = word != program->start;
    return (Question){
        .name = program->argv->pdata[word],
        .folder = folder ? pool_take(g_canonicalize_filename(folder, NULL)) : "",
        .search_path = search_path && word == 0 ? search_path : "",
        .script = program->script && !is_prefix ? program->script : "",
        .is_prefix = is_prefix,
        /* The probes have what an `env` prefix sets, but that prefix is itself found without it. */
        .is_foreign_env = !searches_alike(request, context) ||
                          (is_prefix && exports_value(program->assignments, "PATH")),
    };
}

static void ask(GPtrArray *questions, GHashTable *asked, Question question, const Program *program)
{
    question.programs =
        map_list(asked, pool_printf("%s\n%s\n%s\n%s\n%d%d", question.name, question.folder,
                                    question.search_path, question.script, question.is_prefix,
                                    question.is_foreign_env));
    if (question.programs->len == 0)
        list_add(questions, pool_copy(&question));
    list_add(question.programs, program);
}

GPtrArray *questions_for(const Request *request)
{
    GPtrArray *questions = pool_list();
    GHashTable *asked = pool_map();
    FOR_EACH (const Context, context, request->job->contexts) {
        const Program *program = context->program;
        ask(questions, asked, question_of(request, context, program->start), program);
        if (program->start > 0)
            ask(questions, asked, question_of(request, context, 0), program);
    }
    return questions;
}
