#include "correlate/input/saved.h"

const char *hl_saved_joined(yajl_val row, const char *key, const char *separator)
{
    g_autoptr(GString) text = g_string_new(NULL);
    HL_EACH_SAVED (item, row, key)
        g_string_append_printf(text, "%s%s", item_at ? separator : "", YAJL_GET_STRING(item) ?: "");
    return hl_intern(text->str);
}

unsigned hl_saved_index(yajl_val row, const char *key, const char *const *names, unsigned count)
{
    for (unsigned index = 0; index < count; index++)
        if (!g_strcmp0(hl_saved_text(row, key), names[index]))
            return index;
    return 0;
}

HlTiming hl_saved_timing(yajl_val row)
{
    HlTiming timing = {
        HL_SAVED_NAMED(row, "speed", hl_speed_names), hl_saved_number(row, "speedup"),
        hl_saved_number(row, "speedup_min"),          hl_saved_number(row, "speedup_max"),
        HL_SAVED_NAMED(row, "clock", hl_clock_names), hl_saved_small(row, "rounds")};
    /* Version 0.1 gave only the range of its rounds, all of which had to agree by this much. */
    const double least = 1.03;
    if (!timing.speed && timing.speedup > 0)
        timing.speed = timing.low >= least        ? HL_SPEED_FASTER
                       : timing.high <= 1 / least ? HL_SPEED_SLOWER
                                                  : HL_SPEED_UNDECIDED;
    return timing.speedup > 0 ? timing : (HlTiming){0};
}

HlComparison hl_saved_comparison(yajl_val row)
{
    return (HlComparison){HL_SAVED_NAMED(row, "output", hl_output_names),
                          hl_saved_joined(row, "compared", "\n"),
                          hl_saved_text(row, "difference"),
                          hl_saved_number(row, "largest_difference"),
                          hl_saved_small(row, "masked"),
                          hl_saved_flag(row, "checked")};
}

HlSafety hl_saved_safety(yajl_val row)
{
    HlSafety safety = 0;
    while (safety < HL_SAFETY_REWRITE &&
           g_strcmp0(hl_saved_text(row, "safety"), hl_safety_name(safety)))
        safety++;
    return safety;
}

static HlProof proof_of(yajl_val row, HlSafety safety)
{
    const char *readable = hl_saved_text(row, "patch_text"), *patch = hl_saved_text(row, "patch");
    HlProof proof = {.vectorized = hl_saved_flag(row, "vectorized"),
                     .recommended = hl_saved_flag(row, "recommended"),
                     .verdict = HL_SAVED_NAMED(row, "verdict", hl_verdict_names),
                     .patch = readable ?: patch,
                     .binary_patch = readable ? patch : NULL,
                     .gained = hl_saved_joined(row, "gained", "\n"),
                     .lost = hl_saved_joined(row, "lost", "\n"),
                     .timing = hl_saved_timing(row),
                     .comparison = hl_saved_comparison(row),
                     .note = hl_saved_text(row, "note")};
    if (!hl_saved_text(row, "verdict")) {
        proof.brief = true;
        proof.verdict =
            !proof.vectorized
                ? HL_VERDICT_FAILED
                : hl_proof_verdict(&proof, safety,
                                   proof.recommended || safety == HL_SAFETY_CHANGES_ROUNDING);
        proof.recommended &= !proof.timing.speed || proof.verdict == HL_VERDICT_PROVEN;
    }
    return proof;
}

/* A report has only the whole text, which ends with the conditions in parentheses. */
static const char *words_of(const char *text)
{
    int depth = 0;
    for (size_t at = strlen(text); g_str_has_suffix(text, ")") && at-- > 1;)
        if (!(depth += (text[at] == ')') - (text[at] == '(')))
            return text[at - 1] == ' ' ? hl_intern_len(text, at - 1) : NULL;
    return NULL;
}

static void read_hints(const HlAnalysis *analysis, GArray *hints, yajl_val loop, const char *key)
{
    HL_EACH_SAVED (row, loop, key) {
        yajl_val proof = hl_saved_get(row, "proof", yajl_t_object);
        yajl_val gain = hl_saved_get(row, "gain", yajl_t_object);
        HlHint hint = {.id = hl_saved_text(row, "id"),
                       .text = hl_saved_text(row, "text"),
                       .flags = hl_saved_joined(proof, "flags", " "),
                       .safety = hl_saved_safety(row),
                       .gain = {hl_saved_number(gain, "low"), hl_saved_number(gain, "high")},
                       .tried = proof != NULL};
        hint.proof = proof_of(proof, hint.safety);
        hint.proof.edits =
            hint.proof.recommended ? hl_saved_edits(analysis->sources, hint.proof.patch) : NULL;
        hint.words = hint.text ? words_of(hint.text) : NULL;
        if (hint.id && hint.text)
            g_array_append_val(hints, hint);
    }
}

HlTrials hl_saved_trials(const HlAnalysis *analysis, yajl_val row)
{
    HlTrials trials = hl_trials_new();
    read_hints(analysis, trials.tried, row, "trials");
    read_hints(analysis, trials.hints, row, "hints");
    trials.untried = hl_saved_text(row, "untried");
    return trials;
}

void hl_saved_read_hints(const HlAnalysis *analysis, HlLoop *loop, yajl_val row)
{
    read_hints(analysis, loop->diagnosis.hints, row, "hints");
    hl_loop_set_trials(loop, hl_saved_trials(analysis, row));
}
