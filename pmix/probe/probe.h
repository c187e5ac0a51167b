/* gpirun-probe: describes the host that it runs on, as a rank of the job would find it. */
#pragma once

#include "pmix/basics.h"
#include "pmix/record.h"

#include <limits.h>
#include <sys/types.h>

/* A --program question. Every field but `name` may be empty. */
typedef struct {
    const char *name;
    const char *folder;      /* -wdir */
    const char *search_path; /* --path */
    const char *script;      /* the file that an interpreter is to run */
} Question;

/* Where the job would find the libraries that sensors load. */
typedef struct {
    char cuda[PATH_MAX];
    char nccl[PATH_MAX];
    bool nccl_linked;
} JobLibraries;

/* sensor.c: whatever may hang or crash runs in a child that can be abandoned. */
typedef void SensorFunction(FILE *out, const void *argument);

typedef struct {
    const char *name;
    pid_t pid;
    int pipe;
} Sensor;

Sensor sensor_start(const char *name, SensorFunction *function, const void *argument);
/* Copies the sensor's whole lines to `out`, and records it if it hung or crashed. */
void sensor_finish(Sensor sensor, int64_t deadline_ms, FILE *out);

/* files.c */
/* The first line of the file that `format` names, or "". Valid until the next call. */
const char *first_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The file that the loader took for a dlopen()ed library, by the name it was found under. */
const char *library_path(void *library);

/* The sensors, a file each. */
void sense_cuda(FILE *out, const void *libraries);
void sense_nvml(FILE *out, const void *unused);
void sense_nccl(FILE *out, const void *libraries);
void sense_names(FILE *out, const void *unused);
void sense_host(FILE *out, const char *private_copy);
void sense_cpus(FILE *out);
void sense_program(FILE *out, long index, const Question *question, JobLibraries *libraries);
/* Returns whether libibverbs can use a device. */
bool sense_rdma(FILE *out);

/* variables.c */
void sense_variables(FILE *out);
/* A setting as NCCL would read it, from the environment or an nccl.conf; or NULL. */
const char *nccl_setting(const char *name);

/* network.c */
typedef struct {
    const char *token;
    int rank;
    int port;
    char *card; /* how to reach this host, for the previous one in the ring */
} Endpoint;

/* Lists the interfaces, opens `endpoint` and writes its card. */
void sense_interfaces(FILE *out, Endpoint *endpoint);

/* exchange.c: the token exchange between neighbours. */
/* Takes a free port, and answers calls on it if `endpoint` has a token. */
bool exchange_open(Endpoint *endpoint);
int exchange_spare_port(void);
void exchange_call(FILE *out, const Endpoint *self, int peer_rank, char *peer_card,
                   int64_t patience_ms);
