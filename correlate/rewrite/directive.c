/* Directives that overrule the compiler: `omp simd`, with its reductions, and `ivdep`. */
#include "correlate/advice/flag_risks.h"
#include "correlate/advice/overlap.h"
#include "correlate/model/names.h"
#include "correlate/rewrite/base_pointers.h"
#include "correlate/rewrite/directive_limits.h"
#include "correlate/rewrite/extremum.h"
#include "correlate/rewrite/guarded_sum.h"
#include "correlate/rewrite/index_loop.h"
#include "correlate/rewrite/restated.h"

static const HlConditionKind independence = {
    HL_SAFETY_NEEDS_PROMISE,
    .words = "only if no iteration reads or overwrites what another stores",
    .assumes_no_overlap = true};
static const HlConditionKind dead_counter = {
    HL_SAFETY_NEEDS_PROMISE, .words = "only if {0} is not read after a loop of no iterations"};

static bool is_fortran(const HlEvidence *e)
{
    return e->language == HL_LANGUAGE_FORTRAN;
}

static const char *clause(const HlEvidence *e, HlOperator operation, const char *variable)
{
    static const char *const in_fortran[HL_OPERATOR_COUNT] = {[HL_OPERATOR_AND] = "iand",
                                                              [HL_OPERATOR_OR] = "ior",
                                                              [HL_OPERATOR_XOR] = "ieor",
                                                              [HL_OPERATOR_LOGICAL_AND] = ".and.",
                                                              [HL_OPERATOR_LOGICAL_OR] = ".or."};
    const char *name = is_fortran(e) ? in_fortran[operation] : NULL;
    return hl_intern_printf(" reduction(%s:%s)", name ?: hl_operator_name(operation), variable);
}

static void require_regrouping(HlFix *fix, HlOperator operation)
{
    hl_fix_require(fix,
                   (HlCondition){.kind = hl_operator_compares(operation) ? &hl_needs_no_nans
                                                                         : &hl_changes_rounding});
}

/* The names of the totals that are in memory, each once. */
static GPtrArray *stored_totals(const HlEvidence *e)
{
    GPtrArray *names = g_ptr_array_new();
    HL_EACH_SOURCE_FACT (source_fact, e, REDUCTION)
        if (source_fact->in_memory && !g_ptr_array_find(names, source_fact->name, NULL))
            g_ptr_array_add(names, (void *)source_fact->name);
    return names;
}

/* A clause takes only variables, so each such total gets a local. */
static const char *variable_for(const GPtrArray *stored, const char *name)
{
    guint at;
    if (!g_ptr_array_find((GPtrArray *)stored, name, &at))
        return name;
    return stored->len > 1 ? hl_intern_printf("sum%u", at + 1) : "sum";
}

static const char *locals_first(const HlEvidence *e)
{
    g_autoptr(GPtrArray) stored = stored_totals(e);
    if (stored->len < 2)
        return stored->len ? hl_intern_printf("keep %s in a local 'sum', and ",
                                              (const char *)stored->pdata[0])
                           : "";
    g_autoptr(GString) names = g_string_new(NULL);
    HL_EACH (const char, name, stored)
        g_string_append_printf(names, "%s%s", name_at ? ", " : "", name);
    return hl_intern_printf("keep %s in locals 'sum1' to 'sum%u', and ", names->str, stored->len);
}

static const char *reduction_clauses(const HlEvidence *e)
{
    g_autoptr(GString) clauses = g_string_new(NULL);
    g_autoptr(GPtrArray) stored = stored_totals(e);
    HL_EACH_SOURCE_FACT (source_fact, e, REDUCTION) {
        const char *one =
            clause(e, source_fact->operation, variable_for(stored, source_fact->name));
        if (!strstr(clauses->str, one))
            g_string_append(clauses, one);
    }
    return hl_intern(clauses->str);
}

static bool reduces_in_memory(const HlEvidence *e)
{
    HL_EACH_SOURCE_FACT (source_fact, e, REDUCTION)
        if (source_fact->in_memory)
            return true;
    return false;
}

