#pragma once

#include "report/text/parts.h"

/* A loop's instructions with their samples and source lines, part by part. */
void hl_put_assembly(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop);
