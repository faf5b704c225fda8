#include "correlate/rewrite/scalarize.h"

#define ELEMENTAL                                                                                 \
    " abs dabs min max mod modulo sign sqrt dsqrt exp dexp log dlog log10 sin dsin cos dcos tan " \
    "asin acos atan atan2 sinh cosh tanh erf nint anint aint floor ceiling conjg aimag "

/* One dimension of an array that the statement runs along. */
typedef struct {
    const HlNode *array;
    const HlNode *section; /* NULL for a whole array */
    uint32_t dimension;
} Range;

typedef struct {
    const char *counter;
    Range leader; /* whose subscripts the counter takes */
} Scalarizer;

static bool is_whole_array(const HlNode *node)
{
    return node->type.rank == 1 && (node->kind == HL_NODE_NAME || (node->kind == HL_NODE_MEMBER &&
                                                                   !hl_child(node, 0)->type.rank));
}

static bool works_by_element(const HlNode *node)
{
    if (node->kind == HL_NODE_CALL)
        return hl_node_is_pure(node, true) && hl_word_among(hl_node_callee(node), ELEMENTAL);
    return node->kind == HL_NODE_UNARY || node->kind == HL_NODE_CAST ||
           node->kind == HL_NODE_CHOICE ||
           (node->kind == HL_NODE_BINARY && !hl_node_is_overloaded(node, true));
}

/* The parser gives no rank to what matmul and the like return. */
static bool is_plain_scalar(const HlNode *node)
{
    if (node->kind == HL_NODE_EMPTY || node->kind == HL_NODE_NUMBER)
        return true;
    if (node->type.rank)
        return false;
    if (node->kind == HL_NODE_NAME || node->kind == HL_NODE_MEMBER ||
        g_str_equal(hl_node_callee(node), "size"))
        return node->type.base && hl_node_is_pure(node, true);
    bool holds = node->kind == HL_NODE_INDEX ? hl_node_is_pure(node, true) : works_by_element(node);
    for (uint32_t i = node->kind == HL_NODE_INDEX; i < node->count && holds; i++)
        holds = is_plain_scalar(node->children[i]);
    return holds;
}

/* False unless it is a whole array, or has one section without a step beside scalars. */
static bool range_of(const HlNode *node, Range *range)
{
    *range = (Range){node, NULL, 1};
    if (node->kind != HL_NODE_INDEX || node->type.rank != 1)
        return is_whole_array(node);
    for (uint32_t i = 1; i < node->count; i++) {
        const HlNode *subscript = node->children[i];
        if (subscript->kind == HL_NODE_SECTION)
            *range = (Range){hl_child(node, 0), subscript, i};
        else if (!is_plain_scalar(subscript))
            return false;
    }
    return range->section && hl_child(range->section, 2)->kind == HL_NODE_EMPTY &&
           is_plain_scalar(hl_child(range->section, 0)) &&
           is_plain_scalar(hl_child(range->section, 1));
}

/* Whether each element of its value comes from the same element of each array in it. */
static bool is_elemental(const HlNode *node, Range *first)
{
    Range range;
    if (!node->type.rank)
        return is_plain_scalar(node);
    if (range_of(node, &range)) {
        *first = first->section || (first->array && !range.section) ? *first : range;
        return node->type.base != HL_BASE_RECORD;
    }
    bool holds = works_by_element(node);
    for (uint32_t i = 0; i < node->count && holds; i++)
        holds = is_elemental(node->children[i], first);
    return holds;
}

static bool counts_from_one(const HlNode *array)
{
    const HlVariable *variable = array->variable ?: array->field;
    return variable && variable->has_default_bounds &&
           (!variable->has_open_shape ||
            (variable->type.maybe_strided && !variable->type.is_pointer));
}

static const char *inquiry(HlRewriter *r, const char *function, const Range *range)
{
    const HlTokenRange all = hl_function_syntax(r->editor.loop->loop.function)->whole;
    /* The name may be the user's own. */
    for (uint32_t at = all.begin; at < all.end; at++)
        r->failed |= hl_token_is(r->editor.tokens, at, function) &&
                     !hl_token_is(r->editor.tokens, at + 1, "(");
    return hl_intern_printf("%s(%s, %u)", function, hl_spell(r, range->array), range->dimension);
}

