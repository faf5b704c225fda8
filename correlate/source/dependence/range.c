#include "correlate/source/dependence/range.h"

static bool add_term(HlBound *limit, HlLimitTerm term)
{
    unsigned at = 0;
    while (at < limit->count && limit->terms[at].text != term.text)
        at++;
    if (at == HL_MAX_LIMIT_TERMS)
        return false;
    term.factor += at < limit->count ? limit->terms[at].factor : 0;
    limit->count += at == limit->count;
    limit->terms[at] = term;
    if (!term.factor)
        memmove(&limit->terms[at], &limit->terms[at + 1], (--limit->count - at) * sizeof term);
    return true;
}

bool hl_bound_add(HlBound *sum, int factor, const HlBound *other)
{
    sum->constant += factor * other->constant;
    sum->value = hl_polynomial_add(sum->value, factor, other->value);
    for (unsigned i = 0; i < other->count; i++) {
        HlLimitTerm term = other->terms[i];
        term.factor *= factor;
        if (!add_term(sum, term))
            return false;
    }
    return true;
}

void hl_bound_offset(HlBound *limit, int64_t number)
{
    limit->constant += number;
    limit->value = hl_polynomial_offset(limit->value, number);
}

/* Whether the operator stands in the text, between its operands, and so in no macro. */
static bool is_written_sum(const HlLoopNest *nest, const HlNode *node)
{
    uint32_t at = hl_child(node, 0)->tokens.end;
    while (hl_token_is(nest->tokens, at, ")"))
        at++;
    return node->kind == HL_NODE_BINARY && hl_word_among(node->text, " + - ") &&
           at < hl_child(node, 1)->tokens.begin && hl_token_is(nest->tokens, at, node->text);
}

static HlTokenRange without_parentheses(const HlLoopNest *nest, HlTokenRange range)
{
    while (hl_token_is(nest->tokens, range.begin, "(") &&
           hl_token(nest->tokens, range.begin)->match == range.end - 1)
        range = (HlTokenRange){range.begin + 1, range.end - 1};
    return range;
}

static bool read_sum(const HlLoopNest *nest, const HlNestPart *loop, const HlNode *node,
                     HlTokenRange tokens, int sign, HlBound *limit)
{
    tokens = without_parentheses(nest, tokens);
    if (is_written_sum(nest, node)) {
        uint32_t at = hl_child(node, 0)->tokens.end;
        while (hl_token_is(nest->tokens, at, ")"))
            at++;
        return read_sum(nest, loop, hl_child(node, 0), (HlTokenRange){tokens.begin, at}, sign,
                        limit) &&
               read_sum(nest, loop, hl_child(node, 1), (HlTokenRange){at + 1, tokens.end},
                        *node->text == '-' ? -sign : sign, limit);
    }
    if (tokens.end == tokens.begin + 1 && node->kind == HL_NODE_NUMBER &&
        hl_token(nest->tokens, tokens.begin)->kind == HL_TOKEN_NUMBER) {
        limit->constant += sign * node->value;
        return node->value == (int32_t)node->value;
    }
    const char *text = hl_nest_spell(nest, tokens);
    const bool binds =
        node->kind != HL_NODE_UNARY && (node->kind != HL_NODE_CHOICE || nest->is_fortran) &&
        (node->kind != HL_NODE_BINARY || hl_word_among(node->text, " * / % ") ||
         (sign > 0 && hl_word_among(node->text, " + - ") && tokens.end == tokens.begin + 1));
    HlLimitTerm term = {sign, hl_intern_printf(binds ? "%s" : "(%s)", text), NULL, 0};
    for (const HlNestPart *outer = loop->parent; outer; outer = outer->parent) {
        term.uses |= (unsigned)hl_node_names(node, outer->header.counter) << outer->depth;
        term.counter = node->variable == outer->header.counter ? outer : term.counter;
    }
    term.text = term.counter ? term.counter->name : term.text;
    return add_term(limit, term);
}

bool hl_range_of(const HlLoopNest *nest, const HlNestPart *loop, HlLoopRange *range)
{
    const HlLoopSyntax *syntax = hl_loop_syntax(loop->node->loop);
    const HlTokenRange start = {hl_token_find(nest->tokens, syntax->init, "=") + 1,
                                syntax->init.end};
    HlTokenRange bound = syntax->condition;
    if (!nest->is_fortran && !hl_nest_names(nest, bound.begin, loop->header.counter->name))
        return false;
    bound.begin += nest->is_fortran ? 0 : 2;
    *range = (HlLoopRange){{1, {{.value = loop->start}}}, {1, {{.value = loop->bound}}}};
    hl_bound_offset(range->upper.limits, g_str_equal(loop->header.relation, "<="));
    return loop->header.step == 1 && start.begin < start.end &&
           read_sum(nest, loop, loop->header.start, start, 1, range->lower.limits) &&
           read_sum(nest, loop, loop->header.bound, bound, 1, range->upper.limits);
}

