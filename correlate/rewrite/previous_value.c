/* Computing again what the iteration before left in a variable, as in prev = a[i]. The first
 * iterations, which have none before them, are peeled. */
#include "correlate/rewrite/rewriter.h"

/* An expression is spelled as it was `back` iterations ago, at the token `position`. */
typedef struct {
    int64_t back;
    uint32_t position;
    int64_t *furthest;
    bool *is_overwritten;
} Shift;

static const char *earlier_value(HlRewriter *r, const HlNode *definition, Shift shift);

static const char *shifted(HlRewriter *r, const HlNode *node, const void *data)
{
    const Shift *shift = data;
    int64_t offset;
    if (hl_body_offset(r->body, node, &offset)) {
        const HlNode *counter = hl_child(hl_child(r->body->root, 0), 0);
        offset -= shift->back * r->body->header.step;
        const char *text = hl_spell_plus(r, counter, offset);
        return !offset ? text : hl_spell_sum_at(r, node, text);
    }
    const HlNode *definition = node->variable ? hl_body_definition(r->body, node->variable) : NULL;
    if (definition) {
        const HlNode *value = hl_child(definition, 1);
        const char *text = earlier_value(r, definition, *shift);
        /* The assignment may have converted it. */
        r->failed |= value->type.base != node->type.base || value->type.size != node->type.size ||
                     value->type.is_unsigned != node->type.is_unsigned;
        return value->kind == HL_NODE_INDEX || value->kind == HL_NODE_CALL
                   ? text
                   : hl_spell_at(r, node, text);
    }
    if (hl_node_is_access(node) && !node->type.rank) {
        static const HlConditionKind unchanged = {
            HL_SAFETY_NEEDS_PROMISE, .words = "only if the loop's stores never reach {0}",
            .assumes_no_overlap = true};
        const HlInvariance kept = hl_body_keeps(r->body, node);
        *shift->is_overwritten |= kept == HL_VARIANT;
        if (kept == HL_INVARIANT_IF_APART)
            HL_REQUIRE(r->fix, unchanged, hl_spell(r, hl_access_root(node)));
    }
    return NULL;
}

static const char *earlier_value(HlRewriter *r, const HlNode *definition, Shift shift)
{
    shift.back += definition->tokens.end > shift.position;
    shift.position = definition->tokens.begin;
    *shift.furthest = MAX(*shift.furthest, shift.back);
    return hl_spell_with(r, hl_child(definition, 1), shifted, &shift);
}

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    if (!hl_proposal_is_about(p, HL_BLOCKER_PREVIOUS_VALUE) || !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) definitions = hl_previous_values(r.body), statements = g_ptr_array_new();
    if (!definitions->len)
        return;
    r.fix = hl_propose_edit(p, "previous-value", 3, "%s", "");
    int64_t furthest = 0;
    bool is_overwritten = false;
    if (!r.body->header.step) {
        r.failed = true;
        r.fix->words = hl_intern_printf("compute %s again from the elements of the iteration "
                                        "before, and do the first iteration by itself",
                                        p->blocker->name);
        return;
    }
    HL_EACH (const HlNode, definition, definitions) {
        const char *value =
            earlier_value(&r, definition, (Shift){0, 0, &furthest, &is_overwritten});
        g_ptr_array_add(statements, (void *)hl_intern_printf(
                                        "%s = %s", hl_spell(&r, hl_child(definition, 0)), value));
    }
    if (is_overwritten) {
        r.fix = NULL;
        hl_proposal_withdraw(p);
        g_autoptr(GString) names = g_string_new(NULL);
        HL_EACH (const HlNode, definition, definitions)
            hl_list_append(names, hl_body_name(r.body, hl_child(definition, 0)));
        hl_fix_add_level(hl_propose_rewrite(p, "previous-value",
                                            "write the results to a separate array, and read the "
                                            "previous element in place of %s",
                                            names->str),
                         p);
        return;
    }
    r.fix->words =
        hl_intern_printf("give the first %s a loop of %s own, and begin each later one with %s",
                         furthest > 1 ? "iterations" : "iteration", furthest > 1 ? "their" : "its",
                         hl_list_some(statements->pdata, statements->len, 3));
    hl_fix_add_level(r.fix, p);

    hl_loop_peel(&r, furthest, 0);
    HL_EACH (const HlNode, definition, definitions) {
        const HlNode *target = hl_child(definition, 0), *use = target;
        HL_EACH_IN (const HlOccurrence, part, r.body->parts)
            if (use == target && part->node->variable == target->variable)
                use = part->node;
        while (hl_body_at(r.body, use)->parent && !hl_body_is_top_level(r.body, use))
            use = hl_body_parent(r.body, use);
        hl_rewriter_before(&r, use, statements->pdata[definition_at]);
    }
}

static const HlFixHelp help[] = {
    {HL_CAUSE_RECURRENCE, 0, HL_SAFETY_SAFE,
     "If a variable only holds the previous element, as after prev = a[i], read a[i - 1] instead, "
     "and do the first iteration by itself. GCC 13 and Clang do so.",
     NULL},
    {0},
};

const HlFixKind hl_fix_previous_value = {
    .lifts = HL_CAUSES(RECURRENCE), .propose = propose, .help = help};
