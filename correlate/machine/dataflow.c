/* Walks a loop's blocks once, in reverse postorder, merging the states where paths join. */
#include "correlate/machine/dataflow.h"

#include "correlate/model/callee.h"

enum {
    /* Each block has a copy of the cells, so the work grows with the product of these two. */
    MAX_INSTRUCTIONS = 8000,
    MAX_BLOCKS = 1000,
    LOOK_BACK = 64, /* instructions before a run that are read for what its registers hold */
};

typedef struct {
    HlDataFlow *pass;
    GHashTable *after;      /* from HlBlock to the HlState at its end */
    GHashTable *conditions; /* from HlBlock to the HlDatum that it branches on */
} Walk;

static void free_state(gpointer data)
{
    HlState *state = data;
    g_array_unref(state->cells);
    g_free(state);
}

static HlState *copy_state(const HlState *from)
{
    HlState *state = g_memdup2(from, sizeof *from);
    state->cells = g_array_new(false, true, sizeof(HlCell));
    if (from->cells)
        g_array_append_vals(state->cells, from->cells->data, from->cells->len);
    return state;
}

static bool holds_root(const HlCode *code, const HlBlock *block)
{
    for (uint32_t i = block->first; i < block->end; i++)
        if (hl_code_instruction(code, i)->properties & HL_IS_SQUARE_ROOT)
            return true;
    return false;
}

bool hl_is_errno_path(const HlCode *code, const HlBlock *block)
{
    uint32_t call = block->first;
    while (call < block->end && hl_code_instruction(code, call)->flow != HL_FLOW_CALL)
        call++;
    if (call == block->end ||
        hl_callee_kind(hl_code_instruction(code, call)->callee) != HL_CALLEE_ROOT)
        return false;
    HL_EACH (const HlBlock, guard, block->predecessors) {
        bool is_inline = holds_root(code, guard);
        HL_EACH (const HlBlock, fast, guard->successors)
            is_inline |= fast != block && holds_root(code, fast);
        if (is_inline && guard->successors->len == 2)
            return true;
    }
    return false;
}

static bool guards_errno(const HlCode *code, const HlBlock *block)
{
    HL_EACH (const HlBlock, successor, block->successors)
        if (hl_is_errno_path(code, successor))
            return true;
    return false;
}

/* Whether the way from `from` to `join` is the one where the branch that ends `fork` is taken. */
static bool is_taken_side(const HlCode *code, const HlBlock *fork, const HlBlock *from,
                          const HlBlock *join)
{
    uint64_t target = hl_code_instruction(code, fork->end - 1)->target;
    HL_EACH (const HlBlock, side, fork->successors) {
        bool leads_there =
            from == fork ? side == join : side->dominator == fork && hl_block_dominates(side, from);
        if (leads_there)
            return hl_code_instruction(code, side->first)->address == target;
    }
    return false;
}

static void merge(HlDataFlow *pass, HlState *into, HlDatum *condition, const HlState *yes,
                  const HlState *no)
{
    HlData *values = &pass->values;
    for (unsigned i = 0; i < HL_REGISTERS; i++)
        into->registers[i] =
            hl_datum_select(values, condition, yes->registers[i], no->registers[i]);
    into->doubtful = yes->doubtful | no->doubtful;
    g_array_set_size(into->cells, MAX(yes->cells->len, no->cells->len));
    for (guint i = 0; i < into->cells->len; i++) {
        HlCell a = hl_state_cell(yes, i), b = hl_state_cell(no, i);
        if (!a.value && !b.value)
            continue;
        HlDatum *old =
            a.value && b.value ? NULL : hl_dataflow_initial(pass, pass->addresses->pdata[i]);
        g_array_index(into->cells, HlCell, i) =
            (HlCell){hl_datum_select(values, condition, a.value ?: old, b.value ?: old),
                     a.on_every_path && b.on_every_path};
    }
}

/* The state on entering a block from the paths walked so far; NULL if there is none. */
static HlState *join(Walk *walk, const HlBlock *block)
{
    HlDataFlow *pass = walk->pass;
    HlState *state = NULL;
    const HlBlock *fork = NULL;
    HL_EACH (const HlBlock, from, block->predecessors) {
        const HlState *incoming = g_hash_table_lookup(walk->after, from);
        if (!incoming)
            continue;
        if (!state) {
            state = copy_state(incoming);
            fork = from;
            continue;
        }
        while (fork->dominator && !hl_block_dominates(fork, from))
            fork = fork->dominator;
        pass->values.instruction = fork->end - 1;
        HlDatum *condition = g_hash_table_lookup(walk->conditions, fork)
                                 ?: hl_datum_fresh(&pass->values, HL_OP_UNKNOWN);
        bool is_taken = is_taken_side(pass->code, fork, from, block);
        merge(pass, state, condition, is_taken ? incoming : state, is_taken ? state : incoming);
    }
    return state;
}

