/* The lines that a unified diff changes, numbered as they are once it is applied. */
#pragma once

#include "correlate/model/loop.h"

typedef struct HlPatch HlPatch;

/* "-" is standard input. An empty file is a patch that touches nothing; any other text without a
 * diff is an error, whose message names the file. Diffs of one file apply one after the other. */
HlPatch *hl_patch_read(const char *path, GError **error);
void hl_patch_free(HlPatch *patch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlPatch, hl_patch_free)

/* Tells it beforehand of a file that its names may stand for. */
void hl_patch_offer_file(HlPatch *patch, const char *local);

/* Whether it adds one of the lines from `site` to `end_line`, which may be 0, or deletes a line
 * between them or a pragma just above them. */
bool hl_patch_edits(const HlPatch *patch, HlSite site, uint32_t end_line);

/* Whether it deletes what stood just above a line, which may be the one past the last. */
bool hl_patch_deletes_above(const HlPatch *patch, const HlFile *file, uint32_t line);

/* The names of the macros whose definitions it deletes in a file. The caller frees the array. */
GPtrArray *hl_patch_deleted_macros(const HlPatch *patch, const HlFile *file);

/* Whether it deletes a file with this base name, or renames it. */
bool hl_patch_removes_file(const HlPatch *patch, const char *base);

/* Whether it deletes a line of a file that ends a function, includes a file or is a pragma. */
bool hl_patch_deletes_declarations(const HlPatch *patch, const HlFile *file);

/* Whether it edits a makefile or the like, which may change any flag. */
bool hl_patch_changes_build(const HlPatch *patch);

/* Make it touch these lines of the file with this real path, and this loop. */
void hl_patch_add_lines(HlPatch *patch, const char *local, uint32_t first, uint32_t last);
void hl_patch_add_loop(HlPatch *patch, const HlLoop *loop);

/* Notes that it may affect these lines in a way that cannot be followed, and asks for that. */
void hl_patch_add_uncertain(HlPatch *patch, const char *local, uint32_t first, uint32_t last);
bool hl_patch_may_affect(const HlPatch *patch, HlSite site);

/* Whether it edits these lines, or one of them was added above. A NULL patch touches everything. */
bool hl_patch_touches(const HlPatch *patch, HlSite site, uint32_t end_line);

/* The same for a loop, from its first pragma to its end, and for its user's call. */
bool hl_patch_touches_loop(const HlPatch *patch, const HlLoop *loop);
