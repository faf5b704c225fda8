#include "correlate/machine/lanes.h"

enum {
    CALL_WORK = 4 /* the instructions that a call counts for */
};

static bool has_input(const HlLaneStep *step, HlShapeKind kind)
{
    for (unsigned i = 0; i < step->count; i++)
        if (step->inputs[i].kind == kind)
            return true;
    return false;
}

static bool has_scalar_input(const HlLaneStep *step)
{
    return has_input(step, HL_SHAPE_SINGLE) || has_input(step, HL_SHAPE_TOTAL);
}

static uint32_t input_bits(const HlLaneStep *step)
{
    uint32_t bits = 0;
    for (unsigned i = 0; i < step->count; i++)
        bits = MAX(bits, step->inputs[i].bits);
    return bits;
}

static HlShape last_input(const HlLaneStep *step)
{
    return step->count ? step->inputs[step->count - 1] : (HlShape){0};
}

static bool has_one_source(const HlLaneStep *step)
{
    for (unsigned i = 1; i < step->count; i++)
        if (step->sources[0]->kind != HL_OPERAND_REGISTER ||
            !hl_operand_is(step->sources[i], step->sources[0]->reg))
            return false;
    return true;
}

/* The bits that the last input has, of one element at most. */
static uint32_t last_input_bits(const HlLaneStep *step)
{
    return MIN(step->sources[step->count - 1]->bits, 64);
}

static bool is_vector(const HlOperand *operand)
{
    return operand->kind == HL_OPERAND_REGISTER && hl_is_vector_register(operand->reg);
}

static void count_width(HlLaneCounts *counts, uint32_t bits)
{
    bits = CLAMP(bits, 64, 512);
    counts->bits_at_width[g_bit_storage(bits / 64) - 1] += bits;
}

static HlShape count_packed(HlLaneCounts *counts, uint32_t bits, uint32_t element)
{
    counts->packed++;
    counts->elements += MAX(2, bits / MAX(element, 8));
    count_width(counts, bits);
    return (HlShape){HL_SHAPE_PACKED, bits, 0};
}

static HlShape count_scalar(HlLaneCounts *counts, uint32_t bits)
{
    counts->scalar++;
    return (HlShape){HL_SHAPE_SINGLE, bits, 0};
}

/* Only a register of 128 bits is ever used in part. */
static uint32_t bits_in_use(const HlLaneStep *step, uint32_t bits)
{
    const HlOperation *operation = step->operation;
    return bits && operation->vector_bits == 128 && !operation->fills_vector
               ? MIN(bits, 128)
               : operation->vector_bits;
}

/* Scalar code borrows instructions from the narrowest vectors only. */
static bool may_be_scalar(const HlLaneStep *step)
{
    return step->operation->vector_bits <= 128 && !step->operation->is_scalable;
}

static bool works_on_one(const HlLaneStep *step)
{
    uint32_t bits = input_bits(step);
    return bits && bits <= step->operation->element_bits && !has_input(step, HL_SHAPE_PACKED);
}

static HlShape run_packed(HlLaneCounts *counts, const HlLaneStep *step)
{
    if (works_on_one(step) && may_be_scalar(step))
        return count_scalar(counts, input_bits(step));
    HlShape result =
        count_packed(counts, bits_in_use(step, input_bits(step)), step->operation->element_bits);
    if (has_one_source(step) && step->operation->lanes == HL_LANES_NARROW)
        result.bits /= 2;
    return result;
}

static HlShape run_convert(HlLaneCounts *counts, const HlLaneStep *step)
{
    uint32_t from = step->operation->element_bits, to = step->operation->result_element_bits;
    if (works_on_one(step))
        return count_scalar(counts, to);
    if (step->operation->vector_bits == 128 && !input_bits(step) &&
        !has_input(step, HL_SHAPE_PACKED))
        return (HlShape){0};
    uint32_t read = step->sources[0]->bits, bits = MIN(input_bits(step) ?: read, read);
    uint32_t made = is_vector(step->operation->outputs) ? bits / MAX(from, 8) * to : bits;
    count_packed(counts, bits_in_use(step, MAX(bits, made)), MAX(from, to));
    return (HlShape){HL_SHAPE_PACKED, MIN(made, step->operation->vector_bits), 0};
}

static HlShape run_bitwise(HlLaneCounts *counts, const HlLaneStep *step)
{
    uint32_t bits = input_bits(step);
    if (may_be_scalar(step) && (has_scalar_input(step) || works_on_one(step)))
        return count_scalar(counts, MIN(bits, 64));
    if (may_be_scalar(step) && !bits && !has_input(step, HL_SHAPE_PACKED))
        return (HlShape){0};
    return count_packed(counts, bits_in_use(step, bits), 32);
}

