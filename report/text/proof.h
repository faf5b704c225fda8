#pragma once

#include "report/text/parts.h"

/* What `try` found for a loop: its proven fix with the patch, or what was tried in vain. Returns
 * false, having put nothing, for a loop that was not tried. */
bool hl_put_trials(HlPage *page, const HlLoop *loop);
