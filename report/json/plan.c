#include "report/json/document.h"

static void put_steps(HlJson *json, const char *key, const GArray *steps)
{
    HL_JSON_ROWS_IN (json, key, const HlPlanStep, step, steps) {
        hl_json_site(json, step->site);
        hl_json_string(json, "function", step->function);
        hl_json_string(json, "id", step->hint.id);
        hl_json_string(json, "text", step->hint.text);
        hl_json_string(json, "words", step->hint.words);
        hl_json_string(json, "safety", hl_safety_name(step->hint.safety));
        hl_json_split(json, "flags", step->hint.flags, " ");
        hl_json_measure(json, "seconds_before", step->before);
        hl_json_measure(json, "seconds_after", step->after);
        hl_json_string(json, "note", step->note);
    }
}

static void put_plan(HlJson *json, const HlTuning *tuning)
{
    hl_json_string(json, "patch", tuning->binary_patch ?: tuning->patch);
    HL_JSON_ROWS_IN (json, "flags", const HlPlanFlags, entry, tuning->flags) {
        hl_json_string(json, "file", entry->file->name);
        hl_json_split(json, "flags", entry->flags, " ");
        hl_json_string(json, "how", entry->how);
    }
    hl_json_strings(json, "promises", tuning->promises);
    put_steps(json, "steps", tuning->steps);
    hl_json_measure(json, "speedup", tuning->timing.speedup);
    hl_json_measure(json, "speedup_min", tuning->timing.low);
    hl_json_measure(json, "speedup_max", tuning->timing.high);
    hl_json_string(json, "output", hl_output_names[tuning->comparison.output]);
    hl_json_string(json, "patch_text", tuning->binary_patch ? tuning->patch : NULL);
    hl_json_measurements(json, &tuning->timing, &tuning->comparison);
}

void hl_json_tuning(HlJson *json, const HlTuning *tuning)
{
    HL_JSON_OBJECT_IF (json, "plan", tuning && tuning->steps->len)
        put_plan(json, tuning);
    if (!tuning)
        return;
    hl_json_object(json, "tuning");
    hl_json_measure(json, "seconds", tuning->seconds);
    hl_json_count(json, "runs", tuning->runs);
    HL_JSON_ROWS_IN (json, "offers", const HlOffer, offer, tuning->offers) {
        hl_json_split(json, "allow", hl_allowance_name(offer->allowance), ",");
        hl_json_measure(json, "speedup", offer->speedup);
        put_steps(json, "steps", offer->steps);
    }
    put_steps(json, "dropped", tuning->dropped);
    hl_json_string(json, "note", tuning->note);
    hl_json_end_object(json);
}
