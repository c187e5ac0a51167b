/* One INI file, read into checked sections. config.h decides which of them apply. */
#pragma once

#include "config/settings.h"

typedef enum {
    ENTRY_SETTING,
    ENTRY_ENV,
    ENTRY_MCA,
    ENTRY_HOST, /* slots, gpus, exclude-gpus or drained */
} EntryKind;

typedef struct {
    EntryKind kind;
    const char *name;
    const char *value;
    const char *origin; /* file:line, a variable or a flag */
} Entry;

typedef enum {
    SECTION_DEFAULTS,
    SECTION_ENV,
    SECTION_MCA,
    SECTION_HOST,
    SECTION_PROGRAM,
    SECTION_PROFILE,
} SectionKind;

typedef struct {
    SectionKind kind;
    const char *pattern;    /* what follows the kind in the header */
    GHashTable *host_names; /* [host]: its pattern's plain names, ranges expanded */
    GPtrArray *host_globs;  /* [host]: those with * or ? */
    GPtrArray *entries;
} Section;

/* Appends the file's sections. Errors read "file:line: cause". */
bool ini_read(const char *path, GPtrArray *sections, GError **error);
/* The key of such an entry in any section but [env] and [mca]: "env.NAME" for a variable. */
const char *ini_key(EntryKind kind, const char *name);
