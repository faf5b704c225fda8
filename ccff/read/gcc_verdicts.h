/* Turns GCC's messages, from text or from a record, into remarks: each loop's verdict with its
 * reasons, and without the vectorizer's chatter. */
#pragma once

#include "ccff/read/remark.h"

typedef struct {
    HlKind kind;
    HlPlace place;                 /* interned */
    const char *text;              /* one line, not indented; empty where a record lost the words */
    bool internal;                 /* said inside an analysis, so shown only by -internals */
    const char *function, *symbol; /* interned, or NULL */
} HlGccMessage;

typedef struct HlGccVerdicts HlGccVerdicts;

HlGccVerdicts *hl_gcc_verdicts_new(HlRemarks *remarks);

/* Takes messages in the order of GCC's text, where a failure comes just before its reason. */
void hl_gcc_verdicts_add(HlGccVerdicts *verdicts, const HlGccMessage *message);

/* Adds what is pending, and frees `verdicts`. */
void hl_gcc_verdicts_end(HlGccVerdicts *verdicts);
