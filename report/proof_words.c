#include "report/proof_words.h"

enum {
    MOST_NAMED = 3, /* other loops that a trial changed */
};

static void add_loops(GString *text, const char *verb, const char *lines)
{
    g_auto(GStrv) places = g_strsplit(lines ?: "", "\n", -1);
    if (*places)
        g_string_append_printf(text, "%s%s", verb,
                               hl_list_some((void **)places, g_strv_length(places), MOST_NAMED));
}

const char *hl_proof_outcome(const HlProof *proof)
{
    static const char *const outputs[] = {
        [HL_OUTPUT_SAME] = "its output is the same",
        [HL_OUTPUT_ROUNDED] = "its output differs in rounding",
        [HL_OUTPUT_DIFFERENT] = "its output differs",
        [HL_OUTPUT_VARIES] = "its output varies by itself, so it could not be compared",
    };
    if (!proof->vectorized)
        return proof->note ?: "still scalar";
    g_autoptr(GString) text = g_string_new("the loop is now vector code");
    if (proof->speedup > 0 && hl_proof_is_noise(proof))
        g_string_append_printf(text, "; the change in speed, %.2f\u00d7, is within the noise",
                               proof->speedup);
    else if (proof->speedup > 0)
        g_string_append_printf(text, "; the program runs %.2f\u00d7 %s",
                               MAX(proof->speedup, 1 / proof->speedup),
                               proof->speedup > 1 ? "faster" : "slower");
    if (proof->speedup > 0)
        g_string_append_printf(text, " (speed-ups of %.2f to %.2f), and %s", proof->slowest,
                               proof->fastest, outputs[proof->output] ?: "");
    if (proof->note)
        g_string_append_printf(text, "; %s", proof->note);
    add_loops(text, "; it also vectorizes ", proof->gained);
    add_loops(text, "; it loses ", proof->lost);
    return hl_intern(text->str);
}
