#include "correlate/advice/diagnosis.h"

#include "ccff/base/collections.h"
#include "correlate/advice/call_time.h"
#include "correlate/advice/cause.h"
#include "correlate/advice/cause_help.h"
#include "correlate/advice/combination.h"
#include "correlate/advice/execution.h"
#include "correlate/advice/inlining.h"
#include "correlate/advice/library_call.h"
#include "correlate/input/images.h"
#include "correlate/input/run_facts.h"
#include "correlate/model/callee.h"
#include "correlate/model/names.h"
#include "correlate/profile/profile.h"
#include "correlate/source/patterns/body.h"
#include "correlate/source/source_cache.h"

const char *hl_advice_feedback_flags(const HlUnit *unit)
{
    if (unit && unit->compiler)
        return hl_intern_printf("compile with -g %s", hl_compiler_flags(unit->compiler)->feedback);
    return hl_intern_printf("with GCC, compile with -g %s; with Clang, %s",
                            hl_compiler_flags(HL_COMPILER_GCC)->feedback,
                            hl_compiler_flags(HL_COMPILER_CLANG)->feedback);
}

static const char *listed_words(const HlBlocker *blocker)
{
    const char *words = hl_blocker_words(blocker);
    if (blocker->kind == HL_BLOCKER_CALL && blocker->name &&
        g_str_has_prefix(blocker->name, "__mul") &&
        hl_callee_kind(blocker->name) == HL_CALLEE_COMPLEX &&
        blocker->execution == HL_NEVER_EXECUTED)
        return "each complex product is tested for NaN, with a call for that case";
    return blocker->execution == HL_NEVER_EXECUTED
               ? hl_intern_printf("%s, though this code seldom or never ran", words)
               : words;
}

/* In a library's loop, the user's own expression is the place to name. */
static HlSite listed_site(const HlEvidence *e, const HlBlocker *blocker)
{
    const HlSite own = e->loop->site.file->is_library
                           ? hl_evidence_inlined_site(e, blocker->machine_fact).site
                           : (HlSite){0};
    return own.file ? own : blocker->site;
}

static bool repeats_kind(const GArray *standing, guint at)
{
    for (guint i = 0; i < at; i++)
        if (g_array_index(standing, HlBlocker, i).kind ==
            g_array_index(standing, HlBlocker, at).kind)
            return true;
    return false;
}

/* A short list shows each kind that ran before it shows a second of any. */
static GPtrArray *in_listed_order(const GArray *standing)
{
    GPtrArray *listed = g_ptr_array_new();
    for (int place = 0; place < 3; place++)
        for (guint i = 0; i < standing->len; i++) {
            const HlBlocker *blocker = &g_array_index(standing, HlBlocker, i);
            if (place ==
                (i && blocker->execution == HL_NEVER_EXECUTED ? 2 : repeats_kind(standing, i)))
                g_ptr_array_add(listed, (void *)blocker);
        }
    return listed;
}

static void add_blockers(const HlEvidence *e, HlDiagnosis *diagnosis, const GArray *standing)
{
    g_autoptr(GString) also = g_string_new(NULL);
    g_autoptr(GPtrArray) listed = in_listed_order(standing);
    HL_EACH (const HlBlocker, blocker, listed) {
        const bool is_first = !diagnosis->blockers->len;
        const HlBlockerNote note = {blocker->cause, listed_site(e, blocker),
                                    is_first ? diagnosis->why : listed_words(blocker),
                                    blocker->execution};
        g_array_append_val(diagnosis->blockers, note);
        if (is_first)
            continue;
        g_ptr_array_add(
            diagnosis->evidence,
            (void *)hl_intern_printf("also %s: %s", hl_cause_name(note.cause), note.text));
        g_string_append_printf(also, "%s%s", also->len ? "; " : "", note.text);
        if (note.site.line)
            g_string_append_printf(also, " (line %u)", note.site.line);
    }
    diagnosis->also = also->len ? hl_intern(also->str) : NULL;
}

static void add_evidence(const HlEvidence *e, HlDiagnosis *diagnosis)
{
    const HlLoop *loop = e->loop;
    for (HlPart part = 0; e->machine && e->machine->form.kind && part < HL_PART_COUNT; part++)
        if (e->machine->parts[part].samples)
            g_ptr_array_add(diagnosis->evidence,
                            (void *)hl_intern_printf("%s%% of its samples are in the %s",
                                                     hl_percent_in_part(e->machine, part),
                                                     hl_part_name(part)));
    if (!e->machine)
        g_ptr_array_add(
            diagnosis->evidence,
            (void *)hl_intern_printf("its machine code was not checked: %s",
                                     hl_image_unchecked(loop->image
                                                            ?: e->analysis->images->len
                                                               ? e->analysis->images->pdata[0]
                                                               : NULL)));
}

/* Without callers, the time in math functions is not the loop's, though the loop is what to mend.
 */
