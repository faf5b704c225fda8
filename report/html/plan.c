/* What `tune` found, as script/plan.d.ts describes it. */
#include "report/common/plan_words.h"
#include "report/html/data.h"

static void put_duration(HlJson *json, const char *key, double seconds)
{
    HL_JSON_OBJECT (json, key) {
        hl_json_real(json, "seconds", seconds);
        hl_json_string(json, "words", hl_plan_seconds(seconds));
    }
}

static void put_times(HlJson *json, double before, double after)
{
    HL_JSON_OBJECT_IF (json, "times", before > 0) {
        put_duration(json, "before", before);
        put_duration(json, "after", after);
    }
}

/* What is in the parentheses after its words. */
static const char *conditions_of(const HlHint *hint)
{
    const char *opening = hl_intern_printf("%s (", hint->words ?: hint->text);
    if (!g_str_has_prefix(hint->text, opening) || !g_str_has_suffix(hint->text, ")"))
        return NULL;
    return hl_intern_len(hint->text + strlen(opening), strlen(hint->text) - strlen(opening) - 1);
}

static void put_steps(HlJson *json, const char *key, const GArray *steps)
{
    HL_JSON_ROWS_IN (json, key, const HlPlanStep, step, steps) {
        hl_json_site(json, step->site);
        hl_json_string(json, "function", hl_html_function_name(step->function));
        hl_json_string(json, "text", step->hint.text);
        hl_json_string(json, "words", step->hint.words ?: step->hint.text);
        hl_json_string(json, "conditions", conditions_of(&step->hint));
        hl_json_string(json, "safety", hl_safety_name(step->hint.safety));
        put_times(json, step->before, step->after);
        hl_json_string(json, "note", step->note);
    }
}

static void put_result(HlJson *json, const HlAnalysis *analysis)
{
    const HlTuning *tuning = analysis->tuning;
    const HlTiming *timing = &tuning->timing;
    const HlPlanResult result = hl_plan_result(analysis);
    hl_json_string(json, "claim", result.claim);
    hl_json_string(json, "basis", result.basis);
    hl_json_string(json, "results", result.results);
    /* A time that the program prints may be of a part of the run, and in any unit. */
    const bool in_seconds = result.basis && timing->clock != HL_CLOCK_PRINTED;
    put_times(json, in_seconds ? tuning->seconds : 0, tuning->seconds / (timing->speedup ?: 1));
}

static void put_plan(HlJson *json, const HlAnalysis *analysis)
{
    const HlTuning *tuning = analysis->tuning;
    put_result(json, analysis);
    put_steps(json, "steps", tuning->steps);
    hl_html_put_patch(json, hl_plan_patch_file(tuning, tuning->patch),
                      hl_plan_patch_file(tuning, tuning->binary_patch));
    HL_JSON_ARRAY (json, "flags")
        HL_EACH_IN (const HlPlanFlags, entry, tuning->flags)
            hl_json_string(json, NULL, hl_plan_flags_words(entry));
    hl_json_strings(json, "promises", tuning->promises);
    HL_JSON_ROWS_IN (json, "offers", const HlOffer, offer, tuning->offers) {
        hl_json_string(json, "title", hl_plan_offer_words(offer));
        put_steps(json, "steps", offer->steps);
    }
    put_steps(json, "dropped", tuning->dropped);
    g_autoptr(GPtrArray) unfixed = hl_plan_unfixed(analysis);
    hl_json_strings(json, "unfixed", unfixed);
    hl_json_string(json, "note", tuning->note);
}

void hl_html_add_plan(HlHtmlData *data)
{
    HL_JSON_OBJECT_IF (data->json, "plan", data->analysis->tuning && !data->view->changes)
        put_plan(data->json, data->analysis);
}
