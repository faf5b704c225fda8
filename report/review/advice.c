#include "report/review/advice.h"

#include "report/proof_words.h"
#include "report/review/wording.h"
#include "report/text/page.h"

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
        return advice;
    }
    for (guint i = 0; i < MIN(loop->hints->len, MOST_HINTS); i++)
        if (!g_array_index(loop->hints, HlHint, i).tried)
            add_advice(advice, advice->len ? "Or" : "Fix",
                       g_array_index(loop->hints, HlHint, i).text);
    add_advice(advice, "Also", loop->also);
    if (loop->trials->len)
        add_advice(advice, "Tried",
                   hl_intern_printf("%s, and none is recommended",
                                    hl_text_count(loop->trials->len, "change")));
    return advice;
}
