/* Findings in words, for every review format. Results are interned, and safe to print: valid UTF-8
 * on one line, without control characters or the directories of files outside the repository. */
#pragma once

#include "report/review/findings.h"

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
