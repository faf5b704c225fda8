/* Flags that turn the vectorizer on, or change what it may assume of the target and of cost. */
#include "correlate/advice/flag_risks.h"
#include "correlate/advice/inlining.h"
#include "correlate/advice/proposal.h"
#include "correlate/advice/prospects.h"
#include "correlate/advice/target.h"
#include "correlate/source/patterns/patterns.h"
#include "correlate/source/scan/tokens.h"

static HlFix *propose_exact(const HlProposal *p, const char *id, unsigned breadth,
                            const char *flags)
{
    HlFix *fix = hl_propose_flags(p, id, breadth, flags, NULL);
    hl_fix_require_same_rounding(fix, p->e);
    return fix;
}

static const char *disabling_flag(const HlEvidence *e)
{
    const char *last = hl_evidence_vectorizer_flag(e);
    return last && g_str_has_prefix(last, "-fno-") ? last : NULL;
}

static void enable_vectorizer(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    if (disabling_flag(e))
        propose_exact(p, "remove-flag", 10,
                      e->compiler == HL_COMPILER_GCC ? "-ftree-vectorize -ftree-loop-vectorize"
                                                     : "-fvectorize")
            ->words = hl_intern_printf("remove %s", disabling_flag(e));
    else if (p->blocker && p->blocker->kind == HL_BLOCKER_JAMMED_COPY)
        propose_exact(p, "no-jam", 10, "-fno-loop-unroll-and-jam")->gains_alone = true;
}

static const HlFixHelp enable_vectorizer_help[] = {
    {HL_CAUSE_NOT_ENABLED, 1, HL_SAFETY_SAFE,
     "Remove the flag or pragma that turns it off, once you know why it is there.", NULL},
    {0},
};

const HlFixKind hl_fix_enable_vectorizer = {.lifts = HL_CAUSES(NOT_ENABLED),
                                            .is_general = true,
                                            .propose = enable_vectorizer,
                                            .help = enable_vectorizer_help};

static void optimize(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const char *enough = e->compiler == HL_COMPILER_GCC ? " -O3 -Ofast " : " -O2 -O3 -Ofast ";
    if (!hl_word_among(e->options->level, enough) && (p->for_trial || !p->fixes->len))
        propose_exact(p, "optimize", 14, e->compiler_flags->optimize)->words =
            hl_intern_printf("compile this file with %s", e->compiler_flags->optimize);
}

static const HlFixHelp optimize_help[] = {
    {HL_CAUSE_NOT_ENABLED, 3, HL_SAFETY_SAFE, "Build the file with -O3.", NULL},
    {0},
};

const HlFixKind hl_fix_optimize = {.lifts = HL_CAUSES(NOT_ENABLED),
                                   .is_general = true,
                                   .propose = optimize,
                                   .help = optimize_help};

static void cost_model(const HlProposal *p)
{
    if (hl_evidence_is_very_cheap(p->e) && !HL_SOURCE_FACT(p->e, PRAGMA_OFF))
        propose_exact(p, "cost-model", 13, "-fvect-cost-model=dynamic")->words =
            "keep -O2, and add -fvect-cost-model=dynamic";
}

static const HlFixHelp cost_model_help[] = {
    {HL_CAUSE_NOT_ENABLED, 2, HL_SAFETY_SAFE,
     "With GCC at -O2, add -ftree-vectorize -fvect-cost-model=dynamic.", NULL},
    {0},
};

const HlFixKind hl_fix_cost_model = {.lifts = HL_CAUSES(NOT_ENABLED),
                                     .is_general = true,
                                     .propose = cost_model,
                                     .help = cost_model_help};

/* As it often loses, it is never advised untried. */
static void no_cost_model(const HlProposal *p)
{
    const HlCauses costly = HL_CAUSES(COST_MODEL) | HL_CAUSES(UNKNOWN) | HL_CAUSES(STRIDED_ACCESS) |
                            HL_CAUSES(INDIRECT_ACCESS);
    if (p->e->compiler == HL_COMPILER_GCC && (costly & HL_CAUSE_BIT(p->e->loop->diagnosis.cause)))
        hl_fix_require_same_rounding(hl_propose_flags(p, "no-cost-model", 30,
                                                      "-fvect-cost-model=unlimited",
                                                      "and measure, as it may be slower"),
                                     p->e);
}

