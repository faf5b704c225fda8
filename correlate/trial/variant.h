/* One build of a unit with a candidate's flags and edits, and what its machine code is. */
#pragma once

#include "correlate/advice/catalogue.h"
#include "correlate/trial/recipe.h"
#include "correlate/trial/run/job_runner.h"

typedef struct {
    const HlFix *change;      /* NULL for the build as it was */
    const HlRecipe *units[2]; /* the one with any edits, and a caller's or callee's */
    const HlRecipe *link;     /* NULL while it need not be linked */
    bool only_compiled;       /* and edits of files that the unit does not read are left out */
    const char *scratch;
    const char *objects[2];
    const char *program;
    const char *failure; /* NULL while all is well */
    GArray *loops;       /* HlBuiltLoop; NULL until it was examined */
    GHashTable *ran; /* the hl_loop_key of each of those, and of its copies, to a bit per HlRan */
} HlVariant;

typedef struct {
    const char *local, *name; /* of its file */
    uint32_t line;
    const char *function, *inlined_into;
    HlRan ran;
} HlBuiltLoop;

typedef struct {
    HlJobRunner *runner;
    const HlAnalyzer *analyzer;
    const char *const *roots, *const *maps;
    GPtrArray *planned; /* for a dry run: takes the commands, which do not run */
} HlBuilder;

void hl_variant_free(HlVariant *variant);

/* Takes each HlVariant as far as it has yet to go: compiled, linked if it has a link, examined. */
void hl_variants_build(const HlBuilder *builder, const GPtrArray *variants);

/* Links compiled HlVariants of different units into one binary, and returns its path. */
const char *hl_variants_link(const HlBuilder *builder, const HlRecipe *link,
                             const GPtrArray *variants, GError **error);

/* What a loop is in a variant: the same copy if that is still there, else all its copies. */
HlRan hl_variant_ran(const HlVariant *variant, const HlBuiltLoop *loop);
