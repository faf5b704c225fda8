/* Which of a compiler's remarks are worth their room in the binary. */
#pragma once

#include <stdio.h>

#include "ccff/read/remark.h"

/* Each HlRemark that a report can use. `remarks` owns them, and the caller the array. */
GPtrArray *hl_useful_remarks(HlRemarks *remarks);

/* Copies an LLVM record without the calls that were inlined. In C++ they are most of it, and cost
 * more to parse than to skip. */
void hl_copy_without_inlined(FILE *from, FILE *to);
