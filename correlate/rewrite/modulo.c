/* Indices that are taken modulo a length: a loop without the remainder, for where that changes
 * nothing. */
#include "correlate/rewrite/rewriter.h"

#define MAX_PEELED 4

/* Replaces a remainder, with the + 1 after it that Fortran's subscripts need. */
static void drop_remainder(HlRewriter *r, const HlModuloIndex *index)
{
    const HlNode *node = index->node, *parent = hl_body_parent(r->body, node),
                 *counter = hl_child(hl_child(r->body->root, 0), 0);
    int64_t offset = index->offset, added;
    const HlNode *other = hl_child(parent, hl_child(parent, 0) == node);
    if (hl_node_says(parent, "+") && other->kind == HL_NODE_NUMBER &&
        hl_build_fold(other, &added)) {
        offset += added;
        node = parent;
    }
    /* Elsewhere, the length's type may decide how it is computed with. */
    r->failed |= !hl_body_in_subscript(r->body, node) &&
                 !hl_node_is_assignment(hl_body_parent(r->body, node));
    const char *text = hl_spell_plus(r, counter, offset);
    hl_rewriter_replace(r, node, offset ? hl_spell_sum_at(r, node, text) : text);
}

/* The first and last iterations take the neighbours that wrap around. */
static void peel_edges(HlRewriter *r, const GArray *indices, int64_t start)
{
    const int64_t is_inclusive = r->body->header.relation[1] == '=';
    int64_t first = 0, last = 0;
    HL_EACH_IN (const HlModuloIndex, index, indices) {
        first = MAX(first, -(start + index->offset));
        last = MAX(last, index->offset + is_inclusive);
    }
    r->failed |= first > MAX_PEELED || last > MAX_PEELED;
    r->fix->words = hl_intern_printf(
        "give the %s iterations, where %s wraps around, loops of their own, and drop the remainder "
        "from the rest",
        first && last ? "first and last"
        : first       ? "first"
                      : "last",
        hl_spell(r, g_array_index(indices, HlModuloIndex, 0).node));
    if (first || last)
        hl_loop_peel(r, first, last);
    else
        r->fix->words = hl_intern("drop the remainder, which changes no index");
}

/* "nx >= n && ny >= n"; NULL if an index may be negative. */
static const char *lengths_suffice(HlRewriter *r, const GArray *indices, int64_t start)
{
    const HlLoopHeader *header = &r->body->header;
    g_autoptr(GPtrArray) tests = g_ptr_array_new();
    HL_EACH_IN (const HlModuloIndex, index, indices) {
        const int64_t excess = index->offset + (header->relation[1] == '=');
        const HlType length = index->length->type, bound = header->bound->type;
        if (start + index->offset < 0)
            return NULL;
        /* A negative length would be compared as a large one. */
        r->failed |= !length.is_unsigned && bound.is_unsigned && !header->counter->type.is_unsigned;
        r->failed |= !hl_body_is_readable(r->body, index->length);
        const char *test = hl_intern_printf("%s >= %s", hl_spell_plus(r, index->length, 0),
                                            hl_spell_plus(r, header->bound, excess));
        if (!g_ptr_array_find(tests, test, NULL) &&
            (excess > 0 || !hl_node_equal(index->length, header->bound)))
            g_ptr_array_add(tests, (void *)test);
    }
    g_ptr_array_add(tests, NULL);
    g_autofree char *all = g_strjoinv(r->body->is_fortran ? hl_spell_fortran(r, " .and. ") : " && ",
                                      (char **)tests->pdata);
    return hl_intern(all);
}

/* Where the counter is divided by the length too, it is meant to exceed that. */
static bool is_flattened(const HlBody *body, const GArray *indices)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        HL_EACH_IN (const HlModuloIndex, index, indices)
            if (part->node->kind == HL_NODE_BINARY && hl_node_says(part->node, "/") &&
                hl_node_equal(hl_child(part->node, 1), index->length) &&
                hl_node_names(hl_child(part->node, 0), body->header.counter))
                return true;
    return false;
}

/* Whether the run showed that an index stays in far fewer elements than the loop has iterations. */
static bool was_seen_to_wrap(const HlProposal *p, const HlBody *body, const GArray *indices)
{
    const HlMeasurement *m = &p->e->loop->measurement;
    HL_EACH_IN (const HlModuloIndex, index, indices) {
        const HlNode *element = index->node;
        while (hl_body_in_subscript(body, element))
            element = hl_body_parent(body, element);
        HL_EACH_IN (const HlAccess, access, m->accesses)
            if (hl_body_is_named(body, element, access->text) && access->span &&
                2 * access->span < m->trips.median * element->type.size)
                return true;
    }
    return false;
}

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    if (!hl_proposal_is_about(p, HL_BLOCKER_MODULO_INDEX) || !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GArray) indices = hl_modulo_indices(r.body);
    const HlLoopHeader *header = &r.body->header;
    int64_t start;
    if (!indices->len || header->step <= 0 || *header->relation != '<' ||
        !hl_build_fold(header->start, &start) || start < 0)
        return;
    bool is_periodic = true, has_own_length = false;
    HL_EACH_IN (const HlModuloIndex, index, indices) {
        const bool is_bound = hl_node_equal(index->length, header->bound);
        is_periodic &= is_bound;
        has_own_length |= is_bound && index->offset + (header->relation[1] == '=') > 0;
    }
    const char *test = is_periodic || has_own_length ? NULL : lengths_suffice(&r, indices, start);
    if (!is_periodic &&
        (!test || is_flattened(r.body, indices) || was_seen_to_wrap(p, r.body, indices)))
        return;
    r.fix = hl_propose_edit(p, "no-modulo", 3, "%s", "");
    r.fix->gains_alone = true;
    if (is_periodic) {
        peel_edges(&r, indices, start);
    } else {
        r.fix->words = hl_intern_printf(
            "for when %s, give the loop a copy without the remainders; it gains only if that is "
            "the usual case",
            test);
        hl_rewriter_require_invariant(&r, header->bound);
    }
    const char *copy = test ? hl_loop_copy(&r) : NULL;
    HL_EACH_IN (const HlModuloIndex, index, indices) {
        hl_rewriter_require_invariant(&r, index->length);
        drop_remainder(&r, index);
    }
    if (copy)
        hl_loop_add_version(&r, test, false, copy);
}

static const HlFixHelp help[] = {
    {HL_CAUSE_UNSUPPORTED_OPERATION, 0, HL_SAFETY_SAFE,
     "If an index is taken modulo a length, give the iterations or the lengths for which that "
     "changes nothing a loop without it.",
     NULL},
    {0},
};

const HlFixKind hl_fix_modulo = {
    .lifts = HL_CAUSES(UNSUPPORTED_OPERATION), .propose = propose, .help = help};
