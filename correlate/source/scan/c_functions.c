/* Finds the function definitions of C and C++. Lambdas and the methods of local classes count as
 * part of the function around them. */
#include "correlate/source/scan/scan.h"

#define NOT_NAMES                                                                               \
    " __attribute__ __attribute __declspec alignas _Alignas asm __asm __asm__ decltype typeof " \
    "__typeof__ noexcept throw requires explicit sizeof alignof static_assert if for while "    \
    "switch catch return void int char long short float double bool unsigned const "
#define RECORD_WORDS " class struct union enum "

/* What has been seen of one declaration. */
typedef struct {
    uint32_t begin;
    uint32_t name, open; /* the likeliest name and its `(`; open is 0 while there is none */
    bool is_record;
    bool settled;      /* no later word is the name */
    bool initializers; /* after a constructor's colon */
    bool is_variable;  /* after `=` */
} Declaration;

/* After the `>` for the `<` at `at`, or at what shows that there is none. */
static uint32_t skip_angles(const GArray *tokens, uint32_t at, uint32_t end)
{
    int depth = 0;
    do {
        if (hl_token_is(tokens, at, ";") ||
            (hl_token_is(tokens, at, "{") && !hl_token_is(tokens, at + 1, "}")))
            break;
        depth += hl_token_is(tokens, at, "<") - hl_token_is(tokens, at, ">") -
                 2 * hl_token_is(tokens, at, ">>");
        at = hl_token_skip(tokens, at);
    } while (at < end && depth > 0);
    return at;
}

/* The word before any template arguments that end at `at`. */
static uint32_t before_angles(const GArray *tokens, uint32_t at, uint32_t begin)
{
    for (int depth = 0; at > begin; at--) {
        if (!depth && !hl_token_among(tokens, at, " > >> "))
            break;
        depth += hl_token_is(tokens, at, ">") + 2 * hl_token_is(tokens, at, ">>") -
                 hl_token_is(tokens, at, "<");
    }
    return at;
}

static uint32_t qualified_start(const GArray *tokens, uint32_t at, uint32_t begin)
{
    at -= at > begin && hl_token_is(tokens, at - 1, "~");
    while (at > begin + 1 && hl_token_is(tokens, at - 1, "::")) {
        uint32_t scope = before_angles(tokens, at - 2, begin);
        if (hl_token(tokens, scope)->kind != HL_TOKEN_WORD ||
            hl_token_among(tokens, scope, NOT_NAMES))
            break;
        at = scope;
    }
    return at;
}

static uint32_t add_function(HlScan *scan, const Declaration *found, uint32_t brace, uint32_t end)
{
    const GArray *tokens = scan->syntax.tokens;
    uint32_t name = before_angles(tokens, found->name, found->begin);
    HlTokenRange spelled = {qualified_start(tokens, name, found->begin), found->open};
    if (hl_token_is(tokens, name - 1, "(") && hl_token_is(tokens, name + 1, ")"))
        spelled.end = name + 1;
    /* A gap parts it from macros before it that have no semicolon. */
    uint32_t begin = spelled.begin;
    while (begin > found->begin &&
           hl_token(tokens, begin - 1)->line + 1 >= hl_token(tokens, begin)->line)
        begin--;
    uint32_t after = hl_token_skip(tokens, brace);
    while (hl_token_is(tokens, after, "catch"))
        after = hl_token_skip(tokens, hl_token_skip(tokens, after + 1));
    after = MIN(after, end);

    g_autofree char *text = hl_token_spell(tokens, spelled);
    HlFunctionSyntax *function = hl_scan_begin_function(scan, text, name, begin);
    function->parameters = hl_token_inside(tokens, found->open);
    function->body = (HlTokenRange){brace, after};
    hl_scan_end_function(scan, function, after);
    return after;
}

static uint32_t note_operator(const GArray *tokens, Declaration *found, uint32_t at, uint32_t end)
{
    uint32_t open = at + 2;
    while (open < end && !hl_token_among(tokens, open, " ( ; { "))
        open++;
    if (open >= end || !hl_token_is(tokens, open, "("))
        return open;
    found->name = at;
    found->open = open;
    found->settled = true;
    return hl_token_skip(tokens, open);
}

