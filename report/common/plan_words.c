#include "report/common/plan_words.h"

#include "report/common/page.h"
#include "report/common/words.h"

enum {
    MOST_NAMED = 4,
    MOST_DROPPED = 6,
};

const char *hl_plan_seconds(double time)
{
    return time >= 0.095 ? hl_intern_printf("%.2f s", time)
                         : hl_intern_printf("%.2g ms", 1000 * time);
}

static const char *results_of(const HlComparison *comparison)
{
    g_auto(GStrv) names = g_strsplit(comparison->compared ?: "", "\n", -1);
    const char *what =
        hl_intern_printf("exit status%s%s", *names ? ", " : "",
                         hl_list_some((void **)names, g_strv_length(names), MOST_NAMED));
    const char *masked = comparison->masked > 1
                             ? hl_intern_printf("; apart from %s that vary by themselves",
                                                hl_text_count(comparison->masked, "field"))
                         : comparison->masked ? "; apart from 1 field that varies by itself"
                                              : "";
    const char *checked = comparison->checked ? " The --check command passes." : "";
    if (comparison->output == HL_OUTPUT_SAME)
        return hl_intern_printf("Its results are identical (compared: %s%s).%s", what, masked,
                                checked);
    if (comparison->output == HL_OUTPUT_ROUNDED)
        return hl_intern_printf(
            "Its results differ in rounding, by at most %.2g (compared: %s%s).%s",
            comparison->largest, what, masked, checked);
    return hl_intern_printf("It has no results that could be compared.%s", checked);
}

HlPlanResult hl_plan_result(const HlAnalysis *analysis)
{
    static const char *const clocks[] = {"wall time", "CPU time", "the time that it prints"};
    const HlTuning *tuning = analysis->tuning;
    const HlTiming *timing = &tuning->timing;
    const char *name = hl_program_name(analysis);
    if (!tuning->steps->len || !timing->speedup)
        return (HlPlanResult){.claim =
                                  hl_intern_printf("No %sfix was found that makes %s faster, in %s",
                                                   tuning->offers->len ? "allowed " : "", name,
                                                   hl_text_count(tuning->runs, "run"))};
    return (HlPlanResult){hl_intern_printf("%s runs %.2f\u00d7 faster", name, timing->speedup),
                          timing->low
                              ? hl_intern_printf("The speed-up is %.2f to %.2f, by %s over %s.",
                                                 timing->low, timing->high, clocks[timing->clock],
                                                 hl_text_count(timing->rounds, "round"))
                              : "That is from one sampled run.",
                          results_of(&tuning->comparison)};
}

const char *hl_plan_headline(const HlAnalysis *analysis)
{
    const HlTuning *tuning = analysis->tuning;
    const HlTiming *timing = &tuning->timing;
    const HlPlanResult result = hl_plan_result(analysis);
    if (!result.results)
        return hl_intern_printf("%s.", result.claim);
    const char *span = timing->clock == HL_CLOCK_PRINTED
                           ? "by its own account"
                           : hl_intern_printf("%s to %s", hl_plan_seconds(tuning->seconds),
                                              hl_plan_seconds(tuning->seconds / timing->speedup));
    const char *range = timing->low ? hl_intern_printf("%.2f to %.2f", timing->low, timing->high)
                                    : "from one sampled run";
    return hl_intern_printf("%s (%s; %s). %s", result.claim, span, range, result.results);
}

const char *hl_plan_step_place(const HlPlanStep *step)
{
    return step->site.line ? hl_intern_printf("%s:%u", step->site.file->name, step->site.line)
                           : step->site.file->name;
}

const char *hl_plan_step_times(const HlPlanStep *step)
{
    return step->before ? hl_intern_printf("%s to %s", hl_plan_seconds(step->before),
                                           hl_plan_seconds(step->after))
                        : "";
}

const char *hl_plan_step_words(const HlPlanStep *step)
{
    const char *words = step->hint.words ?: step->hint.text;
    return step->before ? hl_intern_printf("%s (%s)", words, hl_plan_step_times(step)) : words;
}

