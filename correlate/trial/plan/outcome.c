#include "correlate/trial/plan/outcome.h"

#include "correlate/model/template.h"

#define LEAST_SEEN 1.06
#define LEAST_OFFER 1.04 /* over the next best, since it is from one run */

HlOutcome hl_outcome_new(GPtrArray *candidates)
{
    return (HlOutcome){hl_tuning_new(), candidates, g_ptr_array_new(), g_ptr_array_new(), 0};
}

void hl_outcome_clear(HlOutcome *outcome)
{
    hl_tuning_free(outcome->tuning);
    g_ptr_array_unref(outcome->planned);
    g_ptr_array_unref(outcome->offered);
}

static HlPlanStep step_of(const HlOutcome *outcome, const HlCandidate *candidate)
{
    const HlLoop *loop = candidate->trials->loop;
    const bool edits = candidate->fix->edits->len;
    return (HlPlanStep){edits ? loop->site : (HlSite){.file = hl_candidate_unit(candidate)->file},
                        edits ? loop->function : NULL,
                        hl_fix_hint(candidate->fix),
                        (candidate->before + candidate->to_beat) * outcome->seconds_per_weight,
                        candidate->after * outcome->seconds_per_weight,
                        NULL};
}

static int by_saving(const void *left, const void *right)
{
    const HlPlanStep *a = left, *b = right;
    return HL_COMPARE(b->before - b->after, a->before - a->after);
}

static void add_promises(HlTuning *tuning, const HlCandidate *step, HlSite site)
{
    HL_EACH_IN (const HlCondition, condition, step->fix->conditions) {
        if (condition->holds || condition->kind->safety != HL_SAFETY_NEEDS_PROMISE)
            continue;
        const char *text = hl_intern_printf("%s%s: %s", site.file->name,
                                            site.line ? hl_intern_printf(":%u", site.line) : "",
                                            hl_fill(condition->kind->words, condition->operands));
        if (!g_ptr_array_find(tuning->promises, text, NULL))
            g_ptr_array_add(tuning->promises, (void *)text);
    }
}

void hl_outcome_set_plan(HlOutcome *outcome, const HlProgram *program, const GPtrArray *steps)
{
    HlTuning *tuning = outcome->tuning;
    g_autoptr(GArray) edits = g_array_new(false, false, sizeof(HlEdit));
    HL_EACH (HlCandidate, candidate, steps) {
        const HlPlanStep step = step_of(outcome, candidate);
        g_array_append_val(tuning->steps, step);
        g_ptr_array_add(outcome->planned, candidate);
        add_promises(tuning, candidate, step.site);
        HL_EACH_IN (const HlEdit, edit, candidate->fix->edits)
            hl_edits_add(edits, *edit);
        candidate->trials->result->untried = NULL;
        HlProof *proof = &candidate->attempt->proof;
        proof->recommended = true;
        proof->verdict = HL_VERDICT_PROVEN;
        proof->timing = tuning->timing;
        proof->comparison = tuning->comparison;
        proof->note = steps->len > 1 ? "that is with the plan's other steps" : NULL;
    }
    g_array_sort(tuning->steps, by_saving);
    hl_program_flags(program, steps, tuning->flags);
    tuning->patch = hl_edits_patch(edits, NULL);
    if (tuning->patch && !g_utf8_validate(tuning->patch, -1, NULL))
        tuning->binary_patch = hl_edits_binary_patch(edits, NULL);
}

void hl_outcome_add_offer(HlOutcome *outcome, const GPtrArray *steps, double speedup)
{
    HlTuning *tuning = outcome->tuning;
    HlAllowance needs = 0;
    HL_EACH (const HlCandidate, step, steps)
        needs |= step->needs;
    double known = tuning->steps->len ? tuning->timing.speedup : 1;
    HL_EACH_IN (const HlOffer, other, tuning->offers)
        known = other->allowance & ~needs ? known : MAX(known, other->speedup);
    if (!needs || speedup < known * LEAST_OFFER)
        return;
    GArray *list = hl_tuning_add_offer(tuning, needs, speedup);
    HL_EACH (HlCandidate, candidate, steps)
        if (!g_ptr_array_find(outcome->planned, candidate, NULL)) {
            g_array_append_vals(list, (HlPlanStep[]){step_of(outcome, candidate)}, 1);
            g_ptr_array_add(outcome->offered, candidate);
            candidate->attempt->proof.note = hl_intern_printf(
                "it gains, but needs --allow %s", hl_allowance_name(candidate->needs ?: needs));
        }
    g_array_sort(list, by_saving);
}

/* Its code was seen to run faster, though not clearly or not by enough to be in the plan. */
static bool is_undecided(const HlCandidate *candidate)
{
    return !candidate->note && candidate->before > LEAST_SEEN * candidate->after;
}

static const char *why_dropped(const HlCandidate *candidate)
{
    if (!candidate->is_settled)
        return "another fix gains more, or the whole gains too little";
    if (candidate->to_beat)
        return "another fix for the same loops gains as much, or more";
    return is_undecided(candidate) ? "it saves too little time to tell from chance"
                                   : hl_intern_printf("the code that it changes ran at %.2f\u00d7",
                                                      candidate->before / candidate->after);
}

void hl_outcome_conclude(HlOutcome *outcome)
{
    HL_EACH (const HlCandidate, candidate, outcome->candidates) {
        if (g_ptr_array_find(outcome->planned, candidate, NULL) ||
            g_ptr_array_find(outcome->offered, candidate, NULL) ||
            (!candidate->note && !candidate->before))
            continue;
        HlPlanStep step = step_of(outcome, candidate);
        step.note = candidate->note ?: why_dropped(candidate);
        HlProof *proof = &candidate->attempt->proof;
        proof->verdict = !is_undecided(candidate) ? HL_VERDICT_REFUTED
                         : proof->vectorized      ? HL_VERDICT_VECTORIZES
                                                  : HL_VERDICT_COMPILES;
        proof->note = proof->comparison.output ? NULL : step.note;
        g_array_append_val(outcome->tuning->dropped, step);
    }
}
