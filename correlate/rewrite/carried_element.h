/* The element that one iteration stores and the next loads again. */
#pragma once

#include "correlate/rewrite/rewriter.h"

typedef struct {
    const HlNode *store, *load;
} HlCarriedElement;

/* Returns false unless the code does load it again, and a local could hold it. */
bool hl_find_carried_element(const HlRewriter *r, HlCarriedElement *element);

/* Defines and updates that local, and returns its name. The loads are left to the caller. */
const char *hl_carry_in_local(HlRewriter *r, HlCarriedElement element);
