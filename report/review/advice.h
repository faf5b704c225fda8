#pragma once

#include "correlate/model/loop.h"

/* A loop's hints and proofs, as sentences that start with a label. The caller frees the array. */
GPtrArray *hl_review_advice(const HlLoop *loop);
