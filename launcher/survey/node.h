/* One host's answer to the survey. */
#pragma once

#include "launcher/mpirun/hosts.h"
#include "pmix/record.h"

typedef struct Node {
    const HostFact *host;
    const CpuFact *cpu; /* this and the other single facts may be NULL */
    const CudaFact *cuda;
    const NvmlFact *nvml;
    const PortFact *port;
    const NcclFact *nccl;
    const StubFact *stub;
    const GPtrArray *variables;
    const GPtrArray *silences;
    const GPtrArray *devices;
    const GPtrArray *gpus;
    const GPtrArray *migs;
    const GPtrArray *processes;
    const GPtrArray *interfaces;
    const GPtrArray *reaches;
    const GPtrArray *names;
    const GPtrArray *rdma;
    const GPtrArray *programs;
    const GPtrArray *libraries;
    const Host *caller; /* the host that tried this one's addresses; or NULL */
} Node;

/* Gives each of `hosts`, in probe order, its node and topology from the probes' output, which it
 * cuts up. Returns the hosts whose record is missing or damaged. */
GPtrArray *nodes_read(char *output, const char *mark, const GPtrArray *hosts, guint questions);

/* As a rank would find it before gpirun sets anything: in the environment, then in nccl.conf. */
const VariableFact *node_variable(const Node *node, const char *name);
const char *node_value(const Node *node, const char *name);
/* "hung", "crashed", or NULL if the sensor answered. */
const char *node_silence(const Node *node, const char *sensor);
/* The first library whose name starts with `prefix`, of one program or, with UNKNOWN, of any. */
const LibraryFact *node_library(const Node *node, long program, const char *prefix);
/* What came of the caller's try at `interface`. */
long node_reach(const Node *node, const InterfaceFact *interface);
/* An MPS server stands in for its clients, and one MIG instance's work leaves the others free. */
bool node_process_occupies(const ProcessFact *process, const GpuFact *gpu);