static bool limit_uses(const HlBound *limit, const HlNestPart *loop)
{
    for (unsigned i = 0; i < limit->count; i++)
        if (limit->terms[i].uses >> loop->depth & 1)
            return true;
    return false;
}

bool hl_range_uses(const HlLoopRange *range, const HlNestPart *loop)
{
    bool uses = false;
    for (unsigned i = 0; i < range->lower.count; i++)
        uses |= limit_uses(&range->lower.limits[i], loop);
    for (unsigned i = 0; i < range->upper.count; i++)
        uses |= limit_uses(&range->upper.limits[i], loop);
    return uses;
}

static HlBound counter_limit(const HlNestPart *loop)
{
    return (HlBound){1, {{1, loop->name, loop, 1u << loop->depth}}, 0, loop->value};
}

static bool append(HlLimits *limits, const HlBound *limit)
{
    if (limits->count == HL_MAX_LIMITS)
        return false;
    limits->limits[limits->count++] = *limit;
    return true;
}

static bool is_unsigned(const HlNestPart *loop)
{
    const HlLoopHeader *header = &loop->header;
    return header->counter->type.is_unsigned || header->start->type.is_unsigned ||
           header->bound->type.is_unsigned;
}

bool hl_bound_subtracts(const HlBound *limit)
{
    bool found = limit->constant < 0;
    for (unsigned i = 0; i < limit->count; i++)
        found |= limit->terms[i].factor < 0;
    return found;
}

typedef struct {
    const HlNestPart *outer, *inner;
    const HlLoopRange *before; /* of the outer loop */
    HlLoopRange *outer_range, *inner_range;
    bool wraps; /* so that nothing may be subtracted */
} Swap;

/* A limit `rest + sign * outer` of the inner counter becomes one of the outer counter, and the
 * inner gets the limit that holds for all of the outer's values. */
static bool move_limit(const Swap *swap, const HlBound *limit, bool is_upper)
{
    HlLimits *own = is_upper ? &swap->inner_range->upper : &swap->inner_range->lower;
    if (!limit_uses(limit, swap->outer))
        return append(own, limit);
    int sign = 0;
    for (unsigned i = 0; i < limit->count; i++)
        sign = limit->terms[i].counter == swap->outer ? limit->terms[i].factor : sign;
    const HlBound outer = counter_limit(swap->outer), inner = counter_limit(swap->inner);
    HlBound rest = *limit, solved = {.value = hl_polynomial_number(0)};
    if (ABS(sign) != 1 || !hl_bound_add(&rest, -sign, &outer) || limit_uses(&rest, swap->outer))
        return false;
    const bool bounds_above = is_upper == (sign < 0);
    hl_bound_offset(&solved, sign > 0);
    if (!hl_bound_add(&solved, sign, &inner) || !hl_bound_add(&solved, -sign, &rest) ||
        (swap->wraps && hl_bound_subtracts(&solved)) ||
        !append(bounds_above ? &swap->outer_range->upper : &swap->outer_range->lower, &solved))
        return false;
    const HlLimits *extremes = bounds_above ? &swap->before->lower : &swap->before->upper;
    for (unsigned i = 0; i < extremes->count; i++) {
        HlBound widest = rest;
        if (!hl_bound_add(&widest, sign, &extremes->limits[i]))
            return false;
        hl_bound_offset(&widest, bounds_above ? 0 : -sign);
        if (swap->wraps && is_upper && widest.constant < 0)
            hl_bound_offset(&widest, -widest.constant);
        if ((swap->wraps && hl_bound_subtracts(&widest)) || !append(own, &widest))
            return false;
    }
    return true;
}

/* Drops each limit that another one makes needless. */
static void simplify(HlLimits *limits, int sign, const HlSystem *known)
{
    for (unsigned i = limits->count; i--;)
        for (unsigned k = 0; k < limits->count; k++) {
            const HlPolynomial gap =
                hl_polynomial_add(limits->limits[k].value, -1, limits->limits[i].value);
            if (k != i &&
                hl_system_implies(known, hl_polynomial_add(hl_polynomial_number(0), sign, gap))) {
                limits->limits[i] = limits->limits[--limits->count];
                break;
            }
        }
}

