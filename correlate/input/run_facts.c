#include "correlate/input/run_facts.h"

#include <math.h>

#include "ccff/read/build.h"
#include "correlate/input/saved.h"
#include "correlate/source/source_cache.h"

double hl_share(const HlAnalysis *analysis, HlTally tally)
{
    const uint64_t all = analysis->profile ? analysis->profile->weight : 0;
    return all ? (double)tally.weight / (double)all : 0;
}

const HlBuildOptions *hl_analysis_options(const HlAnalysis *analysis, const HlUnit *unit,
                                          const HlFile *file)
{
    const HlBuild *build = g_hash_table_lookup(
        analysis->feedback.builds, unit ? hl_site(analysis->sources, &unit->source).file : file);
    /* Other compilers' flags look like these, and mean other things. */
    const bool gnu_style =
        build && (build->compiler == HL_COMPILER_GCC || build->compiler == HL_COMPILER_CLANG);
    return hl_build_options(unit ? unit->producer : NULL, gnu_style ? build->command : NULL);
}

/* Wilson's interval, which unlike the normal one does not vanish for a share near 0 or 1. */
double hl_share_margin(const HlAnalysis *analysis, double share)
{
    const HlProfile *profile = analysis->profile;
    const double z = 1.96, n = profile && !profile->is_unsampled ? (double)profile->samples : 0;
    return n > 0 ? z * sqrt(MAX(share * (1 - share), 0) / n + z * z / (4 * n * n)) / (1 + z * z / n)
                 : 0;
}

const char *hl_analysis_build(const HlAnalysis *analysis)
{
    if (analysis->saved)
        return hl_saved_text(hl_saved_get(analysis->saved->document, "detail", yajl_t_object),
                             "build");
    const HlBuildOptions *options =
        hl_analysis_options(analysis, analysis->hotspots.main_unit, NULL);
    const char *const flags[] = {options->level, options->march,
                                 HL_LAST_FLAG(options, "-ffast-math")};
    const char *build = options->compiler;
    for (size_t i = 0; build && i < G_N_ELEMENTS(flags); i++)
        if (flags[i])
            build = hl_intern_printf("%s %s", build, flags[i]);
    return build;
}
