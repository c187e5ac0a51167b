/* Prints every constant and layout of pmix/nvidia.h. Built once on that header alone and once on
 * NVIDIA's own, where a signature that differs does not compile; the two must print the same. */
#ifdef GPIRUN_REAL_HEADERS
#include <cuda.h>
#include <nccl.h>
#include <nvml.h>
#endif
#include "pmix/nvidia.h"

#include <stddef.h>
#include <stdio.h>

#define CONSTANT(name) printf("%s = %ld\n", #name, (long)(name));
#define TYPE(name) printf("%s: %zu bytes\n", #name, sizeof(name));
#define MEMBER(type, name)                                                                         \
    printf("%s.%s: %zu bytes at %zu\n", #type, #name, sizeof(((type *)0)->name),                   \
           offsetof(type, name));

int main(void)
{
#include "names.inc"
    return 0;
}
