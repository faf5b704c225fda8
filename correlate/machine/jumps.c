/* A table's address is the same on every path to its jump. So one walk, which reaches each
 * instruction by a single path, finds it however far it was hoisted. */
#include "correlate/machine/jumps.h"

#include <string.h>

#include "correlate/machine/flow.h"

enum {
    REGISTERS = 16
};

typedef struct {
    enum {
        UNKNOWN,
        CONSTANT,
        INDEX,    /* below `count` */
        OFFSET,   /* an entry of a table of 32-bit offsets */
        RELATIVE, /* such an entry, added to the table's address */
        ABSOLUTE, /* an entry of a table of addresses */
    } kind;
    uint32_t count; /* of the table's entries; 0 if not known */
    uint64_t address;
} Value;

typedef struct {
    uint32_t at;
    int64_t frame; /* bytes of stack in use; a tail call has none */
    Value registers[REGISTERS];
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

typedef struct {
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    uint64_t next;
} Step;

static bool read_step(const HlCode *code, uint32_t index, Step *step)
{
    const HlInstruction *instruction = hl_code_instruction(code, index);
    step->next = instruction->address + instruction->length;
    return hl_code_operands(code, index, &step->decoded, step->operands);
}

/* NULL unless it is a general register. */
static Value *register_of(Path *path, ZydisRegister name)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    bool is_general = whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15;
    return is_general ? &path->registers[whole - ZYDIS_REGISTER_RAX] : NULL;
}

static Value value_in(Path *path, ZydisRegister name)
{
    return *(register_of(path, name) ?: &(Value){0});
}

static bool is_spill(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && !operand->mem.index &&
           (operand->mem.base == ZYDIS_REGISTER_RSP || operand->mem.base == ZYDIS_REGISTER_RBP);
}

static Value load(const Walk *walk, Path *path, const ZydisDecodedOperand *operand)
{
    uint64_t address = (uint64_t)operand->mem.disp.value;
    Value base = value_in(path, operand->mem.base), index = value_in(path, operand->mem.index);
    if (is_spill(operand))
        return *((Value *)g_hash_table_lookup(walk->spills, GSIZE_TO_POINTER(address))
                     ?: &(Value){0});
    if (!operand->mem.index || (operand->mem.base && base.kind != CONSTANT))
        return (Value){0};
    return (Value){operand->size == 64 ? ABSOLUTE : OFFSET, index.kind == INDEX ? index.count : 0,
                   address + base.address};
}

static Value value_of(const Walk *walk, Path *path, const ZydisDecodedOperand *operand)
{
    switch (operand->type) {
    case ZYDIS_OPERAND_TYPE_REGISTER:
        return value_in(path, operand->reg.value);
    case ZYDIS_OPERAND_TYPE_MEMORY:
        return load(walk, path, operand);
    default:
        return (Value){CONSTANT, 0, operand->imm.value.u};
    }
}

/* Any entry that is added to the address of a table is taken to be that table's. */
static Value sum(Value a, Value b)
{
    if (a.kind == OFFSET)
        return (Value){RELATIVE, a.count, a.address};
    if (b.kind == OFFSET)
        return (Value){RELATIVE, b.count, b.address};
    if (a.kind == CONSTANT || b.kind == CONSTANT)
        return (Value){RELATIVE, 0, b.kind == CONSTANT ? b.address : a.address};
    return (Value){0};
}

static Value result_of(const Walk *walk, Path *path, const Step *step)
{
    const ZydisDecodedOperand *to = &step->operands[0], *from = &step->operands[1];
    switch (step->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
        return value_of(walk, path, from);
    case ZYDIS_MNEMONIC_ADD:
        if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            return (Value){0};
        return sum(value_of(walk, path, to), value_of(walk, path, from));
    case ZYDIS_MNEMONIC_AND:
        if (from->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
            return (Value){0};
        return (Value){INDEX, (uint32_t)from->imm.value.u + 1, 0};
    case ZYDIS_MNEMONIC_LEA:
        if (from->mem.base == ZYDIS_REGISTER_RIP)
            return (Value){CONSTANT, 0, step->next + (uint64_t)from->mem.disp.value};
        return sum(value_in(path, from->mem.base), value_in(path, from->mem.index));
    default:
        return (Value){0};
    }
}

static void track_frame(Path *path, const Step *step)
{
    const ZydisDecodedOperand *to = &step->operands[0], *from = &step->operands[1];
    ZydisRegister name = to->type == ZYDIS_OPERAND_TYPE_REGISTER ? to->reg.value : 0;
    ZydisMnemonic mnemonic = step->decoded.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_PUSH)
        path->frame += 8;
    else if (mnemonic == ZYDIS_MNEMONIC_LEAVE)
        path->frame = 0;
    else if (mnemonic == ZYDIS_MNEMONIC_POP)
        path->frame = name == ZYDIS_REGISTER_RBP ? 0 : path->frame - 8;
    else if (name == ZYDIS_REGISTER_RSP && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        path->frame += mnemonic == ZYDIS_MNEMONIC_SUB   ? from->imm.value.s
                       : mnemonic == ZYDIS_MNEMONIC_ADD ? -from->imm.value.s
                                                        : 0;
}

static void execute(Walk *walk, Path *path, const Step *step)
{
    Value result = result_of(walk, path, step);
    track_frame(path, step);
    for (unsigned i = 0; i < step->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &step->operands[i];
        if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && register_of(path, operand->reg.value))
            *register_of(path, operand->reg.value) = i == 0 ? result : (Value){0};
        else if (is_spill(operand) && result.kind == CONSTANT)
            g_hash_table_insert(walk->spills, GSIZE_TO_POINTER(operand->mem.disp.value),
                                g_memdup2(&result, sizeof result));
    }
}

