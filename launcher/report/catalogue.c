#include "launcher/report/catalogue.h"

#include "config/input.h"

#define CODE(NAME, ...) {__VA_ARGS__},
const CodeInfo CATALOGUE[CODES] = {
#include "launcher/report/codes.def"
};

bool code_find(const char *name, Code *code, GError **error)
{
    GPtrArray *names = pool_list();
    for (*code = 0; *code < CODES; ++*code) {
        if (g_ascii_strcasecmp(name, CATALOGUE[*code].name) == 0)
            return true;
        list_add(names, CATALOGUE[*code].name);
    }
    return input_error(error, "no diagnostic is called '%s'%s", name,
                       input_suggestion(name, names));
}
