/* The headers of a schedule's loops, and the names and types that new variables get. */
#include "correlate/rewrite/nest/writer.h"

#define MAX_COMPARED 2 /* limits in one bound; C has no min() */

static bool is_taken(const HlLoopNest *nest, const char *name)
{
    const HlFunctionSyntax *function = hl_function_syntax(nest->root->node->loop->function);
    HL_EACH (const HlMacro, macro, hl_source_syntax(nest->source)->macros)
        if (g_str_equal(macro->name, name))
            return true;
    return hl_nest_mentions(nest, function->whole, name);
}

const char *hl_writer_fresh_name(const HlWriterState *state, const char *stem, const char *suffix)
{
    const char *name = hl_intern_printf("%s%s", stem, suffix);
    for (unsigned number = 2; is_taken(state->nest, name); number++)
        name = hl_intern_printf("%s%s%u", stem, suffix, number);
    return hl_layout_word(&state->layout, name);
}

const char *hl_writer_tile_name(const HlWriterState *state, const HlNestPart *loop)
{
    return hl_writer_fresh_name(state, loop->header.counter->name, "_tile");
}

const char *hl_writer_plain_type(HlWriterState *state, HlType type)
{
    static const char *const integers[][2] = {[1] = {"signed char", "unsigned char"},
                                              [2] = {"short", "unsigned short"},
                                              [4] = {"int", "unsigned"},
                                              [8] = {"long", "unsigned long"}};
    const char *name = NULL;
    if (type.base == HL_BASE_FLOAT && (type.size == 4 || type.size == 8))
        name = type.size == 4 ? "float" : "double";
    else if (type.base == HL_BASE_INTEGER && type.size < G_N_ELEMENTS(integers))
        name = integers[type.size][type.is_unsigned];
    state->failed |= !name || hl_tree_is_instance(state->nest->tree);
    return name ?: "";
}

static const char *c_type_of(HlWriterState *state, const HlVariable *variable)
{
    const GArray *tokens = state->nest->tokens;
    uint32_t at = variable->token;
    while (at && !hl_token_among(tokens, at - 1, " ; { } ( ") &&
           !(variable->storage == HL_STORAGE_PARAMETER && hl_token_is(tokens, at - 1, ",")))
        at = MIN(at - 1, hl_token(tokens, at - 1)->match);
    g_autoptr(GString) type = g_string_new(NULL);
    for (; at < variable->token && !hl_token_among(tokens, at + 1, " , ; = [ ( ") &&
           !hl_token_among(tokens, at, " * & ");
         at++) {
        const bool is_joined = hl_token_is(tokens, at, "::") || hl_token_is(tokens, at - 1, "::");
        if (!hl_token_among(tokens, at, " const register constexpr "))
            g_string_append_printf(type, "%s%s", type->len && !is_joined ? " " : "",
                                   hl_token(tokens, at)->text);
    }
    if (g_str_equal(type->str, "auto"))
        return hl_writer_plain_type(state, variable->type);
    state->failed |= !type->len || !hl_token_is(tokens, variable->token, variable->name) ||
                     strchr(type->str, '<');
    return hl_intern(type->str);
}

const char *hl_writer_type_of(HlWriterState *state, const HlVariable *variable)
{
    const HlType type = variable->type;
    if (!state->nest->is_fortran)
        return c_type_of(state, variable);
    state->failed |=
        type.base != HL_BASE_FLOAT && type.base != HL_BASE_COMPLEX && type.base != HL_BASE_INTEGER;
    /* A logical counts as an integer in the tree. */
    uint32_t first = variable->token;
    while (first && hl_token(state->nest->tokens, first - 1)->kind != HL_TOKEN_END)
        first--;
    state->failed |= hl_token_is(state->nest->tokens, first, "character");
    const char *text =
        hl_intern_printf("%s(kind(%s))",
                         hl_token_is(state->nest->tokens, first, "logical") ? "logical"
                         : type.base == HL_BASE_INTEGER                     ? "integer"
                         : type.base == HL_BASE_FLOAT                       ? "real"
                                                                            : "complex",
                         variable->name);
    return hl_layout_word(&state->layout, text);
}

bool hl_writer_declares_counter(const HlNestPart *loop)
{
    const HlTokenRange init = hl_loop_syntax(loop->node->loop)->init;
    const HlVariable *counter = loop->header.counter;
    return counter->token > init.begin && counter->token < init.end;
}

static const HlSchedule *tiles_of(const HlSchedule *loop)
{
    const HlSchedule *outer = loop->parent;
    while (outer && (outer->kind != HL_SCHEDULE_TILES || outer->part != loop->part))
        outer = outer->parent;
    return outer;
}

/* The least or greatest of the limits. */
static const char *extreme(HlWriterState *state, const HlLimits *limits, int64_t offset,
                           bool is_least)
{
    const char *text = hl_bound_text(limits->limits, offset);
    state->failed |= limits->count > MAX_COMPARED && !state->nest->is_fortran;
    for (unsigned i = 1; i < limits->count; i++) {
        const char *other = hl_bound_text(&limits->limits[i], offset);
        text = state->nest->is_fortran
                   ? hl_intern_printf("%s(%s, %s)",
                                      hl_layout_word(&state->layout, is_least ? "min" : "max"),
                                      text, other)
                   : hl_intern_printf("(%s %c %s ? %s : %s)", text, is_least ? '<' : '>', other,
                                      text, other);
    }
    return text;
}

