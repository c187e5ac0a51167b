/* A file that exists only as an open descriptor, so that nothing is left to remove after exec. */
#pragma once

#include <stddef.h>

typedef struct {
    int fd;
    const char *path;
    const char *text;
} MemoryFile;

MemoryFile *memory_file_new(const void *bytes, size_t size);
