#include "correlate/source/facts/arguments.h"

#include "correlate/source/scan/tokens.h"

enum {
    MOST_STEPS = 4, /* through assignments, and through functions that pass their parameters on */
    NEARBY = 64,    /* elements, where the call has no larger count */
};

/* `base + offset`. */
typedef struct {
    const char *base; /* NULL if it is not understood */
    int64_t offset;
} Pointer;

static HlTokenRange list_item(const GArray *tokens, HlTokenRange list, int position)
{
    for (; position > 0; position--)
        list.begin = MIN(hl_token_find(tokens, list, ",") + 1, list.end);
    return (HlTokenRange){list.begin, hl_token_find(tokens, list, ",")};
}

static unsigned list_length(const GArray *tokens, HlTokenRange list)
{
    unsigned count = 0;
    for (; list.begin < list.end; count++)
        list.begin = hl_token_find(tokens, list, ",") + 1;
    return count;
}

static int position_of(const GArray *tokens, HlTokenRange parameters, const char *name)
{
    for (int position = 0; parameters.begin < parameters.end; position++) {
        const HlTokenRange item = list_item(tokens, parameters, 0);
        for (uint32_t at = item.begin; at < item.end; at++)
            if (hl_token_is(tokens, at, name))
                return position;
        parameters.begin = item.end + 1;
    }
    return -1;
}

static bool is_reference(const GArray *tokens, HlTokenRange parameters, const char *name)
{
    const uint32_t at = hl_token_find(tokens, parameters, name);
    return at < parameters.end && hl_token_is(tokens, at - 1, "&") &&
           !hl_token_is(tokens, at - 2, "*");
}

HlArrayPair hl_array_pair(HlSource *source, const HlSourceFunction *function, const char *a,
                          const char *b)
{
    const GArray *tokens = hl_source_syntax(source)->tokens;
    const HlTokenRange parameters = hl_function_syntax(function)->parameters;
    return (HlArrayPair){hl_intern(hl_token(tokens, parameters.begin - 2)->text),
                         list_length(tokens, parameters),
                         {a, b},
                         {position_of(tokens, parameters, a), position_of(tokens, parameters, b)},
                         is_reference(tokens, parameters, a)};
}

static Pointer read_pointer(const GArray *tokens, HlTokenRange range, uint32_t from, int steps);

/* What the last assignment between `from` and a name gave it. */
static Pointer last_value(const GArray *tokens, uint32_t name, uint32_t from, int steps)
{
    const char *text = hl_token(tokens, name)->text;
    for (uint32_t at = name; steps && at-- > from;) {
        if (!hl_token_is(tokens, at, text) || !hl_token_among(tokens, at + 1, " = => ") ||
            hl_token_among(tokens, at - 1, " . -> "))
            continue;
        uint32_t end = at + 2;
        while (end < name && hl_token(tokens, end)->kind != HL_TOKEN_END &&
               !hl_token_among(tokens, end, " ; , ) "))
            end = hl_token_skip(tokens, end);
        const Pointer value =
            end < name ? read_pointer(tokens, (HlTokenRange){at + 2, end}, from, steps - 1)
                       : (Pointer){0};
        if (value.base)
            return value;
        break;
    }
    return (Pointer){hl_intern(text), 0};
}

static Pointer read_pointer(const GArray *tokens, HlTokenRange range, uint32_t from, int steps)
{
    while (hl_token_is(tokens, range.begin, "(") &&
           hl_token_is(tokens, hl_token(tokens, range.begin)->match - 1, "*"))
        range.begin = hl_token_skip(tokens, range.begin); /* a cast */
    const bool is_element =
        hl_token_is(tokens, range.begin, "&") && hl_token_is(tokens, range.end - 1, "]");
    range.begin += is_element;
    const uint32_t subscript = is_element ? hl_token(tokens, --range.end)->match : range.end;
    if (hl_token(tokens, range.begin)->kind != HL_TOKEN_WORD ||
        hl_token_among(tokens, range.begin, " new NULL nullptr "))
        return (Pointer){0};
    const bool is_member =
        hl_token_among(tokens, range.begin + 1, " . -> [ ") && range.begin + 1 != subscript;
    Pointer pointer = last_value(tokens, range.begin, from, is_member ? 0 : steps);
    g_autoptr(GString) base = g_string_new(pointer.base);
    for (uint32_t at = range.begin + 1; at < range.end; at++) {
        const char *text = at == subscript ? "+" : hl_token(tokens, at)->text;
        const bool is_last =
            at + 2 == range.end && hl_token(tokens, at + 1)->kind == HL_TOKEN_NUMBER;
        if (is_last && hl_word_among(text, " + - "))
            pointer.offset += (*text == '-' ? -1 : 1) * (int64_t)(int32_t)g_ascii_strtoll(
                                                            hl_token(tokens, ++at)->text, NULL, 0);
        else if (*text == '.' && hl_token_among(tokens, at + 1, " data begin ") &&
                 hl_token_is(tokens, at + 2, "("))
            at += 3;
        else if (*text == '(')
            return (Pointer){0};
        else
            g_string_append(base, text);
    }
    pointer.base = hl_intern(base->str);
    return pointer;
}

