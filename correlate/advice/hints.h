/* What to change, in the user's names and their compiler's spelling. */
#pragma once

#include "correlate/advice/blockers.h"

/* What a change rests on, where both a hint and a trial say it. */
#define HL_RISK_WIDE \
    "the program then needs a CPU with AVX2, and fused multiply-adds may change rounding"
#define HL_RISK_NO_ERRNO "safe unless you read errno after math calls"
#define HL_RISK_NO_TRAPS "safe unless you trap or test floating-point exceptions"
#define HL_RISK_FINITE "only if no value in this file is ever NaN or infinite"
#define HL_RISK_REASSOCIATE "changes rounding in the whole file"

/* Adds the hints for `cause` to the case's loop, the narrowest first. Each text says what its
 * safety rests on. `blockers` are all that were found, and rule out hints that would be wrong. */
void hl_add_hints(const HlCase *c, const HlBlocker *cause, const GArray *blockers);

void hl_hint(const HlCase *c, const char *id, HlSafety safety, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* "FLAGS", or "-O3 FLAGS" where they would not be enough at the present level. */
const char *hl_hint_flags(const HlCase *c, const char *flags);

/* The hints for a call that stays in the loop. */
void hl_add_call_hints(const HlCase *c, const HlBlocker *call);

/* Those for a callee that is no routine we know: why it was not inlined. */
void hl_add_inlining_hints(const HlCase *c, const HlBlocker *call);

/* The function that a call instruction reaches; NULL if that is not known, or `habit` is NULL. */
const HlScope *hl_called_function(const HlCase *c, const HlHabit *habit);

/* Whether iterations may depend on each other, so that promising otherwise would be wrong. */
bool hl_may_depend(const HlCase *c, const GArray *blockers);

/* A loop of the standard library or of Eigen is not the user's to rewrite. */
bool hl_is_library_loop(const HlCase *c);

/* " reduction(+:sum)", for each of the loop's reductions. */
const char *hl_reduction_clauses(const HlCase *c);
