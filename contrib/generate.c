/* gpirun-generate KIND|TEMPLATE: writes the manual pages' lists, the shell completions and the
 * table of diagnostics from the tables in the code, so that none can fall behind. Runs at build
 * time. */
#include "launcher/mpirun/options.h"
#include "launcher/report/report.h"

// NOLINTBEGIN(bugprone-macro-parentheses): a declared name cannot be put in parentheses
#define FOR_EACH_SETTING(setting, form)                                                            \
    for (const Setting *setting = SETTING_TABLE; (setting)->name; (setting)++)                     \
        if ((setting)->forms & (form))
// NOLINTEND(bugprone-macro-parentheses)

static const char *replaced(const char *text, const char *old, const char *new)
{
    GString *result = g_string_append(pool_string(), text);
    g_string_replace(result, old, new, 0);
    return result->str;
}

static const char *roff(const char *text)
{
    return pool_printf("\\&%s", replaced(replaced(text, "\\", "\\e"), "-", "\\-"));
}

static void write_roff_settings(int form, const char *prefix, const char *between)
{
    FOR_EACH_SETTING (setting, form) {
        const char *argument = setting->argument ? setting->argument
                               : form == AS_KEY  ? "yes|no"
                                                 : "";
        printf(".TP\n\\fB%s%s\\fR%s\\fI%s\\fR\n%s", roff(prefix), roff(setting->name), between,
               roff(argument), roff(setting->help));
        printf("%s\n", setting->fallback && *argument
                           ? pool_printf(" (default: %s)", setting->fallback)
                           : "");
    }
}

static void write_roff_options(void)
{
    write_roff_settings(AS_FLAG, "--", " ");
}

static void write_roff_keys(void)
{
    write_roff_settings(AS_KEY, "", " = ");
}

static void write_roff_codes(void)
{
    for (const CodeInfo *code = CATALOGUE; code < CATALOGUE + CODES; code++)
        printf(".TP\n\\fB%s\\fR\n%s\n", roff(code->name), roff(code->headline));
}

static void write_markdown_codes(void)
{
    puts("|Code|Meaning|What to do|\n|-|-|-|");
    for (const CodeInfo *code = CATALOGUE; code < CATALOGUE + CODES; code++)
        printf("|`%s`|%s|%s|\n", code->name, replaced(code->headline, "|", "\\|"),
               replaced(code->fix, "|", "\\|"));
}

/* What may follow a flag, split by blanks; NULL for a file or free text. */
static const char *values_of(const Setting *setting)
{
    if (setting->kind == SETTING_CHOICE)
        return replaced(setting->argument, "|", " ");
    if (setting->kind != SETTING_LIST)
        return NULL;
    GPtrArray *names = pool_list();
    for (const CodeInfo *code = CATALOGUE; code < CATALOGUE + CODES; code++)
        list_add(names, code->name);
    return pool_join(names, " ");
}

static GPtrArray *mpirun_spellings(void)
{
    GPtrArray *spellings = pool_list();
    const GPtrArray *names = option_names();
    FOR_EACH (const char, name, names)
        list_add_new_text(spellings, pool_concat(strlen(name) <= 2 ? "-" : "--", name));
    return spellings;
}

static void write_bash(void)
{
    puts("_gpirun() {\n    local words=\n    case $3 in");
    FOR_EACH_SETTING (setting, AS_FLAG)
        if (values_of(setting))
            printf("    --%s) words='%s' ;;\n", setting->name, values_of(setting));
    printf("    *) [[ $2 != -* ]] || words='--%s %s' ;;\n",
           pool_join(setting_names(AS_FLAG), " --"), pool_join(mpirun_spellings(), " "));
    puts("    esac\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}\n"
         "complete -o default -F _gpirun gpirun");
}

static void write_zsh(void)
{
    puts("#compdef gpirun\n_arguments \\");
    FOR_EACH_SETTING (setting, AS_FLAG) {
        const char *help = replaced(replaced(setting->help, "[", "\\["), "]", "\\]");
        const char *action = values_of(setting) ? pool_printf(":value:(%s)", values_of(setting))
                             : setting->kind == SETTING_PATH ? ":file:_files"
                             : setting->argument             ? ":value: "
                                                             : "";
        printf("    %s \\\n",
               pool_take(g_shell_quote(pool_printf("--%s[%s]%s", setting->name, help, action))));
    }
    const GPtrArray *spellings = mpirun_spellings();
    FOR_EACH (const char, spelling, spellings)
        printf("    '*%s%s' \\\n", spelling,
               option_spec_find(spelling + strspn(spelling, "-"), PRRTE)->arity ? ":value:_files"
                                                                                : "");
    puts("    '*:argument:_files'");
}

static void write_fish(void)
{
    FOR_EACH_SETTING (setting, AS_FLAG) {
        const char *values = values_of(setting)  ? pool_printf(" -x -a '%s'", values_of(setting))
                             : setting->argument ? " -r"
                                                 : "";
        printf("complete -c gpirun -l %s%s -d '%s'\n", setting->name, values,
               replaced(setting->help, "'", "\\'"));
    }
    const GPtrArray *spellings = mpirun_spellings();
    FOR_EACH (const char, spelling, spellings)
        printf("complete -c gpirun -%c %s\n", spelling[1] == '-' ? 'l' : 'o',
               spelling + strspn(spelling, "-"));
}

static const struct {
    const char *kind;
    void (*write)(void);
} WRITERS[] = {
    {"OPTIONS", write_roff_options},
    {"KEYS", write_roff_keys},
    {"CODES", write_roff_codes},
    {"MARKDOWN_CODES", write_markdown_codes},
    {"bash", write_bash},
    {"zsh", write_zsh},
    {"fish", write_fish},
};

static bool write_kind(const char *kind)
{
    for (size_t i = 0; i < G_N_ELEMENTS(WRITERS); i++) {
        if (g_str_equal(kind, WRITERS[i].kind)) {
            WRITERS[i].write();
            return true;
        }
    }
    return false;
}

/* A line "@KIND@" of the template stands for that list. */
static bool fill_template(const char *path)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return false;
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && rest;)
        if (*line != '@')
            puts(line);
        else if (!write_kind(g_strdelimit(line + 1, "@", '\0')))
            return false;
    return true;
}

int main(int argc, char **argv)
{
    return argc == 2 && (write_kind(argv[1]) || fill_template(argv[1])) ? 0 : 2;
}
