#include "ccff/read/ccff_document.h"

const char *const hl_ccff_languages[] = {
    [HL_LANGUAGE_UNKNOWN] = "",
    [HL_LANGUAGE_C] = "C",
    [HL_LANGUAGE_CXX] = "C++",
    [HL_LANGUAGE_FORTRAN] = "Fortran",
    NULL,
};
