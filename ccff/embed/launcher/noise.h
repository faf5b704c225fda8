/* Which of a compiler's remarks are worth their room in the binary. */
#pragma once

#include "ccff/read/remark.h"

/* Each HlRemark that a report can use. `remarks` owns them, and the caller the array. */
GPtrArray *hl_without_noise(HlRemarks *remarks);
