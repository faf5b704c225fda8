/* Where code comes from: its unit, its function, and the calls through which it was inlined. */
#pragma once

#include "ccff/base/vocabulary.h"

/* A translation unit. */
typedef struct {
    HlPlace source;       /* its main file, and the compilation directory */
    const char *producer; /* DW_AT_producer, with the flags where the compiler records them */
    HlCompiler compiler;
    HlLanguage language;
    unsigned machine; /* from <elf.h> */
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

/* The function that a scope was inlined into, or the scope itself. NULL for NULL. */
static inline const HlScope *hl_scope_function(const HlScope *scope)
{
    while (scope && scope->caller)
        scope = scope->caller;
    return scope;
}

/* Where code is in `scope`: at its own place, or at that of an inlined call. Zero if it is not. */
static inline HlPlace hl_place_in(HlLocation location, const HlScope *scope)
{
    for (; location.scope && location.scope != scope; location.scope = location.scope->caller)
        location.place = location.scope->call;
    return location.scope ? location.place : (HlPlace){0};
}