static void add_libm_time(const HlEvidence *e, HlDiagnosis *diagnosis)
{
    HL_EACH (const HlImage, image, e->analysis->images) {
        const HlTally *tally = g_hash_table_lookup(e->analysis->outside, image);
        if (tally && hl_image_is_libm(image) && e->loop->time.own.samples &&
            hl_share(e->analysis, *tally) >= 0.01) {
            diagnosis->callee = *tally;
            diagnosis->why =
                hl_intern_printf("%s; a further %.1f%% of the time is in %s, from any caller",
                                 diagnosis->why, 100 * hl_share(e->analysis, *tally), image->name);
        }
    }
}

static void add_callee_time(const HlEvidence *e, HlDiagnosis *diagnosis, const char *callee)
{
    HL_EACH (const HlFunction, function, e->analysis->hotspots.functions)
        if (function->name == callee) {
            diagnosis->callee = function->tally;
            diagnosis->why =
                hl_intern_printf("%s; %.1f%% of the time is spent there", diagnosis->why,
                                 100 * hl_share(e->analysis, function->tally));
            return;
        }
}

static const char *unknown_words(const HlEvidence *e)
{
    g_autoptr(GString) fits = g_string_new(NULL);
    for (HlCause cause = 0;
         cause < HL_CAUSE_COUNT && !e->source_facts && __builtin_popcount(e->hinted) <= 4; cause++)
        if (e->hinted & HL_CAUSE_BIT(cause))
            g_string_append_printf(fits, "%s%s", fits->len ? " or " : "; the compiler's words fit ",
                                   hl_cause_name(cause));
    return hl_intern_printf("the evidence does not show the cause%s", fits->str);
}

/* As __m128 is, whose operators the user writes like any others. */
static bool stores_unknown_type(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_body(e);
    for (guint i = 0; body && i < body->stores->len; i++) {
        const HlType type = ((const HlNode *)body->stores->pdata[i])->type;
        if (!type.base || type.base == HL_BASE_RECORD || type.size > 2 * sizeof(double))
            return true;
    }
    return false;
}

/* Completes the words for a cause with what lies outside the loop's own blockers. */
static void add_context(const HlEvidence *e, HlDiagnosis *diagnosis, const HlBlocker *cause)
{
    const HlLoop *loop = e->loop;
    if (cause->cause == HL_CAUSE_UNKNOWN && !cause->kind && hl_loop_is_scalar(loop))
        diagnosis->why = unknown_words(e);
    else if (cause->cause == HL_CAUSE_UNKNOWN && !cause->kind && loop->compiled.ran == HL_RAN_MIXED)
        diagnosis->why =
            loop->verdict.says == HL_SAYS_VECTORIZED
                ? "the evidence does not show why a part of it runs scalar"
                : "some statements are packed within an iteration; the evidence does not show "
                  "why the loop was not vectorized";
    if (cause->cause == HL_CAUSE_NONE && e->machine && e->machine->form.gathers &&
        hl_evidence_crosswise_access(e))
        diagnosis->why =
            "its vectors are filled element by element, as the loops are nested in the wrong order";
    else if (cause->cause == HL_CAUSE_NONE && hl_evidence_gathered_stride(e))
        diagnosis->why = hl_intern_printf("its vectors are filled element by element, as %s does "
                                          "not simply step to the next",
                                          hl_evidence_gathered_stride(e)->name);
    else if (cause->cause == HL_CAUSE_NONE && hl_evidence_is_narrow_by_default(e) &&
             loop->measurement.limit != HL_LIMIT_KERNEL)
        diagnosis->why = e->options->march ? hl_intern_printf("it uses 128 bits only because of %s",
                                                              e->options->march)
                                           : "it uses 128 bits only because no -march was given";
    else if (cause->cause == HL_CAUSE_NONE && loop->compiled.ran == HL_RAN_VECTOR &&
             loop->verdict.says == HL_SAYS_NOT_VECTORIZED && e->source_facts &&
             !loop->source->has_inner && !loop->site.file->is_library && !stores_unknown_type(e) &&
             !HL_SOURCE_FACT(e, INTRINSIC) && !HL_SOURCE_FACT(e, CALL))
        diagnosis->why = "the compiler packed the statements of one iteration, and did not "
                         "vectorize across iterations";
    if (cause->cause != HL_CAUSE_CALL && cause->cause != HL_CAUSE_MATH_ERRNO)
        return;
    const HlCalleeKind kind = hl_callee_kind(cause->name);
    const HlProfile *profile = e->analysis->profile;
    /* Frame pointers may skip the caller of a math function. */
    if ((kind == HL_CALLEE_VECTOR_MATH || kind == HL_CALLEE_SCALAR_MATH) && profile &&
        !profile->has_nearest_callers)
        add_libm_time(e, diagnosis);
    const HlInlining inlining = hl_inlining_of(e, cause);
    if (inlining.obstacle < HL_INLINING_HAS_LOOPS && !hl_profile_has_callers(profile))
        add_callee_time(e, diagnosis, cause->name);
    if (inlining.refusal)
        g_ptr_array_add(diagnosis->evidence, (void *)inlining.refusal->remark->message);
}

