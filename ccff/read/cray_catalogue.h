/* What the optimization messages of the Cray compilers mean. */
#pragma once

#include "ccff/read/remark.h"

/* Fills all that follows from `remark->message` and `remark->place`. */
void hl_cray_interpret(HlRemark *remark);
