/* Evaluates expressions, and records their loads and stores. */
#include "correlate/source/facts/walk.h"

#define MAX_ACCESSES 400 /* they are compared in pairs */
#define MAX_DEPTH 300

static HlValue *spelled(HlValue *value, const HlNode *node)
{
    if (!value->node)
        value->node = node;
    return value;
}

HlValue *hl_walk_variable(HlWalk *walk, const HlVariable *variable)
{
    return hl_value_make(walk->values, (HlValue){.kind = HL_VALUE_VARIABLE, .variable = variable});
}

static HlValue *field(HlWalk *walk, HlValue *record, const char *name)
{
    return hl_value_make(walk->values,
                         (HlValue){.kind = HL_VALUE_FIELD, .left = record, .text = name});
}

/* The term of `pointer + offset` that is the pointer: by its type, else the only one without. */
static HlValue *base_of(HlValue *pointer)
{
    HlValue *untyped = NULL;
    uint32_t candidates = 0;
    for (uint32_t i = 0; i < pointer->count; i++) {
        HlValue *term = pointer->terms[i].value;
        const HlType type = hl_value_type(term);
        if (pointer->terms[i].factor != 1 || term->kind == HL_VALUE_ITERATION)
            continue;
        if (type.rank || term->is_dereferenced)
            return term;
        if (type.base == HL_BASE_UNKNOWN && term->kind != HL_VALUE_OPERATION) {
            untyped = term;
            candidates++;
        }
    }
    return candidates == 1 ? untyped : pointer;
}

HlValue *hl_walk_element(HlWalk *walk, HlValue *pointer, HlValue *index)
{
    HlValues *values = walk->values;
    if (pointer->kind == HL_VALUE_ADDRESS && hl_value_is(index, 0))
        return pointer->left;
    HlValue *base = base_of(pointer);
    if (base != pointer)
        index = hl_value_add(values, index, 1, hl_value_add(values, pointer, -1, base));
    return hl_value_make(
        values,
        (HlValue){.kind = HL_VALUE_ELEMENT, .left = base, .right = hl_value_expand(values, index)});
}

/* An array statement runs along its first section; the others belong to loops around it. */
static HlValue *section_index(HlWalk *walk, const HlNode *section)
{
    HlValues *values = walk->values;
    HlValue *low = hl_walk_value(walk, hl_child(section, 0));
    if (walk->section++ || walk->loop->kind != HL_SOURCE_ARRAY)
        return hl_value_operation(values, ":", low, NULL);
    HlValue *step = hl_walk_value(walk, hl_child(section, 2));
    return hl_value_add(values, low, 1, hl_value_multiply(values, step, values->iteration));
}

static HlValue *fortran_place(HlWalk *walk, const HlNode *node)
{
    if (node->kind == HL_NODE_MEMBER)
        return spelled(field(walk, fortran_place(walk, hl_child(node, 0)), node->text), node);
    if (node->kind == HL_NODE_NAME)
        return spelled(hl_walk_variable(walk, node->variable), node);
    if (node->kind != HL_NODE_INDEX)
        return hl_walk_value(walk, node);
    HlValue *place = fortran_place(walk, hl_child(node, 0));
    g_autoptr(GPtrArray) indexes = g_ptr_array_new();
    uint32_t sections = 0;
    for (uint32_t i = 1; i < node->count; i++) {
        const HlNode *index = node->children[i];
        walk->section = sections;
        sections += index->kind == HL_NODE_SECTION;
        g_ptr_array_add(indexes, index->kind == HL_NODE_SECTION ? section_index(walk, index)
                                                                : hl_walk_value(walk, index));
    }
    for (guint i = indexes->len; i-- > 0;)
        place = hl_walk_element(walk, place, indexes->pdata[i]);
    return spelled(place, node);
}

/* In an array statement, `a` is a(i) and `p%x` is p(i)%x. */
static HlValue *whole_array(HlWalk *walk, const HlNode *node)
{
    const HlNode *record = hl_child(node, 0);
    if (node->kind == HL_NODE_MEMBER && record->type.rank)
        return field(walk, whole_array(walk, record), node->text);
    HlValue *place = fortran_place(walk, node);
    if (node->kind == HL_NODE_INDEX || !node->type.rank)
        return place;
    return hl_walk_element(walk, place, walk->values->iteration);
}

