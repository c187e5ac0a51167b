/* The survey record: what a probe says about its host, and how that travels.
 *
 * A record is a line a fact: the fact's name, then its fields, split by tabs, with control
 * characters and '%' written as %XX. This file uses libc alone, because both ends compile it. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* A number that the host could not tell. It never counts as a fault. */
enum { UNKNOWN = -1 };

typedef struct {
    const char *name;
    const char *machine; /* tells apart hosts that share a name; see machine.h */
    const char *folder;  /* the working directory that a rank would start in */
    const char *tools;   /* the folder that this probe ran from */
    long is_home;        /* whether that working directory is the home directory */
    long has_copy;       /* whether the host holds a private copy of gpirun's node programs */
    long shm_free;       /* bytes */
    long memlock;        /* bytes; UNKNOWN when unlimited */
    long mps;            /* whether an MPS daemon serves this job */
    long verbs;          /* whether libibverbs loads and a device opens */
    long peermem;        /* whether only the newer name of the GPUDirect module is present */
    long memoryless_numa;
    const char *kernel_driver; /* version of the NVIDIA kernel module */
} HostFact;

#define COMMUNICATION_PREFIXES "NCCL_", "UCX_", "TORCH_NCCL_", "GLOO_"

/* A variable of the job's environment, or a line of an nccl.conf. */
typedef struct {
    const char *name;
    const char *value;
    const char *file; /* empty for the environment */
} VariableFact;

/* A sensor that gave no whole answer. */
typedef struct {
    const char *sensor;
    const char *outcome; /* "hung" or "crashed" */
} SilenceFact;

typedef struct {
    const char *cores;   /* the CPU numbers of each core that ranks may use: "0,32;1,33" */
    const char *objects; /* cores in each object of each level: "package=8,8 numa=4,4,4,4 ..." */
    long threads_per_core;
} CpuFact;

/* Absent when the host has no libcuda.so.1. */
typedef struct {
    const char *path;
    long status; /* of cuInit */
    long version;
} CudaFact;

/* A device that CUDA shows to the job, in CUDA's order. */
typedef struct {
    const char *uuid; /* without "GPU-" or "MIG-" */
} DeviceFact;

/* Absent when the host has no libnvidia-ml.so.1. */
typedef struct {
    const char *path;
    long status; /* of nvmlInit */
} NvmlFact;

/* A GPU as NVML lists it, whatever the mask. */
typedef struct {
    long index;
    long status; /* of getting its handle */
    const char *uuid;
    const char *model;
    long memory;
    long compute_mode;
    long mig;
    long uncorrected_errors;
    long fabric_ready;
    const char *near_cpus; /* as a list: "0-15,32-47" */
    const char *iommu;     /* the type of its IOMMU group */
} GpuFact;

typedef struct {
    long gpu;
    const char *uuid;
} MigFact;

typedef struct {
    long gpu;
    long pid;
    const char *user;
    const char *command;
    long memory;
} ProcessFact;

/* An interface that is up, with the address that NCCL would use, in the kernel's order. */
typedef struct {
    const char *name;
    const char *address;
    const char *subnet;
    long physical;
    long speed; /* Mbit/s */
} InterfaceFact;

enum { REACH_OK, REACH_REFUSED, REACH_SILENT, REACH_NO_ROUTE, REACH_OTHER_HOST, REACH_UNTRIED };

/* One try at an address of the next host in the ring. */
typedef struct {
    const char *address;
    long outcome;
} ReachFact;

typedef struct {
    long port;  /* that the probe answered calls on */
    long spare; /* one that is free already, since the job may start before the probe has left */
} PortFact;

enum { NAME_GOOD, NAME_LOOPBACK, NAME_UNRESOLVED };

typedef struct {
    const char *name;
    long outcome;
} NameFact;

typedef struct {
    const char *device;
    long port;
    long active;
    long ethernet;
    long gid_valid; /* whether NCCL_IB_GID_INDEX names an entry that is filled in */
} RdmaFact;

enum { PROGRAM_FOUND, PROGRAM_MISSING, PROGRAM_NOT_EXECUTABLE, PROGRAM_NO_FOLDER, PROGRAM_NO_FILE };
enum { FORMAT_OTHER, FORMAT_DYNAMIC, FORMAT_PYTHON, FORMAT_SCRIPT, FORMAT_FOREIGN };

/* The answer to one --program question, in the order asked. */
typedef struct {
    long status;
    const char *path; /* of the program, or of what is missing */
    long format;
} ProgramFact;

/* A library of a program that is missing, or that a check wants to know about. */
typedef struct {
    long program;
    const char *name;
    const char *path; /* empty when it does not resolve */
} LibraryFact;

typedef struct {
    const char *path;
    long version; /* as ncclGetVersion gives it */
    long linked;  /* by the program itself, rather than lying in its Python environment */
} NcclFact;

/* The toolkit's stub, found under the unversioned name libcuda.so. */
typedef struct {
    const char *path;
} StubFact;

// clang-format off
#define FACTS(X) \
    X(Host) X(Variable) X(Silence) X(Cpu) X(Cuda) X(Device) X(Nvml) X(Gpu) X(Mig) X(Process) \
    X(Interface) X(Reach) X(Port) X(Name) X(Rdma) X(Program) X(Library) X(Nccl) X(Stub)
// clang-format on

#define FACT_KIND(Name) FACT_##Name,
typedef enum { FACTS(FACT_KIND) FACT_KINDS } FactKind;
#undef FACT_KIND

#define FACT_MEMBER(Name) Name##Fact Name;
typedef union {
    FACTS(FACT_MEMBER)
} AnyFact;
#undef FACT_MEMBER

/* RECORD(out, Cuda, .path = path, .status = status) */
#define RECORD(out, Name, ...) record_write(out, FACT_##Name, &(Name##Fact){__VA_ARGS__})

/* A NULL text is written as an empty one. */
void record_write(FILE *out, FactKind kind, const void *fact);
/* Parses in place: the fact's texts point into `line`. False for anything but a whole fact. */
bool record_parse(char *line, FactKind *kind, AnyFact *fact);
size_t record_size(FactKind kind);

/* Rank 0 prints each record between "MARK host RANK" and "MARK end RANK". Every line starts with
 * the mark, the first bytes of the random token, which sets it apart from login banners. Each probe
 * reports its progress on stderr as "MARK joined RANK" and "MARK done RANK", so that a time-out can
 * name the host. */
#define TOKEN_VARIABLE "GPIRUN_SURVEY_TOKEN"
enum { TOKEN_LENGTH = 32, MARK_LENGTH = 8 };

/* The survey's daemons get this setting, and the probe takes it back: it would hide a host's
 * HWLOC_XMLFILE or HWLOC_SYNTHETIC, which the job's daemons follow. */
#define DAEMON_HWLOC_COMPONENTS "-x86,-linuxio"
