/* Makes nodes, and works out the types and constant values of operators. */
#include "correlate/source/parse/build.h"

#define MAX_WEIGHT (1u << 22)
#define LEVEL_BITS 4

typedef struct {
    HlNode node;
    uint32_t height, weight; /* a child that is shared weighs once for each use */
    bool is_constant;
    int64_t constant;
} Node;

HlType hl_type_wrap(HlType element, unsigned level)
{
    HlType type = element;
    type.inner_levels = element.inner_levels << LEVEL_BITS | element.is_pointer * HL_LEVEL_POINTER |
                        element.is_container * HL_LEVEL_CONTAINER |
                        element.is_linked * HL_LEVEL_LINKED |
                        element.is_restrict * HL_LEVEL_RESTRICT;
    type.rank = (uint8_t)MIN(type.rank + 1, UINT8_MAX);
    type.is_pointer = level & HL_LEVEL_POINTER;
    type.is_container = level & HL_LEVEL_CONTAINER;
    type.is_linked = level & HL_LEVEL_LINKED;
    type.is_restrict = level & HL_LEVEL_RESTRICT;
    type.is_reference = false;
    return type;
}

HlType hl_type_element(HlType type)
{
    if (!type.rank)
        return (HlType){0};
    HlType element = hl_type_wrap(type, type.inner_levels);
    element.rank = type.rank - 1;
    element.inner_levels = type.inner_levels >> LEVEL_BITS;
    return element;
}

static bool is_arithmetic(HlType type)
{
    return type.base != HL_BASE_UNKNOWN && type.base != HL_BASE_RECORD;
}

HlType hl_type_common(HlType a, HlType b)
{
    if (!is_arithmetic(a) || !is_arithmetic(b)) {
        /* Whatever meets a float is most likely a number too. */
        bool is_float = a.base != HL_BASE_RECORD && b.base != HL_BASE_RECORD &&
                        (a.base == HL_BASE_FLOAT || b.base == HL_BASE_FLOAT);
        return is_float ? HL_SCALAR(FLOAT, 0) : (HlType){0};
    }
    HlType wider = a.base > b.base || (a.base == b.base && a.size >= b.size) ? a : b;
    HlType type = {.base = wider.base, .size = wider.size};
    if (a.base == b.base && (!a.size || !b.size))
        type.size = 0;
    if (type.base == HL_BASE_INTEGER && type.size) {
        type.size = MAX(type.size, 4);
        type.is_unsigned =
            (a.is_unsigned && a.size == type.size) || (b.is_unsigned && b.size == type.size);
    }
    return type;
}

static HlType binary_type(const char *operation, HlType a, HlType b)
{
    if (hl_word_among(operation, " < > <= >= == != && || "))
        return HL_SCALAR(INTEGER, 4);
    if (*operation == ',')
        return b;
    if (a.rank && b.rank)
        return *operation == '-' && !a.is_container ? HL_SCALAR(INTEGER, 8) : a;
    if (a.rank || b.rank) {
        HlType type = a.rank ? a : b;
        type.is_pointer = !type.is_container;
        return type;
    }
    return hl_type_common(a, hl_word_among(operation, " << >> ") ? a : b);
}

static HlType type_of(const HlNode *node)
{
    HlType first = node->count ? node->children[0]->type : (HlType){0};
    switch (node->kind) {
    case HL_NODE_INDEX:
    case HL_NODE_DEREF:
        return hl_type_element(first);
    case HL_NODE_ADDRESS:
        return hl_type_wrap(first, HL_LEVEL_POINTER);
    case HL_NODE_UNARY:
        return *node->text == '!' ? HL_SCALAR(INTEGER, 4) : hl_type_common(first, first);
    case HL_NODE_BINARY:
        return binary_type(node->text, first, node->children[1]->type);
    case HL_NODE_ASSIGN:
    case HL_NODE_STEP:
        return first;
    case HL_NODE_CHOICE:
        first = node->children[1]->type;
        return first.rank ? first : hl_type_common(first, node->children[2]->type);
    default:
        return (HlType){0};
    }
}

