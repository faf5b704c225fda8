/* Turning the symbols and addresses of a text profile back into places in binaries. */
#pragma once

#include "correlate/profile/named.h"

typedef struct HlSymbolizer HlSymbolizer;

HlSymbolizer *hl_symbolizer_new(HlProfile *profile);
void hl_symbolizer_free(HlSymbolizer *symbolizer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlSymbolizer, hl_symbolizer_free)

typedef struct {
    uint64_t value;
    bool is_linked; /* as the ELF file numbers it; else only its place in a page is known */
    bool has_offset;
    uint64_t offset; /* from the start of the function */
} HlAddressClue;

/* A place in the binary at `named->module`, if that has a function of this name which holds exactly
 * one address that fits the clue. Otherwise the named place. */
HlFrameAt hl_symbolizer_place(HlSymbolizer *symbolizer, const HlNamed *named, HlAddressClue clue);
