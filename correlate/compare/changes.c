#include "correlate/compare/changes.h"

const char *hl_change_kind_name(HlChangeKind kind)
{
    static const char *const names[] = {
        "must-vectorize",  "stopped-vectorizing", "narrower-vectors",    "no-longer-inlined",
        "new-missed-loop", "changed-cause",       "started-vectorizing",
    };
    return names[kind];
}
