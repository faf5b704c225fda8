/* The functions and variables of the symbol table, or of the dynamic one in a stripped file. */
#pragma once

#include "correlate/binary/image.h"

typedef struct HlSymbol {
    const char *name; /* not interned; may end in a version */
    HlRange range;
    unsigned index; /* in its list */
    unsigned binding;
    unsigned file;                 /* which source file a local symbol is from; 0 for others */
    struct HlSymbol *cold, *whole; /* between a function and its `.cold` part */
} HlSymbol;

typedef struct {
    GPtrArray *functions, *variables; /* each HlSymbol by address; one of each set of aliases */
    HlRangeMap *function_at, *variable_at;
} HlSymbols;

HlSymbols *hl_symbols_read(const HlElfImage *image);
void hl_symbols_free(HlSymbols *symbols);

/* The name of the function that starts exactly there, or NULL. */
const char *hl_symbols_entry(const HlSymbols *symbols, uint64_t address);

/* One entry of a table, with st_value as an address. Returns its name; NULL past the last. */
const char *hl_symbol_entry_read(const HlElfImage *image, const HlSection *table, size_t index,
                                 GElf_Sym *entry);

/* Interned, without "@VERSION". NULL stays NULL. */
const char *hl_symbol_unversioned(const char *name);
