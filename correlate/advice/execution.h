/* Which parts of a loop's body the run went through, as far as its samples show. */
#pragma once

#include "correlate/advice/evidence.h"
#include "correlate/model/blocker.h"
#include "correlate/source/parse/tree.h"

/* Of the code of a machine fact or, if that is NULL, of a line. A place that is zero stands for the
 * whole loop. */
HlExecution hl_execution_of(const HlEvidence *e, const HlMachineFact *fact, HlSite site);

/* Whether every iteration goes through the block. */
bool hl_execution_is_unconditional(const HlCodeLoop *loop, const HlBlock *block);

/* Where most of the body's work lies behind a branch that the run hardly ever took; else zero. */
HlSite hl_execution_unused_work(const HlEvidence *e);

/* Whether most of the body's work lies behind a branch that fewer than half the iterations take. */
bool hl_execution_is_selective(const HlEvidence *e);

/* Whether a blocker is a call that only some iterations make, and that takes next to no time. */
bool hl_execution_is_side_call(const HlEvidence *e, const HlBlocker *blocker);

/* The part of the loop's own time that is on the lines of a node of its body. */
double hl_execution_share(const HlEvidence *e, const HlNode *node);

/* Whether a line, with the next that its samples may slip to, has a fair part of the loop's time.
 */
bool hl_execution_is_near(const HlEvidence *e, uint32_t line);
