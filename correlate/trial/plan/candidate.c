#include "correlate/trial/plan/candidate.h"

#include "ccff/base/collections.h"
#include "correlate/advice/gain.h"
#include "correlate/source/scan/source.h"

enum {
    MOST_ALIKE = 2, /* ways to vectorize one loop that need the same allowance */
};

static bool spans(const HlSourceLoop *loop, uint32_t line)
{
    return line >= loop->first_line && line <= loop->end_line;
}

/* The smallest nest around the loop that has all the edits in its nest. Those in a declaration or
 * a parameter list change no other loop's speed. */
static HlRegion lines_of(const HlLoop *loop, const HlFix *fix)
{
    const HlSourceLoop *widest = loop->source;
    if (!fix->edits->len || !widest)
        return (HlRegion){0};
    HL_EACH_IN (const HlEdit, edit, fix->edits) {
        const HlSourceFunction *function = loop->source->function;
        if (edit->file != loop->site.file ||
            (function && (edit->line < function->first_line || edit->line > function->end_line) &&
             loop->diagnosis.cause == HL_CAUSE_CALL))
            return (HlRegion){0};
        const HlSourceLoop *around = widest;
        while (around && !spans(around, edit->line))
            around = around->parent;
        widest = around ?: widest;
    }
    return (HlRegion){loop->site.file, widest->first_line, widest->end_line, NULL};
}

/* These two may gain with or without vector code. */
static bool is_general_flag(const HlFix *fix)
{
    return hl_word_among(fix->id, " optimize march ");
}

static double prospect_of(const HlLoop *loop, const HlAttempt *attempt)
{
    if (attempt->fix->is_speculative ||
        (!attempt->fix->gains_alone && !hl_fix_inlines(attempt->fix) &&
         hl_vectors_cannot_help(loop)))
        return 0.1;
    if (attempt->rank != UINT_MAX)
        return 1.0 / (1 + 0.2 * attempt->rank);
    if (attempt->fix->gains_alone || hl_fix_inlines(attempt->fix))
        return 0.6;
    /* An edit of one loop goes before a flag for its whole file. */
    return !attempt->proof.vectorized ? 0.2 : attempt->fix->edits->len ? 0.55 : 0.35;
}

static HlAllowance needs_of(const HlFix *fix)
{
    return (fix->safety >= HL_SAFETY_NEEDS_PROMISE ? HL_ALLOW_PROMISE : 0) |
           (fix->rounds ? HL_ALLOW_ROUNDING : 0);
}

static bool can_be_patched(const HlFix *fix)
{
    HL_EACH_IN (const HlEdit, edit, fix->edits)
        if (*edit->file->name == '/')
            return false;
    return true;
}

const HlRecipe *hl_candidate_unit(const HlCandidate *candidate)
{
    return candidate->attempt->variant->units[0];
}

static bool is_needless(const HlCandidate *candidate, const GPtrArray *known)
{
    const HlFix *fix = candidate->fix;
    unsigned alike = 0;
    HL_EACH (const HlCandidate, other, known) {
        const bool same_flags = hl_fix_hint(other->fix).flags == hl_fix_hint(fix).flags;
        if (same_flags && other->attempt->proof.patch == candidate->attempt->proof.patch &&
            (!fix->flags->len || hl_candidate_unit(other) == hl_candidate_unit(candidate)))
            return true;
        alike += other->trials == candidate->trials && other->needs == candidate->needs &&
                 other->attempt->proof.vectorized && !other->fix->gains_alone;
    }
    return alike >= MOST_ALIKE && !fix->gains_alone && !is_general_flag(fix);
}

GPtrArray *hl_candidates_new(const HlScreening *screening)
{
    GPtrArray *candidates = g_ptr_array_new_with_free_func(g_free);
    HL_EACH (const HlLoopTrials, trials, screening->loops)
        HL_EACH (HlAttempt, attempt, trials->attempts) {
            const HlFix *fix = attempt->fix;
            const HlCandidate candidate = {.trials = trials,
                                           .attempt = attempt,
                                           .fix = fix,
                                           .lines = lines_of(trials->loop, fix),
                                           .prospect = prospect_of(trials->loop, attempt),
                                           .needs = needs_of(fix)};
            const bool works =
                attempt->proof.verdict != HL_VERDICT_FAILED ||
                ((is_general_flag(fix) || hl_fix_inlines(fix) || hl_fix_saves_scalar_work(fix)) &&
                 !attempt->variant->failure);
            if (works && !can_be_patched(fix))
                trials->result->untried = "its edit is outside the source root; name the top "
                                          "directory with --source-root";
            else if (works && !is_needless(&candidate, candidates))
                g_ptr_array_add(candidates, g_memdup2(&candidate, sizeof candidate));
        }
    return candidates;
}

bool hl_candidate_brings_flags(const HlCandidate *candidate, const GPtrArray *steps)
{
    HL_EACH (const char, flag, candidate->fix->flags) {
        /* This one changes only the loop that gets the directive. */
        bool is_known = candidate->fix->edits->len && g_str_equal(flag, "-fopenmp-simd");
        HL_EACH (const HlCandidate, step, steps)
            is_known |= hl_candidate_unit(step) == hl_candidate_unit(candidate) &&
                        g_ptr_array_find(step->fix->flags, flag, NULL);
        if (!is_known)
            return true;
    }
    return false;
}

HlRegion hl_candidate_region(const HlCandidate *candidate, const GPtrArray *steps)
{
    if (candidate->fix->partner || candidate->fix->edited)
        return (HlRegion){0};
    if (!candidate->lines.file || hl_candidate_brings_flags(candidate, steps))
        return (HlRegion){.unit = candidate->trials->unit->file};
    HlRegion region = candidate->lines;
    HL_EACH (const HlCandidate, step, steps)
        if (hl_regions_overlap(&step->lines, &candidate->lines)) {
            region.first = MIN(region.first, step->lines.first);
            region.last = MAX(region.last, step->lines.last);
        }
    return region;
}

/* Two ways to vector code are alternatives, but what saves work may come on top of another edit. */
static bool add_up(const HlFix *a, const HlFix *b)
{
    g_autoptr(HlFix) both = a->gains_alone || b->gains_alone ? hl_fix_combine(a, b) : NULL;
    return both;
}

bool hl_candidates_exclude(const HlCandidate *a, const HlCandidate *b)
{
    if (hl_regions_overlap(&a->lines, &b->lines) &&
        (a->fix->replaces_loop || b->fix->replaces_loop ||
         (a->trials->loop->source == b->trials->loop->source && !add_up(a->fix, b->fix))))
        return true;
    g_autoptr(GArray) both = g_array_copy(a->fix->edits);
    HL_EACH_IN (const HlEdit, edit, b->fix->edits)
        if (!hl_edits_add(both, *edit))
            return true;
    return false;
}

bool hl_candidates_interfere(const HlCandidate *a, const HlRegion *of_a, const HlCandidate *b,
                             const HlRegion *of_b)
{
    if ((!of_a->file && !of_a->unit) || (!of_b->file && !of_b->unit))
        return true;
    if (of_a->unit || of_b->unit)
        return a->trials->unit->file == b->trials->unit->file;
    return hl_regions_overlap(of_a, of_b);
}