static const HlNode *written_bound(const Range *range, uint32_t which)
{
    const HlNode *bound = range->section ? hl_child(range->section, which) : NULL;
    return bound && bound->kind != HL_NODE_EMPTY ? bound : NULL;
}

static const char *lower_bound(HlRewriter *r, const Range *range)
{
    const HlNode *low = written_bound(range, 0);
    return low                             ? hl_spell_operand(r, low)
           : counts_from_one(range->array) ? hl_intern("1")
                                           : inquiry(r, hl_spell_fortran(r, "lbound"), range);
}

static const char *upper_bound(HlRewriter *r, const Range *range)
{
    const HlNode *high = written_bound(range, 1);
    return high ? hl_spell(r, high)
                : inquiry(r,
                          counts_from_one(range->array) ? hl_spell_fortran(r, "size")
                                                        : hl_spell_fortran(r, "ubound"),
                          range);
}

static const char *subscript_in(HlRewriter *r, const Scalarizer *s, const Range *range)
{
    const char *own = lower_bound(r, range), *first = lower_bound(r, &s->leader);
    int64_t from, to;
    if (own == first)
        return s->counter;
    if (g_ascii_string_to_signed(first, 10, 0, G_MAXINT32, &from, NULL) &&
        g_ascii_string_to_signed(own, 10, 0, G_MAXINT32, &to, NULL))
        return hl_intern_printf("%s%+" G_GINT64_FORMAT, s->counter, to - from);
    return hl_intern_printf("%s-%s+%s", s->counter, first, own);
}

static const char *element_of(HlRewriter *r, const HlNode *node, const void *data)
{
    Range range;
    if (node->kind == HL_NODE_EMPTY)
        return NULL;
    if (!node->type.rank)
        return hl_spell(r, node);
    if (!range_of(node, &range))
        return NULL;
    g_autoptr(GString) text = g_string_new(hl_spell(r, range.array));
    for (uint32_t i = 1; i < (range.section ? node->count : 2); i++)
        g_string_append_printf(text, "%c%s", i > 1 ? ',' : '(',
                               i == range.dimension ? subscript_in(r, data, &range)
                                                    : hl_spell(r, node->children[i]));
    return hl_intern(g_string_append_c(text, ')')->str);
}

static const char *elements(HlRewriter *r, const Scalarizer *s, const HlNode *node)
{
    return hl_spell_with(r, node, element_of, s);
}

static const char *operand(HlRewriter *r, const Scalarizer *s, const HlNode *node, bool in_product)
{
    const bool is_loose =
        node->kind == HL_NODE_UNARY ||
        (node->kind == HL_NODE_BINARY && (in_product || hl_word_among(node->text, " + - ")));
    return is_loose ? hl_intern_printf("(%s)", elements(r, s, node)) : elements(r, s, node);
}

static void append_line(HlRewriter *r, GString *lines, const char *text)
{
    g_string_append_printf(lines, "%s%s", lines->len ? "\n" : "",
                           hl_rewriter_line(r, r->editor.loop->loop.line, text));
}

static void append_loop(HlRewriter *r, const Scalarizer *s, GString *lines, const char *target,
                        const char *value)
{
    append_line(r, lines,
                hl_spell_fortran(r, "do %s = %s, %s", s->counter, lower_bound(r, &s->leader),
                                 upper_bound(r, &s->leader)));
    append_line(r, lines, hl_intern_printf("%s%s = %s", hl_rewriter_indent_step(r), target, value));
    append_line(r, lines, hl_spell_fortran(r, "end do"));
}

/* The only sum or dot product of reals in a value; else NULL. */
static const HlNode *only_sum(const HlBody *body)
{
    const HlNode *found = NULL;
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node;
        if (node->kind != HL_NODE_CALL || !hl_word_among(hl_node_callee(node), " sum dot_product "))
            continue;
        if (found || node->count != (hl_node_says(node, "sum") ? 2 : 3) ||
            hl_child(node, 1)->type.base != HL_BASE_FLOAT)
            return NULL;
        found = node;
    }
    return found;
}

typedef struct {
    const HlNode *sum;
    const char *name;
} Total;

