#include "correlate/trial/plan/search.h"

#include "correlate/advice/gain.h"
#include "correlate/input/inputs.h"
#include "correlate/trial/plan/saving.h"

/* Of the time, for one sampled run to stand as the plan when the search is cut short. */
#define LEAST_UNTIMED 0.12

#define SLOWER 1.1    /* than it should be, for a run to be in doubt */
#define UNSTEADY 1.03 /* between two runs of the unchanged program */

enum {
    MOST_CONTROLS = 4,
};

/* A candidate in one round. */
typedef struct {
    HlCandidate *candidate;
    HlRegion region;
    HlRegionTime before;
    double priority;
} Entry;

/* A step that was taken, and the run that showed it. */
typedef struct {
    const HlCandidate *candidate;
    HlRegion region;
    double saved;
    const HlRunProfile *run;
} Gain;

/* What a run has to beat. Where the machine's speed varies, the two run at once on one CPU. */
typedef struct {
    const GPtrArray *steps;
    double weight;
    const HlRunProfile *run; /* NULL unless they did */
} Control;

HlSelection hl_selection_copy(const HlSelection *selection)
{
    return (HlSelection){g_ptr_array_copy(selection->steps, NULL, NULL),
                         g_array_copy(selection->gains)};
}

void hl_selection_clear(HlSelection *selection)
{
    g_clear_pointer(&selection->steps, g_ptr_array_unref);
    g_clear_pointer(&selection->gains, g_array_unref);
}

static bool any_rounds(const GPtrArray *steps)
{
    HL_EACH (const HlCandidate, step, steps)
        if (step->fix->rounds)
            return true;
    return false;
}

bool hl_selection_rounds(const HlSelection *selection)
{
    return any_rounds(selection->steps);
}

/* ---- Sampled runs ---- */

static HlRunProfile *read_recording(const HlSearch *search, const char *recording,
                                    const GArray *substitutes, double total)
{
    const HlBuilder *builder = search->screening->builder;
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_ptr_array_add(paths, (void *)recording);
    HL_EACH_IN (const HlSubstitute, substitute, substitutes)
        g_ptr_array_add(paths, (void *)substitute->file);
    g_ptr_array_add(paths, NULL);
    g_autoptr(HlProblems) problems = hl_problems_new();
    g_autoptr(HlInputs) inputs = hl_inputs_read((const char *const *)paths->pdata, NULL, problems);
    if (!inputs->profile || !inputs->profile->samples)
        return NULL;
    HlAnalysis *analysis = builder->analyzer->run(
        inputs, hl_resolver_new(builder->roots, builder->maps), HL_NO_CAUSES, problems);
    HlRunProfile *profile = hl_run_profile_new(analysis, total);
    builder->analyzer->free(analysis);
    return profile;
}

static const char *new_recording(const HlSearch *search)
{
    return hl_intern_printf("%s/run", hl_job_runner_new_dir(search->screening->builder->runner));
}

static double weight_of(const HlRunProfile *run)
{
    return hl_region_time(run, &(HlRegion){0}).weight;
}

/* NULL without an error if the results are wrong, as `*comparison` then says. */
static HlRunProfile *sample(HlSearch *search, const GArray *substitutes, bool rounds,
                            HlComparison *comparison, GError **error)
{
    const char *recording = new_recording(search);
    HlSingleRun run = {0};
    const bool ran =
        hl_experiment_run_once(search->experiment, substitutes, rounds, recording, &run, error);
    *comparison = run.comparison;
    if (!ran || hl_comparison_refutes(comparison, rounds))
        return NULL;
    HlRunProfile *profile = read_recording(search, recording, substitutes, run.pace);
    if (!profile)
        hl_fail(error, HL_ERROR_FAILED, "its run gave no samples");
    else
        g_ptr_array_add(search->profiles, profile);
    search->is_unlike_first = run.pace || run.is_short;
    return profile;
}

bool hl_search_runs_pairs(const HlSearch *search)
{
    return search->is_unsteady && hl_experiment_can_share_cpu(search->experiment);
}

static void note_unchanged(HlSearch *search, double weight)
{
    search->is_unsteady |= weight > UNSTEADY * search->total || UNSTEADY * weight < search->total;
}

/* A fix seldom makes a program much slower, and a busy machine often does. If the unchanged program
 * is now slow as well, the run is scaled to the speed that the machine had at first. */