static HlValue *address_part(HlWalk *walk, const HlNode *node)
{
    const bool was_control = walk->in_control;
    walk->in_control = true;
    HlValue *value = hl_walk_value(walk, node);
    walk->in_control = was_control;
    return value;
}

/* A row of an array is not loaded; a pointer is. */
static HlValue *array_value(HlWalk *walk, const HlNode *node)
{
    return node->kind == HL_NODE_INDEX && !node->type.is_pointer ? hl_walk_place(walk, node)
                                                                 : address_part(walk, node);
}

static HlValue *c_place(HlWalk *walk, const HlNode *node)
{
    const HlNode *first = hl_child(node, 0);
    if (node->kind == HL_NODE_NAME) {
        HlValue *referent = hl_walk_referent(walk, node->variable);
        return referent ? referent : hl_walk_variable(walk, node->variable);
    }
    if (node->kind == HL_NODE_MEMBER)
        return field(walk, hl_walk_place(walk, first), node->text);
    if (node->kind == HL_NODE_BINARY && hl_node_says(node, ",")) {
        hl_walk_value(walk, first);
        return hl_walk_place(walk, hl_child(node, 1));
    }
    if (node->kind == HL_NODE_DEREF) {
        HlValue *pointer = array_value(walk, first);
        base_of(pointer)->is_dereferenced |= first->kind != HL_NODE_BINARY;
        return hl_walk_element(walk, pointer, hl_value_number(walk->values, 0));
    }
    if (node->kind != HL_NODE_INDEX && !hl_call_is_element(node))
        return hl_walk_value(walk, node);
    HlValue *array = array_value(walk, first);
    if (!first->type.rank || first->type.is_linked) /* an operator[] that may do anything */
        hl_walk_doubt(walk);
    if (first->type.is_linked) {
        const char *name = hl_walk_spell(walk, first);
        hl_walk_note(walk, node,
                     (HlSourceFact){.kind = HL_SOURCE_FACT_POINTER_CHASE, .name = name});
        array = hl_value_unknown(walk->values);
    }
    return hl_walk_element(walk, array, address_part(walk, hl_child(node, 1)));
}

HlValue *hl_walk_place(HlWalk *walk, const HlNode *node)
{
    if (!hl_walk_is_fortran(walk))
        return spelled(c_place(walk, node), node);
    return walk->loop->kind == HL_SOURCE_ARRAY ? whole_array(walk, node)
                                               : fortran_place(walk, node);
}

static void note_type(HlWalk *walk, const HlNode *node)
{
    const HlType type = node->type;
    if (!type.rank && (type.is_volatile || type.is_atomic)) {
        hl_walk_note(
            walk, node,
            (HlSourceFact){.kind = type.is_atomic ? HL_SOURCE_FACT_ATOMIC : HL_SOURCE_FACT_VOLATILE,
                           .name = hl_walk_spell(walk, node)});
        walk->has_effects = true;
    }
    if (node->kind == HL_NODE_NAME && node->variable->storage == HL_STORAGE_UNKNOWN)
        hl_walk_doubt(walk);
}

void hl_walk_record(HlWalk *walk, HlAccess access)
{
    const HlVariable *root = hl_place_root(access.place);
    const bool is_local = root && root->storage == HL_STORAGE_INNER;
    if (walk->before_loop || is_local ||
        (access.place->variable && !hl_walk_escapes(walk, access.place->variable)))
        return;
    access.guard = walk->path.guard;
    access.is_control = walk->in_control;
    if (walk->accesses->len < MAX_ACCESSES)
        g_array_append_val(walk->accesses, access);
    else
        walk->budget = 0;
}

/* Under the condition of a choice, only one side of it is possible. */
static HlValue *narrow(const HlValue *guard, HlValue *value)
{
    if (!guard || value->kind != HL_VALUE_CHOICE)
        return value;
    if (guard == value->test)
        return value->left;
    if (hl_value_applies(guard, "!") && guard->left == value->test)
        return value->right;
    return hl_value_applies(guard, "&&") ? narrow(guard->left, narrow(guard->right, value)) : value;
}

