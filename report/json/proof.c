#include "report/json/document.h"

#include "report/common/words.h"

void hl_json_split(HlJson *json, const char *key, const char *text, const char *separator)
{
    g_auto(GStrv) items = g_strsplit(text ?: "", separator, -1);
    HL_JSON_ARRAY (json, key)
        for (char **item = items; *item; item++)
            hl_json_string(json, NULL, *item);
}

void hl_json_measurements(HlJson *json, const HlTiming *timing, const HlComparison *comparison)
{
    hl_json_string(json, "speed", hl_speed_names[timing->speed]);
    hl_json_string(json, "clock", timing->speed ? hl_clock_names[timing->clock] : NULL);
    hl_json_positive(json, "rounds", timing->rounds);
    hl_json_split(json, "compared", comparison->compared, "\n");
    hl_json_count(json, "masked", comparison->masked);
    hl_json_string(json, "difference", comparison->difference);
    hl_json_measure(json, "largest_difference", comparison->largest);
    hl_json_bool(json, "checked", comparison->checked);
}

static void put_details(HlJson *json, const HlProof *proof)
{
    hl_json_string(json, "verdict", hl_verdict_names[proof->verdict]);
    hl_json_string(json, "summary", hl_proof_outcome(proof));
    hl_json_string(json, "patch_text", proof->binary_patch ? proof->patch : NULL);
    hl_json_measurements(json, &proof->timing, &proof->comparison);
}

static void put_proof(HlJson *json, const HlHint *hint)
{
    const HlProof *proof = &hint->proof;
    const HlComparison *comparison = &proof->comparison;
    const HlTiming *timing = &proof->timing;
    hl_json_bool(json, "vectorized", proof->vectorized);
    hl_json_split(json, "flags", hint->flags, " ");
    hl_json_string(json, "patch", proof->binary_patch ?: proof->patch);
    hl_json_measure(json, "speedup", timing->speedup);
    hl_json_measure(json, "speedup_min", timing->low);
    hl_json_measure(json, "speedup_max", timing->high);
    if (comparison->output == HL_OUTPUT_UNKNOWN || comparison->output >= HL_OUTPUT_VARIES)
        hl_json_null(json, "same_output");
    else
        hl_json_bool(json, "same_output", comparison->output == HL_OUTPUT_SAME);
    hl_json_string(json, "output", hl_output_names[comparison->output]);
    hl_json_bool(json, "recommended", proof->recommended);
    hl_json_split(json, "gained", proof->gained, "\n");
    hl_json_split(json, "lost", proof->lost, "\n");
    hl_json_string(json, "note", proof->note);
    if (!proof->brief)
        put_details(json, proof);
}

static void put_hints(HlJson *json, const char *key, const GArray *hints)
{
    HL_JSON_ROWS_IN (json, key, const HlHint, hint, hints) {
        hl_json_string(json, "id", hint->id);
        hl_json_string(json, "text", hint->text);
        hl_json_string(json, "safety", hl_safety_name(hint->safety));
        HL_JSON_OBJECT_IF (json, "gain", hint->gain.high) {
            hl_json_real(json, "low", hint->gain.low);
            hl_json_real(json, "high", hint->gain.high);
        }
        HL_JSON_OBJECT_IF (json, "proof", hint->tried)
            put_proof(json, hint);
    }
}

void hl_json_hints(HlJson *json, const HlLoop *loop)
{
    put_hints(json, "hints", hl_loop_hints(loop));
    if (loop->trials.tried->len || loop->trials.untried) {
        put_hints(json, "trials", loop->trials.tried);
        hl_json_string(json, "untried", loop->trials.untried);
    }
}