static void allow_for_load(HlSearch *search, HlRunProfile *run, double expected)
{
    if (weight_of(run) < SLOWER * expected || search->controls == MOST_CONTROLS)
        return;
    search->controls++;
    const HlRunProfile *control =
        sample(search, search->unchanged, false, &(HlComparison){0}, NULL);
    if (!control)
        return;
    note_unchanged(search, weight_of(control));
    if (weight_of(control) > SLOWER * search->total)
        hl_run_profile_scale(run, search->total / weight_of(control));
}

/* Both are scaled to the speed that the machine had at first. NULL if the results are wrong, as
 * `*comparison` then says, or if the two could not be run. */
static HlRunProfile *sample_beside(HlSearch *search, const GArray *substitutes, bool rounds,
                                   Control *control, HlComparison *comparison)
{
    g_autoptr(GArray) known = hl_program_build(search->program, control->steps, NULL);
    const GArray *const programs[] = {known, substitutes};
    const char *const recordings[] = {new_recording(search), new_recording(search)};
    if (!known || !hl_experiment_sample_together(search->experiment, programs,
                                                 rounds || any_rounds(control->steps), recordings,
                                                 comparison)) {
        *comparison = (HlComparison){0};
        return NULL;
    }
    if (hl_comparison_refutes(comparison, rounds))
        return NULL;
    HlRunProfile *runs[2];
    for (int i = 0; i < 2; i++) {
        if (!(runs[i] = read_recording(search, recordings[i], programs[i], 0)))
            return NULL;
        g_ptr_array_add(search->profiles, runs[i]);
    }
    const double scale = control->weight / weight_of(runs[0]);
    hl_run_profile_scale(runs[0], scale);
    hl_run_profile_scale(runs[1], scale);
    control->run = runs[0];
    return runs[1];
}

/* `expected` is the program's weight if none of the untried steps changes it. */
static const HlRunProfile *sample_steps(HlSearch *search, const GPtrArray *steps, double expected,
                                        Control *control, HlComparison *comparison, GError **error)
{
    const gint64 start = g_get_monotonic_time();
    g_autoptr(GArray) substitutes = hl_program_build(search->program, steps, error);
    if (!substitutes)
        return NULL;
    const bool shares_cpu = hl_search_runs_pairs(search);
    HlRunProfile *run =
        shares_cpu ? sample_beside(search, substitutes, any_rounds(steps), control, comparison)
                   : NULL;
    if (!run && !(shares_cpu && hl_comparison_refutes(comparison, any_rounds(steps))))
        run = sample(search, substitutes, any_rounds(steps), comparison, error);
    search->run_seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    if (!run)
        return NULL;
    if (weight_of(run) < search->best_run.weight) {
        g_ptr_array_set_size(search->best_run.steps, 0);
        g_ptr_array_extend(search->best_run.steps, (GPtrArray *)steps, NULL, NULL);
        search->best_run.weight = weight_of(run);
        search->best_run.comparison = *comparison;
    }
    if (control->run)
        return run;
    if (shares_cpu)
        hl_experiment_keep_alone(search->experiment);
    allow_for_load(search, run, expected);
    return run;
}

/* Whatever disturbs a run makes it slower, so the lesser time is the safer one to beat. */
static HlRegionTime unchanged_time(const HlSearch *search, const HlRegion *region)
{
    HlRegionTime least = hl_region_time(search->profiles->pdata[0], region);
    for (guint i = 1; i < search->baselines; i++) {
        const HlRegionTime time = hl_region_time(search->profiles->pdata[i], region);
        least = time.weight < least.weight ? time : least;
    }
    return least;
}

