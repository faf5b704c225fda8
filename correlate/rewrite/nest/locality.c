#include "correlate/rewrite/nest/locality.h"

#include "correlate/source/dependence/dependences.h"

HlStride hl_access_stride(const HlNestAccess *access, const HlNestPart *loop)
{
    HlStride stride = HL_STRIDE_NONE;
    bool is_last = true;
    for (unsigned i = access->count; i--;) {
        const HlSelector *step = &access->path[i];
        if (step->member)
            continue;
        int64_t amount;
        const HlPolynomial slope =
            hl_polynomial_coefficient(step->index, hl_counter_atom(loop->depth));
        if (!slope.is_known && (step->varies >> loop->depth & 1)) {
            if (!is_last || !(step->creeps >> loop->depth & 1))
                return HL_STRIDE_IRREGULAR;
            stride = HL_STRIDE_SHORT;
        }
        if (slope.count)
            stride = is_last && hl_polynomial_is_number(slope, &amount) &&
                             ABS(amount) <= HL_LONGEST_SHORT_STRIDE
                         ? HL_STRIDE_SHORT
                         : HL_STRIDE_LONG;
        is_last = false;
    }
    return stride;
}

/* Pointers to rows are not what the loop works on. */
static bool is_data(const HlLoopNest *nest, const HlNestAccess *access, const HlNestPart *body)
{
    return access->count && (!access->type.rank || nest->is_fortran) && !access->part->children &&
           hl_part_holds(body, access->part);
}

const HlNestAccess *hl_find_access(const HlLoopNest *nest, const HlNestPart *body,
                                   const HlNestPart *a, HlStride along_a, const HlNestPart *b,
                                   HlStride along_b)
{
    HL_EACH (const HlNestAccess, access, nest->accesses)
        if (is_data(nest, access, body) && hl_access_stride(access, a) == along_a &&
            hl_access_stride(access, b) == along_b)
            return access;
    return NULL;
}

/* Whether they differ by constants at most, as the points of a stencil do. */
static bool are_neighbours(const HlNestAccess *a, const HlNestAccess *b)
{
    bool same = a->root == b->root && a->name == b->name && a->count == b->count;
    int64_t gap;
    for (unsigned i = 0; same && i < a->count; i++)
        same = !a->path[i].index.is_known ||
               hl_polynomial_is_number(hl_polynomial_add(a->path[i].index, -1, b->path[i].index),
                                       &gap);
    return same;
}

unsigned hl_count_long_strides(const HlLoopNest *nest, const HlNestPart *body,
                               const HlNestPart *loop)
{
    g_autoptr(GPtrArray) streams = g_ptr_array_new();
    HL_EACH (const HlNestAccess, access, nest->accesses) {
        bool is_new =
            is_data(nest, access, body) && hl_access_stride(access, loop) >= HL_STRIDE_LONG;
        HL_EACH (const HlNestAccess, known, streams)
            is_new = is_new && !are_neighbours(known, access);
        if (is_new)
            g_ptr_array_add(streams, (void *)access);
    }
    return streams->len;
}

const HlNestAccess *hl_find_chain(HlLoopNest *nest, const HlNestPart *body, const HlNestPart *loop)
{
    if (!hl_nest_dependences(nest))
        return NULL;
    HL_EACH (const HlDependence, dependence, nest->dependences) {
        const HlNestAccess *store = dependence->source, *load = dependence->sink;
        if (hl_dependence_is_flow(dependence) && hl_part_holds(body, store->part) &&
            hl_part_holds(body, load->part) &&
            load->part->tokens.begin <= store->part->tokens.begin &&
            !(load->reduces && load->type.base == HL_BASE_INTEGER) &&
            hl_dependence_is_along(dependence, loop))
            return load;
    }
    return NULL;
}

bool hl_swap_makes_chain(HlLoopNest *nest, const HlNestPart *body)
{
    if (!hl_find_access(nest, body, body, HL_STRIDE_LONG, body->parent, HL_STRIDE_SHORT) ||
        hl_find_chain(nest, body, body))
        return false;
    const HlNestAccess *chain = hl_find_chain(nest, body, body->parent);
    return chain && chain->type.base != HL_BASE_INTEGER;
}

bool hl_part_is_innermost(const HlNestPart *loop)
{
    return loop->children && !loop->node->loop->has_inner;
}

bool hl_part_is_shorter(const HlNestPart *loop, int64_t count)
{
    int64_t span;
    return hl_polynomial_is_number(hl_polynomial_add(loop->bound, -1, loop->start), &span) &&
           span / loop->header.step < count;
}
