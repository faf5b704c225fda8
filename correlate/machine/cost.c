#include "correlate/machine/cost.h"

#include <math.h>

#include "ccff/base/collections.h"

enum {
    PASSES = 6, /* the second half is measured */
    LOAD_LATENCY = 5,
    FORWARD_LATENCY = 4, /* from a store to a load of the same bytes */
    DIVIDE_LATENCY = 13,
    MASK_LATENCY = 3, /* from a vector to a mask register */
    FARTHEST = 3,     /* passes between a store and its load */
    MOST_ACCESSES = 256,
};

/* In each cycle. */
#define ISSUED 4.5
#define LOADS 2.5
#define STORES 1.5
#define VECTOR_OPERATIONS 3.0
#define DIVISIONS 0.2

/* When a value is ready, and whether the longest way to it has a division. */
typedef struct {
    double cycle;
    bool divides;
} Ready;

typedef struct {
    const HlDataFlow *pass;
    GHashTable *accesses; /* from an instruction's index + 1 to its HlMemoryUses */
    Ready registers[HL_REGISTERS];
    Ready *stored; /* for each pass and access */
    unsigned round;
} Schedule;

static Ready later(Ready a, Ready b)
{
    return b.cycle > a.cycle ? b : a;
}

static Ready after(Ready ready, double cycles)
{
    return (Ready){ready.cycle + cycles, ready.divides};
}

static bool uses_vectors(const HlOperation *operation)
{
    return operation->output_count && operation->outputs[0].kind == HL_OPERAND_REGISTER &&
           hl_is_vector_register(operation->outputs[0].reg);
}

static double latency_of(const HlOperation *operation, const HlInstruction *instruction)
{
    if (instruction->properties & HL_IS_SLOW)
        return DIVIDE_LATENCY;
    if (operation->output_count && operation->outputs[0].kind == HL_OPERAND_REGISTER &&
        operation->outputs[0].reg >= HL_PREDICATE_0 && operation->outputs[0].reg < HL_FP_STACK_0 &&
        operation->vector_bits && !operation->is_scalable)
        return MASK_LATENCY;
    switch (operation->op) {
    case HL_OP_COPY:
        return operation->predicate ? 1 : 0;
    case HL_OP_BRANCH:
        return 0;
    case HL_OP_FP_ADD:
    case HL_OP_FP_SUB:
        return operation->input_count > 2 ? 4 : 3;
    case HL_OP_FP_MUL:
    case HL_OP_MUL:
        return 3;
    case HL_OP_FP_MIN:
    case HL_OP_FP_MAX:
        return 2;
    case HL_OP_OTHER:
        return operation->lanes == HL_LANES_CONVERT || operation->lanes == HL_LANES_SCALAR ? 3 : 1;
    default:
        return 1;
    }
}

/* The offset, from a store's address in this pass, of where a load reads `passes` later. */
static bool distance_from(const HlMemoryUse *store, const HlMemoryUse *load, unsigned passes,
                          int64_t *distance)
{
    const HlDatum *address = load->address;
    *distance =
        hl_wrapping_sum(hl_wrapping_sum(load->offset, -1, store->offset), passes, address->step);
    return store->is_store && store->base == load->base &&
           (!passes || address->evolution == HL_EVOLUTION_INVARIANT ||
            (address->evolution == HL_EVOLUTION_AFFINE && address->step));
}

static Ready *stored_at(const Schedule *schedule, unsigned round, guint access)
{
    return &schedule->stored[round * schedule->pass->accesses->len + access];
}

static Ready loaded(const Schedule *schedule, uint32_t index, Ready address)
{
    Ready ready = after(address, LOAD_LATENCY);
    const GPtrArray *own = g_hash_table_lookup(schedule->accesses, GUINT_TO_POINTER(index + 1));
    if (!own || schedule->pass->accesses->len > MOST_ACCESSES)
        return ready;
    HL_EACH (const HlMemoryUse, store, schedule->pass->accesses)
        for (unsigned ago = 0; ago <= MIN(schedule->round, FARTHEST); ago++) {
            int64_t distance;
            const Ready then = *stored_at(schedule, schedule->round - ago, store_at);
            if (distance_from(store, own->pdata[0], ago, &distance) && !distance && then.cycle)
                ready = later(ready, after(then, FORWARD_LATENCY));
        }
    return ready;
}

static bool clears(const HlOperation *operation)
{
    return (operation->op == HL_OP_XOR || operation->op == HL_OP_SUB) &&
           operation->input_count == 2 && operation->inputs[0].kind == HL_OPERAND_REGISTER &&
           hl_operand_is(&operation->inputs[1], operation->inputs[0].reg);
}

static Ready inputs_ready(const Schedule *schedule, uint32_t index, const HlOperation *operation)
{
    Ready ready = schedule->registers[operation->predicate];
    for (unsigned i = 0; i < operation->input_count && !clears(operation); i++) {
        const HlOperand *input = &operation->inputs[i];
        const Ready own =
            input->kind == HL_OPERAND_CONDITION
                ? schedule->registers[HL_FLAGS]
                : later(schedule->registers[input->reg], schedule->registers[input->index]);
        ready = later(ready, input->kind == HL_OPERAND_MEMORY ? loaded(schedule, index, own) : own);
    }
    return ready;
}

