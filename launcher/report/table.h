/* Text about hosts, a row each. Hosts with equal rows are shown as one. */
#pragma once

#include "config/list.h"

#include <stdio.h>

typedef struct Row {
    GPtrArray *hosts; /* names */
    GPtrArray *cells;
    struct Row *next; /* the row that a host was added to after this one, last time */
} Row;

typedef struct {
    GPtrArray *columns; /* the titles after that of the hosts */
    GPtrArray *rows;
    GHashTable *by_cells;
    Row *last; /* that a host was added to */
} Table;

/* `columns` are split at blanks. */
Table *table_new(const char *columns);
/* One text for each column follows `host`. */
void table_add(Table *table, const char *host, ...);
/* Prints at most `most_rows`, and says how many hosts that leaves out. */
void table_print(const Table *table, const char *indent, guint most_rows, FILE *out);
/* The number of hosts in the rows from `first` on. */
guint table_hosts_from(const Table *table, guint first);
