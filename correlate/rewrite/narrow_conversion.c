/* Converting between 64-bit integers and reals by way of 32 bits, which vector instructions can. */
#include "correlate/rewrite/rewriter.h"

static void propose(const HlProposal *p)
{
    static const HlConditionKind fits = {HL_SAFETY_NEEDS_PROMISE,
                                         .words = "only if {0} fits in 32 bits"};
    g_auto(HlRewriter) r = {0};
    const bool truncates = hl_proposal_is_about(p, HL_BLOCKER_WIDE_TRUNCATION);
    if (!(truncates || hl_proposal_is_about(p, HL_BLOCKER_WIDE_CONVERSION)) ||
        !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) operands =
                             truncates ? hl_wide_truncations(r.body) : hl_wide_conversions(r.body),
                         named = g_ptr_array_new(), casts = g_ptr_array_new();
    HL_EACH (const HlNode, operand, operands) {
        const char *cast = r.body->is_fortran
                               ? hl_spell_fortran(&r, "int(%s, 4)", hl_spell(&r, operand))
                               : hl_intern_printf("(int)%s", hl_spell_operand(&r, operand));
        hl_rewriter_replace(&r, operand, cast);
        if (!hl_nodes_have(named, operand)) {
            g_ptr_array_add(named, (void *)operand);
            g_ptr_array_add(casts, (void *)cast);
        }
    }
    r.fix = hl_propose_edit(p, "narrow-conversion", 1, "write %s where it becomes %s",
                            hl_list_some(casts->pdata, casts->len, 3),
                            truncates ? "an integer" : "a real");
    hl_fix_add_level(r.fix, p);
    HL_EACH (const HlNode, operand, named)
        HL_REQUIRE(r.fix, fits, hl_spell(&r, operand));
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
