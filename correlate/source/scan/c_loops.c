/* Finds the loops of C and C++. The whole file, and the inside of every bracket, is read as a list
 * of statements, so lambdas, statement expressions and macro arguments need no rules of their own.
 * Each function takes a statement's first token and a limit, and returns the token after it. */
#include "correlate/source/scan/scan.h"

#define STATEMENT_WORDS " for while do if else switch case try return goto break continue "

typedef struct {
    HlScan *scan;
    const GArray *tokens;
    int depth;
    uint32_t next_loop; /* no loop begins between the last group and this token */
} Parser;

static uint32_t statement(Parser *parser, uint32_t at, uint32_t end);

static bool is(const Parser *parser, uint32_t at, const char *text)
{
    return hl_token_is(parser->tokens, at, text);
}

static bool may_begin_loop(const Parser *parser, uint32_t at)
{
    const HlMacro *macro = hl_token(parser->tokens, at)->macro;
    return is(parser, at, "for") || is(parser, at, "while") || (macro && macro->holds_loop);
}

/* Any one token, or a pair of brackets with all between them. */
static uint32_t group(Parser *parser, uint32_t at, uint32_t end)
{
    uint32_t after = MIN(hl_token_skip(parser->tokens, at), end);
    bool closed = hl_token(parser->tokens, after - 1)->match == at;
    parser->next_loop = MAX(parser->next_loop, at + 1);
    while (parser->next_loop < after && !may_begin_loop(parser, parser->next_loop))
        parser->next_loop++;
    if (parser->next_loop >= after)
        return after;
    for (uint32_t inner = at + 1; inner < after - closed;)
        inner = statement(parser, inner, after - closed);
    return after;
}

static uint32_t header(Parser *parser, HlLoopSyntax *loop, uint32_t open, uint32_t end)
{
    loop->header = hl_token_inside(parser->tokens, open);
    return group(parser, open, end);
}

static uint32_t body(Parser *parser, HlLoopSyntax *loop, uint32_t at, uint32_t end)
{
    loop->body = (HlTokenRange){at, statement(parser, at, end)};
    hl_scan_end_loop(parser->scan, loop, loop->body.end);
    return loop->body.end;
}

static void split_for_header(const GArray *tokens, HlLoopSyntax *loop)
{
    uint32_t begin = loop->header.begin, end = loop->header.end;
    uint32_t first = hl_token_find(tokens, loop->header, ";");
    uint32_t second = hl_token_find(tokens, (HlTokenRange){first + 1, end}, ";");
    if (second < end) {
        loop->init = (HlTokenRange){begin, first};
        loop->condition = (HlTokenRange){first + 1, second};
        loop->step = (HlTokenRange){second + 1, end};
        return;
    }
    uint32_t colon = hl_token_find(tokens, (HlTokenRange){first < end ? first : begin, end}, ":");
    if (colon < end) {
        loop->loop.kind = HL_SOURCE_RANGE_FOR;
        loop->init = (HlTokenRange){begin, colon};
        loop->condition = (HlTokenRange){colon + 1, end};
    }
}

static uint32_t for_or_while(Parser *parser, uint32_t begin, uint32_t at, uint32_t end)
{
    bool is_for = is(parser, at, "for");
    HlLoopSyntax *loop =
        hl_scan_begin_loop(parser->scan, is_for ? HL_SOURCE_FOR : HL_SOURCE_WHILE, begin, at);
    at = header(parser, loop, at + 1, end);
    if (is_for)
        split_for_header(parser->tokens, loop);
    else
        loop->condition = loop->header;
    return body(parser, loop, at, end);
}

static uint32_t do_while(Parser *parser, uint32_t begin, uint32_t at, uint32_t end)
{
    guint index = parser->scan->loops->len;
    HlLoopSyntax *loop = hl_scan_begin_loop(parser->scan, HL_SOURCE_DO_WHILE, begin, at);
    at = body(parser, loop, at + 1, end);
    bool repeats = at + 1 < end && is(parser, at, "while");
    if (repeats) {
        repeats = !hl_c_never_repeats(parser->tokens, at);
        at = header(parser, loop, at + 1, end);
        at += at < end && is(parser, at, ";");
        loop->condition = loop->header;
        hl_scan_end_loop(parser->scan, loop, at);
    }
    if (!repeats)
        g_ptr_array_remove_index(parser->scan->loops, index);
    return at;
}

