/* Whether a binary is the one that a module of a profile was. */
#pragma once

#include "correlate/binary/binary.h"
#include "correlate/profile/profile.h"

/* NULL if it is, as far as can be told; else a clause that says what differs. Interned. */
const char *hl_build_difference(const HlBinary *binary, const HlModule *module);
