/* Making a loop further out the innermost, so that memory is walked in order, or so that the inner
 * iterations no longer wait for each other. Statements between the loops get loops of their own. */
#include "correlate/advice/flag_risks.h"
#include "correlate/rewrite/nest/nest_editor.h"
#include "correlate/rewrite/restated.h"

enum {
    MOST_LEVELS = 3,
    MOST_LINES_BEFORE = 8,
    FEWEST_ITERATIONS = 8, /* that make a loop worth having innermost */
    MOST_UNROLLED = 16,    /* iterations, by GCC at -O3 */
    NARROW_STRIP = 8,      /* rows that the caches keep up with, whatever their length */
    WIDE_STRIP = 1024,     /* elements of an expanded scalar, on the stack */
};

typedef enum {
    NO_GAIN,
    INDEPENDENCE, /* at the price of long strides, so only a few iterations move in */
    MEMORY_ORDER,
} Gain;

/* Loops of a few iterations, as over a filter's taps, are unrolled, and so part of the body. */
static bool is_innermost_once_unrolled(const HlLoopNest *nest, const HlNestPart *body)
{
    HL_EACH (const HlNestPart, part, nest->parts)
        if (part->children && part != body && hl_part_holds(body, part) &&
            !hl_part_is_shorter(part, MOST_UNROLLED + 1))
            return false;
    return body->children;
}

static Gain gain_of(HlLoopNest *nest, const HlNestPart *body, const HlNestPart *loop)
{
    if (!is_innermost_once_unrolled(nest, body) || body == loop || !hl_part_holds(loop, body) ||
        /* However short, the loop along a cache line saves the passes that fetch it again. */
        (hl_part_is_shorter(loop, FEWEST_ITERATIONS) &&
         (!nest->waits_on_memory || hl_count_long_strides(nest, body, loop))))
        return NO_GAIN;
    /* A table, such as a histogram, is visited at random in either order. */
    const bool has_table =
        hl_find_access(nest, body, body, HL_STRIDE_IRREGULAR, loop, HL_STRIDE_IRREGULAR);
    const unsigned before = hl_count_long_strides(nest, body, body) - has_table,
                   after = hl_count_long_strides(nest, body, loop) - has_table;
    if (!after && before)
        return MEMORY_ORDER;
    if (has_table)
        return after * 2 + 1 < before ? MEMORY_ORDER : NO_GAIN;
    const HlNestAccess *chain = hl_find_chain(nest, body, body);
    /* Integers hardly wait. */
    if (hl_part_is_shorter(body, FEWEST_ITERATIONS) || !chain ||
        (after && chain->type.base == HL_BASE_INTEGER) || hl_find_chain(nest, body, loop))
        return after * 2 < before ? MEMORY_ORDER : NO_GAIN;
    return after ? INDEPENDENCE : MEMORY_ORDER;
}

static bool sink(HlLoopNest *nest, HlSchedule *root, const HlNestPart *body, const HlNestPart *loop)
{
    HlSchedule *holder = hl_part_is_innermost(body) ? NULL : hl_schedule_find(root, body);
    for (HlSchedule *inner; (inner = holder ?: hl_schedule_around(root, body))->part != loop;) {
        while (inner->parent->part != loop)
            inner = inner->parent;
        if (!hl_schedule_interchange(nest, inner))
            return false;
    }
    return true;
}

HlSchedule *hl_schedule_innermost(HlLoopNest *nest, const HlNestPart *body, const HlNestPart *loop,
                                  bool with_others)
{
    Gain least = gain_of(nest, body, loop);
    if (!least)
        return NULL;
    HlSchedule *root = hl_schedule_new(nest);
    const HlSchedule *original = hl_schedule_find(root, loop);
    HlSchedule *parent = original->parent;
    const guint at = hl_schedule_position(original), others = parent->children->len - 1;
    HL_EACH (const HlNestPart, part, nest->parts) {
        const bool is_other = hl_part_is_innermost(part) && !hl_part_holds(body, part);
        const Gain gain =
            (with_others && is_other) || part == body ? gain_of(nest, part, loop) : NO_GAIN;
        if (gain && !sink(nest, root, part, loop))
            return NULL;
        least = gain ? MIN(least, gain) : least;
    }
    if (least == MEMORY_ORDER && !hl_schedule_needs_expansion(nest, root))
        return root;
    /* Each copy of the loop lies within its range as written. */
    const HlSchedule whole = {HL_SCHEDULE_LOOP, loop, .parent = parent};
    HlSchedule *tiles =
        hl_schedule_tile(nest, &whole, least == MEMORY_ORDER ? WIDE_STRIP : NARROW_STRIP,
                         parent->children->pdata[at], parent->children->len - others);
    if (!tiles)
        return NULL;
    /* Compilers unroll a narrow strip, and keep its scalars in registers, if they know its count.
     */
    tiles->is_whole = least == INDEPENDENCE && loop == nest->root;
    return root;
}

