#include "config/memory_file.h"

#include "config/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FIRST_SPARE_FD = 20 };

MemoryFile *memory_file_new(const void *bytes, size_t size)
{
    int low = memfd_create("gpirun", MFD_CLOEXEC);
    int fd = fcntl(low, F_DUPFD, FIRST_SPARE_FD);
    if (fd < 0 || pwrite(fd, bytes, size, 0) != (ssize_t)size)
        g_error("cannot hold a file in memory: %s", g_strerror(errno));
    close(low);
    MemoryFile file = {fd, pool_printf("/dev/fd/%d", fd), bytes};
    return pool_copy(&file);
}
