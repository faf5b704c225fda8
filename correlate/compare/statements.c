#include "correlate/compare/statements.h"

#include "ccff/base/pattern.h"
#include "correlate/model/names.h"

#define RECORDS " struct class union enum "
#define CONTROLS " for while if switch "
#define NEVER_DECLARED                                                                           \
    " void char short int long float double bool signed unsigned auto const struct class union " \
    "enum public private protected final override noexcept operator default __attribute__ asm "  \
    "__declspec alignas _Alignas decltype typeof sizeof static_assert _Static_assert requires "
#define FORTRAN_TYPES " integer real double complex logical character type class dimension common "

typedef struct {
    HlSource *source;
    const GArray *tokens;
    GPtrArray *all;
} Splitter;

static void free_statement(void *data)
{
    HlStatement *statement = data;
    g_ptr_array_unref(statement->words);
    g_ptr_array_unref(statement->declared);
    g_free(statement);
}

static HlStatement *add(const Splitter *splitter, HlStatementKind kind, uint32_t line,
                        uint32_t end_line)
{
    HlStatement *statement = g_new(HlStatement, 1);
    *statement = (HlStatement){kind, line, MAX(line, end_line), g_ptr_array_new(),
                               .declared = g_ptr_array_new()};
    g_ptr_array_add(splitter->all, statement);
    return statement;
}

static void add_word(GPtrArray *words, const GArray *tokens, uint32_t at)
{
    if (hl_token(tokens, at)->kind == HL_TOKEN_WORD)
        g_ptr_array_add(words, (void *)hl_intern(hl_token(tokens, at)->text));
}

static bool has(const Splitter *splitter, HlTokenRange range, const char *words)
{
    for (uint32_t at = range.begin; at < range.end; at = hl_token_skip(splitter->tokens, at))
        if (hl_token_among(splitter->tokens, at, words))
            return true;
    return false;
}

static HlStatement *add_code(const Splitter *splitter, HlTokenRange range)
{
    const uint32_t end_line = hl_token(splitter->tokens, range.end - 1)->end_line;
    HlStatement *statement =
        add(splitter, HL_STATEMENT_CODE, hl_token(splitter->tokens, range.begin)->line, end_line);
    for (uint32_t at = range.begin; at < range.end; at++)
        add_word(statement->words, splitter->tokens, at);
    const HlSourceFunction *function = hl_source_function_at(splitter->source, end_line);
    const HlFunctionSyntax *syntax = function ? hl_function_syntax(function) : NULL;
    if (!syntax || range.end <= syntax->whole.begin || range.begin >= syntax->whole.end)
        return statement;
    statement->function = function;
    statement->scope_line = statement->line;
    statement->scope_end_line = function->end_line;
    if (range.begin < syntax->body.begin) {
        statement->kind = HL_STATEMENT_HEAD;
        g_ptr_array_remove(statement->words, (void *)hl_name_last(function->name));
    }
    return statement;
}

/* In a function, a name needs a type before it, or is assigned to outside any loop. */
static bool is_local_declarator(const Splitter *splitter, uint32_t begin, uint32_t at)
{
    const GArray *tokens = splitter->tokens;
    if (at == begin)
        return hl_token_is(tokens, at + 1, "=") &&
               !hl_source_loop_at(splitter->source, hl_token(tokens, at)->line, 0);
    if (hl_token(tokens, at - 1)->kind == HL_TOKEN_WORD)
        return !hl_token_among(tokens, at - 1, " return else do case goto throw delete ");
    return at > begin + 1 && hl_token_among(tokens, at - 1, " * & && > >> , ");
}