static const HlFixHelp no_cost_model_help[] = {
    {HL_CAUSE_COST_MODEL, 1, HL_SAFETY_CHANGES_ROUNDING,
     "Overrule it. Clang: #pragma clang loop vectorize(enable) vectorize_width(4), "
     "which also lets floating-point sums be reordered. GCC: "
     "-fvect-cost-model=unlimited, for the whole file.",
     NULL},
    {0},
};

const HlFixKind hl_fix_no_cost_model = {
    .is_general = true, .propose = no_cost_model, .help = no_cost_model_help};

/* The tests cost a few instructions each at every entry, so the loop has to run long. */
static void more_overlap_tests(const HlProposal *p)
{
    enum {
        LEAST_TRIPS = 32
    };
    const uint64_t trips = p->e->loop->measurement.trips.median;
    if (hl_blocker_is_too_many_tests(p->blocker) && !p->dependent &&
        (!trips || trips >= LEAST_TRIPS))
        hl_fix_require_same_rounding(hl_propose_flags(p, "more-tests", 12,
                                                      "--param=" HL_OVERLAP_TESTS_PARAMETER "=200",
                                                      "so that GCC tests them all"),
                                     p->e);
}

const HlFixKind hl_fix_more_overlap_tests = {.lifts = HL_CAUSES(ALIASING),
                                             .propose = more_overlap_tests};

static bool needs_masked_store(const HlProposal *p)
{
    return p->blocker->kind == HL_BLOCKER_CONDITIONAL_STORE &&
           (!hl_evidence_fears_traps(p->e) || p->with) && hl_store_suits_masks(p->e, p->blocker);
}

#define FEWER_INSTRUCTIONS "to do its arithmetic in fewer instructions"

/* The compiler has packed the reals of one iteration, with many moves and shuffles. */
static bool packs_arithmetic(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_body(e);
    unsigned products = 0;
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlNode *node = g_array_index(body->parts, HlOccurrence, i).node;
        products += hl_node_says(node, "*") && node->type.base == HL_BASE_FLOAT;
    }
    return products > 1 && e->loop->measurement.limit == HL_LIMIT_THROUGHPUT &&
           e->loop->verdict.says == HL_SAYS_NOT_VECTORIZED && !HL_SOURCE_FACT(e, INTRINSIC) &&
           hl_evidence_is_baseline(e) && hl_target_of(e) != HL_TARGET_NEON;
}

static bool is_over_in_few_vectors(const HlEvidence *e)
{
    enum {
        FEW_BYTES = 64 /* of each array */
    };
    const HlMeasurement *m = &e->loop->measurement;
    uint64_t widest = 0;
    HL_EACH_IN (const HlAccess, access, m->accesses)
        widest = MAX(widest, access->has_stride ? (uint64_t)ABS(access->stride) : 0);
    return m->trips.high && widest && m->trips.high * widest < FEW_BYTES;
}

