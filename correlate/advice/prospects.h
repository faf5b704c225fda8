/* Whether the run leaves vector code anything to gain in a loop. */
#pragma once

#include "correlate/advice/evidence.h"

/* Whether an entry ends before vectors have paid for their set-up and remainder. */
bool hl_is_too_short_for_vectors(const HlEvidence *e);

/* That, or it waits for something that vector code would wait for just as long. */
bool hl_vectors_are_futile(const HlEvidence *e);