bool hl_search_begin(HlSearch *search, const GArray *unchanged, HlSelection *selection,
                     HlComparison *comparison, GError **error)
{
    *selection = (HlSelection){g_ptr_array_new(), g_array_new(false, false, sizeof(Gain))};
    search->profiles = g_ptr_array_new_with_free_func((GDestroyNotify)hl_run_profile_free);
    search->unchanged = unchanged;
    search->best_run.steps = g_ptr_array_new();
    g_ptr_array_add(search->profiles, hl_run_profile_new(search->screening->analysis, 0));
    if (!sample(search, unchanged, false, comparison, error))
        return *error ? false
                      : hl_fail(error, HL_ERROR_FAILED,
                                "the unchanged program's results vary from run to run (%s); "
                                "--check COMMAND can judge them",
                                comparison->difference ?: "in rounding");
    if (search->is_unlike_first) {
        g_ptr_array_remove_index(search->profiles, 0);
        sample(search, unchanged, false, &(HlComparison){0}, NULL);
    }
    search->baselines = search->profiles->len;
    search->total = unchanged_time(search, &(HlRegion){0}).weight;
    HL_EACH (const HlRunProfile, baseline, search->profiles)
        note_unchanged(search, weight_of(baseline));
    search->best_run.weight = search->total * (1 - LEAST_UNTIMED);
    return true;
}

void hl_search_clear(HlSearch *search)
{
    g_clear_pointer(&search->profiles, g_ptr_array_unref);
    g_clear_pointer(&search->best_run.steps, g_ptr_array_unref);
}

/* ---- The time that a region takes now ---- */

/* Stretches that are apart in the source, of which one calls the other. */
static bool are_linked(const HlSearch *search, const HlRegion *a, const HlRegion *b)
{
    return a->file && b->file && !hl_regions_overlap(a, b) &&
           hl_regions_share_time(search->profiles->pdata[0], a, b);
}

/* Whether a change to one would show in the time of the other. */
static bool interfere(const HlSearch *search, const HlCandidate *a, const HlRegion *of_a,
                      const HlCandidate *b, const HlRegion *of_b)
{
    return hl_candidates_interfere(a, of_a, b, of_b) ||
           hl_regions_share_time(search->profiles->pdata[0], of_a, of_b);
}

static bool contains(const HlRegion *outer, const HlCandidate *owner, const Gain *gain)
{
    const HlRegion *inner = &gain->region;
    if (!outer->file)
        return !outer->unit || (inner->file ? gain->candidate->trials->unit->file == outer->unit
                                            : inner->unit == outer->unit);
    return inner->file && hl_candidates_interfere(owner, outer, gain->candidate, inner);
}

/* From the last run that measured a step around the region, less what steps in it saved since. */
static HlRegionTime time_now(const HlSearch *search, const HlSelection *selection,
                             const HlCandidate *owner, const HlRegion *region)
{
    HlRegionTime time = unchanged_time(search, region);
    HL_EACH_IN (const Gain, gain, selection->gains) {
        const HlRegion *own = &gain->region;
        const bool is_around = !own->file
                                   ? !own->unit || (own->unit == owner->trials->unit->file &&
                                                    (region->file || region->unit))
                                   : own->file == region->file && own->first <= region->first &&
                                         own->last >= region->last;
        if (is_around || are_linked(search, own, region))
            time = hl_region_time(gain->run, region);
        else if (contains(region, owner, gain))
            time.weight = MAX(time.weight - gain->saved, 0);
    }
    return time;
}

static double total_now(const HlSearch *search, const HlSelection *selection)
{
    double total = search->total;
    HL_EACH_IN (const Gain, gain, selection->gains)
        total -= gain->saved;
    return total;
}

/* The HlSaving of each entry. */
static GArray *savings_in(const GArray *round, const HlRunProfile *run)
{
    GArray *savings = g_array_new(false, false, sizeof(HlSaving));
    HL_EACH_IN (const Entry, entry, round) {
        const HlFix *fix = entry->candidate->fix;
        const HlSaving saving = {
            entry->before, hl_region_time(run, &entry->region), entry->region.file,
            entry->region.unit && !fix->edits->len ? hl_fix_hint(fix).flags : NULL,
            hl_fix_only_reorders(fix)};
        g_array_append_val(savings, saving);
    }
    return savings;
}

/* ---- One round ---- */

static int by_priority(const void *a, const void *b)
{
    return HL_COMPARE(((const Entry *)b)->priority, ((const Entry *)a)->priority);
}

/* A loop that is vector code by now gains nothing from another way to that. */
static bool is_superseded(const HlCandidate *candidate, const HlSelection *selection)
{
    const bool only_vectorizes = !candidate->fix->gains_alone && candidate->lines.file;
    HL_EACH (const HlCandidate, step, selection->steps)
        if (step == candidate || (only_vectorizes && step->trials == candidate->trials &&
                                  step->attempt->proof.vectorized))
            return true;
    return !candidate->fix->edits->len && !hl_candidate_brings_flags(candidate, selection->steps);
}

