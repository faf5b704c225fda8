#include "correlate/saved_proof.h"

static const char *joined(yajl_val row, const char *key, const char *separator)
{
    g_autoptr(GString) text = g_string_new(NULL);
    HL_EACH_SAVED (item, row, key)
        g_string_append_printf(text, "%s%s", item_at ? separator : "", YAJL_GET_STRING(item) ?: "");
    return hl_intern(text->str);
}

static HlProof proof_of(yajl_val row, HlSafety safety)
{
    static const char *const outputs[] = {"same", "rounded", "different", "varies", NULL};
    HlOutput output = HL_OUTPUT_UNKNOWN;
    for (unsigned i = 0; outputs[i]; i++)
        if (!g_strcmp0(hl_saved_text(row, "output"), outputs[i]))
            output = i + 1;
    return (HlProof){.vectorized = hl_saved_flag(row, "vectorized"),
                     .recommended = hl_saved_flag(row, "recommended"),
                     .rounds = safety == HL_SAFETY_CHANGES_ROUNDING,
                     .flags = joined(row, "flags", " "),
                     .patch = hl_saved_text(row, "patch"),
                     .gained = joined(row, "gained", "\n"),
                     .lost = joined(row, "lost", "\n"),
                     .speedup = hl_saved_number(row, "speedup"),
                     .slowest = hl_saved_number(row, "speedup_min"),
                     .fastest = hl_saved_number(row, "speedup_max"),
                     .output = output,
                     .note = hl_saved_text(row, "note")};
}

static void read_hints(GArray *hints, yajl_val loop, const char *key)
{
    HL_EACH_SAVED (row, loop, key) {
        HlHint hint = {hl_saved_text(row, "id"),
                       hl_saved_text(row, "text"),
                       HL_SAFETY_REWRITE,
                       hl_saved_get(row, "proof", yajl_t_object) != NULL,
                       {0}};
        for (HlSafety safety = 0; safety < HL_SAFETY_REWRITE; safety++)
            if (!g_strcmp0(hl_saved_text(row, "safety"), hl_safety_name(safety)))
                hint.safety = safety;
        hint.proof = proof_of(hl_saved_get(row, "proof", yajl_t_object), hint.safety);
        if (hint.id && hint.text)
            g_array_append_val(hints, hint);
    }
}

void hl_saved_read_hints(HlLoop *loop, yajl_val row)
{
    read_hints(loop->hints, row, "hints");
    read_hints(loop->trials, row, "trials");
    loop->untried = hl_saved_text(row, "untried");
}

void hl_saved_give_proofs(HlLoop *loop, const HlLoop *tried)
{
    for (guint i = 0; i < loop->hints->len; i++)
        for (guint j = 0; j < tried->hints->len; j++) {
            HlHint *hint = &g_array_index(loop->hints, HlHint, i);
            const HlHint *old = &g_array_index(tried->hints, HlHint, j);
            if (old->tried && g_str_equal(old->id, hint->id))
                *hint = *old;
        }
    g_array_set_size(loop->trials, 0);
    g_array_append_vals(loop->trials, tried->trials->data, tried->trials->len);
    loop->untried = tried->untried;
}
