/* The network interfaces, each with the one address that NCCL would give its peers. */
#include "pmix/interfaces.h"
#include "pmix/probe/probe.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>

static unsigned char *address_bytes(const struct sockaddr *address, size_t *size)
{
    struct sockaddr_in *v4 = (void *)address;
    struct sockaddr_in6 *v6 = (void *)address;
    *size = address->sa_family == AF_INET ? sizeof v4->sin_addr : sizeof v6->sin6_addr;
    return address->sa_family == AF_INET ? (void *)&v4->sin_addr : (void *)&v6->sin6_addr;
}

static bool is_candidate(const struct ifaddrs *entry)
{
    const char *only = nccl_setting("NCCL_SOCKET_FAMILY");
    int family = entry->ifa_addr ? entry->ifa_addr->sa_family : AF_UNSPEC;
    if (!(entry->ifa_flags & IFF_RUNNING) || !entry->ifa_netmask)
        return false;
    if (family == AF_INET)
        return !only || strcmp(only, "AF_INET6") != 0;
    return family == AF_INET6 && !(entry->ifa_flags & IFF_LOOPBACK) &&
           (!only || strcmp(only, "AF_INET") != 0);
}

static bool is_first_candidate(const struct ifaddrs *all, const struct ifaddrs *entry)
{
    for (; all != entry; all = all->ifa_next)
        if (strcmp(all->ifa_name, entry->ifa_name) == 0 && is_candidate(all))
            return false;
    return is_candidate(entry);
}

static void sense_interface(FILE *out, const struct ifaddrs *entry, FILE *card)
{
    size_t size;
    const unsigned char *bytes = address_bytes(entry->ifa_addr, &size);
    const unsigned char *mask = address_bytes(entry->ifa_netmask, &size);
    unsigned char network[sizeof(struct in6_addr)];
    for (size_t i = 0; i < size; i++)
        network[i] = bytes[i] & mask[i];
    char address[INET6_ADDRSTRLEN];
    char subnet[INET6_ADDRSTRLEN];
    const char *name = entry->ifa_name;
    InterfaceFact interface = {
        .name = name,
        .address = inet_ntop(entry->ifa_addr->sa_family, bytes, address, sizeof address),
        .subnet = inet_ntop(entry->ifa_addr->sa_family, network, subnet, sizeof subnet),
    };
    interface.physical = *first_line("/sys/class/net/%s/device/uevent", name) != '\0';
    interface.speed = strtol(first_line("/sys/class/net/%s/speed", name), NULL, 10);
    record_write(out, FACT_Interface, &interface);

    /* A refusal may rest on an interface that the user named, so the caller waits longer for it. */
    const char *named = nccl_setting("NCCL_SOCKET_IFNAME");
    bool is_named = nccl_list_is_set(named) && nccl_list_admits(named, name, 0);
    if (!(entry->ifa_flags & IFF_LOOPBACK))
        fprintf(card, " %s%s", is_named ? "!" : "", address);
}

void sense_interfaces(FILE *out, Endpoint *endpoint)
{
    if (exchange_open(endpoint))
        RECORD(out, Port, .port = endpoint->port, .spare = exchange_spare_port());
    size_t size;
    FILE *card = open_memstream(&endpoint->card, &size);
    fprintf(card, "%d", endpoint->port);
    struct ifaddrs *all = NULL;
    getifaddrs(&all);
    for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next)
        if (is_first_candidate(all, entry))
            sense_interface(out, entry, card);
    freeifaddrs(all);
    fclose(card);
}
