#include "launcher/report/table.h"

#include "config/ranges.h"
#include "launcher/report/quote.h"

#include <libsmartcols.h>
#include <stdlib.h>

Table *table_new(const char *columns)
{
    Table table = {pool_split(columns, " "), pool_list(), pool_table()};
    return pool_copy(&table);
}

void table_add(Table *table, const char *host, ...)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    va_list arguments;
    va_start(arguments, host);
    for (guint i = 0; i < table->columns->len; i++)
        list_add(cells, va_arg(arguments, const char *));
    va_end(arguments);
    list_add(cells, NULL);
    g_autofree char *key = g_strjoinv("\t", (char **)cells->pdata);
    g_ptr_array_set_size(cells, (gint)table->columns->len);
    Row *row = g_hash_table_lookup(table->by_cells, key);
    if (!row) {
        row = pool_new(Row);
        *row = (Row){pool_list(), pool_list()};
        FOR_EACH (const char, cell, cells)
            list_add(row->cells, pool_take(g_strdup(cell)));
        list_add(table->rows, row);
        g_hash_table_insert(table->by_cells, pool_take(g_steal_pointer(&key)), row);
    }
    if (row->hosts->len == 0 || row->hosts->pdata[row->hosts->len - 1] != host)
        list_add(row->hosts, host);
}

guint table_hosts_from(const Table *table, guint first)
{
    guint hosts = 0;
    for (guint i = first; i < table->rows->len; i++)
        hosts += ((const Row *)table->rows->pdata[i])->hosts->len;
    return hosts;
}

static char *lay_out(const Table *table, guint most_rows)
{
    struct libscols_table *layout = scols_new_table();
    scols_table_set_column_separator(layout, "  ");
    scols_table_set_termforce(layout, SCOLS_TERMFORCE_NEVER);
    scols_table_enable_noencoding(layout, true);
    scols_table_new_column(layout, "HOST", 0, 0);
    FOR_EACH (const char, title, table->columns)
        scols_table_new_column(layout, title, 0, 0);
    for (guint i = 0; i < MIN(table->rows->len, most_rows); i++) {
        const Row *row = table->rows->pdata[i];
        struct libscols_line *line = scols_table_new_line(layout, NULL);
        scols_line_set_data(line, 0, ranges_summary(row->hosts));
        for (guint j = 0; j < row->cells->len; j++)
            scols_line_set_data(line, j + 1, quote_for_terminal(row->cells->pdata[j]));
    }
    char *text = NULL;
    scols_print_table_to_string(layout, &text);
    scols_unref_table(layout);
    return pool_keep(text, free);
}

void table_print(const Table *table, const char *indent, guint most_rows, FILE *out)
{
    const GPtrArray *lines = pool_split(lay_out(table, most_rows), "\n");
    FOR_EACH (char, line, lines)
        fprintf(out, "%s%s\n", indent, g_strchomp(line));
    if (table->rows->len > most_rows)
        fprintf(out, "%s(%u more; --json lists all)\n", indent, table_hosts_from(table, most_rows));
}
