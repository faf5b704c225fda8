/* A position in one of this machine's files. */
#pragma once

#include "ccff/path/resolver.h"

typedef struct {
    const HlFile *file; /* NULL if not known */
    uint32_t line, column;
} HlSite;

/* The file of a loop whose feedback names none. Writers treat it as null. */
extern const HlFile hl_unknown_file;

/* By file name, line and column. */
int hl_site_compare(const HlSite *a, const HlSite *b);

/* A new list of a set's HlFiles, by name. NULL, which the set may hold, is left out. */
GPtrArray *hl_files_sorted(GHashTable *set);
