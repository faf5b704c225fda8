/* What is known of a variable when the loop starts, from the text before it. */
#include "correlate/source/facts/walk.h"

#define MAX_SCANNED_TOKENS 4000

static bool is_named(const GArray *tokens, uint32_t at, const HlVariable *variable)
{
    return hl_token_is(tokens, at, variable->name) && !hl_token_among(tokens, at - 1, " . -> ");
}

static bool follows_address_operator(const GArray *tokens, uint32_t at)
{
    return hl_token_is(tokens, at - 1, "&") && !hl_token_among(tokens, at + 1, " [ -> ") &&
           (hl_token(tokens, at - 2)->kind == HL_TOKEN_OPERATOR ||
            hl_token(tokens, at - 2)->kind == HL_TOKEN_OPEN);
}

static bool is_assigned_at(const GArray *tokens, uint32_t at)
{
    return hl_token_is(tokens, at + 1, "=") && !hl_token_is(tokens, at - 1, "*");
}

/* Whether the token is a whole argument of a macro that assigns to something. */
static bool is_given_to_assigning_macro(const GArray *tokens, uint32_t at)
{
    if (!hl_token_among(tokens, at - 1, " ( , ") || !hl_token_among(tokens, at + 1, " ) , "))
        return false;
    uint32_t close = at + 1;
    while (close < tokens->len && hl_token(tokens, close)->match >= close &&
           !hl_token_is(tokens, close, ";"))
        close = hl_token_skip(tokens, close);
    const HlMacro *macro = hl_token_is(tokens, close, ")")
                               ? hl_token(tokens, hl_token(tokens, close)->match - 1)->macro
                               : NULL;
    for (uint32_t i = macro ? macro->body.begin : 0; macro && i < macro->body.end; i++)
        if (hl_token_among(macro->tokens, i, " = ++ -- += -= *= /= %= &= |= ^= <<= >>= "))
            return true;
    return macro && macro->holds_loop;
}

static bool may_change_at(const HlWalk *walk, uint32_t at)
{
    const GArray *tokens = walk->syntax->tokens;
    const bool stores_through = hl_token_is(tokens, at - 1, "*");
    const bool is_argument = walk->language != HL_LANGUAGE_C &&
                             hl_token_among(tokens, at - 1, " ( , >> ") &&
                             hl_token_among(tokens, at + 1, " ) , ; >> ");
    return hl_token_among(tokens, at + 1, " ++ -- ") || hl_token_among(tokens, at - 1, " ++ -- ") ||
           (!stores_through &&
            hl_token_among(tokens, at + 1, " = += -= *= /= %= &= |= ^= <<= >>= ")) ||
           follows_address_operator(tokens, at) || is_argument ||
           is_given_to_assigning_macro(tokens, at);
}

/* Whether it is the same at each entry to the loop as at the token `from`. */
static bool is_stable(const HlWalk *walk, const HlVariable *variable, uint32_t from)
{
    uint32_t to = hl_loop_syntax(walk->loop)->whole.begin;
    for (const HlSourceLoop *outer = walk->loop->parent; outer; outer = outer->parent)
        if (hl_loop_syntax(outer)->body.begin > from)
            to = hl_loop_syntax(outer)->whole.end;
    if (to < from || to - from > MAX_SCANNED_TOKENS ||
        is_given_to_assigning_macro(walk->syntax->tokens, variable->token))
        return false;
    for (uint32_t at = from + 1; at < to; at++)
        if (is_named(walk->syntax->tokens, at, variable) && may_change_at(walk, at))
            return false;
    return true;
}

/* Arithmetic on names and addresses, which means the same at the loop as at the token `from`. */
static bool is_repeatable(const HlWalk *walk, const HlNode *node, uint32_t from, bool is_place)
{
    switch (node->kind) {
    case HL_NODE_NUMBER:
        return true;
    case HL_NODE_NAME:
        return (node->type.rank && !node->type.is_pointer) || is_stable(walk, node->variable, from);
    case HL_NODE_INDEX:
    case HL_NODE_MEMBER:
    case HL_NODE_DEREF:
        if (!is_place && (!node->type.rank || node->type.is_pointer))
            return false;
        break;
    case HL_NODE_ADDRESS:
    case HL_NODE_BINARY:
    case HL_NODE_UNARY:
    case HL_NODE_CAST:
        break;
    default:
        if (!hl_call_is_start(node))
            return false;
    }
    for (uint32_t i = 0; i < node->count; i++)
        if (!is_repeatable(walk, node->children[i], from,
                           i == 0 && (is_place || node->kind == HL_NODE_ADDRESS)))
            return false;
    return true;
}

static HlValue *evaluate_initializer(HlWalk *walk, const HlVariable *variable, bool is_place)
{
    const HlNode *node = variable->initializer;
    if (!node || variable->storage != HL_STORAGE_LOCAL || hl_walk_is_fortran(walk) ||
        walk->budget <= 0)
        return NULL;
    walk->budget -= 100; /* for the scans */
    if (!is_repeatable(walk, node, variable->token, is_place))
        return NULL;
    const HlVariable *declaring = walk->declaring;
    const bool before_loop = walk->before_loop;
    walk->declaring = variable;
    walk->before_loop = true;
    HlValue *value = is_place ? hl_walk_place(walk, node) : hl_walk_value(walk, node);
    walk->declaring = declaring;
    walk->before_loop = before_loop;
    return value;
}

