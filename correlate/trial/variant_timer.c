#include "correlate/trial/variant_timer.h"

#include "ccff/base/pattern.h"
#include "correlate/profile/profile.h"

struct HlVariantTimer {
    const HlAnalysis *analysis;
    HlRecipes *recipes;
    const HlBuilder *builder;
    const HlExperimentOptions *options;
    GHashTable *experiments; /* by the key of a baseline */
    GHashTable *proofs;      /* by that of a variant */
};

HlVariantTimer *hl_variant_timer_new(const HlAnalysis *analysis, HlRecipes *recipes,
                                     const HlBuilder *builder, const HlExperimentOptions *options)
{
    const HlVariantTimer timer = {
        analysis,
        recipes,
        builder,
        options,
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)hl_experiment_free),
        g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return g_memdup2(&timer, sizeof timer);
}

void hl_variant_timer_free(HlVariantTimer *timer)
{
    if (!timer)
        return;
    g_hash_table_unref(timer->experiments);
    g_hash_table_unref(timer->proofs);
    g_free(timer);
}

static void *key_of(const HlImage *image, const HlVariant *variant)
{
    return (void *)hl_intern_printf("%p %p", (const void *)image, (const void *)variant);
}

static const char *path_of(const HlImage *image)
{
    g_autofree char *real = realpath(hl_binary_path(image->binary), NULL);
    return hl_intern(real);
}

/* For a library, the program that was recorded with it or given beside it, if there is one. */
static const char *program_for(const HlVariantTimer *timer, const HlImage *image)
{
    static HlPattern library = {.source = "\\.so(?:\\.\\d+)*$"};
    const HlImage *program = NULL;
    HL_EACH (const HlImage, each, timer->analysis->images)
        if (each->binary && (!program || each == image) &&
            (each->module ? each->module->is_program
                          : !hl_match_string(&library, each->name, NULL)))
            program = each;
    /* One that does all of its work in libraries has no samples, and so no image. */
    const HlProfile *profile = timer->analysis->profile;
    for (guint i = 0; profile && (!program || program->is_system) && i < profile->modules->len;
         i++) {
        const HlModule *module = profile->modules->pdata[i];
        if (module->is_program && !g_str_has_prefix(module->path, "/usr/") &&
            !g_str_has_prefix(module->path, "/bin/"))
            return module->path;
    }
    return path_of(program ?: image);
}

static const char *with_program(const char *command, const char *program)
{
    g_autoptr(GString) text = g_string_new(command);
    g_string_replace(text, "{}", hl_shell_word(program), 0);
    return command ? hl_intern(text->str) : NULL;
}

/* An array of one HlSubstitute. */
static GArray *link_substitute(const HlVariantTimer *timer, const HlImage *image,
                               const HlVariant *variant, GError **error)
{
    /* A failed link is no failure of the compile, which other loops may share. */
    HlVariant linked = *variant;
    if (!linked.link && !(linked.link = hl_recipe_of_link(timer->recipes, image, error)))
        return NULL;
    g_autoptr(GPtrArray) variants = g_ptr_array_new();
    g_ptr_array_add(variants, &linked);
    hl_variants_build(timer->builder, variants);
    const HlSubstitute substitute = {path_of(image), linked.program};
    if (linked.failure || !substitute.path) {
        hl_fail(error, HL_ERROR_FAILED, "%s", linked.failure ?: "the binary is gone");
        return NULL;
    }
    return g_array_append_vals(g_array_new(false, false, sizeof substitute), &substitute, 1);
}

static HlExperiment *experiment_for(const HlVariantTimer *timer, const HlImage *image,
                                    const HlVariant *baseline, GError **error)
{
    HlExperiment *experiment = g_hash_table_lookup(timer->experiments, key_of(image, baseline));
    g_autoptr(GArray) old = experiment ? NULL : link_substitute(timer, image, baseline, error);
    if (!old)
        return experiment;
    HlExperimentOptions options = *timer->options;
    const char *program = program_for(timer, image) ?: path_of(image);
    options.command = with_program(options.command, program);
    options.check = with_program(options.check, program);
    experiment = hl_experiment_new(timer->builder->runner, &options, old);
    g_hash_table_insert(timer->experiments, key_of(image, baseline), experiment);
    return experiment;
}

void hl_variant_timer_measure(HlVariantTimer *timer, const HlImage *image,
                              const HlVariant *baseline, const HlVariant *variant, HlProof *proof)
{
    HlProof *known = g_hash_table_lookup(timer->proofs, key_of(image, variant));
    if (!known) {
        g_hash_table_insert(timer->proofs, key_of(image, variant), known = g_new0(HlProof, 1));
        g_autoptr(GError) error = NULL;
        HlExperiment *experiment = experiment_for(timer, image, baseline, &error);
        g_autoptr(GArray) new = experiment ? link_substitute(timer, image, variant, &error) : NULL;
        if (!new || !hl_experiment_run(experiment, new, variant->change->rounds, &known->comparison,
                                       &known->timing, &error))
            known->note = error ? hl_intern(error->message) : NULL;
    }
    proof->timing = known->timing;
    proof->comparison = known->comparison;
    proof->note = known->note;
}
