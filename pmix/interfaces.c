#include "pmix/interfaces.h"

#include "pmix/basics.h"

#include <stdlib.h>
#include <string.h>

static bool item_matches(const char *item, bool exact, const char *name, long port)
{
    size_t length = strcspn(item, ",:");
    if (length == 0 || strncmp(item, name, length) != 0 || (exact && name[length]))
        return false;
    return port <= 0 || item[length] != ':' || strtol(item + length + 1, NULL, 10) == port;
}

bool nccl_list_admits(const char *list, const char *name, long port)
{
    bool excludes = *list == '^';
    list += excludes;
    bool exact = *list == '=';
    list += exact;
    bool listed = *list == '\0';
    for (const char *item = list; item && !listed; item = strchr(item, ',')) {
        item += *item == ',';
        listed = item_matches(item, exact, name, port);
    }
    return listed != excludes;
}

bool nccl_list_is_set(const char *list)
{
    return list && strlen(list) > 1;
}

int nccl_interface_tier(const char *name)
{
    /* Before 2.28 virbr is not put last. Taking the older rule errs toward naming an interface. */
    static const struct {
        const char *prefix;
        int tier;
    } TIERS[] = {{"ib", 0}, {"docker", 2}, {"lo", 3}};
    for (size_t i = 0; i < COUNT_OF(TIERS); i++)
        if (*name == *TIERS[i].prefix && text_after(name, TIERS[i].prefix))
            return TIERS[i].tier;
    return 1;
}
