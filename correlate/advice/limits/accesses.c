/* Ties a machine loop's accesses to the source's, which gives its iterations in each pass, and so
 * each access's stride. */
#include "correlate/advice/limits/hot_version.h"
#include "correlate/source/patterns/patterns.h"
#include "correlate/source/source_cache.h"

enum {
    MOST_ITERATIONS = 1024, /* in one pass */
    MOST_UNROLLED = 16,     /* of scalar code */
    MOST_ACCESSES = 512,
    REUSE_LEVELS = 3,
    NEAR_BYTES = 256 << 10, /* which any second cache holds */
    OTHER_KIND = 1000,      /* as a distance in columns: a load of what the statement stores */
};

typedef struct {
    HlHotVersion *hot;
    const HlBody *body; /* NULL without source */
    GArray *written;    /* HlSteppedAccess */
} Matcher;

static const HlAccessFigures *figures_at(const HlHotVersion *hot, uint32_t instruction)
{
    const uint64_t address = hl_code_instruction(hot->pass->code, instruction)->address;
    HL_EACH_IN (const HlAccessFigures, figures, hot->figures->accesses)
        if (figures->instruction == address)
            return figures;
    return NULL;
}

static void list_accesses(HlHotVersion *hot)
{
    static const HlAccessFigures none;
    g_autoptr(GHashTable) by_base = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlMemoryUse, use, hot->pass->accesses) {
        if (hl_dataflow_is_spill(hot->pass, use->address) || hot->accesses->len == MOST_ACCESSES ||
            (!use->is_store && use->address->evolution == HL_EVOLUTION_INVARIANT))
            continue;
        const HlAccessFigures *own = figures_at(hot, use->instruction),
                              *known = g_hash_table_lookup(by_base, use->base);
        const HlAccessFigures *figures = own ?: known ?: &none;
        g_hash_table_insert(by_base, use->base, (void *)figures);
        const bool is_affine = use->address->evolution == HL_EVOLUTION_AFFINE;
        const HlMachineAccess access = {
            use, figures, figures != known, is_affine ? use->address->step ?: figures->step : 0,
            .site =
                hl_evidence_site(hot->e, NULL, &(HlMachineFact){.instruction = use->instruction})};
        g_array_append_val(hot->accesses, access);
    }
}

static bool has_step(const HlHotVersion *hot, int64_t step)
{
    HL_EACH_IN (const HlMachineAccess, access, hot->accesses)
        if (access->step == step)
            return true;
    return false;
}

/* Scalar code that does several iterations in a pass has an access for each, or a wider one. */
static bool may_be_unrolled(const HlHotVersion *hot, const HlMachineAccess *one, unsigned count)
{
    unsigned copies = 0;
    HL_EACH_IN (const HlMachineAccess, access, hot->accesses)
        copies += access->step == one->step && access->use->is_store == one->use->is_store;
    return count <= MOST_UNROLLED &&
           (copies >= count || (int64_t)copies * one->use->size >= ABS(one->step));
}

/* The count with which most of the source's constant steps are those of the machine code. */
static unsigned iterations_by_steps(const Matcher *matcher)
{
    unsigned best = 0, most = 0;
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    HL_EACH_IN (const HlSteppedAccess, one, matcher->written)
        HL_EACH_IN (const HlMachineAccess, access, matcher->hot->accesses) {
            if (one->kind != HL_STEP_CONSTANT || access->step % one->bytes ||
                access->step / one->bytes < 1 || access->step / one->bytes > MOST_ITERATIONS)
                continue;
            const unsigned count = (unsigned)(access->step / one->bytes);
            unsigned matches = 0;
            if ((matcher->hot->version->form.kind == HL_FORM_SCALAR &&
                 !may_be_unrolled(matcher->hot, access, count)) ||
                !g_hash_table_add(tried, GUINT_TO_POINTER(count)))
                continue;
            HL_EACH_IN (const HlSteppedAccess, other, matcher->written)
                matches +=
                    other->kind == HL_STEP_CONSTANT && has_step(matcher->hot, other->bytes * count);
            if (matches > most || (matches == most && count < best)) {
                most = matches;
                best = count;
            }
        }
    return best;
}

