/* Loops whose work a library routine does. */
#pragma once

#include "correlate/advice/evidence.h"
#include "correlate/model/blocker.h"

/* The cause of such a loop, next to which its own code does not matter; else it has no weight. */
HlBlocker hl_library_call_cause(const HlEvidence *e);
