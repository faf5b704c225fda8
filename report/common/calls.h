/* The `tree` and `functions` views. */
#pragma once

#include "report/common/view.h"

bool hl_write_tree(const HlAnalysis *analysis, const HlView *view, GString *out, GError **error);
bool hl_write_functions(const HlAnalysis *analysis, const HlView *view, GString *out,
                        GError **error);

void hl_add_tree_json(HlJson *json, const HlAnalysis *analysis, const HlView *view);
void hl_add_functions_json(HlJson *json, const HlAnalysis *analysis, const HlView *view);
