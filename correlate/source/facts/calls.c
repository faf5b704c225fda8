/* What a call is: an accessor, a plain operation, mathematics, an intrinsic, or anything at all. */
#include "correlate/model/callee.h"
#include "correlate/source/facts/walk.h"

static const char SIZES[] = " size ssize length empty rows cols width height extent capacity ";
static const char STARTS[] = " data begin cbegin c_str ";
static const char INQUIRIES[] = " size lbound ubound len kind huge tiny epsilon present allocated "
                                "associated shape bit_size ";
static const char PLAIN[] = " abs fabs labs llabs copysign clamp real imag conj isnan signbit "
                            "sizeof ";
static const char FORTRAN_PLAIN[] =
    " abs dabs iabs sign dsign isign dim real dble float sngl int ifix idint cmplx dcmplx aimag "
    "dimag conjg dconjg not ishft shiftl shiftr shifta lshift rshift ibits btest ibset ibclr ichar "
    "iachar char achar logical mod modulo ";
static const char TRANSPARENT[] = " expect move forward assume_aligned ";
static const char ATOMIC_METHODS[] = " fetch_add fetch_sub fetch_or fetch_and fetch_xor "
                                     "compare_exchange_weak compare_exchange_strong ";
static const char *const ATOMIC_PREFIXES[] = {"atomic_", "__atomic_", "__sync_", "__c11_atomic_"};
static const char *const SIMD_PREFIXES[] = {"_mm_", "_mm256_", "_mm512_", "ia32_",
                                            "vld1", "vst1",    "svld1",   "svst1"};

typedef struct {
    const char *names, *operation;
} Operation;

static const Operation OPERATIONS[] = {
    {" min fmin fminf fminl MIN amin1 dmin1 min0 ", "min"},
    {" max fmax fmaxf fmaxl MAX amax1 dmax1 max0 ", "max"},
    {" iand ", "&"},
    {" ior ", "|"},
    {" ieor ", "^"},
    {NULL, NULL},
};

static const Operation ARRAY_REDUCTIONS[] = {
    {" sum dot_product norm2 count ", "+"},
    {" product ", "*"},
    {" minval ", "min"},
    {" maxval ", "max"},
    {NULL, NULL},
};

static const char *look_up(const Operation *table, const char *name)
{
    while (table->names && !hl_word_among(name, table->names))
        table++;
    return table->operation;
}

/* Without `std::`, `__builtin_` or template arguments. */
static const char *bare_name(const HlNode *call)
{
    const char *name = call->text ? call->text : "";
    static const char *const prefixes[] = {"::", "std::", "__builtin_"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]))
            name += strlen(prefixes[i]);
    return hl_intern_len(name, strcspn(name, "<"));
}

static bool has_prefix(const char *name, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (g_str_has_prefix(name, prefixes[i]))
            return true;
    return false;
}

/* Also with the f or l of its other precisions. */
static bool among_precisions(const char *name, const char *words)
{
    g_autofree char *stem = g_strndup(name, strlen(name) - (*name != 0));
    return hl_word_among(name, words) ||
           ((g_str_has_suffix(name, "f") || g_str_has_suffix(name, "l")) &&
            hl_word_among(stem, words));
}

static bool is_method(const HlNode *call)
{
    return hl_child(call, 0)->kind != HL_NODE_EMPTY;
}

bool hl_call_is_element(const HlNode *node)
{
    return node->kind == HL_NODE_CALL && node->count == 2 && hl_child(node, 0)->type.is_container &&
           hl_node_says(node, "at");
}

bool hl_call_is_start(const HlNode *node)
{
    return node->kind == HL_NODE_CALL && node->count == 1 && is_method(node) &&
           !hl_child(node, 0)->type.is_linked && hl_word_among(node->text, STARTS);
}

