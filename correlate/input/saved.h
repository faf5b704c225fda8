/* Reading a saved report. */
#pragma once

#include <yajl/yajl_tree.h>

#include "ccff/base/input.h"
#include "correlate/model/analysis.h"
#include "correlate/profile/profile.h"
#include "correlate/source/source_cache.h"

/* A JSON report that hotloop wrote earlier, as an input. */

typedef struct HlSaved {
    const char *name;   /* of its input */
    yajl_val document;  /* an object, with each of a report's lists */
    HlProfile *profile; /* totals only; NULL if it had none */
} HlSaved;

/* Whether an input starts as a JSON document of hotloop's, with its keys in any order. */
bool hl_saved_recognize(const char *head, size_t size);

/* Fails with HL_ERROR_UNKNOWN_FORMAT for another command's JSON. */
HlSaved *hl_saved_read(HlInput *input, GError **error);
void hl_saved_free(HlSaved *saved);

/* Fills an analysis that is still empty. The report must outlive it. */
void hl_saved_restore(const HlSaved *saved, HlAnalysis *analysis);

/* Gives its proofs and trials to the same loops of another analysis. */
void hl_saved_attach(const HlSaved *saved, HlAnalysis *analysis);

/* An object's members. One that is absent or of another type is NULL, 0, false or empty. */
yajl_val hl_saved_get(yajl_val object, const char *key, yajl_type type);
const char *hl_saved_text(yajl_val object, const char *key); /* interned */
double hl_saved_number(yajl_val object, const char *key);    /* from 0 to 2^53 */
uint32_t hl_saved_small(yajl_val object, const char *key);
bool hl_saved_flag(yajl_val object, const char *key);
/* NULL past the end of the list. */
yajl_val hl_saved_item(yajl_val object, const char *key, size_t index);

/* Runs the next statement with `item` set to each element of an object's list. */
#define HL_EACH_SAVED(item, object, key)                         \
    for (size_t item##_at = 0, item##_more = 1; item##_more--;)  \
        /* NOLINTNEXTLINE(bugprone-macro-parentheses): a name */ \
        for (yajl_val item; (item = hl_saved_item(object, key, item##_at)); item##_at++)

/* The edits that a saved report's patch stands for, as hl_edits_keep gives them. NULL for no patch,
 * and for one that no longer fits the source. */
const HlEdit *hl_saved_edits(HlSourceCache *sources, const char *patch);

/* The hints, trials and proofs of a saved report. */
void hl_saved_read_hints(const HlAnalysis *analysis, HlLoop *loop, yajl_val row);
HlTrials hl_saved_trials(const HlAnalysis *analysis, yajl_val row);

/* Members that a proof and a plan share. */
const char *hl_saved_joined(yajl_val row, const char *key, const char *separator);
/* Which of an enumeration's names a field has; 0 if it is none of them. */
unsigned hl_saved_index(yajl_val row, const char *key, const char *const *names, unsigned count);
#define HL_SAVED_NAMED(row, key, names) hl_saved_index(row, key, names, G_N_ELEMENTS(names))

HlMeasurement hl_saved_measurement(yajl_val row, const HlFile *file);
HlTiming hl_saved_timing(yajl_val row);
HlComparison hl_saved_comparison(yajl_val row);
HlSafety hl_saved_safety(yajl_val row);

/* NULL unless the report is of `tune`. */
struct HlTuning *hl_saved_tuning(const HlAnalysis *analysis, yajl_val document);
