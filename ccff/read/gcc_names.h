/* Function names in GCC's messages. */
#pragma once

#include "ccff/read/remark.h"

/* "float k::f(T*) [with T = int]" or "f.isra.0" in the form that hl_demangle gives. Interned. */
const char *hl_gcc_function_name(const char *declaration, size_t length);

/* Interned. `caller` and `callee` are NULL where the message names none. */
typedef struct {
    const char *message; /* with plain names, and without call-graph numbers */
    const char *caller, *callee;
} HlGccCall;

HlGccCall hl_gcc_name_call(HlTopic topic, const char *text);
