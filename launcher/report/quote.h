/* Keeps other people's text as text: on a terminal, in a shell, in JSON. */
#pragma once

#include "config/list.h"

#include <jansson.h>

/* Control characters and invalid UTF-8 become \xNN. */
const char *quote_for_terminal(const char *text);
/* A command that a shell reads back as exactly `words`, and that is safe to print. */
const char *quote_command(const GPtrArray *words);
/* Invalid UTF-8 becomes U+FFFD, and NULL becomes null. */
json_t *quote_for_json(const char *text);
json_t *quote_list_for_json(const GPtrArray *texts);
