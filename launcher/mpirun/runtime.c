#include "launcher/mpirun/runtime.h"

#include "config/input.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/wait.h>

/* NULL if `path` leads back to gpirun. */
static const char *ask_version(const char *path)
{
    g_auto(GStrv) env = g_environ_setenv(g_get_environ(), ASKING_VARIABLE, "1", true);
    char *answer = NULL;
    int status = 0;
    g_spawn_sync(NULL, (char *[]){(char *)path, "--version", NULL}, env, G_SPAWN_STDERR_TO_DEV_NULL,
                 NULL, NULL, &answer, NULL, &status, NULL);
    const GPtrArray *lines = pool_split(pool_take(answer), "\n");
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_IS_GPIRUN)
        return NULL;
    return lines->len ? lines->pdata[0] : "no answer to --version";
}

const char *runtime_version(const Runtime *runtime)
{
    const char *line = ask_version(runtime->path);
    return line ? line : "";
}

const char *runtime_release(const Runtime *runtime)
{
    const char *last_blank = strrchr(runtime_version(runtime), ' ');
    return last_blank ? last_blank + 1 : "unknown";
}

static Flavor flavor_of_version(const char *line)
{
    const char *open_mpi = strstr(line, "(Open MPI) ");
    if (open_mpi)
        return strtol(open_mpi + strlen("(Open MPI) "), NULL, 10) >= 5 ? PRRTE : ORTE;
    return strstr(line, "(OpenRTE) ") ? ORTE : OTHER_MPI;
}

/* Asking costs as much as 13 ms, so the file names of a standard installation are tried first. */
static Flavor flavor_of_layout(const char *folder, const char *file)
{
    g_autofree char *prterun = g_build_filename(folder, "prterun", NULL);
    if (g_str_equal(file, "orterun"))
        return ORTE;
    bool is_mpirun = g_str_equal(file, "mpirun") || g_str_equal(file, "mpirun.openmpi");
    return is_mpirun && g_file_test(prterun, G_FILE_TEST_EXISTS) ? PRRTE : OTHER_MPI;
}

/* By their last numbers. */
typedef struct {
    long first;
    long last;
} Releases;

static const struct {
    Quirk quirk;
    Releases prrte;    /* 3.0.N */
    Releases open_mpi; /* 5.0.N, which brings that PRRTE unless it was built with another */
} QUIRKS[] = {
    {QUIRK_OVERLOADS_CPUS, {0, 5}, {0, 3}},   {QUIRK_READS_OMPI_MCA, {0, 6}, {0, 5}},
    {QUIRK_NUMBERS_BY_HOST, {0, 8}, {0, 7}},  {QUIRK_STARTS_ON_LOCAL, {0, 12}, {0, 9}},
    {QUIRK_ECHOES_EXPORTS, {10, 11}, {8, 8}},
};

/* The number after `lead` in `text`; without one, a release later than any. */
static long number_after(const char *text, const char *lead)
{
    const char *found = strstr(text, lead);
    return found ? strtol(found + strlen(lead), NULL, 10) : G_MAXINT;
}

/* PRRTE's library is named after its release, as in libprrte.so.3.0.8. NULL if it is not here. */
static const char *find_prrte_library(const char *prefix)
{
    glob_t found;
    glob(pool_concat(prefix, "/{lib,lib64,lib/*-linux-*}/libprrte.so.?"), GLOB_BRACE, NULL, &found);
    char *library = found.gl_pathc ? pool_keep(realpath(found.gl_pathv[0], NULL), free) : NULL;
    globfree(&found);
    return library;
}

/* `version` is empty for a standard installation, which has not been asked. */
static unsigned quirks_of(const Runtime *runtime, const char *version)
{
    const char *library = *version ? NULL : find_prrte_library(runtime->prefix);
    if (!library && !*version)
        version = runtime_version(runtime);
    long release = library ? number_after(library, "libprrte.so.3.0.")
                           : number_after(version, "(Open MPI) 5.0.");
    unsigned quirks = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(QUIRKS); i++) {
        Releases affected = library ? QUIRKS[i].prrte : QUIRKS[i].open_mpi;
        if (release >= affected.first && release <= affected.last)
            quirks |= QUIRKS[i].quirk;
    }
    return quirks;
}

/* NULL unless `path` can be run and is not gpirun. */
static const Runtime *identify(const char *path, const char *argv0)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *self = realpath("/proc/self/exe", NULL);
    if (!real || g_strcmp0(real, self) == 0 || g_file_test(real, G_FILE_TEST_IS_DIR) ||
        !g_file_test(real, G_FILE_TEST_IS_EXECUTABLE))
        return NULL;
    g_autofree char *folder = g_path_get_dirname(real);
    g_autofree char *file = g_path_get_basename(real);
    Runtime runtime = {path, argv0, pool_take(g_path_get_dirname(folder)),
                       flavor_of_layout(folder, file), 0};
    const char *version = runtime.flavor ? "" : ask_version(path);
    if (!version)
        return NULL;
    runtime.flavor = runtime.flavor ? runtime.flavor : flavor_of_version(version);
    runtime.quirks = runtime.flavor == PRRTE ? quirks_of(&runtime, version) : 0;
    return pool_copy(&runtime);
}

const Runtime *runtime_find(const char *name, GError **error)
{
    const Runtime *runtime = NULL;
    if (strchr(name, '/')) {
        runtime = identify(name, name);
        if (!runtime)
            input_error(error, "%s is not an mpirun that can be run", name);
        return runtime;
    }
    const GPtrArray *folders = pool_split(g_getenv("PATH"), ":");
    FOR_EACH (const char, folder, folders)
        if ((runtime = identify(pool_printf("%s/%s", folder, name), name)))
            return runtime;
    input_error(error, "no %s on PATH, other than gpirun itself", name);
    return NULL;
}
