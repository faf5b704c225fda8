/* The words and fixes of a finding. */
#pragma once

#include "correlate/model/loop.h"
#include "report/review/findings.h"

/* Findings in words, for every review format. Results are interned, and safe to print: valid UTF-8
 * on one line, without control characters or the directories of files outside the repository. */

/* Its cause, or the kind of a change that no cause explains. */
const char *hl_finding_rule(const HlFinding *finding);

/* In a few words: "not vectorized", "stopped vectorizing". */
const char *hl_finding_status(const HlFinding *finding);

/* The cause in plain words; NULL if there is nothing to say. */
const char *hl_finding_why(const HlFinding *finding);

/* For a finding at a call, a sentence that says where the loop is; else NULL. */
const char *hl_finding_origin(const HlFinding *finding);

/* What happened, where, how hot it is and why, in a sentence, followed by its origin. */
const char *hl_finding_message(const HlFinding *finding);

/* Sentences that start with a label: "Fix: ...". The caller frees the array. */
GPtrArray *hl_finding_advice(const HlFinding *finding);

/* The message and the advice, with `separator` between them. */
const char *hl_finding_text(const HlFinding *finding, const char *separator);

/* "12.3%" */
const char *hl_finding_share(const HlFinding *finding);

/* The answer, in one sentence. */
const char *hl_findings_answer(const HlFindings *findings);

/* Sentences on what is not shown, given how many more `limit` left out; NULL if all is. */
const char *hl_findings_omissions(const HlFindings *findings, unsigned over, const char *limit);

/* Any text, made safe in the same way. */
const char *hl_review_text(const char *text);

/* The edits that `try` recommends, as replacements in the repository's files. */

/* From the start of `line` to just before `end_column`, in UTF-16 units, of `end_line`. */
typedef struct {
    const char *path;
    uint32_t line, end_line, end_column;
    const char *text; /* interned */
} HlReplacement;

/* An array of HlReplacement, by file and line. NULL if the finding has no such edits, or they leave
 * the repository, or insert text that is not UTF-8. */
GArray *hl_finding_fix(const HlFindings *findings, const HlFinding *finding);
