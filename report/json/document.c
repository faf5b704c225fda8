/* The JSON report. Its fields are a contract: add to them, and rename none. */
#include "report/json/document.h"

#include <math.h>

#include "correlate/compare/identity.h"
#include "correlate/compare/inlined.h"
#include "correlate/input/run_facts.h"
#include "correlate/input/saved.h"
#include "correlate/join/loop_code.h"
#include "correlate/source/source_cache.h"

static void put_file(HlJson *json, const HlFile *file)
{
    hl_json_string(json, "file", file && file != &hl_unknown_file ? file->name : NULL);
}

void hl_json_site(HlJson *json, HlSite site)
{
    put_file(json, site.file);
    hl_json_positive(json, "line", site.line);
}

static void put_time(HlJson *json, const HlAnalysis *analysis, HlTally tally)
{
    hl_json_count_if(json, "samples", analysis->profile, tally.samples);
    hl_json_real(json, "share", analysis->profile ? hl_share(analysis, tally) : NAN);
}

void hl_json_profile(HlJson *json, const HlProfile *profile)
{
    HL_JSON_OBJECT_IF (json, "profile", profile) {
        hl_json_string(json, "event", profile->event);
        hl_json_count(json, "samples", profile->samples);
        hl_json_real(json, "seconds", profile->seconds);
        hl_json_real(json, "missed_seconds", profile->missed_seconds);
        hl_json_count(json, "lost", profile->lost);
        hl_json_count(json, "processes", profile->processes);
        hl_json_count(json, "threads", profile->threads);
    }
}

static void put_line(HlJson *json, const HlAnalysis *analysis, const HlLine *line)
{
    hl_json_object(json, NULL);
    hl_json_string(json, "file", line->site.file ? line->site.file->name : line->label);
    hl_json_positive(json, "line", line->site.line);
    hl_json_string(json, "label", line->label);
    put_time(json, analysis, line->tally);
    hl_json_end_object(json);
}

void hl_json_remark_words(HlJson *json, const HlRemark *remark)
{
    hl_json_string(json, "function", remark->function);
    hl_json_string(json, "compiler", hl_compiler_name(remark->compiler));
    hl_json_string(json, "kind", hl_kind_name(remark->kind));
    hl_json_string(json, "topic", hl_topic_name(remark->topic));
    hl_json_string(json, "message", remark->message);
}

static void put_remark(HlJson *json, const HlNote *note)
{
    const HlRemark *remark = note->remark;
    hl_json_site(json, note->site);
    hl_json_positive(json, "column", note->site.column);
    hl_json_remark_words(json, remark);
    hl_json_count(json, "count", note->count);
    hl_json_string(json, "role", hl_role_names[remark->role]);
    hl_json_positive(json, "loop_line", note->verdict.line);
    hl_json_string(json, "callee", remark->callee);
    HL_JSON_ARRAY (json, "suggests")
        for (HlCause cause = 0; cause < HL_CAUSE_COUNT; cause++)
            if (remark->suggests & HL_CAUSE_BIT(cause))
                hl_json_string(json, NULL, hl_cause_name(cause));
    HL_JSON_ARRAY (json, "flags")
        for (unsigned i = 0; hl_remark_flag_names[i]; i++)
            if (remark->flags & (1u << i))
                hl_json_string(json, NULL, hl_remark_flag_names[i]);
}

static void put_blockers(HlJson *json, const HlLoop *loop)
{
    HL_JSON_ROWS_IN (json, "blockers", const HlBlockerNote, blocker, loop->diagnosis.blockers) {
        const HlSite site = blocker->site.line ? blocker->site : loop->site;
        hl_json_string(json, "cause", hl_cause_name(blocker->cause));
        hl_json_site(json, site);
        hl_json_positive(json, "column", site.column);
        hl_json_string(json, "text", blocker->text);
        if (blocker->execution)
            hl_json_bool(json, "ran", blocker->execution == HL_EXECUTED);
        else
            hl_json_null(json, "ran");
    }
}