static const char *order_words(bool are_adjacent, const char *outer, const char *inner)
{
    return hl_intern_printf(are_adjacent ? "swap the %s and %s loops"
                                         : "move the %s loop inside the %s loop",
                            outer, inner);
}

static const char *describe(const HlNestEditor *editor, const HlSchedule *schedule)
{
    HlLoopNest *nest = editor->nest;
    const HlNestPart *body = editor->loop, *loop = nest->root;
    const HlSchedule *top = schedule->children->pdata[0];
    const bool is_tiled = top->kind == HL_SCHEDULE_TILES, is_narrow = top->size == NARROW_STRIP;
    const HlNestAccess *across =
        hl_find_access(nest, body, body, HL_STRIDE_LONG, loop, HL_STRIDE_SHORT)
            ?: hl_find_access(nest, body, body, HL_STRIDE_LONG, loop, HL_STRIDE_NONE);
    return hl_intern_printf(
        "%s%s, so that %s%s",
        order_words(body->parent == loop, hl_part_counter(loop), hl_part_counter(body)),
        is_tiled ? hl_intern_printf(", %u values of %s at a time", top->size, hl_part_counter(loop))
                 : "",
        across && !is_narrow
            ? hl_intern_printf("%s is walked in memory order", hl_nest_editor_spell(editor, across))
            : "the inner iterations do not wait for each other",
        (is_tiled ? top : schedule)->children->len > 1
            ? "; the statements between them get loops of their own"
            : "");
}

static bool ran_short(const HlLoop *loop)
{
    const uint64_t trips = loop ? loop->measurement.trips.median : 0;
    return trips && trips < FEWEST_ITERATIONS;
}

/* Its vectors run along the loop around it, and so are consecutive already. */
static bool has_lanes_outside(const HlEvidence *e)
{
    return e->loop->compiled.ran == HL_RAN_VECTOR && e->machine && !e->machine->form.gathers &&
           hl_evidence_crosswise_access(e);
}

/* Within the caches, the swap gains mostly by vector code, which GCC's -O2 does not make. A total
 * of the whole nest stays a chain too. */
static void add_flags_for_vectors(const HlProposal *p, HlFix *fix)
{
    const HlEvidence *e = p->e;
    const HlMeasurement *m = &e->loop->measurement;
    const HlSourceFact *sum = HL_SOURCE_FACT(e, REDUCTION);
    if (HL_SOURCE_FACT(e, BRANCH) || HL_SOURCE_FACT(e, RECURRENCE) ||
        hl_proposal_has_other_obstacle(p))
        return;
    const bool is_cached = m->has_registers && m->limit != HL_LIMIT_MEMORY;
    const char *reassociate = e->compiler_flags->reassociate;
    if (hl_fact_is_real_sum(sum) && fix->rounds && is_cached && !hl_evidence_may_reassociate(e) &&
        hl_flags_are_usable(e, reassociate)) {
        hl_fix_add_flags(fix, e, reassociate);
        fix->words = hl_intern_printf("%s, and add %s, or it still waits for %s", fix->words,
                                      reassociate, sum->name);
    }
    if (sum || is_cached)
        hl_fix_add_level(fix, p);
}

typedef struct {
    unsigned understood; /* levels; what holds a nest that is not, is not either */
    bool is_refused;     /* an order that would gain may break a dependence */
} Search;

