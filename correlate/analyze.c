/* The stages of an analysis, in order. Each reads the results of those before, and returns its own.
 */
#include "correlate/analyze.h"

#include "ccff/base/progress.h"
#include "correlate/advice/diagnosis.h"
#include "correlate/advice/gain.h"
#include "correlate/advice/limits/measure.h"
#include "correlate/input/images.h"
#include "correlate/input/saved.h"
#include "correlate/join/calls.h"
#include "correlate/join/join.h"
#include "correlate/join/stacks.h"
#include "correlate/model/plan.h"
#include "correlate/source/facts_cache.h"
#include "correlate/views/balance.h"
#include "correlate/views/doctor.h"

/* With fewer, a share of 20% is uncertain by more than 8 points. */
#define ENOUGH_SAMPLES 100

static void tell_resolver(HlResolver *resolver, const HlInputs *inputs, const GPtrArray *images)
{
    HL_EACH (const char, dir, inputs->log_dirs)
        hl_resolver_add_log_dir(resolver, dir);
    HL_EACH (const HlImage, image, images) {
        if (!image->binary || image->is_system)
            continue;
        const GPtrArray *units = hl_binary_units(image->binary);
        HL_EACH (const HlUnit, unit, units)
            hl_resolver_add_unit(resolver, &unit->source);
    }
}

/* Files with one base name can be told apart only if all are known before any is looked for. */
static void expect_places(HlResolver *resolver, const HlInputs *inputs,
                          const HlSampledAddresses *addresses)
{
    HL_EACH (const HlSampledAddress, sampled, addresses->list) {
        hl_resolver_expect(resolver, &sampled->location.place, HL_WITNESS_DEBUG_INFO);
        for (const HlScope *scope = sampled->location.scope; scope; scope = scope->caller) {
            hl_resolver_expect(resolver, &scope->declared, HL_WITNESS_DEBUG_INFO);
            hl_resolver_expect(resolver, &scope->call, HL_WITNESS_DEBUG_INFO);
        }
    }
    const GPtrArray *remarks = hl_remarks_sorted(inputs->remarks);
    HL_EACH (const HlRemark, remark, remarks)
        hl_resolver_expect(resolver, &remark->place, HL_WITNESS_FEEDBACK);
}

/* A program that no sample fell in was not opened, so it may well hold feedback. */
static bool has_own_code(const HlAnalysis *analysis)
{
    HL_EACH (const HlImage, image, analysis->images)
        if (!image->is_system || image->module->is_program)
            return true;
    return !analysis->profile || analysis->profile->samples >= ENOUGH_SAMPLES;
}

static void check_inputs(const HlAnalysis *analysis)
{
    if (!analysis->feedback.exists && has_own_code(analysis))
        hl_problem(analysis->problems, HL_PROBLEM_NO_FEEDBACK,
                   "there is no compiler feedback; build with 'hotloop cc' before the compiler's "
                   "name, or %s",
                   hl_advice_feedback_flags(analysis->hotspots.main_unit));
    const HlProfile *profile = analysis->profile;
    if (!profile || profile->is_unsampled || profile->samples >= ENOUGH_SAMPLES)
        return;
    if (profile->samples)
        hl_problem(analysis->problems, HL_PROBLEM_FEW_SAMPLES,
                   "the profile has only %" G_GUINT64_FORMAT
                   " sample%s, so its shares are rough; record a longer run",
                   profile->samples, profile->samples == 1 ? "" : "s");
    else
        hl_problem(analysis->problems, HL_PROBLEM_FEW_SAMPLES,
                   "the profile has no samples; record a longer run");
}

static int compare_loops(const void *left, const void *right)
{
    const HlLoop *a = left, *b = right;
    return HL_COMPARE(hl_loop_cost(b).weight, hl_loop_cost(a).weight)     ?:
           HL_COMPARE(b->time.total.weight, a->time.total.weight) ?:
           hl_site_compare(&a->site, &b->site)          ?:
           g_strcmp0(a->function, b->function)          ?:
           g_strcmp0(a->inlined_into, b->inlined_into);
}

