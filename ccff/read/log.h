/* Compilers' text, alone or inside a build log. */
#pragma once

#include "ccff/read/feedback.h"

/* As hl_feedback_read, for an input that is text and no record. */
bool hl_log_read(HlInput *input, HlRemarks *remarks, HlProblems *problems, GError **error);
