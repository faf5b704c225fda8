/* A table's address is the same on every path to its jump. So one walk, which reaches each
 * instruction by a single path, finds it however far it was hoisted. */

#include "correlate/machine/flow.h"
#include "correlate/machine/graph.h"

enum {
    MAX_SCHEDULED = 8 /* instructions between a comparison and its branch */
};

typedef struct {
    enum {
        UNKNOWN,
        CONSTANT,
        INDEX,    /* below `count` */
        OFFSET,   /* an entry of a table of offsets */
        RELATIVE, /* such an entry, scaled and added to `origin` */
        ABSOLUTE, /* an entry of a table of addresses */
    } kind;
    uint32_t count; /* of the table's entries; 0 if not known */
    uint64_t address;
    uint64_t origin;
    uint8_t size, scale; /* of an entry */
    bool is_signed;
} Value;

typedef struct {
    uint32_t at;
    int64_t frame; /* bytes of stack in use; a tail call has none */
    Value registers[HL_VECTOR_0];
} Path;

typedef struct {
    HlCode *code;
    GHashTable *targets;   /* the result */
    GHashTable *spills;    /* by offset in the frame, a Value */
    GHashTable *addresses; /* that the code refers to; a table ends where another begins */
    GArray *pending;       /* Path */
    GArray *strays;        /* the starts of code that no known edge reaches */
    Path stray_path;       /* at a jump to them */
    bool has_frame;
    bool *reached, *is_target;
} Walk;

static Value value_in(const Path *path, HlRegister reg)
{
    return reg < HL_VECTOR_0 ? path->registers[reg] : (Value){0};
}

static void set(Path *path, const HlOperand *operand, Value value)
{
    if (operand->kind == HL_OPERAND_REGISTER && operand->reg && operand->reg < HL_VECTOR_0)
        path->registers[operand->reg] = value;
}

static bool is_spill(const HlOperand *operand)
{
    return operand->kind == HL_OPERAND_MEMORY && !operand->index &&
           (operand->reg == HL_STACK_POINTER || operand->reg == HL_FRAME_POINTER);
}

static Value load(const Walk *walk, const Path *path, const HlOperand *operand)
{
    uint64_t address = (uint64_t)operand->number;
    Value base = value_in(path, operand->reg), index = value_in(path, operand->index);
    if (is_spill(operand))
        return *((Value *)g_hash_table_lookup(walk->spills, GSIZE_TO_POINTER(address))
                     ?: &(Value){0});
    if (!operand->index || (operand->reg && base.kind != CONSTANT) || operand->bits < 8 ||
        operand->bits > 64)
        return (Value){0};
    return (Value){operand->bits == 64 ? ABSOLUTE : OFFSET,
                   index.kind == INDEX ? index.count : 0,
                   address + base.address,
                   .size = (uint8_t)(operand->bits / 8),
                   .scale = 1,
                   .is_signed = operand->is_signed || operand->bits == 32};
}

/* Any entry that is added to the address of a table is taken to be that table's. */
static Value sum(Value a, Value b)
{
    if (a.kind == OFFSET || b.kind == OFFSET) {
        Value entry = a.kind == OFFSET ? a : b;
        const Value other = a.kind == OFFSET ? b : a;
        entry.kind = RELATIVE;
        entry.origin = other.kind == CONSTANT ? other.address : entry.address;
        return entry;
    }
    const uint64_t table = b.kind == CONSTANT ? b.address : a.address;
    if (a.kind == CONSTANT || b.kind == CONSTANT)
        return (Value){RELATIVE, 0, table, table, 4, 1, true};
    return (Value){0};
}

static Value address_value(const Path *path, const HlOperand *operand)
{
    Value index = value_in(path, operand->index);
    index.scale = operand->scale;
    index.is_signed |= operand->is_signed;
    return operand->reg || index.kind != OFFSET ? sum(value_in(path, operand->reg), index) : index;
}

static Value value_of(const Walk *walk, const Path *path, const HlOperand *operand)
{
    if (operand->kind == HL_OPERAND_MEMORY)
        return load(walk, path, operand);
    if (operand->kind == HL_OPERAND_REGISTER || operand->kind == HL_OPERAND_CONDITION)
        return value_in(path, operand->reg);
    if (operand->reg || operand->index)
        return address_value(path, operand);
    return (Value){CONSTANT, .address = (uint64_t)operand->number};
}

static bool has_constant(const HlOperation *operation)
{
    return operation->input_count == 2 && operation->inputs[1].kind == HL_OPERAND_CONSTANT;
}

static Value result_of(const Walk *walk, const Path *path, const HlOperation *operation)
{
    const HlOperand *in = operation->inputs;
    if (operation->op == HL_OP_COPY && operation->lanes != HL_LANES_NONE)
        return value_of(walk, path, in);
    if (operation->op == HL_OP_ADD && !has_constant(operation))
        return sum(value_of(walk, path, &in[0]), value_of(walk, path, &in[1]));
    /* An address may be made in two steps: its page, and its place there. */
    if (operation->op == HL_OP_ADD && value_of(walk, path, in).kind == CONSTANT)
        return (Value){CONSTANT,
                       .address = value_of(walk, path, in).address + (uint64_t)in[1].number};
    if (operation->op == HL_OP_AND && has_constant(operation))
        return (Value){INDEX, .count = (uint32_t)in[1].number + 1};
    return (Value){0};
}

