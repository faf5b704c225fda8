#pragma once

#include "correlate/advice/catalogue.h"

typedef HlFix HlFix;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlFix, hl_fix_free)
#define hl_fix_free hl_fix_free
#define hl_fix_combine hl_fix_combine
#define hl_fix_compare hl_fix_compare
#define hl_fixes_to_try hl_fixes_to_try
#define hl_fix_new(id, safety, breadth, flags) hl_fix_new(id, breadth)