static bool is_lane(HlShape value, uint32_t element)
{
    return value.kind == HL_SHAPE_PACKED || (value.kind == HL_SHAPE_LOADED && value.bits > element);
}

/* Lanes that are added to each other finish a vector's sum. Added to a scalar, they keep order. */
static HlShape run_sum(HlLaneCounts *counts, const HlLaneStep *step)
{
    uint32_t element = step->operation->element_bits;
    HlShape a = step->inputs[0], b = step->inputs[1];
    if (!is_lane(a, element) && !is_lane(b, element))
        return count_scalar(counts, element);
    HlShape other = is_lane(a, element) ? b : a;
    if (is_lane(other, element) || other.kind == HL_SHAPE_TOTAL)
        return (HlShape){HL_SHAPE_TOTAL, element, 0};
    counts->scalar++;
    counts->in_order = MAX(counts->in_order, other.steps + 1);
    count_width(counts, is_lane(a, element) ? a.bits ?: 128 : b.bits ?: 128);
    return (HlShape){HL_SHAPE_SINGLE, element, other.steps + 1};
}

static HlShape run_in_order(HlLaneCounts *counts, const HlLaneStep *step)
{
    const uint32_t bits = step->operation->vector_bits, element = step->operation->element_bits;
    const uint32_t steps = step->inputs[0].steps + bits / element;
    counts->scalar += bits / element;
    counts->in_order = MAX(counts->in_order, steps);
    count_width(counts, bits);
    return (HlShape){HL_SHAPE_SINGLE, element, steps};
}

static HlShape run_reduce(HlLaneCounts *counts, const HlLaneStep *step)
{
    const uint32_t bits = step->operation->result_element_bits;
    return has_input(step, HL_SHAPE_SINGLE) ? count_scalar(counts, bits)
                                            : (HlShape){HL_SHAPE_TOTAL, bits, 0};
}

static HlShape run_scalar(HlLaneCounts *counts, const HlLaneStep *step)
{
    const HlOp op = step->operation->op;
    if (step->count == 2 && (op == HL_OP_FP_ADD || op == HL_OP_FP_SUB || op == HL_OP_FP_MUL))
        return run_sum(counts, step);
    return count_scalar(counts, MIN(step->operation->result_element_bits, 64));
}

static void count_store(HlLaneCounts *counts, uint32_t bits)
{
    counts->stores++;
    count_width(counts, bits);
}

static void count_lane_store(HlLaneCounts *counts, HlShape vector)
{
    counts->lane_moves++;
    count_store(counts, vector.bits ?: 128);
}

static HlShape run_move(HlLaneCounts *counts, const HlLaneStep *step)
{
    if (step->stores)
        count_store(counts, step->operation->vector_bits);
    if (step->operation->predicate && step->stores)
        count_packed(counts, step->operation->vector_bits, step->operation->result_element_bits);
    return last_input(step);
}

static HlShape run_shuffle(const HlLaneStep *step)
{
    uint32_t bits = input_bits(step);
    if (has_one_source(step) && bits <= MAX(step->operation->element_bits, 32) && bits)
        return (HlShape){HL_SHAPE_PACKED, 0, 0};
    if (bits > step->operation->vector_bits ||
        (bits == 64 && step->operation->vector_bits == 128 && has_one_source(step)))
        return (HlShape){HL_SHAPE_PACKED, bits, 0};
    return (HlShape){HL_SHAPE_PACKED, bits ? step->operation->vector_bits : 0, 0};
}

static bool is_element(HlShape value)
{
    return value.kind == HL_SHAPE_SINGLE || (value.kind == HL_SHAPE_LOADED && value.bits <= 64);
}

static HlShape run_interleave(HlLaneCounts *counts, const HlLaneStep *step)
{
    if (step->count < 2 || (has_one_source(step) && works_on_one(step)))
        return run_shuffle(step);
    if (is_element(step->inputs[0]) && is_element(step->inputs[1]) && works_on_one(step))
        counts->lane_moves += 2;
    return (HlShape){HL_SHAPE_PACKED, MIN(2 * input_bits(step), step->operation->vector_bits), 0};
}

static HlShape run_move_lane(HlLaneCounts *counts, const HlLaneStep *step)
{
    if (!is_vector(step->operation->outputs)) {
        if (step->stores) {
            count_lane_store(counts, last_input(step));
            counts->lane_moves++;
        }
        return (HlShape){HL_SHAPE_PACKED, last_input(step).bits, 0};
    }
    counts->lane_moves += is_element(last_input(step)) ? 2 : 0;
    uint32_t added = last_input_bits(step);
    bool is_half = step->count > 1 && step->inputs[0].bits && step->inputs[0].bits + added <= 64;
    return (HlShape){HL_SHAPE_PACKED, is_half ? step->inputs[0].bits + added : 128, 0};
}

