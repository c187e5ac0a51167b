/* --help and --show-config, both from the settings table. */
#pragma once

#include "launcher/request/request.h"

void help_print(FILE *out);
void help_show_config(const Request *request, FILE *out);
