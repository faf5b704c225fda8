/* Works out the condition of an #if, and whether that value is certain. */
#include "correlate/source/scan/c_expander.h"
#include "correlate/source/scan/preprocessor.h"

#define MAX_WORK (1 << 12)
#define MAX_DEPTH 64

typedef struct {
    const HlPreprocessor *preprocessor;
    const GArray *pieces;
    uint32_t at;
    int depth;
    bool has_failed;
} Reader;

/* Whether the compiler or a standard header may define the name. */
static bool is_reserved(const char *name)
{
    static const char *const prefixes[] = {"_",    "FLT_", "DBL_", "LDBL_",  "FP_",   "M_",
                                           "MPI_", "O_",   "MAP_", "CLOCK_", "MADV_", "SIG"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]))
            return true;
    return g_str_has_suffix(name, "_MAX") || g_str_has_suffix(name, "_MIN") ||
           g_str_has_suffix(name, "_ENDIAN") || hl_word_among(name, " BYTE_ORDER NULL linux unix ");
}

static HlTruth is_defined(const HlPreprocessor *preprocessor, const char *name)
{
    const HlMacro *macro = g_hash_table_lookup(preprocessor->scan->syntax.latest, name);
    const HlCompilation *compilation = preprocessor->compilation;
    if (macro && !macro->is_undefined)
        return (HlTruth){1, compilation && !macro->is_doubtful};
    if (!compilation || g_hash_table_contains(preprocessor->perhaps_defined, name))
        return (HlTruth){0, false};
    if (macro)
        return (HlTruth){0, !macro->is_doubtful};
    return (HlTruth){0,
                     compilation->knows_command && !preprocessor->has_unread && !is_reserved(name)};
}

static bool accept(Reader *reader, const char *text)
{
    const bool found = hl_piece_is(reader->pieces, reader->at, text);
    reader->at += found;
    return found;
}

static HlTruth choice(Reader *reader);

/* A name that is no macro counts as 0. With arguments it asks the compiler, as __has_builtin does.
 */
static HlTruth name_value(Reader *reader, const char *name)
{
    if (hl_word_among(name, " true false "))
        return (HlTruth){*name == 't', true};
    if (!accept(reader, "("))
        return (HlTruth){0, is_defined(reader->preprocessor, name).is_certain};
    for (int depth = 1; depth && reader->at < reader->pieces->len; reader->at++)
        depth += hl_piece_is(reader->pieces, reader->at, "(") -
                 hl_piece_is(reader->pieces, reader->at, ")");
    return (HlTruth){0, false};
}

static HlTruth operand(Reader *reader)
{
    HlTruth result = {0};
    if (reader->at >= reader->pieces->len || reader->depth > MAX_DEPTH) {
        reader->has_failed = true;
        return result;
    }
    const HlPiece *piece = hl_piece(reader->pieces, reader->at++);
    const char *text = piece->token.text;
    reader->depth++;
    if (piece->token.kind == HL_TOKEN_NUMBER) {
        result = (HlTruth){(int64_t)g_ascii_strtoull(text, NULL, 0), true};
    } else if (*text == '(') {
        result = choice(reader);
        reader->has_failed |= !accept(reader, ")");
    } else if (hl_word_among(text, " ! not - + ~ ")) {
        result = operand(reader);
        const uint64_t bits = (uint64_t)result.value;
        result.value = (int64_t)(*text == '-'   ? -bits
                                 : *text == '+' ? bits
                                 : *text == '~' ? ~bits
                                                : !bits);
    } else if (piece->token.kind == HL_TOKEN_WORD) {
        result = name_value(reader, text);
    }
    reader->depth--;
    result.is_certain &= !piece->is_doubtful;
    return result;
}

static int64_t compare(const char *operation, int64_t a, int64_t b)
{
    if (*operation == '=' || *operation == '!')
        return (a == b) == (*operation == '=');
    return (operation[1] && a == b) || (*operation == '<' ? a < b : a > b);
}

static int64_t arithmetic(const char *operation, int64_t a, int64_t b)
{
    const uint64_t x = (uint64_t)a, y = (uint64_t)b;
    switch (*operation) {
    case '+':
        return (int64_t)(x + y);
    case '-':
        return (int64_t)(x - y);
    case '*':
        return (int64_t)(x * y);
    case '/':
        return b > 0 ? a / b : 0;
    case '%':
        return b > 0 ? a % b : 0;
    case '&':
        return a & b;
    case '|':
        return a | b;
    case '^':
        return a ^ b;
    default:
        return (int64_t)(*operation == '<' ? x << (y & 63) : x >> (y & 63));
    }
}

