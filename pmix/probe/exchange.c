/* Proves which addresses work. Each host calls every address of the next one in a ring and says
 * "TOKEN RANK"; only that rank of this survey answers. So reaching one's own bridge under the same
 * address, or some other service, is not taken for success. */
#include "pmix/probe/probe.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_CALLS = 64,
    GREETING_BYTES = TOKEN_LENGTH + 16,
    STRAGGLER_MS = 100, /* once one address has answered, how long the others get */
    STRANGER_MS = 200,  /* how long a caller may take over its greeting */
};

typedef struct {
    const char *address;
    bool named; /* by NCCL_SOCKET_IFNAME */
    long outcome;
} Call;

static int listener;
static char expected_greeting[GREETING_BYTES];

static void write_greeting(char greeting[GREETING_BYTES], const char *token, int rank)
{
    memset(greeting, 0, GREETING_BYTES);
    snprintf(greeting, GREETING_BYTES, "%s %d", token, rank);
}

static void *answer_calls(void *unused)
{
    for (int caller; (caller = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; close(caller)) {
        char greeting[GREETING_BYTES];
        struct timeval patience = {.tv_usec = STRANGER_MS * 1000L};
        setsockopt(caller, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        if (recv(caller, greeting, sizeof greeting, MSG_WAITALL) == sizeof greeting &&
            memcmp(greeting, expected_greeting, sizeof greeting) == 0)
            send(caller, "", 1, MSG_NOSIGNAL);
    }
    return unused;
}

static int open_any_port(void)
{
    struct sockaddr_in6 any = {.sin6_family = AF_INET6}; /* all zeros serve as IPv4's "any" too */
    int fd = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        fd = socket(any.sin6_family = AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    else
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    return bind(fd, (struct sockaddr *)&any, sizeof any) == 0 ? fd : -1;
}

static bool start_answering(const Endpoint *endpoint)
{
    pthread_t thread;
    write_greeting(expected_greeting, endpoint->token, endpoint->rank);
    return listen(listener, MAX_CALLS) == 0 &&
           pthread_create(&thread, NULL, answer_calls, NULL) == 0 && pthread_detach(thread) == 0;
}

bool exchange_open(Endpoint *endpoint)
{
    listener = open_any_port();
    if (listener < 0 || (endpoint->token && !start_answering(endpoint)))
        return false;
    endpoint->port = socket_port(listener);
    return true;
}

int exchange_spare_port(void)
{
    int fd = open_any_port();
    int port = socket_port(fd);
    close(fd);
    return port;
}

static long outcome_of(int error)
{
    return error == ECONNREFUSED ? REACH_REFUSED : REACH_NO_ROUTE;
}

static bool is_own_address(const struct addrinfo *target)
{
    struct sockaddr_in6 own = {0};
    struct sockaddr_in6 local = {0};
    int fd = socket(target->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool routed = connect(fd, target->ai_addr, target->ai_addrlen) == 0 &&
                  getsockname(fd, (struct sockaddr *)&local, &(socklen_t){sizeof local}) == 0;
    close(fd);
    memcpy(&own, target->ai_addr, target->ai_addrlen);
    own.sin6_port = local.sin6_port;
    return routed && memcmp(&own, &local, target->ai_addrlen) == 0;
}

/* Returns the socket of a call under way, or -1 with its outcome set. */
static int dial(Call *call, const char *port)
{
    struct addrinfo *target;
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    call->outcome = REACH_UNTRIED; /* a link-local address means nothing without its link */
    if (strncmp(call->address, "fe80:", 5) == 0 ||
        getaddrinfo(call->address, port, &hints, &target) != 0)
        return -1;
    int fd = socket(target->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    call->outcome = REACH_SILENT;
    if (is_own_address(target))
        call->outcome = REACH_OTHER_HOST;
    else if (connect(fd, target->ai_addr, target->ai_addrlen) != 0 && errno != EINPROGRESS)
        call->outcome = outcome_of(errno);
    freeaddrinfo(target);
    if (call->outcome == REACH_SILENT)
        return fd;
    close(fd);
    return -1;
}

static void advance(Call *call, struct pollfd *line, const char *greeting)
{
    if (line->events == POLLIN) {
        char answer = 1;
        bool greeted = recv(line->fd, &answer, 1, 0) == 1 && answer == '\0';
        call->outcome = greeted ? REACH_OK : REACH_OTHER_HOST;
    } else if (send(line->fd, greeting, GREETING_BYTES, MSG_NOSIGNAL) == GREETING_BYTES) {
        line->events = POLLIN;
        return;
    } else {
        call->outcome = outcome_of(errno);
    }
    close(line->fd);
    line->fd = -1;
}

/* How much longer the open calls deserve, `elapsed` after dialling. */
static int64_t time_left(const Call *calls, size_t count, int64_t elapsed, int64_t patience)
{
    bool open = false;
    bool named_open = false;
    bool answered = false;
    for (const Call *call = calls; call < calls + count; call++) {
        open |= call->outcome == REACH_SILENT;
        named_open |= call->outcome == REACH_SILENT && call->named;
        answered |= call->outcome == REACH_OK;
    }
    return !open ? 0 : (answered && !named_open ? STRAGGLER_MS : patience) - elapsed;
}

void exchange_call(FILE *out, const Endpoint *self, int peer_rank, char *peer_card,
                   int64_t patience_ms)
{
    Call calls[MAX_CALLS];
    struct pollfd lines[MAX_CALLS];
    char greeting[GREETING_BYTES];
    size_t count = 0;
    write_greeting(greeting, self->token, peer_rank);
    const char *port = strsep(&peer_card, " ");
    if (strcmp(port, "0") == 0)
        return;
    for (const char *word; count < MAX_CALLS && (word = strsep(&peer_card, " ")); count++) {
        calls[count] = (Call){.address = word + (*word == '!'), .named = *word == '!'};
        lines[count] = (struct pollfd){.fd = dial(&calls[count], port), .events = POLLOUT};
    }
    int64_t start = now_ms();
    for (int64_t left; (left = time_left(calls, count, now_ms() - start, patience_ms)) > 0;) {
        poll(lines, count, (int)left);
        for (size_t i = 0; i < count; i++)
            if (lines[i].revents)
                advance(&calls[i], &lines[i], greeting);
    }
    for (size_t i = 0; i < count; i++) {
        RECORD(out, Reach, .address = calls[i].address, .outcome = calls[i].outcome);
        close(lines[i].fd);
    }
}