static void put_advice(HlJson *json, const HlLoop *loop)
{
    hl_json_string(json, "cause", hl_cause_name(loop->diagnosis.cause));
    put_blockers(json, loop);
    hl_json_array(json, "evidence");
    if (loop->diagnosis.why)
        hl_json_string(json, NULL, loop->diagnosis.why);
    HL_EACH (const char, text, loop->diagnosis.evidence)
        hl_json_string(json, NULL, text);
    hl_json_end_array(json);
    hl_json_hints(json, loop);
}

static void put_call(HlJson *json, const char *key, const HlCall *call)
{
    HL_JSON_OBJECT_IF (json, key, call) {
        hl_json_site(json, call->site);
        hl_json_string(json, "function", call->function);
    }
}

void hl_json_calls(HlJson *json, const HlLoop *loop)
{
    HL_JSON_ARRAY (json, "call_sites")
        HL_EACH_IN (const HlCall, call, loop->calls)
            put_call(json, NULL, call);
    put_call(json, "user_call", hl_loop_user_call(loop));
}

static void put_parts(HlJson *json, const HlLoop *loop)
{
    HL_JSON_ARRAY (json, "parts")
        for (HlPart part = 0; loop->compiled.machine && part < HL_PART_COUNT; part++)
            if (loop->compiled.machine->parts[part].samples)
                HL_JSON_OBJECT (json, NULL) {
                    hl_json_string(json, "part", hl_part_name(part));
                    hl_json_count(json, "samples", loop->compiled.machine->parts[part].samples);
                }
}

static void put_callees(HlJson *json, const HlAnalysis *analysis, const HlLoop *loop)
{
    HL_JSON_ROWS_IN (json, "callees", const HlLoopCallee, callee, loop->time.callees) {
        hl_json_string(json, "name", callee->name);
        hl_json_string(json, "through", callee->through);
        put_time(json, analysis, callee->tally);
    }
}

static void put_tally(HlJson *json, const char *key, const HlAnalysis *analysis, HlTally tally)
{
    HL_JSON_OBJECT (json, key)
        put_time(json, analysis, tally);
}

static void put_note_indexes(HlJson *json, const GPtrArray *notes, const HlLoop *loop)
{
    HL_JSON_ARRAY (json, "remarks")
        HL_EACH (const HlNote, note, loop->verdict.notes) {
            guint at = hl_notes_from(notes, note->site.file, note->site.line);
            while (at < notes->len && notes->pdata[at] != note)
                at++;
            if (at < notes->len)
                hl_json_count(json, NULL, at);
        }
}

static void put_inlined_code(HlJson *json, const HlAnalysis *analysis, const HlLoop *loop)
{
    HL_JSON_ROWS_IN (json, "inlined_code", const HlInlinedLine, line, loop->time.inlined) {
        hl_json_site(json, line->site);
        hl_json_string(json, "function", line->function);
        put_time(json, analysis, line->tally);
    }
    const HlCall *why = &loop->diagnosis.why_inlined;
    HL_JSON_OBJECT_IF (json, "why_inlined", why->site.file) {
        hl_json_site(json, why->site);
        hl_json_positive(json, "column", why->site.column);
        hl_json_string(json, "function", why->function);
    }
}

/* What else it takes to show a loop again from the saved report. */
static void put_loop_detail(HlJson *json, const HlAnalysis *analysis, const HlLoop *loop)
{
    hl_json_object(json, "detail");
    put_tally(json, "own", analysis, loop->time.own);
    put_tally(json, "self", analysis, loop->time.self);
    put_tally(json, "kernel", analysis, loop->time.kernel);
    put_tally(json, "callee", analysis, loop->diagnosis.callee);
    HL_JSON_ROWS_IN (json, "lines", const HlLoopLine, line, loop->time.lines) {
        hl_json_positive(json, "line", line->line);
        put_time(json, analysis, line->tally);
    }
    hl_json_string(json, "why", loop->diagnosis.why);
    hl_json_object(json, "why_at");
    hl_json_site(json, loop->diagnosis.why_site);
    hl_json_positive(json, "column", loop->diagnosis.why_site.column);
    hl_json_end_object(json);
    put_inlined_code(json, analysis, loop);
    hl_json_bool(json, "unrolled_copy", loop->compiled.is_unrolled_copy);
    hl_json_string(json, "also", loop->diagnosis.also);
    hl_json_bool(json, "unoptimized", loop->diagnosis.unoptimized);
    hl_json_string(json, "shape", hl_loop_shape(analysis, loop));
    hl_json_positive(json, "code_bits", hl_loop_code_bits(loop));
    put_note_indexes(json, analysis->feedback.notes, loop);
    hl_json_end_object(json);
}

