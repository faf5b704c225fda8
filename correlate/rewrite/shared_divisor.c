/* One division and several products, where an iteration divides by the same value several times. */
#include "correlate/advice/callees.h"
#include "correlate/rewrite/reciprocal.h"

static bool divides_reals(const HlOccurrence *part)
{
    const HlNode *node = part->node;
    return hl_word_among(node->text, " / /= ") && node->count == 2 && !part->in_header &&
           hl_node_is_scalar(node, HL_BASE_FLOAT) && !hl_node_is_constant(hl_child(node, 1));
}

/* The least that a store leaves of any part of an expression. */
static HlInvariance spares(const HlBody *body, const HlNode *store, const HlNode *node)
{
    HlInvariance least = hl_node_is_access(node) ? hl_body_spares(body, store, node) : HL_INVARIANT;
    /* An array as a whole is not read. */
    const bool has_base = node->kind == HL_NODE_INDEX && hl_child(node, 0)->variable;
    for (uint32_t i = has_base; i < node->count; i++)
        least = MIN(least, spares(body, store, node->children[i]));
    return least;
}

/* Adds the divisions by the value that `first` divides by, up to where that may change. Returns
 * whether only a promise keeps the stores between them away from it. */
static bool find_divisions(const HlBody *body, const HlOccurrence *first, GPtrArray *divisions)
{
    const HlNode *statement = hl_body_statement(body, first->node),
                 *block = hl_body_parent(body, statement), *divisor = hl_child(first->node, 1);
    const HlOccurrence *end = &g_array_index(body->parts, HlOccurrence, body->parts->len);
    HlInvariance kept = HL_INVARIANT, needed = HL_INVARIANT;
    for (const HlOccurrence *part = first; part < end; part++) {
        const HlNode *node = part->node;
        if (!hl_node_holds(block->kind == HL_NODE_BLOCK ? block : statement, node))
            break;
        /* A statement stores only when its divisions are done. */
        if (hl_body_statement(body, node) != statement) {
            if (statement->kind == HL_NODE_ASSIGN)
                kept = MIN(kept, spares(body, hl_child(statement, 0), divisor));
            statement = hl_body_statement(body, node);
        }
        if (!kept || node->kind == HL_NODE_LOOP || node->kind > HL_NODE_LEAVE ||
            (node->kind == HL_NODE_LEAVE && !hl_node_is_return(node)) ||
            node->kind == HL_NODE_UNKNOWN || node->kind == HL_NODE_STEP ||
            (node->kind == HL_NODE_ASSIGN && node != statement) ||
            (node->kind == HL_NODE_CALL && !hl_node_is_pure(node, body->is_fortran)))
            break;
        if (divides_reals(part) && hl_node_equal(hl_child(node, 1), divisor) &&
            node->type.size == first->node->type.size && hl_rewriter_can_edit(node)) {
            g_ptr_array_add(divisions, (void *)node);
            needed = kept;
        }
    }
    return needed == HL_INVARIANT_IF_APART;
}

static bool is_statement_function(const HlBody *body, const HlNode *statement)
{
    const HlNode *target = hl_child(statement, 0);
    return body->is_fortran && hl_token_is(body->tokens, target->tokens.begin + 1, "(") &&
           !(target->kind == HL_NODE_INDEX && hl_child(target, 0)->type.rank);
}

/* It can then be evaluated before its statement. */
static bool starts_group(const HlRewriter *r, const HlOccurrence *part)
{
    const HlBody *body = r->body;
    const HlNode *statement = hl_body_statement(body, part->node);
    return divides_reals(part) && !hl_body_invariance(body, hl_child(part->node, 1)) &&
           hl_rewriter_can_edit(part->node) && !is_statement_function(body, statement) &&
           (hl_node_is_return(statement) || hl_rewriter_is_simple_statement(r, part->node)) &&
           hl_editor_starts_line(&r->editor, hl_rewriter_extent(r, statement).begin) &&
           hl_node_is_pure(hl_child(statement, 0), body->is_fortran) &&
           !hl_node_has_kind(statement, HL_NODE_CHOICE, NULL) &&
           !hl_node_has_kind(statement, HL_NODE_BINARY, "&&") &&
           !hl_node_has_kind(statement, HL_NODE_BINARY, "||");
}