static bool propose_at(const HlProposal *p, unsigned levels, Gain wanted, Search *search)
{
    g_auto(HlNestEditor) editor = {0};
    if (!hl_nest_editor_init_at_any_depth(&editor, p, levels))
        return false;
    HlLoopNest *nest = editor.nest;
    nest->waits_on_memory = p->e->loop->measurement.stall == HL_STALL_STRIDE;
    if (!hl_part_is_innermost(editor.loop) &&
        (!is_innermost_once_unrolled(nest, editor.loop) ||
         !hl_count_long_strides(nest, editor.loop, editor.loop)))
        return false;
    /* Only long strides are worth a promise about calls. */
    if (nest->function &&
        (wanted != MEMORY_ORDER || !hl_count_long_strides(nest, editor.loop, editor.loop)))
        return false;
    search->understood = levels;
    if (gain_of(nest, editor.loop, nest->root) != wanted)
        return false;
    if (!p->for_trial && levels == 1 && ran_short(p->e->loop) &&
        (ran_short(p->e->loop->parent) || has_lanes_outside(p->e)))
        return false;
    /* Tiling keeps such iterations independent. */
    if (!p->for_trial && levels == 1 && editor.loop->header.step == 1 &&
        hl_swap_makes_chain(nest, editor.loop))
        return false;
    const bool waits = p->for_trial || hl_proposal_is_for(p, HL_CAUSE_RECURRENCE) ||
                       hl_proposal_is_for(p, HL_CAUSE_FP_REDUCTION);
    if ((wanted == INDEPENDENCE || !hl_count_long_strides(nest, editor.loop, editor.loop)) &&
        (!waits || hl_proposal_has_other_obstacle(p)))
        return false;
    for (int with_others = 1; with_others >= 0; with_others--) {
        const HlSchedule *schedule =
            hl_schedule_innermost(nest, editor.loop, nest->root, with_others);
        HlFix *fix = schedule ? hl_propose_schedule(&editor, schedule,
                                                    !with_others && wanted == MEMORY_ORDER,
                                                    "interchange", 1, describe(&editor, schedule))
                              : NULL;
        if (fix && wanted == MEMORY_ORDER)
            add_flags_for_vectors(p, fix);
        if (fix)
            return fix->gains_alone = fix->replaces_loop = true;
    }
    search->is_refused |= wanted == MEMORY_ORDER;
    return false;
}

/* The loop around this one that has that counter; else NULL. */
static HlBody *body_around(const HlEvidence *e, const char *counter)
{
    const HlBody *own = hl_evidence_body(e);
    for (const HlSourceLoop *loop = own ? e->loop->source->parent : NULL; loop;
         loop = loop->parent) {
        g_autoptr(HlBody) around = hl_body_around(own, loop);
        if (around && around->header.counter &&
            !g_ascii_strcasecmp(around->header.counter->name, counter))
            return g_steal_pointer(&around);
    }
    return NULL;
}

/* A test between the two loops; else NULL. A swap would take it into the inner loop, and
 * loses where it seldom holds. */
static const HlNode *guard_between(const HlBody *around, const HlBody *own)
{
    HL_EACH_IN (const HlOccurrence, part, around->parts)
        if (part->node->kind == HL_NODE_IF && part->node->tokens.begin < own->root->tokens.begin &&
            part->node->tokens.end >= own->root->tokens.end)
            return hl_child(part->node, 0);
    return NULL;
}

/* Whether each outer iteration starts a scalar sum anew. `sum` may be NULL. */
static bool is_reset_in(const HlBody *around, const HlSourceFact *sum)
{
    HL_EACH (const HlNode, store, around->stores)
        if (sum && store->variable && hl_body_is_named(around, store, sum->name) &&
            !hl_body_at(around, store)->in_inner_loop)
            return true;
    return false;
}

static bool is_updated(const HlBody *body, const HlVariable *array)
{
    bool reads = false, writes = false;
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        if (part->node->kind != HL_NODE_INDEX || hl_access_root(part->node)->variable != array)
            continue;
        writes |= part->is_store;
        reads |= !part->is_store || !hl_node_is_assignment(part->parent);
    }
    return reads && writes;
}

