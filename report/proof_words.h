#pragma once

#include "correlate/model/proof.h"

/* What came of a trial, in words. */
const char *hl_proof_outcome(const HlProof *proof);
