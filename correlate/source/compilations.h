/* The compilation of each source file of a program. */
#pragma once

#include "correlate/source/scan/compilation.h"

typedef struct HlCompilations {
    HlHeaders *headers;
    GPtrArray *list; /* owns each HlCompilation with its types; the first is for any other file */
    GHashTable *by_path; /* an interned real path to its HlCompilation; a header has a unit's */
    GHashTable *code_lines;
    GPtrArray *fortran_files;
    GPtrArray *module_types; /* owns each HlDebugTypes */
} HlCompilations;

HlCompilations *hl_compilations_new(HlHeaders *headers);
void hl_compilations_free(HlCompilations *all);

/* A new one for a unit's main file. */
HlCompilation *hl_compilations_add(HlCompilations *all, const char *main_file);

const HlCompilation *hl_compilations_of(const HlCompilations *all, const char *path);
