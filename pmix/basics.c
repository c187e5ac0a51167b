#include "pmix/basics.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? (char *)text + length : NULL;
}

int variable_number(const char *name)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

double now_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int64_t now_ms(void)
{
    return (int64_t)(now_seconds() * 1000);
}

int socket_port(int fd)
{
    struct sockaddr_in6 bound = {0}; /* its port lies where a sockaddr_in's does */
    getsockname(fd, (struct sockaddr *)&bound, &(socklen_t){sizeof bound});
    return ntohs(bound.sin6_port);
}
