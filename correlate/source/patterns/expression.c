/* Questions about an expression alone. */
#include "correlate/source/facts/walk.h"
#include "correlate/source/patterns/body.h"

bool hl_node_holds(const HlNode *node, const HlNode *part)
{
    bool found = node == part;
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = hl_node_holds(node->children[i], part);
    return found;
}

bool hl_node_is_access(const HlNode *node)
{
    return node->kind == HL_NODE_NAME || node->kind == HL_NODE_INDEX ||
           node->kind == HL_NODE_MEMBER || node->kind == HL_NODE_DEREF || hl_call_is_element(node);
}

const HlNode *hl_access_root(const HlNode *node)
{
    while (node->kind != HL_NODE_NAME && hl_node_is_access(node))
        node = hl_child(node, 0);
    return node;
}

const char *hl_node_callee(const HlNode *node)
{
    if (node->kind != HL_NODE_CALL || !node->text || hl_child(node, 0)->kind != HL_NODE_EMPTY)
        return "";
    const char *name = node->text;
    static const char *const prefixes[] = {"::", "std::", "__builtin_"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        name += g_str_has_prefix(name, prefixes[i]) ? strlen(prefixes[i]) : 0;
    return name;
}

bool hl_node_scans_memory(const HlNode *node)
{
    return hl_word_among(hl_node_callee(node),
                         " strlen strnlen wcslen strcmp strncmp memcmp strspn strcspn len_trim ");
}

bool hl_node_is_overloaded(const HlNode *node, bool is_fortran)
{
    const HlType first = hl_child(node, 0)->type;
    if (node->kind == HL_NODE_INDEX || node->kind == HL_NODE_DEREF)
        return !is_fortran && (first.is_linked || (!first.rank && first.base == HL_BASE_RECORD));
    if (node->kind == HL_NODE_BINARY && hl_word_among(node->text, " << >> ") && !first.base)
        return true;
    return node->kind >= HL_NODE_UNARY && node->kind <= HL_NODE_STEP &&
           !hl_node_is_assignment(node) && !first.rank && first.base == HL_BASE_RECORD;
}

bool hl_node_is_pure(const HlNode *node, bool is_fortran)
{
    bool holds = node->kind != HL_NODE_UNKNOWN && node->kind != HL_NODE_ASSIGN &&
                 node->kind != HL_NODE_STEP && node->kind <= HL_NODE_EMPTY &&
                 !hl_node_is_overloaded(node, is_fortran) &&
                 (node->type.rank || (!node->type.is_volatile && !node->type.is_atomic)) &&
                 (node->kind != HL_NODE_CALL || hl_call_is_pure(node, is_fortran) ||
                  hl_node_scans_memory(node));
    for (uint32_t i = 0; i < node->count && holds; i++)
        holds = hl_node_is_pure(node->children[i], is_fortran);
    return holds;
}

bool hl_node_is_constant(const HlNode *node)
{
    if (node->kind == HL_NODE_NAME)
        return node->variable->storage == HL_STORAGE_CONSTANT && !node->type.rank;
    bool holds = node->kind == HL_NODE_NUMBER || node->kind == HL_NODE_UNARY ||
                 node->kind == HL_NODE_BINARY || node->kind == HL_NODE_CAST;
    for (uint32_t i = 0; i < node->count && holds; i++)
        holds = hl_node_is_constant(node->children[i]);
    return holds;
}

const HlNode *hl_node_unwrapped(const HlNode *node)
{
    while (node->kind == HL_NODE_BLOCK && node->count == 1)
        node = node->children[0];
    return node;
}

HlUpdate hl_node_update(const HlNode *node, const char *operators)
{
    if (node->kind != HL_NODE_ASSIGN)
        return (HlUpdate){0};
    const HlNode *target = hl_child(node, 0),
                 *operation = hl_node_is_assignment(node) ? hl_child(node, 1) : node;
    const bool is_commuted = operation != node && hl_word_among(operation->text, " + * & | ^ ") &&
                             !hl_node_equal(hl_child(operation, 0), target);
    if (operation != node && (operation->kind != HL_NODE_BINARY ||
                              !hl_node_equal(hl_child(operation, is_commuted), target)))
        return (HlUpdate){0};
    g_autofree char *op = g_strndup(operation->text, strlen(operation->text) - (operation == node));
    return hl_word_among(op, operators)
               ? (HlUpdate){target, hl_child(operation, !is_commuted), *op == '-'}
               : (HlUpdate){0};
}

bool hl_node_real_value(const HlNode *node, double *value)
{
    int64_t whole;
    if (node->kind == HL_NODE_UNARY && hl_node_says(node, "-")) {
        const bool is_known = hl_node_real_value(hl_child(node, 0), value);
        *value = is_known ? -*value : 0;
        return is_known;
    }
    const HlVariable *named = node->kind == HL_NODE_NAME ? node->variable : NULL;
    if (named && named->storage == HL_STORAGE_CONSTANT && named->initializer &&
        hl_node_is_scalar(node, HL_BASE_FLOAT) && !hl_node_names(named->initializer, named))
        return hl_node_real_value(named->initializer, value);
    if (node->kind != HL_NODE_NUMBER || !node->text)
        return false;
    if (hl_build_fold(node, &whole)) {
        *value = (double)whole;
        return true;
    }
    g_autofree char *text =
        g_strdelimit(g_strndup(node->text, strcspn(node->text, "_")), "dq", 'e');
    *value = g_ascii_strtod(text, NULL);
    return !strpbrk(text, "xX'");
}

bool hl_nodes_have(const GPtrArray *nodes, const HlNode *node)
{
    HL_EACH (const HlNode, known, nodes)
        if (hl_node_equal(known, node))
            return true;
    return false;
}
