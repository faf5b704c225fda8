/* Whether two accesses of a nest are to the same object, by the rules of the language. */
#include "correlate/source/dependence/reader.h"

/* How many selectors lead up to and through the last pointer; 0 if there is none. */
static unsigned indirection(const HlNestAccess *access)
{
    unsigned at = access->count;
    while (at && !access->path[at - 1].follows)
        at--;
    return at;
}

static const HlSourceLoop *outermost(const HlLoopNest *nest)
{
    return nest->root->node->loop;
}

/* The definition of a type that the file names with `using` or `typedef`; else the type itself. */
static const char *resolved(const HlLoopNest *nest, const char *type)
{
    type += g_str_has_prefix(type, "const ") ? strlen("const ") : 0;
    const char *name = hl_intern_len(type, strcspn(type, " &")), *found = type;
    for (uint32_t at = 0, end; at < nest->root->tokens.begin && !strchr(type, '<'); at++) {
        if (!hl_token_is(nest->tokens, at, "using") && !hl_token_is(nest->tokens, at, "typedef"))
            continue;
        end = hl_token_find(nest->tokens, (HlTokenRange){at, nest->root->tokens.begin}, ";");
        if (hl_token_is(nest->tokens, hl_token_is(nest->tokens, at, "using") ? at + 1 : end - 1,
                        name))
            found = hl_nest_spell(nest, (HlTokenRange){at, end});
    }
    return found;
}

/* Whether each of its levels owns its elements. */
static bool is_vector(const HlLoopNest *nest, const HlVariable *variable)
{
    if (!variable->type.is_container || !variable->type_name)
        return false;
    unsigned levels = 0;
    for (const char *at = resolved(nest, variable->type_name); (at = strstr(at, "vector")); at++)
        levels++;
    return levels == variable->type.rank;
}

static const HlNode *without_casts(const HlNode *node)
{
    while (node && node->kind == HL_NODE_CAST)
        node = hl_child(node, 0);
    return node;
}

/* Memory that no other name of an object stands for: a declared one, or a fresh allocation. */
static bool is_object(const HlLoopNest *nest, const HlNestAccess *access)
{
    const HlVariable *root = access->root;
    const HlNode *value = without_casts(root->initializer);
    if (root->type.is_reference || root->storage == HL_STORAGE_MEMBER ||
        root->storage == HL_STORAGE_UNKNOWN)
        return false;
    if (!indirection(access) || is_vector(nest, root))
        return true;
    return indirection(access) == 1 && value && root->storage == HL_STORAGE_LOCAL &&
           hl_word_among(value->text, " new malloc calloc aligned_alloc std::malloc ") &&
           !hl_is_reassigned(nest->source, outermost(nest), root);
}

static bool is_argument(const HlLoopNest *nest, const HlNestAccess *access)
{
    return access->root->storage == HL_STORAGE_PARAMETER && indirection(access) <= 1 &&
           !hl_is_reassigned(nest->source, outermost(nest), access->root);
}

static bool is_restricted(const HlNestAccess *access)
{
    return indirection(access) == 1 && access->root->type.is_restrict;
}

static bool excludes(const HlLoopNest *nest, const HlNestAccess *a, const HlNestAccess *b)
{
    if (is_object(nest, a))
        return is_object(nest, b) ||
               (!a->count && (!a->type.rank || a->type.is_pointer || a->type.is_container) &&
                !hl_nest_exposes(nest, a->root)) ||
               hl_nest_hides_array(nest, a->root) || a->root->storage == HL_STORAGE_INNER ||
               (a->root->storage == HL_STORAGE_LOCAL && is_argument(nest, b));
    return is_restricted(a) && a->root != b->root &&
           (is_object(nest, b) || is_restricted(b) || is_argument(nest, b) ||
            b->root->storage == HL_STORAGE_MEMBER);
}

static bool is_behind_pointer(const HlNestAccess *access)
{
    bool found = access->type.is_pointer || access->root->type.is_pointer ||
                 access->root->storage == HL_STORAGE_UNKNOWN;
    for (unsigned i = 0; i < access->count; i++)
        found |= access->path[i].of.is_pointer || !access->path[i].of.base;
    return found;
}

/* A Fortran pointer may lead to any target, and so may a dummy that is a target itself. */
static bool may_associate(const HlNestAccess *a, const HlNestAccess *b)
{
    return (is_behind_pointer(a) ||
            (a->root->type.is_target && a->root->storage == HL_STORAGE_PARAMETER)) &&
           (is_behind_pointer(b) || b->root->type.is_target);
}

/* The array that a local pointer's declaration points it into; else its own name. */
static const char *origin_of(const HlLoopNest *nest, const HlNestAccess *access)
{
    const HlNode *node = without_casts(access->root->initializer);
    if (!node || !access->count || !access->root->type.is_pointer)
        return access->name;
    if (node->kind == HL_NODE_ADDRESS)
        node = hl_child(hl_child(node, 0), 0);
    while (node->kind == HL_NODE_BINARY || hl_node_says(node, "data"))
        node = without_casts(hl_child(node, 0));
    if (node->kind != HL_NODE_NAME && node->kind != HL_NODE_MEMBER)
        return access->name;
    return hl_node_spell(nest->tokens, node);
}

