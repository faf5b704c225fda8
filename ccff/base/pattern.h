/* Regular expressions over bytes, compiled on first use. Safe from any thread. */
#pragma once

#include "ccff/base/base.h"

/* Declare one as `static HlPattern name = {.source = "..."}`. */
typedef struct {
    const char *source;
    void *code;
} HlPattern;

enum {
    HL_MAX_GROUPS = 12
};

/* A part of the subject; `start` is NULL for a group that took no part. */
typedef struct {
    const char *start;
    size_t length;
} HlSpan;

typedef struct {
    HlSpan group[HL_MAX_GROUPS]; /* 0 is the whole match */
} HlMatch;

/* `match` may be NULL. */
bool hl_match(HlPattern *pattern, const char *text, size_t length, HlMatch *match);
bool hl_match_string(HlPattern *pattern, const char *text, HlMatch *match);

/* Interned; NULL for a group that took no part. */
const char *hl_span_intern(HlSpan span);

/* Its leading digits, or 0. Saturates. */
uint32_t hl_span_number(HlSpan span);