static bool fold_binary(const char *operation, int64_t a, int64_t b, int64_t *value)
{
    if (hl_word_among(operation, " << >> ") && a >= 0 && b >= 0 && b < 63) {
        *value = a >> b;
        return *operation == '>' || !__builtin_mul_overflow(a, INT64_C(1) << b, value);
    }
    if (hl_word_among(operation, " ** ") && b >= 0 && b < 63) {
        for (*value = 1; b && !__builtin_mul_overflow(*value, a, value);)
            b--;
        return !b;
    }
    switch (operation[1] ? 0 : operation[0]) {
    case '+':
        return !__builtin_add_overflow(a, b, value);
    case '-':
        return !__builtin_sub_overflow(a, b, value);
    case '*':
        return !__builtin_mul_overflow(a, b, value);
    case '/':
    case '%':
        *value = b <= 0 ? 0 : *operation == '/' ? a / b : a % b;
        return b > 0;
    case '|':
    case '&':
        *value = *operation == '|' ? a | b : a & b;
        return true;
    default:
        return false;
    }
}

static bool fold(const HlNode *node, int64_t *value)
{
    int64_t a, b;
    if (!node->count || !hl_build_fold(node->children[0], &a))
        return false;
    if (node->kind == HL_NODE_UNARY)
        return fold_binary(node->text, 0, a, value);
    return node->kind == HL_NODE_BINARY && hl_build_fold(node->children[1], &b) &&
           fold_binary(node->text, a, b, value);
}

bool hl_build_fold(const HlNode *node, int64_t *value)
{
    const Node *whole = (const Node *)node;
    const bool is_built = node && node->kind != HL_NODE_EMPTY; /* hl_child has one that is not */
    *value = is_built ? whole->constant : 0;
    return is_built && whole->is_constant;
}

HlNode *hl_build_node(HlTree *tree, HlNodeKind kind, const char *text, HlTokenRange tokens,
                      const HlNode *const *children, uint32_t count)
{
    Node *whole = hl_build_alloc(tree, sizeof *whole + count * sizeof *children);
    HlNode *node = &whole->node;
    *node = (HlNode){.kind = kind, .text = hl_intern(text), .tokens = tokens, .count = count};
    node->children = (const HlNode **)(whole + 1);
    for (uint32_t i = 0; i < count; i++) {
        HlTokenRange none = {tokens.begin, tokens.begin};
        node->children[i] = children[i] ?: hl_build_node(tree, HL_NODE_EMPTY, NULL, none, NULL, 0);
        const Node *child = (const Node *)node->children[i];
        whole->height = MAX(whole->height, child->height + 1);
        whole->weight = MIN(whole->weight + child->weight + 1, MAX_WEIGHT);
    }
    if (whole->height >= HL_MAX_NESTING || whole->weight >= MAX_WEIGHT)
        *whole = (Node){.node = {.kind = HL_NODE_UNKNOWN, .tokens = tokens}};
    node->type = type_of(node);
    whole->is_constant = fold(node, &whole->constant);
    return node;
}

HlNode *hl_build_copy(HlTree *tree, const HlNode *node, HlTokenRange tokens)
{
    Node *copy = hl_build_alloc(tree, sizeof *copy);
    *copy = *(const Node *)node;
    copy->node.tokens = tokens;
    copy->node.is_implied = false;
    return &copy->node;
}

HlNode *hl_build_integer(HlTree *tree, const char *text, HlTokenRange tokens, int64_t value)
{
    Node *whole = (Node *)hl_build_node(tree, HL_NODE_NUMBER, text, tokens, NULL, 0);
    whole->is_constant = true;
    whole->constant = whole->node.value = value;
    whole->node.type = HL_SCALAR(INTEGER, value == (int32_t)value ? 4 : 8);
    return &whole->node;
}

HlNode *hl_build_name(HlTree *tree, const HlDeclared *symbol, HlTokenRange tokens)
{
    const HlVariable *variable = &symbol->variable;
    HlNode *node = symbol->has_value
                       ? hl_build_integer(tree, variable->name, tokens, symbol->value)
                       : hl_build_node(tree, HL_NODE_NAME, variable->name, tokens, NULL, 0);
    node->variable = symbol->has_value ? NULL : variable;
    node->type = variable->type;
    return node;
}

bool hl_node_equal(const HlNode *a, const HlNode *b)
{
    bool holds = a->kind == b->kind && a->kind != HL_NODE_UNKNOWN && a->count == b->count &&
                 a->variable == b->variable && !g_strcmp0(a->text, b->text) &&
                 a->value == b->value &&
                 (a->kind != HL_NODE_CAST ||
                  (a->type.base == b->type.base && a->type.size == b->type.size &&
                   a->type.rank == b->type.rank && a->type.is_unsigned == b->type.is_unsigned));
    for (uint32_t i = 0; i < a->count && holds; i++)
        holds = hl_node_equal(a->children[i], b->children[i]);
    return holds;
}
