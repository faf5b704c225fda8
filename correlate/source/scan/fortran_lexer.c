/* Turns Fortran of either form into tokens: lines are joined into statements, which are then cut.
 */
#include "correlate/source/scan/fortran.h"
#include "correlate/source/scan/preprocessor.h"

#define LABEL_WIDTH 5
#define FIXED_WIDTH 72
#define CARD_WIDTH 80

typedef struct {
    uint32_t line, column;
} Place;

typedef struct {
    HlScan *scan;
    HlConditionals conditionals;
    bool fixed_form;
    GString *text;  /* the statement so far, in lower case outside strings */
    GArray *places; /* the Place of each byte of it */
    char quote;     /* of the string that it ends in */
    bool continued; /* the last line ended in & */
    const char *start;
    uint32_t line;
} Lexer;

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\f");
}

/* The length of `.and.` or the like at this point, or 0. */
static size_t dotted_length(const char *text)
{
    size_t length = 1;
    while (text[0] == '.' && g_ascii_isalpha(text[length]))
        length++;
    return length > 1 && text[length] == '.' ? length + 1 : 0;
}

static size_t number_length(const char *text)
{
    const char *at = text + strspn(text, "0123456789");
    if (*at == '.' && !dotted_length(at))
        at += 1 + strspn(at + 1, "0123456789");
    if (*at && strchr("edq", *at)) {
        const char *digits = at + 1 + (at[1] == '+' || at[1] == '-');
        if (g_ascii_isdigit(*digits))
            at = digits + strspn(digits, "0123456789");
    }
    if (*at == '_')
        while (hl_is_word_byte(*at))
            at++;
    return (size_t)(at - text);
}

static size_t measure(const char *text, HlTokenKind *kind)
{
    static const char *const pairs[] = {"::", "=>", "==", "/=", "<=", ">=", "**", "//"};
    size_t length = 1;
    if (g_ascii_isdigit(text[0]) || (text[0] == '.' && g_ascii_isdigit(text[1]))) {
        *kind = HL_TOKEN_NUMBER;
        return number_length(text);
    }
    if (hl_is_word_byte(*text)) {
        *kind = HL_TOKEN_WORD;
        while (hl_is_word_byte(text[length]))
            length++;
        return length;
    }
    if (*text == '\'' || *text == '"') {
        *kind = HL_TOKEN_STRING;
        while (text[length] && (text[length++] != *text || text[length] == *text))
            length += text[length - 1] == *text;
        return length;
    }
    *kind = strchr("([", *text)   ? HL_TOKEN_OPEN
            : strchr(")]", *text) ? HL_TOKEN_CLOSE
                                  : HL_TOKEN_OPERATOR;
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (text[0] == pairs[i][0] && text[1] == pairs[i][1])
            return 2;
    return dotted_length(text) ?: 1;
}

static const char *add_token(Lexer *lexer, HlTokenKind kind, const char *text, size_t length)
{
    const Place *first = &g_array_index(lexer->places, Place, text - lexer->text->str);
    const Place *last = first + length - 1;
    HlToken token = {.kind = kind,
                     .line = first->line,
                     .column = first->column,
                     .end_line = last->line,
                     .end_column = last->column,
                     .text = g_string_chunk_insert_len(lexer->scan->strings, text, (gssize)length)};
    g_array_append_val(lexer->scan->syntax.tokens, token);
    return skip_blanks(text + length);
}

/* Blanks mean nothing in fixed form: `DO10I=1,N` is a loop and `DO10I=1.5` is not. */
static bool is_packed_do(const char *text)
{
    if (strncmp(text, "do", 2) != 0)
        return false;
    const char *at = text;
    while (hl_is_word_byte(*at) || *at == ' ')
        at++;
    if (*at != '=')
        return false;
    for (int depth = 0; *at && *at != '\'' && *at != '"'; at++) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        if (*at == ',' && !depth)
            return true;
    }
    return false;
}

static const char *add_label(Lexer *lexer, const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return digits ? add_token(lexer, HL_TOKEN_NUMBER, text, digits) : text;
}

