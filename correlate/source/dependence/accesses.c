/* The loads and stores of a nest's statements. */
#include "correlate/model/callee.h"
#include "correlate/source/dependence/reader.h"

#define MAX_ACCESSES 200 /* they are compared in pairs */

static const char PURE[] =
    " abs fabs fabsf fabsl labs llabs min max fmin fmax fminf fmaxf copysign "
    "copysignf clamp real imag conj isnan signbit fma fmaf ";
static const char FORTRAN_PURE[] =
    " abs dabs iabs sign dsign isign dim real dble float sngl int nint ifix idint cmplx dcmplx "
    "aimag dimag conjg dconjg not iand ior ieor ishft shiftl shiftr btest mod modulo min max amin1 "
    "amax1 dmin1 dmax1 min0 max0 sum product minval maxval dot_product ";
static const char FORTRAN_INQUIRIES[] = " size lbound ubound kind huge tiny epsilon ";

/* An access on its way from the root. */
typedef struct {
    const HlVariable *root;
    const HlNode *named; /* the array, before its first subscript */
    unsigned count;
    HlSelector path[HL_MAX_SELECTORS];
} Place;

static bool find_place(HlNestReader *reader, const HlNode *node, Place *place);

static void visit_control(HlNestReader *reader, const HlNode *node)
{
    const bool before = reader->in_control;
    reader->in_control = true;
    hl_reader_visit(reader, node);
    reader->in_control = before;
}

static const char *name_of(const HlLoopNest *nest, const Place *place)
{
    const HlNode *named = place->named;
    return named && named->kind == HL_NODE_MEMBER ? hl_node_spell(nest->tokens, named)
                                                  : place->root->name;
}

static HlNestAccess *record(HlNestReader *reader, const HlNode *node, const Place *place,
                            bool writes)
{
    HlLoopNest *nest = reader->nest;
    HlNestAccess *access = hl_nest_alloc(nest, sizeof *access);
    *access = (HlNestAccess){.node = node,
                             .part = reader->part,
                             .root = place->root,
                             .name = name_of(nest, place),
                             .type = node->type,
                             .count = place->count,
                             .path = hl_nest_alloc(nest, place->count * sizeof(HlSelector)),
                             .writes = writes,
                             .is_conditional = reader->conditions};
    memcpy(access->path, place->path, place->count * sizeof(HlSelector));
    /* What varies makes its subscript unknown, and so is no parameter. */
    access->is_control = reader->in_control && !hl_reader_varies(reader, node);
    reader->failed |= node->type.is_volatile || node->type.is_atomic ||
                      place->root->type.shares_storage || nest->accesses->len >= MAX_ACCESSES;
    if (!nest->is_fortran && (!node->type.base || (writes && hl_tree_is_instance(nest->tree))))
        nest->opaque = nest->opaque ?: access->name;
    /* Most reads are of scalars that nothing here can change. */
    if (writes || place->count || node->type.rank ||
        g_hash_table_contains(reader->assigned, place->root) || hl_nest_exposes(nest, place->root))
        g_ptr_array_add(nest->accesses, access);
    return access;
}

static bool select_part(Place *place, HlSelector selector)
{
    if (place->count == HL_MAX_SELECTORS)
        return false;
    place->path[place->count++] = selector;
    return true;
}

static void shift(HlNestReader *reader, Place *place, int sign, const HlNode *index)
{
    HlSelector *last = &place->path[place->count - 1];
    visit_control(reader, index);
    last->index = hl_polynomial_add(last->index, sign, hl_reader_polynomial(reader, index));
    last->creeps = last->index.is_known || last->varies ? 0 : hl_reader_creeps(reader, index);
    last->varies |= hl_reader_varies(reader, index);
}

static bool resolve_alias(HlNestReader *reader, const HlNode *name, Place *place)
{
    const Place *meant = g_hash_table_lookup(reader->aliases, name->variable);
    if (meant)
        *place = *meant;
    return meant;
}