static HlTruth apply(const char *operation, HlTruth a, HlTruth b)
{
    const bool is_certain = a.is_certain && b.is_certain;
    if (hl_word_among(operation, " && and "))
        return (HlTruth){a.value && b.value,
                         is_certain || (a.is_certain && !a.value) || (b.is_certain && !b.value)};
    if (hl_word_among(operation, " || or "))
        return (HlTruth){a.value || b.value,
                         is_certain || (a.is_certain && a.value) || (b.is_certain && b.value)};
    if (hl_word_among(operation, " == != < > <= >= "))
        return (HlTruth){compare(operation, a.value, b.value), is_certain};
    return (HlTruth){arithmetic(operation, a.value, b.value), is_certain};
}

size_t hl_c_precedence(const char *text)
{
    static const char *const levels[] = {
        " || or ", " && and ",        " | ",     " ^ ",   " & ",
        " == != ", " < > <= >= <=> ", " << >> ", " + - ", " * / % "};
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++)
        if (hl_word_among(text, levels[i]))
            return i + 1;
    return 0;
}

static HlTruth binary(Reader *reader, size_t above)
{
    HlTruth left = operand(reader);
    while (reader->at < reader->pieces->len) {
        const char *operation = hl_piece(reader->pieces, reader->at)->token.text;
        const size_t level = hl_c_precedence(operation);
        if (level <= above)
            break;
        reader->at++;
        left = apply(operation, left, binary(reader, level));
    }
    return left;
}

static HlTruth choice(Reader *reader)
{
    const HlTruth test = binary(reader, 0);
    if (reader->depth > MAX_DEPTH || !accept(reader, "?"))
        return test;
    reader->depth++;
    const HlTruth yes = choice(reader);
    reader->has_failed |= !accept(reader, ":");
    const HlTruth no = choice(reader), chosen = test.value ? yes : no;
    reader->depth--;
    return (HlTruth){chosen.value, chosen.is_certain && test.is_certain};
}

/* `defined` is answered first, as its operand must not be expanded. */
static GArray *answer_defined(const HlPreprocessor *preprocessor, const GArray *tokens,
                              HlTokenRange range)
{
    GArray *pieces = hl_pieces_new();
    for (uint32_t at = range.begin; at < range.end; at++) {
        HlPiece piece = {.token = *hl_token(tokens, at)};
        if (hl_token_is(tokens, at, "defined")) {
            const bool is_bracketed = hl_token_is(tokens, at + 1, "(");
            const HlTruth truth =
                is_defined(preprocessor, hl_token(tokens, at + 1 + is_bracketed)->text);
            piece.token = (HlToken){.kind = HL_TOKEN_NUMBER, .text = truth.value ? "1" : "0"};
            piece.is_doubtful = !truth.is_certain;
            at += is_bracketed ? 3 : 1;
        }
        piece.is_doubtful |= piece.token.macro && !preprocessor->compilation;
        g_array_append_val(pieces, piece);
    }
    return pieces;
}

HlTruth hl_c_condition(const HlPreprocessor *preprocessor, const GArray *tokens,
                       HlTokenRange directive)
{
    const uint32_t word = directive.begin++;
    if (hl_token_is(tokens, word, "else"))
        return (HlTruth){1, true};
    if (!hl_token_among(tokens, word, " if elif ")) {
        const HlTruth truth = is_defined(preprocessor, hl_token(tokens, directive.begin)->text);
        return (HlTruth){truth.value != hl_token_among(tokens, word, " ifndef elifndef "),
                         truth.is_certain};
    }
    g_autoptr(GArray) written = answer_defined(preprocessor, tokens, directive);
    g_autoptr(GArray) expanded = hl_pieces_new();
    HlExpander expander = {
        .syntax = &preprocessor->scan->syntax, .time = UINT32_MAX, .work = MAX_WORK};
    hl_expand(&expander, written, (HlTokenRange){0, written->len}, expanded);
    Reader reader = {.preprocessor = preprocessor, .pieces = expanded};
    HlTruth truth = choice(&reader);
    truth.is_certain &= !reader.has_failed && reader.at == expanded->len && expander.work > 0;
    return truth;
}
