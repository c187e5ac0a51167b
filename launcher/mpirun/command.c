#include "launcher/mpirun/command.h"

#include "launcher/mpirun/exports.h"
#include "launcher/mpirun/hostfile.h"

enum { MAX_WORD_BYTES = 120000, MAX_DASH_HOST_BYTES = 4096, MAX_TYPED_HOST_BYTES = 400 };

Command *command_new(const Job *job)
{
    Command command = {pool_list(), pool_list(), pool_list()};
    list_add(command.argv, job->runtime->argv0);
    return pool_copy(&command);
}

/* Returns its path. */
static const char *add_file(Command *command, const char *text)
{
    MemoryFile *file = memory_file_new(text, strlen(text));
    list_add(command->files, file);
    return file->path;
}

/* NULL if -H cannot say it within `limit` bytes. gpirun reads "user@host"; ORTE hangs on it. */
static const char *dash_host_text(const HostList *hosts, size_t limit, bool with_users)
{
    GString *text = pool_string();
    FOR_EACH (const Share, share, hosts->shares) {
        const Host *host = share->host;
        if (text->len > limit || host->port || (host->user && !with_users) ||
            strchr(host->name, ':'))
            return NULL;
        g_string_append_printf(text, "%s%s%s%s:", text->len ? "," : "",
                               host->user ? host->user : "", host->user ? "@" : "", host->name);
        if (share->slots == ALL_CORES)
            g_string_append_c(text, '*');
        else
            g_string_append_printf(text, "%d", share->slots);
    }
    return text->len > limit ? NULL : text->str;
}

static bool has_dotted_user(const HostList *hosts)
{
    FOR_EACH (const Share, share, hosts->shares)
        if (share->host->user && strchr(share->host->user, '.'))
            return true;
    return false;
}

/* By -H if that takes at most `limit` bytes, or else by a hostfile. */
static void add_hosts(Command *command, const HostList *hosts, size_t limit, bool with_users)
{
    const char *text =
        dash_host_text(hosts, hostfile_can_name(hosts) ? limit : MAX_WORD_BYTES, with_users);
    if (text)
        list_add_all(command->argv, "-H", text);
    else
        list_add_all(command->argv, "--hostfile", add_file(command, hostfile_text(hosts)));
}

void command_add_hosts(Command *command, const HostList *hosts, bool prefer_file)
{
    /* Only PRRTE is ever given a user with a dot, whom a hostfile would lose. */
    add_hosts(command, hosts, prefer_file ? 0 : MAX_DASH_HOST_BYTES, has_dotted_user(hosts));
}

static void add_context_hosts(Command *command, const Job *job, const Context *context)
{
    guint lists = 0;
    FOR_EACH (const Context, other, job->contexts)
        lists += other->hosts && other != context &&
                 (other->from_dash_host || other->form != HOSTS_AS_TYPED);
    /* Later contexts go on through the sequence of a default hostfile, and of no other. */
    bool is_default = !options_last_value(context->segment->options, ROLE_HOSTFILE);
    if (job->mapping.kind == MAP_SEQ && context->hostfile && context->hosts->text)
        list_add_all(command->argv, is_default ? "--default-hostfile" : "--hostfile",
                     add_file(command, context->hosts->text));
    else if (lists > 0 && job->runtime->flavor == PRRTE) /* which fails on a file among several */
        add_hosts(command, context->hosts, MAX_WORD_BYTES, true);
    else
        command_add_hosts(command, context->hosts, !context->from_dash_host);
}

/* A rankfile or seq file, too, is handed over clean: mpirun cannot read CRLF, or a pipe again. */
static const Option *with_clean_file(Command *command, const Job *job, const Option *option)
{
    const char *value = option->spec->role == ROLE_MAP_BY ? option->values[0] : NULL;
    const char *path = value && job->ranked ? g_strrstr(value, job->mapping.file) : NULL;
    if (!path)
        return option;
    Option *clean = pool_copy(option);
    clean->values[0] =
        pool_printf("%.*s%s%s", (int)(path - value), value, add_file(command, job->ranked->text),
                    path + strlen(job->mapping.file));
    return clean;
}

/* Beside mca_base_env_list, ORTE takes any -x for an error. */
static bool must_extend_env_list(const Job *job)
{
    return job->runtime->flavor == ORTE && mca_library(job->mca, ENV_LIST);
}

