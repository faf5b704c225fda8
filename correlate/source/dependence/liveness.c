/* What the rest of a function does with a variable that a loop uses, from its tokens. */
#include "correlate/source/dependence/nest.h"
#include "correlate/source/scan/jumps.h"

#define MAX_SCANNED_TOKENS 20000
#define MAX_MACRO_DEPTH 3

typedef struct {
    HlSource *source;
    const GArray *tokens;
    bool is_fortran;
    const HlFunctionSyntax *function;
    const HlSourceLoop *own;
    HlTokenRange loop;
    const HlVariable *variable;
} Scan;

static Scan scan_of(HlSource *source, const HlSourceLoop *loop, const HlVariable *variable)
{
    return (Scan){source,
                  hl_source_syntax(source)->tokens,
                  hl_source_language(source) == HL_LANGUAGE_FORTRAN,
                  hl_function_syntax(loop->function),
                  loop,
                  hl_loop_syntax(loop)->whole,
                  variable};
}

static bool is_named(const Scan *scan, uint32_t at)
{
    return hl_token_is(scan->tokens, at, scan->variable->name) &&
           !hl_token_among(scan->tokens, at - 1, scan->is_fortran ? " % " : " . -> :: ");
}

/* Whether a macro's body names the variable, and so may read it. */
static bool hides(const HlMacro *macro, const char *name, int depth)
{
    if (!macro || !depth ||
        hl_token_find(macro->tokens, macro->parameters, name) < macro->parameters.end)
        return false;
    for (uint32_t at = macro->body.begin; at < macro->body.end; at++)
        if (hl_token_is(macro->tokens, at, name) ||
            hides(hl_token(macro->tokens, at)->macro, name, depth - 1))
            return true;
    return false;
}

static bool is_too_long(const Scan *scan)
{
    return scan->function->whole.end - scan->function->whole.begin > MAX_SCANNED_TOKENS;
}

static bool takes_address(const Scan *scan, uint32_t at)
{
    const GArray *tokens = scan->tokens;
    if (hl_token_among(tokens, at + 1, " [ -> "))
        return false;
    if (hl_token_is(tokens, at - 1, "&"))
        return hl_token(tokens, at - 2)->kind != HL_TOKEN_WORD &&
               hl_token(tokens, at - 2)->kind != HL_TOKEN_NUMBER &&
               !hl_token_is(tokens, at - 2, "]");
    return (hl_token_among(tokens, at - 1, " = ( { ") && hl_token_is(tokens, at - 3, "&")) ||
           (hl_token_is(tokens, at - 1, "(") && hl_token_among(tokens, at - 2, " ref cref "));
}

static uint32_t outermost_end(const HlSourceLoop *loop)
{
    while (loop->parent)
        loop = loop->parent;
    return hl_loop_syntax(loop)->whole.end;
}

/* Whether an array's name stands for an element here, whose address not even a macro takes. */
static bool is_only_element(const Scan *scan, uint32_t at)
{
    if (!hl_token_is(scan->tokens, at + 1, "["))
        return false;
    while (at-- && !hl_token_among(scan->tokens, at, " ; { } ")) {
        const HlMacro *macro = hl_token(scan->tokens, at)->macro;
        if (hl_token_is(scan->tokens, at, "&") || (macro && macro->takes_arguments))
            return false;
    }
    return true;
}

static bool is_exposed(HlSource *source, const HlSourceLoop *loop, const HlVariable *variable)
{
    const Scan scan = scan_of(source, loop, variable);
    const HlType type = variable->type;
    if (variable->storage == HL_STORAGE_CONSTANT)
        return false;
    if (scan.is_fortran)
        return type.is_target || type.is_pointer || type.shares_storage;
    if (variable->storage == HL_STORAGE_GLOBAL || variable->storage == HL_STORAGE_MEMBER ||
        variable->storage == HL_STORAGE_UNKNOWN || type.is_reference || is_too_long(&scan))
        return true;
    for (uint32_t at = variable->token + 1, end = outermost_end(loop); at < end; at++)
        if (is_named(&scan, at) && takes_address(&scan, at))
            return true;
    return false;
}

bool hl_nest_exposes(const HlLoopNest *nest, const HlVariable *variable)
{
    void *known;
    if (!g_hash_table_lookup_extended(nest->exposed, variable, NULL, &known)) {
        known = GINT_TO_POINTER(is_exposed(nest->source, nest->root->node->loop, variable));
        g_hash_table_insert(nest->exposed, (void *)variable, known);
    }
    return known;
}