static bool is_in_inner_loop(const HlEvidence *e, HlSite site)
{
    HlSource *source = hl_source_cache_source(e->analysis->sources, site.file);
    const HlSourceLoop *around = source ? hl_source_loop_at(source, site.line, site.column) : NULL;
    return around && e->loop->source && around != e->loop->source;
}

static HlPlace place_of(const HlHotVersion *hot, const HlMachineAccess *access)
{
    const HlCode *code = hot->pass->code;
    return hl_binary_locate(code->binary,
                            hl_code_instruction(code, access->use->instruction)->address)
        .place;
}

static unsigned copies_of(const HlHotVersion *hot, const HlMachineAccess *one)
{
    const HlPlace at = place_of(hot, one);
    unsigned copies = 0;
    HL_EACH_IN (const HlMachineAccess, other, hot->accesses)
        copies += !hl_site_compare(&one->site, &other->site) &&
                  one->use->is_store == other->use->is_store && one->step == other->step &&
                  place_of(hot, other).line == at.line && place_of(hot, other).column == at.column;
    return copies;
}

/* Then a wide store packs statements of one iteration, as those of two are not side by side. */
static bool packs_within_iteration(const Matcher *matcher)
{
    HL_EACH_IN (const HlSteppedAccess, written, matcher->written)
        if (written->writes && written->kind != HL_STEP_INVARIANT)
            return false;
    return matcher->written->len && matcher->hot->e->loop->verdict.says == HL_SAYS_NOT_VECTORIZED;
}

/* Unrolling copies each access with its place in the source, though a load may be merged with
 * another or lose its place. UINT_MAX if there is no access to go by. */
static unsigned copies_of_accesses(const Matcher *matcher)
{
    const HlHotVersion *hot = matcher->hot;
    const bool is_scalar = hot->version->form.kind == HL_FORM_SCALAR,
               packs = packs_within_iteration(matcher);
    unsigned stores = UINT_MAX, loads = 0;
    HL_EACH_IN (const HlMachineAccess, one, hot->accesses) {
        if (one->use->address->evolution == HL_EVOLUTION_INVARIANT || !one->site.line ||
            is_in_inner_loop(hot->e, one->site) ||
            (one->use->size > sizeof(double) && !is_scalar && !(packs && one->use->is_store)))
            continue;
        const unsigned copies = copies_of(hot, one);
        if (one->use->is_store)
            stores = MIN(stores, copies);
        else
            loads = MAX(loads, copies);
    }
    return stores == UINT_MAX && loads ? loads : stores;
}

/* The fewest floating-point instructions that have one place in the source; 0 without any. */
static unsigned copies_of_arithmetic(const HlHotVersion *hot)
{
    const HlCode *code = hot->pass->code;
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlBlock, block, hot->version->loop->blocks)
        for (uint32_t i = block->first; i < block->end; i++) {
            const HlInstruction *each = hl_code_instruction(code, i);
            const HlPlace at = hl_binary_locate(code->binary, each->address).place;
            void *key = GUINT_TO_POINTER(at.line << 10 ^ at.column);
            if (at.line && each->properties & HL_MAY_TRAP)
                g_hash_table_insert(
                    counts, key,
                    GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1));
        }
    unsigned fewest = 0;
    g_autoptr(GList) all = g_hash_table_get_values(counts);
    for (const GList *count = all; count; count = count->next)
        fewest = MIN(fewest ?: UINT_MAX, GPOINTER_TO_UINT(count->data));
    return fewest;
}

/* The step of the counter that the loop's test compares. */
static int64_t counter_step(const HlDataFlow *pass)
{
    HL_EACH (const HlEvent, exit, pass->branches)
        if (exit->outside && exit->value->is_counted && exit->value->op == HL_OP_COMPARE)
            return ABS((exit->value->in[0]->step - exit->value->in[1]->step) % (1 << 30));
    return 0;
}

