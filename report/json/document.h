/* The parts of the JSON report that other documents have too. */
#pragma once

#include "correlate/profile/profile.h"
#include "report/common/view.h"

/* The members "file" and "line", null where they are not known. */
void hl_json_site(HlJson *json, HlSite site);

/* The member "profile". */
void hl_json_profile(HlJson *json, const HlProfile *profile);

/* The members "function", "compiler", "kind", "topic" and "message". */
void hl_json_remark_words(HlJson *json, const HlRemark *remark);

/* A row of "loops", as the member `key`. */
void hl_json_loop(HlJson *json, const char *key, const HlAnalysis *analysis, const HlLoop *loop,
                  const char *identity);

/* The member "problems". */
void hl_json_problems(HlJson *json, HlProblems *problems);
