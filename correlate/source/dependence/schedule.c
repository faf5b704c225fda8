#include "correlate/source/dependence/schedule.h"

#include "correlate/source/dependence/reader.h"

HlSchedule *hl_schedule_insert(HlLoopNest *nest, HlSchedule *parent, guint at, HlSchedule model)
{
    HlSchedule *node = hl_nest_alloc(nest, sizeof *node);
    *node = model;
    node->parent = parent;
    node->children = hl_nest_list(nest);
    if (parent)
        g_ptr_array_insert(parent->children, (gint)at, node);
    return node;
}

static void add_part(HlLoopNest *nest, HlSchedule *parent, const HlNestPart *part)
{
    HlSchedule *node = hl_schedule_insert(
        nest, parent, parent->children->len,
        (HlSchedule){part->children ? HL_SCHEDULE_LOOP : HL_SCHEDULE_STATEMENT, .part = part});
    for (guint i = 0; part->children && i < part->children->len; i++)
        add_part(nest, node, part->children->pdata[i]);
}

HlSchedule *hl_schedule_new(HlLoopNest *nest)
{
    HlSchedule *root = hl_schedule_insert(nest, NULL, 0, (HlSchedule){0});
    add_part(nest, root, nest->root);
    return root;
}

HlSchedule *hl_schedule_find(const HlSchedule *root, const HlNestPart *part)
{
    HL_EACH (HlSchedule, child, root->children) {
        const bool fits = child->kind == HL_SCHEDULE_LOOP || child->kind == HL_SCHEDULE_STATEMENT;
        HlSchedule *found = fits && child->part == part ? child : hl_schedule_find(child, part);
        if (found)
            return found;
    }
    return NULL;
}

HlSchedule *hl_schedule_around(const HlSchedule *root, const HlNestPart *loop)
{
    return hl_schedule_find(root, loop->children->pdata[0])->parent;
}

guint hl_schedule_position(const HlSchedule *node)
{
    guint at = 0;
    g_ptr_array_find(node->parent->children, node, &at);
    return at;
}

bool hl_schedule_range(const HlLoopNest *nest, const HlSchedule *loop, HlLoopRange *range)
{
    if (loop->range)
        *range = *loop->range;
    return loop->range || hl_range_of(nest, loop->part, range);
}

static const HlLoopRange *keep_range(HlLoopNest *nest, const HlLoopRange *range)
{
    return memcpy(hl_nest_alloc(nest, sizeof *range), range, sizeof *range);
}

static void move(HlSchedule *node, HlSchedule *parent, guint at)
{
    g_ptr_array_remove(node->parent->children, node);
    g_ptr_array_insert(parent->children, (gint)at, node);
    node->parent = parent;
}

HlSchedule *hl_schedule_split(HlLoopNest *nest, HlSchedule *loop, guint at)
{
    HlSchedule *second =
        hl_schedule_insert(nest, loop->parent, hl_schedule_position(loop) + 1, *loop);
    while (loop->children->len > at)
        move(loop->children->pdata[at], second, second->children->len);
    return second;
}

void hl_schedule_isolate(HlLoopNest *nest, HlSchedule *node)
{
    if (hl_schedule_position(node))
        hl_schedule_split(nest, node->parent, hl_schedule_position(node));
    if (node->parent->children->len > 1)
        hl_schedule_split(nest, node->parent, 1);
}

/* Whether only the body of `loop`, or a statement that has moved there, uses the variable. */
static bool is_used_only_in(const HlLoopNest *nest, const HlSchedule *statement,
                            const HlSchedule *loop, const char *name)
{
    HL_EACH (const HlNestPart, part, nest->parts) {
        const HlTokenRange text =
            part->children ? hl_loop_syntax(part->node->loop)->header : part->tokens;
        if (part != statement->part && hl_part_holds(statement->part->parent, part) &&
            hl_nest_mentions(nest, text, name) && (part->children || !hl_schedule_find(loop, part)))
            return false;
    }
    return true;
}

/* Whether a part is in a statement, in a later loop, or between the two. */
static bool is_passed(const HlSchedule *statement, const HlSchedule *loop, const HlNestPart *part)
{
    const guint first = hl_schedule_position(statement), last = hl_schedule_position(loop);
    HL_EACH (const HlSchedule, node, loop->parent->children)
        if (node_at >= first && node_at <= last &&
            (node->part == part || hl_schedule_find(node, part)))
            return true;
    return false;
}

