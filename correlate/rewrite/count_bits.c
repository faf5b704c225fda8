/* A built-in function for a loop that counts the bits of a word. */
#include "correlate/advice/target.h"
#include "correlate/rewrite/rewriter.h"

static bool is_number(const HlNode *node, int64_t wanted)
{
    int64_t value;
    return hl_build_fold(node, &value) && value == wanted;
}

static bool is_with_one(const HlNode *node, const char *op, const HlNode *word)
{
    return node && node->kind == HL_NODE_BINARY && hl_node_says(node, op) &&
           hl_node_equal(hl_child(node, 0), word) && is_number(hl_child(node, 1), 1);
}

/* `count++` with `word &= word - 1`, or `count += word & 1` before `word >>= 1`. */
static bool counts_bits(const HlNode *count, const HlNode *step, const HlNode *word)
{
    const HlNode *term = hl_node_update(count, " + ").operand,
                 *shift = hl_node_update(step, " >> ").operand;
    if (shift && is_number(shift, 1))
        return is_with_one(term, "&", word) && word->type.is_unsigned;
    return is_with_one(hl_node_update(step, " & ").operand, "-", word) &&
           (term ? is_number(term, 1) : hl_node_says(count, "++"));
}

static const HlNode *tested_word(const HlNode *test)
{
    const bool compares = hl_node_says(test, "!=") ||
                          (hl_node_says(test, ">") && hl_child(test, 0)->type.is_unsigned);
    test = compares && is_number(hl_child(test, 1), 0) ? hl_child(test, 0) : test;
    return test->variable && hl_node_is_scalar(test, HL_BASE_INTEGER) && !test->type.is_volatile &&
                   (test->type.size == 4 || test->type.size == 8)
               ? test
               : NULL;
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind has_instruction = {
        HL_SAFETY_NEEDS_PROMISE, .words = "the program then needs a CPU with POPCNT"};
    g_auto(HlRewriter) r = {0};
    if (!hl_rewriter_init(&r, p) || r.body->is_fortran || r.body->stores->len != 2 ||
        r.body->has_effects || r.body->has_jumps ||
        r.body->root->loop->kind == HL_SOURCE_DO_WHILE ||
        (p->e->compiler != HL_COMPILER_GCC && p->e->compiler != HL_COMPILER_CLANG))
        return;
    const HlNode *root = r.body->root, *word = tested_word(hl_child(root, 1)),
                 *first = r.body->stores->pdata[0], *second = r.body->stores->pdata[1];
    if (!word || hl_node_has_kind(root, HL_NODE_IF, NULL) ||
        hl_node_has_kind(root, HL_NODE_CHOICE, NULL) || root->loop->has_inner)
        return;
    const HlNode *stepped = hl_node_equal(first, word) ? first : second,
                 *total = stepped == first ? second : first,
                 *step = hl_body_parent(r.body, stepped), *count = hl_body_parent(r.body, total);
    const bool counts_first = hl_body_at(r.body, step)->in_header ||
                              (stepped == second && !hl_body_at(r.body, count)->in_header);
    if (!hl_node_equal(stepped, word) || !total->variable || hl_node_equal(total, word) ||
        !hl_node_is_scalar(total, HL_BASE_INTEGER) || total->type.is_boolean ||
        !counts_bits(count, step, word) || (hl_node_update(step, " >> ").operand && !counts_first))
        return;
    const char *x = hl_spell(&r, word),
               *call = hl_intern_printf("__builtin_popcount%s(%s)",
                                        word->type.size == 8 ? "ll" : "", x);
    r.fix = hl_propose_edit(p, "count-bits", 1, "it counts the bits of %s: write %s", x, call);
    r.fix->replaces_loop = true;
    r.failed |= hl_child(root, 0)->kind != HL_NODE_EMPTY || !hl_body_is_private(r.body, word);
    hl_rewriter_replace_tokens(
        &r, hl_rewriter_extent(&r, root),
        hl_intern_printf("{ %s += %s; %s = 0; }", hl_spell(&r, total), call, x));
    if (hl_target_of(p->e) == HL_TARGET_SSE2 && !HL_LAST_FLAG(p->e->options, "-mpopcnt")) {
        hl_fix_add_flag(r.fix, "-mpopcnt");
        r.fix->words = hl_intern_printf("%s, and add -mpopcnt", r.fix->words);
        HL_REQUIRE(r.fix, has_instruction, NULL);
    }
    hl_proposal_saves(p, 0.9);
}

const HlFixKind hl_fix_count_bits = {.propose = propose, .relieves = HL_ANY_LIMIT};
