/* Finds hundreds of literal strings in one pass, at a cost that barely depends on their number. */
#pragma once

#include "config/list.h"

enum { SHORTEST_LITERAL = 9 };

typedef struct Literals Literals;
typedef void LiteralFound(guint index, size_t offset, void *data);

/* No text may be shorter than SHORTEST_LITERAL. */
const Literals *literals_new(const GPtrArray *texts);
/* Reports every occurrence. Those that do not overlap come in order. */
void literals_find(const Literals *literals, const char *text, size_t length, LiteralFound *found,
                   void *data);