static void store_low(HlLaneCounts *counts, HlShape value, uint32_t bits, bool is_float)
{
    if (!is_lane(value, bits))
        counts->scalar++;
    else if (value.bits != bits && (is_float || bits < 64))
        count_lane_store(counts, value);
    else
        count_store(counts, bits);
}

static HlShape run_move_low(HlLaneCounts *counts, const HlLaneStep *step, bool is_float)
{
    HlShape value = last_input(step);
    uint32_t bits = last_input_bits(step);
    if (is_lane(step->upper_lanes, 64)) {
        counts->lane_moves += is_element(value) ? 2 : 0;
        return (HlShape){HL_SHAPE_PACKED, 128, 0};
    }
    if (step->stores)
        store_low(counts, value, step->operation->outputs->bits, is_float);
    if (!is_vector(step->operation->outputs))
        return (HlShape){value.kind, value.bits, 0};
    if (is_float && is_vector(step->sources[step->count - 1]))
        return value;
    if (value.kind == HL_SHAPE_PACKED)
        return (HlShape){HL_SHAPE_PACKED, bits, 0};
    if (value.kind == HL_SHAPE_UNKNOWN && !is_float &&
        step->sources[step->count - 1]->kind == HL_OPERAND_MEMORY)
        return value;
    return (HlShape){is_float || value.kind == HL_SHAPE_SINGLE ? HL_SHAPE_SINGLE : HL_SHAPE_LOADED,
                     bits, 0};
}

static HlShape run_vector(HlLaneCounts *counts, const HlLaneStep *step)
{
    const HlLaneUse lanes = step->operation->lanes;
    if (step->count == 0)
        return (HlShape){0};
    switch (lanes) {
    case HL_LANES_CONVERT:
        return run_convert(counts, step);
    case HL_LANES_BITWISE:
        return run_bitwise(counts, step);
    case HL_LANES_SCALAR:
        return run_scalar(counts, step);
    case HL_LANES_REDUCE:
        return run_reduce(counts, step);
    case HL_LANES_IN_ORDER:
        return run_in_order(counts, step);
    case HL_LANES_MOVE:
        return run_move(counts, step);
    case HL_LANES_MOVE_FLOAT:
    case HL_LANES_MOVE_LOW:
        return run_move_low(counts, step, lanes == HL_LANES_MOVE_FLOAT);
    case HL_LANES_MOVE_ONE:
        return run_move_lane(counts, step);
    case HL_LANES_GATHER:
        counts->lane_moves += 2;
        return count_packed(counts, step->operation->vector_bits, 32);
    case HL_LANES_MOVE_MASKED:
        return count_packed(counts, step->operation->vector_bits, 32);
    case HL_LANES_BROADCAST:
        return (HlShape){0};
    case HL_LANES_INTERLEAVE:
        return run_interleave(counts, step);
    case HL_LANES_SHUFFLE:
        if (step->stores)
            count_store(counts, step->operation->vector_bits);
        return run_shuffle(step);
    default:
        return run_packed(counts, step);
    }
}

static HlShape run_general(HlLaneCounts *counts, const HlLaneStep *step)
{
    const HlOperation *operation = step->operation;
    bool is_data = has_scalar_input(step) || has_input(step, HL_SHAPE_LOADED);
    HlShape result = {is_data                            ? HL_SHAPE_SINGLE
                      : has_input(step, HL_SHAPE_PACKED) ? HL_SHAPE_PACKED
                                                         : HL_SHAPE_UNKNOWN,
                      0, 0};
    for (unsigned i = 0; i < step->count; i++)
        result.steps = MAX(result.steps, step->inputs[i].steps);
    const bool only_tests =
        operation->op == HL_OP_COMPARE || (operation->op == HL_OP_AND && !operation->output_count);
    if (only_tests && operation->lanes == HL_LANES_INTEGER) {
        counts->tests += is_data;
    } else if (step->stores && result.kind == HL_SHAPE_PACKED) {
        count_lane_store(counts, last_input(step));
    } else if (step->stores || operation->lanes == HL_LANES_SCALAR ||
               (is_data && operation->lanes == HL_LANES_INTEGER)) {
        counts->scalar++;
        result.steps++;
    }
    return result;
}

HlShape hl_lanes_apply(HlLaneCounts *counts, const HlLaneStep *step)
{
    const uint32_t bits = step->operation->vector_bits;
    counts->scalable += step->operation->is_scalable;
    if (step->operation->op != HL_OP_CALL)
        return bits ? run_vector(counts, step) : run_general(counts, step);
    HlShape result;
    for (int i = 0; i < CALL_WORK; i++)
        result = bits ? count_packed(counts, bits, 32) : count_scalar(counts, 64);
    return result;
}