/* The element that a pointer, array or container starts with. */
static bool find_first(HlNestReader *reader, const HlNode *node, Place *place)
{
    const HlNode *first = hl_child(node, 0), *second = hl_child(node, 1);
    if (node->kind == HL_NODE_BINARY && hl_word_among(node->text, " + - ") && first->type.rank) {
        if (second->type.rank || !find_first(reader, first, place))
            return false;
        shift(reader, place, *node->text == '-' ? -1 : 1, second);
        return true;
    }
    if (node->kind == HL_NODE_ADDRESS)
        return first->kind == HL_NODE_INDEX && find_place(reader, first, place);
    if (node->kind == HL_NODE_CALL && node->count == 1 && first->type.is_container &&
        hl_node_says(node, "data"))
        return find_first(reader, first, place);
    if (node->variable && !node->variable->type.is_reference && resolve_alias(reader, node, place))
        return true;
    if (!node->type.rank || node->type.is_linked || !find_place(reader, node, place))
        return false;
    const bool follows = node->type.is_pointer || node->type.is_container;
    if (follows && !place->count && g_hash_table_contains(reader->assigned, place->root))
        return false;
    if (follows)
        record(reader, node, place, false)->is_control = true;
    if (node->kind == HL_NODE_MEMBER)
        place->named = node;
    return select_part(
        place,
        (HlSelector){.index = hl_polynomial_number(0), .of = node->type, .follows = follows});
}

static bool find_fortran_element(HlNestReader *reader, const HlNode *node, Place *place)
{
    const HlNode *array = hl_child(node, 0);
    if (array->kind == HL_NODE_INDEX || !find_place(reader, array, place))
        return false;
    place->named = array;
    for (uint32_t i = node->count; --i;) {
        if (!select_part(place, (HlSelector){.index = hl_polynomial_number(0), .of = array->type}))
            return false;
        shift(reader, place, 1, node->children[i]);
    }
    return true;
}

static bool find_place(HlNestReader *reader, const HlNode *node, Place *place)
{
    const HlNode *first = hl_child(node, 0);
    switch (node->kind) {
    case HL_NODE_NAME:
        if (!node->variable)
            return false;
        if (!node->variable->type.is_reference || !resolve_alias(reader, node, place))
            *place = (Place){.root = node->variable};
        return true;
    case HL_NODE_MEMBER:
        if (!find_place(reader, first, place))
            return false;
        place->named = place->named ?: node;
        return select_part(place, (HlSelector){.member = node->text, .of = first->type});
    case HL_NODE_DEREF:
        return find_first(reader, first, place);
    case HL_NODE_INDEX:
        if (reader->nest->is_fortran)
            return find_fortran_element(reader, node, place);
        if (!find_first(reader, first, place))
            return false;
        shift(reader, place, 1, hl_child(node, 1));
        return true;
    default:
        return false;
    }
}

static bool is_number(const HlNestReader *reader, HlType type)
{
    return type.base != HL_BASE_RECORD && (!type.rank || reader->nest->is_fortran);
}

static void load(HlNestReader *reader, const HlNode *node)
{
    Place place;
    if (node->kind == HL_NODE_NAME && hl_reader_counted_by(reader, node->variable))
        return;
    if (is_number(reader, node->type) && find_place(reader, node, &place))
        record(reader, node, &place, false);
    else
        reader->failed = true;
}

void hl_reader_forget(HlNestReader *reader, const HlNode *node)
{
    if (node->kind == HL_NODE_ASSIGN || node->kind == HL_NODE_STEP)
        g_hash_table_remove(reader->values, hl_child(node, 0)->variable);
    for (uint32_t i = 0; i < node->count; i++)
        hl_reader_forget(reader, node->children[i]);
}

static unsigned count_assignments(const HlNode *node, const HlVariable *variable)
{
    unsigned count = (node->kind == HL_NODE_ASSIGN || node->kind == HL_NODE_STEP) &&
                     hl_child(node, 0)->variable == variable;
    for (uint32_t i = 0; i < node->count; i++)
        count += count_assignments(node->children[i], variable);
    return count;
}

/* `double *row = a + i * n`, or a reference. */
static void bind(HlNestReader *reader, const HlVariable *variable)
{
    Place *place = hl_nest_alloc(reader->nest, sizeof *place);
    if (variable->type.is_reference ? find_place(reader, variable->initializer, place)
                                    : count_assignments(reader->nest->root->node, variable) == 1 &&
                                          find_first(reader, variable->initializer, place))
        g_hash_table_insert(reader->aliases, (void *)variable, place);
    else
        reader->failed = true;
}