bool hl_is_reassigned(HlSource *source, const HlSourceLoop *loop, const HlVariable *variable)
{
    const Scan scan = scan_of(source, loop, variable);
    if (is_too_long(&scan))
        return true;
    for (uint32_t at = MAX(variable->token + 1, scan.function->body.begin),
                  end = outermost_end(loop);
         at < end; at++)
        if (is_named(&scan, at) &&
            (takes_address(&scan, at) ||
             (hl_token_is(scan.tokens, at + 1, "=") && !hl_token_is(scan.tokens, at - 1, "*")) ||
             hl_token_is(scan.tokens, at - 2, "swap") || hl_token_is(scan.tokens, at - 4, "swap")))
            return true;
    return false;
}

static const HlSourceLoop *loop_at(const Scan *scan, uint32_t at)
{
    const HlToken *token = hl_token(scan->tokens, at);
    return hl_source_loop_at(scan->source, token->line, token->column);
}

static uint32_t statement_end(const Scan *scan, uint32_t at)
{
    while (hl_token(scan->tokens, at)->kind != HL_TOKEN_END && !hl_token_is(scan->tokens, at, ";"))
        at++;
    return at;
}

/* The end of the statements that follow the one at `at` in its block. */
static uint32_t block_end(const Scan *scan, uint32_t at, const HlSourceLoop *around)
{
    const GArray *tokens = scan->tokens;
    const uint32_t limit = around ? hl_loop_syntax(around)->body.end : scan->function->body.end;
    if (!scan->is_fortran) {
        while (at < limit && !hl_token_among(tokens, at, " } case default "))
            at = hl_token_skip(tokens, at);
        return at;
    }
    for (unsigned depth = 0; (at = statement_end(scan, at) + 1) < limit;) {
        const bool ends_if = hl_token_is(tokens, at, "endif") ||
                             (hl_token_is(tokens, at, "end") && hl_token_is(tokens, at + 1, "if"));
        const bool continues = hl_token_among(tokens, at, " else elseif ");
        if (hl_token_among(tokens, at, " case type class contains entry ") ||
            (!depth && (ends_if || continues)) || hl_token_is(tokens, at + 1, ":"))
            return at;
        depth += !continues && hl_token_is(tokens, statement_end(scan, at) - 1, "then");
        depth -= ends_if;
    }
    return limit;
}

static bool starts_statement(const Scan *scan, uint32_t at)
{
    return scan->is_fortran ? hl_token(scan->tokens, at - 1)->kind == HL_TOKEN_END
                            : hl_token_among(scan->tokens, at - 1, " ; { } ");
}

/* Where the value that is assigned at this token stops being the only one that can be read. */
static uint32_t covered_end(const Scan *scan, uint32_t at)
{
    const HlSourceLoop *loop = loop_at(scan, at);
    const HlTokenRange init = loop ? hl_loop_syntax(loop)->init : (HlTokenRange){0};
    const bool in_header = at >= init.begin && at < init.end;
    if (!in_header &&
        (!starts_statement(scan, at) || (loop && at < hl_loop_syntax(loop)->body.begin)))
        return at + 1;
    for (uint32_t i = at + 1, end = in_header ? init.end : statement_end(scan, at); i < end; i++)
        if (is_named(scan, i))
            return at + 1;
    uint32_t end = in_header ? hl_loop_syntax(loop)->whole.end : block_end(scan, at, loop);
    /* What a header of C sets beside its counter, as a sum, is there after its loop too. */
    if (in_header && !scan->is_fortran &&
        starts_statement(scan, hl_loop_syntax(loop)->whole.begin) &&
        hl_token_among(scan->tokens, at - 1, " ( , "))
        end = block_end(scan, end, loop->parent);
    /* Of what comes before our loop, it covers what no loop leads back to. */
    if (at < scan->loop.begin && end > scan->loop.begin) {
        end = scan->loop.begin;
        for (const HlSourceLoop *outer = scan->own; outer; outer = outer->parent)
            if (hl_loop_syntax(outer)->whole.begin > at)
                end = hl_loop_syntax(outer)->whole.begin;
    }
    return hl_first_entry(scan->source, scan->function->body, (HlTokenRange){at, end});
}

