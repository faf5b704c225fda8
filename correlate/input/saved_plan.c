#include "correlate/input/saved.h"
#include "correlate/model/plan.h"

static const HlFile *file_of(const HlAnalysis *analysis, yajl_val row)
{
    const HlPlace place = {.file = hl_saved_text(row, "file")};
    return (place.file ? hl_site(analysis->sources, &place).file : NULL) ?: &hl_unknown_file;
}

static void read_steps(const HlAnalysis *analysis, yajl_val object, const char *key, GArray *steps)
{
    HL_EACH_SAVED (row, object, key) {
        const HlPlanStep step = {{file_of(analysis, row), hl_saved_small(row, "line"), 0},
                                 hl_saved_text(row, "function"),
                                 {.id = hl_saved_text(row, "id"),
                                  .text = hl_saved_text(row, "text") ?: "",
                                  .words = hl_saved_text(row, "words"),
                                  .flags = hl_saved_joined(row, "flags", " "),
                                  .safety = hl_saved_safety(row)},
                                 hl_saved_number(row, "seconds_before"),
                                 hl_saved_number(row, "seconds_after"),
                                 hl_saved_text(row, "note")};
        g_array_append_val(steps, step);
    }
}

static void read_plan(const HlAnalysis *analysis, yajl_val plan, HlTuning *tuning)
{
    read_steps(analysis, plan, "steps", tuning->steps);
    HL_EACH_SAVED (row, plan, "flags") {
        const HlPlanFlags entry = {file_of(analysis, row), hl_saved_joined(row, "flags", " "),
                                   hl_saved_text(row, "how") ?: ""};
        g_array_append_val(tuning->flags, entry);
    }
    HL_EACH_SAVED (item, plan, "promises")
        g_ptr_array_add(tuning->promises, (void *)hl_intern(YAJL_GET_STRING(item) ?: ""));
    const char *readable = hl_saved_text(plan, "patch_text"), *patch = hl_saved_text(plan, "patch");
    tuning->patch = readable ?: patch;
    tuning->binary_patch = readable ? patch : NULL;
    tuning->timing = hl_saved_timing(plan);
    tuning->comparison = hl_saved_comparison(plan);
}

HlTuning *hl_saved_tuning(const HlAnalysis *analysis, yajl_val document)
{
    yajl_val search = hl_saved_get(document, "tuning", yajl_t_object);
    if (!search)
        return NULL;
    HlTuning *tuning = hl_tuning_new();
    read_plan(analysis, hl_saved_get(document, "plan", yajl_t_object), tuning);
    tuning->seconds = hl_saved_number(search, "seconds");
    tuning->runs = hl_saved_small(search, "runs");
    tuning->note = hl_saved_text(search, "note");
    read_steps(analysis, search, "dropped", tuning->dropped);
    HL_EACH_SAVED (row, search, "offers") {
        HlAllowance allowance = HL_ALLOW_ALL;
        hl_allowance_parse(hl_saved_joined(row, "allow", ","), &allowance);
        read_steps(analysis, row, "steps",
                   hl_tuning_add_offer(tuning, allowance, hl_saved_number(row, "speedup")));
    }
    return tuning;
}
