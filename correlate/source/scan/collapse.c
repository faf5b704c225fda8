/* OpenMP's collapse(n), which makes one loop of a nest. Its code has the lines of any of them. */
#include "ccff/base/pattern.h"
#include "correlate/source/scan/compilation.h"
#include "correlate/source/scan/scan.h"

/* With `simd`, compilers vectorize the nest as it is written. */
static unsigned depth_of(const HlPragma *pragma)
{
    static HlPattern clause = {.source = "^omp (?!.*\\bsimd\\b).*\\bcollapse *\\( *(\\d)"};
    HlMatch match;
    return hl_match_string(&clause, pragma->text, &match) ? (unsigned)(*match.group[1].start - '0')
                                                          : 0;
}

static void merge(HlScan *scan, guint first, const HlPragma *pragma)
{
    HlLoopSyntax *const *loops = (HlLoopSyntax *const *)scan->loops->pdata + first;
    const unsigned depth = depth_of(pragma);
    if (depth < 2 || first + depth > scan->loops->len)
        return;
    for (unsigned i = 1; i < depth; i++)
        if (loops[i]->loop.parent != &loops[i - 1]->loop)
            return;
    for (unsigned i = 0; i < depth; i++)
        loops[i]->collapse = (HlCollapse){pragma, &loops[0]->loop, &loops[depth - 1]->loop, depth};
}

void hl_scan_find_collapses(HlScan *scan)
{
    const HlCompilation *compilation = hl_source_compilation(scan->source);
    if (!compilation || !compilation->has_openmp)
        return;
    HL_EACH (const HlLoopSyntax, loop, scan->loops)
        for (uint32_t i = loop->pragmas.begin; i < loop->pragmas.end; i++)
            merge(scan, loop_at, &g_array_index(scan->syntax.pragmas, HlPragma, i));
}
