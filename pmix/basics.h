/* Small helpers for the programs that run on hosts, which do without GLib. */
#pragma once

#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* What follows `prefix` in `text`; NULL if that starts otherwise. */
char *text_after(const char *text, const char *prefix);
/* The number in an environment variable, or 0. */
int variable_number(const char *name);
/* On the monotonic clock. */
double now_seconds(void);
int64_t now_ms(void);
/* The port that a socket is bound to, or 0. */
int socket_port(int fd);