bool command_replaces_env_list(const Job *job, const Option *option)
{
    return option->spec->role == ROLE_MCA && g_str_equal(option->values[0], ENV_LIST) &&
           must_extend_env_list(job);
}

/* Hands mpirun the value in its own environment, and returns the name to ask for it by. */
static const char *export_by_name(Command *command, const char *export)
{
    list_add(command->env, export);
    return exports_name(export);
}

/* ORTE repeats MCA values in a remote shell's command, so any but a plain value goes by name. */
static void extend_env_list(Command *command, const Job *job, const GPtrArray *exports)
{
    const char *delimiter = exports_delimiter(job);
    GPtrArray *items = pool_split(mca_library(job->mca, ENV_LIST), delimiter);
    FOR_EACH (const char, export, exports) {
        bool plain = !strpbrk(export, "\"'`$\\\n ") && !strpbrk(export, delimiter);
        list_add(items, plain ? export : export_by_name(command, export));
    }
    list_add_all(command->argv, "--mca", ENV_LIST, pool_join(items, delimiter));
}

/* Early 5.0 releases strip a quote from either end of any word. */
static bool may_lose_quote(const char *word)
{
    return *word == '"' || g_str_has_suffix(word, "\"");
}

void command_add_exports(Command *command, const Job *job, const Context *context,
                         const GPtrArray *exports)
{
    const GPtrArray *typed = exports_of(job, context);
    GPtrArray *wanted = pool_list();
    FOR_EACH (const char, export, exports)
        if (!exports_value(typed, exports_name(export)))
            list_add(wanted, export);
    if (!must_extend_env_list(job))
        FOR_EACH (const char, export, wanted)
            list_add_all(command->argv, "-x",
                         may_lose_quote(export) ? export_by_name(command, export) : export);
    else if (!list_has_text(command->argv, ENV_LIST))
        extend_env_list(command, job, wanted);
}

static bool sets_mapping(const Option *option)
{
    Role role = option->spec->role;
    return role == ROLE_MAP_BY || role == ROLE_RANK_BY ||
           (role == ROLE_MCA && (g_str_has_suffix(option->values[0], "_mapping_policy") ||
                                 g_str_has_suffix(option->values[0], "_ranking_policy")));
}

static bool names_hosts(const Option *option)
{
    Role role = option->spec->role;
    return role == ROLE_HOST || role == ROLE_HOSTFILE || role == ROLE_DEFAULT_HOSTFILE;
}

static bool is_rewritten(const Job *job, const Context *context, const Option *option)
{
    return (option->spec->role == ROLE_NP && (context->np_rewritten || context->np_auto)) ||
           (names_hosts(option) && context->form == HOSTS_REWRITTEN) ||
           (sets_mapping(option) && job->mapping_rewritten);
}

static void add_rewritten_counts(GPtrArray *argv, const Job *job, const Context *context)
{
    if (context->np_rewritten)
        list_add_all(argv, "-np", pool_number(context->np));
    if (!job->mapping_rewritten || context != job->contexts->pdata[0])
        return;
    const GPtrArray *options = mapping_by_slot_options(&job->mapping, job->runtime->flavor);
    FOR_EACH (const Option, option, options)
        option_write(option, argv);
}

/* mpirun reads and renames its own options even among the program's arguments. The per-rank step
 * unwraps the word again. */
static const char *hide_from_mpirun(const char *word, bool is_the_programs)
{
    bool is_at_risk = *word == '%' || may_lose_quote(word) ||
                      (is_the_programs && *word == '-' && strlen(word) > 2);
    return is_at_risk ? pool_concat("%", word, "%") : word;
}

static void add_bare_program(GPtrArray *argv, const Segment *segment)
{
    if (segment->after_dashes)
        list_add(argv, "--");
    list_extend(argv, segment->argv);
}

/* From 5.0.10 on, mpirun renames these even among the program's arguments. */
static bool needs_shell_to_hide(const Job *job, const Segment *segment)
{
    static const char *const RENAMED[] = {"--map-by", "--rank-by", "--bind-to", "--runtime-options",
                                          "--mca"};
    bool is_at_risk = false;
    for (size_t i = 0; i < G_N_ELEMENTS(RENAMED); i++)
        is_at_risk |= list_has_text(segment->argv, RENAMED[i]);
    return is_at_risk && job->runtime->flavor == PRRTE && job_allows_wrapper(job) &&
           !options_last_value(segment->options, ROLE_PATH);
}

