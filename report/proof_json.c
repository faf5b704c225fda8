#include "report/proof_json.h"

static void put_list(HlJson *json, const char *key, const char *text, const char *separator)
{
    g_auto(GStrv) items = g_strsplit(text ?: "", separator, -1);
    hl_json_array(json, key);
    for (char **item = items; *item; item++)
        hl_json_string(json, NULL, *item);
    hl_json_end_array(json);
}

static void put_proof(HlJson *json, const HlProof *proof)
{
    static const char *const outputs[] = {NULL, "same", "rounded", "different", "varies"};
    hl_json_object(json, "proof");
    hl_json_bool(json, "vectorized", proof->vectorized);
    put_list(json, "flags", proof->flags, " ");
    hl_json_string(json, "patch", proof->patch);
    hl_json_measure(json, "speedup", proof->speedup);
    hl_json_measure(json, "speedup_min", proof->slowest);
    hl_json_measure(json, "speedup_max", proof->fastest);
    if (proof->output == HL_OUTPUT_UNKNOWN || proof->output == HL_OUTPUT_VARIES)
        hl_json_null(json, "same_output");
    else
        hl_json_bool(json, "same_output", proof->output == HL_OUTPUT_SAME);
    hl_json_string(json, "output", outputs[proof->output]);
    hl_json_bool(json, "recommended", proof->recommended);
    put_list(json, "gained", proof->gained, "\n");
    put_list(json, "lost", proof->lost, "\n");
    hl_json_string(json, "note", proof->note);
    hl_json_end_object(json);
}

static void put_hints(HlJson *json, const char *key, const GArray *hints)
{
    hl_json_array(json, key);
    for (guint i = 0; i < hints->len; i++) {
        const HlHint *hint = &g_array_index(hints, HlHint, i);
        hl_json_object(json, NULL);
        hl_json_string(json, "id", hint->id);
        hl_json_string(json, "text", hint->text);
        hl_json_string(json, "safety", hl_safety_name(hint->safety));
        if (hint->tried)
            put_proof(json, &hint->proof);
        else
            hl_json_null(json, "proof");
        hl_json_end_object(json);
    }
    hl_json_end_array(json);
}

void hl_json_hints(HlJson *json, const HlLoop *loop)
{
    put_hints(json, "hints", loop->hints);
    if (loop->trials->len || loop->untried) {
        put_hints(json, "trials", loop->trials);
        hl_json_string(json, "untried", loop->untried);
    }
}
