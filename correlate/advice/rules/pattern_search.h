/* What the finders of patterns.c share, and the finders themselves. */
#pragma once

#include "correlate/advice/rules/rules.h"
#include "correlate/source/patterns/patterns.h"

typedef struct {
    const HlEvidence *e;
    const HlBody *body;
    GArray *found;
} HlPatternSearch;

/* Adds a blocker whose place and name are a node's, before the others of its cause. */
void hl_pattern_add(const HlPatternSearch *s, HlBlocker blocker, const HlNode *node);

void hl_pattern_drop_kind(const HlPatternSearch *s, HlBlockerKind kind);
void hl_blockers_drop_causes(GArray *found, HlCauses causes);
bool hl_pattern_is_from(const HlPatternSearch *s, uint32_t instruction, const HlNode *node);
bool hl_pattern_is_skipped_at_times(const HlEvidence *e, const HlMachineFact *fact);
bool hl_pattern_is_gcc(const HlPatternSearch *s);

/* Whether the compiler's words are those for a branch that it could not turn into a mask. */
bool hl_pattern_stopped_at_branch(const HlPatternSearch *s);

/* pattern_branches.c */
void hl_pattern_invariant_branches(const HlPatternSearch *s);
void hl_pattern_conditional_reads(const HlPatternSearch *s);
void hl_pattern_masked_loads(const HlPatternSearch *s);
void hl_pattern_corrected_stores(const HlPatternSearch *s);
void hl_pattern_guarded_sums(const HlPatternSearch *s);
void hl_pattern_range_test(const HlPatternSearch *s);
void hl_pattern_masked_gathers(const HlPatternSearch *s);
void hl_pattern_boolean_masks(const HlPatternSearch *s);
void hl_pattern_many_ways(const HlPatternSearch *s);
void hl_pattern_invariant_switch(const HlPatternSearch *s);
void hl_pattern_branched_reductions(const HlPatternSearch *s);
void hl_pattern_complex_divisions(const HlPatternSearch *s);

/* pattern_calls.c */
void hl_pattern_calls(const HlPatternSearch *s);
void hl_pattern_gfortran_intrinsics(const HlPatternSearch *s);

/* pattern_chains.c */
void hl_pattern_position_search(const HlPatternSearch *s);
void hl_pattern_false_chains(const HlPatternSearch *s);
void hl_pattern_flags(const HlPatternSearch *s);
void hl_pattern_bounded_sums(const HlPatternSearch *s);
void hl_pattern_narrow_sums(const HlPatternSearch *s);
void hl_pattern_library_search(const HlEvidence *e, GArray *found);
void hl_pattern_previous_values(const HlPatternSearch *s);
void hl_pattern_stored_indices(const HlPatternSearch *s);

/* pattern_operands.c */
void hl_pattern_wrapping_index(const HlPatternSearch *s);
void hl_pattern_chosen_subscripts(const HlPatternSearch *s);
void hl_pattern_modulo_indices(const HlPatternSearch *s);
void hl_pattern_wide_conversions(const HlPatternSearch *s);
void hl_pattern_packed_bits(const HlPatternSearch *s);
void hl_pattern_odd_unrolling(const HlPatternSearch *s);

/* pattern_counts.c */
void hl_pattern_indirect_bounds(const HlPatternSearch *s);
void hl_pattern_uneven_subscripts(const HlPatternSearch *s);
void hl_pattern_edge_tests(const HlPatternSearch *s);

/* pattern_instructions.c */
void hl_pattern_missing_instructions(const HlPatternSearch *s);