static void march(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const char *flags = hl_wider_target(e), *purpose = NULL;
    if (!flags)
        return;
    if (p->for_trial) {
        if (hl_evidence_is_baseline(e) || (!hl_target_of(e) && !e->options->march))
            hl_propose_flags(p, "march", 20, flags, NULL);
        return;
    }
    if (hl_proposal_is_for(p, HL_CAUSE_NONE) && hl_evidence_is_narrow_by_default(e)) {
        purpose =
            is_over_in_few_vectors(e) || hl_evidence_gathered_stride(e) ? NULL : "for 256 bits";
    } else if (hl_proposal_is_for(p, HL_CAUSE_NONE)) {
        purpose = packs_arithmetic(e) ? FEWER_INSTRUCTIONS : NULL;
    } else if (hl_proposal_is_for(p, HL_CAUSE_COST_MODEL) && hl_evidence_is_baseline(e)) {
        purpose = "to tip the balance, and measure";
    } else if (hl_proposal_is_for(p, HL_CAUSE_CONTROL_FLOW) && hl_evidence_is_baseline(e) &&
               needs_masked_store(p)) {
        purpose =
            e->compiler == HL_COMPILER_GCC ? "for masked stores" : "for masked stores, and measure";
        if (hl_evidence_fears_traps(e))
            flags = hl_intern_printf("%s %s", flags, e->compiler_flags->no_traps);
    } else if (p->blocker->kind == HL_BLOCKER_BOOLEAN_MASK) {
        /* Its masked stores take the mask as it is. */
        purpose = p->with && strstr(p->with->id, "march") && HL_SOURCE_FACT(e, CONDITIONAL_STORE)
                      ? "for masked stores"
                      : NULL;
    } else if (p->blocker->kind == HL_BLOCKER_MASKED_LOAD) {
        purpose = "for masked loads";
    } else if (p->blocker->operation == HL_OPERATOR_VARYING_SHIFT) {
        purpose = "for such shifts";
    } else if (p->blocker->operation == HL_OPERATOR_WIDENING_MULTIPLY) {
        purpose = "for such products";
    } else if (p->blocker->operation > HL_OPERATOR_WIDENING_MULTIPLY) {
        purpose = "for that instruction";
    } else if (hl_target_of(e) == HL_TARGET_NEON) {
        if (p->blocker->operation == HL_OPERATOR_INTEGER_DIVISION)
            purpose = "for a vector division, and measure";
        else if (p->blocker->operation == HL_OPERATOR_WIDE_MULTIPLY)
            purpose = "for a vector multiplication, and measure";
    } else if (hl_blocker_lacks_rounding_instruction(e, p->blocker)) {
        purpose = hl_intern_printf("for a vector %s", p->blocker->name);
        if (e->compiler_flags->no_traps && !hl_evidence_has_fast_math(e))
            flags = hl_intern_printf("%s %s", flags, e->compiler_flags->no_traps);
    }
    const HlLoop *sum =
        purpose && hl_target_of(e) != HL_TARGET_NEON ? hl_hotter_ordered_sum(e) : NULL;
    if (sum && !(p->with && g_ptr_array_find(p->with->flags, hl_intern(flags), NULL))) {
        flags = hl_intern_printf("%s -ffp-contract=off", flags);
        purpose = hl_intern_printf("%s, without the fused multiply-adds that would slow %s",
                                   purpose, hl_loop_name_from(sum, e->loop));
    }
    if (purpose && e->options->march)
        purpose = hl_intern_printf("in place of %s %s", e->options->march, purpose);
    if (purpose && hl_target_of(e) == HL_TARGET_NEON && !e->options->march)
        purpose = hl_intern_printf("(or -mcpu= with your processor) %s", purpose);
    if (purpose)
        hl_propose_flags(p, "march", 20, flags, purpose);
}

#define MARCH_PRICE \
    "The program then needs a CPU with AVX2, and fused multiply-adds may change rounding."
#define ON_ARM " On AArch64, name a CPU that has SVE with -mcpu, or add +sve to -march."

static const HlFixHelp march_help[] = {
    {HL_CAUSE_NONE, 1, HL_SAFETY_NEEDS_PROMISE,
     "With no -march, or with x86-64-v2 or nocona, vectors hold 128 bits; -march=x86-64-v3 allows "
     "256. " MARCH_PRICE,
     NULL},
    {HL_CAUSE_CONTROL_FLOW, 2, HL_SAFETY_NEEDS_PROMISE,
     "Add -march=x86-64-v3, which has masked loads and stores. " MARCH_PRICE ON_ARM, NULL},
    {HL_CAUSE_INDIRECT_ACCESS, 1, HL_SAFETY_NEEDS_PROMISE,
     "For loads, try -march=x86-64-v3, which has gathers, and measure. " MARCH_PRICE ON_ARM, NULL},
    {HL_CAUSE_COST_MODEL, 2, HL_SAFETY_NEEDS_PROMISE,
     "Add -march=x86-64-v3, where more operations are cheap. " MARCH_PRICE ON_ARM, NULL},
    {HL_CAUSE_UNSUPPORTED_OPERATION, 1, HL_SAFETY_NEEDS_PROMISE,
     "Add -march=x86-64-v3, if the operation is in a newer instruction set; for floor, "
     "GCC also needs -fno-trapping-math. " MARCH_PRICE,
     NULL},
    {0},
};

