/* Runs a language's lexer and scanner, and records what they find. */
#include "ccff/base/pattern.h"
#include "correlate/source/scan/fortran.h"

/* Room for the tokens is reserved, as growing would copy them again and again. */
enum {
    TOKENS_PER_LINE = 10,
    MAX_RESERVED_LINES = 10000
};

/* Pragmas that say nothing of the statement after them, by their first words. */
static const char *const standalone_pragmas[] = {
    "GCC diagnostic",
    "clang diagnostic",
    "warning",
    "message",
    "region",
    "endregion",
    "mark",
    "push_macro",
    "pop_macro",
    "STDC",
    "omp end",
    "omp barrier",
    "omp taskwait",
    "omp flush",
    "omp declare",
    "omp threadpriv",
    "omp target update",
    "omp target enter",
    "omp target exit",
    "acc end",
    "acc wait",
    "acc update",
    "acc enter",
    "acc exit",
    "dir$ attributes",
    "gcc$ attributes",
};

HlScan *hl_scan_new(const HlSource *source, bool fixed_form)
{
    HlScan *scan = g_new0(HlScan, 1);
    scan->source = source;
    scan->syntax.tokens =
        g_array_sized_new(FALSE, FALSE, sizeof(HlToken),
                          MIN(hl_source_line_count(source), MAX_RESERVED_LINES) * TOKENS_PER_LINE);
    scan->syntax.macro_tokens = g_array_new(FALSE, FALSE, sizeof(HlToken));
    scan->syntax.pragmas = g_array_new(FALSE, FALSE, sizeof(HlPragma));
    scan->syntax.macros = g_ptr_array_new();
    scan->syntax.included = g_array_new(FALSE, FALSE, sizeof(HlToken));
    scan->syntax.inclusions = g_array_new(FALSE, FALSE, sizeof(HlInclusion));
    scan->syntax.included_macro_tokens = g_array_new(FALSE, FALSE, sizeof(HlToken));
    scan->syntax.definitions = g_ptr_array_new_with_free_func(g_free);
    scan->syntax.latest = g_hash_table_new(g_str_hash, g_str_equal);
    scan->strings = g_string_chunk_new(1 << 11);
    scan->loops = g_ptr_array_new_with_free_func(g_free);
    scan->bodies = g_ptr_array_new_with_free_func(g_free);
    scan->by_end = g_ptr_array_new();
    scan->functions = g_ptr_array_new_with_free_func(g_free);

    if (hl_source_language(source) == HL_LANGUAGE_FORTRAN) {
        hl_fortran_lex(scan, fixed_form);
        hl_fortran_find_all(scan);
    } else {
        hl_c_lex(scan);
        hl_c_classify_macros(scan);
        hl_c_find_macro_pragmas(scan);
        hl_c_find_functions(scan);
        hl_c_find_loops(scan);
    }
    if (scan->too_deep) {
        g_ptr_array_set_size(scan->loops, 0);
        g_ptr_array_set_size(scan->functions, 0);
    }
    hl_scan_link(scan);
    return scan;
}

void hl_scan_free(HlScan *scan)
{
    HL_EACH (const HlLoopSyntax, loop, scan->loops)
        hl_tree_free(loop->tree);
    HL_EACH (const HlLoopSyntax, body, scan->bodies)
        hl_tree_free(body->tree);
    g_clear_pointer(&scan->declarations, hl_declarations_free);
    g_array_unref(scan->syntax.tokens);
    g_array_unref(scan->syntax.macro_tokens);
    g_array_unref(scan->syntax.pragmas);
    g_ptr_array_unref(scan->syntax.macros);
    g_array_unref(scan->syntax.included);
    g_array_unref(scan->syntax.inclusions);
    g_array_unref(scan->syntax.included_macro_tokens);
    g_ptr_array_unref(scan->syntax.definitions);
    g_hash_table_unref(scan->syntax.latest);
    g_string_chunk_free(scan->strings);
    g_ptr_array_unref(scan->loops);
    g_ptr_array_unref(scan->bodies);
    g_ptr_array_unref(scan->by_end);
    g_ptr_array_unref(scan->functions);
    g_free(scan->idioms);
    g_clear_pointer(&scan->jumps, g_array_unref);
    g_free(scan);
}

