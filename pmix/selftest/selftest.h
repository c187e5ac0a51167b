/* The tests that --doctor runs on the hosts. They are modes of gpirun-probe, so that a host without
 * an installation gets them with its copy. */
#pragma once

#include "pmix/basics.h"
#include "pmix/selftest/protocol.h"

#include <stddef.h>

/* `words` are the mode and its arguments. */
int selftest_main(char **words);

/* The modes, a file each. */
void selftest_find_nccl(char **words);
void selftest_links(char **words);
void selftest_all_reduce(char **words);

int selftest_host(void);
void selftest_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* nccl_log.c: NCCL tells its transports, and why it failed, only in its log. */
void nccl_log_capture(void);
void nccl_log_note_transports(void);
void nccl_log_note_warnings(void);