static GHashTable *units_by_file(const HlAnalysis *analysis)
{
    GHashTable *by_file = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlImage, image, analysis->images) {
        if (!image->binary || image->is_system)
            continue;
        const GPtrArray *units = hl_binary_units(image->binary);
        HL_EACH (HlUnit, unit, units)
            g_hash_table_insert(by_file, (void *)hl_site(analysis->sources, &unit->source).file,
                                unit);
    }
    return by_file;
}

static void time_loops(HlAnalysis *analysis)
{
    g_autofree HlLoopTime *times =
        hl_tally_loops(analysis, analysis->outside, &analysis->unreached);
    HL_EACH (HlLoop, loop, analysis->loops)
        hl_loop_set_time(loop, times[loop_at]);
    analysis->lone_calls = hl_lone_calls_find(analysis);
}

static void add_verdicts(HlAnalysis *analysis)
{
    g_autofree HlCompilerVerdict *verdicts = g_new(HlCompilerVerdict, analysis->loops->len);
    GPtrArray *unsampled = hl_verdicts_find(analysis, verdicts);
    HL_EACH (HlLoop, loop, analysis->loops)
        hl_loop_set_verdict(loop, verdicts[loop_at]);
    g_ptr_array_extend_and_steal(analysis->loops, unsampled);
    g_autoptr(GHashTable) units = units_by_file(analysis);
    HL_EACH (HlLoop, loop, analysis->loops) {
        /* A loop known from feedback alone was compiled as its file was. */
        loop->unit = loop->scope ? loop->scope->unit : g_hash_table_lookup(units, loop->site.file);
        if (!loop->compiled.machine)
            loop->compiled.vector_bits = hl_verdict_vector_bits(&loop->verdict);
    }
}

static void add_user_calls(HlAnalysis *analysis)
{
    g_autofree HlCall *user_calls = hl_user_calls_find(analysis);
    HL_EACH (HlLoop, loop, analysis->loops)
        loop->user_call = user_calls[loop_at];
}

static void diagnose_loops(HlAnalysis *analysis, HlCoverage coverage)
{
    g_autofree bool *is_major =
        coverage == HL_MAJOR_LOOPS && analysis->profile ? hl_major_loops_find(analysis) : NULL;
    HL_EACH (HlLoop, loop, analysis->loops)
        if (!is_major || is_major[loop_at])
            hl_loop_set_measurement(loop, hl_measure(loop, analysis));
    hl_progress_begin("finding causes", analysis->loops->len);
    HL_EACH (HlLoop, loop, analysis->loops) {
        hl_progress_add(1);
        hl_source_cache_require(analysis->sources, loop->site.file);
        if (is_major ? is_major[loop_at]
                     : coverage == HL_ALL_LOOPS || !analysis->profile || loop->time.total.samples)
            hl_loop_set_diagnosis(loop, hl_diagnose(loop, analysis));
    }
}

static void find_loops(HlAnalysis *analysis, HlCoverage coverage)
{
    hl_progress_begin("finding loops", 0);
    if (coverage != HL_NO_CAUSES)
        hl_expect_sources(analysis, coverage);
    analysis->loops = hl_map_loops(analysis, &analysis->map);
    time_loops(analysis);
    if (coverage == HL_NO_CAUSES)
        return;
    add_verdicts(analysis);
    add_user_calls(analysis);
    diagnose_loops(analysis, coverage);
    hl_gains_add_up(analysis);
    hl_facts_cache_stop(analysis->facts_cache);
    hl_sort(analysis->loops, compare_loops);
}

