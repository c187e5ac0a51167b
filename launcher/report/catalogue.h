/* Every diagnostic that gpirun can give. codes.def lists them. */
#pragma once

#include "config/list.h"

#define CODE(NAME, ...) CODE_##NAME,
typedef enum {
#include "launcher/report/codes.def"
    CODES
} Code;
#undef CODE

typedef struct {
    const char *name;
    const char *headline;
    const char *fix;
} CodeInfo;

extern const CodeInfo CATALOGUE[CODES];

bool code_find(const char *name, Code *code, GError **error);
/* The long form, a paragraph a line. The first says what the fault means. */
const char *code_explanation(Code code);