static void drop_limits(HlLimits *limits, const HlLimits *implied)
{
    for (unsigned i = limits->count; i--;)
        for (unsigned k = 0; k < implied->count; k++)
            if (hl_bound_text(&limits->limits[i], 0) == hl_bound_text(&implied->limits[k], 0)) {
                limits->limits[i] = limits->limits[--limits->count];
                break;
            }
}

static void confine_to_tile(HlWriterState *state, const HlSchedule *tiles, HlLoopRange *range)
{
    HlLoopRange all;
    HlBound first = {.count = 1, .terms = {{1, hl_writer_tile_name(state, tiles->part), NULL, 0}}};
    if (!hl_schedule_range(state->nest, tiles, &all) ||
        MAX(range->lower.count, range->upper.count) == HL_MAX_LIMITS) {
        state->failed = true;
        return;
    }
    drop_limits(&range->lower, &all.lower);
    if (tiles->is_whole)
        drop_limits(&range->upper, &all.upper);
    range->lower.limits[range->lower.count++] = first;
    first.constant = tiles->size;
    range->upper.limits[range->upper.count++] = first;
}

static const char *c_header(HlWriterState *state, const HlSchedule *loop, const HlLoopRange *range,
                            HlHeaderForm form)
{
    const HlNestPart *part = loop->part;
    const HlLoopSyntax *syntax = hl_loop_syntax(part->node->loop);
    const bool is_tiles = loop->kind == HL_SCHEDULE_TILES;
    const char *name = is_tiles ? hl_writer_tile_name(state, part) : part->name;
    const bool declares =
        is_tiles ? !state->is_c89 && !loop->is_whole : hl_writer_declares_counter(part) && !form;
    const char *type = declares ? hl_writer_type_of(state, part->header.counter) : NULL;
    const bool includes = range->upper.count == 1 && range->upper.limits[0].constant == 1 &&
                          range->upper.limits[0].count;
    return hl_intern_printf(
        "%s; %s%s %s %s; %s",
        form == HL_HEADER_REMAINDER
            ? ""
            : hl_intern_printf("%s%s%s = %s", type ?: "", type ? " " : "", name,
                               extreme(state, &range->lower, 0, false)),
        name, form == HL_HEADER_JAMMED ? hl_intern_printf(" + %u", loop->size - 1) : "",
        includes ? "<=" : "<", extreme(state, &range->upper, -includes, true),
        is_tiles || form == HL_HEADER_JAMMED ? hl_intern_printf("%s += %u", name, loop->size)
                                             : hl_layout_text(&state->layout, syntax->step, NULL));
}

const char *hl_writer_rest(HlWriterState *state, const HlSchedule *tiles)
{
    const HlTokenRange init = hl_loop_syntax(tiles->part->node->loop)->init;
    g_autoptr(GArray) start = g_array_new(false, false, sizeof(HlReplacement));
    const HlReplacement tile = {{hl_token_find(state->nest->tokens, init, "=") + 1, init.end},
                                hl_writer_tile_name(state, tiles->part)};
    state->failed |= hl_writer_declares_counter(tiles->part) &&
                     hl_token_is(state->nest->tokens, init.begin, "auto");
    return hl_layout_text(&state->layout, hl_layout_trim(&state->layout, tiles->part->tokens),
                          g_array_append_val(start, tile));
}

const char *hl_writer_header(HlWriterState *state, const HlSchedule *loop, HlHeaderForm form)
{
    const HlNestPart *part = loop->part;
    const bool is_tiles = loop->kind == HL_SCHEDULE_TILES;
    const HlSchedule *tiles = is_tiles ? NULL : tiles_of(loop);
    if (!loop->range && !loop->size && !tiles)
        return hl_layout_text(&state->layout, hl_loop_syntax(part->node->loop)->header, NULL);
    state->failed |= hl_loop_syntax(part->node->loop)->is_header_macro;
    HlLoopRange range;
    if (!hl_schedule_range(state->nest, loop, &range)) {
        state->failed = true;
        return "";
    }
    if (tiles)
        confine_to_tile(state, tiles, &range);
    if (!state->nest->is_fortran)
        return c_header(state, loop, &range, form);
    const HlTokenRange function = hl_function_syntax(part->node->loop->function)->whole;
    for (uint32_t at = function.begin; at < function.end; at++) /* a variable hides the intrinsic */
        state->failed |= hl_token_among(state->nest->tokens, at, " min max kind ") &&
                         !hl_token_is(state->nest->tokens, at + 1, "(") &&
                         !hl_token_is(state->nest->tokens, at - 1, "(");
    const char *name = is_tiles ? hl_writer_tile_name(state, part) : part->name;
    return hl_intern_printf(
        "%s = %s, %s%s", name,
        form == HL_HEADER_REMAINDER ? name : extreme(state, &range.lower, 0, false),
        extreme(state, &range.upper, form == HL_HEADER_JAMMED ? -(int64_t)loop->size : -1, true),
        is_tiles || form == HL_HEADER_JAMMED ? hl_intern_printf(", %u", loop->size) : "");
}