static void execute(Walk *walk, Path *path, const HlOperation *operation)
{
    Value result = result_of(walk, path, operation);
    if ((operation->op == HL_OP_ADD || operation->op == HL_OP_SUB) && has_constant(operation) &&
        hl_operand_is(operation->outputs, HL_STACK_POINTER))
        path->frame += operation->inputs[1].number * (operation->op == HL_OP_SUB ? 1 : -1);
    for (unsigned i = 0; i < operation->output_count; i++) {
        const HlOperand *output = &operation->outputs[i];
        set(path, output, operation->output_count == 1 ? result : (Value){0});
        if (is_spill(output) && result.kind == CONSTANT)
            g_hash_table_insert(walk->spills, GSIZE_TO_POINTER(output->number),
                                g_memdup2(&result, sizeof result));
    }
}

/* For the side of a branch where, of the two that were just compared, the first is not above the
 * second: an index and its last value. */
static void bound_index(const Walk *walk, Path *path, uint32_t branch)
{
    bool is_changed[HL_REGISTERS] = {0};
    for (uint32_t at = branch; at && branch - at < MAX_SCHEDULED && !walk->is_target[at]; at--) {
        HlOperations before;
        hl_code_operations(walk->code, at - 1, &before);
        const HlOperand *in = before.list->inputs;
        if (before.count == 1 && before.list->op == HL_OP_COMPARE && has_constant(before.list) &&
            !is_changed[in->reg])
            set(path, in,
                (Value){INDEX,
                        .count =
                            (in->bits == 8 ? (uint8_t)in[1].number : (uint32_t)in[1].number) + 1});
        for (const HlOperation *each = before.list; each < before.list + before.count; each++) {
            is_changed[HL_FLAGS] |= each->sets_flags;
            for (unsigned i = 0; i < each->output_count; i++)
                is_changed[each->outputs[i].reg] |= each->outputs[i].kind == HL_OPERAND_REGISTER;
        }
        if (is_changed[HL_FLAGS])
            return;
    }
}

/* Unlike a table's address, a bound may differ between the paths that meet at a label. */
static void forget_bounds(Path *path)
{
    for (int i = 0; i < HL_VECTOR_0; i++)
        if (path->registers[i].kind == INDEX)
            path->registers[i] = (Value){0};
}

static void follow(Walk *walk, const Path *path, uint32_t target)
{
    if (walk->reached[target])
        return;
    walk->reached[target] = true;
    Path next = *path;
    next.at = target;
    forget_bounds(&next);
    g_array_append_val(walk->pending, next);
}

/* An entry for a case that cannot happen may point just past the code. */
static bool ends_code(const HlCode *code, uint64_t address)
{
    uint32_t index;
    return !hl_code_find(code, address, &index) && hl_code_find(code, address - 1, &index);
}

static uint64_t target_at(const uint8_t *bytes, Value table)
{
    uint64_t entry = 0;
    for (unsigned i = 0; i < table.size; i++)
        entry |= (uint64_t)bytes[i] << 8 * i;
    const uint64_t sign =
        table.is_signed && table.size < 8 ? (UINT64_C(1) << 8 * table.size) / 2 : 0;
    return table.kind == ABSOLUTE ? entry : table.origin + ((entry ^ sign) - sign) * table.scale;
}

static GArray *read_table(const Walk *walk, Value table)
{
    GArray *targets = g_array_new(false, false, sizeof(uint32_t));
    size_t size, width = table.size;
    const uint8_t *bytes = hl_binary_bytes(walk->code->binary, table.address, &size);
    if (table.count)
        size = MIN(size, table.count * width);
    for (size_t at = 0; at + width <= size; at += width) {
        if (at && g_hash_table_contains(walk->addresses, GSIZE_TO_POINTER(table.address + at)))
            break;
        uint64_t target = target_at(bytes + at, table);
        uint32_t index;
        if (ends_code(walk->code, target))
            continue;
        if (!hl_code_find(walk->code, target, &index) ||
            hl_code_instruction(walk->code, index)->address != target)
            break;
        g_array_append_val(targets, index);
    }
    return targets;
}

static void resolve(Walk *walk, Path *path, const HlOperand *target)
{
    HlInstruction *jump = &g_array_index(walk->code->instructions, HlInstruction, path->at);
    Value table = value_of(walk, path, target);
    g_autoptr(GArray) targets =
        table.kind == RELATIVE || table.kind == ABSOLUTE ? read_table(walk, table) : NULL;
    if (targets && targets->len) {
        for (guint i = 0; i < targets->len; i++)
            follow(walk, path, g_array_index(targets, uint32_t, i));
        g_hash_table_insert(walk->targets, jump, g_steal_pointer(&targets));
    } else if (path->frame > 0 || !walk->has_frame) {
        walk->stray_path = *path;
        g_hash_table_insert(walk->targets, jump, g_array_ref(walk->strays));
    } else {
        jump->flow = HL_FLOW_TAIL_CALL;
    }
}