/* Adds what it takes to do iterations together. Returns false where the code speaks against it. */
static bool require_independence(const HlProposal *p, HlFix *fix)
{
    const HlEvidence *e = p->e;
    const HlMachineFact *sum = HL_MACHINE_FACT(e, FP_REDUCTION);
    if (sum && !HL_SOURCE_FACT(e, REDUCTION))
        require_regrouping(fix, sum->operation);
    HL_EACH_SOURCE_FACT (source_fact, e, REDUCTION)
        if (!source_fact->is_integer)
            require_regrouping(fix, source_fact->operation);
    if (e->source_facts && e->source_facts->independent)
        return hl_fix_require_apart(fix, e);
    /* Where the source was not understood, the machine code may show that nothing is stored. */
    if (!sum || (e->source_facts && e->source_facts->stores) || hl_evidence_may_write_memory(e))
        HL_REQUIRE(fix, independence, NULL);
    return !(e->source_facts && (e->source_facts->may_collide ||
                                 (e->source_facts->complete && !reduces_in_memory(e)))) &&
           !hl_find_overlapping_call(e).site.file;
}

/* Whether the source shows all that the directive rests on. Else the user has to look first. */
static bool may_edit(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    return e->source_facts && e->source_facts->independent && !reduces_in_memory(e) &&
           !HL_SOURCE_FACT(e, BOUND_MAY_CHANGE) && !hl_proposal_blocker(p, HL_CAUSE_CALL);
}

/* OpenMP takes no other test, such as an iterator's conversion to bool. */
static bool compares_counter(const HlEvidence *e)
{
    HlEditor editor = {0};
    if (!hl_editor_init(&editor, e) || editor.loop->loop.kind != HL_SOURCE_FOR)
        return true;
    for (uint32_t at = editor.loop->condition.begin; at < editor.loop->condition.end; at++)
        if (hl_token_among(editor.tokens, at, " < <= > >= != "))
            return true;
    return false;
}

static bool takes_simd(const HlEvidence *e)
{
    const HlSourceLoop *source = e->loop->source;
    if (!compares_counter(e))
        return false;
    if (e->source_facts && e->source_facts->complete && !e->source_facts->is_canonical)
        return false;
    return !hl_evidence_is_library(e) &&
           (!source || hl_syntax_is_for(hl_loop_syntax(source)) ||
            source->kind == HL_SOURCE_RANGE_FOR || source->kind == HL_SOURCE_DO);
}

/* GCC takes no iterator of a class as the variable of `omp simd`. Returns the words for writing the
 * loop with an index, or "" where that is not needed. */
static const char *index_first(const HlProposal *p, HlEditor *editor, HlFix *fix)
{
    const HlEvidence *e = editor->e;
    if (e->compiler != HL_COMPILER_GCC || e->language != HL_LANGUAGE_CXX)
        return "";
    const HlNode *root = hl_editor_root(editor);
    if (editor->loop->loop.kind == HL_SOURCE_RANGE_FOR) {
        const HlType range = hl_child(root, 1)->type;
        if (range.rank && !range.is_container && !range.is_linked)
            return "";
        const char *data = hl_hoist_range_data(p, fix),
                   *header = hl_index_loop(editor, data, fix->edits);
        if (header)
            return hl_intern_printf("write the loop as 'for (%s)'%s, and ", header,
                                    data ? " over a local copy of data()" : "");
    } else {
        const uint32_t end = editor->loop->init.end;
        const bool walks =
            hl_token_is(editor->tokens, end - 1, ")") &&
            hl_token_among(editor->tokens, hl_token(editor->tokens, end - 1)->match - 1,
                           " begin cbegin rbegin crbegin ");
        if (!walks)
            return "";
    }
    fix->is_manual = true;
    return "write the loop with an index or a pointer, and ";
}

