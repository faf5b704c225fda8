#include "correlate/trial/patch_check.h"

static bool is_unit(const GPtrArray *baselines, const HlFile *file)
{
    HL_EACH (const HlVariant, baseline, baselines)
        if (baseline->units[0]->file == file)
            return true;
    return false;
}

/* Those of `edits` that a unit may read. */
static HlFix *edits_for(const GPtrArray *baselines, const HlRecipe *unit, const GArray *edits)
{
    HlFix *change = hl_fix_new("patch", 0);
    HL_EACH_IN (const HlEdit, edit, edits)
        if (edit->file == unit->file || (!unit->fortran && !is_unit(baselines, edit->file)))
            g_array_append_vals(change->edits, edit, 1);
    return change;
}

const char *hl_patch_failure(const HlBuilder *builder, const GPtrArray *baselines, GArray *patch,
                             const HlVariant *fix)
{
    const GArray *more = fix->change->edits;
    g_autoptr(GArray) whole = g_array_copy(patch);
    for (guint i = 0; i < more->len; i++)
        if (!hl_edits_add(whole, g_array_index(more, HlEdit, i)))
            return "it edits the same text as the fix of a hotter loop";
    g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func((GDestroyNotify)hl_fix_free);
    g_autoptr(GPtrArray) variants = g_ptr_array_new_with_free_func((GDestroyNotify)hl_variant_free);
    HL_EACH (const HlVariant, baseline, baselines) {
        const HlRecipe *unit = baseline->units[0];
        g_autoptr(HlFix) added = edits_for(baselines, unit, more);
        HlFix *change = edits_for(baselines, unit, whole);
        g_ptr_array_add(changes, change);
        const bool built =
            unit == fix->units[0] && !fix->change->flags->len && change->edits->len == more->len;
        const HlVariant variant = {.change = change, .units = {unit}, .only_compiled = true};
        if (added->edits->len && !built && !baseline->failure)
            g_ptr_array_add(variants, g_memdup2(&variant, sizeof variant));
    }
    hl_variants_build(builder, variants);
    HL_EACH (const HlVariant, variant, variants)
        if (variant->failure)
            return hl_intern_printf("as part of the patch, with the command of %s, %s",
                                    variant->units[0]->file->name, variant->failure);
    return NULL;
}