static const char *with_total(HlRewriter *r G_GNUC_UNUSED, const HlNode *node, const void *data)
{
    const Total *total = data;
    return node == total->sum ? total->name : NULL;
}

static bool may_be_aliased(const HlNode *access)
{
    const HlType type = access->type;
    return type.is_pointer || type.is_target || type.shares_storage ||
           (access->kind != HL_NODE_NAME &&
            (!access->count || may_be_aliased(hl_child(access, 0))));
}

static bool write_sum(HlRewriter *r, Scalarizer *s, const HlNode *statement, GString *lines)
{
    const HlNode *target = hl_child(statement, 0), *sum = only_sum(r->body);
    if (!sum || !is_elemental(hl_child(sum, 1), &s->leader) ||
        !is_elemental(hl_child(sum, 2), &s->leader) || !s->leader.array)
        return false;
    const HlType type = hl_child(sum, 1)->type,
                 other = sum->count > 2 ? hl_child(sum, 2)->type : type;
    if (!type.size || other.base != type.base || other.size != type.size)
        return false;
    const bool is_direct = hl_child(statement, 1) == sum && target->type.base == type.base &&
                           target->type.size == type.size && !may_be_aliased(target) &&
                           !hl_node_names(sum, hl_access_root(target)->variable);
    const Total total = {sum, is_direct ? hl_spell(r, target) : hl_local_name(r, "total", "")};
    if (!is_direct)
        hl_local_specify(r, hl_spell_fortran(r, "real(%u) ::", type.size), total.name);
    const char *term = sum->count == 2
                           ? operand(r, s, hl_child(sum, 1), false)
                           : hl_intern_printf("%s * %s", operand(r, s, hl_child(sum, 1), true),
                                              operand(r, s, hl_child(sum, 2), true));
    append_line(r, lines, hl_intern_printf("%s = 0", total.name));
    append_loop(r, s, lines, total.name, hl_intern_printf("%s + %s", total.name, term));
    if (!is_direct)
        append_line(r, lines, hl_spell_with(r, statement, with_total, &total));
    return true;
}

static bool write_assignment(HlRewriter *r, Scalarizer *s, const HlNode *statement, GString *lines)
{
    const HlNode *target = hl_child(statement, 0), *value = hl_child(statement, 1);
    /* A whole array may be allocated by the assignment. */
    if (!is_elemental(target, &s->leader) || !s->leader.section || !is_elemental(value, &s->leader))
        return false;
    append_loop(r, s, lines, elements(r, s, target), elements(r, s, value));
    return true;
}

/* Nothing else is on its lines, and no construct or directive around it forbids a do loop. */
static bool has_room(const HlRewriter *r, const HlNode *statement)
{
    const HlTokenRange whole = hl_rewriter_extent(r, statement);
    for (const HlSourceLoop *loop = r->editor.loop->loop.parent; loop; loop = loop->parent) {
        const HlLoopSyntax *syntax = hl_loop_syntax(loop);
        if (loop->kind == HL_SOURCE_ARRAY || syntax->pragmas.begin != syntax->pragmas.end ||
            hl_token_is(r->editor.tokens, syntax->keyword, "forall"))
            return false;
    }
    return r->editor.loop->loop.function && hl_editor_starts_line(&r->editor, whole.begin) &&
           hl_rewriter_ends_line(r, whole.end);
}

const char *hl_scalarize(HlRewriter *r)
{
    const HlNode *statement = hl_node_unwrapped(hl_child(r->body->root, 3));
    if (!hl_node_is_assignment(statement) || !has_room(r, statement))
        return NULL;
    Scalarizer s = {.counter = hl_spell_fortran(r, "col")};
    s.counter = hl_local_name(r, s.counter, "");
    g_autoptr(GString) lines = g_string_new(NULL);
    if (!(hl_child(statement, 0)->type.rank ? write_assignment : write_sum)(r, &s, statement,
                                                                            lines))
        return NULL;
    hl_local_specify(r, hl_spell_fortran(r, "integer ::"), s.counter);
    hl_rewriter_replace_tokens(r, hl_rewriter_extent(r, statement),
                               lines->str + strspn(lines->str, " \t"));
    return r->failed ? NULL : s.counter;
}
