/* Lets the survey, the job and the next launch share ssh connections, since the handshake is most
 * of a launch's time.
 *
 * The control sockets lie in a private folder that one launch at a time holds a lock on. Launches
 * that run together take different folders, so none meets another's session limit, and closing
 * connections after a refusal never cuts off a running job. */
#pragma once

#include "launcher/mpirun/command.h"
#include "launcher/request/request.h"

/* Decides whether to share, and takes a folder if so. */
void sharing_begin(const Request *request, const GPtrArray *hosts);
/* Has the survey's command open connections to keep. Returns whether it does. */
bool sharing_open(Command *command);
/* Has the job's command use them and open none, which is also safe on hosts where daemons start
 * other daemons. The lock then lasts across exec, for as long as the job runs. */
void sharing_hand_over(Command *command);
/* A kept connection keeps its login's limits and groups, which the user may be about to fix. */
void sharing_close(void);
