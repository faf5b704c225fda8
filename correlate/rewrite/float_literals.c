/* 0.5f in place of 0.5, where only its constants make arithmetic on floats that of doubles. */
#include <math.h>

#include "correlate/advice/callees.h"
#include "correlate/rewrite/rewriter.h"

static bool converts(const HlCode *code, uint32_t index)
{
    HlOperations operations;
    hl_code_operations(code, index, &operations);
    const HlOperation *first = operations.list;
    return operations.count && first->op == HL_OP_COPY &&
           (first->lanes == HL_LANES_SCALAR || first->lanes == HL_LANES_CONVERT);
}

static bool converts_precision(const HlEvidence *e)
{
    unsigned conversions = 0;
    for (guint i = 0; e->machine && i < e->machine->steps->len; i++) {
        const HlStep *step = &g_array_index(e->machine->steps, HlStep, i);
        conversions += step->part != HL_PART_SETUP && converts(e->machine->code, step->index);
    }
    return conversions > 1;
}

/* Adds the constants and C's functions that are of type double. False if anything else is. */
static bool find_doubles(const HlNode *node, bool is_c, GPtrArray *found)
{
    double value;
    if (node->kind == HL_NODE_NUMBER && hl_type_is_real(node->type, sizeof(double))) {
        g_ptr_array_add(found, (void *)node);
        return hl_node_real_value(node, &value) &&
               (value == 0 || (fabs(value) > 1e-30 && fabs(value) < 1e30));
    }
    const bool is_call = hl_word_among(hl_node_callee(node), " sqrt fabs floor ceil fmin fmax ");
    if (!is_call && node->kind != HL_NODE_BINARY && node->kind != HL_NODE_UNARY)
        return hl_type_is_real(node->type, sizeof(float)) ||
               hl_node_is_scalar(node, HL_BASE_INTEGER);
    if (is_call && is_c)
        g_ptr_array_add(found, (void *)node);
    for (uint32_t i = is_call; i < node->count; i++)
        if (!find_doubles(node->children[i], is_c, found))
            return false;
    return true;
}

static const char *narrowed(HlRewriter *r, const HlNode *node)
{
    const char *text = node->kind == HL_NODE_CALL ? node->text : hl_spell(r, node);
    const bool is_macro = node->kind != HL_NODE_CALL && !strchr("0123456789.", *text);
    text = hl_intern_printf(is_macro ? "(float)%s" : "%sf", text);
    r->failed |= !hl_rewriter_can_edit(node);
    if (node->kind == HL_NODE_CALL)
        hl_rewriter_replace_tokens(r, (HlTokenRange){node->tokens.begin, node->tokens.begin + 1},
                                   text);
    else
        hl_rewriter_replace(r, node, text);
    return text;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const bool is_callee = hl_evidence_is_callee(e);
    g_auto(HlRewriter) r = {0};
    if (e->language == HL_LANGUAGE_FORTRAN || !e->loop->time.own.samples ||
        (!is_callee && e->loop->measurement.limit == HL_LIMIT_CALL) || !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) doubles = g_ptr_array_new(), texts = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, r.body->parts) {
        const HlNode *node = part->node, *value = hl_child(node, node->count - 1);
        const guint before = doubles->len;
        const bool is_update = node->kind == HL_NODE_ASSIGN && !hl_node_is_assignment(node);
        if (((node->kind == HL_NODE_ASSIGN &&
              hl_type_is_real(hl_child(node, 0)->type, sizeof(float))) ||
             (hl_node_is_return(node) && hl_type_is_real(r.body->root->type, sizeof(float)))) &&
            hl_proposal_covers(p, part) && (is_update || !hl_body_invariance(r.body, value)) &&
            !find_doubles(value, e->language == HL_LANGUAGE_C, doubles))
            g_ptr_array_set_size(doubles, (gint)before);
    }
    hl_proposal_drop_inlined(p, doubles);
    const double waits = is_callee && doubles->len ? hl_callee_share_after(e, converts) : 0;
    if (!doubles->len || (is_callee ? waits < hl_proposal_least_share(p) : !converts_precision(e)))
        return;
    HL_EACH (const HlNode, node, doubles) {
        const char *text = narrowed(&r, node);
        if (!g_ptr_array_find(texts, text, NULL))
            g_ptr_array_add(texts, (void *)text);
    }
    r.fix = hl_propose_edit(p, "float-literals", 1,
                            "write %s: the data is float, and is now converted to double and back",
                            hl_list_some(texts->pdata, texts->len, 4));
    r.fix->gains_alone = true;
    r.fix->stays_scalar = hl_loop_is_scalar(e->loop);
    r.fix->saves = waits;
    HL_REQUIRE(r.fix, hl_changes_rounding, NULL);
}

const HlFixKind hl_fix_float_literals = {.propose = propose,
                                         .relieves = HL_LIMITS(UNKNOWN) | HL_LIMITS(THROUGHPUT) |
                                                     HL_LIMITS(DIVIDE) | HL_LIMITS(LATENCY) |
                                                     HL_LIMITS(CALL),
                                         .reaches_callees = true};