static int64_t largest_count(const GArray *tokens, HlTokenRange arguments)
{
    int64_t largest = 0;
    for (uint32_t at = arguments.begin; at < arguments.end; at = hl_token_skip(tokens, at))
        if (hl_token(tokens, at)->kind == HL_TOKEN_NUMBER &&
            hl_token_among(tokens, at - 1, " ( , "))
            largest = MAX(largest, g_ascii_strtoll(hl_token(tokens, at)->text, NULL, 0));
    return largest > 1 ? largest : NEARBY;
}

/* Whether a pointer's offset names something that the call also passes, as `buffer + n` and `n`. */
static bool is_offset_by_argument(const GArray *tokens, HlTokenRange arguments,
                                  const HlArrayPair *pair, const char *base)
{
    g_auto(GStrv) names = g_strsplit_set(base + strcspn(base, "+"), "+-*/", -1);
    for (int position = 0; position < (int)pair->count; position++) {
        const HlTokenRange item = list_item(tokens, arguments, position);
        for (uint32_t at = item.begin;
             at < item.end && position != pair->positions[0] && position != pair->positions[1];
             at++)
            if (hl_token(tokens, at)->kind == HL_TOKEN_WORD &&
                g_strv_contains((const char *const *)names, hl_token(tokens, at)->text))
                return true;
    }
    return false;
}

static bool may_overlap(const GArray *tokens, HlTokenRange arguments, const HlArrayPair *pair,
                        const Pointer passed[2])
{
    const char *a = passed[0].base, *b = passed[1].base;
    if (a == b)
        return llabs(passed[0].offset - passed[1].offset) < largest_count(tokens, arguments);
    return hl_intern_len(a, strcspn(a, "+")) == hl_intern_len(b, strcspn(b, "+")) &&
           !is_offset_by_argument(tokens, arguments, pair, a) &&
           !is_offset_by_argument(tokens, arguments, pair, b);
}

static uint32_t find_call(HlSource *source, const HlArrayPair *pair, int steps)
{
    const GArray *tokens = hl_source_syntax(source)->tokens;
    for (uint32_t at = 0; at < tokens->len; at++) {
        if (!hl_token_is(tokens, at, pair->function) || !hl_token_is(tokens, at + 1, "("))
            continue;
        const HlTokenRange arguments = hl_token_inside(tokens, at + 1);
        const HlSourceFunction *caller = hl_source_function_at(source, hl_token(tokens, at)->line);
        const uint32_t body = caller ? hl_function_syntax(caller)->body.begin : UINT32_MAX;
        if (at < body || list_length(tokens, arguments) != pair->count)
            continue;
        Pointer passed[2];
        for (int i = 0; i < 2; i++)
            passed[i] = pair->positions[i] < 0
                            ? (Pointer){pair->names[i], 0}
                            : read_pointer(tokens, list_item(tokens, arguments, pair->positions[i]),
                                           body, pair->by_reference ? 0 : MOST_STEPS);
        if (!passed[0].base || !passed[1].base)
            continue;
        if (may_overlap(tokens, arguments, pair, passed))
            return hl_token(tokens, at)->line;
        const HlArrayPair outer = hl_array_pair(source, caller, passed[0].base, passed[1].base);
        const bool passes_on = steps && passed[0].base != passed[1].base &&
                               outer.function != pair->function &&
                               MAX(outer.positions[0], outer.positions[1]) >= 0;
        const uint32_t line = passes_on ? find_call(source, &outer, steps - 1) : 0;
        if (line)
            return line;
    }
    return 0;
}

uint32_t hl_source_overlapping_call(HlSource *source, const HlArrayPair *pair)
{
    const bool is_passed = MAX(pair->positions[0], pair->positions[1]) >= 0;
    return is_passed && pair->names[0] != pair->names[1] ? find_call(source, pair, 2) : 0;
}
