/* For vector code across the statements of one iteration, and for vector code that is written out
 * by hand. */
#include "correlate/advice/fixes/manual_layout.h"
#include "correlate/advice/target.h"
#include "correlate/source/patterns/body.h"

enum {
    FEWEST_SUMS = 4
};

/* As in sum[0] += c * t[j * step], ..., sum[3] += c * t[j * step + 3]. Across iterations, each lane
 * would be loaded by itself. */
static void pack_sums(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlSourceFact *sum = HL_SOURCE_FACT(e, REDUCTION), *term = HL_SOURCE_FACT(e, STRIDED);
    if (!sum || !term || !HL_MACHINE_FACT(e, STRIDED_ACCESS) || HL_SOURCE_FACT(e, BRANCH) ||
        HL_SOURCE_FACT(e, RECURRENCE) || HL_MACHINE_FACT(e, CALL) ||
        hl_evidence_crosswise_access(e))
        return;
    unsigned sums = 0, terms = 0;
    HL_EACH_SOURCE_FACT (other, e, REDUCTION)
        sums += hl_is_same_array(sum->name, other->name);
    HL_EACH_SOURCE_FACT (other, e, STRIDED)
        terms += hl_is_same_array(term->name, other->name);
    if (sums < FEWEST_SUMS || terms != sums)
        return;
    hl_propose_rewrite(p, "pack-statements",
                       "if %s and the others are neighbours, take their address once, and do the "
                       "%u sums in an inner loop under 'omp simd': they then fill one vector",
                       term->name, sums);
    hl_proposal_saves(p, 0.5);
}

/* A single element that it stores into an array, which an intrinsic then loads whole; else NULL. */
static const HlNode *store_before_vector_load(const HlBody *body)
{
    HL_EACH (const HlNode, store, body->stores) {
        const HlVariable *array = hl_child(store, 0)->variable;
        if (store->kind != HL_NODE_INDEX || !array || store->type.rank ||
            (store->type.base != HL_BASE_FLOAT && store->type.base != HL_BASE_INTEGER))
            continue;
        HL_EACH_IN (const HlOccurrence, part, body->parts)
            if (strstr(hl_node_callee(part->node), "_load") &&
                !strstr(hl_node_callee(part->node), "load1") &&
                part->node->tokens.begin > store->tokens.begin &&
                hl_node_names(part->node, array) && body->header.counter &&
                !hl_node_names(part->node, body->header.counter))
                return store;
    }
    return NULL;
}

static void avoid_blocked_load(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlBody *body = HL_SOURCE_FACT(e, INTRINSIC) ? hl_evidence_body(e) : NULL;
    const HlNode *store = body ? store_before_vector_load(body) : NULL;
    if (store)
        hl_propose_rewrite(
            p, "keep-in-local",
            "a vector load cannot take its data from the store to %s just before it, "
            "and waits for the cache: load the vector from where those elements come "
            "from, or shift them through registers",
            hl_body_name(body, store))
            ->gains_alone = true;
}

static void widen_intrinsics(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    if (p->fixes->len || e->loop->compiled.vector_bits != 128 || hl_evidence_is_library(e) ||
        hl_target_of(e) == HL_TARGET_NEON || !HL_SOURCE_FACT(e, INTRINSIC))
        return;
    hl_propose_rewrite(
        p, "wider-intrinsics",
        "its intrinsics take 128 bits, whatever the flags: write it with the _mm256 "
        "ones%s",
        hl_evidence_is_baseline(e) ? hl_intern_printf(", and add %s", hl_wider_target(e)) : "")
        ->gains_alone = true;
}

static void propose(const HlProposal *p)
{
    if (p->for_trial || !p->e->loop->time.own.samples)
        return;
    if (!hl_proposal_has(p, " keep-in-local "))
        avoid_blocked_load(p);
    if (p->e->loop->measurement.limit == HL_LIMIT_LATENCY)
        return;
    if (hl_loop_is_scalar(p->e->loop))
        pack_sums(p);
    else
        widen_intrinsics(p);
}

const HlFixKind hl_fix_lanes = {.propose = propose,
                                .relieves = HL_LIMITS(THROUGHPUT) | HL_LIMITS(UNKNOWN) |
                                            HL_LIMITS(LATENCY)};