/* An array that the inner loop walks, and that each outer iteration uses anew; else NULL. */
static const HlVariable *scratch_array(const HlBody *around, const HlBody *own)
{
    HL_EACH_IN (const HlOccurrence, part, own->parts) {
        const HlVariable *array = hl_access_root(part->node)->variable;
        if (part->node->kind != HL_NODE_INDEX || part->parent->kind == HL_NODE_INDEX || !array ||
            hl_body_invariance(own, hl_child(part->node, 1)) ||
            hl_node_names(part->node, around->header.counter) || is_updated(own, array))
            continue;
        /* A call may fill it. */
        HL_EACH_IN (const HlOccurrence, use, around->parts)
            if (use->node->variable == array && use->parent->kind == HL_NODE_CALL &&
                around->has_effects && !use->in_inner_loop)
                return array;
        HL_EACH (const HlNode, store, around->stores)
            if (hl_access_root(store)->variable == array &&
                (store->tokens.begin < own->root->tokens.begin ||
                 store->tokens.begin >= own->root->tokens.end) &&
                (store->kind != HL_NODE_NAME || !store->type.is_pointer) &&
                !hl_node_names(store, around->header.counter))
                return array;
    }
    return NULL;
}

/* Its count is so small a constant, or both loops are so short, that their few cache lines stay at
 * hand in any order. */
static bool is_window(const HlEvidence *e)
{
    enum {
        WIDEST = 4
    };
    const HlTrips own = e->loop->measurement.trips,
                  around = e->loop->parent ? e->loop->parent->measurement.trips : (HlTrips){0};
    return own.median && own.high <= WIDEST &&
           (around.high <= WIDEST || (e->source_facts && e->source_facts->trips));
}

/* It stores to places that the data gives, and reads no array that it stores to. */
static bool only_scatters(const HlEvidence *e)
{
    bool scatters = false;
    HL_EACH_SOURCE_FACT (access, e, INDIRECT)
        scatters |= access->is_store;
    const HlBody *body = hl_evidence_body(e);
    if (!scatters || !body)
        return false;
    HL_EACH (const HlNode, store, body->stores)
        if (store->kind == HL_NODE_INDEX && is_updated(body, hl_access_root(store)->variable))
            return false;
    return true;
}

/* Whether it holds the counter plus or minus a number. */
static bool is_off_counter(const HlNode *node, const HlVariable *counter)
{
    bool found = node->kind == HL_NODE_BINARY && hl_word_among(node->text, " + - ") &&
                 hl_child(node, 0)->variable == counter &&
                 hl_child(node, 1)->kind == HL_NODE_NUMBER;
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = is_off_counter(node->children[i], counter);
    return found;
}

/* As in a factorization: beside the inner loop, each outer iteration does other work, and it uses
 * parts of an array that other iterations store. */
static bool builds_on_earlier_steps(const HlBody *around, const HlBody *own)
{
    const HlVariable *counter = around->header.counter;
    bool has_other_work = false, crosses = false;
    HL_EACH (const HlNode, store, around->stores) {
        has_other_work |=
            store->type.base != HL_BASE_INTEGER && (store->tokens.begin < own->root->tokens.begin ||
                                                    store->tokens.begin >= own->root->tokens.end);
        if (store->kind != HL_NODE_INDEX || !hl_node_names(store, counter))
            continue;
        HL_EACH_IN (const HlOccurrence, use, around->parts)
            crosses |= use->node->kind == HL_NODE_INDEX && !use->node->type.rank &&
                       hl_access_root(use->node)->variable == hl_access_root(store)->variable &&
                       (!hl_node_names(use->node, counter) || is_off_counter(use->node, counter));
    }
    return has_other_work && crosses;
}

