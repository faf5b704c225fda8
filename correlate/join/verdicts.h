/* Giving each loop what the compiler said about it. */
#pragma once

#include "correlate/model/analysis.h"

/* Fills in an element of `verdicts` for each of the analysis's loops. Returns a new HlLoop for each
 * verdict that none of them took. */
GPtrArray *hl_verdicts_find(const HlAnalysis *analysis, HlCompilerVerdict *verdicts);

/* The widest vectors that the compiler says that it used; else 0. */
uint32_t hl_verdict_vector_bits(const HlCompilerVerdict *verdict);
