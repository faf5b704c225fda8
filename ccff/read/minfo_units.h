/* Which file the -Minfo messages in a log are about, by its echoed commands and file headers. */
#pragma once

#include "ccff/base/base.h"

typedef struct HlMinfoUnits HlMinfoUnits;

HlMinfoUnits *hl_minfo_units_new(void);
void hl_minfo_units_free(HlMinfoUnits *units);

/* Takes a line that is no message. Returns whether it starts the compilation of a file. */
bool hl_minfo_units_read(HlMinfoUnits *units, const char *dir, const char *text, size_t length);

/* Says that messages follow, and returns their file: zero unless the log leaves no doubt. */
HlPlace hl_minfo_units_claim(HlMinfoUnits *units);
HlPlace hl_minfo_units_current(const HlMinfoUnits *units);

/* The paths that all commands named, one a line and interned; NULL if there are none. */
const char *hl_minfo_units_all(const HlMinfoUnits *units);
