/* Turns C or C++ into tokens, pragmas and macro definitions. Macros are not expanded. */
#include "correlate/source/scan/preprocessor.h"

#define MAX_RAW_DELIMITER 16
#define MAX_MACRO_BRACES 8

typedef struct {
    const HlSource *source;
    const char *start, *at; /* the line, and the next byte in it; NULL past the last line */
    uint32_t line;
} Cursor;

typedef struct {
    HlScan *scan;
    Cursor cursor;
    HlToken token; /* the one being read */
    GString *text;
    HlPreprocessor *preprocessor;
    HlConditionals *conditionals;
    bool is_own;            /* it reads the scan's own file, as C or C++ */
    GArray *directives;     /* the tokens of the current directive follow those of the macros */
    const HlMacro *pending; /* its braces follow its arguments */
    int pending_balance;
    uint32_t header_end; /* how many tokens there were after the last loop header */
    int header_balance;
    bool in_header;
} Lexer;

static void next_line(Cursor *cursor)
{
    cursor->start = cursor->at = hl_source_line(cursor->source, ++cursor->line);
}

/* The next byte after any continuations: '\n' at the end of a line, 0 at the end of the file. */
static inline char peek(Cursor *cursor)
{
    while (cursor->at && *cursor->at == '\\' && !cursor->at[1 + strspn(cursor->at + 1, " \t")])
        next_line(cursor);
    return (char)(cursor->at ? *cursor->at ?: '\n' : 0);
}

static void advance(Cursor *cursor)
{
    if (cursor->at && !*cursor->at++)
        next_line(cursor);
}

static bool accept(Cursor *cursor, const char *text)
{
    if (peek(cursor) != *text)
        return false;
    Cursor ahead = *cursor;
    for (; *text; text++, advance(&ahead))
        if (peek(&ahead) != *text)
            return false;
    *cursor = ahead;
    return true;
}

/* Moves to the next of `stops` on this line. They include the backslash of a continuation. */
static void skip_to(Cursor *cursor, const char *stops)
{
    advance(cursor);
    if (cursor->at)
        cursor->at += strcspn(cursor->at, stops);
}

/* Skips blanks and comments, up to the end of the line. Returns the byte after them. */
static char skip_blanks(Cursor *cursor)
{
    for (;;) {
        while (cursor->at && *cursor->at == ' ')
            cursor->at++;
        char c = peek(cursor);
        if (c != '\n' && (g_ascii_isspace(c) || c == '\v' || c == '\x1a')) {
            advance(cursor);
        } else if (c == '/' && accept(cursor, "//")) {
            while (peek(cursor) && peek(cursor) != '\n')
                skip_to(cursor, "\\");
        } else if (c == '/' && accept(cursor, "/*")) {
            while (peek(cursor) && !accept(cursor, "*/"))
                skip_to(cursor, "*\\");
        } else {
            return c;
        }
    }
}

static uint32_t column_of(const Cursor *cursor)
{
    return (uint32_t)(cursor->at - cursor->start) + 1;
}

static void take(Lexer *lexer)
{
    if (!lexer->cursor.at)
        return;
    g_string_append_c(lexer->text, *lexer->cursor.at ?: '\n');
    lexer->token.end_line = lexer->cursor.line;
    lexer->token.end_column = column_of(&lexer->cursor);
    advance(&lexer->cursor);
}

/* A quote that is never closed ends with its line. */
static void read_quoted(Lexer *lexer, char quote)
{
    bool escaped = false;
    take(lexer);
    for (char c; (c = peek(&lexer->cursor)) && c != '\n'; escaped = !escaped && c == '\\') {
        take(lexer);
        if (c == quote && !escaped)
            break;
    }
}

