/* A notice board for the processes of one job, on PMIx. Any failure ends the process, and with it
 * the job.
 *
 * Notices are published to the runtime's data server rather than put and fetched, because a PMIx
 * client keeps all that it ever fetched: rank 0 would end up holding every host's record. */
#pragma once

typedef struct {
    int rank;
    int size;
} Board;

Board board_join(void);
void board_post(const Board *board, const char *topic, const char *text);
/* Waits for all processes. What each posted before can be taken after. */
void board_meet(void);
/* What `rank` posted under `topic`, to be freed. */
char *board_take(const char *topic, int rank);
void board_leave(void);
