/* Flags that relax the rules of floating point. flag_risks.c has what each may break. */
#include "correlate/advice/call_time.h"
#include "correlate/advice/catalogue.h"
#include "correlate/advice/execution.h"
#include "correlate/advice/flag_risks.h"
#include "correlate/advice/proposal.h"
#include "correlate/advice/prospects.h"
#include "correlate/advice/target.h"
#include "correlate/model/callee.h"
#include "correlate/source/patterns/body.h"

/* Without the branch, a product and a sum that it kept apart may be fused. */
static void propose_branch_free(const HlProposal *p, const char *id, unsigned breadth,
                                const char *flags, const char *purpose)
{
    HlFix *fix = hl_propose_flags(p, id, breadth, flags, purpose);
    if (fix)
        hl_fix_require_same_rounding(fix, p->e);
}

static void no_math_errno(const HlProposal *p)
{
    const HlCalleeKind kind = hl_callee_kind(p->blocker->name);
    if (kind == HL_CALLEE_ROOT || kind == HL_CALLEE_OTHER)
        propose_branch_free(p, "no-math-errno", 10, p->e->compiler_flags->no_errno, NULL);
    if (kind != HL_CALLEE_SCALAR_MATH || !strstr(p->blocker->name, "lrint"))
        return;
    HlFix *fix = hl_propose_flags(
        p, "no-math-errno", 10, p->e->compiler_flags->no_errno,
        hl_intern_printf("so that %s is one instruction, and no call", p->blocker->name));
    if (fix) {
        fix->gains_alone = fix->stays_scalar = true;
        hl_fix_require_same_rounding(fix, p->e);
    }
}

static const HlFixHelp no_math_errno_help[] = {
    {HL_CAUSE_MATH_ERRNO, 1, HL_SAFETY_SAFE,
     "Add -fno-math-errno, unless you read errno after math calls or, with GCC, after "
     "malloc. The results stay the same.",
     "gfortran does so by default."},
    {0},
};

const HlFixKind hl_fix_no_math_errno = {
    .lifts = HL_CAUSES(MATH_ERRNO), .propose = no_math_errno, .help = no_math_errno_help};

static bool uses_vector_math(const HlEvidence *e)
{
    if (e->compiler == HL_COMPILER_GCC)
        return hl_evidence_has_fast_math(e);
    const char *library = HL_LAST_FLAG(e->options, "-fveclib=");
    return library && !g_str_has_suffix(library, "=none") && !hl_evidence_keeps_errno(e);
}

/* Each @ takes the suffix of the function that is replaced. */
static const struct {
    const char *function, *uses, *formula, *price;
} identities[] = {
    {"tanh", "exp", "1 - 2 / (exp@(2 * x) + 1)", "loses digits near 0"},
    {"sinh", "exp", "(exp@(x) - exp@(-x)) / 2", "loses digits near 0"},
    {"cosh", "exp", "(exp@(x) + exp@(-x)) / 2", "overflows a little earlier"},
    {"exp2", "exp", "exp@(x * log@(2.0@))", "is no longer exact for whole numbers"},
    {"exp10", "exp", "exp@(x * log@(10.0@))", "is no longer exact for whole numbers"},
    {"log2", "log", "log@(x) / log@(2.0@)", "is no longer exact for powers of 2"},
    {"log10", "log", "log@(x) / log@(10.0@)", "is no longer exact for powers of 10"},
};

/* The words for one function; NULL if no vector function can stand in. */
static const char *identity_for(const HlEvidence *e, const char *name)
{
    const char *stem = hl_math_stem(name);
    const bool is_fortran = e->language == HL_LANGUAGE_FORTRAN;
    for (size_t i = 0; i < G_N_ELEMENTS(identities); i++) {
        if (!g_str_equal(stem, identities[i].function) ||
            !hl_has_vector_function(e, identities[i].uses))
            continue;
        const bool is_float = strstr(name, stem)[strlen(stem)] == 'f';
        g_autoptr(GString) formula = g_string_new(identities[i].formula);
        g_string_replace(formula, ".0@", is_fortran && !is_float ? ".0d0" : ".0@", 0);
        g_string_replace(formula, "@", is_float && !is_fortran ? "f" : "", 0);
        return hl_intern_printf("there is no vector %s for this build, but there is a vector %s: "
                                "write it as %s, which %s",
                                is_fortran ? stem : name, identities[i].uses, formula->str,
                                identities[i].price);
    }
    return NULL;
}

