#include "report/review/wording.h"

#include "report/common/page.h"
#include "report/common/words.h"

enum {
    MOST_HINTS = 2,
};

static void add_advice(GPtrArray *advice, const char *label, const char *text)
{
    if (text)
        g_ptr_array_add(advice,
                        (void *)hl_review_text(hl_intern_printf(
                            "%s: %s%s", label, text, g_str_has_suffix(text, ".") ? "" : ".")));
}

GPtrArray *hl_review_advice(const HlLoop *loop)
{
    GPtrArray *advice = g_ptr_array_new();
    const HlHint *fix = hl_loop_proven_fix(loop);
    if (fix) {
        add_advice(advice, "Fix", fix->text);
        add_advice(advice, "Proof", hl_proof_outcome(&fix->proof));
    }
    for (guint i = 0; i < hl_loop_hints(loop)->len && advice->len < MOST_HINTS + (fix != NULL);
         i++) {
        const HlHint *hint = &g_array_index(hl_loop_hints(loop), HlHint, i);
        if (!hint->tried && (!fix || hl_hint_outranks_vectorizing(hint)))
            add_advice(advice, advice->len ? "Or" : "Fix", hint->text);
    }
    if (!fix)
        add_advice(advice, "Also", loop->diagnosis.also);
    if (!fix && loop->trials.tried->len)
        add_advice(advice, "Tried",
                   hl_intern_printf("%s, and none is recommended",
                                    hl_text_count(loop->trials.tried->len, "change")));
    g_autoptr(GPtrArray) turned_down = hl_trials_turned_down(loop);
    HL_EACH (const HlHint, trial, turned_down)
        if (trial->proof.verdict != HL_VERDICT_FAILED)
            add_advice(advice, trial->proof.verdict == HL_VERDICT_REFUTED ? "Refuted" : "Tried",
                       hl_trial_words(trial));
    return advice;
}
