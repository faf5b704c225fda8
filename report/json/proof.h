#pragma once

#include "correlate/model/loop.h"
#include "report/common/json.h"

/* Adds a loop's `hints` to the open object and, if it was tried, `trials` and `untried`. */
void hl_json_hints(HlJson *json, const HlLoop *loop);