static void G_GNUC_PRINTF(2, 3) add(GPtrArray *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(list, (void *)hl_intern(text));
}

const char *hl_plan_flags_words(const HlPlanFlags *entry)
{
    return hl_intern_printf("%s needs %s: %s", entry->file->name, entry->flags, entry->how);
}

const char *hl_plan_offer_words(const HlOffer *offer)
{
    return hl_intern_printf("With --allow %s, %.2f\u00d7 in one run",
                            hl_allowance_name(offer->allowance), offer->speedup);
}

GPtrArray *hl_plan_duties(const HlTuning *tuning)
{
    GPtrArray *list = g_ptr_array_new();
    HL_EACH_IN (const HlPlanFlags, entry, tuning->flags)
        add(list, "%s", hl_plan_flags_words(entry));
    HL_EACH (const char, promise, tuning->promises)
        add(list, "You promise, for %s.", promise);
    return list;
}

const char *hl_plan_patch_file(const HlTuning *tuning, const char *patch)
{
    if (!patch)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    HlPage page = {.out = text};
    g_autoptr(GPtrArray) duties = hl_plan_duties(tuning);
    HL_EACH (const char, duty, duties)
        hl_put_line(&page, HL_STYLE_PLAIN, "# %s", duty);
    return hl_intern(g_string_append(text, patch)->str);
}

GPtrArray *hl_plan_unfixed(const HlAnalysis *analysis)
{
    GPtrArray *list = g_ptr_array_new();
    unsigned count = 0;
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlLoop, loop, analysis->loops) {
        const char *why = loop->trials.untried;
        unsigned failed = 0;
        bool has_fix = hl_loop_proven_fix(loop);
        HL_EACH_IN (const HlHint, trial, loop->trials.tried) {
            failed += trial->proof.verdict == HL_VERDICT_FAILED;
            has_fix |= trial->proof.vectorized || trial->gains_alone;
        }
        if (!why && failed && !has_fix)
            why = hl_intern_printf("%s left it scalar", hl_text_count(failed, "change"));
        if (why && (!analysis->tuning->steps->len || hl_loop_is_scalar(loop)) &&
            g_hash_table_add(named, (void *)hl_loop_users_place(loop)) && count++ < MOST_NAMED)
            add(list, "No fix for %s:%u: %s.", loop->site.file->name, loop->site.line, why);
    }
    if (count > MOST_NAMED)
        add(list, "Nor for %s; --format json has them all.",
            hl_text_count(count - MOST_NAMED, "other loop"));
    return list;
}

GPtrArray *hl_plan_alternatives(const HlAnalysis *analysis)
{
    const HlTuning *tuning = analysis->tuning;
    GPtrArray *list = g_ptr_array_new();
    HL_EACH_IN (const HlOffer, offer, tuning->offers) {
        g_autoptr(GString) steps = g_string_new(NULL);
        HL_EACH_IN (const HlPlanStep, step, offer->steps)
            if (step_at < MOST_NAMED)
                g_string_append_printf(steps, "%s%s, %s", step_at ? "; " : "",
                                       hl_plan_step_place(step), step->hint.text);
        add(list, "%s: %s%s.", hl_plan_offer_words(offer), steps->str,
            offer->steps->len > MOST_NAMED
                ? hl_intern_printf("; and %u more", offer->steps->len - MOST_NAMED)
                : "");
    }
    HL_EACH_IN (const HlPlanStep, step, tuning->dropped)
        if (step_at < MOST_DROPPED)
            add(list, "Tried and dropped for %s: %s (%s).", hl_plan_step_place(step),
                step->hint.words ?: step->hint.text, step->note ?: "no gain");
    if (tuning->dropped->len > MOST_DROPPED)
        add(list, "%u more were dropped; --format json has them all.",
            tuning->dropped->len - MOST_DROPPED);
    g_ptr_array_extend_and_steal(list, hl_plan_unfixed(analysis));
    if (tuning->note)
        add(list, "Note: %s.", tuning->note);
    return list;
}
