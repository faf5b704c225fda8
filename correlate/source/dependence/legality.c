#include "correlate/source/dependence/legality.h"

#include "correlate/source/dependence/dependences.h"

static const HlSchedule *find_load(const HlSchedule *node, const HlNestAccess *access)
{
    const HlSchedule *found = node->load == access ? node : NULL;
    for (guint i = 0; !found && i < node->children->len; i++)
        found = find_load(node->children->pdata[i], access);
    return found;
}

static const HlSchedule *leaf_of(const HlSchedule *root, const HlNestAccess *access)
{
    return find_load(root, access) ?: hl_schedule_find(root, access->part);
}

/* The child of `outer` that is or holds the node; NULL if there is none. */
static const HlSchedule *toward(const HlSchedule *outer, const HlSchedule *node)
{
    while (node && node->parent != outer)
        node = node->parent;
    return node;
}

typedef enum {
    UNDECIDED,
    KEPT,
    REVERSED,
} Order;

/* Looks at the instances along one loop; with `is_exact`, only those at distance 0 are left. */
static Order compare_along(const HlDependence *dependence, HlSystem *left, const HlNestPart *loop,
                           bool is_exact)
{
    if (!hl_part_holds(loop, dependence->source->part) ||
        !hl_part_holds(loop, dependence->sink->part) || loop->depth < dependence->level)
        return UNDECIDED;
    if (loop->depth == dependence->level)
        return is_exact ? KEPT : UNDECIDED;
    const HlPolynomial distance = hl_dependence_distance(loop);
    if (!hl_system_implies(left, distance))
        return REVERSED;
    if (is_exact)
        hl_system_equate(left, distance, HL_ASSUME_NOTHING);
    return UNDECIDED;
}

static bool keeps_order(const HlSchedule *root, const HlDependence *dependence,
                        const HlSystem *instances)
{
    const HlSchedule *source = leaf_of(root, dependence->source),
                     *sink = leaf_of(root, dependence->sink), *node = root, *jammed = NULL;
    g_autoptr(HlSystem) left = hl_system_copy(instances);
    Order order = UNDECIDED;
    for (const HlSchedule *next;
         !order && (next = toward(node, source)) == toward(node, sink) && next->children->len;) {
        node = next;
        jammed = node->kind == HL_SCHEDULE_LOOP && node->size ? node : jammed;
        order = compare_along(dependence, left, node->part, !node->size);
    }
    if (!order && jammed)
        order = compare_along(dependence, left, jammed->part, true);
    if (order)
        return order == KEPT;
    return hl_schedule_position(toward(node, source)) <= hl_schedule_position(toward(node, sink)) ||
           hl_system_is_empty(left);
}

/* The loops that must be around all uses of an iteration's own variable, and are not. Sets `tiles`
 * if they are one loop, whose tiles are. */
static unsigned missing_loops(const HlLoopNest *nest, const HlSchedule *root,
                              const HlNestAccess *first, const HlSchedule **tiles)
{
    const HlSchedule *common = leaf_of(root, first), *tiled[HL_MAX_NEST_DEPTH] = {0};
    const HlSchedule *leaf = common;
    const HlNestPart *own = first->own ?: first->own_if_dead;
    HL_EACH (const HlNestAccess, other, nest->accesses)
        while (other->root == first->root && !toward(common, leaf_of(root, other)))
            common = common->parent;
    unsigned missing = (2u << own->depth) - 1;
    if (leaf->is_recomputed && first->writes) { /* then all uses must follow it in its new loop */
        *tiles = NULL;
        return common == leaf->parent ? 0 : missing;
    }
    for (const HlSchedule *node = root; node != common;) {
        node = toward(node, leaf);
        if (!hl_part_holds(node->part, own))
            break;
        if (node->kind == HL_SCHEDULE_TILES)
            tiled[node->part->depth] = node;
        else if (!node->size || toward(node, common))
            missing &= ~(1u << node->part->depth);
    }
    *tiles = __builtin_popcount(missing) == 1 ? tiled[__builtin_ctz(missing)] : NULL;
    return missing;
}

static bool assume(HlAssumedNames *assumed, const char *name)
{
    for (unsigned i = 0; i < assumed->count; i++)
        if (assumed->names[i] == name)
            return true;
    if (assumed->count == HL_MAX_ASSUMED_NAMES)
        return false;
    assumed->names[assumed->count++] = name;
    return true;
}

static bool is_temporary(const HlLoopNest *nest, const HlSchedule *root, const HlNestAccess *access)
{
    const HlSchedule *tiles;
    return access->own_if_dead && !missing_loops(nest, root, access, &tiles);
}

