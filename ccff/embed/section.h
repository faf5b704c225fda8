/* The .debug.ccff section: a block for each compile or link, which linkers join end to end. */
#pragma once

#include "ccff/base/problem.h"
#include "ccff/read/build.h"

/* A block that was found, and is not unpacked yet. */
typedef struct {
    const char *holder; /* the file or "archive(member)", for messages */
    const char *source; /* hl_path_join of its build's directory and file; "" without a file */
    GBytes *bytes;      /* all of it */
} HlPacked;

/* The same build always gives the same bytes. */
GBytes *hl_section_pack(HlBuild *build);

/* Whether the start of a file is that of an ELF or PE file, a COFF object, LLVM bitcode or an
 * archive. */
bool hl_section_recognize(const char *head, size_t size);

/* An array that owns the HlPacked put in it. */
GPtrArray *hl_packed_array_new(void);

/* Each HlPacked of such a file, or of all members of an archive; empty if it has none. A block that
 * is damaged or of a newer version becomes a problem, and the others are kept. The array owns its
 * elements. Here and in hl_section_add, an error leaves out the path. */
GPtrArray *hl_section_find(const char *path, HlProblems *problems, GError **error);

/* Whether a file is an ELF, PE or COFF file without any debug section. */
bool hl_section_is_stripped(const char *path);

/* NULL, with a problem, for a damaged block. */
HlBuild *hl_section_unpack(const HlPacked *packed, HlProblems *problems);

/* Adds each GBytes of `blocks` that the file does not have yet to its section. The file is replaced
 * atomically, and keeps its mode, its attributes, its build ID and all that is loaded. */
bool hl_section_add(const char *path, const GPtrArray *blocks, GError **error);
