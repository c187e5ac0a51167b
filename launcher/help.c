#include "launcher/help.h"

#include "launcher/report/quote.h"

void help_print(FILE *out)
{
    fputs("Usage: gpirun [OPTION...] PROGRAM [ARGUMENT...]\n"
          "\n"
          "Takes any Open MPI mpirun command line. Asks each host what GPUs it has, makes\n"
          "the job fit them or says why it cannot, then becomes the real mpirun.\n"
          "\n"
          "Beside mpirun's options (see mpirun --help):\n"
          "  -np auto\n      one rank for each usable GPU\n"
          "  --bind-to gpu\n      give each rank an even share of the cores near its GPU\n",
          out);
    for (const Setting *setting = SETTING_TABLE; setting->name; setting++) {
        if (!(setting->forms & AS_FLAG))
            continue;
        fprintf(out, "  --%s", setting->name);
        if (setting->argument)
            fprintf(out, " %s", setting->argument);
        if (setting->argument && setting->fallback)
            fprintf(out, "   (default: %s)", setting->fallback);
        fprintf(out, "\n      %s\n", setting->help);
    }
    fputs("  --help, --version\n"
          "\n"
          "Settings also come from GPIRUN_* variables, such as GPIRUN_GPU_BIND=rank, from\n"
          "~/.config/gpirun/gpirun.ini and from /etc/gpirun/gpirun.ini.\n"
          "GPIRUN_DISABLE=1 bypasses gpirun. It exits with 125 when it refuses a launch.\n",
          out);
}

static void show_entry(const Entry *entry, const char *hosts, json_t *list, FILE *out)
{
    if (list) {
        json_array_append_new(list, json_pack("{so so so so}", "key",
                                              quote_for_json(ini_key(entry->kind, entry->name)),
                                              "value", quote_for_json(entry->value), "origin",
                                              quote_for_json(entry->origin), "hosts",
                                              quote_for_json(hosts)));
        return;
    }
    const char *line = pool_printf("%s%s = %s", hosts ? pool_printf("[host %s] ", hosts) : "",
                                   ini_key(entry->kind, entry->name), entry->value);
    fprintf(out, "%-40s # %s\n", quote_for_terminal(line), quote_for_terminal(entry->origin));
}

void help_show_config(const Request *request, FILE *out)
{
    json_t *list = request->settings->json ? json_array() : NULL;
    FOR_EACH (const Entry, entry, request->resolved->entries)
        if (entry->kind != ENTRY_SETTING || setting_find(entry->name, AS_VARIABLE))
            show_entry(request_in_effect(entry), NULL, list, out);
    FOR_EACH (const Section, section, request->config->sections)
        if (section->kind == SECTION_HOST)
            FOR_EACH (const Entry, entry, section->entries)
                show_entry(entry, section->pattern, list, out);
    if (list)
        report_print_json(json_pack("{so}", "config", list), out);
}