static GArray *open_entries(const HlSearch *search, const HlSelection *selection,
                            HlAllowance allowance)
{
    GArray *entries = g_array_new(false, false, sizeof(Entry));
    HL_EACH (HlCandidate, candidate, search->candidates) {
        if (candidate->is_settled || (candidate->needs & ~allowance) ||
            is_superseded(candidate, selection) ||
            (hl_fix_hint(candidate->fix).assumes_no_overlap &&
             hl_loop_trials_saw_overlap(candidate->trials)))
            continue;
        Entry entry = {candidate, hl_candidate_region(candidate, selection->steps), .priority = 0};
        entry.before = time_now(search, selection, candidate, &entry.region);
        const HlLoop *loop = candidate->trials->loop;
        const HlRegion own = {loop->site.file, loop->site.line,
                              MAX(loop->end_line, loop->site.line), NULL};
        /* A flag gains in many loops at once, but takes the credit from edits that come after. */
        const bool is_for_loop = candidate->fix->edits->len ||
                                 (candidate->attempt->proof.vectorized && !search->is_hurried);
        const double stake = is_for_loop
                                 ? time_now(search, selection, candidate,
                                            candidate->lines.file ? &candidate->lines : &own)
                                       .weight
                                 : 0;
        entry.priority = candidate->prospect * MAX(stake, is_for_loop ? 0 : entry.before.weight);
        /* Results that differ cost several runs. */
        entry.priority /= search->is_hurried && candidate->fix->rounds ? 2 : 1;
        if (hl_is_worth_saving(entry.before.weight, search->total))
            g_array_append_val(entries, entry);
    }
    g_array_sort(entries, by_priority);
    return entries;
}

static bool fits(const HlSearch *search, const Entry *entry, const GArray *round,
                 const HlSelection *selection)
{
    const HlCandidate *candidate = entry->candidate;
    HL_EACH_IN (const Entry, other, round)
        if (other->candidate->suspects != candidate->suspects ||
            hl_candidates_exclude(candidate, other->candidate) ||
            interfere(search, candidate, &entry->region, other->candidate, &other->region))
            return false;
    /* What it displaces must be within the region that is measured. */
    HL_EACH (const HlCandidate, step, selection->steps)
        if (hl_candidates_exclude(candidate, step) &&
            !hl_candidates_interfere(candidate, &entry->region, step,
                                     step->lines.file ? &step->lines : &step->measured))
            return false;
    return true;
}

static void add_step(GPtrArray *steps, HlCandidate *candidate)
{
    for (guint i = steps->len; i-- > 0;)
        if (hl_candidates_exclude(candidate, steps->pdata[i]))
            g_ptr_array_remove_index(steps, i);
    g_ptr_array_add(steps, candidate);
}

static int by_safety(const void *a, const void *b)
{
    return hl_fix_compare(((const Entry *)a)->candidate->fix, ((const Entry *)b)->candidate->fix);
}

/* The next runs take half of the suspects each, until one is left. */
static void blame(GArray *round, const HlComparison *comparison, const GError *error)
{
    static unsigned groups;
    if (round->len > 1) {
        g_array_sort(round, by_safety);
        HL_EACH_IN (const Entry, entry, round)
            entry->candidate->suspects = groups + 1 + (2 * entry_at >= round->len);
        groups += 2;
        return;
    }
    HlCandidate *culprit = g_array_index(round, Entry, 0).candidate;
    culprit->is_settled = true;
    culprit->attempt->proof.verdict = HL_VERDICT_REFUTED;
    culprit->attempt->proof.comparison = *comparison;
    culprit->note =
        error ? hl_intern(error->message)
              : hl_intern_printf("the results differ%s: %s",
                                 comparison->output == HL_OUTPUT_ROUNDED ? " in rounding" : "",
                                 comparison->difference ?: "in the last digits");
}

static double saved_by_rivals(const HlSelection *selection, const HlCandidate *candidate)
{
    double saved = 0;
    HL_EACH_IN (const Gain, gain, selection->gains)
        saved += hl_candidates_exclude(candidate, gain->candidate) ? gain->saved : 0;
    return saved;
}

