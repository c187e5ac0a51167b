#include "launcher/mpirun/hosts.h"

#include "config/input.h"
#include "config/ranges.h"

#include <ifaddrs.h>
#include <netdb.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"

static const char *short_name(const HostTable *table, const char *name)
{
    if (table->keeps_domains || !strchr(name, '.') || g_hostname_is_ip_address(name))
        return name;
    return pool_until(name, ".");
}

static const char *numeric(const struct sockaddr *address)
{
    char text[NI_MAXHOST] = "";
    socklen_t size =
        address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
    getnameinfo(address, size, text, sizeof text, NULL, 0, NI_NUMERICHOST);
    return pool_text(text);
}

HostTable *host_table_new(const Config *config, bool resolves_names, bool keeps_domains)
{
    HostTable *table = pool_new(HostTable);
    *table =
        (HostTable){pool_list(), pool_map(), pool_map(), config, resolves_names, keeps_domains};
    g_hash_table_add(table->local_names, "localhost");
    g_hash_table_add(table->local_names, (char *)short_name(table, g_get_host_name()));
    struct ifaddrs *interfaces = NULL;
    getifaddrs(&interfaces);
    for (const struct ifaddrs *entry = interfaces; entry; entry = entry->ifa_next)
        if (entry->ifa_addr && entry->ifa_addr->sa_family != AF_PACKET)
            g_hash_table_add(table->local_names, (char *)numeric(entry->ifa_addr));
    freeifaddrs(interfaces);
    return table;
}

static bool is_local(const HostTable *table, const char *name)
{
    bool local = g_hash_table_contains(table->local_names, short_name(table, name));
    struct addrinfo *found;
    if (local || !table->resolves_names ||
        getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0)
        return local;
    for (const struct addrinfo *address = found; address; address = address->ai_next)
        local |= g_hash_table_contains(table->local_names, numeric(address->ai_addr));
    freeaddrinfo(found);
    return local;
}

static bool is_plain_name(const char *name)
{
    return *name && *name != '-' && *name != '.' && !name[strspn(name, NAME_CHARACTERS)];
}

bool host_set_user(Host *host, const char *user, GError **error)
{
    if (!is_plain_name(user))
        return input_error(error, "'%s' is not a user name", user);
    if (host->user && !g_str_equal(host->user, user))
        return input_error(error, "%s was given the user %s before", host->name, host->user);
    bool is_needless = strchr(user, '.') && g_str_equal(user, g_get_user_name());
    host->user = is_needless ? NULL : user;
    return true;
}

bool host_check_dotted_user(const Host *host, GError **error)
{
    return !host->user || !strchr(host->user, '.') ||
           input_error(error, "mpirun drops a user name with a dot; put 'User %s' in ~/.ssh/config",
                       host->user);
}

static Host *find_or_add(HostTable *table, const char *name)
{
    char *key = (char *)short_name(table, name);
    Host *host = g_hash_table_lookup(table->by_key, key);
    if (host)
        return host;
    bool local = is_local(table, name);
    host = local ? g_hash_table_lookup(table->by_key, "") : NULL;
    if (!host) {
        host = pool_new(Host);
        *host = (Host){.index = table->all->len, .name = name, .local = local};
        bool anonymous = g_str_equal(name, "localhost");
        host->config = config_for_host(table->config, anonymous ? g_get_host_name() : name);
        list_add(table->all, host);
    }
    g_hash_table_insert(table->by_key, key, host);
    if (local)
        g_hash_table_insert(table->by_key, "", host);
    return host;
}

Host *host_table_get(HostTable *table, const char *login, GError **error)
{
    const char *at = strrchr(login, '@');
    const char *name = at ? at + 1 : login;
    if (!is_plain_name(name) && !g_hostname_is_ip_address(name)) {
        input_error(error, "'%s' is not a host name", name);
        return NULL;
    }
    Host *host = find_or_add(table, name);
    if (table->all->len > MAX_HOSTS) {
        input_error(error, "more hosts than the limit of %d", MAX_HOSTS);
        return NULL;
    }
    const char *user = at ? pool_prefix(login, (gsize)(at - login)) : NULL;
    return !user || host_set_user(host, user, error) ? host : NULL;
}