/* The counter of an implied do such as (x(i), i = 1, n) that opens here; else `at`. */
static uint32_t implied_counter(const Scan *scan, uint32_t at)
{
    const GArray *tokens = scan->tokens;
    if (!scan->is_fortran || !hl_token_is(tokens, at, "(") ||
        hl_token(tokens, at - 1)->kind == HL_TOKEN_WORD)
        return at;
    const HlTokenRange inside = hl_token_inside(tokens, at);
    const uint32_t equals = hl_token_find(tokens, inside, "=");
    return equals < inside.end && is_named(scan, equals - 1) && hl_token_is(tokens, equals - 2, ",")
               ? equals - 1
               : at;
}

static bool is_read_in(const Scan *scan, HlTokenRange range)
{
    for (uint32_t at = range.begin; at < range.end; at++) {
        if (hides(hl_token(scan->tokens, at)->macro, scan->variable->name, MAX_MACRO_DEPTH))
            return true;
        at = implied_counter(scan, at);
        if (!is_named(scan, at))
            continue;
        if (!hl_token_is(scan->tokens, at + 1, "="))
            return true;
        at = MAX(at, covered_end(scan, at) - 1);
    }
    return false;
}

/* Name lists and lambdas read variables out of the order of the text. */
static bool is_irregular(const Scan *scan)
{
    const HlFunctionSyntax *function = scan->function;
    for (uint32_t at = function->whole.begin; at < function->body.end; at++) {
        const HlToken *token = hl_token(scan->tokens, at);
        if (scan->is_fortran && at < function->body.begin && is_named(scan, at))
            return true;
        if (scan->is_fortran && hl_token_is(scan->tokens, at, "namelist"))
            return true;
        if (*token->text == '[' && at > scan->variable->token && at < scan->loop.begin &&
            hl_token_is(scan->tokens, at + 1, "&"))
            return true;
    }
    return false;
}

bool hl_is_live_after(HlSource *source, const HlSourceLoop *loop, const HlVariable *variable)
{
    const Scan scan = scan_of(source, loop, variable);
    if (variable->storage != HL_STORAGE_GLOBAL && variable->token > scan.loop.begin &&
        variable->token < scan.loop.end && !scan.is_fortran)
        return false;
    const bool is_local = variable->storage == HL_STORAGE_LOCAL ||
                          variable->storage == HL_STORAGE_INNER ||
                          (variable->storage == HL_STORAGE_PARAMETER && !scan.is_fortran);
    if (!is_local || is_too_long(&scan) || is_exposed(source, loop, variable) ||
        is_irregular(&scan))
        return true;
    const HlSourceLoop *outermost = loop;
    while (outermost->parent)
        outermost = outermost->parent;
    const HlTokenRange body = scan.function->body,
                       before = {body.begin - 1, hl_loop_syntax(outermost)->whole.begin};
    const uint32_t again =
        MAX(hl_first_entry(source, body, before), scan.is_fortran ? 0 : variable->token + 1);
    return is_read_in(&scan, (HlTokenRange){scan.loop.end, body.end}) ||
           is_read_in(&scan, (HlTokenRange){again, scan.loop.begin});
}

/* Whether the function assigns to an element of it. A reference to a function looks the same. */
static bool is_fortran_array(const Scan *scan, const char *name)
{
    const HlVariable *known =
        hl_node_variable_named(hl_tree_root(hl_tree_of(scan->source, scan->own)), name);
    for (uint32_t at = scan->function->body.begin; !known && at < scan->function->body.end; at++)
        if (hl_token_is(scan->tokens, at, name) && hl_token_is(scan->tokens, at + 1, "(") &&
            hl_token_is(scan->tokens, hl_token_skip(scan->tokens, at + 1), "="))
            return true;
    return known && known->type.rank;
}

static bool may_change_at(const Scan *scan, uint32_t at)
{
    const GArray *tokens = scan->tokens;
    if (hides(hl_token(tokens, at)->macro, scan->variable->name, MAX_MACRO_DEPTH))
        return true;
    if (!is_named(scan, at))
        return false;
    if (hl_token_among(tokens, at + 1, " = += -= *= /= %= &= |= ^= <<= >>= ++ -- ") ||
        hl_token_among(tokens, at - 1, " ++ -- >> "))
        return true;
    uint32_t first = at;
    while (!starts_statement(scan, first))
        first--;
    first += hl_token(tokens, first)->kind == HL_TOKEN_NUMBER;
    if (!hl_token_among(tokens, at - 1, " ( , ) ") ||
        !(hl_token_among(tokens, at + 1, " , ) ") ||
          hl_token(tokens, at + 1)->kind == HL_TOKEN_END))
        return false;
    /* As an argument, or an item of input. */
    if (!scan->is_fortran)
        return !hl_token_is(tokens, first, "for") || hl_token_is(tokens, at - 1, ",");
    const char *owner = NULL;
    for (; first < at; first++) {
        if (hl_token_among(tokens, first, " read inquire "))
            return true;
        if (hl_token_is(tokens, first, "(") && hl_token(tokens, first)->match > at)
            owner = hl_token(tokens, first - 1)->text;
    }
    return owner && !hl_word_among(owner, " if min max min0 max0 abs mod ") &&
           !is_fortran_array(scan, owner);
}