const HlFixKind hl_fix_march = {.lifts = HL_CAUSES(NONE) | HL_CAUSES(COST_MODEL) |
                                         HL_CAUSES(CONTROL_FLOW) | HL_CAUSES(UNSUPPORTED_OPERATION),
                                .is_general = true,
                                .propose = march,
                                .help = march_help};

static bool is_mostly_arithmetic(const HlEvidence *e)
{
    unsigned arithmetic = 0;
    HL_EACH (const HlBlock, block, e->scalar->loop->blocks)
        for (uint32_t i = block->first; i < block->end; i++)
            arithmetic += !!(hl_code_instruction(e->machine->code, i)->properties & HL_MAY_TRAP);
    return 3 * arithmetic >= e->scalar->loop->size;
}

/* Where the count of instructions is the limit and nothing else is at hand, AVX2 saves the copies
 * of registers, and fuses products with sums. */
static void fused_arithmetic(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    HL_EACH (const HlFix, fix, p->fixes)
        if (fix->safety != HL_SAFETY_REWRITE)
            return;
    if (p->for_trial || !e->scalar || e->loop->compiled.ran == HL_RAN_VECTOR ||
        !hl_evidence_is_baseline(e) || hl_target_of(e) == HL_TARGET_NEON ||
        HL_MACHINE_FACT(e, BRANCH) || hl_evidence_crosswise_access(e) || !is_mostly_arithmetic(e) ||
        hl_hotter_ordered_sum(e))
        return;
    HlFix *fix = hl_propose_flags(p, "march", 20, hl_wider_target(e), FEWER_INSTRUCTIONS);
    if (fix)
        fix->gains_alone = fix->stays_scalar = true;
}

const HlFixKind hl_fix_fused_arithmetic = {.propose = fused_arithmetic,
                                           .relieves = HL_LIMITS(THROUGHPUT)};

static void lto(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlInlining inlining = hl_inlining_of(e, p->blocker);
    const HlScope *callee = hl_called_function(e, p->blocker->machine_fact);
    /* GCC does not inline between Fortran and C, whose floating-point rules differ. */
    const bool is_foreign =
        callee && callee->unit &&
        (callee->unit->language == HL_LANGUAGE_FORTRAN) != (e->language == HL_LANGUAGE_FORTRAN);
    if (is_foreign && inlining.obstacle == HL_INLINING_ELSEWHERE) {
        hl_propose_rewrite(
            p, "inline", "%s is in another language, and so is not inlined: write it in this file",
            inlining.name);
        return;
    }
    HlFix *fix = inlining.obstacle == HL_INLINING_ELSEWHERE
                     ? hl_propose_flags(p, "lto", 22, e->compiler_flags->lto, NULL)
                     : NULL;
    if (!fix)
        return;
    hl_fix_require_same_rounding(fix, e);
    const char *level = hl_proposal_level(p);
    const char *remedy =
        hl_intern_printf("compile and link with %s%s%s, or %s", level ?: "", level ? " " : "",
                         e->compiler_flags->lto,
                         e->language == HL_LANGUAGE_FORTRAN ? "move it into this file"
                                                            : "define it inline in a header");
    fix->words = inlining.declared.file
                     ? hl_intern_printf("%s is not inlined because it is in %s: %s", inlining.name,
                                        inlining.declared.file->name, remedy)
                     : hl_inlining_if_own(&inlining, remedy);
    if (inlining.is_long && inlining.declared.file)
        fix->words = hl_intern_printf("%s is in %s, and too long to be sure of inlining; the "
                                      "compiler may still fit it to this call: %s",
                                      inlining.name, inlining.declared.file->name, remedy);
    fix->is_shared = true;
    fix->partner = callee ? callee->unit : NULL;
    fix->edits_source = !fix->partner; /* without the other unit, it cannot be tried */
}

static const HlFixHelp lto_help[] = {
    {HL_CAUSE_CALL, 2, HL_SAFETY_SAFE,
     "Add -flto when compiling and linking, to inline across files.", NULL},
    {0},
};

const HlFixKind hl_fix_lto = {.lifts = HL_CAUSES(CALL), .propose = lto, .help = lto_help};
