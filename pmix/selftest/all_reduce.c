/* Sums buffers with NCCL, over the GPUs of each host or over all, and checks every element. */
#include "pmix/board.h"
#include "pmix/nvidia.h"
#include "pmix/selftest/selftest.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The size grows until a sum takes long enough to time, so a slow network is not kept waiting. */
enum { LEAST_BYTES = 2 << 20, MOST_BYTES = 128 << 20, GROWTH = 8, TIMED_RUNS = 5 };
enum { LINGER_SECONDS = 10 };
static const double LONG_ENOUGH_SECONDS = 0.005;

typedef struct {
    int rank;
    int size;
    ncclComm_t comm;
} Team;

typedef struct {
    size_t count;
    uint32_t *host;
    CUdeviceptr send;
    CUdeviceptr receive;
} Buffers;

static void *cuda;
static void *nccl;
static const char *_Atomic call_under_way = "PMIx_Init";

/* Leaving at once would make the other ranks fail too, and hide the cause; gpirun ends the job.
 * If it does not, no exit handler runs, since those of CUDA and NCCL may hang as well. */
static _Noreturn void give_up(const char *kind, const char *what, const char *cause)
{
    nccl_log_note_warnings();
    selftest_note("%s %s%s%s", kind, what, cause ? ": " : "", cause ? cause : "");
    sleep(LINGER_SECONDS);
    _exit(1);
}

static void *watch_the_clock(void *seconds)
{
    for (unsigned left = (unsigned)strtoul(seconds, NULL, 10); left > 0;)
        left = sleep(left);
    give_up("hung", call_under_way, NULL);
}

static void *prepare_call(void *library, const char *name)
{
    void *function = dlsym(library, name);
    if (!function)
        give_up("failed", name, "the library has no such function");
    call_under_way = name;
    return function;
}

