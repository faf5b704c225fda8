/* Cutting a loop where its store passes the element that it loads, as a[i] does a[k] or a[n - i].
 * On either side of that the two are apart, and the compiler's overlap test passes. */
#include "correlate/rewrite/nest/nest_editor.h"
#include "correlate/source/dependence/dependences.h"

typedef struct {
    const HlNestAccess *store, *load;
    HlBound first, after; /* the iterations in which they may be the same element */
} Crossing;

/* The fastest subscript as `step * counter + rest`, where no pointer is followed for the rest. */
static bool read_subscript(const HlLoopNest *nest, const HlNestAccess *access, int *step,
                           HlBound *rest)
{
    const HlNode *index = hl_child(access->node, 1);
    if (access->node->kind != HL_NODE_INDEX || hl_child(access->node, 0)->kind == HL_NODE_BINARY ||
        access->type.rank || hl_node_may_fault(index) ||
        index->type.is_unsigned != nest->root->header.counter->type.is_unsigned)
        return false;
    HL_EACH (const HlNestAccess, other, nest->accesses)
        if (other->writes && !other->count && hl_node_names(index, other->root))
            return false;
    return hl_bound_of_subscript(nest, access, step, rest);
}

static HlBound half(const HlBound *sum, int64_t offset, int64_t then)
{
    const char *text = hl_bound_text(sum, offset);
    if (!sum->count)
        return (HlBound){.constant = (sum->constant + offset) / 2 + then,
                         .value = hl_polynomial_number((sum->constant + offset) / 2 + then)};
    return (HlBound){
        .count = 1,
        .terms = {{.factor = 1,
                   .text = hl_intern_printf(strchr(text, ' ') ? "(%s) / 2" : "%s / 2", text)}},
        .constant = then};
}

static bool find_crossing(const HlLoopNest *nest, Crossing *found)
{
    const HlNestAccess *store = found->store, *load = found->load;
    HlBound stored, gap;
    int forward, step;
    if (!store->writes || load->writes || store->root != load->root || store->name != load->name ||
        store->count != load->count || !read_subscript(nest, store, &forward, &stored) ||
        !read_subscript(nest, load, &step, &gap) || forward != 1 || (step != 0 && step != -1) ||
        !hl_bound_add(&gap, -1, &stored))
        return false;
    for (unsigned i = 0; i + 1 < store->count; i++)
        if (!store->path[i].member && !hl_polynomial_is_zero(hl_polynomial_add(
                                          store->path[i].index, -1, load->path[i].index)))
            return false;
    found->first = step ? half(&gap, 1, 0) : gap;
    found->after = step ? half(&gap, 0, 1) : gap;
    if (!step)
        hl_bound_offset(&found->after, 1);
    return !nest->root->header.counter->type.is_unsigned || !hl_bound_subtracts(&gap);
}

static bool has_other_dependences(HlLoopNest *nest)
{
    if (!hl_nest_dependences(nest))
        return true;
    HL_EACH (const HlDependence, dependence, nest->dependences) {
        const HlNestAccess *a = dependence->source, *b = dependence->sink;
        if (dependence->level != HL_NOT_CARRIED &&
            !find_crossing(nest,
                           &(Crossing){.store = a->writes ? a : b, .load = a->writes ? b : a}))
            return true;
    }
    return false;
}

static HlSchedule *split_at(HlLoopNest *nest, const Crossing *crossing)
{
    const HlBound *cuts[] = {NULL, &crossing->first, &crossing->after, NULL};
    HlSchedule *root = hl_schedule_insert(nest, NULL, 0, (HlSchedule){0});
    for (size_t i = 0; i + 1 < G_N_ELEMENTS(cuts); i++) {
        HlLoopRange *range = hl_nest_alloc(nest, sizeof *range);
        if (!hl_range_of(nest, nest->root, range))
            return NULL;
        if (!hl_range_narrow(range, cuts[i], cuts[i + 1]))
            continue;
        HlSchedule *loop = hl_schedule_new(nest)->children->pdata[0];
        loop->range = range;
        loop->parent = root;
        g_ptr_array_add(root->children, loop);
    }
    return root->children->len > 1 ? root : NULL;
}

static void propose(const HlProposal *p)
{
    g_auto(HlNestEditor) editor = {0};
    /* A compiler that made no overlap test for the whole may make none for the parts. */
    const bool needs_promise =
        !p->for_trial && !hl_proposal_is_for(p, HL_CAUSE_OVERLAP_AT_RUN_TIME);
    const char *ivdep = p->e->language == HL_LANGUAGE_FORTRAN ? p->e->compiler_flags->fortran_ivdep
                                                              : p->e->compiler_flags->ivdep;
    if ((needs_promise && (!ivdep || p->blocker->kind != HL_BLOCKER_MAYBE_DEPENDENT ||
                           HL_SOURCE_FACT(p->e, BRANCH))) ||
        !HL_SOURCE_FACT(p->e, MAYBE_DEPENDENT) || HL_SOURCE_FACT(p->e, RECURRENCE) ||
        !hl_nest_editor_init(&editor, p, 0))
        return;
    HlLoopNest *nest = editor.nest;
    Crossing crossing = {0};
    bool keeps_bounds = true;
    HL_EACH (const HlNestAccess, store, nest->accesses) {
        keeps_bounds &= !store->is_control || store->type.is_pointer;
        HL_EACH (const HlNestAccess, load, nest->accesses) {
            Crossing one = {.store = store, .load = load};
            if (!find_crossing(nest, &one))
                continue;
            if (crossing.store && hl_bound_text(&crossing.first, 0) != hl_bound_text(&one.first, 0))
                return;
            crossing = one;
        }
    }
    if (!crossing.store || has_other_dependences(nest))
        return;
    if (keeps_bounds) /* and the accesses keep their order */
        g_array_set_size(nest->overlaps, 0);
    HlFix *fix = hl_propose_schedule(
        &editor, split_at(nest, &crossing), false, "split-range", 2,
        hl_intern_printf("split the loop at %s = %s, where %s meets %s",
                         hl_part_counter(nest->root), hl_bound_text(&crossing.first, 0),
                         hl_nest_editor_spell(&editor, crossing.store),
                         hl_nest_editor_spell(&editor, crossing.load)));
    if (!fix)
        return;
    if (needs_promise) {
        fix->words =
            hl_intern_printf("%s, and put '%s' before the parts on both sides", fix->words, ivdep);
        fix->is_manual = true;
        fix->safety = HL_SAFETY_REWRITE;
    }
    fix->gains_alone = fix->replaces_loop = !needs_promise || !hl_proposal_has_other_obstacle(p);
    hl_fix_add_level(fix, p);
}

const HlFixKind hl_fix_split_range = {.lifts = HL_DEPENDENCE_CAUSES, .propose = propose};