static bool judge(const HlLoopNest *nest, const HlSchedule *root, const HlDependence *dependence,
                  HlLegality *result)
{
    const HlNestAccess *source = dependence->source, *sink = dependence->sink;
    if (keeps_order(root, dependence, dependence->instances))
        return true;
    if (dependence->in_rows && keeps_order(root, dependence, dependence->in_rows) &&
        assume(&result->rows, source->name))
        return true;
    if (source->root == sink->root && is_temporary(nest, root, source) &&
        dependence->level <= source->own_if_dead->depth)
        return assume(&result->temporaries, source->name);
    if (dependence->is_across_planes &&
        (!result->planes[0] || result->planes[0]->name == source->name)) {
        if (!result->planes[0]) {
            result->planes[0] = source;
            result->planes[1] = sink;
        }
        return true;
    }
    result->rounds |= !source->reduces_exactly || !sink->reduces_exactly;
    return source->reduces && source->reduces == sink->reduces;
}

static bool is_first_use(const HlLoopNest *nest, const HlNestAccess *access)
{
    HL_EACH (const HlNestAccess, other, nest->accesses)
        if (other->root == access->root)
            return other == access;
    return false;
}

bool hl_schedule_needs_expansion(const HlLoopNest *nest, const HlSchedule *root)
{
    const HlSchedule *tiles;
    HL_EACH (const HlNestAccess, access, nest->accesses)
        if (access->own && is_first_use(nest, access) && missing_loops(nest, root, access, &tiles))
            return true;
    return false;
}

static bool find_expansions(const HlLoopNest *nest, const HlSchedule *root, HlLegality *result)
{
    HL_EACH (const HlNestAccess, access, nest->accesses) {
        const HlSchedule *tiles;
        if (!access->own || !is_first_use(nest, access) ||
            !missing_loops(nest, root, access, &tiles))
            continue;
        const HlType type = access->root->type;
        if (!tiles || type.rank || type.base == HL_BASE_RECORD ||
            result->count == HL_MAX_EXPANSIONS)
            return false;
        result->expansions[result->count++] = (HlExpansion){access->root, tiles};
    }
    return true;
}

static bool is_expanded(const HlLegality *result, const char *name)
{
    for (unsigned i = 0; i < result->count; i++)
        if (result->expansions[i].variable->name == name)
            return true;
    return false;
}

/* Whether each use of the name in the subtree comes after the declaration, in its block. */
static bool is_in_scope(const HlLoopNest *nest, const HlSchedule *declaration, const char *name,
                        const HlSchedule *node)
{
    const HlNestPart *part = node->part;
    if (part && node != declaration && hl_part_holds(declaration->part->parent, part) &&
        hl_nest_mentions(
            nest, part->children ? hl_loop_syntax(part->node->loop)->header : part->tokens, name)) {
        const HlSchedule *sibling = toward(declaration->parent, node);
        if (!sibling || hl_schedule_position(sibling) < hl_schedule_position(declaration))
            return false;
    }
    HL_EACH (const HlSchedule, child, node->children)
        if (!is_in_scope(nest, declaration, name, child))
            return false;
    return true;
}

static bool keeps_scopes(const HlLoopNest *nest, const HlSchedule *root, const HlLegality *result)
{
    HL_EACH (const HlNestPart, part, nest->parts)
        HL_EACH (const char, name, part->declared)
            if (!is_expanded(result, name) &&
                !is_in_scope(nest, hl_schedule_find(root, part), name, root))
                return false;
    return true;
}

/* Whether a loop's statements are still the end of one body, which runs once in each iteration. */
static bool keeps_body(const HlSchedule *root, const HlNestPart *loop)
{
    const HlSchedule *around = hl_schedule_around(root, loop);
    const GPtrArray *body = around->children;
    const guint count = loop->children->len;
    if (body->len < count || (around->parent->kind == HL_SCHEDULE_LOOP && around->parent->size))
        return false;
    HL_EACH (const HlSchedule, node, body)
        if (node_at < body->len - count
                ? !node->is_recomputed
                : node->part != loop->children->pdata[node_at + count - body->len])
            return false;
    return true;
}

HlLegality hl_schedule_legality(HlLoopNest *nest, const HlSchedule *root)
{
    HlLegality result = {0};
    HL_EACH (const HlNestPart, part, nest->parts)
        if (part->skips && !keeps_body(root, part))
            return result;
    if (!find_expansions(nest, root, &result) || !keeps_scopes(nest, root, &result) ||
        !hl_nest_dependences(nest))
        return result;
    HL_EACH (const HlDependence, dependence, nest->dependences)
        if (!judge(nest, root, dependence, &result))
            return result;
    result.is_legal = true;
    return result;
}

bool hl_nest_is_parallel(HlLoopNest *nest, const HlNestPart *loop, const HlPragma *directive)
{
    if (!hl_nest_dependences(nest))
        return false;
    HL_EACH (const HlDependence, dependence, nest->dependences) {
        int64_t distance;
        if (dependence->level <= loop->depth &&
            !hl_pragma_lists(directive, "reduction", dependence->source->root->name) &&
            !(hl_system_fixes(dependence->instances, hl_dependence_distance(loop), &distance) &&
              !distance))
            return false;
    }
    return true;
}
