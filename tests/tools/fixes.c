/* fixes [--first] BINARY: as JSON, every fix that `try` could make for each loop, without trying
 * any. With --first, each loop's first hint, with its edits, unless it is left to the user. */
#include <stdio.h>

#include "correlate/advice/catalogue.h"
#include "correlate/advice/diagnosis.h"
#include "correlate/analyze.h"
#include "correlate/input/inputs.h"
#include "report/common/json.h"

static void put_fix(HlJson *json, const HlLoop *loop, const HlFix *fix)
{
    hl_json_object(json, NULL);
    hl_json_string(json, "function", loop->function);
    hl_json_string(json, "inlined_into", loop->inlined_into);
    hl_json_string(json, "file", loop->site.file->name);
    hl_json_count(json, "line", loop->site.line);
    hl_json_bool(json, "gains_alone", fix->gains_alone);
    hl_json_bool(json, "stays_scalar", fix->stays_scalar);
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
    const bool first = argc == 3 && g_str_equal(argv[1], "--first");
    if (argc != 2 + first)
        return 2;
    g_autoptr(HlProblems) problems = hl_problems_new();
    g_autoptr(HlInputs) inputs =
        hl_inputs_read((const char *[]){argv[argc - 1], NULL}, NULL, problems);
    g_autofree char *root = g_get_current_dir();
    HlResolver *resolver = hl_resolver_new((const char *[]){root, NULL}, (const char *[]){NULL});
    g_autoptr(HlAnalysis) analysis = hl_analyze(inputs, resolver, HL_ALL_LOOPS, problems);
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(HlJson) json = hl_json_new(out);
    hl_json_array(json, NULL);
    HL_EACH (HlLoop, loop, analysis->loops) {
        const char *why;
        g_autoptr(GPtrArray) fixes = hl_fixes_to_try(loop, analysis, &why);
        g_autoptr(GPtrArray) advised =
            first ? hl_advised_trials(loop, analysis, fixes) : g_ptr_array_ref(fixes);
        HL_EACH (const HlFix, fix, advised)
            if (!first ||
                (!fix_at &&
                 g_str_equal(fix->id, g_array_index(loop->diagnosis.hints, HlHint, 0).id)))
                put_fix(json, loop, fix);
    }
    hl_json_end_array(json);
    return fputs(out->str, stdout) < 0;
}