/* The members of a record that is copied whole all have one place in the source. */
static bool copies_records(const Matcher *matcher)
{
    HL_EACH_IN (const HlSteppedAccess, written, matcher->written)
        if (!written->node->type.rank && written->node->type.base != HL_BASE_INTEGER &&
            written->node->type.base != HL_BASE_FLOAT)
            return true;
    return !matcher->body;
}

/* Of vector code whose steps the source does not give: the bytes that a pass stores, over those
 * that an iteration does. */
static unsigned iterations_by_stores(const Matcher *matcher)
{
    uint64_t in_source = 0, in_code = 0;
    g_autoptr(GPtrArray) stores = g_ptr_array_new();
    if (!matcher->body || matcher->body->has_effects || copies_records(matcher) ||
        matcher->hot->e->loop->verdict.says != HL_SAYS_VECTORIZED)
        return 0;
    HL_EACH_IN (const HlSteppedAccess, written, matcher->written) {
        const HlOccurrence *part = hl_body_at(matcher->body, written->node);
        if (!written->writes || hl_nodes_have(stores, written->node))
            continue;
        if (part->is_conditional || part->in_inner_loop || !written->node->type.size)
            return 0;
        g_ptr_array_add(stores, (void *)written->node);
        in_source += written->node->type.size;
    }
    HL_EACH_IN (const HlMachineAccess, access, matcher->hot->accesses)
        if (access->use->is_store && access->use->address->evolution != HL_EVOLUTION_INVARIANT)
            in_code += access->use->size;
    const uint64_t count = in_source && in_code % in_source == 0 ? in_code / in_source : 0;
    return count > 1 && count <= MOST_ITERATIONS && !(count & (count - 1)) ? (unsigned)count : 0;
}

static unsigned iterations_of(const Matcher *matcher)
{
    const HlHotVersion *hot = matcher->hot;
    const HlEvidence *e = hot->e;
    /* How many lanes such vectors had is not recorded. */
    if (hot->version->form.is_scalable)
        return 0;
    const bool is_scalar = hot->version->form.kind == HL_FORM_SCALAR;
    const int64_t step = counter_step(hot->pass);
    /* Where GCC unrolls a loop, its counter steps by as much. */
    if (is_scalar && step == 1 && e->compiler == HL_COMPILER_GCC &&
        e->loop->verdict.says == HL_SAYS_NOT_VECTORIZED && matcher->body &&
        ABS(matcher->body->header.step) == 1)
        return 1;
    const unsigned by_accesses = iterations_by_steps(matcher)
                                     ?: is_scalar ? 0
                                                  : iterations_by_stores(matcher);
    /* A sum that GCC vectorized and keeps in order may leave no vector instruction. */
    if (by_accesses || (is_scalar && e->compiler == HL_COMPILER_GCC &&
                        e->loop->verdict.says == HL_SAYS_VECTORIZED &&
                        !e->machine->has_vector_loop && HL_MACHINE_FACT(e, FP_REDUCTION)))
        return by_accesses;
    const HlLoopSyntax *syntax = e->loop->source ? hl_loop_syntax(e->loop->source) : NULL;
    /* GCC unrolls only when it is asked to. */
    const bool is_rolled =
        e->compiler == HL_COMPILER_GCC &&
        !HL_LAST_FLAG(e->options, "-funroll-loops", "-funroll-all-loops", "-fprofile-use") &&
        !(syntax && syntax->pragmas.begin != syntax->pragmas.end);
    const unsigned copies = copies_of_accesses(matcher);
    if (is_scalar && is_rolled && (e->options->has_flags || copies <= 1 || copies_records(matcher)))
        return 1;
    /* Or completely, and then the machine loop is the one around it. */
    if (is_rolled && e->loop->verdict.says == HL_SAYS_NOT_VECTORIZED && copies > 1)
        return 0;
    if (copies_records(matcher) && copies != 1 && copies != step)
        return 0;
    /* A copy may have lost its place, and no address steps with the counter to show it. */
    bool steps = false;
    HL_EACH_IN (const HlMachineAccess, access, hot->accesses)
        steps |= access->use->address->evolution == HL_EVOLUTION_AFFINE;
    if (is_scalar && !steps && copies == 1 && step > 1 && matcher->body &&
        ABS(matcher->body->header.step) == 1)
        return 0;
    /* gfortran gives all of a statement one column. */
    if (copies <= (is_scalar ? MOST_UNROLLED : MOST_ITERATIONS) &&
        (is_scalar || copies > 1 || packs_within_iteration(matcher)) &&
        (e->compiler != HL_COMPILER_GCC || e->language != HL_LANGUAGE_FORTRAN || copies == 1))
        return copies;
    /* LLVM keeps a counter that no address uses in the source's units, or in those of a multiple
     * that the arithmetic needs. */
    const unsigned computed = is_scalar && copies == UINT_MAX ? copies_of_arithmetic(hot) : 0;
    if (computed && computed < step)
        return step % computed ? 0 : computed;
    const int64_t own = matcher->body ? ABS(matcher->body->header.step) : 0;
    if (is_scalar && !hot->accesses->len && !step)
        return 1;
    return (is_scalar || e->compiler != HL_COMPILER_GCC) && own == 1 && copies == UINT_MAX &&
                   step <= MOST_ITERATIONS && (is_scalar || step > 1)
               ? (unsigned)step
               : 0;
}

