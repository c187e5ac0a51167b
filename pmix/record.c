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
    size_t size;
    Field fields[MAX_FIELDS + 1];
} Layout;

// clang-format off
#define FIELD(Name, field) \
    {_Generic((Name##Fact){0}.field, long: FIELD_NUMBER, const char *: FIELD_TEXT), \
     offsetof(Name##Fact, field)}
#define LAYOUT(Name, ...) [FACT_##Name] = {#Name, sizeof(Name##Fact), {__VA_ARGS__}}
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

static bool parse_text(char *text, bool may_be_escaped, const char **value)
{
    *value = text;
    char *to = may_be_escaped ? strchr(text, '%') : NULL;
    if (!to)
        return true;
    for (const char *from = to; *from; from++) {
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

static bool parse_number(const char *text, long *value)
{
    /* Most are one digit, for which strtol() takes ten times as long. */
    if (isdigit((unsigned char)text[0]) && !text[1]) {
        *value = *text - '0';
        return true;
    }
    char *end;
    *value = strtol(text, &end, 10);
    return *text && !*end;
}

char *record_cut(char **rest, char separator)
{
    char *piece = *rest;
    *rest = piece ? strchr(piece, separator) : NULL;
    if (*rest)
        *(*rest)++ = '\0';
    return piece;
}

bool record_parse(char *line, FactKind *kind, AnyFact *fact)
{
    bool has_escapes = strchr(line, '%');
    const char *name = record_cut(&line, '\t');
    for (*kind = 0; *LAYOUTS[*kind].name != *name || strcmp(LAYOUTS[*kind].name, name) != 0;)
        if (++*kind == FACT_KINDS)
            return false;
    for (const Field *field = LAYOUTS[*kind].fields; field->type != FIELD_END; field++) {
        void *value = (char *)fact + field->offset;
        char *text = record_cut(&line, '\t');
        if (!text || !(field->type == FIELD_TEXT ? parse_text(text, has_escapes, value)
                                                 : parse_number(text, value)))
            return false;
    }
    return line == NULL;
}