void hl_scan_match_brackets(HlScan *scan, GArray *tokens, uint32_t begin)
{
    HlToken *all = (HlToken *)tokens->data;
    uint32_t open[HL_MAX_NESTING], depth = 0, braces = 0;
    for (uint32_t at = begin; at < tokens->len; at++) {
        char c = all[at].text[0];
        all[at].match = at;
        if (all[at].kind == HL_TOKEN_OPEN && depth == HL_MAX_NESTING) {
            scan->too_deep = true;
        } else if (all[at].kind == HL_TOKEN_OPEN) {
            open[depth++] = at;
            braces += c == '{';
        } else if (all[at].kind == HL_TOKEN_CLOSE) {
            /* A lost parenthesis costs no more than the block that it is in. */
            while (c == '}' && braces && depth && all[open[depth - 1]].text[0] != '{')
                depth--;
            if (!depth || all[open[depth - 1]].text[0] != (c == ')' ? '(' : c == ']' ? '[' : '{'))
                continue;
            all[at].match = open[--depth];
            all[open[depth]].match = at;
            braces -= c == '}';
        }
    }
    while (depth--)
        if (all[open[depth]].text[0] == '{')
            all[open[depth]].match = tokens->len - 1;
}

static bool stands_alone(const HlPragma *pragma)
{
    for (size_t i = 0; i < G_N_ELEMENTS(standalone_pragmas); i++)
        if (g_str_has_prefix(pragma->text, standalone_pragmas[i]))
            return true;
    return false;
}

/* The index of the first pragma that comes after the token. */
static uint32_t pragmas_through(const GArray *pragmas, uint32_t token)
{
    return HL_LOWER_BOUND(at, pragmas->len, g_array_index(pragmas, HlPragma, at).token <= token);
}

static void attach_pragmas(const GArray *pragmas, HlLoopSyntax *loop)
{
    uint32_t end = pragmas_through(pragmas, loop->keyword);
    loop->pragmas = (HlTokenRange){end, end};
    for (uint32_t at = end; at--;) {
        const HlPragma *pragma = &g_array_index(pragmas, HlPragma, at);
        if (pragma->token < loop->whole.begin || (stands_alone(pragma) && at + 1 < end))
            break;
        if (stands_alone(pragma)) {
            loop->pragmas = (HlTokenRange){at, at};
            end = at;
            continue;
        }
        loop->pragmas.begin = at;
        loop->from = MIN(loop->from, hl_position(pragma->line, pragma->column));
        loop->loop.first_line = pragma->line;
    }
}

HlLoopSyntax *hl_scan_begin_loop(HlScan *scan, HlSourceLoopKind kind, uint32_t begin,
                                 uint32_t keyword)
{
    const HlToken *first = hl_token(scan->syntax.tokens, begin);
    const HlToken *word = hl_token(scan->syntax.tokens, keyword);
    HlLoopSyntax *loop = g_new0(HlLoopSyntax, 1);
    loop->loop = (HlSourceLoop){
        .kind = kind, .line = word->line, .column = word->column, .first_line = first->line};
    loop->keyword = keyword;
    loop->whole.begin = begin;
    loop->from = hl_position(first->line, first->column);
    attach_pragmas(scan->syntax.pragmas, loop);
    g_ptr_array_add(scan->loops, loop);
    return loop;
}

void hl_scan_end_loop(HlScan *scan, HlLoopSyntax *loop, uint32_t end)
{
    loop->whole.end = CLAMP(end, loop->keyword + 1, scan->syntax.tokens->len);
    const HlToken *last = hl_token(scan->syntax.tokens, loop->whole.end - 1);
    loop->loop.end_line = last->end_line;
    loop->loop.end_column = last->end_column;
    loop->to = hl_position(last->end_line, last->end_column);
}

HlFunctionSyntax *hl_scan_begin_function(HlScan *scan, const char *name, uint32_t name_at,
                                         uint32_t begin)
{
    HlFunctionSyntax *function = g_new0(HlFunctionSyntax, 1);
    function->function.name = hl_intern(name);
    function->function.line = hl_token(scan->syntax.tokens, name_at)->line;
    function->function.first_line = hl_token(scan->syntax.tokens, begin)->line;
    function->whole.begin = begin;
    g_ptr_array_add(scan->functions, function);
    return function;
}

void hl_scan_end_function(HlScan *scan, HlFunctionSyntax *function, uint32_t end)
{
    function->whole.end = end;
    function->function.end_line = hl_token(scan->syntax.tokens, end - 1)->end_line;
}

bool hl_pragma_lists(const HlPragma *pragma, const char *clause, const char *word)
{
    static HlPattern listed = {.source = "\\b(\\w+) *\\(([^()]*)\\)"};
    HlMatch match;
    for (const char *rest = pragma->text; hl_match_string(&listed, rest, &match);
         rest = match.group[0].start + match.group[0].length) {
        g_auto(GStrv) words = g_strsplit_set(hl_span_intern(match.group[2]), " \t,:", -1);
        if (g_str_equal(hl_span_intern(match.group[1]), clause) &&
            g_strv_contains((const char *const *)words, word))
            return true;
    }
    return false;
}