/* Members of a union share their place, and only a union's declaration tells it from a struct. */
static bool has_union(const HlLoopNest *nest)
{
    for (uint32_t at = 0; at < nest->tokens->len; at++)
        if (hl_token_is(nest->tokens, at, "union"))
            return true;
    return false;
}

HlStorageRelation hl_storage_relation(const HlLoopNest *nest, const HlNestAccess *a,
                                      const HlNestAccess *b)
{
    if (a->root == b->root) {
        unsigned same = 0;
        while (same < MIN(a->count, b->count) && a->path[same].member == b->path[same].member)
            same++;
        if (MAX(indirection(a), indirection(b)) <= same) {
            if (same == MIN(a->count, b->count))
                return HL_STORAGE_SHARED;
            if (!nest->is_fortran)
                return has_union(nest) ? HL_STORAGE_MAY_OVERLAP : HL_STORAGE_APART;
        }
    }
    if (nest->is_fortran)
        return may_associate(a, b) || may_associate(b, a) ? HL_STORAGE_MAY_OVERLAP
                                                          : HL_STORAGE_APART;
    if (a->root != b->root && !a->type.rank && !b->type.rank &&
        origin_of(nest, a) == origin_of(nest, b) && !(is_restricted(a) && is_restricted(b)))
        return HL_STORAGE_RELATED;
    if (a->root->storage == HL_STORAGE_MEMBER && b->root->storage == HL_STORAGE_MEMBER &&
        !a->root->type.is_reference && !b->root->type.is_reference &&
        (!indirection(a) || is_vector(nest, a->root)) &&
        (!indirection(b) || is_vector(nest, b->root)))
        return HL_STORAGE_APART;
    return excludes(nest, a, b) || excludes(nest, b, a) ||
                   (a->root == b->root && is_vector(nest, a->root))
               ? HL_STORAGE_APART
               : HL_STORAGE_MAY_OVERLAP;
}

static bool is_plain_number(HlType type)
{
    return !type.rank && type.size > 1 &&
           (type.base == HL_BASE_INTEGER || type.base == HL_BASE_FLOAT);
}

static bool types_differ(HlType stored, HlType other)
{
    return is_plain_number(stored) &&
           (other.rank ||
            (is_plain_number(other) && (stored.base != other.base || stored.size != other.size)));
}

static void add_overlap(HlLoopNest *nest, HlOverlap overlap)
{
    HL_EACH_IN (HlOverlap, known, nest->overlaps)
        if ((known->stored == overlap.stored && known->other == overlap.other) ||
            (known->stored == overlap.other && known->other == overlap.stored)) {
            known->types_differ &= overlap.types_differ;
            known->is_direct &= overlap.is_direct;
            return;
        }
    g_array_append_val(nest->overlaps, overlap);
}

/* Whether a pointer on its path is itself an element, which two subscripts may have in common. */
static bool has_pointed_rows(const HlLoopNest *nest, const HlNestAccess *access)
{
    bool is_element = false;
    for (unsigned i = 0; i < access->count; i++) {
        const HlSelector *step = &access->path[i];
        if (is_element && (nest->is_fortran ? step->of.is_pointer && access->path[i - 1].member
                                            : step->follows && !is_vector(nest, access->root)))
            return true;
        is_element |= !step->member && !hl_polynomial_is_zero(step->index);
    }
    return false;
}

static bool is_direct(const HlLoopNest *nest, const HlNestAccess *access)
{
    return access->name == access->root->name &&
           (is_vector(nest, access->root) ||
            (indirection(access) <= 1 && !access->root->type.is_container));
}

void hl_nest_find_overlaps(HlLoopNest *nest)
{
    bool has_members = false;
    HL_EACH (const HlNestAccess, access, nest->accesses)
        for (unsigned i = 0; i < access->count; i++)
            has_members |= access->path[i].member != NULL;
    const bool may_pun =
        nest->is_fortran || hl_tree_is_instance(nest->tree) || (has_members && has_union(nest));
    HL_EACH (const HlNestAccess, store, nest->accesses) {
        if (!store->writes)
            continue;
        HL_EACH (const HlNestAccess, other, nest->accesses) {
            const HlStorageRelation relation = hl_storage_relation(nest, store, other);
            if (relation == HL_STORAGE_MAY_OVERLAP)
                add_overlap(nest, (HlOverlap){store->name, other->name,
                                              !may_pun && types_differ(store->type, other->type),
                                              is_direct(nest, store) && is_direct(nest, other)});
            else if (relation == HL_STORAGE_SHARED && has_pointed_rows(nest, other))
                add_overlap(nest, (HlOverlap){store->name, store->name, false, false});
        }
    }
}
