/* For an element whose subscript is loaded from another array: ask for it some iterations early. */
#include "correlate/rewrite/rewriter.h"

enum {
    AHEAD = 16, /* iterations */
    MAX_DEPTH = 4,
};

/* The local's one value, if the loop gives it that in every iteration before `use`. */
static const HlNode *value_of(const HlBody *body, const HlNode *use)
{
    const HlNode *definition = use->variable ? hl_body_definition(body, use->variable) : NULL;
    return definition && hl_body_is_top_level(body, definition) &&
                   definition->tokens.end <= use->tokens.begin
               ? hl_child(definition, 1)
               : NULL;
}

/* Whether an expression can be evaluated for a later iteration without a fault: its only loads that
 * vary are of elements that this iteration would load too. */
static bool is_known_early(const HlBody *body, const HlNode *node, unsigned depth)
{
    if (hl_body_invariance(body, node) == HL_INVARIANT ||
        (node->variable && node->variable == body->header.counter))
        return true;
    if (node->kind == HL_NODE_NAME)
        return depth && value_of(body, node) &&
               is_known_early(body, value_of(body, node), depth - 1);
    if (node->kind == HL_NODE_INDEX)
        return hl_body_invariance(body, hl_child(node, 0)) &&
               hl_body_is_affine(body, hl_child(node, 1)) && !node->type.is_volatile &&
               !hl_body_at(body, node)->is_conditional;
    bool holds = node->kind == HL_NODE_CAST ||
                 (node->kind == HL_NODE_BINARY && hl_word_among(node->text, " + - * & >> "));
    for (uint32_t i = 0; holds && i < node->count; i++)
        holds = is_known_early(body, node->children[i], depth);
    return holds;
}

static const char *ahead(HlRewriter *r, const HlNode *node, const void *data)
{
    if (node->kind != HL_NODE_NAME)
        return NULL;
    if (node->variable == r->body->header.counter)
        return hl_spell_sum_at(r, node, hl_spell_plus(r, node, AHEAD));
    const HlNode *value = value_of(r->body, node);
    const char *text = value ? hl_spell_with(r, value, ahead, data) : NULL;
    return !text || value->kind == HL_NODE_INDEX ? text : hl_spell_sum_at(r, node, text);
}

static const HlNode *find_subject(HlRewriter *r)
{
    const HlBody *body = r->body;
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        if (!hl_node_is_access(part->node) ||
            !hl_body_is_named(body, part->node, r->p->e->loop->measurement.subject))
            continue;
        const HlNode *element = part->node;
        while (element->kind == HL_NODE_MEMBER)
            element = hl_child(element, 0);
        if (element->kind == HL_NODE_INDEX && hl_body_invariance(body, hl_child(element, 0)) &&
            !hl_child(element, 0)->type.is_container &&
            !hl_body_is_affine(body, hl_child(element, 1)) &&
            is_known_early(body, hl_child(element, 1), MAX_DEPTH))
            return part->node;
    }
    return NULL;
}

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    const HlMeasurement *m = &p->e->loop->measurement;
    if (m->stall != HL_STALL_SCATTERED || m->trips.median < 4 * AHEAD || !hl_rewriter_init(&r, p) ||
        r.body->is_fortran || r.body->has_jumps || r.body->has_effects ||
        r.body->header.step != 1 || *r.body->header.relation != '<' ||
        !hl_body_invariance(r.body, r.body->header.bound))
        return;
    const HlNode *subject = find_subject(&r), *block = hl_child(r.body->root, 3);
    if (!subject)
        return;
    r.fix = hl_propose_edit(p, "prefetch", 3, "prefetch %s for the iteration %u ahead",
                            hl_spell(&r, subject), AHEAD);
    r.fix->gains_alone = true;
    hl_rewriter_require_invariant(&r, r.body->header.bound);
    const uint32_t line = r.editor.loop->loop.line;
    hl_rewriter_before(
        &r, block->kind == HL_NODE_BLOCK ? hl_child(block, 0) : block,
        hl_intern_printf("if (%s - %s > %u)\n%s%s%s__builtin_prefetch(&%s)",
                         hl_spell_operand(&r, r.body->header.bound), r.body->header.counter->name,
                         AHEAD, hl_rewriter_indentation(&r, line), hl_rewriter_indent_step(&r),
                         hl_rewriter_indent_step(&r), hl_spell_with(&r, subject, ahead, NULL)));
}

const HlFixKind hl_fix_prefetch = {.propose = propose, .relieves = HL_LIMITS(MEMORY)};