/* The token after a macro's name and arguments. */
static uint32_t after_use(const Parser *parser, uint32_t at, uint32_t end)
{
    const HlMacro *macro = hl_token(parser->tokens, at)->macro;
    bool called = at + 1 < end && is(parser, at + 1, "(") && (!macro || macro->takes_arguments);
    return called ? MIN(hl_token_skip(parser->tokens, at + 1), end) : at + 1;
}

static const HlMacro *loop_macro(const Parser *parser, uint32_t at, uint32_t end)
{
    const HlMacro *macro = hl_token(parser->tokens, at)->macro;
    return macro && macro->holds_loop &&
                   (!macro->takes_arguments || after_use(parser, at, end) > at + 1)
               ? macro
               : NULL;
}

static uint32_t macro_loop(Parser *parser, uint32_t begin, uint32_t at, uint32_t end)
{
    const HlMacro *macro = hl_token(parser->tokens, at)->macro;
    HlLoopSyntax *loop = hl_scan_begin_loop(parser->scan, HL_SOURCE_MACRO, begin, at);
    at = macro->takes_arguments ? header(parser, loop, at + 1, end) : at + 1;
    loop->is_header_macro = macro->takes_arguments && !macro->is_doubtful &&
                            hl_token_is(macro->tokens, macro->body.begin, "for") &&
                            hl_token_skip(macro->tokens, macro->body.begin + 1) == macro->body.end;
    if (macro->governs)
        return body(parser, loop, at, end);
    hl_scan_end_loop(parser->scan, loop, at);
    return at;
}

/* A chain of `else if` is not nesting, however long. */
static uint32_t if_or_switch(Parser *parser, uint32_t at, uint32_t end)
{
    for (;;) {
        bool is_if = is(parser, at++, "if");
        while (at < end &&
               (hl_token(parser->tokens, at)->kind == HL_TOKEN_WORD || is(parser, at, "!")) &&
               !hl_token_among(parser->tokens, at, STATEMENT_WORDS))
            at++; /* constexpr, or a macro for it */
        if (at < end && is(parser, at, "("))
            at = group(parser, at, end);
        at = statement(parser, at, end);
        if (!is_if || at >= end || !is(parser, at, "else"))
            return at;
        if (++at >= end || !is(parser, at, "if"))
            return statement(parser, at, end);
    }
}

static uint32_t try_block(Parser *parser, uint32_t at, uint32_t end)
{
    at = statement(parser, at + 1, end);
    while (at + 1 < end && hl_token_among(parser->tokens, at, " catch __catch "))
        at = statement(parser, group(parser, at + 1, end), end);
    return at;
}

bool hl_c_is_pragma_macro(const HlMacro *macro)
{
    for (int hops = 0; macro && !macro->holds_loop && hops < 4; hops++) {
        if (macro->body.begin == macro->body.end)
            return true; /* what such a macro is for compilers that lack the pragma */
        if (hl_token_among(macro->tokens, macro->body.begin, " _Pragma __pragma "))
            return true;
        macro = hl_token(macro->tokens, macro->body.begin)->macro;
    }
    return false;
}

/* Whether the word at `at`, whose arguments end before `next`, is a macro that makes a whole
 * statement with no semicolon. Where its definition does not tell, the layout does. */
static bool is_bare_statement(const Parser *parser, uint32_t at, uint32_t next)
{
    const HlToken *word = hl_token(parser->tokens, at), *after = hl_token(parser->tokens, next);
    const HlMacro *macro = word->macro;
    if (word->kind != HL_TOKEN_WORD || is(parser, next, ";") ||
        hl_token_among(parser->tokens, at, STATEMENT_WORDS))
        return false;
    if (macro && macro->body.begin < macro->body.end && !macro->braces &&
        hl_token_among(macro->tokens, macro->body.end - 1, " ; } "))
        return true;
    bool starts_statement =
        after->kind == HL_TOKEN_WORD || is(parser, next, "{") ||
        (after->column < word->column && hl_token_among(parser->tokens, next, " * ( ++ -- "));
    return starts_statement && (macro || next > at + 1 || hl_c_is_capitals(word)) &&
           after->line > hl_token(parser->tokens, next - 1)->line &&
           (after->column < word->column ||
            (after->column == word->column &&
             !hl_token_among(parser->tokens, next, " for while do { ")));
}

