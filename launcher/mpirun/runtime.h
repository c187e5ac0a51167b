/* The real mpirun, and which generation of Open MPI it belongs to. */
#pragma once

#include "config/list.h"

/* Open MPI 4 launches with ORTE, 5 and later with PRRTE. */
typedef enum { OTHER_MPI = 0, ORTE = 1, PRRTE = 2, BOTH_FLAVORS = ORTE | PRRTE } Flavor;

/* What earlier 5.0 releases do otherwise than the latest. */
typedef enum {
    QUIRK_OVERLOADS_CPUS = 1, /* the default binding does not mind more ranks than cores */
    QUIRK_READS_OMPI_MCA = 2, /* the launcher takes its parameters from the library's sources too */
    QUIRK_NUMBERS_BY_HOST = 4, /* ranks are numbered across contexts, and can have gaps */
    QUIRK_STARTS_ON_LOCAL = 8, /* the local host is filled first, wherever it is listed */
    QUIRK_ECHOES_EXPORTS = 16, /* a line on stderr for each -x */
} Quirk;

typedef struct {
    const char *path;
    const char *argv0;  /* absolute only if it was named so, because ORTE then implies --prefix */
    const char *prefix; /* of its installation */
    Flavor flavor;
    unsigned quirks;
} Runtime;

/* Set for a `mpirun --version` that gpirun runs. If that turns out to be gpirun again, behind a
 * script or under another name, it exits with EXIT_IS_GPIRUN. */
#define ASKING_VARIABLE "GPIRUN_ASKING_VERSION"
enum { EXIT_IS_GPIRUN = 121 };

/* `name` is a path, or a name to look up on PATH, where gpirun itself is passed over. */
const Runtime *runtime_find(const char *name, GError **error);
/* The first line of its --version. */
const char *runtime_version(const Runtime *runtime);
/* Its last word: "5.0.11". */
const char *runtime_release(const Runtime *runtime);
