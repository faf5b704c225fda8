#include "report/common/page.h"
#include "report/common/words.h"

enum {
    MOST_NAMED = 3, /* loops, files or trials */
};

static void add_list(GString *text, const char *verb, const char *lines)
{
    g_auto(GStrv) places = g_strsplit(lines ?: "", "\n", -1);
    if (*places)
        g_string_append_printf(text, "%s%s", verb,
                               hl_list_some((void **)places, g_strv_length(places), MOST_NAMED));
}

static void add_timing(GString *text, const HlTiming *timing)
{
    static const char *const clocks[] = {"", " in CPU time", " by its own account"};
    if (timing->speed == HL_SPEED_FASTER || timing->speed == HL_SPEED_SLOWER)
        g_string_append_printf(text, "; the program runs %.2f\u00d7 %s",
                               MAX(timing->speedup, 1 / timing->speedup),
                               hl_speed_names[timing->speed]);
    else
        g_string_append_printf(text, "; %s, at %.2f\u00d7",
                               timing->speed == HL_SPEED_SAME
                                   ? "the program gains nothing"
                                   : "any change in speed is within the noise",
                               timing->speedup);
    g_string_append_printf(text, " (speed-up of %.2f to %.2f%s)", timing->low, timing->high,
                           clocks[timing->clock]);
}

static void add_comparison(GString *text, const HlProof *proof)
{
    static const char *const outputs[] = {
        [HL_OUTPUT_SAME] = "its output is the same",
        [HL_OUTPUT_ROUNDED] = "its output differs in rounding",
        [HL_OUTPUT_DIFFERENT] = "its output differs",
        [HL_OUTPUT_VARIES] = "its output varies by itself, so nothing is left to compare",
        [HL_OUTPUT_EMPTY] = "it has no output, so there is nothing to compare",
    };
    const HlComparison *comparison = &proof->comparison;
    g_string_append_printf(text, "; %s", outputs[comparison->output]);
    if (comparison->largest > 0)
        g_string_append_printf(text, ", by at most %.2g", comparison->largest);
    if (comparison->difference && proof->verdict == HL_VERDICT_REFUTED && !proof->timing.speed) {
        g_string_append_printf(
            text, "%s (%s)",
            comparison->output == HL_OUTPUT_ROUNDED ? ", which this fix must not change" : "",
            comparison->difference);
        return;
    }
    if (comparison->compared && *comparison->compared) {
        add_list(text, " (compared: exit status, ", comparison->compared);
        if (comparison->masked)
            g_string_append_printf(text, "; not %u %s", comparison->masked,
                                   comparison->masked > 1 ? "fields that vary"
                                                          : "field that varies");
        g_string_append_c(text, ')');
    }
    if (comparison->checked)
        g_string_append(text, "; the --check command passes");
    else if (hl_comparison_is_blind(comparison) && proof->verdict != HL_VERDICT_REFUTED &&
             !proof->recommended)
        g_string_append(text, ", and without --check only a safe fix is recommended");
}

const char *hl_proof_outcome(const HlProof *proof)
{
    if (proof->verdict == HL_VERDICT_FAILED)
        return proof->note ?: "still scalar";
    g_autoptr(GString) text =
        g_string_new(!proof->vectorized                    ? "compiles"
                     : proof->verdict == HL_VERDICT_PROVEN ? "the loop is now vector code"
                                                           : "vectorizes");
    if (proof->timing.speed)
        add_timing(text, &proof->timing);
    else if (proof->verdict != HL_VERDICT_REFUTED)
        g_string_append(text, "; not timed");
    if (proof->note)
        g_string_append_printf(
            text, "%s %s", proof->timing.speed || proof->verdict == HL_VERDICT_REFUTED ? ";" : ":",
            proof->note);
    if (proof->comparison.output)
        add_comparison(text, proof);
    if (proof->verdict != HL_VERDICT_REFUTED) {
        add_list(text, "; it also vectorizes ", proof->gained);
        add_list(text, "; it loses ", proof->lost);
    }
    return hl_intern(text->str);
}

const char *hl_trial_words(const HlHint *trial)
{
    return hl_intern_printf("%s: %s", trial->words ?: trial->text, hl_proof_outcome(&trial->proof));
}

GPtrArray *hl_trials_turned_down(const HlLoop *loop)
{
    GPtrArray *trials = g_ptr_array_new();
    const HlVerdict order[] = {HL_VERDICT_REFUTED, HL_VERDICT_VECTORIZES, HL_VERDICT_COMPILES,
                               HL_VERDICT_FAILED};
    for (size_t k = 0; k < (hl_loop_proven_fix(loop) ? 1 : G_N_ELEMENTS(order)); k++)
        HL_EACH_IN (HlHint, trial, loop->trials.tried)
            if (trial->proof.verdict == order[k] && (!k || trials->len < MOST_NAMED))
                g_ptr_array_add(trials, trial);
    return trials;
}

const char *hl_trials_headline(const HlAnalysis *analysis)
{
    unsigned chosen = 0, proven = 0, untimed = 0, unvectorized = 0;
    HL_EACH (const HlLoop, loop, analysis->loops) {
        chosen += loop->trials.tried->len || loop->trials.untried;
        const HlHint *fix = hl_loop_proven_fix(loop);
        proven += fix && fix->proof.verdict == HL_VERDICT_PROVEN;
        untimed += fix && fix->proof.verdict != HL_VERDICT_PROVEN;
        unvectorized += fix && fix->proof.verdict == HL_VERDICT_COMPILES;
    }
    const char *does = unvectorized ? "compiles for" : "vectorizes";
    const char *loops = hl_text_count(chosen, "loop");
    if (untimed && !proven)
        return hl_intern_printf("A fix %s %u of %s; not timed", does, untimed, loops);
    if (untimed)
        return hl_intern_printf("A fix is proven for %u of %s, and %s %u more", proven, loops, does,
                                untimed);
    return chosen ? hl_intern_printf("A fix is proven for %u of %s", proven, loops) : NULL;
}

bool hl_hint_is_untried(const HlLoop *loop, const HlHint *hint)
{
    HL_EACH_IN (const HlHint, trial, loop->trials.tried)
        if (g_str_equal(trial->text, hint->text))
            return false;
    return !hint->tried;
}
