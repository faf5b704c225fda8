/* What code reaches through the linker: GOT slots and PLT stubs. */
#pragma once

#include "correlate/binary/symbols.h"

typedef struct {
    const char *name; /* not interned; may end in a version */
    HlRange range;
    enum {
        HL_IMPORT_STUB,
        HL_IMPORT_FUNCTION, /* a slot */
        HL_IMPORT_VARIABLE, /* a slot */
        HL_IMPORT_UNTYPED,  /* a slot, or an object's undefined symbol */
    } kind;
} HlImport;

typedef struct HlImports HlImports;

/* For an object this also relocates the code in memory, with a made-up address for each
 * slot and undefined symbol. */
HlImports *hl_imports_read(const HlElfImage *image, const HlSymbols *symbols);
void hl_imports_free(HlImports *imports);

/* The one that covers an address, or NULL. */
const HlImport *hl_imports_find(const HlImports *imports, uint64_t address);

/* The slot that the six bytes at `code` jump through, or 0. The decoder in machine/x86/ has it. */
uint64_t hl_x86_stub_slot(const uint8_t *code, uint64_t address);
