/* Directives that overrule the compiler: `omp simd`, with its reductions, and `ivdep`. */
#include "correlate/advice/flag_risks.h"
#include "correlate/advice/overlap.h"
#include "correlate/model/names.h"
#include "correlate/rewrite/editor.h"

static const HlConditionKind independence = {
    HL_SAFETY_NEEDS_PROMISE, false, "only if no iteration reads or overwrites what another stores",
    NULL};
static const HlConditionKind dead_counter = {
    HL_SAFETY_NEEDS_PROMISE, false, "only if %s is not read after a loop of no iterations", NULL};

static bool is_fortran(const HlCase *c)
{
    return c->language == HL_LANGUAGE_FORTRAN;
}

static const char *clause(const HlCase *c, const char *operation, const char *variable)
{
    static const char *const in_fortran[][2] = {
        {"&", "iand"}, {"|", "ior"}, {"^", "ieor"}, {"&&", ".and."}, {"||", ".or."}};
    for (size_t i = 0; is_fortran(c) && i < G_N_ELEMENTS(in_fortran); i++)
        operation = g_str_equal(operation, in_fortran[i][0]) ? in_fortran[i][1] : operation;
    return hl_intern_printf(" reduction(%s:%s)", operation, variable);
}

static const char *reduction_clauses(const HlCase *c)
{
    g_autoptr(GString) clauses = g_string_new(NULL);
    HL_EACH_TRAIT (trait, c, REDUCTION) {
        const char *one = clause(c, trait->other, trait->in_memory ? "sum" : trait->name);
        if (!strstr(clauses->str, one))
            g_string_append(clauses, one);
    }
    return clauses->len ? hl_intern(clauses->str) : " reduction(+:VARIABLE)";
}

static bool reduces_in_memory(const HlCase *c)
{
    HL_EACH_TRAIT (trait, c, REDUCTION)
        if (trait->in_memory)
            return true;
    return false;
}

/* Adds what it takes to do iterations together. Returns false where the code speaks against it. */
static bool require_independence(const HlProposal *p, HlFix *fix)
{
    const HlCase *c = p->c;
    const HlHabit *sum = HL_HABIT(c, FP_REDUCTION);
    if (sum && !HL_TRAIT(c, REDUCTION))
        hl_fix_require(fix, (HlCondition){.kind = *sum->name == 'm' ? &hl_needs_no_nans
                                                                    : &hl_changes_rounding});
    HL_EACH_TRAIT (trait, c, REDUCTION)
        if (!trait->is_integer)
            hl_fix_require(fix, (HlCondition){.kind = *trait->other == 'm' ? &hl_needs_no_nans
                                                                           : &hl_changes_rounding});
    if (c->traits && c->traits->independent)
        return hl_fix_require_apart(fix, c);
    /* Where the source was not understood, the machine code may show that nothing is stored. */
    if (!sum || (c->traits && c->traits->stores) || hl_case_may_write_memory(c))
        HL_REQUIRE(fix, independence, NULL);
    return !(c->traits &&
             (c->traits->may_collide || (c->traits->complete && !reduces_in_memory(c)))) &&
           !hl_find_overlapping_call(c).site.file;
}

static void add_directive(const HlProposal *p, HlFix *fix, const char *text)
{
    const HlCase *c = p->c;
    g_auto(HlEditor) editor = {0};
    if (!require_independence(p, fix))
        hl_proposal_withdraw(p);
    else if (p->for_trial && hl_editor_init(&editor, c) && c->traits->independent &&
             !HL_TRAIT(c, BOUND_MAY_CHANGE) && !hl_proposal_blocker(p, HL_CAUSE_CALL))
        hl_editor_add_directive(&editor, fix, text);
}

static bool takes_simd(const HlCase *c)
{
    const HlSourceLoop *source = c->loop->source;
    if (c->traits && c->traits->complete && !c->traits->is_canonical)
        return false;
    return !hl_case_is_library(c) &&
           (!source || source->kind == HL_SOURCE_FOR || source->kind == HL_SOURCE_RANGE_FOR ||
            source->kind == HL_SOURCE_DO);
}

/* A loop takes one directive of OpenMP, and no other pragma beside it. */
static const char *placement(const HlCase *c, const char *text, const char *clauses)
{
    g_auto(HlEditor) editor = {0};
    if (!hl_editor_init(&editor, c) || editor.loop->pragmas.begin == editor.loop->pragmas.end)
        return hl_intern_printf("put '%s' before the loop", text);
    const HlPragma *own = &g_array_index(hl_source_syntax(editor.source)->pragmas, HlPragma,
                                         editor.loop->pragmas.end - 1);
    if (!g_str_has_prefix(own->text, "omp"))
        return hl_intern_printf("put '%s' in place of the directive on line %u", text, own->line);
    const char *keyword = is_fortran(c) ? "do" : "for";
    const bool reduces = !*clauses || strstr(own->text, "reduction");
    return hl_intern_printf("write '%s simd' for '%s' in the directive on line %u%s%s", keyword,
                            keyword, own->line, reduces ? "" : ", and add", reduces ? "" : clauses);
}

