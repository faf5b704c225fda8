#include "correlate/machine/valuation.h"

#include "ccff/base/collections.h"

enum {
    ROUNDS = 3,
    MAX_DEPTH = 4,
};

void hl_valuation_init(HlValuation *valuation, const HlDataFlow *pass)
{
    const guint count = pass->values.all->len;
    *valuation =
        (HlValuation){pass, .numbers = g_new(int64_t, count), .stamps = g_new0(uint32_t, count)};
}

void hl_valuation_clear(HlValuation *valuation)
{
    g_clear_pointer(&valuation->numbers, g_free);
    g_clear_pointer(&valuation->stamps, g_free);
}

static void set(HlValuation *valuation, const HlDatum *value, int64_t number)
{
    valuation->numbers[value->id] = number;
    valuation->stamps[value->id] = valuation->stamp;
}

static bool number_of(HlValuation *valuation, const HlDatum *value, unsigned depth,
                      int64_t *number);

static bool stores_to(HlValuation *valuation, uint64_t address, uint64_t size)
{
    HL_EACH (const HlMemoryUse, use, valuation->pass->accesses) {
        int64_t own;
        if (use->is_store && number_of(valuation, use->address, MAX_DEPTH, &own) &&
            ((uint64_t)own - address < size || address - (uint64_t)own < use->size))
            return true;
    }
    return false;
}

/* A slot that the code stores to may no longer hold what it did, unless it is a counter's. */
static bool read_stack(HlValuation *valuation, const HlDatum *load, unsigned depth, int64_t *number)
{
    const HlRegisterSample *sample = valuation->sample;
    int64_t address;
    if ((load->size != 4 && load->size != 8) || load->evolution > HL_EVOLUTION_AFFINE ||
        (!load->next && g_hash_table_contains(valuation->pass->cell_index, load->in[0])) ||
        !number_of(valuation, load->in[0], depth, &address))
        return false;
    const uint64_t offset = (uint64_t)address - sample->stack_start;
    if (offset > sample->stack_size || sample->stack_size - offset < load->size ||
        (valuation->later && stores_to(valuation->later, (uint64_t)address, load->size)))
        return false;
    int32_t narrow = 0;
    memcpy(load->size == 4 ? (void *)&narrow : number, (const char *)sample->stack + offset,
           load->size);
    *number = load->size == 4 ? narrow : *number;
    return true;
}

static bool number_of(HlValuation *valuation, const HlDatum *value, unsigned depth, int64_t *number)
{
    if (valuation->stamps[value->id] == valuation->stamp) {
        *number = valuation->numbers[value->id];
        return true;
    }
    if (!depth--)
        return false;
    if (value->op == HL_OP_LOAD)
        return read_stack(valuation, value, depth, number);
    /* Some paths load a bound anew, and the others keep it. */
    if (value->op == HL_OP_SELECT && value->evolution == HL_EVOLUTION_INVARIANT && value->reload &&
        value->in[0]->reload == value->in[1]->reload)
        return number_of(valuation, value->in[0], depth, number) ||
               number_of(valuation, value->in[1], depth, number);
    if (value->op != HL_OP_LINEAR && value->op != HL_OP_ADD && value->op != HL_OP_MUL)
        return false;
    *number = value->op == HL_OP_LINEAR ? value->offset : value->op == HL_OP_MUL;
    for (uint32_t i = 0; i < value->count; i++) {
        int64_t input;
        if (!number_of(valuation, value->in[i], depth, &input))
            return false;
        *number =
            value->op == HL_OP_MUL
                ? hl_wrapping_sum(0, *number, input)
                : hl_wrapping_sum(*number, value->op == HL_OP_ADD ? 1 : value->factor[i], input);
    }
    return true;
}

bool hl_valuation_number(HlValuation *valuation, const HlDatum *value, int64_t *number)
{
    return number_of(valuation, value, MAX_DEPTH, number);
}