static void by_identity(const HlProposal *p, const char *name)
{
    const HlEvidence *e = p->e;
    const char *first = identity_for(e, name);
    if (!first)
        return;
    g_autoptr(GString) words = g_string_new(first);
    HL_EACH_MACHINE_FACT (call, e, CALL) {
        const char *other = call->name && hl_callee_kind(call->name) == HL_CALLEE_VECTOR_MATH &&
                                    !hl_has_vector_function(e, call->name)
                                ? identity_for(e, call->name)
                                : NULL;
        if (other && !strstr(words->str, strstr(other, " as ")))
            g_string_append_printf(words, "; likewise, write %s%s", call->name,
                                   strstr(other, " as "));
    }
    const bool is_on = uses_vector_math(e);
    hl_propose_rewrite(p, "math-identity", "%s%s%s", words->str, is_on ? "" : ", and add ",
                       is_on ? "" : hl_vector_math_flags(e));
}

/* gfortran calls vector functions unasked, so there only its level, a branch, a sum or an array's
 * step can be in the way. */
static bool answer_for_gfortran(const HlProposal *p, const char *purpose)
{
    const HlEvidence *e = p->e;
    if (e->compiler != HL_COMPILER_GCC || e->language != HL_LANGUAGE_FORTRAN ||
        HL_SOURCE_FACT(e, BRANCH))
        return false;
    if (!hl_evidence_is_very_cheap(e)) {
        HlProposal for_step = *p;
        const guint before = p->fixes->len;
        for_step.blocker = hl_proposal_blocker(p, HL_CAUSE_STRIDED_ACCESS);
        if (!p->for_trial && for_step.blocker && !hl_proposal_blocker(p, HL_CAUSE_FP_REDUCTION))
            hl_fixes_add_of_kind(&for_step, &hl_fix_contiguous);
        return p->fixes->len > before;
    }
    HlFix *fix = hl_propose_flags(p, "vector-math", 14, e->compiler_flags->optimize, purpose);
    if (fix)
        HL_REQUIRE(fix, hl_changes_rounding, NULL);
    return true;
}

static void vector_math(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlBlocker *blocker = p->blocker;
    const HlCalleeKind kind = hl_callee_kind(blocker->name);
    const bool has_errno_flag =
        hl_proposal_is_for(p, HL_CAUSE_MATH_ERRNO) && e->compiler_flags->no_errno;
    if ((kind != HL_CALLEE_VECTOR_MATH && (kind != HL_CALLEE_ROOT || has_errno_flag)) ||
        blocker->kind == HL_BLOCKER_INVARIANT_CALL)
        return;
    /* Only the symbol shows the precision of an overloaded function. */
    const char *name = blocker->machine_fact && blocker->machine_fact->name
                           ? blocker->machine_fact->name
                           : blocker->name;
    if (kind == HL_CALLEE_VECTOR_MATH && !hl_has_vector_function(e, name)) {
        by_identity(p, name);
        return;
    }
    const char *glibc = kind == HL_CALLEE_VECTOR_MATH ? hl_vector_function_glibc(e, name) : NULL;
    const char *purpose =
        hl_intern_printf("to use a vector version of %s%s", blocker->others[0] ?: blocker->name,
                         glibc ? hl_intern_printf(", which glibc has from %s on", glibc) : "");
    if (!answer_for_gfortran(p, purpose) && !uses_vector_math(e))
        hl_propose_flags(p, "vector-math", 25, hl_vector_math_flags(e), purpose);
}

