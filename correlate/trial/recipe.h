/* The recorded commands that made a unit or a program, ready to run again with other outputs. */
#pragma once

#include "ccff/embed/command_line.h"
#include "correlate/model/analysis.h"

typedef struct {
    HlCommandLine *line;
    const char *dir;    /* where it ran, on this machine; NULL if that is gone */
    const HlFile *file; /* what it compiles; NULL for a link, which has no use for the rest */
    HlCompiler compiler;
    bool fortran;
    GPtrArray *reads; /* HlFile: those that gave it code or types; empty if that is not known */
} HlRecipe;

typedef struct HlRecipes HlRecipes;

/* `databases` are paths of compile_commands.json files. */
HlRecipes *hl_recipes_new(const HlAnalysis *analysis, const GPtrArray *databases);
void hl_recipes_free(HlRecipes *recipes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlRecipes, hl_recipes_free)

/* From the .ccff section, else from a database. `recipes` owns the result. */
const HlRecipe *hl_recipe_of_unit(HlRecipes *recipes, const HlUnit *unit, GError **error);
const HlRecipe *hl_recipe_of_link(HlRecipes *recipes, const HlImage *image, GError **error);

/* The compiler and its options as interned words, without inputs, and without any option that
 * writes a file. Fortran modules go to `scratch`. */
GPtrArray *hl_recipe_options(const HlRecipe *recipe, const char *scratch);

/* A link with `objects` in place of what `units` made; both have `count` elements. */
GPtrArray *hl_recipe_relink(const HlRecipe *link, const HlRecipe *const *units,
                            const char *const *objects, size_t count, const char *scratch);