HostList *host_list_new(void)
{
    HostList list = {pool_list(), pool_list(), pool_direct_map(), NULL};
    return pool_copy(&list);
}

Share *host_list_find(const HostList *list, const Host *host)
{
    return g_hash_table_lookup(list->by_host, host);
}

Share *host_list_add(HostList *list, Share share)
{
    list_add(list->mentions, share.host);
    Share *known = host_list_find(list, share.host);
    if (known) {
        /* A host that is mentioned again is being counted, a slot for each bare mention. */
        known->slots = MIN(ABS(known->slots) + ABS(share.slots), MAX_RANKS);
        known->counted = true;
        return known;
    }
    known = pool_copy(&share);
    list_add(list->shares, known);
    g_hash_table_insert(list->by_host, share.host, known);
    return known;
}

/* "+n2" is the third known host. */
static bool name_relative(const char *item, const HostList *known, GPtrArray *names, GError **error)
{
    int index;
    if (g_ascii_tolower(item[1]) != 'n' || !input_count(item + 2, MAX_HOSTS, &index) || !known ||
        index >= (int)known->shares->len)
        return input_error(
            error, "no host of an allocation or a hostfile is known as %s; give its name", item);
    list_add(names, ((const Share *)known->shares->pdata[index])->host->name);
    return true;
}

static bool parse_slots(const char *count, Share *share, GError **error)
{
    bool all_cores = count && (g_str_equal(count, "*") || g_str_equal(count, "auto"));
    *share = (Share){.slots = all_cores ? ALL_CORES : 1, .counted = count && !all_cores};
    return !share->counted || input_leading_count(count, MAX_RANKS, &share->slots) ||
           input_error(error, "'%s' is not a slot count", count);
}

bool host_list_parse(HostList *list, HostTable *table, const char *text, const HostList *known,
                     bool *plain, GError **error)
{
    const GPtrArray *items = ranges_split(text);
    GPtrArray *names = pool_list();
    *plain &= !strpbrk(text, "[@+ ");
    FOR_EACH (char, item, items) {
        const char *pattern = g_strstrip(strsep(&item, ":"));
        guint first = names->len;
        Share share;
        if (!parse_slots(item, &share, error) ||
            !(*pattern == '+' ? name_relative(pattern, known, names, error)
                              : ranges_expand(pattern, names, error)))
            return false;
        for (guint i = first; i < names->len; i++) {
            if (!(share.host = host_table_get(table, names->pdata[i], error)))
                return false;
            bool takes_all = *pattern == '+' && !item; /* a bare "+n2" has that host's slots */
            host_list_add(list, takes_all ? *host_list_find(known, share.host) : share);
        }
    }
    return true;
}

static const char *count_suffix(const Share *share)
{
    return share->counted ? pool_printf(":%d", share->slots) : "";
}

const char *host_list_summary(const HostList *list)
{
    const guint most_pieces = 8;
    const Share **shares = (const Share **)list->shares->pdata;
    GPtrArray *pieces = pool_list();
    guint done = 0;
    while (done < list->shares->len && pieces->len < most_pieces) {
        const Share *first = shares[done];
        GPtrArray *names = pool_list();
        do
            list_add(names, shares[done++]->host->name);
        while (list->shares->len > most_pieces && done < list->shares->len &&
               shares[done]->slots == first->slots && shares[done]->counted == first->counted);
        const char *summary = ranges_summary(names);
        bool several = strpbrk(summary, ", ") != NULL;
        list_add(pieces, pool_printf(several ? "(%s)%s" : "%s%s", summary, count_suffix(first)));
    }
    if (done < list->shares->len)
        list_add(pieces, pool_printf("(%u more)", list->shares->len - done));
    return pool_join(pieces, ",");
}

GPtrArray *host_names(const GPtrArray *hosts)
{
    GPtrArray *names = pool_list();
    FOR_EACH (const Host, host, hosts)
        list_add(names, host->name);
    return names;
}
