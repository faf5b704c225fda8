#include "correlate/source/patterns/body.h"

#include "correlate/model/callee.h"
#include "correlate/source/facts/walk.h"

#define MAX_PARTS 3000 /* some questions compare them in pairs */

static bool has_fixed_count(const HlNode *loop)
{
    HlLoopHeader header;
    int64_t start, bound;
    return hl_loop_header(loop, &header) && hl_build_fold(header.start, &start) &&
           hl_build_fold(header.bound, &bound) && header.step > 0 && start < bound;
}

static bool may_skip(const HlNode *node, uint32_t child)
{
    switch (node->kind) {
    case HL_NODE_IF:
    case HL_NODE_CHOICE:
    case HL_NODE_SWITCH:
        return child > 0;
    case HL_NODE_LOOP:
        return child > 1 && !has_fixed_count(node);
    case HL_NODE_BINARY:
        return child > 0 && hl_word_among(node->text, " && || ");
    default:
        return hl_node_says(node, "sizeof");
    }
}

static bool may_store(const HlBody *body, const HlNode *call)
{
    static const char reads_arrays[] = " sum product minval maxval minloc maxloc dot_product norm2 "
                                       "any all matmul transpose ";
    return !hl_call_is_pure(call, body->is_fortran) && !hl_node_scans_memory(call) &&
           !(body->is_fortran && hl_word_among(hl_node_callee(call), reads_arrays));
}

static bool may_assign(const HlBody *body, const HlNode *node, uint32_t child)
{
    if (node->kind == HL_NODE_ASSIGN || node->kind == HL_NODE_STEP)
        return child == 0;
    if (!hl_node_is_access(node->children[child]))
        return false;
    if (node->kind == HL_NODE_ADDRESS)
        return node->children[child]->kind == HL_NODE_NAME;
    if (child == 0 && hl_node_is_overloaded(node, body->is_fortran))
        return true;
    if (hl_source_language(body->source) == HL_LANGUAGE_CXX && hl_node_says(node, ">>"))
        return child == 1 && hl_child(node, 0)->type.base != HL_BASE_INTEGER;
    return node->kind == HL_NODE_CALL && hl_source_language(body->source) != HL_LANGUAGE_C &&
           may_store(body, node) && !hl_callee(hl_node_callee(node)).is_math &&
           node->children[child]->variable != body->header.counter;
}

static void add(HlBody *body, HlOccurrence part)
{
    const HlNode *node = part.node;
    if (body->parts->len > MAX_PARTS)
        return;
    part.is_conditional |= body->has_jumps;
    g_array_append_val(body->parts, part);
    g_hash_table_insert(body->index, (void *)node, GUINT_TO_POINTER(body->parts->len));
    if (part.is_store)
        g_ptr_array_add(body->stores, (void *)node);
    for (uint32_t i = 0; i < node->count; i++)
        add(body, (HlOccurrence){node->children[i], node, may_assign(body, node, i),
                                 part.is_conditional || may_skip(node, i), part.in_header,
                                 part.in_inner_loop || node->kind == HL_NODE_LOOP});
    body->has_jumps |= node->kind == HL_NODE_LEAVE || node->kind == HL_NODE_UNKNOWN;
    body->has_effects |= node->kind == HL_NODE_UNKNOWN || node->kind == HL_NODE_OPAQUE ||
                         hl_node_is_overloaded(node, body->is_fortran) ||
                         (node->kind == HL_NODE_CALL && may_store(body, node));
}