/* A container keeps its size as pointers, which is what a store would have to change. */
static HlValue *accessor(HlWalk *walk, const HlNode *call, const HlNode *object, const char *name)
{
    HlValues *values = walk->values;
    HlValue *place = hl_walk_place(walk, object);
    if (object->type.is_container)
        hl_walk_record(walk, (HlAccess){.node = call, .place = place, .type = object->type});
    else if (!object->type.is_linked)
        hl_walk_doubt(walk);
    HlValue *held = g_hash_table_lookup(walk->path.held, place);
    place = held ? held : place;
    if (hl_word_among(name, STARTS))
        return place;
    if (hl_word_among(name, " end cend "))
        return hl_value_add(values, place, 1, hl_value_operation(values, "size", place, NULL));
    return hl_value_operation(values, name, place, NULL);
}

static HlValue *arguments(HlWalk *walk, const HlNode *call, const char *operation)
{
    HlValue *all = NULL;
    for (uint32_t i = !is_method(call); i < call->count; i++) {
        HlValue *value = hl_walk_value(walk, call->children[i]);
        all = all ? hl_value_operation(walk->values, operation, all, value) : value;
    }
    return all ? all : hl_value_number(walk->values, 0);
}

/* What the callee can assign to becomes unknown. */
static void forget_arguments(HlWalk *walk, const HlNode *call)
{
    for (uint32_t i = 0; i < call->count; i++) {
        const HlNode *argument = call->children[i];
        const HlNode *name = argument->kind == HL_NODE_ADDRESS ? hl_child(argument, 0) : argument;
        if (name->kind != HL_NODE_NAME || walk->before_loop)
            continue;
        const bool by_reference = hl_walk_is_fortran(walk) && hl_type_is_float(name->type) &&
                                  g_hash_table_contains(walk->assigned, name->variable);
        const bool resizes = i == 0 && name->type.is_container;
        if (name != argument || by_reference || resizes)
            hl_walk_store(walk, name, hl_walk_place(walk, name), hl_value_unknown(walk->values));
    }
}

static HlValue *other_call(HlWalk *walk, const HlNode *call, const char *name)
{
    HlSourceFact fact = {.kind = HL_SOURCE_FACT_CALL, .name = call->text};
    if (!*name)
        fact.name = hl_walk_spell(walk, hl_child(call, 0));
    if (has_prefix(name, SIMD_PREFIXES, G_N_ELEMENTS(SIMD_PREFIXES)))
        fact.kind = HL_SOURCE_FACT_INTRINSIC;
    else if (has_prefix(name, ATOMIC_PREFIXES, G_N_ELEMENTS(ATOMIC_PREFIXES)) ||
             hl_word_among(name, ATOMIC_METHODS) || hl_child(call, 0)->type.is_atomic)
        fact.kind = HL_SOURCE_FACT_ATOMIC;
    hl_walk_note(walk, call, fact);
    hl_walk_doubt(walk);
    walk->has_effects = true;
    HlValue *all = arguments(walk, call, ",");
    g_ptr_array_add(walk->used, all);
    forget_arguments(walk, call);
    return hl_value_unary(walk->values, HL_VALUE_CALL, all);
}

static HlValue *pure_call(HlWalk *walk, const HlNode *call, const char *name, bool is_math)
{
    HlValue *all = arguments(walk, call, ",");
    const bool varies = hl_value_varies(walk->values, all);
    const HlType type = hl_child(call, 2)->type;
    const bool is_remainder = hl_word_among(name, " mod modulo ");
    if (varies && (is_math || (is_remainder && type.base == HL_BASE_FLOAT)))
        hl_walk_note(walk, call,
                     (HlSourceFact){.kind = HL_SOURCE_FACT_MATH_CALL, .name = call->text});
    if (varies && is_remainder && type.base == HL_BASE_INTEGER && !hl_value_is_number(all->right))
        hl_walk_note(walk, call,
                     (HlSourceFact){.kind = HL_SOURCE_FACT_NO_VECTOR_FORM,
                                    .name = hl_operator_name(HL_OPERATOR_INTEGER_DIVISION),
                                    .operation = HL_OPERATOR_INTEGER_DIVISION});
    return hl_value_operation(walk->values, name, all, NULL);
}

