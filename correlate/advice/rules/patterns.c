/* The forms of code in source/patterns/, where they are what stopped the compiler. Each takes the
 * place of what the general rules made of it. Which compilers get past which form by themselves was
 * found with GCC 12 and Clang 19. */
#include "correlate/advice/rules/pattern_search.h"
#include "correlate/source/source_cache.h"

void hl_rule_patterns(const HlEvidence *e, GArray *found)
{
    const HlLoop *loop = e->loop;
    if (!e->source_facts || (loop->compiled.ran ? loop->compiled.ran == HL_RAN_VECTOR
                                                : loop->verdict.says != HL_SAYS_NOT_VECTORIZED))
        return;
    if (hl_evidence_is_library(e)) {
        hl_pattern_library_search(e, found);
        return;
    }
    HlSource *source = hl_source_cache_source(e->analysis->sources, loop->site.file);
    const HlTree *tree = hl_tree_of(source, loop->source);
    g_autoptr(HlBody) body =
        hl_body_new(source, hl_tree_root(tree), hl_evidence_has_strict_aliasing(e));
    const HlPatternSearch search = {e, body, found};
    static void (*const finders[])(const HlPatternSearch *) = {hl_pattern_calls,
                                                               hl_pattern_invariant_branches,
                                                               hl_pattern_conditional_reads,
                                                               hl_pattern_masked_loads,
                                                               hl_pattern_wrapping_index,
                                                               hl_pattern_position_search,
                                                               hl_pattern_false_chains,
                                                               hl_pattern_bounded_sums,
                                                               hl_pattern_narrow_sums,
                                                               hl_pattern_masked_gathers,
                                                               hl_pattern_chosen_subscripts,
                                                               hl_pattern_modulo_indices,
                                                               hl_pattern_previous_values,
                                                               hl_pattern_stored_indices,
                                                               hl_pattern_guarded_sums,
                                                               hl_pattern_range_test,
                                                               hl_pattern_gfortran_intrinsics,
                                                               hl_pattern_wide_conversions,
                                                               hl_pattern_corrected_stores,
                                                               hl_pattern_odd_unrolling,
                                                               hl_pattern_indirect_bounds,
                                                               hl_pattern_uneven_subscripts,
                                                               hl_pattern_many_ways,
                                                               hl_pattern_invariant_switch,
                                                               hl_pattern_branched_reductions,
                                                               hl_pattern_complex_divisions,
                                                               hl_pattern_missing_instructions,
                                                               hl_pattern_edge_tests,
                                                               hl_pattern_flags,
                                                               hl_pattern_boolean_masks,
                                                               hl_pattern_packed_bits};
    for (size_t i = 0; body && i < G_N_ELEMENTS(finders); i++)
        finders[i](&search);
}
