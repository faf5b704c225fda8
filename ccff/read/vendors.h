/* The parts of the readers for Cray, Intel, NVIDIA and MSVC. */
#pragma once

#include "ccff/base/vocabulary.h"
#include "ccff/read/reader.h"
#include "ccff/read/remark.h"

/* The name in a function's declaration as a compiler prints it, spelled as hl_demangle would:
 * "public: int __cdecl A<int>::f(int) const" gives "A<int>::f". A bare name stays. Interned. */
const char *hl_signature_name(const char *signature);

/* Fills all that follows from `remark->message` and `remark->place`. */
void hl_cray_interpret(HlRemark *remark);

/* What Intel's remarks mean. Their words change between releases; their numbers do not. */

enum {
    HL_INTEL_VECTOR_LENGTH = 15305
};

/* Sets kind, topic, role, suggests, flags and callee, as for the main version of a loop. */
void hl_intel_classify(uint32_t number, const char *words, HlRemark *remark);

/* The two ends of a dependence. */
typedef struct {
    const char *names[2]; /* of the variables, without subscripts; NULL if not said */
    uint32_t lines[2];
} HlIntelDependence;

/* Returns false for a message that lists none. */
bool hl_intel_dependence(const char *message, HlIntelDependence *dependence);

/* A routine's name as hl_demangle would give it; NULL for what stands for an indirect call. `file`
 * tells its language and may be NULL. */
const char *hl_intel_name(const char *name, const char *file);

/* The inlining reports in an Intel optimization report. */

typedef struct HlIntelInlining HlIntelInlining;

HlIntelInlining *hl_intel_inlining_new(const HlLog *log);

/* Says that the report has a section on this routine. `name` is interned. */
void hl_intel_inlining_routine(HlIntelInlining *inlining, const char *name);

/* As HlDialect's `line` and `end`. */
bool hl_intel_inlining_line(HlIntelInlining *inlining, const char *text, size_t length);
void hl_intel_inlining_end(HlIntelInlining *inlining);

/* Whether the next line may belong to a report that has begun. */
bool hl_intel_inlining_is_open(const HlIntelInlining *inlining);

/* What the -Minfo messages of PGI and the NVIDIA HPC SDK mean, in a log or in CCFF XML. */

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

/* Which file the -Minfo messages in a log are about, by its echoed commands and file headers. */

typedef struct HlMinfoUnits HlMinfoUnits;

HlMinfoUnits *hl_minfo_units_new(void);
void hl_minfo_units_free(HlMinfoUnits *units);

/* Takes a line that is no message. Returns whether it starts the compilation of a file. */
bool hl_minfo_units_read(HlMinfoUnits *units, const char *dir, const char *text, size_t length);

/* Says that messages follow, and returns their file: zero unless the log leaves no doubt. */
HlPlace hl_minfo_units_claim(HlMinfoUnits *units);
HlPlace hl_minfo_units_current(const HlMinfoUnits *units);

/* The paths that all commands named, one a line and interned; NULL if there are none. */
const char *hl_minfo_units_all(const HlMinfoUnits *units);

/* The reason codes of MSVC's vectorizer and parallelizer. */

typedef struct {
    uint32_t code;
    HlCauses suggests;
    const char *meaning;
} HlMsvcReason;

/* NULL for a code that is not known. */
const HlMsvcReason *hl_msvc_reason(uint32_t code);