bool hl_range_swap(const HlNestPart *outer, HlLoopRange *outer_range, const HlNestPart *inner,
                   HlLoopRange *inner_range)
{
    const HlLoopRange before = *outer_range, own = *inner_range;
    const Swap swap = {outer,       inner,       &before,
                       outer_range, inner_range, is_unsigned(outer) || is_unsigned(inner)};
    /* The counters become each other's bounds. */
    bool fits = outer->header.counter->type.size == inner->header.counter->type.size || !swap.wraps;
    *inner_range = (HlLoopRange){0};
    for (unsigned i = 0; i < before.lower.count; i++)
        fits &= !swap.wraps || !hl_bound_subtracts(&before.lower.limits[i]);
    for (unsigned i = 0; i < own.lower.count; i++)
        fits = fits && move_limit(&swap, &own.lower.limits[i], false);
    for (unsigned i = 0; i < own.upper.count; i++)
        fits = fits && move_limit(&swap, &own.upper.limits[i], true);
    if (!fits)
        return false;
    g_autoptr(HlSystem) known = hl_system_new();
    simplify(&inner_range->lower, 1, known);
    simplify(&inner_range->upper, -1, known);
    for (unsigned i = 0; i < inner_range->lower.count; i++)
        hl_system_require(known,
                          hl_polynomial_add(inner->value, -1, inner_range->lower.limits[i].value));
    for (unsigned i = 0; i < inner_range->upper.count; i++)
        hl_system_require(known, hl_polynomial_add(inner_range->upper.limits[i].value, -1,
                                                   hl_polynomial_offset(inner->value, 1)));
    simplify(&outer_range->lower, 1, known);
    simplify(&outer_range->upper, -1, known);
    return true;
}

bool hl_range_narrow(HlLoopRange *range, const HlBound *lower, const HlBound *upper)
{
    g_autoptr(HlSystem) known = hl_system_new();
    if (lower)
        append(&range->lower, lower);
    if (upper)
        append(&range->upper, upper);
    simplify(&range->lower, 1, known);
    simplify(&range->upper, -1, known);
    for (unsigned i = 0; i < range->lower.count; i++)
        for (unsigned k = 0; k < range->upper.count; k++)
            hl_system_require(
                known, hl_polynomial_add(range->upper.limits[k].value, -1,
                                         hl_polynomial_offset(range->lower.limits[i].value, 1)));
    return !hl_system_is_empty(known);
}

bool hl_bound_of_subscript(const HlLoopNest *nest, const HlNestAccess *access, int *step,
                           HlBound *rest)
{
    const HlNestPart *loop = access->part->parent;
    const HlBound counter = counter_limit(loop);
    const HlNode *array = hl_child(access->node, 0);
    if (!hl_token_is(nest->tokens, array->tokens.end, nest->is_fortran ? "(" : "[") ||
        !hl_nest_mentions(nest, array->tokens, access->root->name))
        return false;
    HlTokenRange text = hl_token_inside(nest->tokens, array->tokens.end);
    text.end = hl_token_find(nest->tokens, text, ",");
    *rest = (HlBound){.value = access->path[access->count - 1].index};
    *step = 0;
    if (!rest->value.is_known ||
        !read_sum(nest, access->part, hl_child(access->node, 1), text, 1, rest))
        return false;
    for (unsigned i = 0; i < rest->count; i++)
        *step = rest->terms[i].counter == loop ? rest->terms[i].factor : *step;
    return hl_bound_add(rest, -*step, &counter) && !limit_uses(rest, loop);
}

const char *hl_bound_text(const HlBound *limit, int64_t offset)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int sign = 1; sign >= -1; sign -= 2)
        for (const HlLimitTerm *term = limit->terms; term < limit->terms + limit->count; term++)
            for (int times = term->factor * sign; times > 0; times--)
                g_string_append_printf(text, "%s%s",
                                       text->len  ? (sign > 0 ? " + " : " - ")
                                       : sign > 0 ? ""
                                                  : "0 - ",
                                       term->text);
    const int64_t constant = limit->constant + offset;
    if (!text->len)
        g_string_append_printf(text, "%" G_GINT64_FORMAT, constant);
    else if (constant)
        g_string_append_printf(text, " %c %" G_GINT64_FORMAT, constant > 0 ? '+' : '-',
                               ABS(constant));
    return hl_intern(text->str);
}
