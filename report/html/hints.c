/* A loop's hints, and what came of trying them. */
#include "report/common/words.h"
#include "report/html/data.h"

static void put_hints(HlJson *json, const char *key, const GArray *hints)
{
    HL_JSON_ROWS_IN (json, key, const HlHint, hint, hints) {
        hl_json_string(json, "text", hint->text);
        hl_json_bool(json, "leaves", g_str_equal(hint->id, "leave"));
        hl_json_string(json, "safety", hl_safety_name(hint->safety));
        hl_json_string(json, "outcome", hint->tried ? hl_proof_outcome(&hint->proof) : NULL);
        hl_json_bool(json, "recommended", hint->proof.recommended);
        hl_json_bool(json, "proven", hint->proof.verdict == HL_VERDICT_PROVEN);
        hl_json_bool(json, "refuted", hint->proof.verdict == HL_VERDICT_REFUTED);
        hl_json_bool(json, "outranks", hl_hint_outranks_vectorizing(hint));
        hl_json_string(json, "patch", hint->tried ? hint->proof.patch : NULL);
    }
}

void hl_html_add_hints(HlJson *json, const HlLoop *loop)
{
    put_hints(json, "hints", hl_loop_hints(loop));
    put_hints(json, "trials", loop->trials.tried);
}