static const HlFixHelp vector_math_help[] = {
    {HL_CAUSE_MATH_ERRNO, 2, HL_SAFETY_NEEDS_PROMISE,
     "sin, exp, log and the like also need a vector math library. With glibc, add "
     "-ffast-math for GCC, which assumes no NaN, infinity or subnormal, or "
     "-fno-math-errno -fveclib=libmvec for Clang, which maps only sin, cos, tan, exp, log and pow, "
     "and on x86-64 can give wrong results without -march=x86-64-v3. "
     "Both change rounding.",
     NULL},
    {0},
};

const HlFixKind hl_fix_vector_math = {.lifts = HL_CAUSES(MATH_ERRNO) | HL_CAUSES(CALL),
                                      .propose = vector_math,
                                      .help = vector_math_help};

/* Of the loop's time, in statements that multiply or divide complex numbers. */
static double share_of_complex_arithmetic(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_body(e);
    const HlNode *last = NULL;
    double share = 0;
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlNode *node = g_array_index(body->parts, HlOccurrence, i).node;
        if (node->type.base != HL_BASE_COMPLEX || !hl_word_among(node->text, " * *= / /= ") ||
            hl_body_statement(body, node) == last)
            continue;
        last = hl_body_statement(body, node);
        share += hl_execution_share(e, last);
    }
    return MIN(share, 1);
}

/* `saved` is the part of that arithmetic which goes. */
static void propose_plain_complex(const HlProposal *p, const char *id, const char *flags,
                                  const char *purpose, double saved)
{
    HlFix *fix = hl_propose_flags(p, id, 12, flags, purpose);
    if (!fix)
        return;
    fix->gains_alone = true;
    if (p->e->loop->measurement.limit != HL_LIMIT_MEMORY)
        fix->saves =
            MAX(saved * share_of_complex_arithmetic(p->e), hl_call_time(p->e, p->blocker).share);
}

static void complex_range(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const char *flag = e->compiler_flags->plain_complex;
    const bool divides = p->blocker->kind == HL_BLOCKER_COMPLEX_DIVISION;
    if (divides ? !hl_flags_are_usable(e, flag)
                : !hl_proposal_is_for(p, HL_CAUSE_CALL) ||
                      hl_callee_kind(p->blocker->name) != HL_CALLEE_COMPLEX)
        return;
    if (!divides && !p->for_trial && !p->with && hl_flags_are_usable(e, flag) &&
        hl_target_of(e) == HL_TARGET_SSE2 && e->loop->measurement.has_registers &&
        hl_wider_target(e) && !hl_hotter_ordered_sum(e))
        propose_plain_complex(p, "complex-range+march",
                              hl_intern_printf("%s %s", flag, hl_wider_target(e)),
                              "as SSE2 takes many instructions for a complex product", 0.7);
    propose_plain_complex(p, "complex-range", flag, NULL, divides ? 0.6 : 0.4);
}

const HlFixKind hl_fix_complex_range = {.lifts = HL_CAUSES(CALL) | HL_CAUSES(CONTROL_FLOW),
                                        .propose = complex_range};

static void finite_math(const HlProposal *p)
{
    if (hl_proposal_is_for(p, HL_CAUSE_CALL) ? hl_callee_kind(p->blocker->name) == HL_CALLEE_MIN_MAX
                                             : p->blocker->kind == HL_BLOCKER_EXTREMUM)
        hl_propose_flags(p, "finite-math", 15, p->e->compiler_flags->finite, NULL);
}

const HlFixKind hl_fix_finite_math = {.lifts = HL_CAUSES(FP_REDUCTION) | HL_CAUSES(CALL),
                                      .propose = finite_math};

static void reassociate(const HlProposal *p)
{
    if (p->blocker->kind != HL_BLOCKER_EXTREMUM)
        hl_propose_flags(p, "reassociate", 15, p->e->compiler_flags->reassociate, NULL);
}

static const HlFixHelp reassociate_help[] = {
    {HL_CAUSE_FP_REDUCTION, 2, HL_SAFETY_CHANGES_ROUNDING,
     "For a whole file, add -fassociative-math -fno-signed-zeros -fno-trapping-math. "
     "This breaks compensated sums and rounding idioms anywhere in it.",
     NULL},
    {0},
};