static void keep_registers(HlDataFlow *pass, uint32_t index, const HlState *state)
{
    if (!pass->before)
        return;
    HlDatum **registers = g_memdup2(state->registers, HL_VECTOR_0 * sizeof(HlDatum *));
    for (uint64_t left = state->doubtful; left; left &= left - 1)
        registers[__builtin_ctzll(left)] =
            hl_datum(&pass->values, HL_OP_UNKNOWN, -1, NULL, NULL, NULL);
    g_hash_table_insert(pass->before, GUINT_TO_POINTER(index + 1), registers);
}

static void run_block(Walk *walk, const HlBlock *block, HlState *state)
{
    HlDataFlow *pass = walk->pass;
    HlEvent last = {.instruction = block->end - 1};
    for (uint32_t i = block->first; i < block->end; i++) {
        keep_registers(pass, i, state);
        last.value = hl_dataflow_evaluate(pass, state, i);
    }
    g_hash_table_insert(walk->after, (gpointer)block, state);
    if (!last.value || pass->in_inner_loop || guards_errno(pass->code, block))
        return;
    g_hash_table_insert(walk->conditions, (gpointer)block, last.value);
    HL_EACH (const HlBlock, next, block->successors) {
        if (hl_code_loop_holds(pass->loop, next))
            last.ways_inside++;
        else
            last.outside = next;
    }
    g_ptr_array_add(pass->branches, g_memdup2(&last, sizeof last));
}

/* All blocks of an inner loop share one state, in which whatever they write is unknown. */
static void run_inner_loop(Walk *walk, const HlCodeLoop *inner, HlState *state)
{
    while (inner->parent && inner->parent != walk->pass->loop)
        inner = inner->parent;
    const HlShapes outside = walk->pass->shapes;
    walk->pass->in_inner_loop = true;
    HL_EACH (const HlBlock, block, inner->blocks)
        run_block(walk, block, state);
    HL_EACH (const HlBlock, block, inner->blocks)
        for (uint32_t i = block->first; i < block->end; i++)
            keep_registers(walk->pass, i, state);
    walk->pass->in_inner_loop = false;
    walk->pass->shapes = outside;
}

static HlState *entry_state(const HlDataFlow *pass)
{
    HlState start = {.doubtful = pass->doubtful};
    for (unsigned i = 0; i < HL_REGISTERS; i++)
        start.registers[i] = &pass->values.entries[pass->same_as[i]];
    return copy_state(&start);
}

static HlState *run_iteration(HlDataFlow *pass)
{
    g_autoptr(GHashTable) after = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) conditions = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) states = g_ptr_array_new_with_free_func(free_state);
    Walk walk = {pass, after, conditions};
    const HlCodeLoop *loop = pass->loop;

    HL_EACH (const HlBlock, block, loop->blocks) {
        bool is_header = block == loop->header;
        if (g_hash_table_contains(after, block) ||
            (!is_header && hl_is_errno_path(pass->code, block)))
            continue;
        HlState *state = is_header ? entry_state(pass) : join(&walk, block);
        if (!state)
            continue;
        g_ptr_array_add(states, state);
        if (block->loop == loop)
            run_block(&walk, block, state);
        else
            run_inner_loop(&walk, block->loop, state);
    }
    return join(&walk, loop->header);
}

static HlDataFlow *new_pass(const HlCode *code, const HlCodeLoop *loop, uint32_t first)
{
    HlDataFlow *pass = g_new(HlDataFlow, 1);
    *pass = (HlDataFlow){
        .code = code,
        .loop = loop,
        .adding_ors = g_hash_table_new(NULL, NULL),
        .addresses = g_ptr_array_new(),
        .cell_index = g_hash_table_new(NULL, NULL),
        .accesses = g_ptr_array_new_with_free_func(g_free),
        .branches = g_ptr_array_new_with_free_func(g_free),
        .arithmetic = g_ptr_array_new_with_free_func(g_free),
        .inner_reads = g_ptr_array_new(),
        .carried = g_ptr_array_new(),
    };
    for (unsigned i = 0; i < HL_REGISTERS; i++)
        pass->same_as[i] = (HlRegister)i;
    hl_data_init(&pass->values, first);
    return pass;
}

static void run_straight(HlDataFlow *pass, uint32_t first, uint32_t end)
{
    HlState *state = entry_state(pass);
    for (uint32_t i = first; i < end; i++)
        hl_dataflow_evaluate(pass, state, i);
    free_state(state);
}

static void run_loop(HlDataFlow *pass)
{
    if (pass->loop->size > MAX_INSTRUCTIONS || pass->loop->blocks->len > MAX_BLOCKS) {
        HL_EACH (const HlBlock, block, pass->loop->blocks)
            if (block->loop == pass->loop)
                run_straight(pass, block->first, block->end);
    } else if ((pass->end = run_iteration(pass))) {
        hl_dataflow_solve(pass);
    }
}

/* Forgets the work so far, and keeps what the registers hold. */
static void restart_counts(HlShapes *shapes)
{
    shapes->counts = (HlLaneCounts){0};
    for (int i = 0; i < HL_REGISTERS; i++)
        shapes->registers[i].steps = 0;
    for (int i = 0; i < HL_SPILLS; i++)
        shapes->spills[i].shape.steps = 0;
}

