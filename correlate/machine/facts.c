/* Gathers a loop's facts; those of exits, branches and single instructions are found here. */
#include "correlate/machine/dataflow.h"

static bool is_atomic(const HlCode *code, uint32_t index)
{
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!hl_code_operands(code, index, &decoded, operands))
        return false;
    switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_XCHG:
        return operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY ||
               operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY;
    case ZYDIS_MNEMONIC_MFENCE:
    case ZYDIS_MNEMONIC_LFENCE:
    case ZYDIS_MNEMONIC_SFENCE:
    case ZYDIS_MNEMONIC_PAUSE:
        return true;
    default:
        return (decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0;
    }
}

/* These need no evaluation, so even the largest loop gets them. */
static void find_plain_facts(const HlCode *code, const HlBlock *block, GArray *facts)
{
    bool is_errno_path = hl_is_errno_path(code, block);
    for (uint32_t i = block->first; i < block->end; i++) {
        const HlInstruction *instruction = hl_code_instruction(code, i);
        HlMachineFact fact = {.instruction = i};
        if (instruction->flow == HL_FLOW_CALL) {
            fact.kind = is_errno_path ? HL_MACHINE_FACT_ERRNO_CALL : HL_MACHINE_FACT_CALL;
            fact.name = instruction->callee;
            is_errno_path = false;
        } else if (instruction->flow == HL_FLOW_TABLE) {
            fact.kind = HL_MACHINE_FACT_SWITCH;
        } else if (is_atomic(code, i)) {
            fact.kind = HL_MACHINE_FACT_ATOMIC;
        } else {
            continue;
        }
        hl_add_fact(facts, fact);
    }
}

static bool classify_branch(const HlDataFlow *pass, const HlEvent *branch, HlMachineFactKind *kind)
{
    const HlInstruction *instruction = hl_code_instruction(pass->code, branch->instruction);
    const HlDatum *test = branch->value;
    bool is_on_data =
        test->evolution == HL_EVOLUTION_DATA || test->evolution == HL_EVOLUTION_STEPPED;
    const HlBlock *outside = NULL;
    HL_EACH (const HlBlock, next, instruction->block->successors)
        if (!hl_code_loop_holds(pass->loop, next))
            outside = next;
    if (instruction->flow != HL_FLOW_BRANCH)
        return false;
    /* A conditional tail call has no successor outside. */
    if (!outside && instruction->block->successors->len > 1) {
        *kind = HL_MACHINE_FACT_BRANCH;
        return is_on_data;
    }
    /* Where the program ends in exit(), the ordinary way out is a dead end too. */
    if (outside && outside->dead_end && !pass->loop->header->dead_end)
        *kind = HL_MACHINE_FACT_ERROR_EXIT;
    else if (test->is_counted)
        *kind = test->reload ? HL_MACHINE_FACT_RELOADED_EXIT : HL_MACHINE_FACT_COUNTED_EXIT;
    else if (is_on_data || (test->evolution == HL_EVOLUTION_INVARIANT && test->reload))
        *kind = HL_MACHINE_FACT_DATA_EXIT;
    else
        return false;
    return true;
}

static bool is_wide_data(const HlDatum *value)
{
    if (value->op == HL_OP_LINEAR && value->count == 1)
        value = value->in[0];
    return value->op == HL_OP_LOAD && value->size == 8 && value->evolution == HL_EVOLUTION_DATA &&
           !value->next;
}

static const char *missing_vector_form(const HlDataFlow *pass, const HlEvent *event)
{
    ZydisMnemonic mnemonic = hl_code_instruction(pass->code, event->instruction)->mnemonic;
    const HlDatum *value = event->value;
    if (value->evolution == HL_EVOLUTION_INVARIANT)
        return NULL;
    if (mnemonic == ZYDIS_MNEMONIC_DIV || mnemonic == ZYDIS_MNEMONIC_IDIV)
        return "integer division";
    if (ZydisMnemonicGetString(mnemonic)[0] == 'f')
        return "long double";
    /* Narrower factors, and constants that stand for a division, multiply in vectors. */
    if (value->op == HL_OP_MUL && is_wide_data(value->in[0]) && is_wide_data(value->in[1]))
        return "64-bit multiply";
    return NULL;
}

static bool has_call(const HlDataFlow *pass)
{
    HL_EACH (const HlBlock, block, pass->loop->blocks)
        for (uint32_t i = block->first; i < block->end; i++)
            if (hl_code_instruction(pass->code, i)->flow == HL_FLOW_CALL)
                return true;
    return false;
}

/* Only an optimizer aligns the targets of jumps. */
static bool has_padding(const HlCode *code)
{
    for (uint32_t i = 0; i < code->instructions->len; i++) {
        const HlInstruction *instruction = hl_code_instruction(code, i);
        if (instruction->mnemonic == ZYDIS_MNEMONIC_NOP && instruction->length > 1)
            return true;
    }
    return false;
}