static void propose_as_written(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    /* The wrong order costs time whatever else keeps the loop scalar. */
    const bool is_aside = !p->blocker && !p->for_trial;
    if (is_aside && (!hl_loop_is_scalar(e->loop) || !hl_evidence_crosswise_access(e) ||
                     2 * e->loop->time.self.weight < e->loop->time.own.weight ||
                     hl_proposal_has(p, " interchange tile ")))
        return;
    Search search = {0};
    for (unsigned levels = 1; levels <= MOST_LEVELS && search.understood + 1 == levels; levels++)
        if (propose_at(p, levels, MEMORY_ORDER, &search))
            return;
    /* Only the user knows whether such stores ever meet. */
    const bool is_open = !search.understood || (search.is_refused && only_scatters(e));
    if (is_aside && !(search.understood && is_open))
        return;
    if (!is_open && !hl_proposal_is_for(p, HL_CAUSE_NONE) &&
        propose_at(p, 1, INDEPENDENCE, &search))
        return;
    const HlSourceFact *across = hl_evidence_crosswise_access(e);
    /* Within the nearest cache, the order does not matter to a loop that mispredicts. */
    const HlMeasurement *m = &e->loop->measurement;
    const bool is_harmless =
        (m->bytes && m->bytes <= m->caches.sizes[0] && m->limit == HL_LIMIT_BRANCH) || is_window(e);
    if (!across || is_harmless || !is_open || p->for_trial || hl_proposal_needs_optimizer(p) ||
        (hl_proposal_is_for(p, HL_CAUSE_NONE) && !(e->machine && e->machine->form.gathers)))
        return;
    g_autoptr(HlBody) around = body_around(e, across->other);
    const HlVariable *scratch = around ? scratch_array(around, hl_evidence_body(e)) : NULL;
    if (scratch) {
        hl_propose_rewrite(p, "buffer-rows",
                           "%s is used anew for each %s, so the loops cannot be swapped: give it "
                           "room for 8 values of %s, and let this loop take those together, so "
                           "that it uses whole cache lines of %s",
                           scratch->name, across->other, across->other, across->name)
            ->replaces_loop = true;
        return;
    }
    if (around && builds_on_earlier_steps(around, hl_evidence_body(e)))
        return;
    const HlNode *guard = around ? guard_between(around, hl_evidence_body(e)) : NULL;
    const HlSourceFact *sum = around && is_reset_in(around, HL_SOURCE_FACT(e, REDUCTION))
                                  ? HL_SOURCE_FACT(e, REDUCTION)
                                  : NULL;
    /* Among the steps of a long body, as in a factorization, the order is the algorithm's. */
    if (guard && hl_token(around->tokens, guard->tokens.begin)->line >
                     e->loop->source->parent->line + MOST_LINES_BEFORE)
        return;
    HlFix *fix = hl_propose_rewrite(
        p, "interchange",
        "%s%s, so that %s is walked in memory order (check first that no "
        "iteration depends on the order)%s%s",
        guard ? hl_intern_printf("if the test of '%s' mostly leads here, ",
                                 hl_body_name(around, guard))
              : "",
        order_words(!around || around->root->loop == e->loop->source->parent, across->other,
                    e->source_facts->counter),
        across->name,
        sum ? hl_intern_printf(
                  "; the statements between them need loops of their own, and an array "
                  "in place of %s",
                  sum->name)
            : "",
        guard ? "; else exchange the array's subscripts" : "");
    add_flags_for_vectors(p, fix);
    fix->replaces_loop = true;
    fix->gains_alone = !guard && around && !around->has_effects;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    if ((HL_SOURCE_FACT(e, STRIDED) || HL_SOURCE_FACT(e, INDIRECT) ||
         HL_SOURCE_FACT(e, RECURRENCE) || HL_SOURCE_FACT(e, REDUCTION) ||
         (HL_MACHINE_FACT(e, STRIDED_ACCESS) && e->source_facts && e->loop->source->has_inner &&
          !e->machine->has_inner) ||
         e->loop->measurement.stall == HL_STALL_STRIDE) &&
        !hl_proposal_has(p, " sweep "))
        hl_propose_with_plain_headers(p, true, propose_as_written);
}

static const HlFixHelp interchange_help[] = {
    {HL_CAUSE_STRIDED_ACCESS, 1, HL_SAFETY_REWRITE,
     "Swap the loops, so that the inner one runs over the last index. Check that no "
     "iteration then comes before one that it needs.",
     "the inner loop runs over the first index. Declare an assumed-shape array "
     "contiguous if it is."},
    {0},
};

const HlFixKind hl_fix_interchange = {.lifts = HL_NEST_CAUSES,
                                      .relieves = HL_ANY_LIMIT,
                                      .propose = propose,
                                      .help = interchange_help};
