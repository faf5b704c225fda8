/* One entry of GCC's optimization record, and what it takes to read it as GCC's text would say it.
 */
#pragma once

#include "ccff/read/gcc_verdicts.h"

/* The strings are buffers, used again for the next entry; empty if not given. */
typedef struct {
    HlKind kind;     /* of a scope or a note: HL_KIND_ANALYSIS */
    unsigned depth;  /* how many scopes are around it */
    bool vectorizer; /* the loop vectorizer wrote it */
    uint32_t line, column;
    GString *file, *message, *symbol;
    GString *declaration; /* of the outermost function of the inlining chain */
} HlGccEntry;

typedef struct {
    HlGccVerdicts *verdicts;
    HlGccMessage reason; /* held for the failure that follows it; no text if none */
    bool unexplained;    /* the latest message was a failure with no reason before it */
    bool wordless;       /* the latest entry was a failure whose words are lost */
} HlGccRecord;

/* Takes entries as they end, so a scope comes after its children. May change `entry->message`. */
void hl_gcc_record_add(HlGccRecord *record, const HlGccEntry *entry);

/* Adds what is pending, and ends the verdicts. */
void hl_gcc_record_end(HlGccRecord *record);
