/* The long form of every code. A code without one does not compile. */
#include "launcher/report/catalogue.h"

/* The first paragraph says what the fault means and stands alone; "\n" starts the next. */
#define EXPLAIN(NAME, text) static const char LONG_FORM_OF_##NAME[] = text;
#include "launcher/report/explanations/doctor.def"
#include "launcher/report/explanations/hosts.def"
#include "launcher/report/explanations/launch.def"
#include "launcher/report/explanations/logs.def"

#define CODE(NAME, ...) LONG_FORM_OF_##NAME,
static const char *const EXPLANATIONS[CODES] = {
#include "launcher/report/codes.def"
};

const char *code_explanation(Code code)
{
    return EXPLANATIONS[code];
}