static HlValue *content(HlWalk *walk, HlValue *place)
{
    HlValue *value = g_hash_table_lookup(walk->path.held, place);
    if (value && !walk->declaring)
        return narrow(walk->path.guard, value);
    if (place->variable &&
        (walk->before_loop || !g_hash_table_contains(walk->assigned, place->variable))) {
        value = hl_walk_entry(walk, place->variable);
        if (value != place)
            return value;
    }
    if (place->kind == HL_VALUE_FIELD) { /* of a record that was assigned as a whole */
        HlValue *record = g_hash_table_lookup(walk->path.held, place->left);
        if (record) {
            hl_walk_doubt(walk);
            return field(walk, record, place->text);
        }
    }
    place->is_read = true;
    return place;
}

HlValue *hl_walk_load(HlWalk *walk, const HlNode *node, HlValue *place)
{
    note_type(walk, node);
    const bool is_array = node->type.rank && !node->type.is_pointer && !node->type.is_container;
    if (!is_array || hl_walk_is_fortran(walk))
        hl_walk_record(
            walk, (HlAccess){.node = node,
                             .place = place,
                             .type = node->type,
                             .is_forwarded = g_hash_table_contains(walk->path.certain, place)});
    return content(walk, place);
}

void hl_walk_store(HlWalk *walk, const HlNode *node, HlValue *place, HlValue *value)
{
    note_type(walk, node);
    hl_walk_record(walk,
                   (HlAccess){.node = node, .place = place, .type = node->type, .stored = value});
    if (!place->is_written)
        g_ptr_array_add(walk->written, spelled(place, node));
    place->is_written = true;
    g_hash_table_insert(walk->path.held, place, value);
    g_hash_table_add(walk->path.certain, place);
}

/* Fortran's arithmetic on arrays is on their elements. */
static HlType operand_type(const HlWalk *walk, const HlNode *node)
{
    HlType type = node->type;
    type.rank = hl_walk_is_fortran(walk) ? 0 : type.rank;
    return type;
}

static HlOperator without_vector_form(HlWalk *walk, const char *text, HlType type, HlValue *right)
{
    if (type.rank)
        return HL_OPERATOR_NONE;
    if (type.base == HL_BASE_FLOAT && type.size > 8)
        return hl_walk_is_fortran(walk) ? HL_OPERATOR_EXTENDED_PRECISION : HL_OPERATOR_LONG_DOUBLE;
    if (type.base == HL_BASE_INTEGER && type.size > 8)
        return HL_OPERATOR_WIDE_INTEGER;
    if (type.base == HL_BASE_INTEGER && hl_word_among(text, " / % ") &&
        !hl_value_is_number(right) && hl_value_type(right).base == HL_BASE_INTEGER)
        return HL_OPERATOR_INTEGER_DIVISION;
    return HL_OPERATOR_NONE;
}

static void note_arithmetic(HlWalk *walk, const HlNode *node, const char *text, HlValue *left,
                            HlValue *right)
{
    HlValues *values = walk->values;
    if (!hl_word_among(text, " + - * / % ** ") ||
        !(hl_value_varies(values, left) | hl_value_varies(values, right)))
        return;
    if (node->type.base == HL_BASE_RECORD && !node->type.rank) /* an overloaded operator */
        hl_walk_doubt(walk);
    const HlOperator scalar = without_vector_form(walk, text, operand_type(walk, node), right);
    if (scalar)
        hl_walk_note(walk, node,
                     (HlSourceFact){.kind = HL_SOURCE_FACT_NO_VECTOR_FORM,
                                    .name = hl_operator_name(scalar),
                                    .operation = scalar});
    if (hl_type_is_float(operand_type(walk, node)) && hl_value_varies(values, walk->path.guard))
        hl_walk_note(walk, node,
                     (HlSourceFact){.kind = HL_SOURCE_FACT_CONDITIONAL_FP,
                                    .name = hl_walk_spell(walk, node)});
    if (strcmp(text, "**") == 0 && hl_type_is_float(operand_type(walk, hl_child(node, 1))))
        hl_walk_note(walk, node, (HlSourceFact){.kind = HL_SOURCE_FACT_MATH_CALL, .name = "**"});
}

static uint32_t term_count(const HlValue *value)
{
    return value->kind == HL_VALUE_SUM ? value->count : 1;
}

