/* The long form of a diagnostic code, an NCCL result or a CUDA error. */
#pragma once

#include "launcher/report/catalogue.h"

#include <stdio.h>

/* A number may be both an NCCL result and a CUDA error. NULL if `word` is nothing known. */
GPtrArray *topics_find(const char *word, GError **error);
void topics_print(const GPtrArray *topics, bool json, FILE *out);