static void find_declared(const Splitter *splitter, HlStatement *statement, HlTokenRange range)
{
    const GArray *tokens = splitter->tokens;
    bool in_value = false;
    int angles = 0;
    for (uint32_t at = range.begin; at < range.end; at = hl_token_skip(tokens, at)) {
        if (hl_token_is(tokens, at, ",") && angles <= 0)
            in_value = false;
        if (in_value)
            continue;
        angles += hl_token_is(tokens, at, "<") - hl_token_is(tokens, at, ">") -
                  2 * hl_token_is(tokens, at, ">>");
        if (angles > 0 || hl_token_among(tokens, at, NEVER_DECLARED))
            continue;
        in_value = hl_token_among(tokens, at, " = += -= *= /= ") ||
                   (statement->is_record && hl_token_is(tokens, at, ":"));
        if (hl_token_is(tokens, at, "(") && hl_token_is(tokens, at + 1, "*") &&
            hl_token_is(tokens, at + 3, ")") && hl_token_among(tokens, at + 4, " ( [ "))
            add_word(statement->declared, tokens, at + 2);
        else if (hl_token_among(tokens, at + 1, " = ; , [ ( { } : final __attribute__ ") &&
                 (!statement->function || is_local_declarator(splitter, range.begin, at)))
            add_word(statement->declared, tokens, at);
    }
}

/* After its last token. */
static uint32_t end_of_c(const GArray *tokens, uint32_t at, uint32_t end)
{
    if (hl_token_among(tokens, at, CONTROLS) && hl_token_is(tokens, at + 1, "("))
        return MIN(hl_token_skip(tokens, at + 1), end);
    while (at + 1 < end && !hl_token_among(tokens, at, " ; { } else do ") &&
           !hl_token_among(tokens, at + 1, CONTROLS))
        at++;
    return at + 1;
}

/* `block` has its closing brace. `whole` is what it is the inside of, or NULL. */
static void split_c(const Splitter *splitter, HlTokenRange block, HlStatement *whole, bool is_enum)
{
    const GArray *tokens = splitter->tokens;
    HlStatement *record = NULL;
    for (uint32_t at = block.begin; at < block.end;) {
        const HlTokenRange range = {at, end_of_c(tokens, at, block.end)};
        const bool opens = hl_token_is(tokens, range.end - 1, "{");
        HlStatement *statement = add_code(splitter, range);
        const bool is_head = statement->kind == HL_STATEMENT_HEAD;
        statement->is_record = opens && !is_head && has(splitter, range, RECORDS);
        statement->is_template = has(splitter, range, " template ") ||
                                 g_ptr_array_find(statement->words, hl_intern("auto"), NULL) ||
                                 (whole && whole->is_template);
        /* Callers name a method but not an operator, so that counts as part of its record. */
        statement->whole = is_head && !has(splitter, range, " operator ") ? NULL : whole;
        if (record)
            record->trailer = statement;
        record = statement->is_record ? statement : NULL;
        if (hl_token_among(tokens, at, CONTROLS)) {
            statement->scope_end_line = 0; /* its names are in the loop that it changes anyway */
        } else if (!is_head) {
            if (statement->function || (whole && whole->is_record && !is_enum)) {
                statement->scope_line = statement->function ? statement->line : whole->line;
                statement->scope_end_line = hl_token(tokens, block.end - 1)->line;
            }
            if (!has(splitter, range, " namespace ") &&
                (!whole || whole->is_record || statement->function))
                find_declared(splitter, statement, range);
        }
        at = range.end;
        if (!opens)
            continue;
        const uint32_t after = MIN(hl_token_skip(tokens, at - 1), block.end);
        /* The inside of a function, a block, a namespace or `extern "C"` is part of nothing new. */
        const bool plain = is_head || !statement->words->len ||
                           has(splitter, range, " namespace ") ||
                           hl_token(tokens, at - 2)->kind == HL_TOKEN_STRING;
        split_c(splitter, (HlTokenRange){at, after}, plain ? statement->whole : statement,
                has(splitter, range, " enum "));
        at = after;
    }
}

