/* Rows that lie one after another are one stream, which the processor loses sight of at each
 * row's mispredicted end. A prefetch at a fixed distance runs on into the next rows. */
#include "correlate/rewrite/rewriter.h"

enum {
    AHEAD = 1024, /* bytes */
};

static const HlNode *find_subject(const HlRewriter *r)
{
    const HlMeasurement *m = &r->p->e->loop->measurement;
    bool ascends = false;
    HL_EACH_IN (const HlAccess, access, m->accesses)
        ascends |= access->text == m->subject && access->has_stride && access->stride > 0 &&
                   access->stride < HL_CACHE_LINE;
    if (!ascends)
        return NULL;
    HL_EACH_IN (const HlOccurrence, part, r->body->parts) {
        const HlNode *node = part->node;
        if (!hl_node_is_access(node) || !hl_body_is_named(r->body, node, m->subject))
            continue;
        bool holds = !part->is_conditional && !part->in_inner_loop &&
                     hl_node_is_pure(node, false) &&
                     (hl_node_is_scalar(node, HL_BASE_FLOAT) ||
                      (hl_node_is_scalar(node, HL_BASE_INTEGER) && node->type.size > 1));
        /* It is evaluated once more, at the top of the body. */
        HL_EACH (const HlNode, store, r->body->stores)
            holds &= !store->variable || !hl_node_names(node, store->variable) ||
                     hl_body_at(r->body, store)->in_header ||
                     store->tokens.begin > node->tokens.begin;
        return holds ? node : NULL;
    }
    return NULL;
}

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    const HlLoop *loop = p->e->loop;
    /* With GCC, a prefetch would end the vector code. */
    if (loop->measurement.stall != HL_STALL_SCATTERED || loop->compiled.code_bits ||
        !hl_rewriter_init(&r, p) || r.body->is_fortran || loop->source->kind == HL_SOURCE_DO_WHILE)
        return;
    const HlNode *subject = find_subject(&r), *block = hl_child(r.body->root, 3);
    if (!subject)
        return;
    const char *call = hl_intern_printf("__builtin_prefetch((const char *)&%s + %u)",
                                        hl_spell_operand(&r, subject), AHEAD);
    r.fix = hl_propose_edit(p, "prefetch-stream", 3,
                            "each short walk starts with a cache miss: if the walks lie one after "
                            "another, put '%s;' first in the loop",
                            call);
    r.fix->gains_alone = r.fix->stays_scalar = true;
    hl_rewriter_before(&r, block->kind == HL_NODE_BLOCK ? hl_child(block, 0) : block, call);
}

const HlFixKind hl_fix_prefetch_stream = {.propose = propose,
                                          .relieves = HL_LIMITS(MEMORY) | HL_LIMITS(UNKNOWN)};
