/* What a loop leaves unchanged, and what may be evaluated before it. */
#include "correlate/source/facts/idioms.h"
#include "correlate/source/facts/walk.h"
#include "correlate/source/patterns/body.h"

static bool is_bound_at(const GArray *tokens, uint32_t at)
{
    const bool takes_address = hl_token_is(tokens, at - 1, "&") &&
                               hl_token(tokens, at - 2)->kind != HL_TOKEN_WORD &&
                               !hl_token_among(tokens, at + 1, " [ -> ");
    return takes_address ||
           (hl_token_among(tokens, at - 1, " = { ") && hl_token_among(tokens, at - 3, " & && "));
}

/* Whether a pointer, a reference or a callee can reach a variable. */
static bool escapes(const HlBody *body, const HlVariable *variable)
{
    const HlSourceFunction *function = body->root->loop->function;
    void *known;
    if (variable->storage == HL_STORAGE_CONSTANT)
        return false;
    if (!function || variable->storage < HL_STORAGE_INNER ||
        variable->storage > HL_STORAGE_PARAMETER || variable->type.is_reference)
        return true;
    if (g_hash_table_lookup_extended(body->escapes, variable, NULL, &known))
        return known;
    const GArray *tokens = body->tokens;
    const HlTokenRange all = hl_function_syntax(function)->body;
    bool found = variable->type.is_target || variable->type.shares_storage ||
                 (variable->type.rank && !variable->type.is_pointer && !body->is_fortran &&
                  !variable->type.is_container);
    for (uint32_t at = all.begin; at < all.end && !found; at++)
        found = body->is_fortran
                    ? hl_token_is(tokens, at, "contains")
                    : (hl_token_is(tokens, at, variable->name) && is_bound_at(tokens, at)) ||
                          (hl_token_is(tokens, at, "[") && hl_token_is(tokens, at + 1, "&") &&
                           hl_token_among(tokens, at + 2, " ] , "));
    g_hash_table_insert(body->escapes, (void *)variable, GINT_TO_POINTER(found));
    return found;
}

/* The last pointer, container or reference on the way to an access; NULL for a declared object. */
static const HlNode *last_pointer(const HlBody *body, const HlNode *node)
{
    for (; node->kind != HL_NODE_NAME; node = hl_child(node, 0)) {
        const HlNode *base = hl_child(node, 0);
        if (!hl_node_is_access(node) || (body->is_fortran && node->type.is_pointer))
            return node;
        if (!body->is_fortran && node->kind != HL_NODE_MEMBER &&
            (base->type.is_pointer || base->type.is_container || !base->type.rank))
            return base;
    }
    return (body->is_fortran ? node->type.is_pointer : node->type.is_reference) ? node : NULL;
}

bool hl_body_is_private(const HlBody *body, const HlNode *node)
{
    const HlVariable *root = hl_access_root(node)->variable;
    return root && !last_pointer(body, node) && !escapes(body, root);
}

static uint32_t depth_of(const HlNode *node)
{
    return node == hl_access_root(node) ? 0 : 1 + depth_of(hl_child(node, 0));
}

/* As sum[0] and sum[1]. */
static bool are_other_elements(const HlNode *a, const HlNode *b)
{
    int64_t x, y;
    bool differ = false;
    for (uint32_t i = 1;
         a->kind == HL_NODE_INDEX && b->kind == a->kind && i < MIN(a->count, b->count); i++)
        differ |= hl_build_fold(a->children[i], &x) && hl_build_fold(b->children[i], &y) && x != y;
    return differ && hl_node_equal(hl_child(a, 0), hl_child(b, 0));
}

/* Whether two accesses differ in their subscripts at most. */
static bool have_one_path(const HlNode *a, const HlNode *b)
{
    if (a == hl_access_root(a) || b == hl_access_root(b))
        return hl_node_equal(a, b);
    return (a->kind == HL_NODE_MEMBER ? b->kind == HL_NODE_MEMBER && a->text == b->text
                                      : b->kind != HL_NODE_MEMBER) &&
           have_one_path(hl_child(a, 0), hl_child(b, 0));
}