static int balance_of(const GArray *tokens, uint32_t begin)
{
    HlFortranStatement statement = hl_fortran_statement(tokens, begin);
    switch (statement.kind) {
    case HL_FORTRAN_DO:
        return !hl_fortran_label(tokens, statement.keyword + 1);
    case HL_FORTRAN_FORALL:
    case HL_FORTRAN_WHERE:
        return hl_token_skip(tokens, statement.keyword + 1) == statement.end;
    case HL_FORTRAN_PROCEDURE:
    case HL_FORTRAN_MODULE:
        return 1;
    case HL_FORTRAN_END_LOOP:
        return -!statement.label;
    case HL_FORTRAN_END_UNIT:
        return -1;
    default:
        return 0;
    }
}

static void end_statement(Lexer *lexer)
{
    GArray *tokens = lexer->scan->syntax.tokens;
    uint32_t begin = tokens->len;
    const char *at = add_label(lexer, skip_blanks(lexer->text->str));
    if (lexer->fixed_form && is_packed_do(at))
        at = add_label(lexer, add_token(lexer, HL_TOKEN_WORD, at, 2));
    while (*at) {
        HlTokenKind kind;
        size_t length = measure(at, &kind);
        at = add_token(lexer, kind, at, length);
    }
    if (tokens->len > begin) {
        const HlToken *last = hl_token(tokens, tokens->len - 1);
        HlToken end = {.kind = HL_TOKEN_END,
                       .text = "",
                       .line = last->end_line,
                       .column = last->end_column,
                       .end_line = last->end_line,
                       .end_column = last->end_column};
        g_array_append_val(tokens, end);
        hl_scan_match_brackets(lexer->scan, tokens, begin);
        if (lexer->conditionals.open && lexer->conditionals.open->len)
            lexer->conditionals.balance += balance_of(tokens, begin);
    }
    g_string_truncate(lexer->text, 0);
    g_array_set_size(lexer->places, 0);
    lexer->quote = 0;
}

static void add_byte(Lexer *lexer, char c, const char *at)
{
    Place place = {lexer->line, (uint32_t)(at - lexer->start) + 1};
    g_string_append_c(lexer->text, lexer->quote ? c : g_ascii_tolower(c));
    g_array_append_val(lexer->places, place);
}

static void add_code(Lexer *lexer, const char *at, const char *end)
{
    lexer->continued = false;
    for (; at < end && (lexer->quote || *at != '!'); at++) {
        const char *next = *at == '&' ? skip_blanks(at + 1) : NULL;
        if (next && (!*next || (*next == '!' && !lexer->quote))) {
            lexer->continued = true;
            return;
        }
        if (*at == ';' && !lexer->quote) {
            end_statement(lexer);
            continue;
        }
        add_byte(lexer, *at, at);
        if (*at == lexer->quote)
            lexer->quote = 0;
        else if (!lexer->quote && (*at == '\'' || *at == '"'))
            lexer->quote = *at;
    }
}

/* `mark` is the character that begins a comment. */
static void read_comment(Lexer *lexer, const char *mark)
{
    static const char *const sentinels[] = {"$omp", "$acc", "dir$", "gcc$", "dec$", "ocl "};
    for (size_t i = 0; i < G_N_ELEMENTS(sentinels) && !lexer->continued; i++) {
        if (g_ascii_strncasecmp(mark + 1, sentinels[i], 4) != 0)
            continue;
        end_statement(lexer);
        g_autofree char *text = g_strstrip(g_ascii_strdown(mark + 1 + (mark[1] == '$'), -1));
        HlSyntax *syntax = &lexer->scan->syntax;
        HlPragma pragma = {g_string_chunk_insert(lexer->scan->strings, text), lexer->line, 1,
                           syntax->tokens->len};
        g_array_append_val(syntax->pragmas, pragma);
    }
}

