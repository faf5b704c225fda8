/* Comparisons in place of the division in (i + offset + n) % n, the neighbour on a periodic grid.
 */
#include "correlate/rewrite/rewriter.h"

typedef struct {
    const HlBody *body;
    const HlNode *length;
    bool adds_length, has_position, may_exceed, is_unbounded;
} Terms;

/* Whether this loop, or one around it, counts a variable up to the length. */
static bool counts_to_length(const Terms *terms, const HlVariable *variable)
{
    const HlBody *body = terms->body;
    const char *last = hl_token(body->tokens, terms->length->tokens.end - 1)->text;
    for (const HlSourceLoop *loop = body->root->loop; loop; loop = loop->parent) {
        const HlTokenRange header = hl_loop_syntax(loop)->header;
        if (hl_token_mentions(body->tokens, header, hl_intern_printf(" %s ", variable->name)) &&
            hl_token_mentions(body->tokens, header, hl_intern_printf(" %s ", last)))
            return true;
    }
    return false;
}

static void add_terms(Terms *terms, const HlNode *node, bool is_added)
{
    if (node->kind == HL_NODE_BINARY && hl_word_among(node->text, " + - ")) {
        add_terms(terms, hl_child(node, 0), is_added);
        add_terms(terms, hl_child(node, 1), is_added == (*node->text == '+'));
    } else if (is_added && hl_node_equal(node, terms->length)) {
        terms->is_unbounded |= terms->adds_length;
        terms->adds_length = true;
    } else if (is_added && node->variable && !terms->has_position &&
               counts_to_length(terms, node->variable)) {
        terms->has_position = true;
    } else {
        terms->may_exceed |= is_added || node->kind != HL_NODE_NUMBER;
        terms->is_unbounded |= node->kind != HL_NODE_NUMBER && !hl_node_is_access(node);
    }
}

/* How often the length may have to be taken off; 0 for any other node. */
static unsigned turns_of(const HlBody *body, const HlNode *node)
{
    const HlNode *sum = hl_child(node, node->count - 2), *length = hl_child(node, node->count - 1);
    int64_t constant;
    /* Compilers multiply in place of dividing by a constant. */
    if (!(body->is_fortran ? hl_word_among(hl_node_callee(node), " mod modulo ")
                           : node->kind == HL_NODE_BINARY && hl_node_says(node, "%")) ||
        !hl_node_is_scalar(sum, HL_BASE_INTEGER) || !hl_node_is_access(length) ||
        !hl_body_invariance(body, length) || hl_build_fold(length, &constant) ||
        !hl_node_is_pure(node, body->is_fortran) || !hl_rewriter_can_edit(node))
        return 0;
    Terms terms = {body, length, false, false, false, false};
    add_terms(&terms, sum, true);
    /* MODULO is there for a sum that may be negative. */
    if (terms.is_unbounded || !terms.has_position || sum->kind != HL_NODE_BINARY ||
        (g_str_equal(hl_node_callee(node), "modulo") && !terms.adds_length))
        return 0;
    return terms.adds_length && terms.may_exceed ? 2 : 1;
}

/* NULL for a node that is no such index. */
static const char *by_comparison(HlRewriter *r, const HlNode *node, const void *unused)
{
    (void)unused;
    const unsigned turns = turns_of(r->body, node);
    if (!turns)
        return NULL;
    const char *sum = hl_spell(r, hl_child(node, node->count - 2)),
               *length = hl_spell(r, hl_child(node, node->count - 1)), *text = sum;
    for (unsigned turn = 1; turn <= turns; turn++) {
        const char *less = turn == 1 ? length : hl_intern_printf("2 * %s", length);
        text = r->body->is_fortran
                   ? hl_spell_fortran(r, "merge(%s - %s, %s, %s >= %s)", sum, less, text, sum, less)
                   : hl_intern_printf("%s >= %s ? %s - %s : %s", sum, less, sum, less, text);
    }
    return text;
}

/* Loops for the edges need no promise, but take only constant offsets of this loop's counter. */
static bool has_better_fix(const HlProposal *p, const HlBody *body, const GPtrArray *indices)
{
    g_autoptr(GArray) peeled = hl_modulo_indices(body);
    HL_EACH (const HlFix, fix, p->fixes)
        if (hl_fix_has_part(fix, "no-modulo") && !fix->is_manual)
            return !p->for_trial && peeled->len >= indices->len;
    return false;
}

/* The remainders are then worked out while the loop waits for that one. */
static bool waits_for_other_division(const HlEvidence *e, const GPtrArray *indices)
{
    const HlMeasurement *m = &e->loop->measurement;
    const HlBody *body = hl_evidence_body(e);
    bool is_other = m->limit == HL_LIMIT_DIVIDE && m->site.file == e->loop->site.file;
    HL_EACH (const HlNode, index, indices)
        is_other &= !hl_body_spans_line(body, hl_body_statement(body, index), m->site.line);
    HL_EACH_MACHINE_FACT (slow, e, NO_VECTOR_FORM)
        is_other &= hl_evidence_site(e, NULL, slow).line != m->site.line;
    return is_other;
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind in_range = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if each such sum is at least 0, and at most one length beyond the edge"};
    const HlMachineFact *slow = HL_MACHINE_FACT(p->e, NO_VECTOR_FORM);
    g_auto(HlRewriter) r = {0};
    if (!slow || slow->operation != HL_OPERATOR_INTEGER_DIVISION || !p->e->loop->time.own.samples ||
        !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) indices = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, r.body->parts)
        if (!part->in_header && turns_of(r.body, part->node) &&
            !(indices->len && hl_node_holds(indices->pdata[indices->len - 1], part->node)))
            g_ptr_array_add(indices, (void *)part->node);
    if (!indices->len || has_better_fix(p, r.body, indices) ||
        (!p->for_trial && waits_for_other_division(p->e, indices)))
        return;
    r.fix =
        hl_propose_edit(p, "periodic-index", 1, "wrap %s%s around without a division: %s",
                        hl_spell(&r, indices->pdata[0]), indices->len > 1 ? " and its like" : "",
                        by_comparison(&r, indices->pdata[0], NULL));
    HL_REQUIRE(r.fix, in_range, NULL);
    const HlNode *last = NULL;
    HL_EACH (const HlNode, index, indices) {
        const HlNode *statement = hl_body_statement(r.body, index);
        const char *text = by_comparison(&r, index, NULL);
        if (!r.body->is_fortran || statement->kind != HL_NODE_ASSIGN)
            hl_rewriter_replace(&r, index,
                                r.body->is_fortran ? text : hl_spell_at(&r, index, text));
        else if (statement != last)
            hl_rewriter_replace_fortran_statement(
                &r, statement, hl_spell_with(&r, statement, by_comparison, NULL));
        last = statement;
    }
    hl_proposal_saves(p, p->e->loop->measurement.limit == HL_LIMIT_DIVIDE ? 0.5 : 0.25);
}

const HlFixKind hl_fix_periodic_index = {
    .propose = propose, .relieves = HL_LIMITS(UNKNOWN) | HL_LIMITS(THROUGHPUT) | HL_LIMITS(DIVIDE)};