HlValue *hl_walk_entry(HlWalk *walk, const HlVariable *variable)
{
    HlValue *value = g_hash_table_lookup(walk->entries, variable);
    if (value)
        return value;
    value = hl_walk_variable(walk, variable);
    if (g_hash_table_contains(walk->assigned, variable))
        value = hl_value_unary(walk->values, HL_VALUE_INITIAL, value);
    g_hash_table_insert(walk->entries, (void *)variable, value);
    const HlType type = variable->type;
    const bool is_index = !type.rank && type.base == HL_BASE_INTEGER && !type.is_volatile;
    if (!variable->initializer || type.is_reference || !(is_index || type.is_pointer) ||
        !is_stable(walk, variable, variable->token + 1))
        return value;
    HlValue *known = evaluate_initializer(walk, variable, false);
    if (known)
        g_hash_table_insert(walk->entries, (void *)variable, known);
    return known ? known : value;
}

HlValue *hl_walk_referent(HlWalk *walk, const HlVariable *variable)
{
    if (variable->type.is_reference && !g_hash_table_contains(walk->bound, variable)) {
        g_hash_table_insert(walk->bound, (void *)variable, NULL);
        g_hash_table_insert(walk->bound, (void *)variable,
                            evaluate_initializer(walk, variable, true));
    }
    return g_hash_table_lookup(walk->bound, variable);
}

bool hl_walk_is_allocated(const HlWalk *walk, const HlVariable *variable)
{
    const HlNode *node = variable->initializer;
    while (node && node->kind == HL_NODE_CAST)
        node = hl_child(node, 0);
    return node && variable->storage == HL_STORAGE_LOCAL &&
           hl_word_among(node->text, " new malloc calloc aligned_alloc alloca std::malloc ") &&
           is_stable(walk, variable, variable->token + 1);
}

/* Whether it is named in that way before the token `end`. `known` keeps the answers, as each access
 * asks again. */
static bool is_named_before(const HlWalk *walk, const HlVariable *variable, uint32_t end,
                            bool (*fits)(const GArray *, uint32_t), GHashTable *known)
{
    const GArray *tokens = walk->syntax->tokens;
    void *answer;
    if (g_hash_table_lookup_extended(known, variable, NULL, &answer))
        return answer;
    uint32_t at = MAX(variable->token + 1, end - MIN(end, MAX_SCANNED_TOKENS));
    while (at < end && !(hl_token_is(tokens, at, variable->name) && fits(tokens, at) &&
                         is_named(tokens, at, variable)))
        at++;
    g_hash_table_insert(known, (void *)variable, GINT_TO_POINTER(at < end));
    return at < end;
}

bool hl_walk_is_reassigned(const HlWalk *walk, const HlVariable *variable)
{
    return is_named_before(walk, variable, hl_loop_syntax(walk->loop)->body.begin, is_assigned_at,
                           walk->reassigned);
}

bool hl_walk_escapes(const HlWalk *walk, const HlVariable *variable)
{
    if (variable->storage == HL_STORAGE_MEMBER || variable->storage == HL_STORAGE_GLOBAL)
        return true;
    if (hl_walk_is_fortran(walk) || variable->storage == HL_STORAGE_UNKNOWN ||
        variable->storage == HL_STORAGE_CONSTANT)
        return false;
    return variable->type.is_reference ||
           is_named_before(walk, variable, hl_loop_syntax(walk->loop)->whole.begin,
                           follows_address_operator, walk->escaping);
}

/* Whether the tokens name it anywhere but in loops that begin by assigning to it. */
static bool is_read_in(const HlWalk *walk, const HlVariable *variable, uint32_t from, uint32_t to)
{
    const GArray *tokens = walk->syntax->tokens;
    for (uint32_t at = from, steps = 0; at < to; at++) {
        if (++steps > MAX_SCANNED_TOKENS)
            return true;
        if (!is_named(tokens, at, variable))
            continue;
        const HlToken *token = hl_token(tokens, at);
        const HlSourceLoop *loop = hl_source_loop_at(walk->source, token->line, token->column);
        if (!loop || !hl_token_is(tokens, at + 1, "=") || at < hl_loop_syntax(loop)->init.begin ||
            at >= hl_loop_syntax(loop)->init.end)
            return true;
        at = MAX(at, hl_loop_syntax(loop)->whole.end - 1);
    }
    return false;
}

bool hl_walk_is_live_after(const HlWalk *walk, const HlVariable *variable)
{
    const HlTokenRange own = hl_loop_syntax(walk->loop)->whole;
    if (variable->storage == HL_STORAGE_LOCAL && variable->token > own.begin)
        return false;
    const HlSourceLoop *outermost = walk->loop;
    while (outermost->parent)
        outermost = outermost->parent;
    const uint32_t again = MAX(hl_loop_syntax(outermost)->whole.begin, variable->token + 1);
    return variable->storage != HL_STORAGE_LOCAL || !walk->loop->function ||
           is_read_in(walk, variable, own.end,
                      hl_function_syntax(walk->loop->function)->body.end) ||
           is_read_in(walk, variable, again, own.begin);
}
