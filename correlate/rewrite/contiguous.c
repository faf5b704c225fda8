/* Declaring Fortran's assumed-shape arrays `contiguous`. */
#include "correlate/advice/flag_risks.h"
#include "correlate/rewrite/rewriter.h"

static bool is_assumed_shape(const HlRewriter *r, const char *name)
{
    g_autoptr(GPtrArray) uses = g_ptr_array_new();
    hl_editor_find(&r->editor, r->body->root, name, uses);
    const HlVariable *variable = uses->len ? ((const HlNode *)uses->pdata[0])->variable : NULL;
    return variable && variable->storage == HL_STORAGE_PARAMETER && !variable->type.is_pointer;
}

/* That of a submodule must match its interface, which is in another file. */
static bool is_separate_procedure(const HlRewriter *r)
{
    const HlSourceFunction *function = r->editor.loop->loop.function;
    const HlFunctionSyntax *syntax = function ? hl_function_syntax(function) : NULL;
    return syntax &&
           hl_token_mentions(r->editor.tokens,
                             (HlTokenRange){syntax->whole.begin, syntax->body.begin}, " module ");
}

static void declare(const HlProposal *p, HlFix *fix)
{
    g_auto(HlRewriter) r = {0};
    fix->is_manual = !hl_rewriter_init(&r, p);
    if (fix->is_manual)
        return;
    r.fix = fix;
    g_autoptr(GString) names = g_string_new(NULL);
    HL_EACH_SOURCE_FACT (source_fact, p->e, MAYBE_STRIDED)
        if (is_assumed_shape(&r, source_fact->name))
            hl_list_append(names, source_fact->name);
    r.failed |= !names->len || is_separate_procedure(&r);
    hl_local_specify(&r, hl_spell_fortran(&r, "contiguous ::"), names->str);
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind copied = {
        HL_SAFETY_NEEDS_PROMISE,
        .words =
            "its callers must be compiled again, and will copy a strided argument at each call"};
    const HlSourceFact *blamed = p->blocker ? p->blocker->source_fact : NULL;
    /* GCC makes no copy for a step of 1 where the body is costly, and fills vectors lane by lane.
     */
    const bool has_lanes = hl_proposal_is_for_vector_code(p) && p->e->machine &&
                           p->e->machine->form.gathers && !HL_SOURCE_FACT(p->e, STRIDED) &&
                           !HL_SOURCE_FACT(p->e, INDIRECT);
    if (!HL_SOURCE_FACT(p->e, MAYBE_STRIDED) || hl_proposal_has(p, " dummy-arrays ") ||
        hl_evidence_is_outlined(p->e) ||
        !(p->for_trial || has_lanes ||
          (blamed && blamed->kind == HL_SOURCE_FACT_MAYBE_STRIDED && !p->fixes->len)))
        return;
    if (hl_evidence_lacks_stride_tests(p->e) && !p->with)
        hl_fix_require_same_rounding(
            hl_propose_scalar_flags(p, "optimize", 4, "-O3",
                                    "for a copy of the loop that steps by 1"),
            p->e);
    g_autoptr(GString) names = g_string_new(NULL);
    HL_EACH_SOURCE_FACT (source_fact, p->e, MAYBE_STRIDED)
        hl_list_append(names, source_fact->name);
    HlFix *fix = hl_propose_edit(p, "contiguous", 5,
                                 "pass contiguous arrays, and declare %s 'contiguous'", names->str);
    HL_REQUIRE(fix, copied, NULL);
    hl_fix_add_level(fix, p);
    if (has_lanes)
        hl_fix_add_wider_target(fix, p->e, "256 bits");
    fix->gains_alone = fix->ends_gathers = has_lanes;
    declare(p, fix);
}

const HlFixKind hl_fix_contiguous = {
    .lifts = HL_CAUSES(STRIDED_ACCESS) | HL_CAUSES(NONE), .is_general = true, .propose = propose};
