#include "pmix/record.h"

#include <ctype.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FIELDS = 13 };

typedef struct {
    enum { FIELD_END, FIELD_TEXT, FIELD_NUMBER } type;
    size_t offset;
} Field;

typedef struct {
    const char *name;
    size_t name_length;
    size_t size;
    Field fields[MAX_FIELDS + 1];
} Layout;

// clang-format off
#define FIELD(Name, field) \
    {_Generic((Name##Fact){0}.field, long: FIELD_NUMBER, const char *: FIELD_TEXT), \
     offsetof(Name##Fact, field)}
#define LAYOUT(Name, ...) \
    [FACT_##Name] = {#Name, sizeof #Name - 1, sizeof(Name##Fact), {__VA_ARGS__}}
// clang-format on

static const Layout LAYOUTS[FACT_KINDS] = {
    LAYOUT(Host, FIELD(Host, name), FIELD(Host, machine), FIELD(Host, folder), FIELD(Host, tools),
           FIELD(Host, is_home), FIELD(Host, has_copy), FIELD(Host, shm_free), FIELD(Host, memlock),
           FIELD(Host, mps), FIELD(Host, verbs), FIELD(Host, peermem), FIELD(Host, memoryless_numa),
           FIELD(Host, kernel_driver)),
    LAYOUT(Variable, FIELD(Variable, name), FIELD(Variable, value), FIELD(Variable, file)),
    LAYOUT(Silence, FIELD(Silence, sensor), FIELD(Silence, outcome)),
    LAYOUT(Cpu, FIELD(Cpu, cores), FIELD(Cpu, objects), FIELD(Cpu, threads_per_core)),
    LAYOUT(Cuda, FIELD(Cuda, path), FIELD(Cuda, status), FIELD(Cuda, version)),
    LAYOUT(Device, FIELD(Device, uuid)),
    LAYOUT(Nvml, FIELD(Nvml, path), FIELD(Nvml, status)),
    LAYOUT(Gpu, FIELD(Gpu, index), FIELD(Gpu, status), FIELD(Gpu, uuid), FIELD(Gpu, model),
           FIELD(Gpu, memory), FIELD(Gpu, compute_mode), FIELD(Gpu, mig),
           FIELD(Gpu, uncorrected_errors), FIELD(Gpu, fabric_ready), FIELD(Gpu, near_cpus),
           FIELD(Gpu, iommu)),
    LAYOUT(Mig, FIELD(Mig, gpu), FIELD(Mig, uuid)),
    LAYOUT(Process, FIELD(Process, gpu), FIELD(Process, pid), FIELD(Process, user),
           FIELD(Process, command), FIELD(Process, memory)),
    LAYOUT(Interface, FIELD(Interface, name), FIELD(Interface, address), FIELD(Interface, subnet),
           FIELD(Interface, physical), FIELD(Interface, speed)),
    LAYOUT(Reach, FIELD(Reach, address), FIELD(Reach, outcome)),
    LAYOUT(Port, FIELD(Port, port), FIELD(Port, spare)),
    LAYOUT(Name, FIELD(Name, name), FIELD(Name, outcome)),
    LAYOUT(Rdma, FIELD(Rdma, device), FIELD(Rdma, port), FIELD(Rdma, active), FIELD(Rdma, ethernet),
           FIELD(Rdma, gid_valid)),
    LAYOUT(Program, FIELD(Program, status), FIELD(Program, path), FIELD(Program, format)),
    LAYOUT(Library, FIELD(Library, program), FIELD(Library, name), FIELD(Library, path)),
    LAYOUT(Nccl, FIELD(Nccl, path), FIELD(Nccl, version), FIELD(Nccl, linked)),
    LAYOUT(Stub, FIELD(Stub, path)),
};

size_t record_size(FactKind kind)
{
    return LAYOUTS[kind].size;
}

static void write_text(FILE *out, const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; c && *c; c++) {
        if (*c < ' ' || *c == '%')
            fprintf(out, "%%%02X", *c);
        else
            fputc(*c, out);
    }
}

void record_write(FILE *out, FactKind kind, const void *fact)
{
    fputs(LAYOUTS[kind].name, out);
    for (const Field *field = LAYOUTS[kind].fields; field->type != FIELD_END; field++) {
        const void *value = (const char *)fact + field->offset;
        fputc('\t', out);
        if (field->type == FIELD_TEXT)
            write_text(out, *(const char *const *)value);
        else
            fprintf(out, "%ld", *(const long *)value);
    }
    fputc('\n', out);
}

static bool unescape(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        if (*from != '%') {
            *to++ = *from;
            continue;
        }
        if (!isxdigit((unsigned char)from[1]) || !isxdigit((unsigned char)from[2]))
            return false;
        *to++ = (char)strtol((char[]){from[1], from[2], '\0'}, NULL, 16);
        from += 2;
    }
    *to = '\0';
    return true;
}

/* Returns the end of the number, or NULL. strtol() is too slow for a large survey. */
static char *read_number(char *text, long *value)
{
    bool is_negative = *text == '-';
    char *end = text + is_negative;
    unsigned long size = 0;
    for (; *end >= '0' && *end <= '9'; end++)
        size = size * 10 + (unsigned long)(*end - '0');
    *value = (long)(is_negative ? -size : size);
    return end > text + is_negative ? end : NULL;
}

/* Returns the end of the name, or NULL. */
static char *read_kind(char *line, FactKind *kind)
{
    for (*kind = 0; *kind < FACT_KINDS; ++*kind) {
        const Layout *layout = &LAYOUTS[*kind];
        if (*layout->name == *line && strncmp(line, layout->name, layout->name_length) == 0 &&
            line[layout->name_length] == '\t')
            return line + layout->name_length;
    }
    return NULL;
}

static bool unescape_fields(const Field *field, AnyFact *fact)
{
    for (; field->type != FIELD_END; field++)
        if (field->type == FIELD_TEXT && !unescape(*(char **)((char *)fact + field->offset)))
            return false;
    return true;
}

bool record_parse(char *line, FactKind *kind, AnyFact *fact)
{
    bool has_escapes = strchr(line, '%');
    char *end = read_kind(line, kind);
    if (!end)
        return false;
    for (const Field *field = LAYOUTS[*kind].fields; field->type != FIELD_END; field++) {
        void *value = (char *)fact + field->offset;
        if (!end || *end != '\t')
            return false;
        *end++ = '\0';
        end = field->type == FIELD_TEXT ? strchrnul(*(char **)value = end, '\t')
                                        : read_number(end, value);
    }
    return end && !*end && (!has_escapes || unescape_fields(LAYOUTS[*kind].fields, fact));
}
