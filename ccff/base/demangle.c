#include "ccff/base/demangle.h"

#include <libiberty/demangle.h>

#include "ccff/base/pattern.h"

enum {
    /* libiberty works on the stack, and by itself refuses names past 1 KiB, which expression
     * templates exceed. */
    MAX_MANGLED = 8 << 10
};

static const char *demangle_cxx_or_rust(const char *symbol)
{
    const int unlimited = strlen(symbol) <= MAX_MANGLED ? DMGL_NO_RECURSE_LIMIT : 0;
    char *demangled = cplus_demangle(symbol, DMGL_ANSI | DMGL_AUTO | unlimited);
    const char *name = hl_intern(demangled);
    free(demangled);
    return name;
}

const char *hl_demangle(const char *symbol)
{
    /* gfortran's __module_MOD_name, and Flang's _Q with a capital before each scope. */
    static HlPattern fortran = {.source =
                                    "^(?:__.*?_MOD_|_Q(?:[MSF][a-z0-9_$]*)*P(?=[a-z]))([^.@]+)"};
    if (!symbol || !*symbol)
        return hl_intern(symbol);
    if (g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R")) {
        const char *name = demangle_cxx_or_rust(symbol);
        if (name)
            return name;
    }
    HlMatch match;
    if (*symbol == '_' && hl_match_string(&fortran, symbol, &match))
        return hl_span_intern(match.group[1]);
    /* A leading dot is part of the name, as in Clang's ".omp_outlined.". */
    return hl_intern_len(symbol, *symbol == '.' ? strlen(symbol) : strcspn(symbol, ".@"));
}
