/* The `threads` and `timeline` views, as text and as a member of the JSON report. */
#pragma once

#include "correlate/profile/profile.h"
#include "report/common/view.h"

bool hl_write_threads(const HlAnalysis *analysis, const HlView *view, GString *out, GError **error);
bool hl_write_timeline(const HlAnalysis *analysis, const HlView *view, GString *out,
                       GError **error);

/* The member is null for a profile that cannot support the view. */
void hl_add_threads_json(HlJson *json, const HlAnalysis *analysis, const HlView *view);
void hl_add_timeline_json(HlJson *json, const HlAnalysis *analysis, const HlView *view);

/* Seconds into the run at which a bucket starts. */
static inline double hl_bucket_time(const HlProfile *profile, uint32_t bucket)
{
    return ((double)profile->from + (double)profile->step * bucket) / 1e9;
}