HlBody *hl_body_new(HlSource *source, const HlNode *root, bool strict_aliasing)
{
    g_autoptr(HlBody) body = g_new(HlBody, 1);
    *body = (HlBody){.source = source,
                     .tokens = hl_source_syntax(source)->tokens,
                     .root = root,
                     .is_fortran = hl_source_language(source) == HL_LANGUAGE_FORTRAN,
                     .strict_aliasing = strict_aliasing,
                     .parts = g_array_new(false, false, sizeof(HlOccurrence)),
                     .stores = g_ptr_array_new(),
                     .index = g_hash_table_new(NULL, NULL),
                     .escapes = g_hash_table_new(NULL, NULL)};
    const HlSourceLoopKind kind = root->loop->kind;
    const HlLoopSyntax *syntax = hl_loop_syntax(root->loop);
    /* Of `do concurrent` and `forall`, the tree has only the first index. */
    if (kind == HL_SOURCE_DO && syntax->init.begin == syntax->init.end &&
        hl_token_find(body->tokens, syntax->header, ",") < syntax->header.end)
        return NULL;
    if ((syntax->init.begin == syntax->init.end && !syntax->is_header_macro) ||
        kind == HL_SOURCE_RANGE_FOR || !hl_loop_header(root, &body->header))
        body->header = (HlLoopHeader){0};
    if (kind == HL_SOURCE_RANGE_FOR || kind == HL_SOURCE_DO) {
        const HlNode *first = hl_child(root, 0);
        g_ptr_array_add(body->stores, (void *)(kind == HL_SOURCE_DO ? hl_child(first, 0) : first));
    } else {
        for (uint32_t i = 1; i < 3; i++)
            add(body, (HlOccurrence){hl_child(root, i), root, .in_header = true,
                                     .is_conditional = i == 2 || kind == HL_SOURCE_DO_WHILE});
    }
    add(body, (HlOccurrence){.node = hl_child(root, 3), .parent = root});
    return body->parts->len > MAX_PARTS ? NULL : g_steal_pointer(&body);
}

HlBody *hl_body_around(const HlBody *body, const HlSourceLoop *loop)
{
    return loop ? hl_body_new(body->source, hl_tree_root(hl_tree_of(body->source, loop)),
                              body->strict_aliasing)
                : NULL;
}

void hl_body_free(HlBody *body)
{
    if (!body)
        return;
    g_array_unref(body->parts);
    g_ptr_array_unref(body->stores);
    g_hash_table_unref(body->index);
    g_hash_table_unref(body->escapes);
    g_free(body);
}

const HlOccurrence *hl_body_at(const HlBody *body, const HlNode *node)
{
    static const HlOccurrence none;
    const guint place = GPOINTER_TO_UINT(g_hash_table_lookup(body->index, node));
    return place ? &g_array_index(body->parts, HlOccurrence, place - 1) : &none;
}

const HlNode *hl_body_statement(const HlBody *body, const HlNode *node)
{
    for (const HlNode *parent; (parent = hl_body_at(body, node)->parent); node = parent)
        if (parent->kind == HL_NODE_BLOCK ||
            (parent->kind == HL_NODE_IF && node != hl_child(parent, 0)) ||
            (parent->kind == HL_NODE_LOOP && node == hl_child(parent, 3)))
            break;
    return node;
}

HlType hl_body_destination(const HlBody *body, const HlNode *node)
{
    const HlNode *statement = hl_body_statement(body, node);
    return statement->kind == HL_NODE_ASSIGN ? hl_child(statement, 0)->type
           : hl_node_is_return(statement)    ? body->root->type
                                             : (HlType){0};
}

bool hl_body_is_top_level(const HlBody *body, const HlNode *node)
{
    const HlOccurrence *part = hl_body_at(body, node);
    return part->parent && !part->is_conditional && !part->in_header && !part->in_inner_loop &&
           hl_body_statement(body, node) == node;
}

const HlNode *hl_body_top_statement(const HlBody *body, const HlNode *node)
{
    while (!hl_body_is_top_level(body, node) && hl_body_at(body, node)->parent)
        node = hl_body_parent(body, node);
    return node;
}

bool hl_body_in_subscript(const HlBody *body, const HlNode *node)
{
    const HlNode *parent = hl_body_parent(body, node);
    if (parent->kind == HL_NODE_INDEX)
        return node != hl_child(parent, 0);
    return parent->kind == HL_NODE_BINARY && hl_word_among(parent->text, " + - * ") &&
           (parent->type.rank || hl_body_in_subscript(body, parent));
}

bool hl_body_is_subscript(const HlBody *body, const HlVariable *variable)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (part->node->variable == variable && hl_body_in_subscript(body, part->node))
            return true;
    return false;
}

const HlNode *hl_body_definition(const HlBody *body, const HlVariable *variable)
{
    const HlNode *found = NULL;
    HL_EACH (const HlNode, store, body->stores) {
        if (store->variable != variable)
            continue;
        if (found)
            return NULL;
        found = hl_body_parent(body, store);
    }
    return found && hl_node_is_assignment(found) ? found : NULL;
}

