/* Reading compiler feedback of any known format. */
#pragma once

#include "ccff/base/input.h"
#include "ccff/base/problem.h"
#include "ccff/read/remark.h"

/* Tells the format by content and streams its remarks into `remarks`. Damage that reading gets
 * past goes to `problems`. Fails with HL_ERROR_UNKNOWN_FORMAT for an input that is no record and
 * holds no remark; after any other error, what was read so far stays. */
bool hl_feedback_read(HlInput *input, HlRemarks *remarks, HlProblems *problems, GError **error);
