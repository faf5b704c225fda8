/* The JSON of `diff`. Its fields are a contract: add to them, and rename none. */
#include <math.h>

#include "correlate/input/run_facts.h"
#include "report/json/document.h"

static void put_side(HlJson *json, const char *key, const HlSide *side)
{
    hl_json_object(json, key);
    hl_json_string(json, "input", side->name);
    hl_json_string(json, "build", hl_analysis_build(side->full));
    hl_json_end_object(json);
}

void hl_json_change_weight(HlJson *json, const HlChange *change)
{
    hl_json_real(json, "share", change->share < 0 ? NAN : change->share);
    hl_json_bool(json, "regression", change->regression);
    hl_json_bool(json, "accepted", change->accepted);
}

static void put_change(HlJson *json, const HlChanges *changes, const HlChange *change)
{
    hl_json_string(json, "kind", hl_change_kind_name(change->kind));
    hl_json_string(json, "id", change->identity);
    hl_json_site(json, change->site);
    hl_json_positive(json, "end_line", change->end_line);
    hl_json_string(json, "function", change->function);
    hl_json_string(json, "callee", change->callee);
    hl_json_string(json, "cause",
                   change->after ? hl_cause_name(change->after->diagnosis.cause) : NULL);
    hl_json_string(json, "message", change->headline);
    hl_json_string(json, "reason",
                   change->reason
                       ?: change->after ? change->after->diagnosis.why
                                        : NULL);
    hl_json_change_weight(json, change);
    hl_json_loop(json, "old", changes->before, change->before, change->identity);
    hl_json_loop(json, "new", changes->after, change->after, change->identity);
}

bool hl_write_json_diff(const HlAnalysis *analysis, const HlView *view, GString *out,
                        GError **error G_GNUC_UNUSED)
{
    const HlChanges *changes = view->changes;
    g_autoptr(HlJson) json = hl_json_new(out);
    hl_json_object(json, NULL);
    hl_json_count(json, "schema", 1);
    put_side(json, "old", changes->old_side);
    put_side(json, "new", changes->new_side);
    hl_json_string(json, "profiled", changes->profiled);
    hl_json_count(json, "compared", changes->compared);
    HL_JSON_ROWS (json, "changes", const HlChange, change, changes->list)
        put_change(json, changes, change);
    hl_json_object(json, "left_out");
    hl_json_count(json, "cold", changes->cold);
    hl_json_count(json, "untouched", changes->untouched);
    hl_json_count(json, "regressions", changes->regressions_left_out);
    hl_json_end_object(json);
    hl_json_problems(json, analysis->problems);
    hl_json_end_object(json);
    return true;
}
