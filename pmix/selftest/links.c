/* Every host calls the others on the interface that NCCL will take. Then it times the way to each
 * of its two neighbours in the list, so both directions of those links get measured. */
#include "pmix/board.h"
#include "pmix/record.h"
#include "pmix/selftest/selftest.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PEERS = 64, PATIENCE_SECONDS = 4, PINGS = 51, BLOCK_BYTES = 1 << 18, PORT_BYTES = 8 };
static const double STREAM_SECONDS = 0.1;

/* The first byte of each message. A ping is answered, and a block is the start of BLOCK_BYTES. */
enum { PING = 'p', BLOCK = 'b' };

typedef struct {
    int peer;
    char address[NI_MAXHOST];
    char *port;
    int socket;
    int outcome;
    double latency;
    pthread_t thread;
} Link;

static char token[TOKEN_LENGTH + 1];
static int listener;

static void set_patience(int fd, int option)
{
    setsockopt(fd, SOL_SOCKET, option, &(struct timeval){.tv_sec = PATIENCE_SECONDS},
               sizeof(struct timeval));
}

/* Connected to `port`, or without one bound to a free port. Or -1, with errno set. */
static int open_socket(const char *address, const char *port)
{
    struct addrinfo *target;
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    if (getaddrinfo(address, port, &hints, &target) != 0) {
        errno = EADDRNOTAVAIL;
        return -1;
    }
    int fd = socket(target->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    set_patience(fd, SO_SNDTIMEO);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    int status = port ? connect(fd, target->ai_addr, target->ai_addrlen)
                      : bind(fd, target->ai_addr, target->ai_addrlen);
    int cause = status == 0 ? 0 : errno;
    freeaddrinfo(target);
    if (cause)
        close(fd);
    errno = cause;
    return cause ? -1 : fd;
}

static bool put(int fd, const void *bytes, size_t size)
{
    return send(fd, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool get(int fd, void *bytes, size_t size)
{
    return recv(fd, bytes, size, MSG_WAITALL) == (ssize_t)size;
}

static void *serve(void *connection)
{
    int fd = (int)(intptr_t)connection;
    char block[BLOCK_BYTES];
    bool open = get(fd, block, TOKEN_LENGTH) && memcmp(block, token, TOKEN_LENGTH) == 0;
    while (open && get(fd, block, 1))
        open = *block == PING ? put(fd, block, 1) : get(fd, block, BLOCK_BYTES - 1);
    close(fd);
    return NULL;
}

static void *answer_calls(void *unused)
{
    pthread_t thread;
    for (intptr_t fd; (fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
        // NOLINTNEXTLINE(performance-no-int-to-ptr): a thread's one argument
        if (pthread_create(&thread, NULL, serve, (void *)fd) == 0)
            pthread_detach(thread);
    return unused;
}

static void start_answering(const char *address, char port[PORT_BYTES])
{
    pthread_t thread;
    if ((listener = open_socket(address, NULL)) < 0 || listen(listener, SOMAXCONN) != 0 ||
        (errno = pthread_create(&thread, NULL, answer_calls, NULL)) != 0) {
        selftest_note("failed cannot listen on %s: %s", address, strerror(errno));
        exit(1);
    }
    pthread_detach(thread);
    snprintf(port, PORT_BYTES, "%d", socket_port(listener));
}

static bool ping(int fd)
{
    char byte = PING;
    return put(fd, &byte, 1) && get(fd, &byte, 1) && byte == PING;
}

/* An address whose ssh port answers is there, so what stops another port is a filter. */
static int explain_failure(const Link *link, int cause)
{
    int ssh = open_socket(link->address, "22");
    if (ssh < 0)
        return LINK_DEAD;
    close(ssh);
    return cause == EINPROGRESS ? LINK_DROPPED : LINK_REJECTED;
}

static void *call(void *argument)
{
    Link *link = argument;
    link->socket = open_socket(link->address, link->port);
    if (link->socket < 0) {
        link->outcome = explain_failure(link, errno);
        return NULL;
    }
    set_patience(link->socket, SO_RCVTIMEO);
    link->outcome =
        put(link->socket, token, TOKEN_LENGTH) && ping(link->socket) ? LINK_OK : LINK_STRANGER;
    return NULL;
}

static int by_size(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) -
           (*(const double *)one < *(const double *)other);
}

/* Half of the median round trip. */
static void time_pings(Link *link)
{
    double trips[PINGS] = {0};
    for (int i = 0; i < PINGS && link->outcome == LINK_OK; i++) {
        double start = now_seconds();
        link->outcome = ping(link->socket) ? LINK_OK : LINK_STALLED;
        trips[i] = now_seconds() - start;
    }
    qsort(trips, PINGS, sizeof *trips, by_size);
    link->latency = trips[PINGS / 2] / 2;
}

/* The closing ping is answered only when all blocks have arrived. */
static void time_stream(Link *link)
{
    static char block[BLOCK_BYTES];
    double bytes = 0;
    double start = now_seconds();
    bool flows = true;
    *block = BLOCK;
    while (flows && (bytes == 0 || now_seconds() - start < STREAM_SECONDS)) {
        flows = put(link->socket, block, sizeof block);
        bytes += sizeof block;
    }
    if (flows && ping(link->socket))
        selftest_note("speed %d %.1f %.0f", link->peer, link->latency * 1e6,
                      bytes / (now_seconds() - start));
    else
        link->outcome = LINK_STALLED;
}

/* Pings and streams take turns, since a stream would delay another host's pings. */
static void measure(Link *link)
{
    board_meet();
    time_pings(link);
    board_meet();
    if (link->outcome == LINK_OK)
        time_stream(link);
}

/* A link-local address means something only with the name of the caller's own interface. */
static void write_address(char address[NI_MAXHOST], char **pairs, int host, int own)
{
    const char *bare = pairs[2 * host + 1];
    bool is_link_local = strncmp(bare, "fe80:", 5) == 0;
    snprintf(address, NI_MAXHOST, "%s%s%s", bare, is_link_local ? "%" : "",
             is_link_local ? pairs[2 * (size_t)own] : "");
}

/* The hosts after this one, and last the one before it. */
static int call_peers(const Board *board, char **pairs, Link links[MOST_PEERS])
{
    int count = board->size - 1 < MOST_PEERS ? board->size - 1 : MOST_PEERS;
    for (int i = 0; i < count; i++) {
        links[i].peer = (board->rank + (i == count - 1 ? board->size - 1 : i + 1)) % board->size;
        links[i].port = board_take("port", links[i].peer);
        write_address(links[i].address, pairs, links[i].peer, board->rank);
        if (pthread_create(&links[i].thread, NULL, call, &links[i]) != 0) {
            selftest_note("failed cannot start a thread");
            exit(1);
        }
    }
    for (int i = 0; i < count; i++)
        pthread_join(links[i].thread, NULL);
    return count;
}

void selftest_links(char **words)
{
    static Link links[MOST_PEERS];
    char address[NI_MAXHOST];
    char port[PORT_BYTES];
    const char *secret = getenv(TOKEN_VARIABLE);
    snprintf(token, sizeof token, "%s", secret ? secret : "");
    Board board = board_join();
    write_address(address, words, board.rank, board.rank);
    start_answering(address, port);
    board_post(&board, "port", port);
    board_meet();

    int count = call_peers(&board, words, links);
    if (count > 0)
        measure(&links[0]);
    if (count > 1)
        measure(&links[count - 1]);
    for (int i = 0; i < count; i++)
        selftest_note("link %d %d", links[i].peer, links[i].outcome);
    selftest_note("done");
    board_leave();
}
