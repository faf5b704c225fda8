#include "correlate/rewrite/directive_limits.h"

#include "correlate/advice/flag_risks.h"
#include "correlate/source/patterns/patterns.h"

/* An element whose array is itself loaded from memory: a row, or a component in Fortran. */
static bool has_loaded_base(const HlNode *element, bool in_fortran)
{
    const HlNode *base = hl_child(element, 0);
    return element->kind == HL_NODE_INDEX &&
           (in_fortran ? base->kind == HL_NODE_MEMBER
                       : base->kind == HL_NODE_INDEX &&
                             (base->type.is_pointer || base->type.is_container));
}

/* Under the directive, GCC keeps the lanes' totals in an array. That stays in memory beside masks
 * and descriptors, and in the copy of the loop that -O3 makes for a step of 1. Clang fails on
 * stores to rows. */
static bool directive_falls_short(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlBody *body = hl_evidence_body(e);
    bool loads_base = false, stores_to_one = false;
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlOccurrence *part = &g_array_index(body->parts, HlOccurrence, i);
        loads_base |= has_loaded_base(part->node, body->is_fortran);
        stores_to_one |= part->is_store && has_loaded_base(part->node, body->is_fortran);
    }
    if (e->compiler != HL_COMPILER_GCC || !body)
        return e->compiler == HL_COMPILER_CLANG && stores_to_one;
    g_autoptr(GPtrArray) masked = hl_conditional_elements(body), pointers = hl_pointer_arrays(body),
                         by_reference = hl_extrema_by_reference(body);
    const HlSourceFact *stride = HL_SOURCE_FACT(e, STRIDED);
    const bool may_step_by_one =
        HL_SOURCE_FACT(e, MAYBE_STRIDED) || pointers->len ||
        (stride && !stride->amount && !stride->other && !strpbrk(stride->name, ".>%"));
    return masked->len || (loads_base && (body->is_fortran || by_reference->len)) ||
           (may_step_by_one && (!hl_evidence_is_very_cheap(e) || e->source_facts->stores ||
                                p->blocker->kind == HL_BLOCKER_EXTREMUM));
}

bool hl_flags_beat_directive(const HlProposal *p)
{
    const HlCompilerFlags *known = p->e->compiler_flags;
    return directive_falls_short(p) &&
           hl_flags_are_usable(p->e, p->blocker->kind == HL_BLOCKER_EXTREMUM ? known->finite
                                                                             : known->reassociate);
}