static bool is_explained(const Matcher *matcher, const HlSteppedAccess *written,
                         const HlMachineAccess *access)
{
    return written->kind == HL_STEP_CONSTANT &&
           access->step == written->bytes * matcher->hot->iterations;
}

static uint32_t column_distance(const Matcher *matcher, const HlSteppedAccess *written,
                                const HlMachineAccess *access)
{
    const uint32_t first = hl_token(matcher->body->tokens, written->node->tokens.begin)->column,
                   last =
                       hl_token(matcher->body->tokens, written->node->tokens.end - 1)->end_column,
                   column = access->site.column;
    return column < first ? first - column : column > last ? column - last : 0;
}

/* UINT_MAX if they cannot be the same. */
static unsigned distance_between(const Matcher *matcher, const HlSteppedAccess *written,
                                 const HlMachineAccess *access)
{
    const HlEvolution evolution = access->use->address->evolution;
    const bool fits = written->kind == HL_STEP_IRREGULAR   ? evolution > HL_EVOLUTION_AFFINE
                      : written->kind == HL_STEP_INVARIANT ? evolution == HL_EVOLUTION_AFFINE
                                                           : is_explained(matcher, written, access);
    if (!fits || (access->use->is_store && !written->writes) ||
        !hl_body_spans_line(matcher->body, written->node, access->site.line))
        return UINT_MAX;
    /* Of nested subscripts, the load that the compiler places there is the narrowest's. */
    return 4 * column_distance(matcher, written, access) +
           (written->node->tokens.end - written->node->tokens.begin) / 4 +
           (written->writes != access->use->is_store ? OTHER_KIND / 2U : 0) +
           (written->kind == HL_STEP_INVARIANT ? OTHER_KIND : 0U);
}

static const HlNode *array_of(const HlNode *node)
{
    while (node->kind == HL_NODE_INDEX || node->kind == HL_NODE_DEREF ||
           node->kind == HL_NODE_STEP || (node->kind == HL_NODE_MEMBER && !node->type.rank))
        node = hl_child(node, 0);
    return node;
}

/* For an irregular load whose line has strayed: the first of the source's, if all are of one array.
 */
static const HlSteppedAccess *only_irregular(const Matcher *matcher, const HlMachineAccess *access)
{
    const HlSteppedAccess *first = NULL;
    HL_EACH_IN (const HlSteppedAccess, written, matcher->written) {
        if (written->kind != HL_STEP_IRREGULAR)
            continue;
        if (first && !hl_node_equal(array_of(first->node), array_of(written->node)))
            return NULL;
        first = first ?: written;
    }
    return access->use->address->evolution > HL_EVOLUTION_AFFINE && !access->use->is_store &&
                   !matcher->body->has_effects
               ? first
               : NULL;
}