static void note_value(HlNestReader *reader, const HlNode *node)
{
    const HlVariable *variable = hl_child(node, 0)->variable;
    if (!variable)
        return;
    HlKnownValue value = {hl_reader_polynomial(reader, hl_child(node, 1)),
                          hl_reader_varies(reader, hl_child(node, 1))};
    const HlLoopNest *nest = reader->nest;
    const HlKnownValue *old = g_hash_table_lookup(reader->values, variable);
    const bool is_partial = !hl_node_says(node, "=") || reader->conditions,
               is_followed = !is_partial || old;
    if (is_partial && old)
        value = (HlKnownValue){.varies = value.varies | old->varies | reader->conditions_vary};
    g_hash_table_remove(reader->values, variable);
    if (!is_followed || variable->type.base != HL_BASE_INTEGER || variable->type.size < 4 ||
        variable->type.rank || hl_nest_exposes(nest, variable))
        return;
    g_hash_table_insert(reader->values, (void *)variable, g_memdup2(&value, sizeof value));
    if (!value.polynomial.is_known)
        return;
    HL_EACH (HlNestAccess, access, nest->accesses)
        access->is_control |= access->part == reader->part && !access->writes &&
                              !hl_reader_varies(reader, access->node);
}

/* From one array's element to another's. Fortran's may hold allocatable parts, or be defined. */
static bool copies_record(const HlNestReader *reader, const HlNode *node)
{
    bool holds = !reader->nest->is_fortran && hl_node_says(node, "=");
    for (uint32_t i = 0; i < 2; i++) {
        const HlNode *side = hl_child(node, i);
        holds &=
            side->kind == HL_NODE_INDEX && side->type.base == HL_BASE_RECORD && !side->type.rank;
    }
    return holds;
}

static void assign(HlNestReader *reader, const HlNode *node)
{
    const HlNode *target = hl_child(node, 0), *value = hl_child(node, 1);
    const HlVariable *variable = target->variable;
    if (variable && variable->initializer == value && !reader->nest->is_fortran &&
        (variable->type.is_reference || variable->type.is_pointer)) {
        bind(reader, variable);
        return;
    }
    Place place;
    const bool copies = copies_record(reader, node) && find_place(reader, value, &place);
    reader->in_value = true;
    if (copies)
        record(reader, value, &place, false);
    else
        hl_reader_visit(reader, value);
    reader->in_value = false;
    if (copies && !reader->nest->is_fortran &&
        hl_source_language(reader->nest->source) != HL_LANGUAGE_C)
        reader->nest->opaque = reader->nest->opaque ?: name_of(reader->nest, &place);
    if (reader->in_control || !(copies || is_number(reader, target->type)) ||
        (reader->nest->is_fortran &&
         hl_token_find(reader->nest->tokens, node->tokens, "=>") < node->tokens.end) ||
        !find_place(reader, target, &place)) {
        reader->failed = true;
        return;
    }
    note_value(reader, node);
    if (!hl_node_says(node, "="))
        record(reader, target, &place, false);
    record(reader, target, &place, true);
}

static void exchange(HlNestReader *reader, const HlNode *node)
{
    Place places[2];
    for (uint32_t i = 0; i < 2 && !reader->failed; i++) {
        const HlNode *operand = node->children[i + 1];
        /* A variable that this changes would have to count as assigned. */
        reader->failed = operand->variable || !is_number(reader, operand->type) ||
                         !find_place(reader, operand, &places[i]);
    }
    for (uint32_t i = 0; i < 4 && !reader->failed; i++)
        record(reader, node->children[i % 2 + 1], &places[i % 2], i >= 2);
}

/* `continue` or `cycle`, in an innermost loop. */
static void skip_rest(HlNestReader *reader, const HlNode *node)
{
    HlNestPart *loop = (HlNestPart *)reader->part->parent;
    if (!loop) {
        reader->failed = true;
        return;
    }
    reader->failed |= node->loop || !hl_word_among(node->text, " continue cycle ") ||
                      loop->node->loop->has_inner ||
                      hl_token(reader->nest->tokens, node->tokens.begin + 1)->kind == HL_TOKEN_WORD;
    loop->skips = true;
}

/* Whether a call looks like a function of the numbers that it is given, which a generator or a
 * reader of input does not. */
static bool is_formula(const HlNestReader *reader, const HlNode *node, const char *name)
{
    bool takes_numbers = true, varies = false;
    for (uint32_t i = 1; i < node->count; i++) {
        const HlType type = node->children[i]->type;
        takes_numbers &= !type.rank && type.base && type.base != HL_BASE_RECORD;
        varies |= hl_reader_varies(reader, node->children[i]) != 0;
    }
    return reader->in_value && !reader->in_control && takes_numbers && varies && *name &&
           hl_callee_kind(name) == HL_CALLEE_OTHER && !strcasestr(name, "ran");
}

