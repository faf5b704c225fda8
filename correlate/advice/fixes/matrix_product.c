#include "correlate/advice/fixes/matrix_product.h"

#include "ccff/base/collections.h"
#include "correlate/advice/flag_risks.h"
#include "correlate/source/patterns/body.h"

#define ALWAYS_INLINE "-finline-matmul-limit=100000"

static bool is_product(const HlEvidence *e, const char *routine)
{
    return e->compiler == HL_COMPILER_GCC && routine &&
           (g_str_equal(routine, "MATMUL") || strstr(routine, "gfortran_matmul"));
}

typedef struct {
    bool has_vector;    /* gfortran hands only products of two matrices to an external BLAS */
    bool is_transposed; /* the first matrix; the library then adds up each element in order */
} Operands;

static Operands operands_of(const HlEvidence *e)
{
    Operands found = {0};
    const HlBody *body = hl_evidence_body(e);
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlNode *call = g_array_index(body->parts, HlOccurrence, i).node;
        if (!g_str_equal(hl_node_callee(call), "matmul"))
            continue;
        found.has_vector |= hl_child(call, 1)->type.rank == 1 || hl_child(call, 2)->type.rank == 1;
        found.is_transposed |= g_str_equal(hl_node_callee(hl_child(call, 1)), "transpose");
    }
    return found;
}

/* Inline code for a transpose is a row of sums, which gain only as vector code. */
static bool may_gain_inline(const HlEvidence *e, Operands operands)
{
    return !operands.has_vector && !HL_LAST_FLAG(e->options, "-finline-matmul-limit=") &&
           (!operands.is_transposed || hl_evidence_may_reassociate(e));
}

static void propose_inline(const HlProposal *p)
{
    HlFix *fix = hl_propose_scalar_flags(p, "inline-matmul", 10, ALWAYS_INLINE,
                                         "to get inline code in place of the library's");
    if (!fix)
        return;
    fix->gains_alone = fix->is_shared = true;
    hl_fix_add_level(fix, p);
}

bool hl_advise_on_product(const HlProposal *p, const char *routine)
{
    if (!is_product(p->e, routine))
        return false;
    const Operands operands = operands_of(p->e);
    const guint before = p->fixes->len;
    const bool may_gain = may_gain_inline(p->e, operands);
    if (may_gain && operands.is_transposed)
        propose_inline(p);
    if (operands.has_vector)
        hl_propose_rewrite(p, "batch-calls",
                           "it reads the whole matrix for one vector: multiply many vectors at "
                           "once, as one matrix; or call a BLAS's gemv yourself")
            ->gains_alone = true;
    /* The library's blocking costs more than few columns repay. The shapes are not known here. */
    else if (!HL_LAST_FLAG(p->e->options, "-fexternal-blas"))
        hl_propose_rewrite(
            p, "external-blas",
            "%sif both are large matrices, add -fexternal-blas and link with an "
            "optimized BLAS, such as OpenBLAS",
            may_gain && !operands.is_transposed
                ? "if the second matrix has fewer than 16 columns, add " ALWAYS_INLINE "; "
                : "")
            ->gains_alone = true;
    return p->fixes->len > before;
}

/* A trial finds out what the shapes are. */
static void propose(const HlProposal *p)
{
    if (!p->for_trial || hl_proposal_has(p, " inline-matmul "))
        return;
    bool multiplies = false;
    HL_EACH_IN (const HlLoopCallee, callee, p->e->loop->time.callees)
        multiplies |= is_product(p->e, callee->name);
    if (multiplies && may_gain_inline(p->e, operands_of(p->e)))
        propose_inline(p);
}

const HlFixKind hl_fix_matrix_product = {.lifts = HL_CAUSES(LIBRARY_CALL) | HL_CAUSES(CALL),
                                         .propose = propose};
