/* What Intel's remarks mean. Their words change between releases; their numbers do not. */
#pragma once

#include "ccff/read/remark.h"

enum {
    HL_INTEL_VECTOR_LENGTH = 15305
};

/* Sets kind, topic, role, suggests, flags and callee, as for the main version of a loop. */
void hl_intel_classify(uint32_t number, const char *words, HlRemark *remark);

/* A routine's name as hl_demangle would give it. `file` tells its language and may be NULL. */
const char *hl_intel_name(const char *name, const char *file);
