#include "correlate/advice/fixes/manual_layout.h"

#include "correlate/source/patterns/patterns.h"

/* Of an access whose step is set at run time, if that is short enough for shuffles; else 0. */
static int64_t measured_step(const HlProposal *p)
{
    enum {
        LONGEST_STEP = 16
    };
    HL_EACH_IN (const HlAccess, access, p->e->loop->measurement.accesses)
        if (p->blocker->kind == HL_BLOCKER_RUN_TIME_STRIDE && p->blocker->source_fact &&
            hl_spelled_alike(access->text, p->blocker->name,
                             p->e->language == HL_LANGUAGE_FORTRAN) &&
            ABS(access->stride) <= LONGEST_STEP)
            return access->stride;
    return 0;
}

bool hl_is_same_array(const char *a, const char *b)
{
    const size_t length = strcspn(a, "[(");
    return a[length] && !g_ascii_strncasecmp(a, b, length + 1);
}

/* A loop in the same file that has far more of the time, and walks the array in order; else NULL.
 */
static const HlLoop *hotter_walk(const HlEvidence *e, const char *access)
{
    enum {
        HOTTER = 4,
        WIDEST_ELEMENT = 16,
    };
    const HlLoop *hottest = NULL;
    HL_EACH (const HlLoop, loop, e->analysis->loops) {
        if (loop->site.file != e->loop->site.file ||
            loop->time.own.weight <=
                (hottest ? hottest->time.own.weight : HOTTER * e->loop->time.own.weight))
            continue;
        HL_EACH_IN (const HlAccess, other, loop->measurement.accesses)
            if (other->has_stride && ABS(other->stride) <= WIDEST_ELEMENT &&
                hl_is_same_array(access, other->text))
                hottest = loop;
    }
    return hottest;
}

static bool only_copies(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_body(e);
    if (!body || body->has_effects || body->has_jumps || HL_SOURCE_FACT(e, BRANCH))
        return false;
    bool copies = false;
    HL_EACH (const HlNode, store, body->stores) {
        const HlNode *update = hl_body_parent(body, store);
        if (store->kind == HL_NODE_NAME &&
            (store->type.is_pointer || hl_node_is_scalar(store, HL_BASE_INTEGER)))
            continue;
        copies = !copies && hl_node_is_assignment(update) &&
                 hl_node_is_access(hl_child(update, 1)) &&
                 hl_child(update, 1)->kind != HL_NODE_NAME;
        if (!copies)
            return false;
    }
    return copies && !HL_SOURCE_FACT(e, REDUCTION);
}

bool hl_advise_on_fixed_layout(const HlProposal *p, const char *access)
{
    const HlEvidence *e = p->e;
    const HlLoop *hotter = access ? hotter_walk(e, access) : NULL;
    if (hotter)
        hl_propose_rewrite(p, "fuse-passes",
                           "keep the layout, which suits %s: do this work there, while each part "
                           "of the array is still in the cache",
                           hl_loop_name_from(hotter, e->loop));
    else if (only_copies(e) && !hl_evidence_crosswise_access(e))
        hl_propose_rewrite(p, "avoid-copy",
                           "it only copies the data into another order: do without the copy, by "
                           "letting the next loop read the elements where they are");
    else
        return false;
    return true;
}

static bool is_unrolled_by_hand(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_body(e);
    return body &&
           (hl_unrolled_by_hand(body) || (body->header.counter && ABS(body->header.step) > 1));
}

