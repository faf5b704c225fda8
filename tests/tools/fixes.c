/* fixes BINARY: every fix that `try` could make for each loop, as JSON, without trying any. */
#include <stdio.h>

#include "correlate/advice/catalogue.h"
#include "correlate/analyze.h"
#include "correlate/input/inputs.h"
#include "report/common/json.h"

static void put_fix(HlJson *json, const HlLoop *loop, const HlFix *fix)
{
    hl_json_object(json, NULL);
    hl_json_string(json, "function", loop->function);
    hl_json_string(json, "id", fix->id);
    hl_json_string(json, "text", hl_fix_hint(fix).text);
    hl_json_string(json, "safety", hl_safety_name(fix->safety));
    hl_json_string(json, "patch", hl_edits_patch(fix->edits, NULL));
    hl_json_array(json, "flags");
    HL_EACH (const char, flag, fix->flags)
        hl_json_string(json, NULL, flag);
    hl_json_end_array(json);
    hl_json_end_object(json);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    g_autoptr(HlProblems) problems = hl_problems_new();
    g_autoptr(HlInputs) inputs = hl_inputs_read((const char *[]){argv[1], NULL}, NULL, problems);
    g_autofree char *root = g_get_current_dir();
    HlResolver *resolver = hl_resolver_new((const char *[]){root, NULL}, (const char *[]){NULL});
    g_autoptr(HlAnalysis) analysis = hl_analyze(inputs, resolver, HL_ALL_LOOPS, problems);
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(HlJson) json = hl_json_new(out);
    hl_json_array(json, NULL);
    HL_EACH (HlLoop, loop, analysis->loops) {
        const char *why;
        g_autoptr(GPtrArray) fixes = hl_fixes_to_try(loop, analysis, &why);
        HL_EACH (const HlFix, fix, fixes)
            put_fix(json, loop, fix);
    }
    hl_json_end_array(json);
    return fputs(out->str, stdout) < 0;
}