/* An expression, a declaration or a definition. */
static uint32_t simple(Parser *parser, uint32_t at, uint32_t end)
{
    uint32_t begin = at, next = after_use(parser, at, end);
    bool bare = is_bare_statement(parser, at, next);
    if (bare)
        end = next;
    while (at < end) {
        if (is(parser, at, ";"))
            return at + 1;
        const HlMacro *macro = loop_macro(parser, at, end);
        if (at > begin && hl_token(parser->tokens, at)->kind == HL_TOKEN_WORD &&
            ((macro && macro->governs) || hl_token_among(parser->tokens, at, STATEMENT_WORDS)))
            return at == next && !is(parser, at, "else") ? statement(parser, at, end) : at;
        bool braced = is(parser, at, "{");
        at = macro ? macro_loop(parser, at, at, end) : group(parser, at, end);
        if (braced && (hl_token(parser->tokens, at)->kind == HL_TOKEN_WORD || is(parser, at, "{") ||
                       (hl_token(parser->tokens, at - 1)->match == next && next > begin + 1)))
            break;
    }
    return at;
}

static uint32_t skip_labels(const Parser *parser, uint32_t at, uint32_t end)
{
    while (at < end) {
        if (is(parser, at, "case")) {
            while (at < end && !hl_token_among(parser->tokens, at, " : ; { "))
                at = hl_token_skip(parser->tokens, at);
            at += is(parser, at, ":");
        } else if (hl_token(parser->tokens, at)->kind == HL_TOKEN_WORD && is(parser, at + 1, ":")) {
            at += 2;
        } else {
            break;
        }
    }
    return MIN(at, end);
}

/* Skips attributes, and macros that stand for pragmas. */
static uint32_t skip_prefixes(const Parser *parser, uint32_t at, uint32_t end)
{
    while (at < end) {
        if (is(parser, at, "[") && is(parser, at + 1, "["))
            at = hl_token_skip(parser->tokens, at);
        else if (is(parser, at, "__attribute__") ||
                 hl_c_is_pragma_macro(hl_token(parser->tokens, at)->macro))
            at = after_use(parser, at, end);
        else
            break;
    }
    return MIN(at, end);
}

static uint32_t unlabelled(Parser *parser, uint32_t begin, uint32_t end)
{
    uint32_t at = skip_prefixes(parser, begin, end);
    if (at == end)
        return end;
    if (is(parser, at, "{"))
        return group(parser, at, end);
    if ((is(parser, at, "for") || is(parser, at, "while")) && at + 1 < end &&
        is(parser, at + 1, "("))
        return for_or_while(parser, begin, at, end);
    if (is(parser, at, "do"))
        return do_while(parser, begin, at, end);
    if (is(parser, at, "if") || is(parser, at, "switch"))
        return if_or_switch(parser, at, end);
    if (is(parser, at, "try") || is(parser, at, "__try"))
        return try_block(parser, at, end);
    const HlMacro *macro = loop_macro(parser, at, end);
    if (macro && macro->governs)
        return macro_loop(parser, begin, at, end);
    return simple(parser, at, end);
}

static uint32_t statement(Parser *parser, uint32_t at, uint32_t end)
{
    /* A loop and its braces are two statements, but one level. */
    parser->scan->too_deep |= parser->depth > 2 * HL_MAX_NESTING;
    if (parser->scan->too_deep)
        return end;
    parser->depth++;
    at = unlabelled(parser, skip_labels(parser, at, end), end);
    parser->depth--;
    return at;
}

void hl_c_find_loops(HlScan *scan)
{
    Parser parser = {scan, scan->syntax.tokens, 0, 0};
    for (uint32_t at = 0; at < parser.tokens->len;)
        at = statement(&parser, at, parser.tokens->len);
}
