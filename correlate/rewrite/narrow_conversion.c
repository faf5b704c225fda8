/* Converting a 64-bit integer to a real by way of 32 bits, for which there is a vector instruction.
 */
#include "correlate/rewrite/rewriter.h"

static void propose(const HlProposal *p)
{
    static const HlConditionKind fits = {HL_SAFETY_NEEDS_PROMISE,
                                         .words = "only if {0} fits in 32 bits"};
    g_auto(HlRewriter) r = {0};
    if (!hl_proposal_is_about(p, HL_BLOCKER_WIDE_CONVERSION) || !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) integers = hl_wide_conversions(r.body), named = g_ptr_array_new(),
                         casts = g_ptr_array_new();
    HL_EACH (const HlNode, integer, integers) {
        const char *cast = r.body->is_fortran
                               ? hl_spell_fortran(&r, "int(%s, 4)", hl_spell(&r, integer))
                               : hl_intern_printf("(int)%s", hl_spell_operand(&r, integer));
        hl_rewriter_replace(&r, integer, cast);
        if (!hl_nodes_have(named, integer)) {
            g_ptr_array_add(named, (void *)integer);
            g_ptr_array_add(casts, (void *)cast);
        }
    }
    r.fix = hl_propose_edit(p, "narrow-conversion", 1, "write %s where it becomes a real",
                            hl_list_some(casts->pdata, casts->len, 3));
    hl_fix_add_level(r.fix, p);
    HL_EACH (const HlNode, integer, named)
        HL_REQUIRE(r.fix, fits, hl_spell(&r, integer));
}

static const HlFixHelp help[] = {
    {HL_CAUSE_UNSUPPORTED_OPERATION, 2, HL_SAFETY_NEEDS_PROMISE,
     "If a 64-bit integer, such as a size_t counter, becomes a real, cast it to int first. Only "
     "AVX-512 converts 64 bits in vectors.",
     NULL},
    {0},
};

const HlFixKind hl_fix_narrow_conversion = {
    .lifts = HL_CAUSES(UNSUPPORTED_OPERATION), .propose = propose, .help = help};