/* A loop takes one directive of OpenMP, and no other pragma beside it. */
static const char *place_simd(const HlEditor *editor, HlFix *fix, const char *text,
                              const char *clauses)
{
    const HlTokenRange pragmas = editor->loop->pragmas;
    if (pragmas.begin == pragmas.end) {
        hl_editor_add_directive(editor, fix, text);
        return hl_intern_printf("put '%s' before the loop", text);
    }
    const HlPragma *own =
        &g_array_index(hl_source_syntax(editor->source)->pragmas, HlPragma, pragmas.end - 1);
    const char *line = hl_source_line(editor->source, own->line);
    const uint32_t indent = (uint32_t)strspn(line, " \t"), length = (uint32_t)strlen(line);
    const bool is_one_line = pragmas.end - pragmas.begin == 1 &&
                             own->line + 1 == editor->loop->loop.line &&
                             !strpbrk(line + indent + 1, "!/") &&
                             (line[indent] == '#' || editor->e->language == HL_LANGUAGE_FORTRAN);
    fix->is_manual |= !is_one_line;
    if (!g_str_has_prefix(own->text, "omp")) {
        hl_edits_add(fix->edits,
                     (HlEdit){editor->file, own->line, indent + 1, length - indent, text});
        return hl_intern_printf("put '%s' in place of the directive on line %u", text, own->line);
    }
    const char *added = strstr(own->text, "reduction") ? "" : clauses;
    if (*added)
        hl_edits_add(fix->edits, (HlEdit){editor->file, own->line, length + 1, 0, added});
    if (strstr(own->text, "simd"))
        return *added ? hl_intern_printf("add%s to the directive on line %u", added, own->line)
                      : NULL;
    const char *keyword = is_fortran(editor->e) ? "do" : "for";
    const char *at = strcasestr(line, hl_intern_printf(" %s", keyword));
    /* Fortran's closing directive would have to follow suit. */
    fix->is_manual |= !at || is_fortran(editor->e);
    if (at)
        hl_edits_add(fix->edits, (HlEdit){editor->file, own->line,
                                          (uint32_t)(at - line) + (uint32_t)strlen(keyword) + 2, 0,
                                          hl_intern(" simd")});
    return hl_intern_printf("write '%s simd' for '%s' in the directive on line %u%s%s", keyword,
                            keyword, own->line, *added ? ", and add" : "", added);
}

static void finish(const HlProposal *p, HlFix *fix)
{
    if (!require_independence(p, fix)) {
        hl_proposal_withdraw(p);
        return;
    }
    fix->is_manual |= !may_edit(p) || !fix->edits->len;
    if (fix->is_manual)
        g_array_set_size(fix->edits, 0);
}

/* gfortran's -fopenmp-simd also compiles the lines that start with "!$ ", which may then not link.
 */
static bool wakes_openmp_calls(const HlEditor *editor)
{
    const char *line;
    for (uint32_t at = 1; is_fortran(editor->e) && (line = hl_source_line(editor->source, at));
         at++)
        if (g_str_has_prefix(line + strspn(line, " \t"), "!$ ") && strcasestr(line, "omp_"))
            return true;
    return false;
}

