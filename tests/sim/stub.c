/* Like the toolkit's stubs/libcuda.so, where every function returns 34. tests/abi holds the real
 * one to that. */
#include "pmix/nvidia.h"

CUresult cuInit(unsigned int flags)
{
    (void)flags;
    return CUDA_ERROR_STUB_LIBRARY;
}

CUresult cuDriverGetVersion(int *version) // NOLINT(readability-non-const-parameter): NVIDIA's form
{
    (void)version;
    return CUDA_ERROR_STUB_LIBRARY;
}
