/* The words and fixes of a finding. */
#pragma once

#include "correlate/model/loop.h"
#include "report/review/findings.h"

/* Findings in words, for every review format. Results are interned, and safe to print: valid UTF-8
 * on one line, without control characters or the directories of files outside the repository. */

/* Its cause, the kind of a change that no cause explains, or "can-run-faster". */
const char *hl_finding_rule(const HlFinding *finding);

/* In a few words: "not vectorized", "stopped vectorizing". */
const char *hl_finding_status(const HlFinding *finding);

/* The cause in plain words; NULL if there is nothing to say. */
const char *hl_finding_why(const HlFinding *finding);

/* For a finding at a call, a sentence that says where the loop is; else NULL. */
const char *hl_finding_origin(const HlFinding *finding);

/* What happened, where, how hot it is and why, in a sentence, followed by its origin. */
const char *hl_finding_message(const HlFinding *finding);

/* Each HlBlockerNote, the cause first. Their text is not yet safe. The caller frees the array. */
GArray *hl_finding_blockers(const HlFinding *finding);

/* Sentences that start with a label: "Fix: ...". The caller frees the array. */
GPtrArray *hl_finding_advice(const HlFinding *finding);

/* The message and the advice, with `separator` between them. */
const char *hl_finding_text(const HlFinding *finding, const char *separator);

/* "12.3%" */
const char *hl_finding_share(const HlFinding *finding);

/* The answer, in one sentence. */
const char *hl_findings_answer(const HlFindings *findings);

/* Sentences on the speed-up that `tune` or `try` measured; else NULL. */
const char *hl_findings_result(const HlFindings *findings);

/* Sentences on what is not shown, given how many more `limit` left out; NULL if all is. */
const char *hl_findings_omissions(const HlFindings *findings, unsigned over, const char *limit);

/* Any text, made safe in the same way. */
const char *hl_review_text(const char *text);

/* Such text as Markdown, where all that could be markup, a mention or a reference is code. */
const char *hl_review_markdown(const char *text);

/* The edits that `try` or `tune` recommends, as replacements in the repository's files. */

/* The hint that has them, or NULL. */
const HlHint *hl_finding_edits(const HlFinding *finding);

/* From the start of `line` to just before `end_column`, in UTF-16 units, of `end_line`. */
typedef struct {
    const char *path;
    uint32_t line, end_line, end_column;
    const char *text; /* interned */
} HlReplacement;

/* An array of HlReplacement, by file and line. NULL if the finding has no such edits, or they leave
 * the repository, or insert text that is not UTF-8. */
GArray *hl_finding_fix(const HlFindings *findings, const HlFinding *finding);

/* New text for whole lines, without the last one's ending. */
typedef struct {
    const char *path;
    uint32_t first, last;
    const char *text; /* interned */
} HlSuggestion;

/* The same edits as HlSuggestions; those that are close together are one. It may be empty. */
GArray *hl_finding_suggestions(const HlFindings *findings, const HlFinding *finding);
