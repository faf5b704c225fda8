/* The edits that `try` recommends, as replacements in the repository's files. */
#pragma once

#include "report/review/findings.h"

/* From the start of `line` to just before `end_column`, in UTF-16 units, of `end_line`. */
typedef struct {
    const char *path;
    uint32_t line, end_line, end_column;
    const char *text; /* interned */
} HlReplacement;

/* An array of HlReplacement, by file and line. NULL if the finding has no such edits, or they leave
 * the repository, or insert text that is not UTF-8. */
GArray *hl_finding_fix(const HlFindings *findings, const HlFinding *finding);
