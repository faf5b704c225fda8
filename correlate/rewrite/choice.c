/* Writing an `if` of C as a ?:. */
#include "correlate/rewrite/rewriter.h"

typedef struct {
    HlTokenRange whole; /* with any braces */
    uint32_t begin, sign, semicolon;
} Arm;

static bool read_arm(const HlRewriter *r, const HlNode *node, uint32_t sign, Arm *arm)
{
    const GArray *tokens = r->editor.tokens;
    const HlNode *only = hl_node_unwrapped(node);
    const HlTokenRange whole = hl_rewriter_extent(r, node);
    const bool has_braces = hl_token_is(tokens, whole.begin, "{");
    *arm = (Arm){whole, only->tokens.begin, sign,
                 hl_token_find(tokens, (HlTokenRange){only->tokens.begin, whole.end}, ";")};
    return only->kind == HL_NODE_ASSIGN && hl_rewriter_can_edit(only) &&
           arm->begin == whole.begin + has_braces && arm->semicolon + 1 + has_braces == whole.end &&
           hl_token_among(tokens, sign, " = += + ") && hl_node_is_pure(hl_child(only, 1), false);
}

static bool is_plain_if(const HlRewriter *r, const HlNode *branch)
{
    return !r->body->is_fortran && branch->kind == HL_NODE_IF && hl_rewriter_can_edit(branch) &&
           hl_token_is(r->editor.tokens, branch->tokens.begin, "if") &&
           hl_token_is(r->editor.tokens, branch->tokens.begin + 1, "(") &&
           hl_node_is_pure(hl_child(branch, 0), false);
}

static void replace_token(HlRewriter *r, uint32_t at, const char *text)
{
    hl_rewriter_replace_tokens(r, (HlTokenRange){at, at + 1}, text);
}

/* Leaves the arm's value after `mark`. */
static void begin_value(HlRewriter *r, const Arm *arm, uint32_t from, const char *mark)
{
    const bool is_one_line =
        hl_token(r->editor.tokens, from)->line == hl_token(r->editor.tokens, arm->begin)->line;
    if (!is_one_line)
        hl_rewriter_remove(r, (HlTokenRange){from, arm->begin});
    hl_rewriter_replace_tokens(
        r, (HlTokenRange){is_one_line ? from : arm->begin, arm->sign + 1},
        hl_body_has_gap_before(r->body, arm->sign + 1) ? mark : hl_intern_printf("%s ", mark));
}

static void drop_closing_brace(HlRewriter *r, const Arm *arm)
{
    hl_rewriter_remove(r, (HlTokenRange){arm->semicolon + 1, arm->whole.end});
}

bool hl_choose_or(HlRewriter *r, const HlNode *branch, const char *start, uint32_t sign,
                  const char *otherwise)
{
    Arm arm;
    if (!is_plain_if(r, branch) || hl_child(branch, 2)->kind != HL_NODE_EMPTY ||
        !read_arm(r, hl_child(branch, 1), sign, &arm))
        return false;
    replace_token(r, branch->tokens.begin, start);
    begin_value(r, &arm, arm.whole.begin, "?");
    replace_token(r, arm.semicolon, hl_intern_printf(" : %s;", otherwise));
    drop_closing_brace(r, &arm);
    return true;
}

/* A ?: first converts both values to their common type. */
static bool keeps_value(const HlNode *assignment)
{
    const HlType target = hl_child(assignment, 0)->type, value = hl_child(assignment, 1)->type;
    return hl_node_is_assignment(assignment) && !target.rank && value.base == target.base &&
           (target.base == HL_BASE_FLOAT ||
            (target.base == HL_BASE_INTEGER && target.size && target.size <= sizeof(int)));
}

bool hl_choose_between_arms(HlRewriter *r, const HlNode *branch)
{
    const HlNode *yes = hl_node_unwrapped(hl_child(branch, 1)),
                 *no = hl_node_unwrapped(hl_child(branch, 2)), *target = hl_child(yes, 0);
    Arm first, second;
    if (!is_plain_if(r, branch) || !keeps_value(yes) || !keeps_value(no) ||
        !hl_node_equal(target, hl_child(no, 0)) || !hl_node_is_pure(target, false) ||
        !hl_rewriter_can_edit(target) ||
        !read_arm(r, hl_child(branch, 1), target->tokens.end, &first) ||
        !read_arm(r, hl_child(branch, 2), hl_child(no, 0)->tokens.end, &second))
        return false;
    replace_token(r, branch->tokens.begin, hl_intern_printf("%s =", hl_spell(r, target)));
    begin_value(r, &first, first.whole.begin, "?");
    replace_token(r, first.semicolon, "");
    begin_value(r, &second, first.semicolon + 1, ":");
    drop_closing_brace(r, &second);
    return true;
}