/* Each of the next three tells `second` what `first` has shown, and whether that can matter. */
static bool learn_shapes(const HlDataFlow *first, HlDataFlow *second)
{
    second->shapes = first->shapes;
    restart_counts(&second->shapes);
    bool has_vectors =
        first->shapes.counts.packed || first->shapes.counts.stores || first->shapes.counts.in_order;
    for (unsigned i = HL_VECTOR_0; i < HL_PREDICATE_0; i++)
        has_vectors |= first->shapes.registers[i].kind >= HL_SHAPE_LOADED;
    return has_vectors;
}

/* Registers that end an iteration equal start the next one equal. */
static bool learn_equal_registers(const HlDataFlow *first, HlDataFlow *second)
{
    bool learned = false;
    HlDatum *const *ends = first->end->registers;
    for (unsigned i = 0; i < HL_PREDICATE_0; i++) {
        for (unsigned j = HL_FRAME_POINTER; ends[i]->needs && j < i && second->same_as[i] == i;
             j++) {
            if (ends[i] == ends[j]) {
                second->same_as[i] = (HlRegister)j;
                learned = true;
            }
        }
    }
    return learned;
}

/* After unrolling, Clang writes i + 1 as i | 1 where i is even. */
static bool learn_adding_ors(const HlDataFlow *first, HlDataFlow *second)
{
    HL_EACH (const HlDatum, value, first->values.all) {
        if (value->op != HL_OP_OR || value->in[0]->evolution != HL_EVOLUTION_AFFINE ||
            !hl_datum_is_constant(value->in[1]))
            continue;
        uint64_t step = (uint64_t)value->in[0]->step;
        if ((uint64_t)value->in[1]->offset < (step & -step))
            g_hash_table_add(second->adding_ors,
                             (gpointer)hl_code_instruction(first->code, value->instruction));
    }
    return g_hash_table_size(second->adding_ors) > 0;
}

static HlDataFlow *evaluate_loop(const HlCode *code, const HlCodeLoop *loop, bool for_samples)
{
    g_autoptr(HlDataFlow) first = new_pass(code, loop, loop->header->first);
    g_autoptr(HlDataFlow) second = new_pass(code, loop, loop->header->first);
    if (for_samples) {
        first->before = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        second->before = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    }
    run_loop(first);
    bool learned = learn_shapes(first, second);
    if (first->end) {
        learned |= learn_equal_registers(first, second);
        learned |= learn_adding_ors(first, second);
        second->doubtful = first->end->doubtful;
        learned |= for_samples && second->doubtful;
    }
    if (!learned)
        return g_steal_pointer(&first);
    run_loop(second);
    return g_steal_pointer(&second);
}

HlDataFlow *hl_dataflow_of_loop(const HlCode *code, const HlCodeLoop *loop)
{
    return evaluate_loop(code, loop, false);
}

HlDataFlow *hl_dataflow_for_samples(const HlCode *code, const HlCodeLoop *loop)
{
    return evaluate_loop(code, loop, true);
}

static void run_way(HlDataFlow *pass, const HlBlock *block, uint32_t room)
{
    const HlBlock *before = block->predecessors->len == 1 ? block->predecessors->pdata[0] : NULL;
    const uint32_t size = block->end - block->first;
    if (before && before->loop == block->loop && size < room)
        run_way(pass, before, room - size);
    for (uint32_t i = block->first; i < block->end; i++)
        hl_dataflow_evaluate(pass, pass->end, i);
}

HlDataFlow *hl_dataflow_up_to(const HlCode *code, const HlBlock *last)
{
    HlDataFlow *pass = new_pass(code, NULL, last->first);
    pass->end = entry_state(pass);
    run_way(pass, last, 2 * LOOK_BACK);
    return pass;
}

HlDataFlow *hl_dataflow_of_run(const HlCode *code, uint32_t first, uint32_t end)
{
    HlDataFlow *pass = new_pass(code, NULL, first);
    uint32_t before = first - hl_code_instruction(code, first)->block->first;
    run_straight(pass, first - MIN(before, LOOK_BACK), first);
    restart_counts(&pass->shapes);
    run_straight(pass, first, end);
    return pass;
}

void hl_dataflow_free(HlDataFlow *pass)
{
    g_clear_pointer(&pass->end, free_state);
    g_clear_pointer(&pass->before, g_hash_table_unref);
    g_hash_table_unref(pass->adding_ors);
    g_ptr_array_unref(pass->addresses);
    g_hash_table_unref(pass->cell_index);
    g_ptr_array_unref(pass->accesses);
    g_ptr_array_unref(pass->branches);
    g_ptr_array_unref(pass->arithmetic);
    g_ptr_array_unref(pass->inner_reads);
    g_ptr_array_unref(pass->carried);
    hl_data_clear(&pass->values);
    g_free(pass);
}
