/* What the -Minfo messages of PGI and the NVIDIA HPC SDK mean, in a log or in CCFF XML. */
#pragma once

#include "ccff/read/remark.h"

/* Fills compiler, kind, topic, role, suggests, flags and callee from `remark->message`. Returns
 * whether the wording is known. */
bool hl_minfo_interpret(HlRemark *remark);

/* A name as hl_demangle spells it, from a C++ signature with its return type and parameters. */
const char *hl_minfo_function_name(const char *signature);

/* Relates the interpreted remarks of one function in one file, or of one inlined copy. Reasons are
 * tied to their loop's verdict. Where a loop is both vectorized and not, success wins and the rest
 * become notes. Beforehand, `loop` is the place of the message that a remark stands under, or zero.
 */
void hl_minfo_settle(HlRemark *remarks, size_t count);