/* The words are `before`, the directive's own, and `after`. */
static void propose_simd(const HlProposal *p, const char *id, unsigned breadth, const char *clauses,
                         const char *before, const char *after)
{
    const HlEvidence *e = p->e;
    const bool on = HL_LAST_FLAG(e->options, "-fopenmp");
    const char *text =
        hl_intern_printf("%s simd%s", is_fortran(e) ? "!$omp" : "#pragma omp", clauses);
    HlFix *fix = hl_propose_edit(p, id, breadth, "put '%s' before the loop", text);
    HlEditor editor = {0};
    const bool has_text = hl_editor_init(&editor, e);
    const char *index = has_text && takes_simd(e) ? index_first(p, &editor, fix) : "";
    const char *placed = has_text ? place_simd(&editor, fix, text, clauses) : fix->words;
    fix->is_manual |= !takes_simd(e);
    index = hl_intern_printf("%s%s", index, hl_extrema_by_value(p, fix));
    /* Under the directive, GCC would put the choice into the sum's chain, which then loses. */
    if (placed && !*index && e->compiler == HL_COMPILER_GCC)
        index = hl_unguard_sums(p, fix);
    /* Two edits of one expression cannot be made, and a trial shows what one is worth. */
    if (placed && (!*index || !p->for_trial))
        index = hl_intern_printf("%s%s", index, hl_hoist_base_pointers(p, fix));
    /* The directive is there and in effect, or its flag would break the build. */
    if (on ? !placed : has_text && wakes_openmp_calls(&editor)) {
        hl_proposal_withdraw(p);
        return;
    }
    fix->words = placed
                     ? hl_intern_printf("%s%s%s%s%s%s", before, index, placed, on ? "" : ", with ",
                                        on ? "" : e->compiler_flags->simd, after)
                     : hl_intern_printf("%sadd %s, without which the loop's directive is ignored",
                                        index, e->compiler_flags->simd);
    if (hl_proposal_is_for(p, HL_CAUSE_FP_REDUCTION))
        require_regrouping(fix, p->blocker->operation);
    if (!on)
        hl_fix_add_flags(fix, e, e->compiler_flags->simd);
    /* At -O2, GCC keeps the lanes' extrema in memory. */
    if (hl_evidence_lacks_stride_tests(e) || strstr(clauses, "(max:") || strstr(clauses, "(min:"))
        hl_fix_add_level(fix, p);
    if (e->source_facts && e->source_facts->counter_is_live)
        HL_REQUIRE(fix, dead_counter, e->source_facts->counter);
    if (placed || *index)
        finish(p, fix);
    else
        fix->edits_source = fix->is_manual = false;
}

static void simd_reduction_as_written(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const bool compares = p->blocker && p->blocker->kind == HL_BLOCKER_EXTREMUM;
    /* The directive that a sum needs anyway does away with the overlap tests too. */
    if (hl_proposal_is_for(p, HL_CAUSE_ALIASING) &&
        !(hl_blocker_is_too_many_tests(p->blocker) &&
          hl_proposal_blocker(p, HL_CAUSE_FP_REDUCTION)))
        return;
    /* LLVM does not vectorize a minimum or maximum for the directive alone. */
    if (!e->compiler_flags->simd || p->dependent ||
        (compares && (e->compiler == HL_COMPILER_CLANG || e->compiler == HL_COMPILER_FLANG) &&
         !p->for_trial) ||
        (p->for_trial && !HL_SOURCE_FACT(e, REDUCTION)))
        return;
    if (takes_simd(e)) {
        if (!HL_SOURCE_FACT(e, REDUCTION)) /* the clause needs its name */
            return;
        if (!p->for_trial && hl_proposal_is_for(p, HL_CAUSE_FP_REDUCTION) &&
            !HL_SOURCE_FACT(e, PRAGMA_SIMD) && hl_flags_beat_directive(p))
            return;
        propose_simd(p, "simd-reduction", 3, reduction_clauses(e), locals_first(e), "");
        return;
    }
    if (compares || p->for_trial || !p->blocker)
        return;
    const HlCall *call = hl_evidence_is_library(e) ? hl_loop_user_call(e->loop) : NULL;
    const char *what = call ? hl_intern_printf("the %s at %s:%u", hl_name_plain(e->loop->function),
                                               call->site.file->name, call->site.line)
                            : "it";
    const bool is_unnamed = call || (e->loop->source && e->loop->source->kind == HL_SOURCE_ARRAY);
    if (!is_unnamed && !HL_SOURCE_FACT(e, REDUCTION))
        return;
    propose_simd(p, "simd-reduction", 3,
                 is_unnamed ? clause(e, p->blocker->operation ?: HL_OPERATOR_ADD, "total")
                            : reduction_clauses(e),
                 hl_intern_printf("write %s as a plain %s loop%s, and ", what,
                                  is_fortran(e) ? "do" : "for",
                                  is_unnamed ? " into a variable 'total'" : ""),
                 "");
}

static void simd_reduction(const HlProposal *p)
{
    hl_propose_with_plain_headers(p, false, simd_reduction_as_written);
}

static const HlFixHelp simd_reduction_help[] = {
    {HL_CAUSE_FP_REDUCTION, 1, HL_SAFETY_CHANGES_ROUNDING,
     "Put #pragma omp simd reduction(+ : s) on the loop and add -fopenmp-simd, which "
     "needs no OpenMP library.",
     "!$omp simd reduction(+:s)"},
    {0},
};