static const HlSteppedAccess *written_for(const Matcher *matcher, const HlMachineAccess *access)
{
    const HlSteppedAccess *best = NULL;
    unsigned least = UINT_MAX;
    HL_EACH_IN (const HlSteppedAccess, written, matcher->written) {
        const unsigned distance = distance_between(matcher, written, access);
        best = distance < least ? written : best;
        least = MIN(least, distance);
    }
    return best ?: only_irregular(matcher, access);
}

static bool is_placed_within(const Matcher *matcher, const HlSteppedAccess *written,
                             const HlMachineAccess *access)
{
    return written && column_distance(matcher, written, access) == 0 &&
           hl_body_spans_line(matcher->body, written->node, access->site.line);
}

/* Whether the loop goes through the same elements each time that it is entered. Without a loop
 * around it, a bare counter as the subscript is the best sign. */
static bool stays_in_place(const Matcher *matcher, const HlBody *around, const HlNode *access)
{
    const HlVariable *counter = matcher->body->header.counter;
    if (around)
        return hl_is_walked_again(around, access);
    return counter && access->kind == HL_NODE_INDEX && access->count == 2 &&
           hl_child(access, 1)->variable == counter;
}

/* A load that is part of an operation has the place of that, which fits both operands. Where one
 * walks far more memory than the other, the source shows which. */
static const HlSteppedAccess *by_span(const Matcher *matcher, const HlBody *around,
                                      const HlMachineAccess *access, const HlSteppedAccess *nearest)
{
    const uint64_t span = access->figures->span;
    bool is_wider = false, is_narrower = false;
    HL_EACH_IN (const HlMachineAccess, other, matcher->hot->accesses)
        if (span && other->figures->span && other->step == access->step &&
            other->site.line == access->site.line) {
            is_wider |= span / HL_FAR_WIDER > other->figures->span;
            is_narrower |= other->figures->span / HL_FAR_WIDER > span;
        }
    if (!nearest || access->use->is_store || is_wider == is_narrower ||
        stays_in_place(matcher, around, nearest->node) == is_narrower)
        return nearest;
    HL_EACH_IN (const HlSteppedAccess, written, matcher->written)
        if (distance_between(matcher, written, access) < UINT_MAX &&
            written->kind == nearest->kind &&
            stays_in_place(matcher, around, written->node) == is_narrower)
            return written;
    return is_wider ? NULL : nearest;
}

/* How far to look for an access's step, as a load that is part of an operation has the place of
 * that. */
typedef enum {
    AT_ITS_PLACE,
    ON_ITS_LINE,
    ANYWHERE,
    REACHES,
} Reach;

static bool may_be(const Matcher *matcher, const HlSteppedAccess *written,
                   const HlMachineAccess *access, const HlSteppedAccess *tie, Reach reach)
{
    if (reach == AT_ITS_PLACE)
        return tie == written && is_placed_within(matcher, written, access);
    bool is_free = access->use->address->evolution == HL_EVOLUTION_AFFINE;
    HL_EACH_IN (const HlSteppedAccess, other, matcher->written)
        is_free &= !is_explained(matcher, other, access);
    return is_free && (reach == ANYWHERE ||
                       (!is_placed_within(matcher, tie, access) &&
                        hl_body_spans_line(matcher->body, written->node, access->site.line)));
}

/* The one step that the machine code has for it; else 0. */
static int64_t step_in_code(const Matcher *matcher, const HlSteppedAccess *written,
                            const HlSteppedAccess *const *ties)
{
    if (written->kind == HL_STEP_CONSTANT &&
        has_step(matcher->hot, written->bytes * matcher->hot->iterations))
        return written->bytes * matcher->hot->iterations;
    for (Reach reach = 0; reach < REACHES && written->kind == HL_STEP_INVARIANT; reach++) {
        int64_t step = 0;
        bool found = false, agree = true;
        HL_EACH_IN (const HlMachineAccess, access, matcher->hot->accesses) {
            if (!may_be(matcher, written, access, ties[access_at], reach))
                continue;
            agree &= !found || step == access->step;
            step = access->step;
            found = true;
        }
        if (found)
            return agree ? step : 0;
    }
    return 0;
}

