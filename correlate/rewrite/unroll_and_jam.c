/* Doing several iterations of the loop around the innermost in one pass over that, so that they
 * share loads and stores, or so that several sums are under way at once. */
#include "correlate/rewrite/nest/nest_editor.h"
#include "correlate/rewrite/restated.h"

enum {
    COPIES = 4,
    MOST_STATEMENTS = 3,
};

bool hl_schedule_reuse(HlLoopNest *nest, HlSchedule *schedule, const HlNestPart *body)
{
    HlSchedule *inner = hl_schedule_around(schedule, body);
    const HlNestPart *outer = inner->parent->part;
    if (inner->parent->kind != HL_SCHEDULE_LOOP || inner->children->len > MOST_STATEMENTS ||
        hl_part_is_shorter(outer, 2 * COPIES) || hl_part_is_shorter(inner->part, 2 * COPIES) ||
        hl_count_long_strides(nest, body, inner->part) ||
        !hl_find_access(nest, body, inner->part, HL_STRIDE_SHORT, outer, HL_STRIDE_NONE))
        return false;
    return hl_schedule_jam(nest, inner, COPIES);
}

/* As y[j] += x[k] * a[k][j] does for each k. */
static bool stores_row_again(const HlLoopNest *nest, const HlNestPart *body)
{
    HL_EACH (const HlNestAccess, access, nest->accesses)
        if (access->writes && access->count && access->part->parent == body &&
            !access->is_conditional && hl_access_stride(access, body) == HL_STRIDE_SHORT &&
            hl_access_stride(access, nest->root) == HL_STRIDE_NONE)
            return !hl_count_long_strides(nest, body, body);
    return false;
}

static bool ran_long(const HlLoop *loop)
{
    return loop && loop->time.total.samples &&
           (!loop->measurement.trips.median || loop->measurement.trips.median >= 2 * COPIES);
}

/* Sums that wait for themselves gain for sure, and so does vector code that is spared stores; loads
 * that are shared, if the timing says so. */
static void propose_as_written(const HlProposal *p)
{
    g_auto(HlNestEditor) editor = {0};
    const HlLoop *loop = p->e->loop;
    const bool is_sure =
        p->for_trial || (!p->fixes->len && hl_proposal_is_for(p, HL_CAUSE_FP_REDUCTION));
    const bool may_spare_stores = !p->fixes->len && hl_proposal_is_for(p, HL_CAUSE_NONE) &&
                                  ran_long(loop) && ran_long(loop->parent);
    if (!(is_sure || may_spare_stores) || hl_proposal_has_other_obstacle(p) ||
        !hl_nest_editor_init(&editor, p, 1))
        return;
    HlLoopNest *nest = editor.nest;
    const HlNestPart *body = editor.loop;
    if (!is_sure && !stores_row_again(nest, body))
        return;
    HlSchedule *swapped = hl_count_long_strides(nest, body, body)
                              ? hl_schedule_innermost(nest, body, nest->root, true)
                              : NULL,
               *schedule = swapped ?: hl_schedule_new(nest);
    if (!hl_schedule_reuse(nest, schedule, body))
        return;
    /* The loops beside it lie in the same lines, so no other fix could be added for them. */
    HL_EACH (const HlNestPart, other, nest->root->children)
        if (swapped && other != body && hl_part_is_innermost(other) &&
            hl_schedule_around(schedule, other)->part != other)
            hl_schedule_reuse(nest, schedule, other);
    const HlSchedule *inner = hl_schedule_around(schedule, body);
    HlFix *fix = hl_propose_schedule(
        &editor, schedule, false, "unroll-and-jam", 4,
        hl_intern_printf(
            "%sdo %u iterations of the %s loop in each pass of the %s loop",
            swapped ? hl_intern_printf("swap the %s and %s loops, and ",
                                       hl_part_counter(nest->root), hl_part_counter(body))
                    : "",
            COPIES, hl_part_counter(inner->parent->part), hl_part_counter(inner->part)));
    if (fix)
        fix->gains_alone = fix->replaces_loop = true;
}

static void propose(const HlProposal *p)
{
    hl_propose_with_plain_headers(p, true, propose_as_written);
}

const HlFixKind hl_fix_unroll_and_jam = {.lifts = HL_NEST_CAUSES, .propose = propose};