/* The loop's variables change in the frame, and nothing enters an iteration in a register.
 * gfortran keeps bounds in registers even so; but so does optimized code around a call that was
 * given a variable's address. */
static bool is_unoptimized(HlDataFlow *pass)
{
    if (!pass->has_frame_pointer)
        return false;
    for (unsigned i = 0; i < HL_REGISTERS; i++)
        if (pass->is_read[i] &&
            (i >= HL_XMM0 || hl_dataflow_entry(pass, i)->next || has_call(pass)))
            return false;
    HL_EACH (const HlDatum, value, pass->carried)
        if (value->op == HL_OP_LOAD && hl_dataflow_is_spill(pass, value->in[0]))
            return !has_padding(pass->code);
    return false;
}

static void find_traced_facts(HlDataFlow *pass, GArray *facts)
{
    hl_find_carried_facts(pass, facts);
    hl_find_access_facts(pass, facts);
    for (guint i = 0; i < pass->branches->len; i++) {
        const HlEvent *branch = &g_array_index(pass->branches, HlEvent, i);
        HlMachineFact fact = {.instruction = branch->instruction};
        if (classify_branch(pass, branch, &fact.kind))
            hl_add_fact(facts, fact);
    }
    for (guint i = 0; i < pass->arithmetic->len; i++) {
        const HlEvent *event = &g_array_index(pass->arithmetic, HlEvent, i);
        HlMachineFact fact = {.kind = HL_MACHINE_FACT_NO_VECTOR_FORM,
                              .instruction = event->instruction,
                              .name = hl_intern(missing_vector_form(pass, event))};
        if (fact.name)
            hl_add_fact(facts, fact);
    }
    if (is_unoptimized(pass))
        hl_add_fact(facts, (HlMachineFact){.kind = HL_MACHINE_FACT_UNOPTIMIZED,
                                           .instruction = pass->loop->header->first});
}

/* Registers that end an iteration equal start the next one equal. */
static bool learn_twins(const HlDataFlow *pass, HlAssumptions *assumed)
{
    bool learned = false;
    HlDatum *const *ends = pass->end->registers;
    for (unsigned i = 0; i < HL_K0; i++) {
        for (unsigned j = 0; j < i && assumed->same_as[i] == i; j++) {
            if (ends[i] == ends[j] && ends[i]->needs && j != HL_RSP) {
                assumed->same_as[i] = (uint8_t)j;
                learned = true;
            }
        }
    }
    return learned;
}

/* After unrolling, Clang writes i + 1 as i | 1 where i is even. */
static bool learn_adding_ors(const HlDataFlow *pass, HlAssumptions *assumed)
{
    HL_EACH (const HlDatum, value, pass->values.all) {
        if (value->op != HL_OP_OR || value->in[0]->evolution != HL_EVOLUTION_AFFINE ||
            !hl_datum_is_constant(value->in[1]))
            continue;
        uint64_t step = (uint64_t)value->in[0]->step;
        if ((uint64_t)value->in[1]->offset < (step & -step))
            g_hash_table_add(assumed->adding_ors,
                             (gpointer)hl_code_instruction(pass->code, value->instruction));
    }
    return g_hash_table_size(assumed->adding_ors) > 0;
}

static HlDataFlow *trace_loop(const HlCode *code, const HlCodeLoop *loop, HlAssumptions *assumed)
{
    for (unsigned i = 0; i < HL_REGISTERS; i++)
        assumed->same_as[i] = (uint8_t)i;
    HlDataFlow *pass = hl_dataflow_new(code, loop, assumed);
    if (!pass)
        return NULL;
    bool has_twins = learn_twins(pass, assumed);
    if (!learn_adding_ors(pass, assumed) && !has_twins)
        return pass;
    hl_dataflow_free(pass);
    return hl_dataflow_new(code, loop, assumed);
}

static gint compare_facts(gconstpointer left, gconstpointer right)
{
    const HlMachineFact *a = left, *b = right;
    return HL_COMPARE(a->instruction, b->instruction) ?: HL_COMPARE(a->kind, b->kind);
}

GArray *hl_machine_facts(const HlCode *code, const HlCodeLoop *loop)
{
    GArray *facts = g_array_new(false, false, sizeof(HlMachineFact));
    HL_EACH (const HlBlock, block, loop->blocks)
        if (block->loop == loop)
            find_plain_facts(code, block, facts);
    g_autoptr(GHashTable) adding_ors = g_hash_table_new(NULL, NULL);
    HlAssumptions assumed = {.adding_ors = adding_ors};
    g_autoptr(HlDataFlow) pass = trace_loop(code, loop, &assumed);
    if (pass)
        find_traced_facts(pass, facts);
    g_array_sort(facts, compare_facts);
    return facts;
}
