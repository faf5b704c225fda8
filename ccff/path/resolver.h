/* Finding the file on this machine that a recorded path stands for. */
#pragma once

#include "ccff/base/base.h"

/* Every spelling of a file resolves to the same HlFile. */
typedef struct {
    const char *name;      /* to show: relative to the source root if it was found under one */
    const char *local;     /* its real path here; NULL if it was not found */
    const char *recorded;  /* the first spelling seen, normalized */
    GPtrArray *candidates; /* names of equally good matches; NULL unless it is ambiguous */
    GPtrArray *tried;      /* the places tried, as text; NULL if it was found */
    const char *rival;     /* another recorded path that fits the same file here; else NULL */
    bool is_system;
    bool is_library; /* that, or of a template library that was copied into the project */
} HlFile;

typedef struct HlResolver HlResolver;

/* `roots` are existing directories, and `maps` are "FROM=TO". Both end with NULL. */
HlResolver *hl_resolver_new(const char *const *roots, const char *const *maps);
void hl_resolver_free(HlResolver *resolver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlResolver, hl_resolver_free)

/* For relative paths that come without a directory, tell it beforehand of the files that the
 * debug info says were compiled, and of the directories that feedback was found in. */
void hl_resolver_add_unit(HlResolver *resolver, const HlPlace *source);
void hl_resolver_add_log_dir(HlResolver *resolver, const char *dir);

/* Who recorded a path. Two paths from one witness are two files, while a log and the debug info
 * may have different paths for one. */
typedef enum {
    HL_WITNESS_DEBUG_INFO = 1,
    HL_WITNESS_FEEDBACK = 2,
} HlWitness;

/* Tells it beforehand of a place that may be looked up; touches no disk. Among such places and
 * the units, results do not depend on the order of look-ups. Any other place is given a file by
 * its tail only if no rival has it. */
void hl_resolver_expect(HlResolver *resolver, const HlPlace *place, HlWitness witness);

/* NULL only for a place without a file. The resolver owns the result. */
const HlFile *hl_resolve(HlResolver *resolver, const HlPlace *place);

/* Visits the files under the source roots, in a stable order. `local` is absolute, and lasts as
 * long as the resolver. The first call reads the whole tree. */
void hl_resolver_each_file(HlResolver *resolver, void (*visit)(const char *local, void *data),
                           void *data);

/* The source roots, for a message. */
const char *hl_resolver_roots(const HlResolver *resolver);
