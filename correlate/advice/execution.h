/* Which parts of a loop's body the run went through, as far as its samples show. */
#pragma once

#include "correlate/advice/evidence.h"
#include "correlate/model/blocker.h"

/* Of the code of a machine fact or, if that is NULL, of a line. A place that is zero stands for the
 * whole loop. */
HlExecution hl_execution_of(const HlEvidence *e, const HlMachineFact *fact, HlSite site);