#define CALL(library, function, ...)                                                               \
    (__extension__(__typeof__(function) *) prepare_call(library, #function))(__VA_ARGS__)
#define CUDA(...) require_cuda(CALL(cuda, __VA_ARGS__))
#define NCCL(...) require_nccl(CALL(nccl, __VA_ARGS__))

static void require_cuda(CUresult status)
{
    const char *call = call_under_way;
    const char *name = NULL;
    if (status == CUDA_SUCCESS)
        return;
    CALL(cuda, cuGetErrorName, status, &name);
    give_up("failed", call, name);
}

static void require_nccl(ncclResult_t status)
{
    const char *call = call_under_way;
    if (status != ncclSuccess)
        give_up("failed", call, CALL(nccl, ncclGetErrorString, status));
}

static void *load(const char *name)
{
    call_under_way = "dlopen";
    void *library = dlopen(name, RTLD_LAZY);
    if (!library)
        give_up("failed", "dlopen", dlerror());
    return library;
}

/* NCCL's own CUDA runtime adopts the primary context that is current. */
static void take_gpu(int local_rank)
{
    int count;
    CUdevice device;
    CUcontext context;
    CUDA(cuInit, 0);
    CUDA(cuDeviceGetCount, &count);
    CUDA(cuDeviceGet, &device, count ? local_rank % count : 0); /* a rank may see only its own */
    CUDA(cuDevicePrimaryCtxRetain, &context, device);
    CUDA(cuCtxSetCurrent, context);
}

/* The id travels as text, a letter for each half of a byte. */
static ncclUniqueId share_id(const Team *team, int team_number)
{
    ncclUniqueId id;
    char text[2 * sizeof id.internal + 1] = "";
    if (team->rank == 0) {
        NCCL(ncclGetUniqueId, &id);
        for (size_t i = 0; i < 2 * sizeof id.internal; i++)
            text[i] = (char)('a' + ((unsigned char)id.internal[i / 2] >> (i % 2 * 4) & 15));
        board_post(&(Board){.rank = team_number}, "nccl-id", text);
    }
    call_under_way = "PMIx_Fence";
    board_meet();
    char *posted = board_take("nccl-id", team_number);
    snprintf(text, sizeof text, "%s", posted);
    free(posted);
    for (size_t i = 0; i < sizeof id.internal; i++)
        id.internal[i] = (char)((text[2 * i] - 'a') + 16 * (text[2 * i + 1] - 'a'));
    return id;
}

static void *as_pointer(CUdeviceptr memory)
{
    return (void *)(uintptr_t)memory; // NOLINT(performance-no-int-to-ptr): as NCCL takes it
}

static void sum(const Team *team, const Buffers *buffers, size_t count, int times)
{
    while (times-- > 0)
        NCCL(ncclAllReduce, as_pointer(buffers->send), as_pointer(buffers->receive), count,
             ncclUint32, ncclSum, team->comm, NULL);
    CUDA(cuCtxSynchronize, );
}

/* Differs by position and by weight, so that a lost, repeated or misplaced block shows. */
static uint32_t element(size_t position, uint32_t weight)
{
    return ((uint32_t)position * 2654435762U + 1) * weight;
}

static void fill(const Buffers *buffers, CUdeviceptr memory, uint32_t weight)
{
    for (size_t i = 0; i < buffers->count; i++)
        buffers->host[i] = element(i, weight);
    CUDA(cuMemcpyHtoD_v2, memory, buffers->host, buffers->count * sizeof(uint32_t));
    CUDA(cuCtxSynchronize, );
}

static void verify(const Team *team, const Buffers *buffers)
{
    uint32_t weight = (uint32_t)((uint64_t)team->size * (uint64_t)(team->size + 1) / 2);
    size_t wrong = 0;
    CUDA(cuMemcpyDtoH_v2, buffers->host, buffers->receive, buffers->count * sizeof(uint32_t));
    for (size_t i = 0; i < buffers->count; i++)
        wrong += buffers->host[i] != element(i, weight);
    char text[96];
    snprintf(text, sizeof text, "%zu of %zu sums are wrong", wrong, buffers->count);
    if (wrong)
        give_up("wrong", text, NULL);
}

/* All ranks must go on to the same size, so they add up their votes. */
static bool any_agrees(const Team *team, const Buffers *buffers, uint32_t vote)
{
    CUDA(cuMemcpyHtoD_v2, buffers->send, &vote, sizeof vote);
    sum(team, buffers, 1, 1);
    CUDA(cuMemcpyDtoH_v2, &vote, buffers->receive, sizeof vote);
    return vote > 0;
}

/* Gives the time of one sum, and returns whether it is the last size to try. */
static bool try_size(const Team *team, size_t bytes, double *seconds)
{
    Buffers buffers = {.count = bytes / sizeof(uint32_t), .host = malloc(bytes)};
    if (!buffers.host)
        give_up("failed", "malloc", "out of memory");
    CUDA(cuMemAlloc_v2, &buffers.send, bytes);
    CUDA(cuMemAlloc_v2, &buffers.receive, bytes);
    fill(&buffers, buffers.send, (uint32_t)team->rank + 1);
    fill(&buffers, buffers.receive, 0);
    /* The first sum makes NCCL's connections, and brings the ranks into step. */
    sum(team, &buffers, buffers.count, 1);
    double start = now_seconds();
    sum(team, &buffers, buffers.count, TIMED_RUNS);
    *seconds = (now_seconds() - start) / TIMED_RUNS;
    verify(team, &buffers);
    bool is_last = team->size == 1 || bytes >= MOST_BYTES ||
                   any_agrees(team, &buffers, *seconds > LONG_ENOUGH_SECONDS);
    CUDA(cuMemFree_v2, buffers.send);
    CUDA(cuMemFree_v2, buffers.receive);
    free(buffers.host);
    return is_last;
}

static void measure(const Team *team)
{
    size_t bytes = LEAST_BYTES;
    double seconds;
    while (!try_size(team, bytes, &seconds))
        bytes *= GROWTH;
    nccl_log_note_transports();
    /* Bus bandwidth, as nccl-tests defines it. */
    selftest_note("verified %zu %.0f", bytes,
                  (double)bytes / seconds * 2 * (team->size - 1) / team->size);
}

void selftest_all_reduce(char **words)
{
    bool within = strcmp(words[0], "within") == 0;
    int local_rank = variable_number("OMPI_COMM_WORLD_LOCAL_RANK");
    const char *library = getenv(NCCL_VARIABLE);
    nccl_log_capture();
    Board board = board_join();
    pthread_t clock;
    if (pthread_create(&clock, NULL, watch_the_clock, words[1]) == 0)
        pthread_detach(clock);

    cuda = load("libcuda.so.1");
    nccl = load(library ? library : "libnccl.so.2");
    take_gpu(local_rank);
    Team team = {.rank = within ? local_rank : board.rank,
                 .size = within ? variable_number("OMPI_COMM_WORLD_LOCAL_SIZE") : board.size};
    ncclUniqueId id = share_id(&team, within ? selftest_host() : 0);
    NCCL(ncclCommInitRank, &team.comm, team.size, id, team.rank);
    measure(&team);
    NCCL(ncclCommDestroy, team.comm);
    call_under_way = "PMIx_Fence";
    board_leave();
}