static void walk_path(Walk *walk, Path path)
{
    for (;;) {
        const HlInstruction *instruction = hl_code_instruction(walk->code, path.at);
        HlOperations operations;
        hl_code_operations(walk->code, path.at, &operations);
        const HlOperand *tested = operations.list->inputs;
        const int64_t relation = instruction->flow == HL_FLOW_BRANCH ? tested->number : 0;
        if (instruction->flow == HL_FLOW_TABLE)
            resolve(walk, &path, tested);
        /* The compiler may know that a callee leaves a register alone. */
        for (unsigned i = 0; i < operations.count && instruction->flow == HL_FLOW_NEXT; i++)
            execute(walk, &path, &operations.list[i]);
        if (instruction->properties & HL_RESTORES_FRAME_POINTER)
            path.frame = 0;
        uint32_t target;
        if (hl_flow_target(walk->code, instruction, &target) && !walk->reached[target]) {
            follow(walk, &path, target);
            if (relation == (HL_RELATION_UNSIGNED | HL_RELATION_LESS | HL_RELATION_EQUAL))
                bound_index(walk, &g_array_index(walk->pending, Path, walk->pending->len - 1),
                            path.at);
        }
        if (relation == (HL_RELATION_UNSIGNED | HL_RELATION_GREATER))
            bound_index(walk, &path, path.at);
        if (!hl_flow_falls_through(instruction->flow) ||
            ++path.at == walk->code->instructions->len || walk->reached[path.at])
            return;
        walk->reached[path.at] = true;
        if (walk->is_target[path.at])
            forget_bounds(&path);
    }
}

static void walk_from(Walk *walk, const Path *path, uint32_t start)
{
    follow(walk, path, start);
    while (walk->pending->len) {
        Path next = g_array_index(walk->pending, Path, walk->pending->len - 1);
        g_array_set_size(walk->pending, walk->pending->len - 1);
        walk_path(walk, next);
    }
}

static void walk_strays(Walk *walk, bool labelled)
{
    for (uint32_t i = 0; i < walk->code->instructions->len; i++) {
        const HlInstruction *instruction = hl_code_instruction(walk->code, i);
        if (walk->reached[i] || hl_is_padding(instruction))
            continue;
        bool starts_run = i == 0 || walk->reached[i - 1] || hl_is_padding(instruction - 1) ||
                          !hl_flow_falls_through(instruction[-1].flow);
        if (labelled || (starts_run && !walk->is_target[i])) {
            g_array_append_val(walk->strays, i);
            walk_from(walk, &walk->stray_path, i);
        }
    }
}

static void survey(Walk *walk)
{
    Path straight = {0};
    for (uint32_t i = 0, target; i < walk->code->instructions->len; i++) {
        const HlInstruction *instruction = hl_code_instruction(walk->code, i);
        if (hl_flow_target(walk->code, instruction, &target))
            walk->is_target[target] = true;
        HlOperations operations;
        hl_code_operations(walk->code, i, &operations);
        const HlOperation *first = operations.list;
        walk->has_frame |= operations.count && first->op == HL_OP_CALL;
        for (unsigned k = 0; operations.count && k < first->input_count; k++)
            if (first->inputs[k].kind >= HL_OPERAND_ADDRESS)
                g_hash_table_add(walk->addresses, GSIZE_TO_POINTER(first->inputs[k].number));
        if (!operations.count)
            continue;
        const Value made = result_of(walk, &straight, first);
        if (first->op == HL_OP_ADD && made.kind == CONSTANT)
            g_hash_table_add(walk->addresses, GSIZE_TO_POINTER(made.address));
        if (first->output_count)
            set(&straight, first->outputs, made);
    }
}

static gboolean leaves_function(void *jump, void *targets, G_GNUC_UNUSED void *unused)
{
    if (((GArray *)targets)->len == 0)
        ((HlInstruction *)jump)->flow = HL_FLOW_TAIL_CALL;
    return ((GArray *)targets)->len == 0;
}

GHashTable *hl_jumps_resolve(HlCode *code, uint32_t entry)
{
    GHashTable *targets = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    if (!code->has_indirect_jump)
        return targets;
    g_autoptr(GHashTable) spills = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) addresses = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(Path));
    g_autoptr(GArray) strays = g_array_new(false, false, sizeof(uint32_t));
    g_autofree bool *reached = g_new0(bool, code->instructions->len);
    g_autofree bool *is_target = g_new0(bool, code->instructions->len);
    Walk walk = {.code = code,
                 .targets = targets,
                 .spills = spills,
                 .addresses = addresses,
                 .pending = pending,
                 .strays = strays,
                 .reached = reached,
                 .is_target = is_target};
    survey(&walk);
    walk_from(&walk, &(Path){0}, entry);
    walk_strays(&walk, false);
    walk_strays(&walk, true);
    g_hash_table_foreach_remove(targets, leaves_function, NULL);
    return targets;
}