const HlFixKind hl_fix_reassociate = {
    .lifts = HL_CAUSES(FP_REDUCTION), .propose = reassociate, .help = reassociate_help};

static bool has_own_edit(const HlBlocker *blocker)
{
    return blocker->kind == HL_BLOCKER_JOINED_LOAD || blocker->kind == HL_BLOCKER_MANY_WAYS ||
           blocker->kind == HL_BLOCKER_SPLIT_SUM || blocker->kind == HL_BLOCKER_EXCLUSIVE_EXTREMA ||
           blocker->kind == HL_BLOCKER_INVARIANT_SWITCH || blocker->kind == HL_BLOCKER_EDGE_TEST ||
           blocker->kind == HL_BLOCKER_COMPLEX_DIVISION;
}

/* Vector code does every side of every branch, and SSE2 takes three instructions for a choice. */
static bool has_few_lanes(const HlEvidence *e)
{
    enum {
        VECTOR_BYTES = 16
    };
    unsigned branches = 0, widest = 0;
    const HlBody *body = hl_evidence_body(e);
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlNodeKind kind = g_array_index(body->parts, HlOccurrence, i).node->kind;
        branches += kind == HL_NODE_IF || kind == HL_NODE_CHOICE;
    }
    HL_EACH_MACHINE_FACT (access, e, UNIT_ACCESS)
        widest = MAX(widest, access->size);
    return hl_target_of(e) == HL_TARGET_SSE2 && e->loop->measurement.has_registers &&
           branches > 1 && branches * widest >= VECTOR_BYTES;
}

static void no_trapping_math(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlBlocker *blocker = p->blocker;
    const bool fits =
        hl_proposal_is_for(p, HL_CAUSE_CONTROL_FLOW)
            ? p->for_trial ||
                  (blocker->weight < HL_WEIGHT_INHERENT && hl_evidence_fears_traps(e) &&
                   (blocker->kind != HL_BLOCKER_CONDITIONAL_STORE ||
                    (hl_evidence_has_masks(e) && hl_store_suits_masks(e, blocker))) &&
                   blocker->kind != HL_BLOCKER_SWITCH && blocker->kind != HL_BLOCKER_RANGE_TEST &&
                   blocker->kind != HL_BLOCKER_CONDITIONAL_READ &&
                   blocker->kind != HL_BLOCKER_CONDITIONAL_TOTAL &&
                   blocker->kind != HL_BLOCKER_MASKED_LOAD && !has_own_edit(blocker) &&
                   blocker->kind != HL_BLOCKER_INVARIANT_BRANCH)
            : hl_callee_kind(blocker->name) == HL_CALLEE_ROUNDING &&
                  !hl_evidence_has_fast_math(e) &&
                  (p->for_trial || !hl_blocker_lacks_rounding_instruction(e, blocker));
    if (!fits)
        return;
    if (!p->for_trial && e->compiler_flags->no_traps && has_few_lanes(e) && hl_wider_target(e))
        hl_propose_flags(p, "no-trapping-math+march", 11,
                         hl_intern_printf("%s %s", e->compiler_flags->no_traps, hl_wider_target(e)),
                         "since masks gain little with so few lanes as SSE2 has");
    propose_branch_free(p, "no-trapping-math", 11, e->compiler_flags->no_traps, NULL);
}

static const HlFixHelp no_trapping_math_help[] = {
    {HL_CAUSE_CONTROL_FLOW, 1, HL_SAFETY_NEEDS_PROMISE,
     "Add -fno-trapping-math for GCC, if the branch guards floating-point arithmetic "
     "and you do not use floating-point exceptions.",
     NULL},
    {0},
};

const HlFixKind hl_fix_no_trapping_math = {.lifts = HL_CAUSES(CONTROL_FLOW) |
                                                    HL_CAUSES(UNSUPPORTED_OPERATION),
                                           .propose = no_trapping_math,
                                           .help = no_trapping_math_help};
