/* JSON that is read whole, within limits. */
#pragma once

#include <yajl/yajl_tree.h>

#include "ccff/base/input.h"

/* The caller frees it with yajl_tree_free. `what` names it for messages, as "saved report". */
yajl_val hl_json_tree_read(HlInput *input, const char *what, GError **error);

/* Whether the start of a text is an object with one of `keys`, which end with NULL. */
bool hl_json_head_has(const char *head, size_t size, const char *const *keys);
