/* The text of an expression: the user's own where the file has it, else made from its parts. */
#include "correlate/source/parse/c.h"

#define MAX_LENGTH 200

static void append(GString *text, const GArray *tokens, const HlNode *node);

static size_t binding_of(const HlNode *node)
{
    enum {
        PREFIX = 20,
        POSTFIX
    };
    switch (node->kind) {
    case HL_NODE_BINARY:
        return hl_c_precedence(node->text);
    case HL_NODE_ASSIGN:
    case HL_NODE_CHOICE:
        return 0;
    case HL_NODE_CAST:
        return node->is_implied ? binding_of(hl_child(node, 0)) : PREFIX;
    case HL_NODE_DEREF:
    case HL_NODE_ADDRESS:
    case HL_NODE_UNARY:
    case HL_NODE_STEP:
        return node->callee && !node->is_implied ? POSTFIX : PREFIX;
    default:
        return POSTFIX;
    }
}

/* In parentheses, if it binds less tightly than `least`. */
static void append_operand(GString *text, const GArray *tokens, const HlNode *node, size_t least)
{
    const bool is_loose = binding_of(node) < least && (node->is_implied || !node->callee);
    g_string_append(text, is_loose ? "(" : "");
    append(text, tokens, node);
    g_string_append(text, is_loose ? ")" : "");
}

static void append_member(GString *text, const GArray *tokens, const HlNode *node)
{
    const HlNode *object = hl_child(node, 0);
    const bool is_arrow = object->kind == HL_NODE_DEREF && !object->callee;
    if (object->kind != HL_NODE_EMPTY) {
        append_operand(text, tokens, is_arrow ? hl_child(object, 0) : object, binding_of(node));
        g_string_append(text, is_arrow ? "->" : ".");
    }
    g_string_append(text, node->text);
}

static void append_call(GString *text, const GArray *tokens, const HlNode *node)
{
    append_member(text, tokens, node);
    g_string_append_c(text, '(');
    for (uint32_t i = 1; i < node->count; i++) {
        g_string_append(text, i > 1 ? ", " : "");
        append(text, tokens, node->children[i]);
    }
    g_string_append_c(text, ')');
}

static void append_parts(GString *text, const GArray *tokens, const HlNode *node)
{
    const HlNode *first = hl_child(node, 0), *second = hl_child(node, 1);
    const size_t binding = binding_of(node);
    switch (node->kind) {
    case HL_NODE_NUMBER:
    case HL_NODE_NAME:
        g_string_append(text, node->text);
        break;
    case HL_NODE_INDEX:
        append_operand(text, tokens, first, binding);
        append(g_string_append_c(text, '['), tokens, second);
        g_string_append_c(text, ']');
        break;
    case HL_NODE_MEMBER:
        append_member(text, tokens, node);
        break;
    case HL_NODE_CALL:
        append_call(text, tokens, node);
        break;
    case HL_NODE_DEREF:
    case HL_NODE_ADDRESS:
    case HL_NODE_UNARY:
    case HL_NODE_STEP:
        g_string_append(text, node->value ? "" : node->text ?: "*");
        append_operand(text, tokens, first, binding);
        g_string_append(text, node->value ? node->text : "");
        break;
    case HL_NODE_BINARY:
    case HL_NODE_ASSIGN:
        append_operand(text, tokens, first, binding);
        g_string_append_printf(text, " %s ", node->text);
        append_operand(text, tokens, second, binding + 1);
        break;
    case HL_NODE_CHOICE:
        append_operand(text, tokens, first, 1);
        append(g_string_append(text, " ? "), tokens, second);
        append(g_string_append(text, " : "), tokens, hl_child(node, 2));
        break;
    case HL_NODE_CAST:
        append(text, tokens, first);
        break;
    default: /* a string too, which may be a secret of the command */
        g_string_append(text, "...");
    }
}

static void append(GString *text, const GArray *tokens, const HlNode *node)
{
    if (text->len > MAX_LENGTH) {
        g_string_append(text, g_str_has_suffix(text->str, "...") ? "" : "...");
    } else if (node->is_implied) {
        append_parts(text, tokens, node);
    } else {
        g_autofree char *own = hl_token_spell(tokens, node->tokens);
        g_string_append(text, own);
    }
}

const char *hl_node_spell(const GArray *tokens, const HlNode *node)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append(text, tokens, node);
    return hl_intern(text->str);
}

/* Whether its tokens are the use of a macro or an inlined call. The * of p->m has those of p. */
static bool is_expansion(const GArray *tokens, const HlNode *node)
{
    const uint32_t begin = node->tokens.begin, end = node->tokens.end;
    const bool is_arrow =
        node->kind == HL_NODE_DEREF && hl_token_is(tokens, end, "->") && !node->callee;
    return !is_arrow &&
           (node->callee || (hl_token(tokens, begin)->macro &&
                             (end == begin + 1 || end == hl_token_skip(tokens, begin + 1))));
}

void hl_c_mark_parts(const GArray *tokens, const HlNode *node, HlTokenRange use)
{
    const bool is_part = (node->tokens.begin == use.begin && node->tokens.end == use.end) ||
                         (node->tokens.begin == node->tokens.end && node->kind != HL_NODE_EMPTY);
    if (is_part)
        ((HlNode *)node)->is_implied = true;
    else if (is_expansion(tokens, node))
        use = node->tokens;
    for (uint32_t i = 0; i < node->count; i++)
        hl_c_mark_parts(tokens, node->children[i], use);
}

void hl_build_mark_implied(const GArray *tokens, const HlNode *root)
{
    hl_c_mark_parts(tokens, root, (HlTokenRange){UINT32_MAX, 0});
}
