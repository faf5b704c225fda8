/* The rules that find blockers. Where there is machine code it decides, since the source may hold
 * what was optimized away or hide what was inlined. The source supplies the names. */
#pragma once

#include "correlate/advice/blockers.h"

/* Each is a function hl_rule_NAME. What no flag can lift comes first, since mending a later one
 * would gain nothing; and a rule that knows more of a cause goes before the general one. The last
 * three replace general blockers by what is behind them. */
/* clang-format off */
#define HL_RULES(X) \
    X(volatile_or_atomic) \
    X(pointer_chase) \
    X(call) \
    X(early_exit) \
    X(unknown_trip_count) \
    X(recurrence) \
    X(backward_dependence) \
    X(math_errno) \
    X(reloaded_bound) \
    X(unsupported_operation) \
    X(fp_reduction) \
    X(cold_guess) \
    X(jammed_copy) \
    X(control_flow) \
    X(indirect_access) \
    X(strided_access) \
    X(inner_loop) \
    X(overlap_tests) \
    X(may_overlap) \
    X(flag_checks) \
    X(patterns) \
    X(openmp)
/* clang-format on */

#define HL_DECLARE_RULE(name) void hl_rule_##name(const HlEvidence *e, GArray *found);
HL_RULES(HL_DECLARE_RULE)

#define HL_NO_BLOCKER ((HlBlocker){0})

static inline const char *hl_fact_name(const HlSourceFact *fact)
{
    return fact ? fact->name : NULL;
}
