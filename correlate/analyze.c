#include "correlate/model/analysis.h"

#include <math.h>

#include "ccff/base/progress.h"
#include "correlate/advice/diagnosis.h"
#include "correlate/model/build_options.h"
#include "correlate/views/balance.h"
#include "correlate/machine/code.h"
#include "correlate/join/user_calls.h"
#include "correlate/views/doctor.h"
#include "correlate/join/embedded_feedback.h"
#include "correlate/input/saved.h"
#include "correlate/join/stacks.h"
#include "correlate/source/facts_cache.h"
#include "correlate/join/tally.h"
#include "correlate/join/loop_map.h"
#include "correlate/join/verdicts.h"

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
static void expect_places(HlResolver *resolver, const HlInputs *inputs, const HlSampledAddresses *addresses)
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

static const HlUnit *find_main_unit(const HlAnalysis *analysis)
{
    HL_EACH (const HlFunction, function, analysis->functions)
        if (function->scope && function->scope->unit && !function->image->is_system)
            return function->scope->unit;
    HL_EACH (const HlImage, image, analysis->images)
        if (image->binary && !image->is_system && hl_binary_units(image->binary)->len)
            return hl_binary_units(image->binary)->pdata[0];
    return NULL;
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
    if (!analysis->has_feedback && has_own_code(analysis))
        hl_problem(analysis->problems, HL_PROBLEM_NO_FEEDBACK,
                   "there is no compiler feedback; build with 'hotloop cc' before the compiler's "
                   "name, or %s",
                   hl_advice_feedback_flags(analysis->main_unit));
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
    return HL_COMPARE(b->own.weight, a->own.weight)     ?:
           HL_COMPARE(b->total.weight, a->total.weight) ?:
           hl_site_compare(&a->site, &b->site)          ?:
           g_strcmp0(a->function, b->function)          ?:
           g_strcmp0(a->inlined_into, b->inlined_into);
}

/* A loop known from feedback alone was compiled as its file was, if the debug info has that. */
static void find_units(HlAnalysis *analysis)
{
    g_autoptr(GHashTable) by_file = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlImage, image, analysis->images) {
        if (!image->binary || image->is_system)
            continue;
        const GPtrArray *units = hl_binary_units(image->binary);
        HL_EACH (HlUnit, unit, units)
            g_hash_table_insert(by_file, (void *)hl_site(analysis->sources, &unit->source).file,
                                unit);
    }
    HL_EACH (HlLoop, loop, analysis->loops)
        loop->unit =
            loop->scope ? loop->scope->unit : g_hash_table_lookup(by_file, loop->site.file);
}

static void expect_loops(const HlAnalysis *analysis, const HlSampledAddresses *addresses, HlCoverage coverage)
{
    HL_EACH (const HlSampledAddress, sampled, addresses->list) {
        if (sampled->image->is_system)
            continue;
        HlPlace place = sampled->location.place;
        for (const HlScope *scope = sampled->location.scope; scope; scope = scope->caller) {
            hl_facts_cache_expect(analysis->facts_cache, hl_site(analysis->sources, &place));
            place = scope->call;
        }
    }
    if (coverage == HL_ALL_LOOPS || !analysis->profile)
        HL_EACH (const HlNote, note, analysis->notes)
            if (hl_note_is_verdict(note))
                hl_facts_cache_expect(analysis->facts_cache, note->site);
}

