/* Whether the job's program is here and its libraries resolve. The program itself never runs: the
 * system's own loader lists its libraries, as under ldd. */
#include "pmix/machine.h"
#include "pmix/probe/probe.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

extern const ElfW(Ehdr) __ehdr_start; // NOLINT: the linker's name for this program's own header

static const char *const WATCHED_LIBRARIES[] = {
    "libmpi", "libopen-rte.", "libopen-pal.", "libpmix.", "libcuda.", "libcudart.", "libnccl.",
};

/* Beside an interpreter's bin folder: a wheel's copy first, then conda's. */
static const char *const PYTHON_NCCL[] = {
    "/../lib/python3*/site-packages/nvidia/nccl/lib/libnccl.so.2",
    "/../local/lib/python3*/dist-packages/nvidia/nccl/lib/libnccl.so.2",
    "/../conda-meta/../lib/libnccl.so.2",
};

static const char *own_loader(void)
{
    Dl_info loader;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands over an address as a number
    return dladdr((void *)getauxval(AT_BASE), &loader) ? loader.dli_fname : "";
}

/* A program that brings its own loader (Nix, EESSI) searches where ours does not. */
static bool uses_own_loader(int fd, const ElfW(Ehdr) * header)
{
    ElfW(Phdr) segment;
    char loader[PATH_MAX] = "";
    for (size_t i = 0; i < header->e_phnum; i++)
        if (pread(fd, &segment, sizeof segment, (off_t)(header->e_phoff + i * sizeof segment)) ==
                sizeof segment &&
            segment.p_type == PT_INTERP)
            return pread(fd, loader, sizeof loader - 1, (off_t)segment.p_offset) > 0 &&
                   strcmp(loader, own_loader()) == 0;
    return false;
}

static long format_of(const char *path)
{
    ElfW(Ehdr) header = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool elf = read(fd, &header, sizeof header) == sizeof header &&
               memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    bool foreign = elf && header.e_ident[EI_CLASS] == __ehdr_start.e_ident[EI_CLASS] &&
                   header.e_machine != __ehdr_start.e_machine;
    bool dynamic = elf && !foreign && uses_own_loader(fd, &header);
    close(fd);
    if (elf)
        return foreign ? FORMAT_FOREIGN : dynamic ? FORMAT_DYNAMIC : FORMAT_OTHER;
    const char *line = first_line("%s", path);
    if (!text_after(line, "#!"))
        return FORMAT_OTHER;
    return strstr(line, "python") ? FORMAT_PYTHON : FORMAT_SCRIPT;
}

/* "\tlibm.so.6 => /lib/libm.so.6 (0x...)" or "\tlibm.so.6 => not found". One that was found in the
 * working directory is just "\tlibm.so.6 (0x...)". */
static void note_library(FILE *out, long program, char *line, JobLibraries *libraries)
{
    char *name = line + strspn(line, "\t ");
    char *arrow = strstr(name, " => ");
    char *path = arrow ? arrow + strlen(" => ") : name;
    char *address = strstr(path, " (0x");
    if (!arrow && !address)
        return;
    *(address ? address : path) = '\0';
    if (arrow)
        *arrow = '\0';
    bool watched = *path == '\0';
    for (size_t i = 0; i < COUNT_OF(WATCHED_LIBRARIES); i++)
        watched = watched || text_after(name, WATCHED_LIBRARIES[i]);
    if (watched)
        RECORD(out, Library, .program = program, .name = name, .path = path);
    if (text_after(name, "libcuda.") && *path)
        snprintf(libraries->cuda, PATH_MAX, "%s", path);
    if (text_after(name, "libnccl.") && *path) {
        snprintf(libraries->nccl, PATH_MAX, "%s", path);
        libraries->nccl_linked = true;
    }
}

static void sense_libraries(FILE *out, long program, const char *path, JobLibraries *libraries)
{
    char real[PATH_MAX]; /* $ORIGIN is the folder of the file itself, not of a link to it */
    int ends[2];
    if (!realpath(path, real) || pipe2(ends, O_CLOEXEC) != 0)
        return;
    pid_t pid = fork();
    if (pid == 0) {
        dup2(ends[1], STDOUT_FILENO);
        setenv("LD_TRACE_LOADED_OBJECTS", "1", true);
        execl(own_loader(), own_loader(), real, NULL);
        _exit(1);
    }
    close(ends[1]);
    FILE *listing = fdopen(ends[0], "r");
    for (char line[2 * PATH_MAX]; fgets(line, sizeof line, listing);)
        note_library(out, program, line, libraries);
    fclose(listing);
    waitpid(pid, NULL, 0);
}

static void find_python_nccl(char *interpreter, JobLibraries *libraries)
{
    const char *bin = dirname(interpreter);
    for (size_t i = 0; i < COUNT_OF(PYTHON_NCCL) && !*libraries->nccl; i++) {
        char pattern[2 * PATH_MAX];
        glob_t found;
        snprintf(pattern, sizeof pattern, "%s%s", bin, PYTHON_NCCL[i]);
        if (glob(pattern, 0, NULL, &found) != 0)
            continue;
        if (!realpath(found.gl_pathv[0], libraries->nccl))
            libraries->nccl[0] = '\0';
        globfree(&found);
    }
}

static ProgramFact find_program(const Question *question, char path[PATH_MAX])
{
    if (*question->folder && chdir(question->folder) != 0)
        return (ProgramFact){.status = PROGRAM_NO_FOLDER, .path = question->folder};
    if (!machine_find_program(question->name, question->search_path, path))
        return (ProgramFact){.status = *path ? PROGRAM_NOT_EXECUTABLE : PROGRAM_MISSING,
                             .path = *path ? path : question->name};
    if (*question->script && access(question->script, R_OK) != 0)
        return (ProgramFact){.status = PROGRAM_NO_FILE, .path = question->script};
    return (ProgramFact){PROGRAM_FOUND, path, format_of(path)};
}

void sense_program(FILE *out, long index, const Question *question, JobLibraries *libraries)
{
    char path[PATH_MAX];
    int start = open(".", O_PATH | O_CLOEXEC);
    ProgramFact program = find_program(question, path);
    record_write(out, FACT_Program, &program);
    if (program.format == FORMAT_DYNAMIC)
        sense_libraries(out, index, path, libraries);
    if (program.status == PROGRAM_FOUND &&
        (program.format == FORMAT_PYTHON || text_after(strrchr(path, '/'), "/python")))
        find_python_nccl(path, libraries);
    if (fchdir(start) != 0)
        perror("gpirun-probe: cannot return to the working directory");
    close(start);
}
