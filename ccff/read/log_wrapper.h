/* What CI services, editors and MSBuild put around each line of a build's output. */
#pragma once

#include "ccff/base/pattern.h"

/* Zero it before the first line. */
typedef struct {
    bool narrow_clock; /* one blank follows a bare time of day, not two */
} HlLogWrapper;

typedef struct {
    HlSpan text;             /* as the tool printed it, with its own indentation */
    uint32_t project;        /* MSBuild's number, or 0 */
    const char *project_dir; /* from MSBuild's suffix; interned, or NULL */
} HlLogLine;

/* `text` is NUL-terminated. The result's is too, unless a suffix was cut off. */
HlLogLine hl_log_unwrap(HlLogWrapper *wrapper, const char *text, size_t length);