/* A call that the compiler made of two, as sincos, may have any line. */
static bool has_strayed(const HlEvidence *e, HlSite site, const char *callee)
{
    const HlSource *source = hl_source_cache_source(e->analysis->sources, site.file);
    const char *line =
        source && !g_strcmp0(callee, "sincos") ? hl_source_line(source, site.line) : NULL;
    return line && !strcasestr(line, "sin") && !strcasestr(line, "cos");
}

/* A short inner loop costs more than its own samples, as those of its mispredicted end fall in the
 * loop around it. So its fix is worth more than leaving that one. */
static void refer_to_inner_loop(const HlEvidence *e, GPtrArray *fixes)
{
    const HlLoop *inner = hl_evidence_inner_loop(e);
    if (!inner || !fixes->len || !hl_fixes_are_all_to_leave(fixes) || hl_evidence_is_outer(e) ||
        inner->time.total.weight > e->loop->time.own.weight ||
        25 * inner->time.total.weight <= e->loop->time.own.weight)
        return;
    g_auto(HlDiagnosis) its = hl_diagnose(inner, e->analysis);
    const HlHint *hint = its.hints->len ? &g_array_index(its.hints, HlHint, 0) : NULL;
    if (!hint || !hint->gains_alone || g_str_equal(hint->id, "inner-fix") ||
        (hint->safety == HL_SAFETY_REWRITE && inner->measurement.limit == HL_LIMIT_MEMORY))
        return;
    g_ptr_array_set_size(fixes, 0);
    hl_propose_rewrite(&(HlProposal){.e = e, .fixes = fixes}, "inner-fix",
                       "it cannot vectorize, but %s, within it, has a fix: %s",
                       hl_loop_name_from(inner, e->loop), hint->text);
}

HlDiagnosis hl_diagnose(const HlLoop *loop, const HlAnalysis *analysis)
{
    HlDiagnosis result = hl_diagnosis_new(), *diagnosis = &result;
    g_auto(HlEvidence) e;
    hl_evidence_init(&e, loop, analysis);
    g_autoptr(GArray) blockers = hl_find_blockers(&e);
    const HlBlocker cause = hl_blocker_placed(&e, hl_decide_cause(&e, blockers));
    diagnosis->cause = cause.cause;
    diagnosis->unoptimized = HL_MACHINE_FACT(&e, UNOPTIMIZED);
    diagnosis->why = listed_words(&cause);
    diagnosis->why_site = cause.site;
    /* Only for a call are the source's fact and the code's known to be the same thing. */
    const bool is_call = cause.cause == HL_CAUSE_CALL || cause.cause == HL_CAUSE_MATH_ERRNO;
    if (!cause.source_fact || is_call || loop->site.file->is_library)
        diagnosis->why_inlined = hl_evidence_inlined_site(&e, cause.machine_fact);
    if (cause.cause == HL_CAUSE_MATH_ERRNO &&
        has_strayed(&e, diagnosis->why_inlined.site, cause.name))
        diagnosis->why_inlined = (HlCall){0};
    if (loop->compiled.ran == HL_RAN_VECTOR && loop->verdict.says == HL_SAYS_NOT_VECTORIZED)
        g_ptr_array_add(diagnosis->evidence,
                        (void *)"it is vector code already, from intrinsics or packed statements, "
                                "so the compiler's verdict does not matter");
    g_autoptr(GArray) standing = hl_blockers_standing(&e, &cause, blockers);
    add_context(&e, diagnosis, &cause);
    add_blockers(&e, diagnosis, standing);
    add_evidence(&e, diagnosis);
    g_autoptr(GPtrArray) fixes = hl_fixes_to_advise(&e, &cause, blockers);
    refer_to_inner_loop(&e, fixes);
    HL_EACH (const HlFix, fix, fixes)
        g_array_append_vals(diagnosis->hints, (HlHint[]){hl_fix_hint(fix)}, 1);
    return result;
}

GPtrArray *hl_advised_trials(const HlLoop *loop, const HlAnalysis *analysis,
                             const GPtrArray *singles)
{
    g_auto(HlEvidence) e;
    hl_evidence_init(&e, loop, analysis);
    g_autoptr(GArray) blockers = hl_find_blockers(&e);
    const HlBlocker cause = hl_blocker_placed(&e, hl_decide_cause(&e, blockers));
    g_autoptr(GPtrArray) advised = hl_fixes_to_advise(&e, &cause, blockers);
    GPtrArray *trials = g_ptr_array_new_with_free_func((GDestroyNotify)hl_fix_free);
    HL_EACH (const HlFix, fix, advised) {
        HlFix *made = hl_fix_with_edits(fix, singles);
        if (!made)
            continue;
        /* It promised no vector code, so it does not fail for want of that. */
        made->gains_alone |= made->stays_scalar;
        g_ptr_array_add(trials, made);
    }
    return trials;
}
