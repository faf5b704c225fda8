/* The abs of a complex number in real arithmetic, without the guard against overflow. */
#include "correlate/advice/call_time.h"
#include "correlate/advice/callees.h"
#include "correlate/rewrite/rewriter.h"

#define MAGNITUDES " cabs cabsf hypot hypotf "

static const char *sum_of_squares(const HlRewriter *r, const HlNode *call, const char *z)
{
    if (r->body->is_fortran)
        return hl_spell_fortran(r, "real(%s)**2 + aimag(%s)**2", z, z);
    if (r->p->e->language == HL_LANGUAGE_CXX)
        return hl_intern_printf("%s.real() * %s.real() + %s.imag() * %s.imag()", z, z, z, z);
    const char *f = hl_node_says(call, "cabsf") ? "f" : "";
    return hl_intern_printf("creal%s(%s) * creal%s(%s) + cimag%s(%s) * cimag%s(%s)", f, z, f, z, f,
                            z, f, z);
}

/* abs(z)**2, pow(abs(z), 2) or abs(z) * abs(z); else NULL. */
static const HlNode *square_around(const HlBody *body, const HlNode *call)
{
    const HlNode *parent = hl_body_parent(body, call), *last = hl_child(parent, parent->count - 1);
    double exponent;
    if (parent->kind == HL_NODE_BINARY && hl_node_says(parent, "*"))
        return hl_node_equal(hl_child(parent, 0), last) ? parent : NULL;
    return (hl_node_says(parent, "**") || hl_word_among(hl_node_callee(parent), " pow powf ")) &&
                   hl_node_real_value(last, &exponent) && exponent == 2
               ? parent
               : NULL;
}

static bool is_magnitude(const HlBody *body, const HlNode *node)
{
    return node->count == 2 && hl_word_among(hl_node_callee(node), " abs cabs cabsf cdabs zabs ") &&
           hl_node_is_scalar(hl_child(node, 1), HL_BASE_COMPLEX) &&
           (hl_node_is_access(hl_child(node, 1)) ||
            hl_node_is_pure(hl_child(node, 1), body->is_fortran));
}

static void write_out(HlRewriter *r, const HlNode *call)
{
    const HlNode *square = square_around(r->body, call);
    const char *sum = sum_of_squares(r, call, hl_spell_operand(r, hl_child(call, 1))),
               *root = r->body->is_fortran                    ? hl_spell_fortran(r, "sqrt")
                       : r->p->e->language == HL_LANGUAGE_CXX ? "std::sqrt"
                       : hl_node_says(call, "cabsf")          ? "__builtin_sqrtf"
                                                              : "__builtin_sqrt";
    if (!square)
        hl_rewriter_replace(r, call, hl_intern_printf("%s(%s)", root, sum));
    else if (call != hl_child(square, square->count - 1))
        hl_rewriter_replace(r, square, hl_intern_printf("(%s)", sum));
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    g_auto(HlRewriter) r = {0};
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    if (!hl_share_in_routines(e, MAGNITUDES) || hl_proposal_has(p, " compare-squares "))
        return;
    if (hl_rewriter_init(&r, p))
        HL_EACH_IN (const HlOccurrence, part, r.body->parts)
            if (is_magnitude(r.body, part->node) && hl_proposal_covers(p, part) &&
                !(calls->len && hl_node_holds(calls->pdata[calls->len - 1], part->node)))
                g_ptr_array_add(calls, (void *)part->node);
    const double part = calls->len ? hl_call_share_at(e, MAGNITUDES, calls)
                                   : hl_share_in_routines(e, " cabs cabsf ");
    if (part < hl_proposal_least_share(p) ||
        (!calls->len && (p->for_trial || p->has_callee_fix || hl_evidence_is_callee(e))))
        return;
    r.fix = hl_propose_edit(
        p, "plain-root", 1,
        "the abs of a complex number guards against overflow, and takes a root: "
        "its square is %s, and sqrt of that is faster too",
        e->language == HL_LANGUAGE_FORTRAN ? "real(z)**2 + aimag(z)**2" : "re * re + im * im");
    HL_REQUIRE(r.fix, hl_changes_rounding, NULL);
    HL_REQUIRE(r.fix, hl_needs_fitting_squares, NULL);
    r.failed |= !calls->len;
    HL_EACH (const HlNode, call, calls)
        write_out(&r, call);
    hl_proposal_saves(p, 0.85 * part);
}

const HlFixKind hl_fix_complex_magnitude = {
    .propose = propose, .relieves = HL_ANY_LIMIT, .reaches_callees = true};
