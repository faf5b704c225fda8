/* A copy-on-write view of the file system. A path is copied into a scratch directory before its
 * first change, and is found there from then on. Functions that return an int give 0 or an errno.
 */
#pragma once

#include <sys/types.h>

#include "ccff/base/base.h"

typedef struct HlFileLayer HlFileLayer;

/* Makes `dir`, which must be a real path. Freeing the layer removes it. */
HlFileLayer *hl_file_layer_new(const char *dir);
void hl_file_layer_free(HlFileLayer *layer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlFileLayer, hl_file_layer_free)

/* Shows a copy of `file` at `path`. That does not count as a change. */
int hl_file_layer_substitute(HlFileLayer *layer, const char *path, const char *file);

/* Whether a substitute was opened or executed. */
bool hl_file_layer_used_substitute(const HlFileLayer *layer);

typedef enum {
    HL_ACCESS_INSPECT,
    HL_ACCESS_ENTER, /* as the working directory */
    HL_ACCESS_READ,
    HL_ACCESS_WRITE,     /* to a file that must be there */
    HL_ACCESS_UPDATE,    /* to a file that is made if need be */
    HL_ACCESS_OVERWRITE, /* the same, and it is emptied */
    HL_ACCESS_ATTRIBUTES,
    HL_ACCESS_CREATE,
    HL_ACCESS_UNLINK,
    HL_ACCESS_RMDIR,
    HL_ACCESS_MOVE,
    HL_ACCESS_REPLACE, /* by what is moved there */
} HlFileAccess;

/* Makes an absolute path ready for an access by `thread`, with or without following a last symbolic
 * link. `*actual` is the path to use in its place, or NULL if it may be used as it is. */
int hl_file_layer_prepare(HlFileLayer *layer, pid_t thread, const char *path, bool follow,
                          HlFileAccess access, char **actual);

/* The path that an actual one stands for: a tail of it, or all of it if it is not in the layer. */
const char *hl_file_layer_apparent(const HlFileLayer *layer, const char *actual);

/* Visits what was made, changed or removed, in the order of first change. `actual` is NULL for what
 * was removed. */
void hl_file_layer_each_change(const HlFileLayer *layer,
                               void (*visit)(const char *path, const char *actual, void *data),
                               void *data);

/* The errno of the first copy that found no room, or 0. */
int hl_file_layer_shortage(const HlFileLayer *layer);
