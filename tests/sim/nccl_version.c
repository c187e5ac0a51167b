/* A libnccl.so.2 that only knows its version, since the real one is too large to keep several of.
 */
#include "pmix/nvidia.h"
#include "tests/sim/state.h"

ncclResult_t ncclGetVersion(int *version)
{
    *version = sim_value("nccl.version", 22703);
    return ncclSuccess;
}