const HlFixKind hl_fix_simd_reduction = {.lifts = HL_CAUSES(FP_REDUCTION) | HL_CAUSES(ALIASING),
                                         .is_general = true,
                                         .propose = simd_reduction,
                                         .help = simd_reduction_help};

static const char *ivdep_of(const HlEvidence *e)
{
    return is_fortran(e) ? e->compiler_flags->fortran_ivdep : e->compiler_flags->ivdep;
}

/* Whether advice on aliasing has yet to be given, and is about two arrays. */
static bool needs_promise(const HlProposal *p)
{
    return hl_proposal_is_for(p, HL_CAUSE_ALIASING) && !p->fixes->len && !p->blocker->machine_fact;
}

/* Where there is nothing to reduce, it only overrules the compiler's judgement. */
static void simd(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    if (!e->compiler_flags->simd || p->dependent || HL_SOURCE_FACT(e, REDUCTION) || !takes_simd(e))
        return;
    if (hl_proposal_is_for(p, HL_CAUSE_CONTROL_FLOW) && !p->for_trial) {
        if (p->blocker->kind == HL_BLOCKER_MANY_WAYS)
            propose_simd(p, "simd", 28, "", "to lift that limit, ", "");
    } else if (!p->for_trial && hl_proposal_is_for(p, HL_CAUSE_COST_MODEL) && e->source_facts)
        propose_simd(p, "simd", 28, "", "to overrule it, ", ", and measure");
    else if (p->for_trial || (needs_promise(p) && !ivdep_of(e)))
        propose_simd(p, "simd", 28, "", "", "");
}

static const HlFixHelp simd_help[] = {
    {HL_CAUSE_ALIASING, 3, HL_SAFETY_NEEDS_PROMISE,
     "Put #pragma omp simd on the loop and add -fopenmp-simd, if no iteration depends "
     "on another.",
     "!$omp simd"},
    {HL_CAUSE_INDIRECT_ACCESS, 2, HL_SAFETY_NEEDS_PROMISE,
     "For stores, put #pragma omp simd on the loop and add -fopenmp-simd, only if no "
     "index repeats. GCC may still decline.",
     "!$omp simd"},
    {0},
};

const HlFixKind hl_fix_simd = {.lifts = HL_CAUSES(COST_MODEL) | HL_CAUSES(ALIASING) |
                                        HL_CAUSES(CONTROL_FLOW),
                               .is_general = true,
                               .propose = simd,
                               .help = simd_help};

/* Whether the overlap test fails for references that are known to do no harm. */
static bool fails_needlessly(const HlProposal *p)
{
    return hl_proposal_is_for(p, HL_CAUSE_OVERLAP_AT_RUN_TIME) &&
           HL_SOURCE_FACT(p->e, MAY_COINCIDE) && !HL_SOURCE_FACT(p->e, MAY_ALIAS) &&
           p->e->source_facts->independent;
}

static void ivdep(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    /* GCC may also doubt what the source rules out, as with restrict on a local. */
    const bool is_doubted = HL_SOURCE_FACT(e, MAY_ALIAS) ||
                            (hl_proposal_is_for(p, HL_CAUSE_ALIASING) && !p->blocker->machine_fact);
    const bool helps = !p->dependent && (p->for_trial ? is_doubted : needs_promise(p));
    if (!ivdep_of(e) || !(helps || fails_needlessly(p)))
        return;
    HlFix *fix = hl_propose_edit(p, "ivdep", 4, "put '%s' before the loop", ivdep_of(e));
    fix->gains_alone = fails_needlessly(p); /* the vector code is there already */
    hl_fix_add_level(fix, p);
    HlEditor editor = {0};
    if (hl_editor_init(&editor, e))
        hl_editor_add_directive(&editor, fix, ivdep_of(e));
    finish(p, fix);
}

const HlFixKind hl_fix_ivdep = {.lifts = HL_CAUSES(ALIASING) | HL_CAUSES(OVERLAP_AT_RUN_TIME),
                                .is_general = true,
                                .propose = ivdep};
