#include "correlate/advice/speculative_flags.h"

#include "correlate/advice/callees.h"
#include "correlate/advice/flag_risks.h"
#include "correlate/advice/target.h"
#include "correlate/join/sampled_addresses.h"

#define LEAST_UNIT_SHARE 0.15 /* of the samples, as each flag costs a run */

enum {
    BREADTH = 40 /* wider than any other fix's */
};

static bool is_in(const HlSampledAddress *sampled, const HlUnit *unit)
{
    return sampled->location.scope && sampled->location.scope->unit == unit;
}

static bool is_hot(const HlAnalysis *analysis, const HlUnit *unit)
{
    uint64_t all = 0, own = 0;
    HL_EACH (const HlSampledAddress, sampled, analysis->addresses->list) {
        all += sampled->tally.weight;
        if (is_in(sampled, unit))
            own += sampled->tally.weight;
    }
    return (double)own >= LEAST_UNIT_SHARE * (double)all;
}

/* Judged by the function that has the unit's hottest instruction. */
static bool computes_with_reals(const HlAnalysis *analysis, const HlUnit *unit)
{
    const HlSampledAddress *most = NULL;
    HL_EACH (const HlSampledAddress, sampled, analysis->addresses->list)
        if (is_in(sampled, unit) && (!most || sampled->tally.weight > most->tally.weight))
            most = sampled;
    g_autoptr(HlCode) code =
        most ? hl_code_decode(most->image->binary, hl_scope_function(most->location.scope)) : NULL;
    for (uint32_t i = 0; code && i < code->instructions->len; i++)
        if (hl_code_instruction(code, i)->properties & HL_MAY_TRAP)
            return true;
    return false;
}

/* NULL if it has no such flags, they would break known code, or another fix has them. */
static HlFix *add(const HlEvidence *e, const HlUnit *edited, const char *id, const char *flags,
                  GPtrArray *fixes)
{
    g_autoptr(HlFix) fix = hl_fix_new(id, BREADTH);
    if (!flags || hl_fix_add_flags(fix, e, flags))
        return NULL;
    HL_EACH (const HlFix, other, fixes)
        if (!other->edits->len && other->edited == edited &&
            hl_fix_hint(other).flags == hl_fix_hint(fix).flags)
            return NULL;
    fix->words = hl_intern_printf("add %s", flags);
    fix->is_speculative = fix->gains_alone = fix->stays_scalar = true;
    fix->edited = edited;
    hl_fix_require_same_rounding(fix, e);
    g_ptr_array_add(fixes, fix);
    return g_steal_pointer(&fix);
}

static void add_for_unit(const HlEvidence *e, const HlUnit *edited, GPtrArray *fixes)
{
    const HlCompilerFlags *flags = e->compiler_flags;
    if (!hl_word_among(e->options->level, " -O3 -Ofast "))
        add(e, edited, "optimize", flags->optimize, fixes);
    if (hl_evidence_is_baseline(e))
        add(e, edited, "march", hl_wider_target(e), fixes);
    if (hl_evidence_has_fast_math(e) || !computes_with_reals(e->analysis, e->loop->unit))
        return;
    add(e, edited, "finite-math", flags->finite, fixes);
    if (flags->reassociate && flags->reciprocals)
        add(e, edited, "reassociate",
            hl_intern_printf("%s %s", flags->reassociate, flags->reciprocals), fixes);
}

void hl_add_speculative_flags(const HlLoop *loop, const HlAnalysis *analysis, GPtrArray *fixes)
{
    if (!analysis->addresses || !loop->unit)
        return;
    g_auto(HlEvidence) e;
    hl_evidence_init(&e, loop, analysis);
    if (is_hot(analysis, loop->unit))
        add_for_unit(&e, NULL, fixes);
    HlLoop callee;
    if (!hl_find_callee_elsewhere(&e, &callee) || !is_hot(analysis, callee.unit))
        return;
    g_auto(HlEvidence) inside;
    hl_evidence_init(&inside, &callee, analysis);
    add_for_unit(&inside, callee.unit, fixes);
    HlFix *lto = add(&e, NULL, "lto", e.compiler_flags->lto, fixes);
    if (lto)
        lto->partner = callee.unit;
}