static void put_module(HlJson *json, const HlAnalysis *analysis, const HlImage *image)
{
    const HlTally *outside = g_hash_table_lookup(analysis->outside, image);
    hl_json_string(json, "name", image->name);
    hl_json_bool(json, "program", !image->module || image->module->is_program);
    hl_json_bool(json, "system", image->is_system);
    hl_json_string(json, "lacks", image->lacks);
    put_tally(json, "outside_loops", analysis, outside ? *outside : (HlTally){0});
}

static void put_sources(HlJson *json, const HlAnalysis *analysis)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    HL_JSON_ARRAY (json, "sources")
        HL_EACH (const HlLoop, loop, analysis->loops)
            if (g_hash_table_add(seen, (void *)loop->site.file))
                HL_JSON_OBJECT (json, NULL) {
                    put_file(json, loop->site.file);
                    hl_json_string(
                        json, "hash",
                        hl_source_cache_built_hash(analysis->sources, loop->site.file, true));
                }
}

static void put_inlined_calls(HlJson *json, const HlAnalysis *analysis)
{
    g_autoptr(GPtrArray) calls = hl_inlined_calls(analysis);
    HL_JSON_ROWS (json, "inlined_calls", const HlInlined, call, calls) {
        hl_json_site(json, call->site);
        hl_json_string(json, "caller", call->caller);
        hl_json_string(json, "callee", call->callee);
    }
}

static void put_detail(HlJson *json, const HlAnalysis *analysis)
{
    hl_json_object(json, "detail");
    hl_json_string(json, "build", hl_analysis_build(analysis));
    hl_json_bool(json, "clock", analysis->profile && analysis->profile->is_clock);
    hl_json_bool(json, "unsampled", analysis->profile && analysis->profile->is_unsampled);
    hl_json_array(json, "lone_calls");
    HL_EACH_IN (const HlLoneCall, call, analysis->lone_calls) {
        hl_json_object(json, NULL);
        hl_json_site(json, call->site);
        hl_json_string(json, "name", call->name);
        put_time(json, analysis, call->tally);
        hl_json_end_object(json);
    }
    hl_json_end_array(json);
    put_tally(json, "unreached", analysis, analysis->unreached);
    HL_JSON_ROWS (json, "modules", const HlImage, image, analysis->images)
        put_module(json, analysis, image);
    put_sources(json, analysis);
    put_inlined_calls(json, analysis);
    HL_JSON_ARRAY (json, "inlined_lines")
        HL_EACH (const HlLine, line, analysis->hotspots.lines)
            if (line->inlined.samples)
                put_line(json, analysis, &(HlLine){line->site, line->label, line->inlined, {0}});
    hl_json_end_object(json);
}

void hl_json_loop(HlJson *json, const char *key, const HlAnalysis *analysis, const HlLoop *loop,
                  const char *identity)
{
    HL_JSON_OBJECT_IF (json, key, loop) {
        hl_json_site(json, loop->site);
        hl_json_positive(json, "column", loop->site.column);
        hl_json_positive(json, "end_line", loop->end_line);
        hl_json_string(json, "function", loop->function);
        hl_json_string(json, "inlined_into", loop->inlined_into);
        hl_json_string(json, "id", identity);
        hl_json_string(json, "mark", hl_mark_name(hl_loop_mark(analysis, loop)));
        hl_json_calls(json, loop);
        put_time(json, analysis, loop->time.total);
        hl_json_count_if(json, "self_samples", analysis->profile, loop->time.self.samples);
        hl_json_count_if(json, "library_samples", analysis->profile,
                         loop->time.own.samples -
                             MIN(loop->time.own.samples, loop->time.self.samples));
        hl_json_count_if(json, "kernel_samples", analysis->profile, loop->time.kernel.samples);
        hl_json_measure(json, "share_margin",
                        hl_share_margin(analysis, hl_share(analysis, loop->time.total)));
        hl_json_string(json, "compiler_says", hl_says_name(loop->verdict.says));
        hl_json_string(json, "ran", hl_ran_name(loop->compiled.ran));
        hl_json_positive(json, "vector_bits", loop->compiled.vector_bits);
        hl_json_bool(json, "scalable", loop->compiled.is_scalable);
        put_callees(json, analysis, loop);
        put_parts(json, loop);
        hl_json_measurement(json, loop);
        put_advice(json, loop);
        put_loop_detail(json, analysis, loop);
    }
}