static bool read_raw_string(Lexer *lexer)
{
    static const char *const prefixes[] = {"R", "LR", "uR", "UR", "u8R", NULL};
    if (!g_strv_contains(prefixes, lexer->text->str))
        return false;
    const char *delimiter = lexer->cursor.at + 1;
    size_t length = strcspn(delimiter, "() \\\"");
    if (length > MAX_RAW_DELIMITER || delimiter[length] != '(')
        return false;
    g_autofree char *closer = g_strdup_printf(")%.*s\"", (int)length, delimiter);
    while (lexer->cursor.at && strncmp(lexer->cursor.at, closer, length + 2) != 0)
        take(lexer);
    for (size_t i = 0; i < length + 2; i++)
        take(lexer);
    return true;
}

static void read_number(Lexer *lexer)
{
    for (char c, last = 0; (c = peek(&lexer->cursor)); last = c) {
        bool sign = (c == '+' || c == '-') && last && strchr("eEpP", last);
        bool separator = c == '\'' && g_ascii_isxdigit(lexer->cursor.at[1]);
        if (!hl_is_word_byte(c) && c != '.' && !sign && !separator)
            break;
        take(lexer);
    }
}

static size_t operator_length(const char *text)
{
    static const char *const longer[] = {
        "<<=", ">>=", "<=>", "...", "->*", "::", "->", "++", "--", "<<", ">>", "<=", ">=", "==",
        "!=",  "&&",  "||",  "+=",  "-=",  "*=", "/=", "%=", "&=", "|=", "^=", "##", ".*",
    };
    if (!text[1] || !strchr("<>=.:+-&|#*", text[1]))
        return 1;
    for (size_t i = 0; i < G_N_ELEMENTS(longer); i++)
        if (text[0] == longer[i][0] && strncmp(text, longer[i], strlen(longer[i])) == 0)
            return strlen(longer[i]);
    return 1;
}

static HlTokenKind read_text(Lexer *lexer, char c)
{
    if (g_ascii_isdigit(c) || (c == '.' && g_ascii_isdigit(lexer->cursor.at[1]))) {
        read_number(lexer);
        return HL_TOKEN_NUMBER;
    }
    if (hl_is_word_byte(c)) {
        while (hl_is_word_byte(c = peek(&lexer->cursor)))
            take(lexer);
        return c == '"' && read_raw_string(lexer) ? HL_TOKEN_STRING : HL_TOKEN_WORD;
    }
    if (c == '"' || c == '\'') {
        read_quoted(lexer, c);
        return HL_TOKEN_STRING;
    }
    for (size_t left = operator_length(lexer->cursor.at); left; left--)
        take(lexer);
    return HL_TOKEN_OPERATOR;
}

/* Most tokens are single characters or words within one line, which need no assembling. */
static bool read_plain(Lexer *lexer)
{
    static const char singles[][2] = {['('] = "(", [')'] = ")", ['['] = "[", [']'] = "]",
                                      ['{'] = "{", ['}'] = "}", [','] = ",", [';'] = ";"};
    HlToken *token = &lexer->token;
    const char *start = lexer->cursor.at, *end = start;
    const unsigned char c = (unsigned char)*start;
    if (c < G_N_ELEMENTS(singles) && *singles[c]) {
        token->kind = c == '(' || c == '[' || c == '{' ? HL_TOKEN_OPEN
                      : c == ',' || c == ';'           ? HL_TOKEN_OPERATOR
                                                       : HL_TOKEN_CLOSE;
        token->text = singles[c];
        end++;
    } else {
        while (hl_is_word_byte(*end))
            end++;
        if (end == start || g_ascii_isdigit(c) || *end == '\\' || *end == '"')
            return false;
        token->kind = HL_TOKEN_WORD;
        token->text = g_string_chunk_insert_len(lexer->scan->strings, start, end - start);
    }
    lexer->cursor.at = end;
    token->end_line = token->line;
    token->end_column = column_of(&lexer->cursor) - 1;
    return true;
}

/* Reads lexer->token, unless the line ends first. */
static bool read_token(Lexer *lexer)
{
    char c = skip_blanks(&lexer->cursor);
    if (!c || c == '\n')
        return false;
    HlToken *token = &lexer->token;
    *token = (HlToken){.line = lexer->cursor.line, .column = column_of(&lexer->cursor)};
    if (!read_plain(lexer)) {
        g_string_truncate(lexer->text, 0);
        token->kind = read_text(lexer, c);
        token->text = g_string_chunk_insert_len(lexer->scan->strings, lexer->text->str,
                                                (gssize)lexer->text->len);
    }
    if (token->kind == HL_TOKEN_WORD && lexer->preprocessor->starts_macro[(unsigned char)c])
        token->macro = hl_macro_at(&lexer->scan->syntax, token->text, UINT32_MAX);
    return true;
}