/* Rounded terms do not cancel: a compensated sum lives on (s + y) - s. */
static HlValue *add(HlWalk *walk, HlType type, HlValue *left, int64_t sign, HlValue *right)
{
    HlValues *values = walk->values;
    HlValue *sum = hl_value_add(values, left, sign, right);
    if (type.rank || type.base == HL_BASE_INTEGER || hl_value_applies(sum, "+") ||
        term_count(sum) == term_count(left) + term_count(right))
        return sum;
    return hl_value_add(values, left, sign, hl_value_operation(values, "()", right, NULL));
}

static HlValue *apply(HlWalk *walk, const HlNode *node, const char *text, HlValue *left,
                      HlValue *right)
{
    HlValues *values = walk->values;
    note_arithmetic(walk, node, text, left, right);
    if (hl_word_among(text, " + - "))
        return add(walk, node->type, left, *text == '+' ? 1 : -1, right);
    if (strcmp(text, "*") == 0)
        return hl_value_multiply(values, left, right);
    if (hl_value_is_number(right) && right->constant >= 0) {
        if (strcmp(text, "<<") == 0 && right->constant < 31)
            return hl_value_multiply(values, left, hl_value_number(values, 1 << right->constant));
        if (strcmp(text, "/") == 0 && right->constant && hl_value_is_number(left) &&
            node->type.base == HL_BASE_INTEGER)
            return hl_value_number(values, left->constant / right->constant);
    }
    return hl_value_operation(values, text, left, right);
}

static bool assigns(const HlNode *node)
{
    bool found = node->kind == HL_NODE_ASSIGN || node->kind == HL_NODE_STEP;
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = assigns(node->children[i]);
    return found;
}

static bool is_stream(const HlNode *node)
{
    return node->kind == HL_NODE_NAME &&
           hl_word_among(node->variable->name, " cout cerr cin std::cout std::cerr std::cin ");
}

static HlValue *binary(HlWalk *walk, const HlNode *node)
{
    HlValue *left = hl_walk_value(walk, hl_child(node, 0));
    const HlNode *second = hl_child(node, 1);
    const HlNode *nothing = hl_child(node, node->count);
    if (hl_node_says(node, "&&") && !walk->in_condition && assigns(second))
        return hl_walk_branch(walk, left, second, nothing);
    if (hl_node_says(node, "||") && !walk->in_condition && assigns(second))
        return hl_walk_branch(walk, left, nothing, second);
    if (hl_word_among(node->text, " << >> ") && is_stream(hl_child(node, 0)))
        hl_walk_note(walk, node,
                     (HlSourceFact){.kind = HL_SOURCE_FACT_CALL,
                                    .name = hl_intern_printf("operator%s", node->text)});
    HlValue *right = hl_walk_value(walk, second);
    return hl_node_says(node, ",") ? right : apply(walk, node, node->text, left, right);
}

static HlValue *convert(HlWalk *walk, HlValue *value, HlType from, HlType to)
{
    const bool rescales = to.rank && (to.size != from.size || to.record != from.record);
    const bool truncates = !to.rank && to.base == HL_BASE_INTEGER && !hl_value_is_number(value) &&
                           (hl_type_is_float(from) || (to.size && to.size < MIN(from.size, 4)));
    return rescales || truncates ? hl_value_operation(walk->values, "cast", value, NULL) : value;
}

static HlValue *assign(HlWalk *walk, const HlNode *node)
{
    const HlNode *target = hl_child(node, 0), *source = hl_child(node, 1);
    const HlVariable *variable = target->variable;
    if (variable && variable->type.is_reference && variable->initializer == source) {
        HlValue *place = hl_walk_place(walk, source);
        g_hash_table_insert(walk->bound, (void *)variable, place);
        return place;
    }
    HlValue *value = hl_walk_value(walk, source), *place = hl_walk_place(walk, target);
    if (hl_node_says(node, "=>")) {
        hl_walk_doubt(walk);
    } else if (!hl_node_says(node, "=")) {
        g_autofree char *text = g_strndup(node->text, strlen(node->text) - 1);
        value = apply(walk, node, text, hl_walk_load(walk, target, place), value);
    }
    /* A variable that updates itself is judged as a reduction, by its types. */
    if (variable && !variable->type.rank && !hl_value_mentions(value, place))
        value = convert(walk, value, source->type, target->type);
    hl_walk_store(walk, target, place, value);
    return value;
}

