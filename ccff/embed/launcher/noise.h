/* Which of a compiler's remarks are worth their room in the binary. */
#pragma once

#include "ccff/read/remark.h"

bool hl_remark_is_noise(const HlRemark *remark);