static void add_pragma(Lexer *lexer, const char *text, const HlToken *first)
{
    HlSyntax *syntax = &lexer->scan->syntax;
    HlPragma pragma = {g_string_chunk_insert(lexer->scan->strings, text), first->line,
                       first->column, syntax->tokens->len};
    if (lexer->is_own)
        g_array_append_val(syntax->pragmas, pragma);
}

/* Makes it the latest definition of its name. */
static HlMacro *add_macro(Lexer *lexer, const HlToken *name)
{
    HlSyntax *syntax = &lexer->scan->syntax;
    HlMacro *macro = g_new(HlMacro, 1);
    *macro = (HlMacro){.name = name->text,
                       .line = name->line,
                       .tokens = lexer->directives,
                       .time = syntax->tokens->len + syntax->included->len,
                       .earlier = g_hash_table_lookup(syntax->latest, name->text),
                       .is_doubtful = lexer->conditionals->is_doubtful};
    g_ptr_array_add(syntax->definitions, macro);
    g_hash_table_insert(syntax->latest, (char *)macro->name, macro);
    return macro;
}

/* The name is at `at`, and the rest of the definition follows it. */
static void define(Lexer *lexer, uint32_t at)
{
    GArray *tokens = lexer->directives;
    hl_scan_match_brackets(lexer->is_own ? lexer->scan : &(HlScan){0}, tokens, at);
    const HlToken *name = hl_token(tokens, at), *next = hl_token(tokens, at + 1);
    HlMacro *macro = add_macro(lexer, name);
    macro->body = (HlTokenRange){at + 1, tokens->len};
    if (next->text[0] == '(' && next->line == name->line && next->column == name->end_column + 1) {
        macro->takes_arguments = true;
        macro->parameters = hl_token_inside(tokens, at + 1);
        macro->body.begin = hl_token_skip(tokens, at + 1);
    }
    for (uint32_t i = macro->body.begin; i < macro->body.end; i++) {
        const HlToken *token = hl_token(tokens, i);
        macro->braces +=
            token->macro ? token->macro->braces : (token->text[0] == '{') - (token->text[0] == '}');
    }
    macro->braces = CLAMP(macro->braces, -MAX_MACRO_BRACES, MAX_MACRO_BRACES);
    if (lexer->is_own)
        g_ptr_array_add(lexer->scan->syntax.macros, macro);
    lexer->preprocessor->starts_macro[(unsigned char)*macro->name] = true;
}

static void read_pragma(Lexer *lexer, const HlToken *hash, HlTokenRange words)
{
    g_autofree char *text = hl_token_spell(lexer->directives, words);
    if (strcmp(text, "once") == 0)
        g_hash_table_add(lexer->preprocessor->read_once, (void *)lexer->cursor.source);
    add_pragma(lexer, text, hash);
}

/* The included file's own directives go where this one's tokens are, so those are moved first. */
static void read_include(Lexer *lexer, uint32_t begin)
{
    GArray *tokens = lexer->directives;
    g_autoptr(GArray) name = g_array_new(FALSE, FALSE, sizeof(HlToken));
    g_array_append_vals(name, hl_token(tokens, begin + 1), tokens->len - begin - 1);
    g_array_set_size(tokens, begin);
    hl_c_include(lexer->preprocessor, lexer->cursor.source, name, lexer->conditionals->is_doubtful);
}