static bool is_unchanged(const Scan *scan, HlTokenRange range)
{
    const HlStorage storage = scan->variable->storage;
    if ((storage != HL_STORAGE_LOCAL && storage != HL_STORAGE_PARAMETER) ||
        is_exposed(scan->source, scan->own, scan->variable))
        return false;
    while (range.begin < range.end && !may_change_at(scan, range.begin))
        range.begin++;
    return range.begin == range.end;
}

const HlVariable *hl_nest_origin(const HlLoopNest *nest, const HlVariable *variable,
                                 int64_t *offset)
{
    enum {
        MOST_TOKENS = 2000
    };
    const HlNode *root = hl_tree_root(nest->tree);
    Scan scan = scan_of(nest->source, root->loop, variable);
    const GArray *tokens = scan.tokens;
    const uint32_t first =
        MAX(scan.function->body.begin, scan.loop.begin - MIN(scan.loop.begin, MOST_TOKENS));
    uint32_t at = scan.loop.begin;
    while (at > first && !(is_named(&scan, at) && hl_token_is(tokens, at + 1, "=")))
        at--;
    const HlToken *number = hl_token(tokens, at + 4);
    guint64 amount;
    if (at == first || !(starts_statement(&scan, at) || at == variable->token) ||
        statement_end(&scan, at) != at + 5 || !hl_token_among(tokens, at + 3, " + - ") ||
        hl_token(tokens, at + 2)->macro ||
        !g_ascii_string_to_unsigned(number->text, 10, 0, 7, &amount, NULL))
        return NULL;
    const HlVariable *origin = hl_node_variable_named(root, hl_token(tokens, at + 2)->text);
    HlTokenRange range = {at + 5, scan.loop.end};
    for (const HlSourceLoop *outer = root->loop->parent; outer; outer = outer->parent)
        if (hl_loop_syntax(outer)->whole.begin > at)
            range.end = hl_loop_syntax(outer)->whole.end;
    if (!origin || origin == variable || origin->token > at || variable->token > at ||
        origin->type.base != HL_BASE_INTEGER || origin->type.is_unsigned ||
        variable->type.is_unsigned || variable->type.size < origin->type.size ||
        block_end(&scan, at, loop_at(&scan, at)) < range.end ||
        hl_first_entry(nest->source, scan.function->body, (HlTokenRange){at, range.end}) <
            range.end ||
        is_too_long(&scan) || is_irregular(&scan) || !is_unchanged(&scan, range))
        return NULL;
    scan.variable = origin;
    *offset = hl_token_is(tokens, at + 3, "-") ? -(int64_t)amount : (int64_t)amount;
    const HlTokenRange whole = scan.function->whole;
    const bool may_be_shared = scan.is_fortran
                                   ? hl_token_find(tokens, whole, "contains") < whole.end
                                   : is_irregular(&scan);
    return !may_be_shared && is_unchanged(&scan, range) ? origin : NULL;
}

bool hl_nest_hides_array(const HlLoopNest *nest, const HlVariable *array)
{
    const HlSourceLoop *loop = nest->root->node->loop;
    const Scan scan = scan_of(nest->source, loop, array);
    const HlType type = array->type;
    /* C++ binds references without a sign of it, and a record may hold arrays. */
    if (hl_source_language(nest->source) != HL_LANGUAGE_C || array->storage != HL_STORAGE_LOCAL ||
        type.rank != 1 || type.is_pointer || !type.base || type.base == HL_BASE_RECORD ||
        is_too_long(&scan))
        return false;
    for (uint32_t at = array->token + 1, end = outermost_end(loop); at < end; at++)
        if (is_named(&scan, at) && !is_only_element(&scan, at))
            return false;
    return true;
}
