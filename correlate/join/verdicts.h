/* Giving each loop what the compiler said about it. */
#pragma once

#include "correlate/model/analysis.h"

/* Fills `says` and `notes` of the loops so far, and adds a row for each verdict that none took. */
void hl_verdicts_assign(HlAnalysis *analysis);