/* Whether one is the other, or a part of it. What a pointer of C leads to is no part of that. */
static bool are_one_object(const HlBody *body, const HlNode *store, const HlNode *read)
{
    while (depth_of(read) > depth_of(store))
        read = hl_child(read, 0);
    while (depth_of(store) > depth_of(read)) {
        const HlNode *base = hl_child(store, 0);
        if (!body->is_fortran && last_pointer(body, store) == base && store->kind != HL_NODE_MEMBER)
            return false;
        store = base;
    }
    return have_one_path(store, read);
}

static bool is_plain_number(HlType type)
{
    return !type.rank && type.size > 1 &&
           (type.base == HL_BASE_INTEGER || type.base == HL_BASE_FLOAT);
}

static bool types_differ(const HlBody *body, const HlNode *a, const HlNode *b)
{
    if (!body->strict_aliasing || !hl_access_root(a)->variable || !hl_access_root(b)->variable)
        return false;
    const HlType x = a->type, y = b->type;
    const bool differ = is_plain_number(x) && is_plain_number(y)
                            ? x.base != y.base || x.size != y.size
                            : (is_plain_number(x) && y.is_pointer) ||
                                  (is_plain_number(y) && x.is_pointer) ||
                                  (x.base == HL_BASE_FLOAT && !x.rank && y.is_container);
    return differ && !hl_source_idiom(body->source, HL_IDIOM_TYPE_PUN);
}

/* Whether it is a restrict parameter, and the other access cannot be derived from it. */
static bool excludes(const HlNode *pointer, const HlNode *other)
{
    const HlVariable *root = hl_access_root(other)->variable;
    return pointer && pointer->variable && pointer->type.is_restrict && root &&
           root != pointer->variable &&
           (root->storage > HL_STORAGE_LOCAL || root->type.is_restrict);
}

static bool may_be_target(const HlBody *body, const HlNode *node)
{
    const HlVariable *root = hl_access_root(node)->variable;
    return !root || !root->storage || root->type.is_target || last_pointer(body, node);
}

static bool may_overlap_in_fortran(const HlBody *body, const HlNode *a, const HlNode *b)
{
    const HlVariable *x = hl_access_root(a)->variable, *y = hl_access_root(b)->variable;
    if (a->type.base && b->type.base && a->type.base != b->type.base && x && y &&
        !x->type.shares_storage && a->type.base < HL_BASE_COMPLEX && b->type.base < HL_BASE_COMPLEX)
        return false;
    return (x && x->type.shares_storage) || (y && y->type.shares_storage) ||
           (may_be_target(body, a) && may_be_target(body, b));
}

/* An array that a variable names or holds, so that only a change of that moves it. */
static bool has_constant_path(const HlNode *array)
{
    if (array->kind == HL_NODE_NAME)
        return array->variable->storage != HL_STORAGE_INNER;
    const HlNode *record = hl_child(array, 0);
    return array->kind == HL_NODE_MEMBER && !array->type.is_pointer &&
           has_constant_path(record->kind == HL_NODE_DEREF ? hl_child(record, 0) : record);
}

HlInvariance hl_body_spares(const HlBody *body, const HlNode *store, const HlNode *read)
{
    if (are_other_elements(store, read) && has_constant_path(hl_child(store, 0)) &&
        !hl_node_assigns(body->root, hl_access_root(store)->variable))
        return HL_INVARIANT;
    if (are_one_object(body, store, read))
        return HL_VARIANT;
    if (body->is_fortran)
        return may_overlap_in_fortran(body, store, read) ? HL_INVARIANT_IF_APART : HL_INVARIANT;
    const HlNode *a = last_pointer(body, store), *b = last_pointer(body, read);
    const bool in_one_object =
        a && b ? a->kind == HL_NODE_NAME && hl_node_equal(a, b) && depth_of(read) > 0
               : !a && !b && hl_access_root(store)->variable == hl_access_root(read)->variable;
    if (in_one_object && hl_source_idiom(body->source, HL_IDIOM_TYPE_PUN))
        return HL_VARIANT;
    const bool apart = (!a && !b) || in_one_object || hl_body_is_private(body, store) ||
                       hl_body_is_private(body, read) || excludes(a, read) || excludes(b, store) ||
                       types_differ(body, store, read);
    return apart ? HL_INVARIANT : HL_INVARIANT_IF_APART;
}

