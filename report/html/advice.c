/* What is concluded about a loop: its blockers, its limit, and the fixes with their gains. */
#include "report/common/limit_words.h"
#include "report/common/words.h"
#include "report/html/data.h"

enum {
    MOST_WORDS = 12 /* remarks with a loop */
};

static void put_words(HlJson *json, const HlLoop *loop)
{
    g_autoptr(GPtrArray) notes = hl_loop_telling_notes(loop);
    g_autoptr(GHashTable) said = g_hash_table_new(NULL, NULL);
    HL_JSON_ARRAY (json, "words")
        HL_EACH (const HlNote, note, notes)
            if (g_hash_table_size(said) < MOST_WORDS &&
                g_hash_table_add(said, (void *)note->remark->message))
                HL_JSON_OBJECT (json, NULL) {
                    hl_json_string(json, "compiler", hl_compiler_name(note->remark->compiler));
                    hl_json_string(json, "message", hl_html_message(note->remark));
                }
}

/* `hint` may be NULL. */
static void put_gain(HlJson *json, const HlHint *hint)
{
    const double timed = hint ? hint->proof.timing.speedup : 0;
    HL_JSON_OBJECT_IF (json, "gain", hint && (timed || hint->gain.high)) {
        hl_json_real(json, "low", timed ? hint->proof.timing.low ?: timed : hint->gain.low);
        hl_json_real(json, "high", timed ? hint->proof.timing.high ?: timed : hint->gain.high);
        hl_json_string(json, "words",
                       timed ? hl_intern_printf("measured at %.2f\u00d7", timed)
                             : hl_intern_printf("the program should run %s as fast",
                                                hl_gain_range(hint->gain)));
    }
}

/* The steps of a plan are timed only together, so each has its part of the saving. */
static HlHint best_fix(const HlAnalysis *analysis, const HlLoop *loop)
{
    const HlHint *best = hl_loop_proven_fix(loop);
    if (!best || !best->proof.timing.speedup)
        best = hl_loop_best_hint(loop);
    HlHint fix = best ? *best : (HlHint){0};
    const HlTuning *tuning = analysis->tuning;
    if (!tuning || tuning->steps->len < 2 || !fix.proof.recommended)
        return fix;
    fix.proof.timing = (HlTiming){0};
    HL_EACH_IN (const HlPlanStep, step, tuning->steps) {
        const double rest = tuning->seconds - (step->before - step->after);
        if (step->site.file == loop->site.file && step->site.line == loop->site.line && rest > 0)
            fix.proof.timing.speedup = tuning->seconds / rest;
    }
    return fix;
}

static void put_hints(HlJson *json, const char *key, const GArray *hints)
{
    HL_JSON_ROWS_IN (json, key, const HlHint, hint, hints) {
        hl_json_string(json, "text", hint->text);
        hl_json_bool(json, "leaves", g_str_equal(hint->id, "leave"));
        hl_json_string(json, "safety", hl_safety_name(hint->safety));
        put_gain(json, hl_hint_with_gain(hint) == hint->text ? NULL : hint);
        hl_json_string(json, "outcome", hint->tried ? hl_proof_outcome(&hint->proof) : NULL);
        hl_json_bool(json, "recommended", hint->proof.recommended);
        hl_json_bool(json, "proven", hint->proof.verdict == HL_VERDICT_PROVEN);
        hl_json_bool(json, "refuted", hint->proof.verdict == HL_VERDICT_REFUTED);
        hl_json_bool(json, "outranks", hl_hint_outranks_vectorizing(hint));
        hl_html_put_patch(json, hint->tried ? hint->proof.patch : NULL, hint->proof.binary_patch);
    }
}

static void put_mark(HlJson *json, const char *kind, HlSite site, const char *text)
{
    if (text)
        HL_JSON_OBJECT (json, NULL) {
            hl_json_string(json, "kind", kind);
            hl_json_site(json, site.file && site.line ? site : (HlSite){0});
            hl_json_string(json, "text", text);
        }
}

static void put_marks(HlJson *json, const HlLoop *loop)
{
    const HlDiagnosis *diagnosis = &loop->diagnosis;
    hl_json_array(json, "marks");
    put_mark(json, "cause", hl_loop_blamed_site(loop), diagnosis->why);
    HL_EACH_IN (const HlBlockerNote, blocker, diagnosis->blockers)
        if (blocker_at)
            put_mark(json, "blocker", blocker->site, blocker->text);
    if (!diagnosis->blockers->len) /* from a report of version 0.1 */
        put_mark(json, "blocker", (HlSite){0}, diagnosis->also);
    put_mark(json, "limit", loop->measurement.site, hl_loop_limit_words(loop));
    hl_json_end_array(json);
}

static void put_measurement(HlJson *json, const HlLoop *loop)
{
    const HlMeasurement *measurement = &loop->measurement;
    hl_json_string(json, "limit", hl_limit_names[measurement->limit]);
    hl_json_string(json, "limit_status", hl_limit_status(measurement->limit));
    HlLoop without_limit = *loop; /* a mark has that */
    without_limit.measurement.limit = HL_LIMIT_UNKNOWN;
    hl_json_string(json, "extent", hl_loop_measured_words(&without_limit));
    HL_JSON_ROWS_IN (json, "accesses", const HlAccess, access, measurement->accesses) {
        hl_json_site(json, access->site);
        hl_json_string(json, "words", hl_access_words(access));
        hl_json_bool(json, "writes", access->writes);
        hl_json_bool(json, "strided", access->has_stride && access->stride);
    }
}

void hl_html_add_advice(const HlHtmlData *data, const HlLoop *loop)
{
    HlJson *json = data->json;
    hl_json_string(json, "cause", hl_cause_name(loop->diagnosis.cause));
    put_marks(json, loop);
    put_measurement(json, loop);
    hl_json_strings(json, "evidence", loop->diagnosis.evidence);
    put_words(json, loop);
    hl_json_bool(json, "overruled",
                 loop->compiled.ran == HL_RAN_VECTOR && loop->verdict.says != HL_SAYS_VECTORIZED);
    const HlHint best = best_fix(data->analysis, loop);
    put_gain(json, &best);
    put_hints(json, "hints", hl_loop_hints(loop));
    put_hints(json, "trials", loop->trials.tried);
    hl_json_string(json, "untried", loop->trials.untried);
}
