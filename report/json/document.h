/* The JSON document and its parts. */
#pragma once

#include "correlate/compare/changes.h"
#include "correlate/model/loop.h"
#include "correlate/model/plan.h"
#include "correlate/profile/profile.h"
#include "correlate/views/doctor.h"
#include "report/common/json.h"
#include "report/common/view.h"

/* The JSON documents, and the parts that they share. */

HlWriter hl_write_json_report, hl_write_json_diff;

/* Each member is null for a profile that cannot support its view. */
HlJsonMember hl_add_tree_json, hl_add_functions_json, hl_add_threads_json, hl_add_timeline_json;

/* `analysis` is NULL where no input was usable. `machine` is the check of sampling. */
void hl_write_doctor_json(const HlAnalysis *analysis, const HlCheck *machine, HlProblems *problems,
                          GString *out);

/* The members "share", "regression" and "accepted". */
void hl_json_change_weight(HlJson *json, const HlChange *change);

/* The members "file" and "line", null where they are not known. */
void hl_json_site(HlJson *json, HlSite site);

/* The member "profile". */
void hl_json_profile(HlJson *json, const HlProfile *profile);

/* The members "function", "compiler", "kind", "topic" and "message". */
void hl_json_remark_words(HlJson *json, const HlRemark *remark);

/* The members "call_sites" and "user_call". */
void hl_json_calls(HlJson *json, const HlLoop *loop);

/* A row of "loops", or null, as the member `key`. */
void hl_json_loop(HlJson *json, const char *key, const HlAnalysis *analysis, const HlLoop *loop,
                  const char *identity);

/* The member "problems". */
void hl_json_problems(HlJson *json, HlProblems *problems);

/* Adds a loop's `hints` to the open object and, if it was tried, `trials` and `untried`. */
void hl_json_measurement(HlJson *json, const HlLoop *loop);
void hl_json_hints(HlJson *json, const HlLoop *loop);

/* The members for a timing and a comparison, as a proof and a plan have them. */
void hl_json_measurements(HlJson *json, const HlTiming *timing, const HlComparison *comparison);

/* An array of the items in a text, which may be NULL. */
void hl_json_split(HlJson *json, const char *key, const char *text, const char *separator);

/* The member "plan" and, unless `tuning` is NULL, "tuning". */
void hl_json_tuning(HlJson *json, const HlTuning *tuning);