static uint32_t note_parenthesis(const GArray *tokens, Declaration *found, uint32_t at)
{
    uint32_t after = hl_token_skip(tokens, at), name = at - 1;
    if (found->settled || at == found->begin)
        return after;
    if (hl_token_among(tokens, at + 1, " * & ") && hl_token_among(tokens, after, " ( [ "))
        return at + 1; /* void (*name(int))(int) */
    if (hl_token_is(tokens, name, ")") && hl_token(tokens, name)->match == at - 3)
        name--; /* (name)(int) */
    const HlToken *word = hl_token(tokens, name);
    if ((word->kind != HL_TOKEN_WORD && !hl_token_among(tokens, name, " > >> ")) ||
        hl_token_among(tokens, name, NOT_NAMES) || hl_token_among(tokens, name - 1, RECORD_WORDS))
        return after;
    /* A macro after the parameters, such as NOEXCEPT_IF(x), is not the name. */
    if (found->open && hl_c_is_capitals(word) && !hl_c_is_capitals(hl_token(tokens, found->name)) &&
        hl_token_among(tokens, name - 1, " ) const noexcept "))
        return after;
    found->name = name;
    found->open = at;
    return after;
}

/* Takes in any token but `;` and `{`; returns the next. */
static uint32_t note(const GArray *tokens, Declaration *found, uint32_t at, uint32_t end)
{
    if (hl_token_is(tokens, at, "("))
        return note_parenthesis(tokens, found, at);
    if (hl_token_is(tokens, at, "template") && hl_token_is(tokens, at + 1, "<"))
        return skip_angles(tokens, at + 1, end);
    if (found->is_record && !found->open && hl_token_is(tokens, at, "<"))
        return skip_angles(tokens, at, end);
    if (hl_token_is(tokens, at, "operator") && !found->settled)
        return note_operator(tokens, found, at, end);
    if (hl_token_is(tokens, at, "namespace")) {
        *found = (Declaration){.begin = at, .settled = true};
    } else if (hl_token_among(tokens, at, RECORD_WORDS) && !found->settled) {
        *found = (Declaration){.begin = found->begin, .is_record = true};
    } else if (hl_token_is(tokens, at, "=")) {
        found->is_variable = found->settled = true;
    } else if (hl_token_is(tokens, at, ":")) {
        if (hl_token_among(tokens, at - 1, " public private protected slots signals "))
            *found = (Declaration){.begin = at + 1};
        else if (found->is_record)
            *found = (Declaration){.begin = found->begin, .settled = true};
        else
            found->initializers = found->settled = true;
    } else if (found->open && hl_token_among(tokens, at, " -> requires ")) {
        found->settled |= !hl_c_is_capitals(hl_token(tokens, found->name));
    }
    return hl_token_skip(tokens, at);
}

/* Whether the brace opens a value or a requirement, after which the declaration goes on. */
static bool is_inner_brace(const GArray *tokens, const Declaration *found, uint32_t at)
{
    uint32_t before = at - 1;
    if (found->initializers && !hl_token_among(tokens, before, " ) } ... "))
        return hl_token_among(tokens, hl_token_skip(tokens, at), " , { ... ");
    if (hl_token_is(tokens, before, ")"))
        before = hl_token(tokens, before)->match - 1;
    return found->is_variable || hl_token_among(tokens, hl_token_skip(tokens, at), " > >> , ") ||
           (hl_token_is(tokens, before, "requires") &&
            hl_token_among(tokens, before - 1, " requires && || "));
}

/* `f(a, b) int a`: the parameters' declarations, with semicolons, come before the body. */
static bool is_old_style(const GArray *tokens, const Declaration *found)
{
    return found->open && hl_token(tokens, found->open + 1)->kind == HL_TOKEN_WORD &&
           hl_token_among(tokens, found->open + 2, " , ) ") &&
           hl_token(tokens, hl_token_skip(tokens, found->open))->kind == HL_TOKEN_WORD;
}

static void find_in(HlScan *scan, HlTokenRange scope)
{
    const GArray *tokens = scan->syntax.tokens;
    Declaration found = {.begin = scope.begin}, old_style = {0};
    for (uint32_t at = scope.begin; at < scope.end;) {
        if (hl_token_is(tokens, at, ";")) {
            found = (Declaration){.begin = ++at};
        } else if (!hl_token_is(tokens, at, "{")) {
            at = note(tokens, &found, at, scope.end);
            if (is_old_style(tokens, &found))
                old_style = found;
        } else if (is_inner_brace(tokens, &found, at)) {
            at = hl_token_skip(tokens, at);
        } else {
            const Declaration *owner = at == found.begin ? &old_style : &found;
            if (!owner->open)
                find_in(scan, hl_token_inside(tokens, at));
            at = owner->open ? add_function(scan, owner, at, scope.end) : hl_token_skip(tokens, at);
            found = old_style = (Declaration){.begin = at};
        }
    }
}

void hl_c_find_functions(HlScan *scan)
{
    if (!scan->too_deep)
        find_in(scan, (HlTokenRange){0, scan->syntax.tokens->len});
}
