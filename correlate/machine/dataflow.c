/* Walks a loop's blocks once, in reverse postorder, merging the states where paths join. */
#include "correlate/machine/dataflow.h"

#include <string.h>

/* Each block has a copy of the cells, so the work grows with the product of the two. */
enum {
    MAX_INSTRUCTIONS = 8000,
    MAX_BLOCKS = 1000,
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

static bool is_square_root(const char *callee)
{
    static const char *const names[] = {"sqrt", "sqrtf", "sqrtl", NULL};
    return callee && g_strv_contains(names, callee);
}

static bool holds_mnemonic(const HlCode *code, const HlBlock *block, const char *part)
{
    for (uint32_t i = block->first; i < block->end; i++)
        if (strstr(ZydisMnemonicGetString(hl_code_instruction(code, i)->mnemonic), part))
            return true;
    return false;
}

bool hl_is_errno_path(const HlCode *code, const HlBlock *block)
{
    uint32_t call = block->first;
    while (call < block->end && hl_code_instruction(code, call)->flow != HL_FLOW_CALL)
        call++;
    if (call == block->end || !is_square_root(hl_code_instruction(code, call)->callee))
        return false;
    HL_EACH (const HlBlock, guard, block->predecessors) {
        bool is_inline = holds_mnemonic(code, guard, "sqrt");
        HL_EACH (const HlBlock, fast, guard->successors)
            is_inline |= fast != block && holds_mnemonic(code, fast, "sqrt");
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

static bool copies_stack_pointer(const HlCode *code, uint32_t index)
{
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    return hl_code_instruction(code, index)->mnemonic == ZYDIS_MNEMONIC_MOV &&
           hl_code_operands(code, index, &decoded, operands) &&
           operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operands[0].reg.value == ZYDIS_REGISTER_RBP &&
           operands[1].reg.value == ZYDIS_REGISTER_RSP;
}

/* The prologue dominates the loop. `mov %rsp,%rbp` follows the first push, before any other. */
static bool has_frame_pointer(const HlCode *code, const HlCodeLoop *loop)
{
    for (const HlBlock *block = loop->header; block; block = block->dominator) {
        unsigned pushes = 0;
        for (uint32_t i = block->first; i < block->end && pushes < 3; i++) {
            pushes += hl_code_instruction(code, i)->mnemonic == ZYDIS_MNEMONIC_PUSH;
            if (pushes && copies_stack_pointer(code, i))
                return true;
        }
    }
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

static void run_block(Walk *walk, const HlBlock *block, HlState *state)
{
    HlDataFlow *pass = walk->pass;
    HlEvent last = {block->end - 1, NULL};
    for (uint32_t i = block->first; i < block->end; i++)
        last.value = hl_dataflow_evaluate(pass, state, i);
    g_hash_table_insert(walk->after, (gpointer)block, state);
    if (!last.value || pass->in_inner_loop || guards_errno(pass->code, block))
        return;
    g_hash_table_insert(walk->conditions, (gpointer)block, last.value);
    g_array_append_val(pass->branches, last);
}

/* All blocks of an inner loop share one state, in which whatever they write is unknown. */
static void run_inner_loop(Walk *walk, const HlCodeLoop *inner, HlState *state)
{
    while (inner->parent && inner->parent != walk->pass->loop)
        inner = inner->parent;
    walk->pass->in_inner_loop = true;
    HL_EACH (const HlBlock, block, inner->blocks)
        run_block(walk, block, state);
    walk->pass->in_inner_loop = false;
}

static HlState *run_iteration(HlDataFlow *pass)
{
    g_autoptr(GHashTable) after = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) conditions = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) states = g_ptr_array_new_with_free_func(free_state);
    Walk walk = {pass, after, conditions};
    const HlCodeLoop *loop = pass->loop;

    HlState start = {0};
    pass->values.instruction = loop->header->first;
    for (unsigned i = 0; i < HL_REGISTERS; i++)
        start.registers[i] = hl_dataflow_entry(pass, i);
    HL_EACH (const HlBlock, block, loop->blocks) {
        bool is_header = block == loop->header;
        if (g_hash_table_contains(after, block) ||
            (!is_header && hl_is_errno_path(pass->code, block)))
            continue;
        HlState *state = is_header ? copy_state(&start) : join(&walk, block);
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

static bool is_too_large(const HlCodeLoop *loop)
{
    uint32_t instructions = 0;
    HL_EACH (const HlBlock, block, loop->blocks)
        instructions += block->end - block->first;
    return instructions > MAX_INSTRUCTIONS || loop->blocks->len > MAX_BLOCKS;
}

HlDataFlow *hl_dataflow_new(const HlCode *code, const HlCodeLoop *loop,
                            const HlAssumptions *assumed)
{
    if (is_too_large(loop))
        return NULL;
    g_autoptr(HlDataFlow) pass = g_new(HlDataFlow, 1);
    *pass = (HlDataFlow){
        .code = code,
        .loop = loop,
        .assumed = assumed,
        .addresses = g_ptr_array_new(),
        .cell_index = g_hash_table_new(NULL, NULL),
        .accesses = g_array_new(false, false, sizeof(HlMemoryUse)),
        .branches = g_array_new(false, false, sizeof(HlEvent)),
        .arithmetic = g_array_new(false, false, sizeof(HlEvent)),
        .inner_reads = g_ptr_array_new(),
        .carried = g_ptr_array_new(),
        .has_frame_pointer = has_frame_pointer(code, loop),
    };
    hl_data_init(&pass->values);
    pass->end = run_iteration(pass);
    if (!pass->end)
        return NULL;
    hl_dataflow_solve(pass);
    return g_steal_pointer(&pass);
}

void hl_dataflow_free(HlDataFlow *pass)
{
    g_clear_pointer(&pass->end, free_state);
    g_ptr_array_unref(pass->addresses);
    g_hash_table_unref(pass->cell_index);
    g_array_unref(pass->accesses);
    g_array_unref(pass->branches);
    g_array_unref(pass->arithmetic);
    g_ptr_array_unref(pass->inner_reads);
    g_ptr_array_unref(pass->carried);
    hl_data_clear(&pass->values);
    g_free(pass);
}