static void balance_threads(HlAnalysis *analysis)
{
    analysis->balance = hl_balance_new(analysis);
    for (guint i = 0; analysis->balance && i < analysis->balance->loops->len; i++) {
        const HlLoopBalance *row = analysis->balance->loops->pdata[i];
        /* Thread-private state, here or in a callee, or a later loop may count on the schedule. */
        const HlHint hint = {
            .id = "omp-schedule", .text = row->hint, .safety = HL_SAFETY_NEEDS_PROMISE};
        if (row->hint)
            g_array_append_val(row->loop->diagnosis.hints, hint);
    }
}

/* Saved reports add their proofs to other inputs. Alone, the first is the analysis. */
static void use_saved(HlAnalysis *analysis, const HlInputs *inputs)
{
    HL_EACH (const HlSaved, saved, inputs->saved)
        if (inputs->usable > inputs->saved->len)
            hl_saved_attach(saved, analysis);
        else if (!analysis->saved)
            hl_saved_restore(saved, analysis);
        else
            hl_problem(analysis->problems, HL_PROBLEM_UNREADABLE_INPUT,
                       "%s was left out, as saved reports cannot be added up; name it without %s",
                       saved->name, analysis->saved->name);
}

HlAnalysis *hl_analyze(const HlInputs *inputs, HlResolver *resolver, HlCoverage coverage,
                       HlProblems *problems)
{
    HlAnalysis *analysis = g_new0(HlAnalysis, 1);
    analysis->profile = inputs->profile;
    analysis->problems = problems;
    hl_progress_begin("reading debug info", 0);
    analysis->images = hl_images_find(inputs, problems);
    tell_resolver(resolver, inputs, analysis->images);
    analysis->sources = hl_source_cache_new(resolver, inputs->hidden, problems);
    HL_EACH (const HlImage, image, analysis->images)
        if (image->binary && !image->is_system)
            hl_source_cache_add_binary(analysis->sources, hl_binary_path(image->binary));
    analysis->facts_cache = hl_facts_cache_new(analysis->sources);
    analysis->outside = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    analysis->addresses = hl_addresses_locate(analysis);
    expect_places(resolver, inputs, analysis->addresses);
    hl_addresses_name_functions(analysis->addresses, analysis->sources);
    analysis->hotspots = hl_tally_hotspots(analysis);
    analysis->feedback = hl_feedback_load(analysis, inputs, coverage);
    if (coverage != HL_NO_CAUSES)
        hl_expect_system_sources(analysis);
    hl_source_cache_set_compilations(analysis->sources, hl_compilations_find(analysis, coverage));
    find_loops(analysis, coverage);
    balance_threads(analysis);
    use_saved(analysis, inputs);
    if (analysis->saved) {
        analysis->checks = g_ptr_array_new();
        return analysis;
    }
    check_inputs(analysis);
    hl_stacks_check(analysis);
    analysis->checks = hl_doctor_checks(analysis);
    return analysis;
}

void hl_analysis_free(HlAnalysis *analysis)
{
    if (!analysis)
        return;
    hl_tuning_free(analysis->tuning);
    hl_balance_free(analysis->balance);
    hl_addresses_free(analysis->addresses);
    g_ptr_array_unref(analysis->checks);
    g_ptr_array_unref(analysis->loops);
    g_hash_table_unref(analysis->map.by_address);
    g_ptr_array_unref(analysis->map.machines);
    g_ptr_array_unref(analysis->map.codes);
    g_hash_table_unref(analysis->feedback.builds);
    g_ptr_array_unref(analysis->feedback.unpacked);
    g_ptr_array_unref(analysis->feedback.notes);
    g_ptr_array_unref(analysis->hotspots.lines);
    g_ptr_array_unref(analysis->hotspots.functions);
    g_hash_table_unref(analysis->outside);
    g_array_unref(analysis->lone_calls);
    g_ptr_array_unref(analysis->images);
    hl_facts_cache_free(analysis->facts_cache);
    hl_source_cache_free(analysis->sources);
    g_free(analysis);
}

const HlAnalyzer hl_analyzer = {hl_analyze, hl_analysis_free};
