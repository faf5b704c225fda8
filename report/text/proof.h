#pragma once

#include "report/text/parts.h"

/* A loop's proven fix with its patch; else what was tried in vain, and the hints. */
void hl_put_advice(HlPage *page, const HlLoop *loop);
