#pragma once

#include "correlate/advice/catalogue.h"

typedef HlFix HlCandidate;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlCandidate, hl_fix_free)
#define hl_candidate_free hl_fix_free
#define hl_candidate_pair hl_fix_combine
#define hl_candidate_compare hl_fix_compare
#define hl_candidates_for hl_fixes_to_try
#define hl_candidate_new(id, safety, breadth, flags) hl_fix_new(id, breadth)