static void read_directive(Lexer *lexer)
{
    const HlToken hash = lexer->token;
    const HlConditionals *state = lexer->conditionals;
    GArray *tokens = lexer->directives;
    const uint32_t begin = tokens->len;
    while (read_token(lexer))
        g_array_append_val(tokens, lexer->token);
    lexer->conditionals->has_more |=
        !state->open && !hl_token_among(tokens, begin, " if ifndef pragma ");
    const HlToken *name = hl_token(tokens, begin + 1);
    const bool defines = hl_token_is(tokens, begin, "define") && name->kind == HL_TOKEN_WORD;
    if (!state->dead && defines) {
        g_array_remove_index(tokens, begin);
        define(lexer, begin);
        return;
    }
    if (!state->dead && hl_token_among(tokens, begin, " include include_next ")) {
        read_include(lexer, begin);
        return;
    }
    /* A pragma has no code by which to tell, and advice must not repeat one that is there. */
    if (hl_token_is(tokens, begin, "pragma") && (!state->dead || state->is_doubtful))
        read_pragma(lexer, &hash, (HlTokenRange){begin + 1, tokens->len});
    else if (!state->dead && hl_token_is(tokens, begin, "undef"))
        add_macro(lexer, name)->is_undefined = true;
    else if (defines && state->is_doubtful)
        g_hash_table_add(lexer->preprocessor->perhaps_defined, (char *)name->text);
    else
        hl_conditionals_follow(
            lexer->conditionals, lexer->preprocessor, tokens, (HlTokenRange){begin, tokens->len},
            lexer->is_own && lexer->header_end == lexer->scan->syntax.tokens->len);
    g_array_set_size(tokens, begin);
}

/* Reads the rest of `_Pragma("...")`. */
static void read_pragma_operator(Lexer *lexer)
{
    HlToken first = lexer->token;
    const char *text = "";
    for (int depth = 0; read_token(lexer);) {
        if (lexer->token.kind == HL_TOKEN_STRING)
            text = lexer->token.text + 1;
        depth += (lexer->token.kind == HL_TOKEN_OPEN) - (lexer->token.kind == HL_TOKEN_CLOSE);
        if (depth <= 0)
            break;
    }
    g_autofree char *unquoted = g_strndup(text, strcspn(text, "\""));
    add_pragma(lexer, unquoted, &first);
}

static void append(Lexer *lexer, const HlToken *token)
{
    g_array_append_vals(lexer->scan->syntax.tokens, token, 1);
    lexer->conditionals->balance +=
        (token->kind == HL_TOKEN_OPEN) - (token->kind == HL_TOKEN_CLOSE);
}

static void append_included(Lexer *lexer)
{
    const HlSyntax *syntax = &lexer->scan->syntax;
    GArray *all = syntax->inclusions;
    if (!all->len || g_array_index(all, HlInclusion, all->len - 1).before != syntax->tokens->len)
        g_array_append_vals(all, &(HlInclusion){syntax->tokens->len, {syntax->included->len, 0}},
                            1);
    g_array_append_val(syntax->included, lexer->token);
    g_array_index(all, HlInclusion, all->len - 1).tokens.end = syntax->included->len;
}

/* Adds the braces that a macro leaves open, or closes, where its use ends. */
static void add_macro_braces(Lexer *lexer)
{
    const HlMacro *macro = lexer->token.macro;
    if (macro && macro->braces && !lexer->pending &&
        (!macro->takes_arguments || skip_blanks(&lexer->cursor) == '(')) {
        lexer->pending = macro;
        lexer->pending_balance = lexer->conditionals->balance;
        if (macro->takes_arguments)
            return;
    }
    if (!lexer->pending || lexer->conditionals->balance > lexer->pending_balance)
        return;
    int braces = g_steal_pointer(&lexer->pending)->braces;
    const HlToken *last = &lexer->token;
    HlToken brace = {.kind = braces > 0 ? HL_TOKEN_OPEN : HL_TOKEN_CLOSE,
                     .text = braces > 0 ? "{" : "}",
                     .line = last->end_line,
                     .column = last->end_column,
                     .end_line = last->end_line,
                     .end_column = last->end_column};
    for (int left = ABS(braces); left; left--)
        append(lexer, &brace);
}

