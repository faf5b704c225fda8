/* An ELF file with its symbols and debug info. Everything is read on first use, and every pointer
 * that a call returns lasts as long as the binary. One thread at a time. */
#pragma once

#include "ccff/base/vocabulary.h"

typedef struct HlBinary HlBinary;

/* A translation unit. */
typedef struct {
    HlPlace source;       /* its main file, and the compilation directory */
    const char *producer; /* DW_AT_producer, with the flags where the compiler records them */
    HlCompiler compiler;
    HlLanguage language;
} HlUnit;

/* A function, or one inlined copy of a function. There is one HlScope for each. */
typedef struct HlScope {
    const struct HlScope *caller; /* the scope that it was inlined into; NULL if it is not a copy */
    const char *name;             /* as hl_demangle spells it; never NULL */
    const char *symbol;           /* as the linker spells it; NULL if not known */
    HlPlace declared;
    HlPlace call;       /* in `caller` */
    const HlUnit *unit; /* NULL for a function known from the symbol table alone */
} HlScope;

typedef struct {
    const HlScope *scope; /* innermost; NULL where neither debug info nor a symbol covers it */
    HlPlace place;        /* in that scope. The line may be 0 although the file is known */
} HlLocation;

typedef struct {
    uint64_t start, end;
} HlRange;

HlBinary *hl_binary_open(const char *path, GError **error);
void hl_binary_close(HlBinary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlBinary, hl_binary_close)

const char *hl_binary_path(const HlBinary *binary);

/* In lower-case hex and interned; NULL if it has none. */
const char *hl_binary_build_id(const HlBinary *binary);
bool hl_binary_has_debug_info(HlBinary *binary);

/* Turns a file offset into the address that symbols and debug info use. */
bool hl_binary_address(const HlBinary *binary, uint64_t offset, uint64_t *address);

HlLocation hl_binary_locate(HlBinary *binary, uint64_t address);

/* Each HlUnit. */
const GPtrArray *hl_binary_units(HlBinary *binary);

/* Each HlScope of a unit that is a function with code. */
const GPtrArray *hl_binary_functions(HlBinary *binary, const HlUnit *unit);

/* The HlRanges of a function's code, the one with its entry first; a `.cold` part is another. */
const GArray *hl_binary_ranges(HlBinary *binary, const HlScope *function);