/* After `cmp $N, index`, on the side of `ja` or `jbe` where the index is in range. */
static void bound_index(const Walk *walk, Path *path, uint32_t branch)
{
    Step step;
    if (branch == 0 || !read_step(walk->code, branch - 1, &step) ||
        step.decoded.mnemonic != ZYDIS_MNEMONIC_CMP ||
        step.operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER ||
        step.operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return;
    uint64_t last = step.operands[1].imm.value.u;
    *register_of(path, step.operands[0].reg.value) =
        (Value){INDEX, (step.operands[0].size == 8 ? (uint8_t)last : (uint32_t)last) + 1, 0};
}

/* Unlike a table's address, a bound may differ between the paths that meet at a label. */
static void forget_bounds(Path *path)
{
    for (int i = 0; i < REGISTERS; i++)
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

static uint64_t read_entry(Value table, const uint8_t *bytes)
{
    uint64_t address;
    int32_t offset;
    if (table.kind == ABSOLUTE)
        return GUINT64_FROM_LE(*(uint64_t *)memcpy(&address, bytes, sizeof address));
    memcpy(&offset, bytes, sizeof offset);
    return table.address + (uint64_t)GINT32_FROM_LE(offset);
}

/* An entry for a case that cannot happen may point just past the code. */
static bool ends_code(const HlCode *code, uint64_t address)
{
    uint32_t index;
    return !hl_code_find(code, address, &index) && hl_code_find(code, address - 1, &index);
}

static GArray *read_table(const Walk *walk, Value table)
{
    GArray *targets = g_array_new(false, false, sizeof(uint32_t));
    size_t size, width = table.kind == ABSOLUTE ? 8 : 4;
    const uint8_t *bytes = hl_binary_bytes(walk->code->binary, table.address, &size);
    if (table.count)
        size = MIN(size, table.count * width);
    for (size_t at = 0; at + width <= size; at += width) {
        if (at && g_hash_table_contains(walk->addresses, GSIZE_TO_POINTER(table.address + at)))
            break;
        uint64_t target = read_entry(table, bytes + at);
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

static void resolve(Walk *walk, Path *path, const Step *step)
{
    HlInstruction *jump = &g_array_index(walk->code->instructions, HlInstruction, path->at);
    Value table = value_of(walk, path, &step->operands[0]);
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
    for (Step step; read_step(walk->code, path.at, &step);) {
        const HlInstruction *instruction = hl_code_instruction(walk->code, path.at);
        uint32_t target;
        if (instruction->flow == HL_FLOW_TABLE)
            resolve(walk, &path, &step);
        execute(walk, &path, &step);
        if (hl_flow_target(walk->code, instruction, &target) && !walk->reached[target]) {
            follow(walk, &path, target);
            if (instruction->mnemonic == ZYDIS_MNEMONIC_JBE)
                bound_index(walk, &g_array_index(walk->pending, Path, walk->pending->len - 1),
                            path.at);
        }
        if (instruction->mnemonic == ZYDIS_MNEMONIC_JNBE)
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
    for (uint32_t i = 0, target; i < walk->code->instructions->len; i++) {
        const HlInstruction *instruction = hl_code_instruction(walk->code, i);
        if (hl_flow_target(walk->code, instruction, &target))
            walk->is_target[target] = true;
        walk->has_frame |= instruction->mnemonic == ZYDIS_MNEMONIC_CALL;
        Step step;
        if (!read_step(walk->code, i, &step) || step.decoded.raw.disp.size != 32)
            continue;
        uint64_t base = step.decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE ? step.next : 0;
        g_hash_table_add(walk->addresses,
                         GSIZE_TO_POINTER(base + (uint64_t)step.decoded.raw.disp.value));
    }
}

static gboolean leaves_function(void *jump, void *targets, G_GNUC_UNUSED void *unused)
{
    if (((GArray *)targets)->len == 0)
        ((HlInstruction *)jump)->flow = HL_FLOW_TAIL_CALL;
    return ((GArray *)targets)->len == 0;
}

static bool has_indirect_jump(const HlCode *code)
{
    for (uint32_t i = 0; i < code->instructions->len; i++)
        if (hl_code_instruction(code, i)->flow == HL_FLOW_TABLE)
            return true;
    return false;
}

GHashTable *hl_jumps_resolve(HlCode *code, uint32_t entry)
{
    GHashTable *targets = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    if (!has_indirect_jump(code))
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