static void note_loop_header(Lexer *lexer)
{
    const GArray *tokens = lexer->scan->syntax.tokens;
    if (hl_token_is(tokens, tokens->len - 1, "for") ||
        hl_token_is(tokens, tokens->len - 1, "while")) {
        lexer->in_header = true;
        lexer->header_balance = lexer->conditionals->balance;
    } else if (lexer->in_header && lexer->conditionals->balance <= lexer->header_balance) {
        lexer->in_header = false;
        lexer->header_end = tokens->len;
    }
}

static void read_line(Lexer *lexer)
{
    HlConditionals *state = lexer->conditionals;
    for (bool first = true; read_token(lexer); first = false) {
        const bool is_directive = first && strcmp(lexer->token.text, "#") == 0;
        state->has_more |= !(state->open && state->open->len) && (state->guard || !is_directive);
        if (is_directive) {
            read_directive(lexer);
        } else if (lexer->conditionals->dead) {
            continue;
        } else if (*lexer->token.text == '_' && (strcmp(lexer->token.text, "_Pragma") == 0 ||
                                                 strcmp(lexer->token.text, "__pragma") == 0)) {
            read_pragma_operator(lexer);
        } else if (!lexer->is_own) {
            append_included(lexer);
        } else {
            append(lexer, &lexer->token);
            note_loop_header(lexer);
            add_macro_braces(lexer);
        }
    }
    advance(&lexer->cursor);
}

static Lexer new_lexer(HlPreprocessor *preprocessor, HlConditionals *conditionals, uint32_t line)
{
    HlScan *scan = preprocessor->scan;
    const bool is_own = conditionals->file == scan->source &&
                        hl_source_language(scan->source) != HL_LANGUAGE_FORTRAN;
    Lexer lexer = {.scan = scan,
                   .cursor = {.source = conditionals->file, .line = line - 1},
                   .text = g_string_new(NULL),
                   .preprocessor = preprocessor,
                   .conditionals = conditionals,
                   .is_own = is_own,
                   .directives =
                       is_own ? scan->syntax.macro_tokens : scan->syntax.included_macro_tokens};
    next_line(&lexer.cursor);
    return lexer;
}

void hl_c_lex_file(HlPreprocessor *preprocessor, const HlSource *file, bool is_doubtful)
{
    HlConditionals conditionals = {.file = file, .is_doubtful = is_doubtful};
    Lexer lexer = new_lexer(preprocessor, &conditionals, 1);
    /* What follows a header in its unit does not bear on it. */
    const bool leads_to_own = !lexer.is_own && !preprocessor->has_read_own;
    preprocessor->has_read_own |= lexer.is_own;
    while (lexer.cursor.at && !(leads_to_own && preprocessor->has_read_own))
        read_line(&lexer);
    if (conditionals.guard && !conditionals.has_more)
        g_hash_table_insert(preprocessor->guards, (void *)file, (char *)conditionals.guard);
    hl_conditionals_clear(&conditionals);
    g_string_free(lexer.text, TRUE);
}

void hl_c_lex_directive(HlPreprocessor *preprocessor, HlConditionals *conditionals, uint32_t line)
{
    Lexer lexer = new_lexer(preprocessor, conditionals, line);
    read_line(&lexer);
    g_string_free(lexer.text, TRUE);
}

/* A macro's body may use one that is defined after it. */
static void resolve_later_macros(const HlSyntax *syntax, GArray *tokens)
{
    HL_EACH_IN (HlToken, token, tokens)
        if (token->kind == HL_TOKEN_WORD && !token->macro)
            token->macro = hl_macro_at(syntax, token->text, UINT32_MAX);
}

void hl_c_lex(HlScan *scan)
{
    HlPreprocessor preprocessor;
    hl_preprocessor_init(&preprocessor, scan);
    if (!preprocessor.has_read_own)
        hl_c_lex_file(&preprocessor, scan->source, false);
    hl_preprocessor_clear(&preprocessor);
    resolve_later_macros(&scan->syntax, scan->syntax.macro_tokens);
    resolve_later_macros(&scan->syntax, scan->syntax.included_macro_tokens);
    hl_scan_match_brackets(scan, scan->syntax.tokens, 0);
}
