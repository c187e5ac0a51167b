/* The last step: a hostfile and a profile that hold what was tested, and the command to launch. */
#include "config/input.h"
#include "launcher/doctor/ladder.h"
#include "launcher/mpirun/hostfile.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define USUAL_NAME "cluster"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_"

/* Flags that were for this run, not for jobs. */
static const char *const PASSING_FLAGS[] = {"doctor", "json", "color", "dry-run", NULL};

/* What was typed or answered, without what trial_request() adds. */
static const Segment *wanted_options(const Request *typed, const Climb *climb)
{
    GPtrArray *words = list_copy(climb->added);
    list_extend(words, typed->words);
    g_autoptr(GError) error = NULL;
    return cmdline_parse(words, typed->runtime->flavor, &error).segments->pdata[0];
}

static const char *hostfile_for(const Plan *plan)
{
    HostList *list = host_list_new();
    const GPtrArray *hosts = plan_used_hosts(plan);
    FOR_EACH (const HostPlan, host, hosts)
        host_list_add(list, (Share){(Host *)host->host, host->ranks, true, 0});
    return hostfile_text(list);
}

static void append_entry(GString *text, EntryKind kind, const char *name, const char *value)
{
    bool is_plain = !strpbrk(value, "#;\"' \t");
    const char *quote = is_plain ? "" : strchr(value, '"') ? "'" : "\"";
    g_string_append_printf(text, "%s = %s%s%s\n", ini_key(kind, name), quote, value, quote);
}

/* A profile cannot choose another, so the one in effect is copied. */
static void append_profile_in_effect(GString *text, const Request *request)
{
    FOR_EACH (const Section, section, request->config->sections)
        if (section->kind == SECTION_PROFILE &&
            g_strcmp0(section->pattern, request->settings->profile) == 0)
            FOR_EACH (const Entry, entry, section->entries)
                if (!g_str_equal(entry->name, "hostfile"))
                    append_entry(text, entry->kind, entry->name, entry->value);
}

static void append_flag(GString *text, const Entry *flag)
{
    const Setting *setting = setting_find(flag->name, AS_KEY);
    if (!setting || g_str_equal(flag->name, "profile") ||
        g_strv_contains(PASSING_FLAGS, flag->name))
        return;
    /* In the file, a relative path would start from its folder. */
    bool is_path = setting->kind == SETTING_PATH && strchr(flag->value, '/');
    append_entry(text, ENTRY_SETTING, flag->name,
                 is_path ? pool_take(g_canonicalize_filename(flag->value, NULL)) : flag->value);
}

/* Returns false for an option that a profile has no key for. */
static bool append_option(GString *text, const Option *option)
{
    Role role = option->spec->role;
    const char *name = option->values[0];
    const char *equals = role == ROLE_EXPORT ? strchr(name, '=') : NULL;
    if (equals && !strpbrk(equals, "\r\n\"")) {
        append_entry(text, ENTRY_ENV, pool_prefix(name, (gsize)(equals - name)), equals + 1);
        return true;
    }
    if (option_is(option, "mca") && !strpbrk(option->values[1], "\r\n\"")) {
        append_entry(text, ENTRY_MCA, name, option->values[1]);
        return true;
    }
    return role == ROLE_HOST || role == ROLE_HOSTFILE;
}

/* Adds to `left_over` the options that stay on the command line. */
static const char *profile_for(const Request *request, const Segment *wanted, const char *name,
                               GPtrArray *left_over)
{
    GString *text = pool_string();
    g_string_printf(text, "[profile %s]\nhostfile = %s.hosts\n", name, name);
    append_profile_in_effect(text, request);
    FOR_EACH (const Entry, flag, wanted->flags) {
        append_flag(text, flag);
        if (g_str_equal(flag->name, "config"))
            list_add_all(left_over, flag->origin, flag->value);
    }
    FOR_EACH (const Option, option, wanted->options)
        if (!option->hoisted && !append_option(text, option))
            option_write(option, left_over);
    return text->str;
}

/* Comments right above the next section are that section's, and stay. */
static char *without_profile(const char *ini, const char *name)
{
    g_autoptr(GRegex) section =
        g_regex_new(pool_printf("^[ \\t]*\\[[ \\t]*(?i:profile)[ \\t]+%s[ \\t]*\\].*\\n"
                                "(?:(?:[ \\t\\r]*(?:[#;].*)?\\n)*+[ \\t]*[^][#;\\s].*\\n)*",
                                name),
                    G_REGEX_MULTILINE | G_REGEX_RAW | G_REGEX_NEWLINE_LF, 0, NULL);
    return pool_take(g_regex_replace_literal(section, ini, -1, 0, "", 0, NULL));
}

