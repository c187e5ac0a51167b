#include "pmix/board.h"

#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>

static void require(pmix_status_t status, const char *call)
{
    if (status == PMIX_SUCCESS)
        return;
    fprintf(stderr, "gpirun: %s failed: %s\n", call, PMIx_Error_string(status));
    exit(1);
}

static void write_key(pmix_key_t key, const char *topic, int rank)
{
    snprintf(key, sizeof(pmix_key_t), "gpirun.%s.%d", topic, rank);
}

Board board_join(void)
{
    pmix_proc_t job;
    pmix_value_t *size;
    require(PMIx_Init(&job, NULL, 0), "PMIx_Init");
    Board board = {.rank = (int)job.rank};
    job.rank = PMIX_RANK_WILDCARD;
    require(PMIx_Get(&job, PMIX_JOB_SIZE, NULL, 0, &size), "PMIx_Get");
    board.size = (int)size->data.uint32;
    free(size);
    return board;
}

void board_post(const Board *board, const char *topic, const char *text)
{
    pmix_info_t notice = {.value = {.type = PMIX_STRING, .data.string = (char *)text}};
    write_key(notice.key, topic, board->rank);
    require(PMIx_Publish(&notice, 1), "PMIx_Publish");
}

void board_meet(void)
{
    require(PMIx_Fence(NULL, 0, NULL, 0), "PMIx_Fence");
}

/* One key a call: asked for several, Open MPI 4.1 fills in only the last. */
char *board_take(const char *topic, int rank)
{
    pmix_pdata_t notice = {0};
    write_key(notice.key, topic, rank);
    require(PMIx_Lookup(&notice, 1, NULL, 0), "PMIx_Lookup");
    require(notice.value.type == PMIX_STRING ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND, "PMIx_Lookup");
    return notice.value.data.string;
}

void board_leave(void)
{
    /* Without this last meeting, Open MPI 5.0 mostly hangs when a remote process leaves first. */
    board_meet();
    PMIx_Finalize(NULL, 0);
}

#ifdef __SANITIZE_ADDRESS__
/* PMIx itself leaks a few bytes at each look-up. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libpmix.so";
}
#endif
