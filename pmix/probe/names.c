/* The names that a PyTorch rendezvous resolves: the host's own, and MASTER_ADDR. */
#include "pmix/probe/probe.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdlib.h>
#include <sys/utsname.h>

static bool is_loopback(const struct sockaddr *address)
{
    const struct sockaddr_in *v4 = (const void *)address;
    const struct sockaddr_in6 *v6 = (const void *)address;
    return address->sa_family == AF_INET ? ntohl(v4->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                                         : IN6_IS_ADDR_LOOPBACK(&v6->sin6_addr);
}

static void sense_name(FILE *out, const char *name)
{
    struct addrinfo *found;
    long outcome = NAME_UNRESOLVED;
    if (getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) == 0) {
        outcome = is_loopback(found->ai_addr) ? NAME_LOOPBACK : NAME_GOOD;
        freeaddrinfo(found);
    }
    RECORD(out, Name, .name = name, .outcome = outcome);
}

void sense_names(FILE *out, const void *unused)
{
    (void)unused;
    struct utsname system;
    uname(&system);
    sense_name(out, system.nodename);
    const char *master = getenv("MASTER_ADDR");
    if (master)
        sense_name(out, master);
}