static HlValue *array_reduction(HlWalk *walk, const HlNode *call, const char *name)
{
    const HlBaseType base =
        strcmp(name, "count") == 0 ? HL_BASE_INTEGER : hl_child(call, 1)->type.base;
    hl_walk_note(walk, call,
                 (HlSourceFact){.kind = HL_SOURCE_FACT_REDUCTION,
                                .name = hl_walk_spell(walk, call),
                                .other = look_up(ARRAY_REDUCTIONS, name),
                                .is_float = base == HL_BASE_FLOAT || base == HL_BASE_COMPLEX,
                                .is_integer = base == HL_BASE_INTEGER,
                                .in_memory = true});
    return pure_call(walk, call, name, false);
}

static HlValue *fortran_call(HlWalk *walk, const HlNode *call, const char *name)
{
    if (hl_word_among(name, INQUIRIES))
        return hl_value_operation(walk->values, hl_walk_spell(walk, call), NULL, NULL);
    if (look_up(ARRAY_REDUCTIONS, name) && walk->loop->kind == HL_SOURCE_ARRAY)
        return array_reduction(walk, call, name);
    const bool is_math = hl_callee(name).is_math || hl_callee(name).is_fortran_math;
    if (is_math || hl_word_among(name, FORTRAN_PLAIN))
        return pure_call(walk, call, name, is_math);
    return other_call(walk, call, name);
}

static HlValue *swap(HlWalk *walk, const HlNode *a, const HlNode *b)
{
    HlValue *first = hl_walk_place(walk, a), *second = hl_walk_place(walk, b);
    HlValue *old = hl_walk_load(walk, a, first);
    hl_walk_store(walk, a, first, hl_walk_load(walk, b, second));
    hl_walk_store(walk, b, second, old);
    return old;
}

static HlValue *multiply_add(HlWalk *walk, const HlNode *call)
{
    HlValue *a = hl_walk_value(walk, hl_child(call, 1)),
            *b = hl_walk_value(walk, hl_child(call, 2));
    hl_walk_note(walk, call, (HlSourceFact){.kind = HL_SOURCE_FACT_MATH_CALL, .name = call->text});
    return hl_value_add(walk->values, hl_walk_value(walk, hl_child(call, 3)), 1,
                        hl_value_multiply(walk->values, a, b));
}

HlValue *hl_walk_call(HlWalk *walk, const HlNode *node)
{
    const char *name = bare_name(node);
    const bool inquires = hl_word_among(name, SIZES) || hl_word_among(name, STARTS) ||
                          hl_word_among(name, " end cend ");
    if (is_method(node))
        return inquires && node->count == 1 && !hl_walk_is_fortran(walk)
                   ? accessor(walk, node, hl_child(node, 0), name)
                   : other_call(walk, node, name);
    if (look_up(OPERATIONS, name) && node->count > 2)
        return arguments(walk, node, look_up(OPERATIONS, name));
    if (hl_walk_is_fortran(walk))
        return fortran_call(walk, node, name);
    if (inquires && node->count == 2 && hl_child(node, 1)->type.is_container)
        return accessor(walk, node, hl_child(node, 1), name);
    if (hl_word_among(name, TRANSPARENT) && g_strcmp0(name, node->text) != 0)
        return hl_walk_value(walk, hl_child(node, 1));
    if (hl_node_says(node, "std::swap") && node->count == 3)
        return swap(walk, hl_child(node, 1), hl_child(node, 2));
    if (among_precisions(name, " fma ") && node->count == 4)
        return multiply_add(walk, node);
    const bool is_math = hl_callee(name).is_math;
    if (is_math || among_precisions(name, PLAIN))
        return pure_call(walk, node, name, is_math);
    return other_call(walk, node, name);
}

bool hl_call_is_pure(const HlNode *node, bool is_fortran)
{
    const char *name = bare_name(node);
    if (is_method(node))
        return !is_fortran && (hl_call_is_element(node) || hl_call_is_start(node) ||
                               (node->count == 1 && hl_word_among(name, SIZES)));
    if (look_up(OPERATIONS, name))
        return true;
    const HlCallee callee = hl_callee(name);
    if (is_fortran)
        return callee.is_math || callee.is_fortran_math || hl_word_among(name, FORTRAN_PLAIN) ||
               hl_word_among(name, INQUIRIES);
    return among_precisions(name, PLAIN) ||
           (callee.is_math && !among_precisions(name, " sincos frexp modf "));
}
