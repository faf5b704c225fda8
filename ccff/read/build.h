/* One compile or link, as a CCFF XML document and a block of the section hold it. */
#pragma once

#include "ccff/read/remark.h"

typedef struct {
    const char *path; /* as the debug info spells it; if relative, to the build's `source.dir` */
    const char *hash; /* from hl_source_hash */
} HlSourceHash;

/* Strings are interned, and NULL where they are not known. */
typedef struct {
    HlPlace source; /* the main file and the working directory, as the debug info spells them. For a
                       link, or for feedback on many files, `file` is NULL */
    HlCompiler compiler;
    HlLanguage language;
    bool is_link;
    GPtrArray *command; /* the user's words, from the compiler on; may be empty */
    bool is_partial;    /* words were withheld from it, so it must not be run */
    const char *key;    /* under which the building machine keeps the whole command */
    bool is_mapped;     /* a prefix map hides the true directory */
    const char *output; /* the object or program, as the command names it */
    GArray *hashes;     /* HlSourceHash: the main file, and the headers that matter */
    HlRemarks *remarks;
} HlBuild;

HlBuild *hl_build_new(void);
void hl_build_free(HlBuild *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlBuild, hl_build_free)

/* The SHA-256, in hex, of a file's text with CRLF as LF and without a byte-order mark, so that a
 * checkout on another system agrees. NULL unless it is a regular file within HL_MAX_SOURCE. */
const char *hl_source_hash(const char *path);
