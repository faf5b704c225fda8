/* A statement of C or C++ with branches, as a row of steps that each have a guard. */
#pragma once

#include "correlate/rewrite/rewriter.h"

typedef struct HlChoice {
    const char *test; /* a name for 0 or 1; NULL for a leaf */
    const struct HlChoice *then, *otherwise;
    const HlNode *leaf; /* NULL for the 1 of ++ and -- */
} HlChoice;

typedef struct {
    const char *definition; /* of a local, as a whole statement; else the rest is set */
    const HlNode *target;
    const char *operator; /* "=", "+=" */
    const HlChoice *value;
    const char *guard; /* an expression for 0 or 1; NULL where every path assigns */
} HlPredicated;

/* Whether it is a short `if`, or an assignment of a ?:, that only assigns numbers and pointers, and
 * neither calls nor divides. */
bool hl_can_predicate(const HlBody *body, const HlNode *statement);

const HlNode *hl_predicated_test(const HlNode *statement);

/* Its HlPredicated, whose values go into `choices`. The fix gets the conditions for evaluating all
 * of them. */
GArray *hl_predicate(HlRewriter *r, const HlNode *statement, GPtrArray *choices);