static void read_free_line(Lexer *lexer)
{
    const char *at = skip_blanks(lexer->start);
    if (g_str_has_prefix(at, "!$ ")) /* code, when OpenMP is on */
        at = skip_blanks(at + 2);
    if (*at == '!')
        read_comment(lexer, at);
    if (!*at || *at == '!')
        return;
    if (*at == '&')
        at++;
    else if (!lexer->quote)
        add_byte(lexer, ' ', at);
    add_code(lexer, at, at + strlen(at));
    if (!lexer->continued)
        end_statement(lexer);
}

/* Long lines are a common option, so only what looks like a card's sequence number is dropped. */
static const char *fixed_line_end(const char *line)
{
    size_t length = strlen(line), at = FIXED_WIDTH;
    if (length <= FIXED_WIDTH || length > CARD_WIDTH)
        return line + length;
    while (g_ascii_isalnum(line[at]) || line[at] == ' ' || line[at] == '.')
        at++;
    bool numbered = at == length && (length == CARD_WIDTH || line[FIXED_WIDTH - 1] == ' ');
    return line + (numbered ? FIXED_WIDTH : length);
}

static void read_fixed_line(Lexer *lexer)
{
    const char *line = lexer->start, *first = skip_blanks(line), *end = fixed_line_end(line);
    if (first >= end)
        return;
    if (strchr("cCdD*", *line) || (*first == '!' && first - line != LABEL_WIDTH)) {
        read_comment(lexer, first);
        return;
    }
    size_t width = MIN(strcspn(line, "\t"), LABEL_WIDTH);
    const char *mark = line + width, *code = MIN(mark + 1, end);
    bool continues = *mark && !strchr(" 0\t", *mark);
    if (*mark == '\t' && mark[1] >= '1' && mark[1] <= '9') {
        continues = true;
        code++;
    }
    if (!continues) {
        end_statement(lexer);
        for (const char *at = line; at < mark; at++)
            if (g_ascii_isdigit(*at))
                add_byte(lexer, *at, at);
        add_byte(lexer, ' ', mark);
    }
    add_code(lexer, code, end);
}

/* Whether code in the label field shows that a `.f` file is compiled with -ffree-form. */
static bool looks_like_free_form(const HlSource *source)
{
    int evidence = 0;
    const char *line;
    for (uint32_t number = 1; (line = hl_source_line(source, number)); number++) {
        size_t indent = strspn(line, " ");
        const bool is_code = g_ascii_isalpha(line[indent]) && !strchr("cCdD", *line);
        const char *mark = strrchr(line, '&');
        /* Source for both forms has that mark behind the last column. */
        if (is_code && (indent < LABEL_WIDTH ||
                        (mark && !*skip_blanks(mark + 1) && mark - line < FIXED_WIDTH)))
            evidence += 4;
        else if (indent == LABEL_WIDTH + 1 || indent == LABEL_WIDTH)
            evidence--;
    }
    return evidence > 0;
}

void hl_fortran_lex(HlScan *scan, bool fixed_form)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    Lexer lexer = {.scan = scan, .text = text, .places = places, .conditionals.file = scan->source};
    HlPreprocessor preprocessor;
    hl_preprocessor_init(&preprocessor, scan);
    lexer.fixed_form = fixed_form && !looks_like_free_form(scan->source);
    bool in_directive = false;
    while ((lexer.start = hl_source_line(scan->source, ++lexer.line))) {
        const char *first = skip_blanks(lexer.start);
        if (in_directive) {
            in_directive = g_str_has_suffix(first, "\\");
        } else if (*first == '#' && !(lexer.fixed_form && first - lexer.start == LABEL_WIDTH)) {
            if (lexer.fixed_form)
                end_statement(&lexer);
            hl_c_lex_directive(&preprocessor, &lexer.conditionals, lexer.line);
            in_directive = g_str_has_suffix(first, "\\");
        } else if (!lexer.conditionals.dead) {
            (lexer.fixed_form ? read_fixed_line : read_free_line)(&lexer);
        }
    }
    end_statement(&lexer);
    hl_conditionals_clear(&lexer.conditionals);
    hl_preprocessor_clear(&preprocessor);
}