/* Finds the one unknown term of a sum. Returns whether there is no more to learn from it. */
static bool solve_sum(HlValuation *valuation, const HlDatum *sum, int64_t rest)
{
    uint32_t unknown = sum->count;
    rest = hl_wrapping_sum(rest, -1, sum->offset);
    for (uint32_t i = 0; i < sum->count; i++) {
        int64_t term;
        if (hl_valuation_number(valuation, sum->in[i], &term))
            rest = hl_wrapping_sum(rest, -1, hl_wrapping_sum(0, sum->factor[i], term));
        else if (unknown < sum->count)
            return false;
        else
            unknown = i;
    }
    if (unknown < sum->count && rest != INT64_MIN && rest % sum->factor[unknown] == 0)
        set(valuation, sum->in[unknown], rest / sum->factor[unknown]);
    return true;
}

void hl_valuation_solve(HlValuation *valuation, const HlRegisterSample *sample,
                        HlDatum *const *registers, uint64_t among)
{
    valuation->stamp++;
    valuation->sample = sample;
    uint64_t sums = 0;
    for (among &= sample->known; among; among &= among - 1) {
        const int reg = __builtin_ctzll(among);
        if (!hl_datum_is_constant(registers[reg]))
            set(valuation, registers[reg], (int64_t)sample->registers[reg]);
        sums |= (uint64_t)(registers[reg]->op == HL_OP_LINEAR) << reg;
    }
    for (unsigned round = 0; round < ROUNDS; round++)
        for (uint64_t left = sums; left; left &= left - 1) {
            const int reg = __builtin_ctzll(left);
            if (solve_sum(valuation, registers[reg], (int64_t)sample->registers[reg]))
                sums &= ~((uint64_t)1 << reg);
        }
}

static bool step_of(HlValuation *valuation, const HlDatum *value, unsigned depth, int64_t *step);

/* next = self + invariants; or it takes over another counter's value. */
static bool step_of_carried(HlValuation *valuation, const HlDatum *self, unsigned depth,
                            int64_t *step)
{
    if (!(self->next->needs & self->bit))
        return step_of(valuation, self->next, depth, step);
    const HlDatum sum = hl_datum_terms(self->next);
    *step = sum.offset;
    for (uint32_t i = 0; i < sum.count; i++) {
        int64_t term = 0;
        if (sum.in[i] != self && !hl_valuation_number(valuation, sum.in[i], &term))
            return false;
        *step = hl_wrapping_sum(*step, sum.factor[i], term);
    }
    *step = hl_narrow_difference(*step);
    return true;
}

static bool step_of(HlValuation *valuation, const HlDatum *value, unsigned depth, int64_t *step)
{
    *step = value->evolution == HL_EVOLUTION_AFFINE ? value->step : 0;
    if (value->evolution != HL_EVOLUTION_AFFINE || value->step || !depth--)
        return *step || value->evolution == HL_EVOLUTION_INVARIANT;
    if (value->next)
        return step_of_carried(valuation, value, depth, step);
    int64_t one, other;
    if (value->op == HL_OP_MUL) {
        const bool is_first = value->in[0]->evolution == HL_EVOLUTION_AFFINE;
        if (!step_of(valuation, value->in[!is_first], depth, &one) ||
            !hl_valuation_number(valuation, value->in[is_first], &other))
            return false;
        *step = hl_wrapping_sum(0, one, hl_narrow_difference(other));
        return true;
    }
    if (value->op != HL_OP_LINEAR && value->op != HL_OP_ADD)
        return false;
    for (uint32_t i = 0; i < value->count; i++) {
        if (!step_of(valuation, value->in[i], depth, &one))
            return false;
        *step = hl_wrapping_sum(*step, value->op == HL_OP_ADD ? 1 : value->factor[i], one);
    }
    return true;
}

bool hl_valuation_step(HlValuation *valuation, const HlDatum *value, int64_t *step)
{
    return step_of(valuation, value, 2 * MAX_DEPTH, step);
}