static void run(Schedule *schedule, uint32_t index, const HlOperation *operation)
{
    const HlInstruction *instruction = hl_code_instruction(schedule->pass->code, index);
    Ready ready =
        after(inputs_ready(schedule, index, operation), latency_of(operation, instruction));
    ready.divides |= (instruction->properties & HL_IS_SLOW) != 0;
    if (operation->op == HL_OP_CALL)
        ready = (Ready){0};
    if (operation->sets_flags)
        schedule->registers[HL_FLAGS] = ready;
    const GPtrArray *own = g_hash_table_lookup(schedule->accesses, GUINT_TO_POINTER(index + 1));
    guint at;
    for (unsigned i = 0; i < operation->output_count; i++)
        if (operation->outputs[i].kind == HL_OPERAND_REGISTER && operation->outputs[i].reg)
            schedule->registers[operation->outputs[i].reg] = ready;
        else if (operation->outputs[i].kind == HL_OPERAND_MEMORY && own &&
                 g_ptr_array_find(schedule->pass->accesses, own->pdata[own->len - 1], &at))
            *stored_at(schedule, schedule->round, at) = after(ready, 1);
}

static Ready last_ready(const Schedule *schedule)
{
    Ready last = {0};
    for (unsigned reg = 0; reg < HL_REGISTERS; reg++)
        last = later(last, schedule->registers[reg]);
    for (guint i = 0; i < schedule->pass->accesses->len; i++)
        last = later(last, *stored_at(schedule, schedule->round, i));
    return last;
}

static bool blocks(const HlMemoryUse *store, const HlMemoryUse *load)
{
    int64_t distance;
    return !load->is_store &&
           distance_from(store, load, store->instruction >= load->instruction, &distance) &&
           distance < (int64_t)store->size && distance > -(int64_t)load->size &&
           (distance < 0 || distance + load->size > store->size);
}

static void find_blocked_loads(const HlDataFlow *pass, HlPassCost *cost)
{
    if (pass->accesses->len > MOST_ACCESSES)
        return;
    HL_EACH (const HlMemoryUse, load, pass->accesses)
        HL_EACH (const HlMemoryUse, store, pass->accesses)
            if (blocks(store, load) && cost->blocked_count < G_N_ELEMENTS(cost->blocked_loads)) {
                cost->blocked_loads[cost->blocked_count++] = load->instruction;
                break;
            }
}

typedef struct {
    uint32_t index;
    HlOperation operation;
} Scheduled;

static void count_work(const HlDataFlow *pass, const GArray *operations, HlPassCost *cost)
{
    double loads = 0, stores = 0, vectors = 0;
    HL_EACH_IN (const Scheduled, each, operations) {
        const HlOperation *operation = &each->operation;
        for (unsigned i = 0; i < operation->input_count; i++)
            loads += operation->inputs[i].kind == HL_OPERAND_MEMORY;
        stores += operation->output_count && operation->outputs[0].kind == HL_OPERAND_MEMORY;
        vectors += uses_vectors(operation) && operation->op != HL_OP_COPY;
        if (hl_code_instruction(pass->code, each->index)->properties & HL_IS_SLOW)
            cost->divider += 1 / DIVISIONS;
    }
    cost->issue = fmax(fmax(1, cost->instructions / ISSUED),
                       fmax(vectors / VECTOR_OPERATIONS, fmax(loads / LOADS, stores / STORES)));
}

HlPassCost hl_pass_cost(const HlDataFlow *pass, const GPtrArray *path)
{
    HlPassCost cost = {0};
    find_blocked_loads(pass, &cost);
    g_autoptr(GArray) operations = g_array_new(false, false, sizeof(Scheduled));
    HL_EACH (const HlBlock, block, path)
        for (uint32_t i = block->first; i < block->end; i++) {
            HlOperations own;
            hl_code_operations(pass->code, i, &own);
            cost.instructions += !hl_is_padding(hl_code_instruction(pass->code, i));
            for (unsigned k = 0; k < own.count; k++)
                g_array_append_vals(operations, &(Scheduled){i, own.list[k]}, 1);
        }
    count_work(pass, operations, &cost);

    g_autoptr(GHashTable) accesses = hl_multimap_new();
    g_autofree Ready *stored = g_new0(Ready, PASSES * pass->accesses->len + 1);
    HL_EACH (HlMemoryUse, access, pass->accesses)
        g_ptr_array_add(hl_multimap_at(accesses, GUINT_TO_POINTER(access->instruction + 1)),
                        access);
    Schedule schedule = {pass, accesses, .stored = stored};
    Ready half = {0}, end = {0};
    for (; schedule.round < PASSES; schedule.round++) {
        HL_EACH_IN (const Scheduled, each, operations)
            run(&schedule, each->index, &each->operation);
        end = last_ready(&schedule);
        half = schedule.round + 1 == PASSES / 2 ? end : half;
    }
    cost.chain = 2 * (end.cycle - half.cycle) / PASSES;
    cost.chain_divides = end.divides && cost.chain >= DIVIDE_LATENCY;
    return cost;
}
