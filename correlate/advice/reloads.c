#include "correlate/advice/reloads.h"

#include "ccff/base/collections.h"

enum {
    FEWEST_RELOADS = 8,
    MOST_CELLS = 256,
};

typedef struct {
    HlRegister base;
    int64_t offset;
    bool is_in_doubt; /* since it was last used, there was a store through another register */
} Cell;

static bool is_cell(const HlOperand *operand)
{
    return operand->kind == HL_OPERAND_MEMORY && operand->reg && !operand->index &&
           operand->reg != HL_STACK_POINTER;
}

/* Returns whether the cell was in doubt. */
static bool use(GArray *cells, const HlOperand *operand)
{
    HL_EACH_IN (Cell, cell, cells)
        if (cell->base == operand->reg && cell->offset == operand->number) {
            const bool was_in_doubt = cell->is_in_doubt;
            cell->is_in_doubt = false;
            return was_in_doubt;
        }
    if (cells->len < MOST_CELLS)
        g_array_append_vals(cells, &(Cell){operand->reg, operand->number, false}, 1);
    return false;
}

static void write_to(GArray *cells, const HlOperand *output)
{
    for (guint i = cells->len; i-- > 0;) {
        Cell *cell = &g_array_index(cells, Cell, i);
        if (output->kind == HL_OPERAND_REGISTER && cell->base == output->reg)
            g_array_remove_index_fast(cells, i);
        else if (is_cell(output))
            cell->is_in_doubt |= cell->base != output->reg;
    }
    if (is_cell(output))
        use(cells, output);
}

double hl_part_in_reloads(const HlCode *code)
{
    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(Cell));
    unsigned reloads = 0;
    HL_EACH_IN (const HlInstruction, instruction, code->instructions) {
        if (instruction_at == instruction->block->first || hl_is_call(instruction))
            g_array_set_size(cells, 0);
        HlOperations operations;
        hl_code_operations(code, instruction_at, &operations);
        for (const HlOperation *each = operations.list; each < operations.list + operations.count;
             each++) {
            for (unsigned i = 0; i < each->input_count; i++)
                reloads += is_cell(&each->inputs[i]) && use(cells, &each->inputs[i]);
            for (unsigned i = 0; i < each->output_count; i++)
                write_to(cells, &each->outputs[i]);
        }
    }
    return reloads < FEWEST_RELOADS ? 0 : (double)reloads / code->instructions->len;
}
