/* The hints, trials and proofs of a saved report. */
#pragma once

#include "correlate/input/saved.h"

void hl_saved_read_hints(HlLoop *loop, yajl_val row);

/* Gives a loop what was proven of the same loop in a saved report. */
void hl_saved_give_proofs(HlLoop *loop, const HlLoop *tried);