/* Whole or not at all. A link and the file's permissions survive. A new file is private,
 * since -x values may be secrets. */
static bool write_file(const char *path, const char *text, GError **error)
{
    struct stat status = {.st_mode = 0600};
    g_autofree char *real = realpath(path, NULL);
    stat(path, &status);
    return g_file_set_contents_full(real ? real : path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT,
                                    (int)(status.st_mode & 0777), error);
}

/* A file that gpirun cannot read back would stop every launch. */
static bool is_readable_ini(const char *text, GError **error)
{
    const MemoryFile *file = memory_file_new(text, strlen(text));
    bool is_readable = ini_read(file->path, pool_list(), error);
    close(file->fd);
    return is_readable;
}

static bool write_files(const char *name, const char *hosts, const char *profile, GError **error)
{
    const char *folder = pool_printf("%s/gpirun", g_get_user_config_dir());
    const char *hosts_path = pool_printf("%s/%s.hosts", folder, name);
    const char *ini_path = pool_printf("%s/gpirun.ini", folder);
    g_autofree char *old = NULL;
    if (g_file_test(ini_path, G_FILE_TEST_EXISTS) &&
        !g_file_get_contents(ini_path, &old, NULL, error))
        return false;
    const char *ended = pool_printf("%s\n", old ? old : "");
    char *others = without_profile(ended, name);
    if ((g_file_test(hosts_path, G_FILE_TEST_EXISTS) &&
         !screen_confirm("Overwrite %s?", hosts_path)) ||
        (!g_str_equal(others, ended) &&
         !screen_confirm("Replace [profile %s] in %s?", name, ini_path)))
        return false;
    g_strchomp(others);
    const char *ini = pool_printf("%s%s%s", others, *others ? "\n\n" : "", profile);
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return input_error(error, "cannot create %s: %s", folder, g_strerror(errno));
    if (!is_readable_ini(ini, error) || !write_file(hosts_path, hosts, error) ||
        !write_file(ini_path, ini, error))
        return false;
    screen_say("Saved %s.hosts, and [profile %s] in gpirun.ini, in %s", name, name, folder);
    return true;
}

static const char *ask_name(void)
{
    for (const char *name; (name = screen_ask("Name of the profile [" USUAL_NAME "]:"));) {
        if (!name[strspn(name, NAME_CHARACTERS)] && *name != '-')
            return *name ? name : USUAL_NAME;
        screen_say("A name has only letters, digits, '-' and '_'.");
    }
    return NULL;
}

/* The options of the launch command if a profile was saved, or else NULL. */
static GPtrArray *offer_profile(const Climb *climb, const Segment *wanted)
{
    /* The hosts of an allocation are not the user's to keep. */
    if (!screen_can_ask() || climb->request->job->allocation)
        return NULL;
    putchar('\n');
    const char *name =
        screen_confirm("Save these hosts and options as a profile?") ? ask_name() : NULL;
    if (!name)
        return NULL;
    GPtrArray *options = list_of("--profile", name);
    const char *profile = profile_for(climb->request, wanted, name, options);
    g_autoptr(GError) error = NULL;
    if (write_files(name, hostfile_for(climb->plan), profile, &error))
        return options;
    Report *report = report_draft(climb->report);
    report_add(report, CODE_NOT_SAVED, error ? SEVERITY_WARNING : SEVERITY_NOTE, "%s",
               error ? error->message : "nothing was changed");
    screen_report(report);
    return NULL;
}

static GPtrArray *options_in_full(const Segment *wanted)
{
    GPtrArray *words = pool_list();
    FOR_EACH (const Entry, flag, wanted->flags)
        if (!g_strv_contains(PASSING_FLAGS, flag->name))
            list_add(words, pool_printf("%s=%s", flag->origin, flag->value));
    FOR_EACH (const Option, option, wanted->options)
        if (!option->hoisted)
            option_write(option, words);
    return words;
}

GPtrArray *save_and_advise(const Request *typed, const Climb *climb)
{
    const Segment *wanted = wanted_options(typed, climb);
    GPtrArray *words = offer_profile(climb, wanted);
    words = words ? words : options_in_full(wanted);
    g_ptr_array_insert(words, 0, "gpirun");
    if (!request_has(typed, ROLE_NP))
        list_add_all(words, "-np", "auto");
    list_extend(words, wanted->argv);
    if (wanted->argv->len == 0)
        list_add(words, "./your-program");
    screen_say("Launch %s with:", counted(climb->plan->placement->rank_hosts->len, "rank"));
    screen_command(words);
    return words;
}