bool hl_body_shares(const HlBody *body, const HlVariable *variable)
{
    const HlSourceLoop *loop = body->root->loop;
    const HlTokenRange own = hl_loop_syntax(loop)->whole;
    if (variable->storage != HL_STORAGE_INNER &&
        (variable->storage != HL_STORAGE_LOCAL || !loop->function))
        return true;
    if (variable->token >= own.begin && variable->token < own.end)
        return false;
    const HlTokenRange all = hl_function_syntax(loop->function)->whole;
    HL_EACH_IN (const HlPragma, pragma, hl_source_syntax(body->source)->pragmas)
        if (pragma->token > all.begin && pragma->token < all.end &&
            strstr(pragma->text, variable->name))
            return true;
    for (uint32_t at = all.begin; at < all.end; at++)
        if ((at < own.begin || at >= own.end) && at != variable->token &&
            hl_token_is(body->tokens, at, variable->name))
            return true;
    return false;
}

bool hl_body_offset(const HlBody *body, const HlNode *node, int64_t *offset)
{
    const HlVariable *counter = body->header.counter;
    *offset = 0;
    if (!counter || node->kind != HL_NODE_BINARY || !hl_word_among(node->text, " + - "))
        return counter && node->variable == counter;
    const bool is_first = hl_child(node, 0)->variable == counter, adds = hl_node_says(node, "+");
    if ((!is_first && (!adds || hl_child(node, 1)->variable != counter)) ||
        !hl_build_fold(hl_child(node, is_first), offset) || *offset != (int32_t)*offset)
        return false;
    *offset = adds ? *offset : -*offset;
    return true;
}

bool hl_body_follows_counter(const HlBody *body, const HlNode *node)
{
    const HlNode *left = hl_child(node, 0), *right = hl_child(node, 1);
    if (node->kind != HL_NODE_BINARY || !hl_word_among(node->text, " + - "))
        return node->variable && node->variable == body->header.counter;
    return hl_body_invariance(body, right) ? hl_body_follows_counter(body, left)
                                           : *node->text == '+' && hl_body_invariance(body, left) &&
                                                 hl_body_follows_counter(body, right);
}

bool hl_body_is_affine(const HlBody *body, const HlNode *node)
{
    if ((node->variable && node->variable == body->header.counter) ||
        hl_body_invariance(body, node))
        return true;
    const HlNode *left = hl_child(node, 0), *right = hl_child(node, 1);
    return node->kind == HL_NODE_BINARY && hl_word_among(node->text, " + - * ") &&
           hl_body_is_affine(body, left) && hl_body_is_affine(body, right) &&
           (*node->text != '*' || hl_body_invariance(body, left) ||
            hl_body_invariance(body, right));
}

bool hl_body_has_gap_before(const HlBody *body, uint32_t at)
{
    const HlToken *token = hl_token(body->tokens, at), *before = hl_token(body->tokens, at - 1);
    return token->line != before->end_line || token->column > before->end_column + 1;
}

const char *hl_body_spell(const HlBody *body, HlTokenRange range)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t at = range.begin; at < range.end; at++) {
        const HlToken *token = hl_token(body->tokens, at);
        const char *line = hl_source_line(body->source, token->line) ?: "";
        const size_t length = strlen(token->text);
        const bool is_there = token->column && token->column <= strlen(line) &&
                              !g_ascii_strncasecmp(line + token->column - 1, token->text, length);
        if (at > range.begin && hl_body_has_gap_before(body, at))
            g_string_append_c(text, ' ');
        g_string_append_len(text, is_there ? line + token->column - 1 : token->text,
                            (gssize)length);
    }
    return hl_intern(text->str);
}

const char *hl_body_name(const HlBody *body, const HlNode *node)
{
    return node->is_implied ? hl_node_spell(body->tokens, node) : hl_body_spell(body, node->tokens);
}

bool hl_spelled_alike(const char *a, const char *b, bool is_fortran)
{
    if (!is_fortran || !a || !b)
        return a == b;
    for (;; a++, b++) {
        a += strspn(a, " ");
        b += strspn(b, " ");
        if (!*a || g_ascii_tolower(*a) != g_ascii_tolower(*b))
            return *a == *b;
    }
}

bool hl_body_is_named(const HlBody *body, const HlNode *node, const char *name)
{
    return hl_spelled_alike(hl_body_name(body, node), name, body->is_fortran);
}

bool hl_body_spans_line(const HlBody *body, const HlNode *node, uint32_t line)
{
    uint32_t last = node->tokens.end - 1;
    if (node->tokens.begin >= node->tokens.end)
        return false;
    while (last > node->tokens.begin && hl_token(body->tokens, last)->kind == HL_TOKEN_END)
        last--;
    return line >= hl_token(body->tokens, node->tokens.begin)->line &&
           line <= hl_token(body->tokens, last)->end_line;
}
