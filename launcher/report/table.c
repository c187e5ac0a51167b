#include "launcher/report/table.h"

#include "config/ranges.h"
#include "launcher/report/quote.h"

#include <libsmartcols.h>
#include <stdlib.h>

enum { MOST_COLUMNS = 16 };

Table *table_new(const char *columns)
{
    Table table = {pool_split(columns, " "), pool_list(), pool_map(), NULL};
    return pool_copy(&table);
}

static bool row_holds(const Row *row, const char *const *cells)
{
    FOR_EACH (const char, cell, row->cells)
        if (g_strcmp0(cell, *cells++) != 0)
            return false;
    return true;
}

static Row *row_for(Table *table, const char *const *cells)
{
    g_autofree char *key = g_strjoinv("\t", (char **)cells);
    Row *row = g_hash_table_lookup(table->by_cells, key);
    if (row)
        return row;
    row = pool_copy((&(Row){pool_list(), pool_list(), NULL}));
    while (*cells)
        list_add(row->cells, pool_text(*cells++));
    list_add(table->rows, row);
    g_hash_table_insert(table->by_cells, pool_text(key), row);
    return row;
}

/* Most hosts go through the same rows as the one before, and comparing is cheaper than hashing. */
static Row *next_row(Table *table, const char *const *cells)
{
    Row *last = table->last;
    if (!last)
        return row_for(table, cells);
    if (!last->next || !row_holds(last->next, cells))
        last->next = row_for(table, cells);
    return last->next;
}

void table_add(Table *table, const char *host, ...)
{
    const char *cells[MOST_COLUMNS + 1] = {0};
    va_list arguments;
    va_start(arguments, host);
    for (guint i = 0; i < MIN(table->columns->len, MOST_COLUMNS); i++)
        cells[i] = va_arg(arguments, const char *);
    va_end(arguments);
    table->last = next_row(table, cells);
    if (list_last(table->last->hosts) != host)
        list_add(table->last->hosts, host);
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