static void split_fortran(const Splitter *splitter)
{
    const GArray *tokens = splitter->tokens;
    HlStatement *record = NULL;
    for (HlTokenRange range = {0}; range.begin < tokens->len; range.begin = ++range.end) {
        while (hl_token(tokens, range.end)->kind != HL_TOKEN_END)
            range.end++;
        if (range.begin == range.end)
            continue;
        HlStatement *statement = add_code(splitter, range);
        statement->whole = record;
        const uint32_t colons = hl_token_find(tokens, range, "::");
        if (hl_token_is(tokens, range.begin, "type") &&
            !hl_token_among(tokens, range.begin + 1, " ( is = "))
            record = statement;
        else if (hl_token_among(tokens, range.begin, " end endtype "))
            record = NULL;
        if (statement->kind == HL_STATEMENT_HEAD || statement->whole)
            continue;
        if (hl_token_is(tokens, range.begin, "parameter") ||
            hl_token_is(tokens, range.begin, "use")) {
            for (uint32_t at = range.begin; at < range.end; at++)
                if (hl_token_among(tokens, at + 1, " = => "))
                    add_word(statement->declared, tokens, at);
        } else if (colons < range.end || hl_token_among(tokens, range.begin, FORTRAN_TYPES)) {
            for (uint32_t at = (colons < range.end ? colons : range.begin) + 1; at < range.end;
                 at = hl_token_skip(tokens, at))
                if (!hl_token_is(tokens, at - 1, "=") &&
                    (at + 1 == range.end || hl_token_among(tokens, at + 1, " , ( = => * ")))
                    add_word(statement->declared, tokens, at);
        }
    }
}

static void add_macros(const Splitter *splitter, const HlSyntax *syntax)
{
    HL_EACH (const HlMacro, macro, syntax->macros) {
        HlStatement *statement = add(splitter, HL_STATEMENT_MACRO, macro->line,
                                     hl_token(syntax->macro_tokens, macro->body.end - 1)->end_line);
        g_ptr_array_add(statement->declared, (void *)hl_intern(macro->name));
        for (uint32_t at = macro->body.begin; at < macro->body.end; at++)
            add_word(statement->words, syntax->macro_tokens, at);
    }
}

static void add_directives(const Splitter *splitter)
{
    static HlPattern directive = {
        .source =
            "^\\s*#\\s*(?:(if)\\w*|(el)\\w*|(endif)|pragma\\s+(?:STDC|float_control|"
            "GCC\\s+(?:optimize|target|p\\w+_options)|clang\\s+(?:optimize|attribute|fp)))(.*)"};
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    const uint32_t count = hl_source_line_count(splitter->source);
    for (uint32_t line = 1; line <= count; line++) {
        const char *text = hl_source_line(splitter->source, line);
        HlMatch match;
        if (!strchr(text, '#') || !hl_match_string(&directive, text, &match))
            continue;
        if (match.group[3].start) {
            /* Each `#if` is marked by a NULL under it and its other branches. */
            for (HlStatement *branch;
                 open->len && (branch = g_ptr_array_steal_index(open, open->len - 1));)
                branch->scope_end_line = line;
            continue;
        }
        HlStatement *statement = add(splitter, HL_STATEMENT_DIRECTIVE, line, line);
        statement->scope_line = line;
        statement->scope_end_line = count;
        g_auto(GStrv) words = g_strsplit_set(match.group[4].start, " \t()!&|<>=+-*/", -1);
        for (char **word = words; *word; word++)
            g_ptr_array_add(statement->words, (void *)hl_intern(*word));
        if (match.group[1].start)
            g_ptr_array_add(open, NULL);
        if (match.group[1].start || match.group[2].start)
            g_ptr_array_add(open, statement);
    }
}

static int by_line(const void *a, const void *b)
{
    return HL_COMPARE(((const HlStatement *)a)->line, ((const HlStatement *)b)->line);
}

GPtrArray *hl_statements(HlSource *source)
{
    const HlSyntax *syntax = hl_source_syntax(source);
    const Splitter splitter = {source, syntax->tokens,
                               g_ptr_array_new_with_free_func(free_statement)};
    if (!hl_source_scan(source, NULL))
        return splitter.all;
    if (hl_source_language(source) == HL_LANGUAGE_FORTRAN) {
        split_fortran(&splitter);
    } else {
        split_c(&splitter, (HlTokenRange){0, syntax->tokens->len}, NULL, false);
        add_macros(&splitter, syntax);
    }
    add_directives(&splitter);
    hl_sort(splitter.all, by_line);
    return splitter.all;
}
