/* For r = sqrt(s); if (r < cutoff) ...: the squares are compared, and only what passes takes the
 * root. */
#include "correlate/rewrite/rewriter.h"
#include "correlate/source/dependence/nest.h"

#define LEAST_PART 0.1 /* of the loop's time, in the root */

typedef struct {
    const HlNode *root, *definition; /* sqrt(s), and r = that */
    const HlNode *branch, *bound;
    const HlNode *first; /* statement that runs only below the bound */
} Cutoff;

/* A reduction in Fortran makes its statement a loop. */
static const HlNode *whole_statement(const HlBody *body, const HlNode *node)
{
    for (const HlNode *outer = node; (outer = hl_body_at(body, outer)->parent);)
        if (outer->kind == HL_NODE_LOOP && outer != body->root)
            return outer->loop->kind == HL_SOURCE_ARRAY ? outer : NULL;
    return node;
}

static bool skips_rest(const HlNode *arm)
{
    arm = hl_node_unwrapped(arm);
    return arm->kind == HL_NODE_LEAVE && hl_word_among(arm->text, " continue cycle ");
}

static bool find_test(const HlBody *body, const HlNode *block, uint32_t at, Cutoff *cutoff)
{
    const HlVariable *distance = hl_child(cutoff->definition, 0)->variable;
    while (++at < block->count && !hl_node_names(block->children[at], distance))
        continue;
    const HlNode *branch = hl_child(block, at), *test = hl_child(branch, 0),
                 *arm = hl_child(branch, 1);
    const bool is_left = hl_child(test, 0)->variable == distance;
    if (branch->kind != HL_NODE_IF || !hl_node_is_relation(test) ||
        hl_child(test, !is_left)->variable != distance ||
        hl_child(branch, 2)->kind != HL_NODE_EMPTY)
        return false;
    const bool is_below = is_left == (*test->text == '<');
    cutoff->branch = branch;
    cutoff->bound = hl_child(test, is_left);
    cutoff->first = is_below ? hl_child(arm, 0) : hl_child(block, at + 1);
    if (is_below ? arm->kind != HL_NODE_BLOCK : !skips_rest(arm))
        return false;
    HL_EACH_IN (const HlOccurrence, use, body->parts)
        if (use->node->variable == distance && use->parent != cutoff->definition &&
            use->parent != test &&
            !(is_below ? hl_node_holds(arm, use->node)
                       : hl_node_holds(block, use->node) &&
                             use->node->tokens.begin >= branch->tokens.end))
            return false;
    return cutoff->first->kind != HL_NODE_EMPTY && !hl_node_names(cutoff->bound, distance) &&
           hl_node_is_pure(cutoff->bound, body->is_fortran);
}

static bool find_cutoff(const HlBody *body, const HlNode *root, Cutoff *cutoff)
{
    const HlNode *definition = hl_body_parent(body, root), *target = hl_child(definition, 0);
    if (root->count != 2 || !hl_word_among(hl_node_callee(root), " sqrt sqrtf dsqrt ") ||
        !hl_node_is_assignment(definition) || !target->variable ||
        !hl_node_is_scalar(target, HL_BASE_FLOAT) || hl_body_invariance(body, root))
        return false;
    const HlNode *statement = whole_statement(body, definition),
                 *block = statement ? hl_body_parent(body, statement) : root;
    *cutoff = (Cutoff){root, definition, NULL, NULL, NULL};
    for (uint32_t at = 0; block->kind == HL_NODE_BLOCK && at < block->count; at++)
        if (block->children[at] == statement)
            return find_test(body, block, at, cutoff) &&
                   (target->variable->storage == HL_STORAGE_INNER ||
                    !hl_is_live_after(body->source, body->root->loop, target->variable));
    return false;
}

static void defer(HlRewriter *r, const Cutoff *cutoff)
{
    const HlNode *distance = hl_child(cutoff->definition, 0);
    const char *name = hl_spell(r, distance), *bound = hl_spell_operand(r, cutoff->bound);
    const HlTokenRange declaration = hl_rewriter_extent(r, cutoff->definition);
    for (uint32_t at = declaration.begin; at < distance->tokens.begin; at++)
        if (hl_token_is(r->editor.tokens, at, "const"))
            hl_rewriter_replace_tokens(r, (HlTokenRange){at, at + 2},
                                       hl_body_spell(r->body, (HlTokenRange){at + 1, at + 2}));
    /* An integer's square may overflow. */
    r->failed |= !hl_node_is_scalar(cutoff->bound, HL_BASE_FLOAT);
    hl_rewriter_replace(r, cutoff->root, hl_spell(r, hl_child(cutoff->root, 1)));
    hl_rewriter_replace(r, cutoff->bound, hl_intern_printf("%s * %s", bound, bound));
    hl_rewriter_before(
        r, cutoff->first,
        hl_intern_printf("%s = %s(%s)", name,
                         r->body->is_fortran ? hl_spell_fortran(r, "sqrt") : cutoff->root->text,
                         name));
}

/* The part of the loop's samples that wait for a root. */
static double part_in_roots(const HlEvidence *e)
{
    uint64_t waiting = 0;
    for (guint i = 0; e->machine && i < e->machine->steps->len; i++) {
        const uint32_t index = g_array_index(e->machine->steps, HlStep, i).index;
        if (hl_code_instruction(e->machine->code, index)->properties & HL_IS_SQUARE_ROOT)
            waiting += hl_evidence_samples_at(e, &(HlMachineFact){.instruction = index});
    }
    return (double)waiting / (double)MAX(e->loop->time.own.samples, 1);
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind not_negative = {HL_SAFETY_NEEDS_PROMISE,
                                                 .words = "only if {0} is never negative"};
    const double part = part_in_roots(p->e);
    g_auto(HlRewriter) r = {0};
    if (part < LEAST_PART || hl_loop_is_vector(p->e->loop) || !hl_rewriter_init(&r, p))
        return;
    HL_EACH_IN (const HlOccurrence, each, r.body->parts) {
        Cutoff cutoff;
        if (!find_cutoff(r.body, each->node, &cutoff))
            continue;
        r.fix = hl_propose_edit(p, "late-root", 1,
                                "compare the squares in '%s', and take the root only behind that "
                                "test",
                                hl_spell(&r, hl_child(cutoff.branch, 0)));
        HL_REQUIRE(r.fix, hl_changes_rounding, NULL);
        if (cutoff.bound->kind != HL_NODE_NUMBER)
            HL_REQUIRE(r.fix, not_negative, hl_spell(&r, cutoff.bound));
        defer(&r, &cutoff);
        r.fix->stays_scalar = true;
        hl_proposal_saves(p, part);
        return;
    }
}

const HlFixKind hl_fix_late_root = {.propose = propose, .relieves = HL_ANY_LIMIT};
