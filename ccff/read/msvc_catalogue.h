/* The reason codes of MSVC's vectorizer and parallelizer. */
#pragma once

#include "ccff/base/vocabulary.h"

typedef struct {
    uint32_t code;
    HlCauses suggests;
    const char *meaning;
} HlMsvcReason;

/* NULL for a code that is not known. */
const HlMsvcReason *hl_msvc_reason(uint32_t code);
