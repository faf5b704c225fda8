#include "correlate/source/dependence/dependences.h"

#include "correlate/source/dependence/reader.h"

#define MAX_PAIRS 600

static void free_dependence(void *item)
{
    HlDependence *dependence = item;
    hl_system_free(dependence->instances);
    hl_system_free(dependence->in_rows);
    g_free(dependence);
}

HlPolynomial hl_dependence_distance(const HlNestPart *loop)
{
    const HlPolynomial ahead =
        hl_polynomial_add(hl_polynomial_atom(hl_second_atom(loop->depth)), -1,
                          hl_polynomial_atom(hl_counter_atom(loop->depth)));
    return hl_polynomial_add(hl_polynomial_number(0), loop->header.step == -1 ? -1 : 1, ahead);
}

/* How many loops are around both. */
static unsigned common_depth(const HlNestPart *a, const HlNestPart *b)
{
    unsigned depth = 0;
    while (depth < MIN(a->depth, b->depth) &&
           hl_part_at_depth(a, depth) == hl_part_at_depth(b, depth))
        depth++;
    return depth;
}

static HlPolynomial gap_between(const HlSelector *a, const HlSelector *b, unsigned equal_loops)
{
    /* Counters that are equal get one atom, so that their products cancel. */
    HlPolynomial later = hl_polynomial_second(b->index);
    for (unsigned depth = 0; depth < equal_loops; depth++) {
        const HlAtom atom = hl_second_atom(depth);
        const HlPolynomial change = hl_polynomial_add(hl_polynomial_atom(hl_counter_atom(depth)),
                                                      -1, hl_polynomial_atom(atom));
        later = hl_polynomial_add(
            later, 1, hl_polynomial_multiply(hl_polynomial_coefficient(later, atom), change));
    }
    return hl_polynomial_add(later, -1, a->index);
}

static HlEquated equate_subscripts(HlSystem *system, const HlDependence *dependence,
                                   unsigned equal_loops, HlAssumption assumption)
{
    const HlNestAccess *a = dependence->source, *b = dependence->sink;
    HlEquated worst = HL_EQUATED_EXACTLY;
    for (unsigned i = 0; i < MIN(a->count, b->count); i++) {
        const HlPolynomial gap = gap_between(&a->path[i], &b->path[i], equal_loops);
        const HlEquated how = gap.is_known ? hl_system_equate(system, gap, assumption) : worst;
        worst = MAX(worst, how);
    }
    return worst;
}

/* The subscripts move alike, and differ by a product of sizes that the bounds do not all name. */
static bool is_across_planes(const HlSystem *bounds, const HlNestAccess *a, const HlNestAccess *b)
{
    if (a->root != b->root || a->count != 1 || b->count != 1)
        return false;
    const HlPolynomial gap = hl_polynomial_add(a->path->index, -1, b->path->index);
    unsigned products = 0, open = 0;
    for (const HlMonomial *term = gap.terms; term < gap.terms + gap.count; term++) {
        products += term->atoms[1] != 0;
        open +=
            term->atoms[1] && !term->atoms[2] &&
            !(hl_system_bounds(bounds, term->atoms[0]) && hl_system_bounds(bounds, term->atoms[1]));
    }
    return products == 1 && open == 1 && !hl_polynomial_has(gap, 1, HL_FIRST_PARAMETER - 1);
}

static void add_level(HlLoopNest *nest, HlDependence found, const HlSystem *before,
                      unsigned equal_loops)
{
    g_autoptr(HlSystem) order = hl_system_copy(before);
    if (found.level != HL_NOT_CARRIED)
        hl_system_require(order, hl_polynomial_offset(hl_dependence_distance(hl_part_at_depth(
                                                          found.source->part, found.level)),
                                                      -1));
    g_autoptr(HlSystem) system = hl_system_copy(order);
    const bool is_loose =
        found.source->root == found.sink->root &&
        equate_subscripts(system, &found, equal_loops, HL_ASSUME_NOTHING) == HL_EQUATED_LOOSELY;
    if (hl_system_is_empty(system))
        return;
    found.is_across_planes = is_across_planes(before, found.source, found.sink);
    found.instances = g_steal_pointer(&system);
    if (is_loose) {
        equate_subscripts(order, &found, equal_loops, HL_ASSUME_ROWS);
        found.in_rows = g_steal_pointer(&order);
    }
    g_ptr_array_add(nest->dependences, g_memdup2(&found, sizeof found));
}

static void add_pair(HlLoopNest *nest, const HlNestAccess *source, const HlNestAccess *sink,
                     bool is_in_order)
{
    const unsigned common = common_depth(source->part, sink->part);
    g_autoptr(HlSystem) system = hl_system_new();
    hl_part_constrain(source->part->parent, false, system);
    hl_part_constrain(sink->part->parent, true, system);
    for (unsigned level = 0; level < common; level++) {
        if (!source->own || level > source->own->depth)
            add_level(nest, (HlDependence){source, sink, .level = level}, system, level);
        hl_system_equate(system, hl_dependence_distance(hl_part_at_depth(source->part, level)),
                         HL_ASSUME_NOTHING);
    }
    if (is_in_order)
        add_level(nest, (HlDependence){source, sink, .level = HL_NOT_CARRIED}, system, common);
}

static bool may_conflict(const HlLoopNest *nest, const HlNestAccess *a, const HlNestAccess *b)
{
    if (!a->writes && !b->writes)
        return false;
    const HlStorageRelation relation = hl_storage_relation(nest, a, b);
    return relation == HL_STORAGE_SHARED || relation == HL_STORAGE_RELATED;
}

const GPtrArray *hl_nest_dependences(HlLoopNest *nest)
{
    if (nest->dependences)
        return nest->dependences;
    unsigned pairs = 0;
    HL_EACH (const HlNestAccess, source, nest->accesses)
        HL_EACH (const HlNestAccess, sink, nest->accesses)
            pairs += may_conflict(nest, source, sink);
    if (pairs > MAX_PAIRS)
        return NULL;
    nest->dependences = g_ptr_array_new_with_free_func(free_dependence);
    for (guint i = 0; i < nest->accesses->len; i++)
        for (guint k = 0; k < nest->accesses->len; k++)
            if (may_conflict(nest, nest->accesses->pdata[i], nest->accesses->pdata[k]))
                add_pair(nest, nest->accesses->pdata[i], nest->accesses->pdata[k], i < k);
    return nest->dependences;
}

bool hl_dependence_is_along(const HlDependence *dependence, const HlNestPart *carrier)
{
    const HlNestPart *part = dependence->source->part;
    if (dependence->level != carrier->depth || !hl_part_holds(carrier, part))
        return false;
    g_autoptr(HlSystem) system = hl_system_copy(dependence->in_rows ?: dependence->instances);
    for (unsigned depth = common_depth(part, dependence->sink->part); --depth > carrier->depth;)
        hl_system_equate(system, hl_dependence_distance(hl_part_at_depth(part, depth)),
                         HL_ASSUME_NOTHING);
    return !hl_system_is_empty(system);
}
