/* The parts of the Fortran parser. It reads all the file's declarations once, then only the loop.
 */
#pragma once

#include "correlate/source/parse/build.h"
#include "correlate/source/scan/fortran.h"

#define HL_FORTRAN_MAX_USES 32

typedef struct HlFortranUnit {
    HlType implicit[26];
    bool has_foreign_names; /* from an include, or a module of another file */
    HlStorage storage;      /* of its variables */
    const HlNameScope *uses[HL_FORTRAN_MAX_USES];
    int use_count;
} HlFortranUnit;

/* A construct that is being parsed; `loop` is NULL for all but a loop. */
typedef struct HlFortranConstruct {
    const struct HlFortranConstruct *outer;
    const char *name;
    const HlSourceLoop *loop;
} HlFortranConstruct;

typedef struct {
    HlSource *source;
    const GArray *tokens;
    uint32_t at;
    int depth;
    HlTree *tree;
    HlNameScope *scope;
    HlNameScope *borrowed; /* names that are undeclared or another unit's; NULL while indexing */
    HlStorage storage;     /* of what is declared here; unknown: the unit's own */
    GHashTable *arrays;    /* undeclared names that were seen to be arrays */
    unsigned reductions;   /* calls such as sum(a) read so far */

    const HlSourceLoop *target;
    const HlFortranConstruct *construct;
    GHashTable *labels; /* of the target: label to token */
} HlFortranParser;

/* A type that is written without a kind, as flags such as -fdefault-real-8 make it. */
HlType hl_fortran_default_kind(const HlFortranParser *p, HlType type);

static inline bool hl_fortran_at(const HlFortranParser *p, const char *text)
{
    return hl_token_is(p->tokens, p->at, text);
}

static inline bool hl_fortran_accept(HlFortranParser *p, const char *text)
{
    bool found = hl_fortran_at(p, text);
    p->at += found;
    return found;
}

static inline bool hl_fortran_at_word(const HlFortranParser *p)
{
    return hl_token(p->tokens, p->at)->kind == HL_TOKEN_WORD;
}

#define HL_FORTRAN_NODE(p, kind, text, begin, ...)                                 \
    hl_build_node((p)->tree, HL_NODE_##kind, text, (HlTokenRange){begin, (p)->at}, \
                  HL_CHILDREN(__VA_ARGS__))

static inline HlNode *hl_fortran_leaf(HlFortranParser *p, HlNodeKind kind, const char *text,
                                      uint32_t begin)
{
    return hl_build_node(p->tree, kind, text, (HlTokenRange){begin, p->at}, NULL, 0);
}

/* fortran_declaration.c */

/* What a name means here; one that is not declared gets its implicit type. */
HlDeclared *hl_fortran_resolve(HlFortranParser *p, const char *name);
void hl_fortran_declare(HlFortranParser *p, const HlFortranStatement *statement);

/* Declares the names of an `associate`, and adds an assignment for each to `list`. */
void hl_fortran_associate(HlFortranParser *p, const HlFortranStatement *statement, GPtrArray *list);

/* fortran_expression.c */

const HlNode *hl_fortran_expression(HlFortranParser *p);

/* What an assignment sets: any parentheses in it are subscripts. */
const HlNode *hl_fortran_target(HlFortranParser *p);

/* The rest of a `call` statement. */
const HlNode *hl_fortran_call(HlFortranParser *p);

/* The value of a kind that a standard module names, or 0. */
int hl_fortran_named_kind(const char *name);

/* fortran_action.c */

/* Whether the statement is `end` and one of these words, joined or not. */
bool hl_fortran_ends(const GArray *tokens, const HlFortranStatement *statement, const char *words);
