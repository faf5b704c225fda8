/* Function names in GCC's messages. */
#pragma once

#include "ccff/read/remark.h"

/* "float k::f(T*) [with T = int]" or "f.isra.0" in the form that hl_demangle gives. Interned. */
const char *hl_gcc_function_name(const char *declaration, size_t length);

/* Sets the callee of a remark that is about a call. A remark on inlining also gets a message with
 * plain names and, if it has none, its function. */
void hl_gcc_name_call(HlRemark *remark);
