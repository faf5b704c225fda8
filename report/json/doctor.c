/* The JSON of `doctor`. Its fields are a contract: add to them, and rename none. */
#include "report/json/document.h"

static void put_check(HlJson *json, const HlCheck *check)
{
    hl_json_object(json, NULL);
    hl_json_string(json, "module", check->image ? check->image->name : NULL);
    hl_json_string(json, "check", check->link);
    hl_json_bool(json, "ok", !check->failed);
    hl_json_string(json, "finding", check->finding);
    hl_json_string(json, "code", check->failed ? hl_problem_code_name(check->code) : NULL);
    hl_json_strings(json, "tried", check->tried);
    hl_json_string(json, "fix", check->remedy);
    hl_json_end_object(json);
}

void hl_write_doctor_json(const HlAnalysis *analysis, const HlCheck *machine, HlProblems *problems,
                          GString *out)
{
    g_autoptr(HlJson) json = hl_json_new(out);
    hl_json_object(json, NULL);
    hl_json_count(json, "schema", 1);
    hl_json_profile(json, analysis ? analysis->profile : NULL);
    hl_json_array(json, "checks");
    put_check(json, machine);
    for (guint i = 0; analysis && i < analysis->checks->len; i++)
        put_check(json, analysis->checks->pdata[i]);
    hl_json_end_array(json);
    hl_json_problems(json, problems);
    hl_json_end_object(json);
}