static HlAccess describe(const Matcher *matcher, const HlSteppedAccess *written, int64_t step)
{
    const HlNode *node = written->node;
    const HlToken *first = hl_token(matcher->body->tokens, node->tokens.begin);
    const unsigned iterations = matcher->hot->iterations;
    HlAccess access = {{matcher->hot->e->loop->site.file, first->line, first->column},
                       hl_body_name(matcher->body, node),
                       written->writes,
                       .has_stride = step && iterations && step % iterations == 0};
    access.stride = access.has_stride ? step / iterations : 0;
    if (node->kind == HL_NODE_MEMBER && !node->type.rank) {
        access.record = hl_child(node, 0)->type.record;
        access.member = node->text;
        access.size = node->type.size;
    }
    return access;
}

static guint add_once(GArray *accesses, HlAccess access)
{
    HL_EACH_IN (HlAccess, known, accesses)
        if (known->text == access.text && known->site.line == access.site.line) {
            known->writes |= access.writes;
            if (!known->has_stride) {
                known->has_stride = access.has_stride;
                known->stride = access.stride;
            }
            return known_at;
        }
    return g_array_append_val(accesses, access)->len - 1;
}

static const HlSteppedAccess *tie_at(const Matcher *matcher, const HlSteppedAccess *const *ties,
                                     uint64_t address)
{
    HL_EACH_IN (const HlMachineAccess, access, matcher->hot->accesses)
        if (hl_code_instruction(matcher->hot->pass->code, access->use->instruction)->address ==
            address)
            return ties[access_at];
    return NULL;
}

/* The accesses of one statement can be mistaken for each other, and the one that was seen may be
 * another of the stored array's own. */
static bool may_be_same_array(const Matcher *matcher, const HlSteppedAccess *store,
                              const HlSteppedAccess *other)
{
    const uint32_t line = hl_token(matcher->body->tokens, other->node->tokens.begin)->line;
    HL_EACH_IN (const HlSteppedAccess, written, matcher->written)
        if (!hl_node_equal(written->node, store->node) &&
            hl_node_equal(array_of(written->node), array_of(store->node)) &&
            hl_body_spans_line(matcher->body, written->node, line))
            return true;
    return false;
}

static void add_overlaps(const Matcher *matcher, const HlSteppedAccess *const *ties,
                         GArray *overlaps)
{
    HL_EACH_IN (const HlOverlapFigures, figures, matcher->hot->figures->overlaps) {
        const HlSteppedAccess *store = tie_at(matcher, ties, figures->store),
                              *other = tie_at(matcher, ties, figures->other);
        if (!store || !other || may_be_same_array(matcher, store, other) ||
            may_be_same_array(matcher, other, store))
            continue;
        const HlSeenOverlap overlap = {hl_body_name(matcher->body, array_of(store->node)),
                                       hl_body_name(matcher->body, array_of(other->node)),
                                       figures->in_place};
        bool is_new = overlap.stored != overlap.other;
        HL_EACH_IN (const HlSeenOverlap, known, overlaps)
            is_new &= (known->stored != overlap.stored || known->other != overlap.other) &&
                      (known->stored != overlap.other || known->other != overlap.stored);
        if (is_new)
            g_array_append_val(overlaps, overlap);
    }
}

/* A load that is part of an operation has the place of that, so the step decides among a line's. */
static const HlAccess *with_same_step(const HlHotVersion *hot, const HlMachineAccess *access,
                                      const GArray *rows, const HlAccess *nearest)
{
    if (!access->step || !nearest->has_stride || nearest->stride * hot->iterations == access->step)
        return nearest;
    const HlAccess *best = NULL;
    HL_EACH_IN (const HlAccess, row, rows)
        if (row->site.line == nearest->site.line &&
            (row->has_stride ? row->stride * hot->iterations == access->step : !best))
            best = row;
    return best;
}

/* One expression seldom has two strides, so a row that its likes outvote has its neighbour's. */
static void agree_on_strides(GArray *rows)
{
    HL_EACH_IN (HlAccess, row, rows) {
        int votes = 0;
        int64_t stride = row->stride;
        HL_EACH_IN (const HlAccess, other, rows)
            if (row->has_stride && other->has_stride && other->text == row->text) {
                votes += other->stride == row->stride ? 1 : -1;
                stride = other->stride == row->stride ? stride : other->stride;
            }
        row->stride = votes < 0 ? stride : row->stride;
    }
}