static HlValue *step(HlWalk *walk, const HlNode *node)
{
    const HlNode *target = hl_child(node, 0);
    HlValue *place = hl_walk_place(walk, target), *old = hl_walk_load(walk, target, place);
    HlValue *new = hl_value_add(walk->values, old, hl_node_says(node, "++") ? 1 : -1,
                                hl_value_number(walk->values, 1));
    if (target->type.is_linked) {
        hl_walk_note(walk, node,
                     (HlSourceFact){.kind = HL_SOURCE_FACT_POINTER_CHASE,
                                    .name = hl_walk_spell(walk, node)});
        new = hl_value_unknown(walk->values);
    } else if (!target->type.rank && target->type.base != HL_BASE_INTEGER) {
        hl_walk_doubt(walk); /* it may be any kind of iterator */
    }
    hl_walk_store(walk, target, place, new);
    return node->value ? old : new;
}

static HlValue *cast(HlWalk *walk, const HlNode *node)
{
    const HlNode *operand = hl_child(node, 0);
    return convert(walk, hl_walk_value(walk, operand), operand->type, node->type);
}

static HlValue *address(HlWalk *walk, const HlNode *node)
{
    HlValue *place = hl_walk_place(walk, hl_child(node, 0));
    if (place->kind != HL_VALUE_ELEMENT)
        return hl_value_unary(walk->values, HL_VALUE_ADDRESS, place);
    return hl_value_add(walk->values, place->left, 1, place->right);
}

static HlValue *unary(HlWalk *walk, const HlNode *node)
{
    HlValue *value = hl_walk_value(walk, hl_child(node, 0));
    if (hl_word_among(node->text, " + - "))
        return hl_value_multiply(walk->values, value,
                                 hl_value_number(walk->values, hl_node_says(node, "-") ? -1 : 1));
    if (hl_node_says(node, "!") && hl_value_is_number(value))
        return hl_value_number(walk->values, !value->constant);
    return hl_value_operation(walk->values, node->text, value, NULL);
}

static HlValue *choice(HlWalk *walk, const HlNode *node)
{
    HlValue *test = hl_walk_value(walk, hl_child(node, 0));
    if (hl_value_varies(walk->values, test))
        hl_walk_note(walk, node, (HlSourceFact){.kind = HL_SOURCE_FACT_BRANCH, .name = "?:"});
    return hl_walk_branch(walk, test, hl_child(node, 1), hl_child(node, 2));
}

static HlValue *evaluate(HlWalk *walk, const HlNode *node)
{
    switch (node->kind) {
    case HL_NODE_NUMBER:
    case HL_NODE_STRING:
        if (node->kind == HL_NODE_NUMBER && node->type.base == HL_BASE_INTEGER)
            return hl_value_number(walk->values, node->value);
        return hl_value_operation(walk->values, hl_walk_spell(walk, node), NULL, NULL);
    case HL_NODE_CALL:
        if (!hl_call_is_element(node))
            return hl_walk_call(walk, node);
        G_GNUC_FALLTHROUGH;
    case HL_NODE_NAME:
    case HL_NODE_INDEX:
    case HL_NODE_MEMBER:
    case HL_NODE_DEREF:
        return hl_walk_load(walk, node, hl_walk_place(walk, node));
    case HL_NODE_ADDRESS:
        return address(walk, node);
    case HL_NODE_UNARY:
        return unary(walk, node);
    case HL_NODE_BINARY:
        return binary(walk, node);
    case HL_NODE_ASSIGN:
        return assign(walk, node);
    case HL_NODE_STEP:
        return step(walk, node);
    case HL_NODE_CAST:
        return cast(walk, node);
    case HL_NODE_CHOICE:
        return choice(walk, node);
    default:
        return hl_walk_statement(walk, node);
    }
}

HlValue *hl_walk_value(HlWalk *walk, const HlNode *node)
{
    if (walk->depth >= MAX_DEPTH)
        walk->budget = 0;
    if (--walk->budget <= 0)
        return hl_value_unknown(walk->values);
    walk->depth++;
    HlValue *value = evaluate(walk, node);
    walk->depth--;
    return spelled(value, node);
}
