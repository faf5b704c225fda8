#include "ccff/base/demangle.h"

#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

const char *hl_demangle(const char *symbol)
{
    if (!symbol || !*symbol)
        return hl_intern(symbol);
    if (g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R")) {
        char *demangled = cplus_demangle(symbol, DMGL_ANSI | DMGL_AUTO);
        const char *name = hl_intern(demangled);
        free(demangled);
        if (name)
            return name;
    }
    const char *module_end = g_str_has_prefix(symbol, "__") ? strstr(symbol, "_MOD_") : NULL;
    if (module_end && module_end[strlen("_MOD_")])
        symbol = module_end + strlen("_MOD_");
    /* A leading dot is part of the name, as in Clang's ".omp_outlined.". */
    return hl_intern_len(symbol, *symbol == '.' ? strlen(symbol) : strcspn(symbol, ".@"));
}