/* A run's addresses spread far more than the data that one pass of a nest keeps in use. */
static void find_reuse(const Matcher *matcher, const HlSteppedAccess *const *ties)
{
    const HlHotVersion *hot = matcher->hot;
    const HlSourceLoop *written = hot->e->loop->source;
    const HlCodeLoop *loop = hot->version->loop;
    uint64_t passes = 1;
    for (unsigned level = 0; level < REUSE_LEVELS && loop && written->parent; level++) {
        const HlLoopFigures *figures = hl_figures_of(hot->e, loop);
        if (!figures || !figures->passes.median || figures->passes.high > UINT16_MAX)
            return;
        passes *= figures->passes.high;
        loop = loop->parent;
        written = written->parent;
        g_autoptr(HlBody) around = hl_body_around(matcher->body, written);
        HL_EACH_IN (HlMachineAccess, access, hot->accesses)
            if (around && !access->reused_after && ties[access_at] &&
                hl_is_walked_again(around, ties[access_at]->node))
                access->reused_after = passes;
    }
}

static void tie_to_source(const Matcher *matcher, HlMeasurement *m)
{
    GArray *accesses = matcher->hot->accesses;
    g_autofree const HlSteppedAccess **ties = g_new0(const HlSteppedAccess *, accesses->len + 1);
    g_autofree guint *rows = g_new0(guint, matcher->written->len + 1);
    g_autoptr(HlBody) around =
        m->bytes > NEAR_BYTES ? hl_body_around(matcher->body, matcher->hot->e->loop->source->parent)
                              : NULL;
    HL_EACH_IN (const HlMachineAccess, access, accesses) {
        const HlSteppedAccess *nearest = written_for(matcher, access);
        ties[access_at] =
            m->bytes > NEAR_BYTES ? by_span(matcher, around, access, nearest) : nearest;
    }
    HL_EACH_IN (const HlSteppedAccess, written, matcher->written)
        rows[written_at] =
            add_once(m->accesses, describe(matcher, written, step_in_code(matcher, written, ties)));
    agree_on_strides(m->accesses);
    const HlSteppedAccess *first = (const HlSteppedAccess *)(void *)matcher->written->data;
    HL_EACH_IN (HlMachineAccess, access, accesses)
        if (ties[access_at])
            access->written = with_same_step(
                matcher->hot, access, m->accesses,
                &g_array_index(m->accesses, HlAccess, rows[ties[access_at] - first]));
    HL_EACH_IN (const HlMachineAccess, access, accesses)
        HL_EACH_IN (HlAccess, row, m->accesses)
            if (row == access->written)
                row->span = MAX(row->span, access->figures->span);
    add_overlaps(matcher, ties, m->overlaps);
    if (m->bytes > NEAR_BYTES)
        find_reuse(matcher, ties);
}

void hl_measure_accesses(HlHotVersion *hot, HlMeasurement *m)
{
    const HlEvidence *e = hot->e;
    const HlTree *tree =
        e->source && e->loop->source ? hl_tree_of(e->source, e->loop->source) : NULL;
    g_autoptr(HlBody) body =
        tree ? hl_body_new(e->source, hl_tree_root(tree), hl_evidence_has_strict_aliasing(e))
             : NULL;
    g_autoptr(GArray) written =
        body ? hl_stepped_accesses(body) : g_array_new(false, false, sizeof(HlSteppedAccess));
    g_array_set_size(written, MIN(written->len, MOST_ACCESSES));
    const Matcher matcher = {hot, body, written};
    list_accesses(hot);
    hot->iterations = iterations_of(&matcher);
    hot->is_triangular = body && hl_is_triangular(body);
    /* What its callees touch is not seen. */
    const bool is_seen = 2 * e->loop->time.self.weight >= e->loop->time.own.weight;
    m->bytes = hot->accesses->len && is_seen ? hot->figures->span : 0;
    if (body)
        tie_to_source(&matcher, m);
}