/* A jump might pass over the reciprocal. */
static bool has_labels(const HlBody *body)
{
    return hl_node_has_kind(body->root, HL_NODE_SWITCH, NULL) ||
           hl_node_has_kind(body->root, HL_NODE_LEAVE, "goto");
}

static bool overlaps(const GPtrArray *done, const GPtrArray *divisions)
{
    HL_EACH (const HlNode, a, done)
        HL_EACH (const HlNode, b, divisions)
            if (a == b || hl_node_holds(hl_child(a, 1), b) || hl_node_holds(hl_child(b, 1), a))
                return true;
    return false;
}

/* The product after the division is one more step for the next iteration to wait for. */
static bool lengthens_chain(const HlRewriter *r, const GPtrArray *divisions)
{
    const HlMeasurement *m = &r->p->e->loop->measurement;
    HL_EACH (const HlNode, division, divisions)
        if (!hl_evidence_is_callee(r->p->e) && m->chain_cycles > m->issue_cycles &&
            hl_feeds_itself(r->body, division))
            return !r->p->for_trial;
    return false;
}

static void share(HlRewriter *r, const GPtrArray *divisions)
{
    const HlNode *first = divisions->pdata[0], *divisor = hl_child(first, 1);
    const char *name =
        hl_local_name(r, hl_node_is_access(divisor) ? hl_spell(r, divisor) : "divisor", "_inverse");
    hl_local_define(
        r, hl_body_statement(r->body, first), name, first,
        hl_intern_printf("%s / %s", hl_spell_real(r, "1.0", first), hl_spell_operand(r, divisor)),
        true);
    HL_EACH (const HlNode, division, divisions)
        hl_multiply_in_place_of(r, division, name);
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind apart = {
        HL_SAFETY_NEEDS_PROMISE, .words = "only if no store between the divisions changes {0}"};
    g_auto(HlRewriter) r = {0};
    const bool is_callee = hl_evidence_is_callee(p->e);
    double waits;
    if (!hl_divisions_matter(p, &waits) || !hl_rewriter_init(&r, p) ||
        r.body->root->loop->kind == HL_SOURCE_ARRAY || has_labels(r.body))
        return;
    g_autoptr(GPtrArray) done = g_ptr_array_new(), divisors = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, r.body->parts) {
        g_autoptr(GPtrArray) divisions = g_ptr_array_new();
        const bool needs_promise =
            starts_group(&r, part) && find_divisions(r.body, part, divisions);
        if (divisions->len < 2 || divisions->pdata[0] != part->node || overlaps(done, divisions) ||
            lengthens_chain(&r, divisions))
            continue;
        r.fix = r.fix ?: hl_propose_edit(p, "shared-divisor", 2, "%s", "");
        HL_REQUIRE(r.fix, hl_changes_rounding, NULL);
        if (needs_promise)
            HL_REQUIRE(r.fix, apart, hl_spell(&r, hl_child(part->node, 1)));
        share(&r, divisions);
        g_ptr_array_extend(done, divisions, NULL, NULL);
        g_ptr_array_add(divisors, (void *)hl_child(part->node, 1));
    }
    if (!r.fix)
        return;
    r.fix->words =
        hl_intern_printf("each %s divides %u times by %s: compute %s once, and multiply",
                         is_callee ? "call" : "iteration", done->len, hl_spell_list(&r, divisors),
                         divisors->len > 1 ? "each reciprocal" : "the reciprocal");
    r.fix->gains_alone = true;
    r.fix->saves = waits * (1 - (double)divisors->len / done->len);
    r.fix->stays_scalar = hl_loop_is_scalar(p->e->loop);
}

const HlFixKind hl_fix_shared_divisor = {
    .propose = propose, .relieves = HL_ANY_LIMIT, .reaches_callees = true};
