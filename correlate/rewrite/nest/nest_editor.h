/* What every rewrite of a nest needs: the nest around a loop, and a fix from a schedule of it. */
#pragma once

#include "correlate/advice/proposal.h"
#include "correlate/rewrite/nest/locality.h"
#include "correlate/source/dependence/legality.h"

typedef struct {
    const HlProposal *p;
    HlLoopNest *nest;
    const HlNestPart *loop; /* the one that the proposal is for */
} HlNestEditor;

/* The nest begins `levels` loops further out. False if there is none that is understood, or the
 * loop is not an innermost one of the user's. */
bool hl_nest_editor_init(HlNestEditor *editor, const HlProposal *p, unsigned levels);

/* The same for any loop, and also where the nest calls functions of the user's. */
bool hl_nest_editor_init_at_any_depth(HlNestEditor *editor, const HlProposal *p, unsigned levels);
void hl_nest_editor_clear(HlNestEditor *editor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlNestEditor, hl_nest_editor_clear)

/* In advice: whether a call, a branch or the like would keep the loop slow, whatever its order. */
bool hl_proposal_has_other_obstacle(const HlProposal *p);

/* Whether the loop has a dependence at a constant distance. Others stop the compiler in any order.
 */
static inline bool hl_proposal_has_distance(const HlProposal *p)
{
    return HL_SOURCE_FACT(p->e, ANTI_DEPENDENCE) || HL_SOURCE_FACT(p->e, OUTPUT_DEPENDENCE) ||
           HL_SOURCE_FACT(p->e, RECURRENCE);
}

/* In advice: whether the flags come first. */
static inline bool hl_proposal_needs_optimizer(const HlProposal *p)
{
    return !p->for_trial && hl_proposal_is_for(p, HL_CAUSE_NOT_ENABLED);
}

const char *hl_nest_editor_spell(const HlNestEditor *editor, const HlNestAccess *access);

static inline const char *hl_part_counter(const HlNestPart *loop)
{
    return loop->header.counter->name;
}

/* Whether evaluating it where the source does not could crash. */
bool hl_node_may_fault(const HlNode *node);

/* Adds a fix with its conditions and edits. NULL, having added nothing, if the schedule is NULL or
 * not legal, or changes rounding without `may_round`. One that cannot be written is only advised.
 */
HlFix *hl_propose_schedule(const HlNestEditor *editor, const HlSchedule *schedule, bool may_round,
                           const char *id, unsigned breadth, const char *words);

/* interchange.c: makes `loop` the innermost around `body`, and around any other innermost loop of
 * the nest that gains too if `with_others` is set. NULL if that gains nothing or cannot be written.
 */
HlSchedule *hl_schedule_innermost(HlLoopNest *nest, const HlNestPart *body, const HlNestPart *loop,
                                  bool with_others);

/* unroll_and_jam.c: jams the loop around that of `body`. False if it has nothing to reuse. */
bool hl_schedule_reuse(HlLoopNest *nest, HlSchedule *schedule, const HlNestPart *body);

/* What a loop may show when the loops around it are in the wrong order. */
#define HL_NEST_CAUSES                                                          \
    (HL_CAUSES(NONE) | HL_CAUSES(FP_REDUCTION) | HL_CAUSES(STRIDED_ACCESS) |    \
     HL_CAUSES(RECURRENCE) | HL_CAUSES(INDIRECT_ACCESS) | HL_CAUSES(ALIASING) | \
     HL_CAUSES(COST_MODEL) | HL_CAUSES(NOT_ENABLED) | HL_CAUSES(OVERLAP_AT_RUN_TIME))

/* And when its statements depend on each other. */
#define HL_DEPENDENCE_CAUSES \
    (HL_CAUSES(RECURRENCE) | HL_CAUSES(ALIASING) | HL_CAUSES(OVERLAP_AT_RUN_TIME))
