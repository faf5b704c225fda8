/* The parts of the JSON report that other documents have too. */
#pragma once

#include "report/view.h"

/* The member "file". */
void hl_json_file(HlJson *json, const HlFile *file);

/* A row of "loops", as the member `key`. */
void hl_json_loop(HlJson *json, const char *key, const HlAnalysis *analysis, const HlLoop *loop,
                  const char *identity);

/* The member "problems". */
void hl_json_problems(HlJson *json, HlProblems *problems);
