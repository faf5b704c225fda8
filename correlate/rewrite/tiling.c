/* Working on one tile of the iterations at a time, so that what is used again is still cached. */
#include "correlate/rewrite/nest/nest_editor.h"
#include "correlate/rewrite/restated.h"

enum {
    TRANSPOSE_TILE = 16, /* rows whose length is a power of two compete for the same cache sets */
    LARGER_TRANSPOSE_TILE = 64,
    REUSED_ROWS = 32,
};

/* A few rows at a time are walked side by side, each in memory order. */
static bool propose_strips(const HlNestEditor *editor)
{
    HlLoopNest *nest = editor->nest;
    const HlNestPart *body = editor->loop;
    if (!hl_swap_makes_chain(nest, body))
        return false;
    HlSchedule *schedule = hl_schedule_new(nest), *inner = hl_schedule_find(schedule, body);
    hl_schedule_isolate_with_indices(nest, inner);
    if (!hl_schedule_tile(nest, inner, TRANSPOSE_TILE, inner->parent, 1))
        return false;
    const HlNestAccess *across =
        hl_find_access(nest, body, body, HL_STRIDE_LONG, nest->root, HL_STRIDE_SHORT);
    HlFix *fix = hl_propose_schedule(
        editor, schedule, false, "tile", 2,
        hl_intern_printf("run the whole %s loop for %u values of %s at a time, so that the cache "
                         "lines of %s are used whole",
                         hl_part_counter(nest->root), TRANSPOSE_TILE, hl_part_counter(body),
                         hl_nest_editor_spell(editor, across)));
    if (fix)
        fix->gains_alone = fix->replaces_loop = true;
    return fix;
}

/* Whichever loop is inside, one array is walked across its rows. */
static void propose_transpose(const HlProposal *p)
{
    g_auto(HlNestEditor) editor = {0};
    if (!hl_nest_editor_init(&editor, p, 1) || propose_strips(&editor))
        return;
    HlLoopNest *nest = editor.nest;
    const HlNestPart *body = editor.loop, *outer = nest->root;
    const HlNestAccess *across =
        hl_find_access(nest, body, body, HL_STRIDE_LONG, outer, HL_STRIDE_SHORT);
    if (!across || !hl_find_access(nest, body, body, HL_STRIDE_SHORT, outer, HL_STRIDE_LONG) ||
        hl_part_is_shorter(body, 4 * TRANSPOSE_TILE) || hl_part_is_shorter(outer, TRANSPOSE_TILE))
        return;
    const unsigned sizes[] = {TRANSPOSE_TILE, LARGER_TRANSPOSE_TILE};
    for (size_t i = 0; i < (p->for_trial ? G_N_ELEMENTS(sizes) : 1); i++) {
        HlSchedule *schedule = hl_schedule_new(nest), *inner = hl_schedule_find(schedule, body);
        hl_schedule_isolate_with_indices(nest, inner);
        HlSchedule *tiles = hl_schedule_tile(nest, inner, sizes[i], inner->parent, 1);
        if (!tiles || !hl_schedule_tile(nest, inner->parent, sizes[i], tiles, 1))
            return;
        HlFix *fix = hl_propose_schedule(
            &editor, schedule, false, "tile", 2,
            hl_intern_printf(
                "run the %s and %s loops in tiles of %u by %u, so that the cache lines "
                "of %s are used whole",
                hl_part_counter(outer), hl_part_counter(body), sizes[i], sizes[i],
                hl_nest_editor_spell(&editor, across)));
        if (!fix)
            return;
        fix->gains_alone = fix->replaces_loop = true;
    }
}

/* The outermost of three loops goes over a whole matrix again in each iteration. */
static void propose_reuse(const HlProposal *p)
{
    g_auto(HlNestEditor) editor = {0};
    if (!hl_nest_editor_init(&editor, p, 2))
        return;
    HlLoopNest *nest = editor.nest;
    const HlNestPart *body = editor.loop;
    HlSchedule *swapped = hl_schedule_innermost(nest, body, body->parent, false),
               *schedule = swapped ?: hl_schedule_new(nest);
    HlSchedule *middle = hl_schedule_around(schedule, body)->parent;
    const HlNestPart *inner = hl_schedule_around(schedule, body)->part;
    const HlNestAccess *matrix =
        hl_find_access(nest, body, middle->part, HL_STRIDE_LONG, nest->root, HL_STRIDE_NONE);
    if (!matrix || hl_access_stride(matrix, inner) != HL_STRIDE_SHORT ||
        middle->parent->kind != HL_SCHEDULE_LOOP ||
        hl_part_is_shorter(middle->part, 2 * REUSED_ROWS))
        return;
    const bool is_jammed = hl_schedule_reuse(nest, schedule, body);
    middle = hl_schedule_around(schedule, body)->parent;
    hl_schedule_isolate(nest, middle);
    if (!hl_schedule_tile(nest, middle, REUSED_ROWS, middle->parent, 1))
        return;
    HlFix *fix = hl_propose_schedule(
        &editor, schedule, false, "tile", 5,
        hl_intern_printf("%srun the %s loop over %u rows of %s at a time, so that they stay in the "
                         "cache%s",
                         swapped ? hl_intern_printf("swap the %s and %s loops, and ",
                                                    hl_part_counter(inner), hl_part_counter(body))
                                 : "",
                         hl_part_counter(nest->root), REUSED_ROWS, matrix->name,
                         is_jammed ? hl_intern_printf("; unroll the %s loop into the %s loop",
                                                      hl_part_counter(middle->part),
                                                      hl_part_counter(inner))
                                   : ""));
    if (fix)
        fix->gains_alone = fix->replaces_loop = true;
}

static void propose(const HlProposal *p)
{
    if ((p->for_trial || !p->fixes->len) && HL_SOURCE_FACT(p->e, STRIDED))
        hl_propose_with_plain_headers(p, true, propose_transpose);
    /* Only a timing shows whether the matrix is too large for the cache. */
    if (p->for_trial)
        hl_propose_with_plain_headers(p, true, propose_reuse);
}

static const HlFixHelp help[] = {
    {HL_CAUSE_STRIDED_ACCESS, 9, HL_SAFETY_REWRITE,
     "If one array is walked across its rows whichever loop is inside, as in a transpose, run both "
     "loops in small tiles.",
     NULL},
    {0},
};

const HlFixKind hl_fix_tiling = {.lifts = HL_NEST_CAUSES, .propose = propose, .help = help};