void hl_advise_on_stride(const HlProposal *p)
{
    const HlSourceFact *source_fact = p->blocker->source_fact;
    if (p->fixes->len)
        return;
    const int64_t step = measured_step(p);
    if (step)
        hl_propose_rewrite(p, "constant-step",
                           "%s stepped %" G_GINT64_FORMAT
                           " bytes in this run: give that step a loop "
                           "of its own, where it is a compile-time constant",
                           source_fact->name, step);
    else if (p->blocker->kind == HL_BLOCKER_CROSSWISE &&
             p->e->loop->source->kind == HL_SOURCE_ARRAY)
        hl_propose_rewrite(
            p, "interchange",
            "write the statement as a do loop over the section of %s, and move the %s loop inside "
            "that, so that memory is walked in order (check first "
            "that no iteration depends on the order)",
            source_fact->name, source_fact->other)
            ->replaces_loop = true;
    else if (hl_advise_on_fixed_layout(p, p->blocker->name))
        return;
    else if (p->blocker->kind == HL_BLOCKER_CROSSWISE)
        hl_propose_rewrite(p, "layout",
                           "store the data in the order that this loop visits it; or make the %s "
                           "loop the inner one, if no iteration depends on the order",
                           source_fact->other);
    else if (p->blocker->kind == HL_BLOCKER_ROW_POINTER)
        hl_propose_rewrite(
            p, "layout",
            "keep the array in one block and compute the subscript, with this loop's "
            "index last if you can");
    else if (p->blocker->kind == HL_BLOCKER_INTERLEAVED && is_unrolled_by_hand(p->e))
        hl_propose_rewrite(p, "reroll",
                           "undo the unrolling, so that each iteration takes one element");
    else if (p->blocker->kind == HL_BLOCKER_INTERLEAVED)
        hl_propose_rewrite(
            p, "layout",
            "give each element of the group an array of its own, or make this loop's "
            "index the %s subscript",
            p->e->language == HL_LANGUAGE_FORTRAN ? "first" : "last");
    else if (!source_fact || !(strpbrk(source_fact->name, ".%") || strstr(source_fact->name, "->")))
        hl_propose_rewrite(p, "layout", "store the data in the order that this loop visits it%s",
                           p->e->loop->source && p->e->loop->source->parent
                               ? "; or, if the loop around it walks the data in order and its "
                                 "iterations are independent, make that the inner one"
                               : ", if you can");
    else
        hl_propose_rewrite(
            p, "layout",
            "lay the data out so that %s is consecutive, such as one array for each field",
            source_fact->name);
}

void hl_advise_on_lanes(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlSourceFact *access = hl_evidence_gathered_stride(e);
    if (!access || p->fixes->len || e->loop->measurement.limit == HL_LIMIT_MEMORY ||
        hl_advise_on_fixed_layout(p, access->name))
        return;
    const bool is_fortran = e->language == HL_LANGUAGE_FORTRAN;
    const char *counter = e->source_facts->counter;
    hl_propose_rewrite(p, "layout",
                       "lay the data out so that %s is consecutive%s; then measure, as "
                       "that also changes other loops",
                       access->name,
                       counter && strstr(access->name, is_fortran ? "," : "][")
                           ? hl_intern_printf(", with %s as its %s subscript", counter,
                                              is_fortran ? "first" : "last")
                           : "");
}

static bool is_flat_element(const HlNode *node)
{
    return node->kind == HL_NODE_INDEX && node->count == 2 && !node->type.rank &&
           node->type.base != HL_BASE_RECORD;
}

/* One that fewer iterations read would only make the other's array larger. */
static bool are_read_together(const HlBody *body, const HlOccurrence *a, const HlOccurrence *b)
{
    return is_flat_element(b->node) && !b->in_inner_loop &&
           hl_node_equal(hl_child(a->node, 1), hl_child(b->node, 1)) &&
           hl_body_invariance(body, hl_child(b->node, 0)) &&
           (!b->is_conditional ||
            hl_body_statement(body, a->node) == hl_body_statement(body, b->node));
}

const char *hl_arrays_gathered_with(const HlEvidence *e, const char *element)
{
    const HlBody *body = hl_evidence_body(e);
    const HlOccurrence *own = NULL;
    for (guint i = 0; body && !own && i < body->parts->len; i++) {
        const HlOccurrence *part = &g_array_index(body->parts, HlOccurrence, i);
        if (is_flat_element(part->node) && hl_body_is_named(body, part->node, element) &&
            !hl_body_is_affine(body, hl_child(part->node, 1)))
            own = part;
    }
    if (!own)
        return NULL;
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (part->is_conditional == own->is_conditional && are_read_together(body, own, part) &&
            !hl_nodes_have(found, part->node))
            g_ptr_array_add(found, (void *)part->node);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    HL_EACH (const HlNode, node, found)
        g_ptr_array_add(names, (void *)hl_body_name(body, node));
    return names->len > 1 ? hl_list_all(names->pdata, names->len) : NULL;
}
