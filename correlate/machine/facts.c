/* Gathers a loop's facts; those of exits, branches and single instructions are found here. */
#include "correlate/machine/dataflow.h"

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
        } else if (instruction->properties & HL_IS_ATOMIC) {
            fact.kind = HL_MACHINE_FACT_ATOMIC;
        } else {
            continue;
        }
        g_array_append_val(facts, fact);
    }
}

static bool classify_branch(const HlDataFlow *pass, const HlEvent *branch, HlMachineFactKind *kind)
{
    const HlInstruction *instruction = hl_code_instruction(pass->code, branch->instruction);
    const HlDatum *test = branch->value;
    bool is_on_data =
        test->evolution == HL_EVOLUTION_DATA || test->evolution == HL_EVOLUTION_STEPPED;
    if (instruction->flow != HL_FLOW_BRANCH)
        return false;
    /* A conditional tail call has no successor outside. */
    if (!branch->outside && branch->ways_inside > 1) {
        *kind = HL_MACHINE_FACT_BRANCH;
        return is_on_data;
    }
    /* Where the program ends in exit(), the ordinary way out is a dead end too. */
    if (branch->outside && branch->outside->dead_end && !pass->loop->header->dead_end)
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

static bool lacks_vector_form(const HlEvent *event)
{
    const HlDatum *value = event->value;
    /* Narrower factors, and constants that stand for a division, multiply in vectors. */
    if (event->operation == HL_OPERATOR_WIDE_MULTIPLY)
        return value->op == HL_OP_MUL && is_wide_data(value->in[0]) && is_wide_data(value->in[1]);
    /* A division that was not moved out is in the way, whatever its operands. */
    return event->operation == HL_OPERATOR_INTEGER_DIVISION ||
           value->evolution != HL_EVOLUTION_INVARIANT;
}

/* The loop's variables change in the frame, and nothing enters an iteration in a register.
 * gfortran keeps bounds in registers even so; but so does optimized code around a call that was
 * given a variable's address. */
static bool is_unoptimized(HlDataFlow *pass)
{
    if (!pass->code->has_frame_pointer)
        return false;
    for (unsigned i = 0; i < HL_REGISTERS; i++)
        if (pass->is_read[i] &&
            (i >= HL_VECTOR_0 || pass->values.entries[i].next || pass->has_call))
            return false;
    HL_EACH (const HlDatum, value, pass->carried)
        if (value->op == HL_OP_LOAD && hl_dataflow_is_spill(pass, value->in[0]))
            return !(pass->code->properties & HL_IS_ALIGNMENT);
    return false;
}

static void find_flow_facts(HlDataFlow *pass, GArray *facts)
{
    hl_find_carried_facts(pass, facts);
    hl_find_access_facts(pass, facts);
    HL_EACH (const HlEvent, branch, pass->branches) {
        HlMachineFact fact = {.instruction = branch->instruction};
        if (!classify_branch(pass, branch, &fact.kind))
            continue;
        const HlDatum *test = branch->value;
        fact.has_run_time_step = fact.kind == HL_MACHINE_FACT_COUNTED_EXIT &&
                                 test->op == HL_OP_COMPARE && !test->in[0]->step &&
                                 !test->in[1]->step;
        g_array_append_val(facts, fact);
    }
    HL_EACH (const HlEvent, event, pass->arithmetic) {
        HlMachineFact fact = {.kind = HL_MACHINE_FACT_NO_VECTOR_FORM,
                              .instruction = event->instruction,
                              .operation = event->operation};
        if (lacks_vector_form(event))
            g_array_append_val(facts, fact);
    }
    HlMachineFact unoptimized = {HL_MACHINE_FACT_UNOPTIMIZED,
                                 .instruction = pass->loop->header->first};
    if (is_unoptimized(pass))
        g_array_append_val(facts, unoptimized);
}

static gint compare_facts(gconstpointer left, gconstpointer right)
{
    const HlMachineFact *a = left, *b = right;
    return HL_COMPARE(a->instruction, b->instruction) ?: HL_COMPARE(a->kind, b->kind);
}

GArray *hl_machine_facts(const HlCode *code, const HlCodeLoop *loop, HlForm *form)
{
    GArray *facts = g_array_new(false, false, sizeof(HlMachineFact));
    HL_EACH (const HlBlock, block, loop->blocks)
        if (block->loop == loop)
            find_plain_facts(code, block, facts);
    g_autoptr(HlDataFlow) pass = hl_dataflow_of_loop(code, loop);
    *form = hl_dataflow_form(pass);
    if (pass->end)
        find_flow_facts(pass, facts);
    g_array_sort(facts, compare_facts);
    return facts;
}
