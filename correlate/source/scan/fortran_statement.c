/* Tells what a Fortran statement is. No word is reserved, so assignments are ruled out first. */
#include "correlate/source/scan/fortran.h"

#define TYPE_WORDS                                                                            \
    " integer real double doubleprecision doublecomplex complex logical character byte type " \
    "class "
#define PREFIX_WORDS \
    " precision pure impure elemental recursive non_recursive simple module attributes "

/* Words after `end`, joined to it or not. */
static const struct {
    const char *word;
    HlFortranKind kind;
} endings[] = {
    {"", HL_FORTRAN_END_UNIT},          {"do", HL_FORTRAN_END_LOOP},
    {"forall", HL_FORTRAN_END_LOOP},    {"where", HL_FORTRAN_END_LOOP},
    {"program", HL_FORTRAN_END_UNIT},   {"subroutine", HL_FORTRAN_END_UNIT},
    {"function", HL_FORTRAN_END_UNIT},  {"procedure", HL_FORTRAN_END_UNIT},
    {"module", HL_FORTRAN_END_UNIT},    {"submodule", HL_FORTRAN_END_UNIT},
    {"blockdata", HL_FORTRAN_END_UNIT}, {"interface", HL_FORTRAN_END_INTERFACE},
    {"type", HL_FORTRAN_END_TYPE},
};

static const struct {
    const char *words;
    HlFortranKind kind;
} beginnings[] = {
    {" do dowhile doconcurrent ", HL_FORTRAN_DO},
    {" if ", HL_FORTRAN_IF},
    {" forall ", HL_FORTRAN_FORALL},
    {" where ", HL_FORTRAN_WHERE},
    {" use ", HL_FORTRAN_USE},
    {" contains ", HL_FORTRAN_CONTAINS},
    {" associate ", HL_FORTRAN_ASSOCIATE},
    {" program ", HL_FORTRAN_PROCEDURE},
    {" module submodule blockdata ", HL_FORTRAN_MODULE},
    {" interface abstract ", HL_FORTRAN_INTERFACE},
    {TYPE_WORDS "dimension common allocatable pointer target parameter external data ",
     HL_FORTRAN_DECLARATION},
};

uint32_t hl_fortran_label(const GArray *tokens, uint32_t at)
{
    const HlToken *token = hl_token(tokens, at);
    return token->kind == HL_TOKEN_NUMBER ? (uint32_t)g_ascii_strtoull(token->text, NULL, 10) : 0;
}

uint32_t hl_fortran_skip_variable(const GArray *tokens, uint32_t at)
{
    while (hl_token(tokens, at)->kind == HL_TOKEN_WORD) {
        for (at++; hl_token(tokens, at)->kind == HL_TOKEN_OPEN;)
            at = hl_token_skip(tokens, at);
        if (!hl_token_is(tokens, at, "%"))
            break;
        at++;
    }
    return at;
}

static HlFortranKind ending_kind(const GArray *tokens, uint32_t at)
{
    const char *word = hl_token(tokens, at)->text + strlen("end");
    if (!*word)
        word = hl_token(tokens, ++at)->text;
    if (strcmp(word, "block") == 0 && hl_token_is(tokens, at + 1, "data"))
        return HL_FORTRAN_END_UNIT;
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (strcmp(word, endings[i].word) == 0)
            return endings[i].kind;
    return HL_FORTRAN_OTHER;
}

/* The name in a subroutine or function statement, or 0. */
static uint32_t procedure_name(const GArray *tokens, uint32_t at)
{
    while (hl_token_among(tokens, at, TYPE_WORDS) || hl_token_among(tokens, at, PREFIX_WORDS) ||
           hl_token_is(tokens, at, "*") || hl_token_is(tokens, at, "(") ||
           hl_token(tokens, at)->kind == HL_TOKEN_NUMBER)
        at = hl_token_skip(tokens, at);
    bool named = hl_token(tokens, at + 1)->kind == HL_TOKEN_WORD;
    return named && hl_token_among(tokens, at, " subroutine function ") ? at + 1 : 0;
}

static HlFortranKind classify(const GArray *tokens, HlFortranStatement *statement)
{
    uint32_t at = statement->keyword, after = hl_fortran_skip_variable(tokens, at);
    if (after > at && hl_token_is(tokens, after, "="))
        return HL_FORTRAN_ASSIGNMENT;
    if (hl_token_is(tokens, after, "=>"))
        return HL_FORTRAN_OTHER;
    if (g_str_has_prefix(hl_token(tokens, at)->text, "end"))
        return ending_kind(tokens, at);
    if ((statement->name = procedure_name(tokens, at)))
        return HL_FORTRAN_PROCEDURE;
    statement->name = statement->end - 1;
    if (hl_token_is(tokens, at, "module") && hl_token_is(tokens, at + 1, "procedure"))
        return HL_FORTRAN_MODULE_PROCEDURE;
    if (hl_token_is(tokens, at, "block") && hl_token_is(tokens, at + 1, "data"))
        return HL_FORTRAN_MODULE;
    if (hl_token_is(tokens, at, "type") && !hl_token_among(tokens, at + 1, " ( is * "))
        return HL_FORTRAN_TYPE;
    for (size_t i = 0; i < G_N_ELEMENTS(beginnings); i++)
        if (hl_token_among(tokens, at, beginnings[i].words))
            return beginnings[i].kind;
    return HL_FORTRAN_OTHER;
}

HlFortranStatement hl_fortran_statement(const GArray *tokens, uint32_t begin)
{
    HlFortranStatement statement = {
        .begin = begin, .end = begin, .label = hl_fortran_label(tokens, begin)};
    while (hl_token(tokens, statement.end)->kind != HL_TOKEN_END)
        statement.end++;
    uint32_t at = begin + (statement.label != 0);
    bool named = hl_token(tokens, at)->kind == HL_TOKEN_WORD && hl_token_is(tokens, at + 1, ":");
    statement.keyword = named ? at + 2 : at;
    if (statement.keyword < statement.end)
        statement.kind = classify(tokens, &statement);
    return statement;
}

HlTokenRange hl_fortran_executable_part(const GArray *tokens, HlTokenRange body)
{
    uint32_t begin = body.end;
    int open = 0;
    for (uint32_t at = body.begin; at < body.end;) {
        const HlFortranStatement next = hl_fortran_statement(tokens, at);
        const HlFortranKind kind = next.kind;
        open += (kind == HL_FORTRAN_INTERFACE || kind == HL_FORTRAN_TYPE) -
                (kind == HL_FORTRAN_END_INTERFACE || kind == HL_FORTRAN_END_TYPE);
        if (!open && kind == HL_FORTRAN_CONTAINS)
            return (HlTokenRange){MIN(begin, at), at};
        if (!open && ((kind >= HL_FORTRAN_ASSOCIATE && kind <= HL_FORTRAN_WHERE) ||
                      kind == HL_FORTRAN_ASSIGNMENT ||
                      hl_token_among(tokens, next.keyword, " block call select selectcase ")))
            begin = MIN(begin, at);
        at = next.end + 1;
    }
    return (HlTokenRange){begin, body.end};
}
