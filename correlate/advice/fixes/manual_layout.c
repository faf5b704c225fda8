#include "correlate/advice/fixes/manual_layout.h"

#include "correlate/source/patterns/patterns.h"

enum {
    HOTTER = 4,      /* by which a loop's time decides the layout of an array */
    STRIDE_COST = 8, /* the most by which a stride slows a walk through the caches */
};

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

static unsigned count_brackets(const char *text)
{
    unsigned count = 0;
    for (; (text = strstr(text, "][")); text++)
        count++;
    return count;
}

/* Whether a loop walks that array's elements in order, or with `strides` otherwise. */
static bool walks(const HlLoop *loop, const char *access, bool strides)
{
    enum {
        WIDEST_ELEMENT = 16
    };
    HL_EACH_IN (const HlAccess, other, loop->measurement.accesses)
        if (hl_is_same_array(access, other->text) &&
            count_brackets(other->text) == count_brackets(access) &&
            (other->has_stride ? other->stride && (ABS(other->stride) > WIDEST_ELEMENT) == strides
                               : strides))
            return true;
    return false;
}

/* The hottest other loop of the file that walks the array in order; else NULL. `function` may be
 * NULL for any. */
static const HlLoop *walk_in_order(const HlEvidence *e, const char *access, const char *function)
{
    const HlLoop *hottest = NULL;
    HL_EACH (const HlLoop, loop, e->analysis->loops)
        if (loop->site.file == e->loop->site.file && loop->site.line != e->loop->site.line &&
            (!function || loop->function == function) &&
            loop->time.own.weight > (hottest ? hottest->time.own.weight : 0) &&
            walks(loop, access, false) && !walks(loop, access, true))
            hottest = loop;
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
    const HlLoop *hotter = access ? walk_in_order(e, access, NULL) : NULL;
    if (hotter && hotter->time.own.weight > HOTTER * e->loop->time.own.weight)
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

/* Whether each iteration of the loop around it goes over the same elements. */
static bool is_walked_again(const HlEvidence *e, const HlSourceFact *column)
{
    const HlBody *own = column->is_store ? NULL : hl_evidence_body(e);
    g_autoptr(HlBody) around = own ? hl_body_around(own, e->loop->source->parent) : NULL;
    for (guint i = 0; around && around->header.counter && i < own->parts->len; i++) {
        const HlNode *node = g_array_index(own->parts, HlOccurrence, i).node;
        if (hl_body_is_named(own, node, column->name))
            return column->levels > 1 &&
                   !hl_node_variable_named(node, around->header.counter->name);
    }
    return false;
}

static HlFix *advise_on_new_layout(const HlProposal *p, const HlSourceFact *column,
                                   const char *array)
{
    const bool is_fortran = p->e->language == HL_LANGUAGE_FORTRAN;
    HlFix *fix = hl_propose_rewrite(
        p, "layout", "store %s %s (or work on such a copy, if other code needs its layout)",
        *array && !strchr(array, '*') ? array : column->name,
        strstr(column->name, is_fortran ? "," : "][")
            ? hl_intern_printf("with %s as its %s subscript", p->e->source_facts->counter,
                               is_fortran ? "first" : "last")
            : "in the order that this loop visits it");
    hl_fix_add_level(fix, p);
    return fix;
}

void hl_advise_on_column(const HlProposal *p, const HlSourceFact *column)
{
    const HlEvidence *e = p->e;
    const char *array = hl_intern_len(column->name, strcspn(column->name, "[("));
    const bool waits = e->loop->measurement.limit == HL_LIMIT_MEMORY;
    const HlLoop *rows = walk_in_order(e, column->name, e->loop->function);
    if (is_walked_again(e, column))
        hl_propose_rewrite(
            p, "copy-column",
            "the loop around it goes over the elements of %s again and again: copy "
            "them into a buffer before that loop, and make any store to them in both",
            column->name)
            ->gains_alone = waits;
    else if (walks(e->loop, column->name, false))
        hl_propose_rewrite(p, "leave",
                           "no fix is known: it walks %s along both subscripts, so no layout "
                           "suits it",
                           array);
    else if (rows && STRIDE_COST * rows->time.own.weight > e->loop->time.own.weight)
        hl_propose_rewrite(
            p, "leave",
            "no fix is known, but to take several neighbouring columns in each pass, if "
            "the algorithm allows: another layout of %s would only move the stride to %s",
            array, hl_loop_name_from(rows, e->loop));
    else
        advise_on_new_layout(p, column, array)->gains_alone = waits;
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
    else if (p->blocker->kind == HL_BLOCKER_CROSSWISE && p->e->source_facts->counter)
        hl_advise_on_column(p, source_fact);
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