static bool is_costly(const HlNode *node)
{
    return hl_child(node, 0)->type.base != HL_BASE_INTEGER && !hl_child(node, 0)->type.rank &&
           (hl_node_has_kind(node, HL_NODE_BINARY, "/") ||
            hl_node_has_kind(node, HL_NODE_BINARY, "**") ||
            hl_node_has_kind(node, HL_NODE_CALL, NULL));
}

/* Whether a statement before a loop only works out an index or a row for it, such as k = i * n. */
static bool can_recompute(const HlLoopNest *nest, const HlSchedule *statement,
                          const HlSchedule *loop)
{
    const HlNode *node = statement->part->node;
    if (statement->kind != HL_SCHEDULE_STATEMENT || !node || node->kind != HL_NODE_ASSIGN ||
        is_costly(node))
        return false;
    const HlVariable *variable = hl_child(node, 0)->variable;
    if (!variable || !is_used_only_in(nest, statement, loop, variable->name) ||
        statement->part->declared->len > 1)
        return false;
    HL_EACH (const HlNestAccess, own, nest->accesses) {
        if (own->part != statement->part)
            continue;
        if (own->writes && (own->root != variable || !own->own))
            return false;
        HL_EACH (const HlNestAccess, other, nest->accesses) {
            if (other == own || !other->writes ||
                (!own->writes && !is_passed(statement, loop, other->part)))
                continue;
            const HlStorageRelation relation = hl_storage_relation(nest, own, other);
            if (relation == HL_STORAGE_SHARED || relation == HL_STORAGE_RELATED)
                return false;
        }
    }
    return true;
}

static bool is_bounded_by(const HlSchedule *loop, const HlNestPart *outer)
{
    return loop->range ? hl_range_uses(loop->range, outer)
                       : loop->part->bounded_by >> outer->depth & 1;
}

static bool swap_ranges(HlLoopNest *nest, HlSchedule *outer, HlSchedule *inner)
{
    HlLoopRange outer_range, inner_range;
    if (!is_bounded_by(inner, outer->part))
        return true;
    if (!hl_schedule_range(nest, outer, &outer_range) ||
        !hl_schedule_range(nest, inner, &inner_range) ||
        !hl_range_swap(outer->part, &outer_range, inner->part, &inner_range))
        return false;
    outer->range = keep_range(nest, &outer_range);
    inner->range = keep_range(nest, &inner_range);
    return true;
}

void hl_schedule_isolate_with_indices(HlLoopNest *nest, HlSchedule *inner)
{
    for (guint at = hl_schedule_position(inner); at--;) {
        HlSchedule *before = inner->parent->children->pdata[at];
        if (!can_recompute(nest, before, inner))
            continue;
        move(before, inner, 0);
        before->is_recomputed = true;
    }
    hl_schedule_isolate(nest, inner);
}

bool hl_schedule_interchange(HlLoopNest *nest, HlSchedule *inner)
{
    hl_schedule_isolate_with_indices(nest, inner);
    HlSchedule *outer = inner->parent;
    if (!swap_ranges(nest, outer, inner))
        return false;
    const HlSchedule was = *outer;
    outer->part = inner->part;
    outer->range = inner->range;
    inner->part = was.part;
    inner->range = was.range;
    return true;
}

HlSchedule *hl_schedule_tile(HlLoopNest *nest, const HlSchedule *loop, unsigned size,
                             HlSchedule *first, guint count)
{
    HlLoopRange range;
    if (!hl_schedule_range(nest, loop, &range))
        return NULL;
    /* The tiles cover what the loop does in any iteration of the loops in between. */
    HlSchedule tiles = {HL_SCHEDULE_TILES, loop->part, .range = loop->range, .size = size};
    for (const HlSchedule *outer = loop->parent; outer != first->parent; outer = outer->parent) {
        HlSchedule copy = *outer;
        if (outer->kind == HL_SCHEDULE_LOOP && !swap_ranges(nest, &copy, &tiles))
            return NULL;
    }
    const guint at = hl_schedule_position(first);
    HlSchedule *around = hl_schedule_insert(nest, first->parent, at, tiles);
    for (guint i = 0; i < count; i++)
        move(around->parent->children->pdata[at + 1], around, i);
    return around;
}

bool hl_schedule_jam(HlLoopNest *nest, HlSchedule *inner, unsigned copies)
{
    HlLoopRange range;
    if (inner->parent->kind != HL_SCHEDULE_LOOP)
        return false;
    if (!hl_schedule_range(nest, inner->parent, &range) ||
        is_bounded_by(inner, inner->parent->part))
        return false;
    hl_schedule_isolate(nest, inner);
    inner->parent->size = copies;
    return true;
}
