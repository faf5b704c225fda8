#pragma once

#include "ccff/base/base.h"

/* The name in a function's declaration as a compiler prints it, spelled as hl_demangle would:
 * "public: int __cdecl A<int>::f(int) const" gives "A<int>::f". A bare name stays. Interned. */
const char *hl_signature_name(const char *signature);
