/* How `hotloop record` marks the call chains that it unwinds when it is not asked for whole stacks.
 */
#pragma once

enum {
    HL_NEAREST_CALLERS_MARK = 0x686c6e63, /* in their event's config2 */
    HL_CHAIN_CUT = 1,                     /* follows the last address, unless that has no caller */
};
