/* The tokens of a scanned file, and where its loops, functions and macros are among them.
 * Comments, preprocessor lines, pragmas and `#if` branches that were not compiled leave no tokens.
 */
#pragma once

#include "ccff/base/collections.h"
#include "correlate/source/scan/source.h"

typedef enum {
    HL_TOKEN_END,  /* past the last token, or after each Fortran statement; its text is "" */
    HL_TOKEN_WORD, /* a name or keyword; lower case in Fortran */
    HL_TOKEN_NUMBER,
    HL_TOKEN_STRING,   /* with its quotes; a character literal too */
    HL_TOKEN_OPERATOR, /* any punctuation but brackets; `.and.` and the like too */
    HL_TOKEN_OPEN,     /* ( [ {; a macro that leaves braces open or closes them is followed */
    HL_TOKEN_CLOSE,    /* ) ] }; by those braces */
} HlTokenKind;

typedef struct HlMacro HlMacro;

typedef struct {
    HlTokenKind kind;
    uint32_t match; /* a bracket's partner; else the token's own index */
    uint32_t line, column;
    uint32_t end_line, end_column; /* of its last character */
    const char *text;
    const HlMacro
        *macro; /* what this word is defined as here, by this file or one of its headers */
} HlToken;

/* The tokens from `begin` up to, not including, `end`. */
typedef struct {
    uint32_t begin, end;
} HlTokenRange;

struct HlMacro {
    const char *name;
    uint32_t line;
    bool takes_arguments;
    const GArray *tokens;          /* HlSyntax.macro_tokens, unless another file defines it */
    HlTokenRange parameters, body; /* in those */
    uint32_t time;                 /* how many tokens of all files came before it */
    const HlMacro *earlier;        /* the definition that it replaces */
    bool is_undefined;             /* it stands for an #undef */
    bool is_doubtful;              /* the branch that defines it may not have been compiled */
    int braces;                    /* how many it leaves open; negative if it closes some */
    bool holds_loop;
    bool governs; /* the statement after it is its loop's body */
};

/* A `#pragma`, a `_Pragma` or a Fortran directive. */
typedef struct {
    const char *text; /* "omp simd", "GCC ivdep"; in Fortran lower case, as "dir$ ivdep" */
    uint32_t line, column;
    uint32_t token; /* the one that follows it */
} HlPragma;

/* Whether a clause of that name, such as `private`, has the word among its arguments. */
bool hl_pragma_lists(const HlPragma *pragma, const char *clause, const char *word);

/* The loops that OpenMP makes one of. Their code counts for the innermost. */
typedef struct {
    const HlPragma *pragma; /* NULL for any other loop */
    const HlSourceLoop *outermost, *innermost;
    unsigned depth;
} HlCollapse;

/* Parts that a loop does not have are empty.
 *
 *   kind         header               init       condition    step       body
 *   FOR          inside ( )           before ;   between ;    after ;    the statement
 *   RANGE_FOR    inside ( )           before :   the range               the statement
 *   WHILE        inside ( )                      the header              the statement(s)
 *   DO_WHILE     inside ( )                      the header              the statement
 *   DO           `i = 1, n, 2`        `i = 1`    `n`          `2`        the statements
 *   concurrent   inside ( ), as forall                                   the statement(s)
 *   ARRAY        the mask of `where`                                     the statement(s)
 *   MACRO        its arguments                                           what it governs */
typedef struct {
    HlSourceLoop loop;
    uint32_t keyword;
    HlTokenRange whole, header, init, condition, step, body;
    HlTokenRange pragmas; /* those that apply, in HlSyntax.pragmas */
    HlCollapse collapse;
    bool is_header_macro; /* a macro that stands for `for (...)` and nothing more */
    uint64_t from, to;    /* the positions that count as inside it */
    struct HlTree *tree;  /* set once, on first use */
} HlLoopSyntax;

/* Whether it is a `for` with three clauses, as written or through a macro. */
static inline bool hl_syntax_is_for(const HlLoopSyntax *syntax)
{
    return syntax->loop.kind == HL_SOURCE_FOR || syntax->is_header_macro;
}

typedef struct HlFunctionSyntax {
    HlSourceFunction function;
    HlTokenRange whole;      /* from its specifiers or prefix on */
    HlTokenRange parameters; /* inside ( ); K&R declarations follow, up to the body */
    HlTokenRange body;       /* with its braces; in Fortran with declarations and `contains` */
    const struct HlFunctionSyntax *host; /* of a contained Fortran procedure */
} HlFunctionSyntax;

/* Tokens of other files, which the compiler read before one of this file's. */
typedef struct {
    uint32_t before;
    HlTokenRange tokens; /* in HlSyntax.included */
} HlInclusion;

typedef struct {
    GArray *tokens;       /* HlToken */
    GArray *macro_tokens; /* HlToken */
    GArray *pragmas;      /* HlPragma, by position */
    GPtrArray *macros;    /* HlMacro, by position; C and C++ only */

    GArray *included;              /* HlToken */
    GArray *inclusions;            /* HlInclusion, by position */
    GArray *included_macro_tokens; /* HlToken */
    GPtrArray *definitions;        /* owns each HlMacro of any file */
    GHashTable *latest;            /* a name to its last HlMacro */
} HlSyntax;

/* What a name is defined as after `time` tokens of all files; NULL if it is no macro then. */
const HlMacro *hl_macro_at(const HlSyntax *syntax, const char *name, uint32_t time);

/* Scans the file if need be. All of it lasts as long as the source. */
const HlSyntax *hl_source_syntax(HlSource *source);

static inline const HlLoopSyntax *hl_loop_syntax(const HlSourceLoop *loop)
{
    return (const HlLoopSyntax *)loop;
}

static inline const HlFunctionSyntax *hl_function_syntax(const HlSourceFunction *function)
{
    return (const HlFunctionSyntax *)function;
}

/* Any index is safe, 0 - 1 too: outside the array there is an HL_TOKEN_END. */
static inline const HlToken *hl_token(const GArray *tokens, uint32_t at)
{
    static const HlToken end = {.kind = HL_TOKEN_END, .text = ""};
    return at < tokens->len ? &g_array_index(tokens, HlToken, at) : &end;
}

static inline bool hl_token_is(const GArray *tokens, uint32_t at, const char *text)
{
    const char *own = hl_token(tokens, at)->text;
    return own[0] == text[0] && strcmp(own, text) == 0;
}

/* `words` is as for hl_word_among. */
bool hl_token_among(const GArray *tokens, uint32_t at, const char *words);

/* Whether any token of the range is among them. */
bool hl_token_mentions(const GArray *tokens, HlTokenRange range, const char *words);

/* The index after a token, or after the whole group that it opens. */
static inline uint32_t hl_token_skip(const GArray *tokens, uint32_t at)
{
    return MAX(at, hl_token(tokens, at)->match) + 1;
}

/* What is between the bracket at `open` and its partner. */
static inline HlTokenRange hl_token_inside(const GArray *tokens, uint32_t open)
{
    return (HlTokenRange){open + 1, MAX(open + 1, hl_token(tokens, open)->match)};
}

/* The first `text` in the range that is outside brackets, or range.end. */
uint32_t hl_token_find(const GArray *tokens, HlTokenRange range, const char *text);

/* The tokens as one line, with a space wherever the source separates them. */
char *hl_token_spell(const GArray *tokens, HlTokenRange range);
