/* What an HlBinary is made of, for the files of this directory. */
#pragma once

#include "correlate/binary/scopes.h"

struct HlBinary {
    const char *path;
    HlElfImage *image;
    const char *debug_path; /* these two are NULL unless a separate debug file is used */
    HlElfImage *debug;
    HlElfImage *shared; /* dwz's multifile */
    bool skips_dwarf;
    /* Made on first use. */
    HlSymbols *symbols;
    HlImports *imports;
    HlUnits *units;
    HlScopes *scopes;
};

/* The image that the debug info comes from; code and relocations are always the binary's. */
static inline HlElfImage *hl_binary_debug_image(const HlBinary *binary)
{
    return binary->debug ?: binary->image;
}
