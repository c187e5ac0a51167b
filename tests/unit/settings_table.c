/* settings-table --check|--write PAGE: holds the table in a Markdown page to SETTING_TABLE. */
#include "config/settings.h"

#include <stdio.h>

#define HEADER "|Setting|Value|Default|Given as|Meaning|\n|-|-|-|-|-|\n"

static const char *as_code(const char *text)
{
    const char *escaped = pool_join(pool_split(text, "|"), "\\|");
    return text ? pool_printf("`%s`", escaped) : "";
}

static const char *forms_of(const Setting *setting)
{
    GPtrArray *forms = pool_list();
    if (setting->forms & AS_FLAG)
        list_add(forms, "flag");
    if (setting->forms & AS_VARIABLE)
        list_add(forms, "variable");
    if (setting->forms & AS_KEY)
        list_add(forms, "key");
    return pool_join(forms, ", ");
}

/* NULL if the page has no such table. */
static const char *with_current_table(const char *page)
{
    const char *start = strstr(page, HEADER);
    const char *end = start ? strstr(start, "\n\n") : NULL;
    if (!end)
        return NULL;
    GString *table = g_string_append(pool_string(), HEADER);
    for (const Setting *setting = SETTING_TABLE; setting->name; setting++)
        g_string_append_printf(table, "|`%s`|%s|%s|%s|%s|\n", setting->name,
                               as_code(setting->argument), as_code(setting->fallback),
                               forms_of(setting), setting->help);
    return pool_printf("%.*s%s%s", (int)(start - page), page, table->str, end + 1);
}

int main(int argc, char **argv)
{
    g_autofree char *page = NULL;
    const char *current = argc == 3 && g_file_get_contents(argv[2], &page, NULL, NULL)
                              ? with_current_table(page)
                              : NULL;
    if (!current) {
        fputs("Usage: settings-table --check|--write PAGE_WITH_THE_TABLE\n", stderr);
        return 2;
    }
    if (g_str_equal(argv[1], "--write"))
        return !g_file_set_contents(argv[2], current, -1, NULL);
    if (g_str_equal(page, current))
        return 0;
    fprintf(stderr, "%s is out of date; run: cmake --build build --target settings-docs\n",
            argv[2]);
    return 1;
}