/* Whether a call that may store is given the array or pointer that `read` is an element of. */
static bool is_passed_on(const HlBody *body, const HlNode *read)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (part->parent->kind == HL_NODE_CALL && part->node->type.rank &&
            hl_node_is_access(part->node) && depth_of(part->node) < depth_of(read) &&
            !hl_call_is_pure(part->parent, body->is_fortran) &&
            !hl_node_scans_memory(part->parent) && are_one_object(body, part->node, read))
            return true;
    return false;
}

/* Whether a statement that the tree does not take apart, such as READ, may assign to a variable. */
static bool may_be_set_unseen(const HlBody *body, const HlVariable *variable)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node;
        if ((node->kind != HL_NODE_OPAQUE && node->kind != HL_NODE_UNKNOWN) ||
            hl_word_among(node->text, " print new delete "))
            continue;
        /* WRITE stores only to its unit and its status, and to the counters of implied loops. */
        const uint32_t end = hl_node_says(node, "write")
                                 ? hl_token_skip(body->tokens, node->tokens.begin + 1)
                                 : node->tokens.end;
        for (uint32_t at = node->tokens.begin; at < node->tokens.end; at++)
            if (hl_token_is(body->tokens, at, variable->name) &&
                (at < end || hl_token_is(body->tokens, at + 1, "=")))
                return true;
    }
    return false;
}

HlInvariance hl_body_keeps(const HlBody *body, const HlNode *read)
{
    const HlVariable *root = hl_access_root(read)->variable;
    if (root && root->storage == HL_STORAGE_CONSTANT)
        return HL_INVARIANT;
    if (body->has_effects && (is_passed_on(body, read) || (root && may_be_set_unseen(body, root))))
        return HL_VARIANT;
    HlInvariance least =
        body->has_effects && !hl_body_is_private(body, read) ? HL_INVARIANT_IF_APART : HL_INVARIANT;
    HL_EACH (const HlNode, store, body->stores) {
        const HlInvariance one = hl_body_spares(body, store, read);
        least = MIN(least, one);
    }
    return least;
}

/* strlen(s) may well be the same after a store to s[i], but only the user can know. */
static HlInvariance keeps_text(const HlBody *body, const HlNode *scan)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (part->parent->kind == HL_NODE_CALL && part->node->variable && part->node->type.rank &&
            hl_node_names(scan, part->node->variable) &&
            !hl_call_is_pure(part->parent, body->is_fortran) && !hl_node_scans_memory(part->parent))
            return HL_VARIANT;
    bool stores = body->has_effects;
    HL_EACH (const HlNode, store, body->stores)
        stores |= !hl_body_is_private(body, store);
    return stores ? HL_INVARIANT_IF_APART : HL_INVARIANT;
}

/* Each iteration has its own, so that not even the address stays. */
static bool is_per_iteration(const HlBody *body, const HlVariable *variable)
{
    return variable->storage == HL_STORAGE_INNER ||
           (body->root->loop->kind == HL_SOURCE_FUNCTION &&
            variable->storage != HL_STORAGE_CONSTANT) ||
           (body->root->loop->kind == HL_SOURCE_RANGE_FOR &&
            variable == hl_child(body->root, 0)->variable);
}

static HlInvariance invariance_of(const HlBody *body, const HlNode *node, bool is_address)
{
    if (node->variable && is_per_iteration(body, node->variable))
        return HL_VARIANT;
    const bool is_access = hl_node_is_access(node);
    HlInvariance least = is_access && !is_address     ? hl_body_keeps(body, node)
                         : hl_node_scans_memory(node) ? keeps_text(body, node)
                                                      : HL_INVARIANT;
    for (uint32_t i = 0; i < node->count && least; i++) {
        const HlNode *child = node->children[i];
        const bool locates =
            i == 0 && (node->kind == HL_NODE_ADDRESS ||
                       (is_access && (body->is_fortran || last_pointer(body, node) != child ||
                                      node->kind == HL_NODE_MEMBER)));
        const bool is_array = !body->is_fortran && child->type.rank && !child->type.is_pointer &&
                              !child->type.is_container && !child->type.is_linked;
        const HlInvariance one = invariance_of(body, child, locates || is_array);
        least = MIN(least, one);
    }
    return least;
}

