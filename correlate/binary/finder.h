/* Finding a module's binary and its debug info. */
#pragma once

#include "correlate/binary/binary.h"

/* Finding a binary, and the files that hold its debug info. A file is used only if its build ID,
 * checksum or unit ID proves that it belongs. */

typedef struct {
    const char *const *dirs; /* ends with NULL; may be NULL */
    bool debuginfod;
} HlDebugPlaces;

typedef struct HlFinder HlFinder;

/* `given` has each HlBinary that is an input. Both arguments must outlast the finder. */
HlFinder *hl_finder_new(const HlDebugPlaces *places, const GPtrArray *given);
void hl_finder_free(HlFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlFinder, hl_finder_free)

/* Adds "PATH: WHAT" to a list of places tried, interned. */
void hl_tried(GPtrArray *tried, const char *path, const char *what);

/* A copy of a binary that is no longer where it was; the caller closes it. NULL if none. */
HlBinary *hl_finder_binary(HlFinder *finder, const char *build_id, GPtrArray *tried);

typedef enum {
    HL_WANT_DWARF,
    HL_WANT_NAMES,       /* DWARF only from a file that the user supplied, as reading it is slow */
    HL_WANT_LOCAL_NAMES, /* likewise, and not worth a download */
} HlDebugWant;

/* What a search left wanting. All text is interned, and NULL where it does not apply. */
typedef struct {
    const char *link;        /* the debug file that the binary names */
    const char *refused;     /* a file in a wanted one's place that is of another build */
    const char *unreadable;  /* a file or server that failed, with the reason */
    const char *lost_shared; /* the dwz multifile, without which the debug info is not used */
    const char *lost_split;  /* the first .dwo file that was not found */
    unsigned lost_splits;
    const char *package; /* the first .dwp file that was looked in */
} HlDebugGaps;

/* Joins a binary with its debug files. Call it before anything else reads the binary's symbols;
 * a second call does nothing. */
HlDebugGaps hl_finder_attach(HlFinder *finder, HlBinary *binary, const char *sampled_path,
                             HlDebugWant want, GPtrArray *tried);

/* The files under the user's debug directories, which are walked once and only when asked. */

typedef struct HlDebugDirIndex HlDebugDirIndex;

/* `dirs` ends with NULL, and must outlast the index. */
HlDebugDirIndex *hl_debug_dir_index_new(const char *const *dirs);
void hl_debug_dir_index_free(HlDebugDirIndex *dir_index);

/* Interned paths, possibly none. `build_id` is interned. */
const GPtrArray *hl_debug_dir_index_named(HlDebugDirIndex *dir_index, const char *base_name);
const GPtrArray *hl_debug_dir_index_built(HlDebugDirIndex *dir_index, const char *build_id);

/* `kind` is "debuginfo" or "executable". Returns the file's path in the client's cache, or NULL
 * and why in `fault`. Both are interned. */
const char *hl_debuginfod_fetch(const char *kind, const char *build_id, const char **fault);
