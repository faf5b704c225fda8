#include "ccff/read/ccff_names.h"

const char *const hl_ccff_roles[] = {
    [HL_ROLE_NOTE] = "note",
    [HL_ROLE_VECTORIZED] = "vectorized",
    [HL_ROLE_NOT_VECTORIZED] = "not-vectorized",
    [HL_ROLE_REASON] = "reason",
    NULL,
};

const char *const hl_ccff_flags[] = {"versioned", "in-order", "first-attempt", "forced", NULL};

const char *const hl_ccff_languages[] = {
    [HL_LANGUAGE_UNKNOWN] = "",
    [HL_LANGUAGE_C] = "C",
    [HL_LANGUAGE_CXX] = "C++",
    [HL_LANGUAGE_FORTRAN] = "Fortran",
    NULL,
};

int hl_ccff_find(const char *const *names, const char *name)
{
    for (int i = 0; name && names[i]; i++)
        if (g_ascii_strcasecmp(names[i], name) == 0)
            return i;
    return -1;
}
