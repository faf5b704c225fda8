/* Rows for the tables that say what a compiler's messages mean. */
#pragma once

#include "ccff/base/pattern.h"
#include "ccff/read/remark.h"

/* These fields of HlRemark. */
typedef struct {
    HlKind kind;
    HlTopic topic;
    HlRole role;
    HlCauses suggests;
    unsigned flags;
} HlMeaning;

/* Each gives the first members of an HlMeaning. */
#define HL_MEANS(KIND, TOPIC) .kind = HL_KIND_##KIND, .topic = HL_TOPIC_##TOPIC
#define HL_MEANS_VECTORIZED HL_MEANS(PASSED, VECTORIZE), .role = HL_ROLE_VECTORIZED
#define HL_MEANS_MISSED(causes) \
    HL_MEANS(MISSED, VECTORIZE), .role = HL_ROLE_NOT_VECTORIZED, .suggests = (causes)
#define HL_MEANS_REASON(causes) \
    HL_MEANS(ANALYSIS, VECTORIZE), .role = HL_ROLE_REASON, .suggests = (causes)
#define HL_MEANS_REPLACED(TOPIC) HL_MEANS(PASSED, TOPIC), .suggests = HL_CAUSES(LIBRARY_CALL)

/* NULL is an analysis on no topic of ours. */
void hl_remark_set_meaning(HlRemark *remark, const HlMeaning *meaning);

typedef struct {
    HlPattern words;
    HlMeaning meaning;
} HlWording;

/* clang-format off */
#define HL_WORDING(regex, ...) {{.source = (regex)}, {__VA_ARGS__}}
/* clang-format on */

/* The meaning in the first row that matches an interned message; NULL if none does. A table ends
 * with {}. `named`, if given, gets the row's first group or NULL. */
const HlMeaning *hl_wordings_find(HlWording *rows, const char *message, const char **named);