static void call(HlNestReader *reader, const HlNode *node)
{
    const HlNode *object = hl_child(node, 0);
    const char *name = node->text ?: "";
    name += g_str_has_prefix(name, "std::") ? strlen("std::") : 0;
    const HlCallee callee = hl_callee(name);
    Place place;
    if (object->kind != HL_NODE_EMPTY) {
        if (object->type.is_container && node->count == 1 && hl_node_says(node, "size") &&
            find_place(reader, object, &place))
            record(reader, object, &place, false)->is_control = true;
        else
            reader->failed = true;
        return;
    }
    if (reader->nest->is_fortran && hl_word_among(name, FORTRAN_INQUIRIES) &&
        hl_child(node, 1)->kind != HL_NODE_INDEX)
        return;
    const bool is_pure =
        callee.is_math ||
        (reader->nest->is_fortran ? callee.is_fortran_math || hl_word_among(name, FORTRAN_PURE)
                                  : hl_word_among(name, PURE));
    reader->failed |= !is_pure && !is_formula(reader, node, name);
    if (!is_pure)
        reader->nest->function = reader->nest->function ?: node->text;
    for (uint32_t i = 1; i < node->count; i++)
        hl_reader_visit(reader, node->children[i]);
}

/* The counter of a loop within a statement takes the same values wherever its bounds are the same.
 */
static void note_counter(HlNestReader *reader, const HlNode *loop)
{
    HlLoopHeader header;
    if (!hl_loop_header(loop, &header) || !header.step || header.counter->type.rank ||
        count_assignments(hl_child(loop, 3), header.counter) ||
        hl_nest_exposes(reader->nest, header.counter))
        return;
    const HlKnownValue value = {.varies = hl_reader_varies(reader, header.start) |
                                          hl_reader_varies(reader, header.bound)};
    g_hash_table_insert(reader->values, (void *)header.counter, g_memdup2(&value, sizeof value));
}

static void visit_children(HlNestReader *reader, const HlNode *node, uint32_t first_conditional)
{
    const unsigned before = reader->conditions_vary;
    for (uint32_t i = 0; i < node->count; i++) {
        if (i == first_conditional)
            reader->conditions_vary |= hl_reader_varies(reader, hl_child(node, 0));
        if (node->kind == HL_NODE_LOOP && i == 3)
            note_counter(reader, node);
        reader->conditions += i >= first_conditional;
        hl_reader_visit(reader, node->children[i]);
        reader->conditions -= i >= first_conditional;
    }
    reader->conditions_vary = before;
}

void hl_reader_visit(HlNestReader *reader, const HlNode *node)
{
    if (reader->failed)
        return;
    switch (node->kind) {
    case HL_NODE_NUMBER:
    case HL_NODE_EMPTY:
        break;
    case HL_NODE_NAME:
    case HL_NODE_INDEX:
    case HL_NODE_MEMBER:
    case HL_NODE_DEREF:
        load(reader, node);
        break;
    case HL_NODE_ASSIGN:
    case HL_NODE_STEP:
        assign(reader, node);
        break;
    case HL_NODE_CALL:
        if (hl_node_says(node, "std::swap") && node->count == 3 && !reader->in_control)
            exchange(reader, node);
        else
            call(reader, node);
        break;
    case HL_NODE_LEAVE:
        skip_rest(reader, node);
        break;
    case HL_NODE_LOOP:
        reader->failed |= node->loop->kind == HL_SOURCE_RANGE_FOR;
        hl_reader_forget(reader, node);
        visit_children(reader, node, node->loop->kind == HL_SOURCE_ARRAY ? 0 : 1);
        hl_reader_forget(reader, node);
        break;
    case HL_NODE_IF:
    case HL_NODE_CHOICE:
        visit_children(reader, node, 1);
        break;
    case HL_NODE_BINARY:
        visit_children(reader, node, hl_word_among(node->text, " && || ") ? 1 : node->count);
        break;
    case HL_NODE_CAST:
        reader->failed |= !is_number(reader, node->type);
        G_GNUC_FALLTHROUGH;
    case HL_NODE_UNARY:
    case HL_NODE_SECTION:
    case HL_NODE_BLOCK:
        visit_children(reader, node, node->count);
        break;
    default:
        reader->failed = true;
    }
}
