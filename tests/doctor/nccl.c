/* A simulated libnccl.so.2. It really sums across processes and hosts, over TCP through rank 0, on
 * the simulated driver's memory. It logs in NCCL's form, and says nothing about NCCL's speed.
 *
 * nccl.fault in the host's state (tests/sim/state.h) is one of the faults below. */
#include "pmix/nvidia.h"
#include "tests/sim/state.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { HANGS_WITH_P2P = 1, HANGS_WITHIN, HANGS_ACROSS, SUMS_WRONGLY, FAILS_TO_START };
/* Slow enough that the self-test stays at its smallest size. */
enum { DELAY_US = 6000, MOST_RANKS = 256 };

struct ncclComm {
    int rank;
    int size;
    int peers[MOST_RANKS]; /* rank 0 has a socket to each other rank, and they have one to it */
    bool spans_hosts;
};

static int listener = -1;

static void write_log(const char *level, const char *text)
{
    const char *path = getenv("NCCL_DEBUG_FILE");
    FILE *log = path ? fopen(path, "ae") : NULL;
    if (!log)
        return;
    fprintf(log, "host:%d:%d [0] NCCL %s %s\n", getpid(), getpid(), level, text);
    fclose(log);
}

static struct sockaddr_in own_address(void)
{
    struct sockaddr_in address = {0};
    struct ifaddrs *all;
    getifaddrs(&all);
    for (const struct ifaddrs *one = all; one && !address.sin_family; one = one->ifa_next)
        if (one->ifa_addr && one->ifa_addr->sa_family == AF_INET &&
            !(one->ifa_flags & IFF_LOOPBACK))
            memcpy(&address, one->ifa_addr, sizeof address);
    freeifaddrs(all);
    return address;
}

static bool put(int fd, const void *bytes, size_t size)
{
    return send(fd, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool get(int fd, void *bytes, size_t size)
{
    return recv(fd, bytes, size, MSG_WAITALL) == (ssize_t)size;
}

static bool uses_p2p(void)
{
    const char *off = getenv("NCCL_P2P_DISABLE");
    return !off || strcmp(off, "1") != 0;
}

ncclResult_t ncclGetVersion(int *version)
{
    *version = sim_value("nccl.version", 22703);
    return ncclSuccess;
}

const char *ncclGetErrorString(ncclResult_t result)
{
    return result == ncclSystemError ? "unhandled system error" : "invalid argument";
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id)
{
    struct sockaddr_in address = own_address();
    listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, MOST_RANKS) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0)
        return ncclSystemError;
    /* Every byte counts in a real id, so the rest is filled, and checked on arrival. */
    for (size_t i = 0; i < sizeof id->internal; i++)
        id->internal[i] = (char)(i * 37);
    memcpy(id->internal, &address, sizeof address);
    return ncclSuccess;
}

static bool admit_ranks(ncclComm_t comm, const struct sockaddr_in *root)
{
    for (int i = 1; i < comm->size; i++) {
        struct sockaddr_in caller = {0};
        comm->peers[i] = accept(listener, (struct sockaddr *)&caller, &(socklen_t){sizeof caller});
        comm->spans_hosts |= caller.sin_addr.s_addr != root->sin_addr.s_addr;
    }
    bool works = true;
    for (int i = 1; i < comm->size; i++)
        works &= put(comm->peers[i], &comm->spans_hosts, sizeof(bool));
    return works;
}

static bool join_root(ncclComm_t comm, const struct sockaddr_in *root)
{
    comm->peers[0] = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return connect(comm->peers[0], (const struct sockaddr *)root, sizeof *root) == 0 &&
           get(comm->peers[0], &comm->spans_hosts, sizeof(bool));
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int ranks, ncclUniqueId id, int rank)
{
    struct sockaddr_in root;
    memcpy(&root, id.internal, sizeof root);
    for (size_t i = sizeof root; i < sizeof id.internal; i++)
        if (id.internal[i] != (char)(i * 37) || rank >= ranks || ranks > MOST_RANKS)
            return ncclInvalidArgument;
    if (sim_value("nccl.fault", 0) == FAILS_TO_START) {
        write_log("WARN", "Error while creating shared memory segment /dev/shm/nccl-sim");
        return ncclSystemError;
    }
    *comm = calloc(1, sizeof **comm);
    **comm = (struct ncclComm){.rank = rank, .size = ranks};
    if (!(rank == 0 ? admit_ranks(*comm, &root) : join_root(*comm, &root)))
        return ncclSystemError;
    if (ranks > 1)
        write_log("INFO", (*comm)->spans_hosts
                              ? "Channel 00/0 : 0[0] -> 1[0] [send] via NET/Socket/0"
                          : uses_p2p() ? "Channel 00/0 : 0[0] -> 1[1] via P2P/CUMEM/read"
                                       : "Channel 00 : 0[0] -> 1[1] via SHM/direct/direct");
    return ncclSuccess;
}

static bool sum_at_root(ncclComm_t comm, uint32_t *total, size_t count)
{
    size_t bytes = count * sizeof *total;
    uint32_t *part = malloc(bytes);
    bool works = true;
    for (int peer = 1; peer < comm->size && works; peer++) {
        works = get(comm->peers[peer], part, bytes);
        for (size_t i = 0; works && i < count; i++)
            total[i] += part[i];
    }
    free(part);
    for (int peer = 1; peer < comm->size && works; peer++)
        works = put(comm->peers[peer], total, bytes);
    return works;
}

static bool hangs(ncclComm_t comm, int fault)
{
    if (comm->spans_hosts)
        return fault == HANGS_ACROSS;
    return comm->size > 1 && (fault == HANGS_WITHIN || (fault == HANGS_WITH_P2P && uses_p2p()));
}

ncclResult_t ncclAllReduce(const void *send, void *receive, size_t count, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t comm, cudaStream_t stream)
{
    size_t bytes = count * sizeof(uint32_t);
    int fault = sim_value("nccl.fault", 0);
    if (type != ncclUint32 || operation != ncclSum || stream)
        return ncclInvalidArgument;
    while (hangs(comm, fault))
        sleep(1);
    usleep(DELAY_US);
    memcpy(receive, send, bytes);
    bool works = comm->rank == 0
                     ? sum_at_root(comm, receive, count)
                     : put(comm->peers[0], send, bytes) && get(comm->peers[0], receive, bytes);
    if (fault == SUMS_WRONGLY)
        ((uint32_t *)receive)[count - 1] ^= 1;
    return works ? ncclSuccess : ncclSystemError;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm)
{
    free(comm);
    return ncclSuccess;
}
