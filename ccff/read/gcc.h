/* What the readers of GCC's text and records share. */
#pragma once

#include "ccff/base/pattern.h"
#include "ccff/base/vocabulary.h"
#include "ccff/read/remark.h"

/* What GCC's messages mean. The wordings are those of GCC 4.8 to 15. */

/* The part that a message plays in the analysis of a loop. */
typedef enum {
    HL_GCC_UNKNOWN,
    HL_GCC_PLAIN,       /* none */
    HL_GCC_ANALYSIS,    /* a new loop is looked at */
    HL_GCC_REASON,      /* what stands in the way */
    HL_GCC_SUMMARY,     /* ends a failed attempt, at the loop's place, right after its reason */
    HL_GCC_FATAL,       /* a reason that ends an attempt with no summary */
    HL_GCC_ATTEMPT_END, /* ends a failed attempt, and says nothing about why */
    HL_GCC_RESTART,     /* may stand between a reason and its summary */
    HL_GCC_IN_ORDER,
    HL_GCC_FAILED,
    HL_GCC_INSIDE_VECTORIZED, /* takes that failure back: the loop went with the one around it */
    HL_GCC_VECTORIZED,        /* a loop, or its epilogue; group 1 is the width in bytes */
    HL_GCC_EPILOGUE,
    HL_GCC_VERSIONED_FOR_ALIASING,
    HL_GCC_VERSIONED_FOR_ALIGNMENT,
} HlGccPart;

typedef struct {
    HlPattern pattern;
    HlGccPart part;
    HlTopic topic;
    HlCauses suggests;
} HlGccWording;

/* The entry for a message without its indentation. Never NULL. `match` may be NULL. */
const HlGccWording *hl_gcc_wording(HlKind kind, const char *text, HlMatch *match);

/* Whether `line` is the next line of `message`. */
bool hl_gcc_continues(const char *message, size_t message_length, const char *line, size_t length);

/* Function names in GCC's messages. */

/* "float k::f(T*) [with T = int]" or "f.isra.0" in the form that hl_demangle gives. Interned. */
const char *hl_gcc_function_name(const char *declaration, size_t length);

/* Interned. `caller` and `callee` are NULL where the message names none. */
typedef struct {
    const char *message; /* with plain names, and without call-graph numbers */
    const char *caller, *callee;
} HlGccCall;

HlGccCall hl_gcc_name_call(HlTopic topic, const char *text);

/* Turns GCC's messages, from text or from a record, into remarks: each loop's verdict with its
 * reasons, and without the vectorizer's chatter. */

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

/* One entry of GCC's optimization record, and what it takes to read it as GCC's text would say it.
 */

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
