#include "launcher/explain/suspects.h"

#define USUALLY(symptom, cause, test) {CODE_##symptom, CODE_##cause, true, test},
#define PERHAPS(symptom, cause, test) {CODE_##symptom, CODE_##cause, false, test},
static const Suspect SUSPECTS[] = {
#include "launcher/explain/suspects.def"
};

GPtrArray *suspects_of(Code symptom)
{
    GPtrArray *suspects = pool_list();
    for (size_t i = 0; i < G_N_ELEMENTS(SUSPECTS); i++)
        if (SUSPECTS[i].symptom == symptom)
            list_add(suspects, &SUSPECTS[i]);
    return suspects;
}