static void find_loops(HlAnalysis *analysis, const HlSampledAddresses *addresses, HlCoverage coverage)
{
    if (coverage != HL_NO_CAUSES) {
        expect_loops(analysis, addresses, coverage);
        hl_facts_cache_start(analysis->facts_cache);
    }
    hl_map_loops(analysis, addresses);
    hl_tally_loops(analysis, addresses);
    if (coverage == HL_NO_CAUSES)
        return;
    hl_verdicts_assign(analysis);
    find_units(analysis);
    hl_callers_find(analysis, addresses);
    hl_progress_begin("finding causes", analysis->loops->len);
    HL_EACH (HlLoop, loop, analysis->loops) {
        hl_progress_add(1);
        hl_source_cache_require(analysis->sources, loop->site.file);
        if (coverage == HL_ALL_LOOPS || !analysis->profile || loop->total.samples)
            hl_diagnose(loop, analysis);
    }
    hl_facts_cache_stop(analysis->facts_cache);
    hl_sort(analysis->loops, compare_loops);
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
    analysis->facts_cache = hl_facts_cache_new(analysis->sources);
    analysis->functions = g_ptr_array_new_with_free_func(g_free);
    analysis->lines = g_ptr_array_new_with_free_func(g_free);
    analysis->loops = g_ptr_array_new_with_free_func((GDestroyNotify)hl_loop_free);
    analysis->codes = g_ptr_array_new_with_free_func((GDestroyNotify)hl_code_free);
    analysis->builds = g_hash_table_new(NULL, NULL);
    analysis->unpacked = g_ptr_array_new_with_free_func((GDestroyNotify)hl_build_free);
    analysis->outside = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    const HlSampledAddresses *addresses = analysis->addresses = hl_addresses_locate(analysis);
    expect_places(resolver, inputs, addresses);
    hl_addresses_name_functions(addresses, analysis->sources);
    hl_tally_functions(analysis, addresses);
    hl_tally_lines(analysis, addresses);
    analysis->main_unit = find_main_unit(analysis);
    hl_embedded_load(analysis, inputs, coverage);
    analysis->notes = hl_notes_place(inputs->remarks, analysis->images, analysis->sources, problems);
    analysis->has_feedback |= analysis->notes->len > 0;
    hl_progress_begin("finding loops", 0);
    find_loops(analysis, addresses, coverage);
    analysis->balance = hl_balance_new(analysis);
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
    hl_balance_free(analysis->balance);
    hl_addresses_free(analysis->addresses);
    g_ptr_array_unref(analysis->checks);
    g_ptr_array_unref(analysis->loops);
    g_ptr_array_unref(analysis->codes);
    g_hash_table_unref(analysis->builds);
    g_ptr_array_unref(analysis->unpacked);
    g_ptr_array_unref(analysis->notes);
    g_ptr_array_unref(analysis->lines);
    g_ptr_array_unref(analysis->functions);
    g_hash_table_unref(analysis->outside);
    g_ptr_array_unref(analysis->images);
    hl_facts_cache_free(analysis->facts_cache);
    hl_source_cache_free(analysis->sources);
    g_free(analysis);
}

double hl_share(const HlAnalysis *analysis, HlTally tally)
{
    const uint64_t all = analysis->profile ? analysis->profile->weight : 0;
    return all ? (double)tally.weight / (double)all : 0;
}

const HlBuildOptions *hl_analysis_options(const HlAnalysis *analysis, const HlUnit *unit,
                                          const HlFile *file)
{
    const HlBuild *build = g_hash_table_lookup(
        analysis->builds, unit ? hl_site(analysis->sources, &unit->source).file : file);
    /* Other compilers' flags look like these, and mean other things. */
    const bool gnu_style =
        build && (build->compiler == HL_COMPILER_GCC || build->compiler == HL_COMPILER_CLANG);
    return hl_build_options(unit ? unit->producer : NULL, gnu_style ? build->command : NULL);
}

/* Wilson's interval, which unlike the normal one does not vanish for a share near 0 or 1. */
double hl_share_margin(const HlAnalysis *analysis, double share)
{
    const HlProfile *profile = analysis->profile;
    const double z = 1.96, n = profile && !profile->is_unsampled ? (double)profile->samples : 0;
    return n > 0 ? z * sqrt(MAX(share * (1 - share), 0) / n + z * z / (4 * n * n)) / (1 + z * z / n)
                 : 0;
}
