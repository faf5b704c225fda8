/* What was worked out from recent texts, as compilers say the same things again and again. It
 * forgets all once it holds a few MiB. */
#pragma once

#include "ccff/base/base.h"

typedef struct HlMemo HlMemo;

HlMemo *hl_memo_new(size_t value_size);
void hl_memo_free(HlMemo *memo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlMemo, hl_memo_free)

/* The value for a text, valid until the next call. A new one is zeroed, for the caller to fill. */
void *hl_memo_at(HlMemo *memo, const char *text, size_t length);