HlInvariance hl_body_invariance(const HlBody *body, const HlNode *node)
{
    if (body->header.counter && hl_node_names(node, body->header.counter))
        return HL_VARIANT;
    /* An array statement runs over its sections and whole arrays. */
    if (body->root->loop->kind == HL_SOURCE_ARRAY && node->type.rank)
        return HL_VARIANT;
    return hl_node_is_pure(node, body->is_fortran) ? invariance_of(body, node, false) : HL_VARIANT;
}

static bool is_evaluated(const HlBody *body, const HlNode *node, bool on_entry)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const bool same = node->kind == HL_NODE_DEREF
                              ? part->node->kind == HL_NODE_DEREF &&
                                    hl_node_equal(hl_child(part->node, 0), hl_child(node, 0))
                              : hl_node_equal(part->node, node);
        if (same && !part->is_conditional && (part->in_header || !on_entry))
            return true;
    }
    return false;
}

/* An optional argument may be absent, and a pointer or allocatable may have no storage. */
static bool may_be_absent(const HlBody *body, const HlVariable *variable)
{
    const HlSourceFunction *function = body->root->loop->function;
    if (variable->type.is_pointer || !function)
        return true;
    const uint32_t end = hl_loop_syntax(body->root->loop)->whole.begin;
    for (const HlFunctionSyntax *scope = hl_function_syntax(function); scope; scope = scope->host) {
        bool declares = false;
        for (uint32_t at = scope->body.begin; at < end; at++) {
            declares = hl_token(body->tokens, at)->kind != HL_TOKEN_END &&
                       (declares || hl_token_among(body->tokens, at, " optional allocatable "));
            if (declares && hl_token_is(body->tokens, at, variable->name))
                return true;
        }
    }
    return false;
}

static bool may_trap(const HlBody *body, const HlNode *node)
{
    int64_t divisor;
    if (node->kind == HL_NODE_NAME)
        return body->is_fortran && may_be_absent(body, node->variable);
    const bool is_remainder = body->is_fortran && hl_word_among(node->text, " mod modulo ");
    if (is_remainder || (node->kind == HL_NODE_BINARY && hl_word_among(node->text, " / % ")))
        return node->type.base != HL_BASE_FLOAT &&
               !(hl_build_fold(hl_child(node, node->count - 1), &divisor) && divisor > 0);
    return (hl_node_is_access(node) && node->kind != HL_NODE_MEMBER) ||
           hl_node_scans_memory(node) || (body->is_fortran && node->type.is_pointer) ||
           hl_word_among(node->text, " front back ");
}

static bool is_safe_given(const HlBody *body, const HlNode *node, bool on_entry)
{
    if (is_evaluated(body, node, on_entry))
        return true;
    bool holds = !may_trap(body, node);
    for (uint32_t i = 0; i < node->count && holds && !hl_node_says(node, "present"); i++)
        holds = is_safe_given(body, node->children[i], on_entry);
    return holds;
}

bool hl_body_is_readable(const HlBody *body, const HlNode *node)
{
    return is_safe_given(body, node, true);
}

bool hl_body_always_reads(const HlBody *body, const HlNode *node)
{
    return is_safe_given(body, node, false);
}

bool hl_body_may_fault(const HlBody *body, const HlNode *node)
{
    const HlVariable *root = hl_access_root(node)->variable;
    if (!root || last_pointer(body, node) || root->storage == HL_STORAGE_MEMBER)
        return true;
    for (const HlNode *step = node; step->kind != HL_NODE_NAME; step = hl_child(step, 0))
        for (uint32_t i = 1; i < step->count; i++)
            if (step->children[i]->kind != HL_NODE_NUMBER)
                return true;
    return body->is_fortran && root->storage == HL_STORAGE_PARAMETER;
}
