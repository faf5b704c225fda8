/* The writers that only `diff` has. Each shows `view->changes`. */
#pragma once

#include "correlate/compare/changes.h"
#include "report/common/view.h"

bool hl_write_text_diff(const HlAnalysis *analysis, const HlView *view, GString *out,
                        GError **error);
bool hl_write_json_diff(const HlAnalysis *analysis, const HlView *view, GString *out,
                        GError **error);

/* The members "share", "regression" and "accepted". */
void hl_json_change_weight(HlJson *json, const HlChange *change);
