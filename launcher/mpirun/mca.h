/* MCA parameters, looked up where Open MPI looks: the command line, the environment, files. */
#pragma once

#include "launcher/mpirun/options.h"

typedef struct {
    Flavor flavor;
    const GPtrArray *options;
    GHashTable *launcher_files;
    GHashTable *library_files;
    bool launcher_reads_library; /* its variables and files, that is */
} Mca;

const Mca *mca_read(const Runtime *runtime, const GPtrArray *options);

/* A parameter of mpirun itself, by its ORTE name; or NULL. */
const char *mca_launcher(const Mca *mca, const char *name);
bool mca_launcher_is_on(const Mca *mca, const char *name);
/* The variable that sets such a parameter for this flavor. */
const char *mca_launcher_variable(Flavor flavor, const char *name);

/* A parameter of the MPI library; or NULL. */
const char *mca_library(const Mca *mca, const char *name);

/* The folder of the installation's mca-params.conf and default hostfile. */
const char *mca_system_folder(const Runtime *runtime, Flavor part);