/* The words are `before`, the directive's own, and `after`. */
static void propose_simd(const HlProposal *p, const char *id, unsigned breadth, const char *clauses,
                         const char *before, const char *after)
{
    const HlCase *c = p->c;
    const bool on = HL_LAST_FLAG(c->options, "-fopenmp");
    const char *text =
        hl_intern_printf("%s simd%s", is_fortran(c) ? "!$omp" : "#pragma omp", clauses);
    HlFix *fix = hl_propose_edit(p, id, breadth, "%s%s%s%s%s", before, placement(c, text, clauses),
                                 on ? "" : ", with ", on ? "" : c->spelling->simd, after);
    if (hl_proposal_is_for(p, HL_CAUSE_FP_REDUCTION))
        hl_fix_require(fix, (HlCondition){.kind = hl_blocker_is_extremum(p->blocker)
                                                      ? &hl_needs_no_nans
                                                      : &hl_changes_rounding});
    if (!on)
        hl_fix_add_flags(fix, c, c->spelling->simd);
    if (c->traits && c->traits->counter_is_live)
        HL_REQUIRE(fix, dead_counter, c->traits->counter);
    add_directive(p, fix, text);
}

static void simd_reduction(const HlProposal *p)
{
    const HlCase *c = p->c;
    const HlTrait *trait = p->blocker ? p->blocker->trait : NULL;
    const bool compares = p->blocker && hl_blocker_is_extremum(p->blocker);
    /* Clang does not vectorize a minimum or maximum for the directive alone. */
    if (!c->spelling->simd || p->dependent ||
        (compares && c->compiler == HL_COMPILER_CLANG && !p->for_trial) ||
        (p->for_trial && !HL_TRAIT(c, REDUCTION)))
        return;
    if (takes_simd(c)) {
        propose_simd(p, "simd-reduction", 3, reduction_clauses(c),
                     trait && trait->in_memory
                         ? hl_intern_printf("keep %s in a local 'sum', and ", trait->name)
                         : "",
                     "");
        return;
    }
    if (compares || p->for_trial)
        return;
    const HlCall *call = hl_case_is_library(c) ? hl_loop_user_call(c->loop) : NULL;
    const char *what = call ? hl_intern_printf("the %s at %s:%u", hl_name_plain(c->loop->function),
                                               call->site.file->name, call->site.line)
                            : "it";
    const bool is_unnamed = call || (c->loop->source && c->loop->source->kind == HL_SOURCE_ARRAY);
    propose_simd(
        p, "simd-reduction", 3,
        is_unnamed ? clause(c, hl_reduction_operator(trait, p->blocker->habit) ?: "+", "total")
                   : reduction_clauses(c),
        hl_intern_printf("write %s as a plain %s loop, and ", what, is_fortran(c) ? "do" : "for"),
        "");
}

const HlFixKind hl_fix_simd_reduction = {HL_CAUSES(FP_REDUCTION), true, simd_reduction};

static const char *ivdep_of(const HlCase *c)
{
    return is_fortran(c) ? c->spelling->fortran_ivdep : c->spelling->ivdep;
}

/* Whether advice on aliasing has yet to be given, and is about two arrays. */
static bool needs_promise(const HlProposal *p)
{
    return hl_proposal_is_for(p, HL_CAUSE_ALIASING) && !p->fixes->len && !p->blocker->habit;
}

/* Where there is nothing to reduce, it only overrules the compiler's judgement. */
static void simd(const HlProposal *p)
{
    const HlCase *c = p->c;
    if (!c->spelling->simd || p->dependent || HL_TRAIT(c, REDUCTION) || !takes_simd(c))
        return;
    if (!p->for_trial && hl_proposal_is_for(p, HL_CAUSE_COST_MODEL) && c->traits)
        propose_simd(p, "simd", 28, "", "to overrule it, ", ", and measure");
    else if (p->for_trial || (needs_promise(p) && !ivdep_of(c)))
        propose_simd(p, "simd", 28, "", "", "");
}

const HlFixKind hl_fix_simd = {HL_CAUSES(COST_MODEL) | HL_CAUSES(ALIASING), true, simd};

static void ivdep(const HlProposal *p)
{
    const HlCase *c = p->c;
    if (!ivdep_of(c) || p->dependent ||
        !(p->for_trial ? HL_TRAIT(c, MAY_ALIAS) != NULL : needs_promise(p)))
        return;
    HlFix *fix = hl_propose_edit(p, "ivdep", 4, "put '%s' before the loop%s", ivdep_of(c),
                                 hl_proposal_level(p) ? ", with -O3" : "");
    add_directive(p, fix, ivdep_of(c));
}

const HlFixKind hl_fix_ivdep = {HL_CAUSES(ALIASING), true, ivdep};