/* An unsurveyed host may lack the per-rank step, but it has a shell. */
static void add_program_in_shell(GPtrArray *argv, const Segment *segment)
{
    GString *script = g_string_append(pool_string(), "set --");
    FOR_EACH (const char, word, segment->argv)
        g_string_append_printf(script, " %s", pool_take(g_shell_quote(word)));
    g_string_append(script, "; case $1 in */*) ;; *) command -v \"$1\" >/dev/null || "
                            "{ p=./$1; shift; exec \"$p\" \"$@\"; } ;; esac; exec \"$@\";");
    list_add_all(argv, "/bin/sh", "-c", script->str);
}

static void add_stepped_program(GPtrArray *argv, const Segment *segment, Additions additions)
{
    const char *search = options_last_value(segment->options, ROLE_PATH);
    list_add(argv, additions.step->pdata[0]);
    if (search)
        list_add(argv, pool_printf("--search=%s", search));
    for (guint i = 1; i < additions.step->len; i++)
        list_add(argv, hide_from_mpirun(additions.step->pdata[i], false));
    list_add(argv, "--");
    FOR_EACH (const char, word, segment->argv)
        if (!g_ptr_array_find((GPtrArray *)additions.replaced, word, NULL))
            list_add(argv, hide_from_mpirun(word, true));
}

static void add_context(Command *command, const Job *job, const Context *context,
                        Additions additions)
{
    bool in_shell = !additions.step && needs_shell_to_hide(job, context->segment);
    FOR_EACH (const Option, option, context->segment->options) {
        Role role = option->spec->role;
        if (is_rewritten(job, context, option) || command_replaces_env_list(job, option) ||
            (names_hosts(option) && context->form != HOSTS_AS_TYPED) ||
            (additions.step ? role == ROLE_PATH : option->hoisted && !in_shell))
            continue;
        bool own_binding = role == ROLE_BIND_TO && job->mapping.bind_to_gpu;
        option_write(own_binding ? option_new("bind-to", "none", NULL)
                                 : with_clean_file(command, job, option),
                     command->argv);
    }
    if (context->hosts && context->form != HOSTS_AS_TYPED)
        add_context_hosts(command, job, context);
    add_rewritten_counts(command->argv, job, context);
    command_add_exports(command, job, context, additions.exports);
    if (additions.step)
        add_stepped_program(command->argv, context->segment, additions);
    else if (in_shell)
        add_program_in_shell(command->argv, context->segment);
    else
        add_bare_program(command->argv, context->segment);
}

Command *command_for_job(const Job *job, Additions additions)
{
    Command *command = command_new(job);
    FOR_EACH (const Context, context, job->contexts) {
        if (context != job->contexts->pdata[0])
            list_add(command->argv, ":");
        add_context(command, job, context, additions);
    }
    return command;
}

static bool type_context(GPtrArray *words, const Job *job, const Context *context, const char *fit)
{
    FOR_EACH (const Entry, flag, context->segment->flags) {
        if (fit && g_str_equal(flag->name, "fit"))
            continue;
        if (setting_find(flag->name, AS_FLAG)->argument)
            list_add_all(words, flag->origin, flag->value);
        else
            list_add(words, g_str_equal(flag->value, "yes")
                                ? flag->origin
                                : pool_printf("%s=%s", flag->origin, flag->value));
    }
    FOR_EACH (const Option, option, context->segment->options)
        if (!option->added && !option->hoisted && !is_rewritten(job, context, option))
            option_write(option, words);
    if (context->form == HOSTS_REWRITTEN) {
        const char *hosts = dash_host_text(context->hosts, MAX_TYPED_HOST_BYTES, true);
        if (!hosts)
            return false;
        list_add_all(words, "-H", hosts);
    }
    add_rewritten_counts(words, job, context);
    add_bare_program(words, context->segment);
    return true;
}

GPtrArray *command_to_type(const Job *job, const char *fit)
{
    GPtrArray *words = pool_list();
    if (fit)
        list_add_all(words, "--fit", fit);
    FOR_EACH (const Context, context, job->contexts) {
        if (context != job->contexts->pdata[0])
            list_add(words, ":");
        if (!type_context(words, job, context, fit))
            return NULL;
    }
    return words;
}
