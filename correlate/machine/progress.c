#include "correlate/machine/progress.h"

#include "ccff/base/collections.h"

enum {
    MOST_WAYS_IN = 4,
};

#define FARTHEST (INT64_C(1) << 38) /* that a counter or pointer goes in one entry */

/* The code before the loop, which gives the counters their first values. */
typedef struct {
    HlDataFlow *pass;
    HlValuation values;
} WayIn;

bool hl_progress_reader_init(HlProgressReader *reader, const HlCode *code, const HlCodeLoop *loop)
{
    *reader = (HlProgressReader){hl_dataflow_for_samples(code, loop),
                                 .ways_in = g_array_new(false, false, sizeof(WayIn))};
    if (!reader->pass->end)
        return false;
    hl_valuation_init(&reader->now, reader->pass);
    const GPtrArray *predecessors = loop->header->predecessors;
    HL_EACH (const HlBlock, from, predecessors)
        if (!hl_code_loop_holds(loop, from) &&
            predecessors->len - loop->latches->len <= MOST_WAYS_IN) {
            WayIn way = {.pass = hl_dataflow_up_to(code, from)};
            hl_valuation_init(&way.values, way.pass);
            way.values.later = &reader->now; /* the loop may use a spill slot for something else */
            g_array_append_val(reader->ways_in, way);
        }
    return true;
}

void hl_progress_reader_clear(HlProgressReader *reader)
{
    HL_EACH_IN (WayIn, way, reader->ways_in) {
        hl_valuation_clear(&way->values);
        hl_dataflow_free(way->pass);
    }
    g_array_unref(reader->ways_in);
    hl_valuation_clear(&reader->now);
    hl_dataflow_free(reader->pass);
}

/* One of the two may be an address that the code spells out. False if it is out of all reason. */
static bool difference_of(const HlProgressReader *reader, int64_t a, int64_t b, int64_t *difference)
{
    for (int64_t moved = 0; moved < 3; moved++) {
        *difference = hl_narrow_difference(hl_wrapping_sum(
            hl_wrapping_sum(a, -1, b), moved == 2 ? -1 : moved, reader->now.sample->bias));
        if (*difference > -FARTHEST && *difference < FARTHEST)
            return true;
    }
    return false;
}

/* All ways in must agree, as the sample does not tell which was taken. */
static bool first_value(HlProgressReader *reader, HlRegister reg, int64_t *first)
{
    HL_EACH_IN (WayIn, way, reader->ways_in) {
        int64_t own;
        if (!hl_valuation_number(&way->values, way->pass->end->registers[reg], &own) ||
            (way_at && own != *first))
            return false;
        *first = own;
    }
    return reader->ways_in->len;
}

static uint64_t passes_done(HlProgressReader *reader)
{
    HL_EACH (const HlDatum, counter, reader->pass->carried) {
        int64_t now, first = 0, step;
        if (counter->op != HL_OP_ENTRY || counter->offset >= HL_VECTOR_0 ||
            !(counter->next->needs & counter->bit) ||
            !hl_valuation_step(&reader->now, counter, &step) || !step ||
            !hl_valuation_number(&reader->now, counter, &now) ||
            !first_value(reader, (HlRegister)counter->offset, &first))
            continue;
        int64_t distance;
        if (difference_of(reader, now, first, &distance) && distance % step == 0 &&
            distance / step >= 0)
            return (uint64_t)(distance / step) + 1;
    }
    return 0;
}

static bool stays_when_equal(const HlDataFlow *pass, const HlEvent *exit)
{
    const uint64_t target = hl_code_instruction(pass->code, exit->instruction)->target;
    const bool leaves_if_taken =
        hl_code_instruction(pass->code, exit->outside->first)->address == target;
    const int64_t relation = exit->value->offset & ~HL_RELATION_UNSIGNED;
    return relation && leaves_if_taken != ((relation & HL_RELATION_EQUAL) != 0);
}

/* A test at the top runs once more than the body. */
static bool is_at_top(const HlCodeLoop *loop, const HlBlock *block)
{
    return block == loop->header && !g_ptr_array_find(loop->latches, block, NULL) &&
           block->end - block->first <= 4;
}

static uint64_t passes_until(HlProgressReader *reader, const HlEvent *exit)
{
    const HlDatum *test = exit->value;
    int64_t a, b, step_a, step_b;
    if (test->op != HL_OP_COMPARE || !hl_valuation_number(&reader->now, test->in[0], &a) ||
        !hl_valuation_number(&reader->now, test->in[1], &b) ||
        !hl_valuation_step(&reader->now, test->in[0], &step_a) ||
        !hl_valuation_step(&reader->now, test->in[1], &step_b))
        return 0;
    const int64_t step = hl_wrapping_sum(step_a, -1, step_b), sign = step < 0 ? -1 : 1;
    const int64_t speed = hl_wrapping_sum(0, sign, step);
    int64_t gap;
    if (speed <= 0 || !difference_of(reader, step < 0 ? a : b, step < 0 ? b : a, &gap) ||
        gap < -speed)
        return 0;
    const int64_t more =
        gap < 0 ? 0 : gap / speed + (gap % speed || stays_when_equal(reader->pass, exit));
    const HlBlock *block = hl_code_instruction(reader->pass->code, exit->instruction)->block;
    return (uint64_t)more + !is_at_top(reader->pass->loop, block);
}

static bool runs_in_every_pass(const HlCodeLoop *loop, const HlBlock *block)
{
    HL_EACH (const HlBlock, latch, loop->latches)
        if (!hl_block_dominates(block, latch))
            return false;
    return true;
}

/* Paths through the body may each have their own copy of the test. A way out that the data takes
 * makes the bound no more than a bound. */
static uint64_t passes_left(HlProgressReader *reader)
{
    const HlDataFlow *pass = reader->pass;
    uint64_t least = UINT64_MAX;
    HL_EACH (const HlEvent, exit, pass->branches) {
        if (!exit->outside || (exit->outside->dead_end && !pass->loop->header->dead_end))
            continue;
        const HlBlock *block = hl_code_instruction(pass->code, exit->instruction)->block;
        if (exit->value->evolution == HL_EVOLUTION_INVARIANT && !exit->value->reload)
            continue;
        const uint64_t left = exit->value->is_counted ? passes_until(reader, exit) : 0;
        if (!left && (!exit->value->is_counted || runs_in_every_pass(pass->loop, block)))
            return 0;
        least = left ? MIN(least, left) : least;
    }
    return least == UINT64_MAX ? 0 : least;
}

bool hl_progress_read(HlProgressReader *reader, const HlRegisterSample *sample,
                      HlLoopProgress *progress)
{
    const HlDataFlow *pass = reader->pass;
    HlDatum *const *registers =
        g_hash_table_lookup(pass->before, GUINT_TO_POINTER(sample->instruction + 1));
    if (!registers)
        return false;
    hl_valuation_solve(&reader->now, sample, registers, UINT64_MAX);
    uint64_t untouched = 0;
    for (unsigned reg = HL_STACK_POINTER; reg < HL_VECTOR_0; reg++) {
        const HlDatum *entry = &pass->values.entries[reg];
        untouched |= (uint64_t)(registers[reg] == entry && pass->end->registers[reg] == entry)
                     << reg;
    }
    HL_EACH_IN (WayIn, way, reader->ways_in)
        hl_valuation_solve(&way->values, sample, way->pass->end->registers, untouched);
    *progress = (HlLoopProgress){passes_done(reader), passes_left(reader)};
    return true;
}
