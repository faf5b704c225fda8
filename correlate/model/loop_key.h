/* What makes a loop the same one in another build or report. */
#pragma once

#include "correlate/model/loop.h"

/* A member that is left zero plays no part. */
typedef struct {
    const void *file; /* an HlFile or an interned path, whichever both sides share */
    uint32_t line;
    const char *function;
    uint32_t text; /* a hash of its tokens */
    bool is_copy;  /* it stands for the one copy that `inlined_into` holds, and not for all */
    const char *inlined_into;
} HlLoopKey;

/* Equal keys give the same pointer. */
void *hl_loop_key(HlLoopKey key);

/* That of one copy, among analyses of the same sources. */
void *hl_loop_copy_key(const HlLoop *loop);