void hl_json_problems(HlJson *json, HlProblems *problems)
{
    const GPtrArray *sorted = hl_problems_sorted(problems);
    HL_JSON_ROWS (json, "problems", const HlProblem, problem, sorted) {
        hl_json_string(json, "code", hl_problem_code_name(problem->code));
        hl_json_string(json, "message", problem->message);
    }
}

/* Of a saved report, the analysis has a loop for each row, in their order. */
static void put_loops(HlJson *json, const HlAnalysis *analysis, const HlView *view)
{
    const HlSaved *saved = analysis->saved;
    g_autoptr(GHashTable) identities = saved ? NULL : hl_identities(analysis);
    unsigned left_out = 0;
    HL_JSON_ARRAY (json, "loops")
        HL_EACH (const HlLoop, loop, analysis->loops)
            if (!hl_patch_touches_loop(view->changed, loop))
                left_out++;
            else if (saved)
                hl_json_copy(json, NULL, hl_saved_item(saved->document, "loops", loop_at));
            else
                hl_json_loop(json, NULL, analysis, loop, g_hash_table_lookup(identities, loop));
    if (view->changed) /* says that `loops` is not all of them */
        hl_json_count(json, "loops_left_out", left_out);
}

/* Copied, so that fields which the analysis does not hold are kept. The problems are today's. */
static void put_saved(HlJson *json, const HlAnalysis *analysis, const HlView *view)
{
    yajl_val document = analysis->saved->document;
    for (size_t i = 0; i < document->u.object.len; i++)
        if (g_str_equal(document->u.object.keys[i], "problems"))
            hl_json_problems(json, analysis->problems);
        else if (view->changed && g_str_equal(document->u.object.keys[i], "loops"))
            put_loops(json, analysis, view);
        else if (!view->changed || !g_str_equal(document->u.object.keys[i], "loops_left_out"))
            hl_json_copy(json, document->u.object.keys[i], document->u.object.values[i]);
    hl_json_end_object(json);
}

bool hl_write_json_report(const HlAnalysis *analysis, const HlView *view, GString *out,
                          GError **error G_GNUC_UNUSED)
{
    g_autoptr(HlJson) json = hl_json_new(out);
    hl_json_object(json, NULL);
    if (analysis->saved) {
        put_saved(json, analysis, view);
        return true;
    }
    hl_json_count(json, "schema", 1);
    hl_json_profile(json, analysis->profile);
    HL_JSON_ROWS (json, "functions", const HlFunction, function, analysis->hotspots.functions) {
        hl_json_string(json, "name", function->name);
        hl_json_site(json, function->site);
        hl_json_string(json, "module", function->image->name);
        put_time(json, analysis, function->tally);
    }
    HL_JSON_ARRAY (json, "lines")
        HL_EACH (const HlLine, line, analysis->hotspots.lines)
            if (hl_tally_any(line->tally))
                put_line(json, analysis, line);
    HL_JSON_ROWS (json, "remarks", const HlNote, note, analysis->feedback.notes)
        put_remark(json, note);
    put_loops(json, analysis, view);
    hl_json_tuning(json, analysis->tuning);
    put_detail(json, analysis);
    if (view->add_json)
        view->add_json(json, analysis, view);
    hl_json_problems(json, analysis->problems);
    hl_json_end_object(json);
    return true;
}