static void weigh(const HlSearch *search, HlSelection *selection, const GArray *round,
                  const HlRunProfile *run)
{
    g_autoptr(GArray) savings = savings_in(round, run);
    HL_EACH_IN (const Entry, entry, round) {
        const HlSaving *saving = &g_array_index(savings, HlSaving, entry_at);
        HlCandidate *candidate = entry->candidate;
        candidate->measured = entry->region;
        candidate->before = saving->before.weight;
        candidate->after = saving->after.weight;
        candidate->to_beat = saved_by_rivals(selection, candidate);
        candidate->suspects = 0;
        candidate->is_settled = !hl_saving_is_clear(saving, savings, search->total);
        if (candidate->is_settled)
            continue;
        add_step(selection->steps, candidate);
        const Gain gain = {candidate, entry->region, candidate->before - candidate->after, run};
        g_array_append_val(selection->gains, gain);
    }
}

static bool was_taken(const HlSelection *selection, const HlCandidate *candidate)
{
    HL_EACH_IN (const Gain, gain, selection->gains)
        if (gain->candidate == candidate)
            return true;
    return false;
}

bool hl_search_step(HlSearch *search, HlSelection *selection, HlAllowance allowance)
{
    g_autoptr(GArray) entries = open_entries(search, selection, allowance);
    g_autoptr(GArray) round = g_array_new(false, false, sizeof(Entry));
    g_autoptr(GPtrArray) steps = g_ptr_array_copy(selection->steps, NULL, NULL);
    HL_EACH_IN (const Entry, entry, entries)
        if (!was_taken(selection, entry->candidate) && fits(search, entry, round, selection)) {
            g_array_append_vals(round, entry, 1);
            add_step(steps, entry->candidate);
        }
    if (!round->len)
        return false;
    g_autoptr(GError) error = NULL;
    HlComparison comparison = {0};
    Control control = {selection->steps, total_now(search, selection), NULL};
    double expected = control.weight;
    HL_EACH_IN (const Entry, entry, round)
        expected += saved_by_rivals(selection, entry->candidate);
    const HlRunProfile *run = sample_steps(search, steps, expected, &control, &comparison, &error);
    if (!run && hl_job_runner_out_of_time(search->screening->builder->runner))
        return false;
    HL_EACH_IN (Entry, entry, round)
        if (control.run)
            entry->before = hl_region_time(control.run, &entry->region);
    if (run)
        weigh(search, selection, round, run);
    else
        blame(round, &comparison, error);
    return true;
}

void hl_search_confirm(HlSearch *search, HlSelection *selection)
{
    HlComparison comparison;
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    Control control = {none, search->total, NULL};
    const HlRunProfile *run =
        selection->steps->len ? sample_steps(search, selection->steps, total_now(search, selection),
                                             &control, &comparison, NULL)
                              : NULL;
    if (!run)
        return;
    g_autoptr(GArray) round = g_array_new(false, false, sizeof(Entry));
    HL_EACH (HlCandidate, step, selection->steps) {
        /* One that displaced another is credited with all that the two together saved. */
        bool is_alone = step->measured.file;
        for (guint i = 0; i < step_at; i++)
            is_alone &= !are_linked(search, &step->measured,
                                    &((const HlCandidate *)selection->steps->pdata[i])->measured);
        if (is_alone) {
            step->before = (control.run ? hl_region_time(control.run, &step->measured)
                                        : unchanged_time(search, &step->measured))
                               .weight;
            step->to_beat = 0;
        }
        /* Without variance, as its luck was in the first run too. */
        const Entry entry = {step, step->measured, {.weight = step->before}, 0};
        g_array_append_val(round, entry);
    }
    g_autoptr(GArray) savings = savings_in(round, run);
    for (guint i = round->len; i-- > 0;) {
        const HlSaving *saving = &g_array_index(savings, HlSaving, i);
        HlCandidate *step = selection->steps->pdata[i];
        bool is_last = true;
        for (guint k = i + 1; k < selection->steps->len; k++) {
            const HlCandidate *later = selection->steps->pdata[k];
            is_last &= !interfere(search, step, &step->measured, later, &later->measured);
        }
        const bool gained = hl_saving_is_clear(saving, savings, search->total);
        if (is_last || !gained)
            step->after = saving->after.weight;
        if (gained)
            continue;
        step->is_settled = true;
        g_ptr_array_remove_index(selection->steps, i);
    }
}
