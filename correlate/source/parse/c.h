/* The parts of the C and C++ parser. It reads the file once, with bodies skipped, for its
 * declarations; then once the outline of each function whose loops are asked about, with blocks
 * that hold no loop skipped; then each loop, from the state that the outline had there. */
#pragma once

#include "correlate/source/parse/build.h"

/* A loop or switch that is being parsed; `loop` is NULL for all but a loop. */
typedef struct HlCBreakable {
    const struct HlCBreakable *outer;
    const HlSourceLoop *loop;
} HlCBreakable;

#define HL_C_MAX_WORK (1 << 19) /* for HlTree.work */

/* Where a function, lambda or template is written, so that it can be read again. */
typedef struct HlCDefinition {
    uint32_t specifiers; /* of a function; else 0 */
    uint32_t parameters; /* its `(` */
    uint32_t body;       /* HL_C_NONE if it is only declared */
    HlNameScope *scope;  /* around it */
    const char *self;
    HlType result;
    bool stays_call; /* it is virtual, or marked not to be inlined */
    bool copies;     /* a lambda that captures by value */
    bool is_lambda, is_alias;
} HlCDefinition;

/* A call whose body is being read in its place. */
typedef struct HlCCall {
    const struct HlCCall *outer;
    const HlCDefinition *definition;
    const HlNode *written; /* the HL_NODE_CALL */
    const HlNode *object;  /* NULL for a function, and for the loop's own `this` */
    uint32_t arguments;
    HlTokenRange tokens;
    /* What the first reading found. */
    const HlNode *draft;
    bool is_pure;
    uint64_t changed; /* a bit for each child of `written` that it changes through a reference */
} HlCCall;

typedef struct {
    HlSource *source;
    const HlDeclarations *declarations;
    const GArray *tokens;
    uint32_t at, end;
    int depth;
    HlTree *tree;
    HlNameScope *scope;
    HlStorage storage; /* of what is declared here */
    GArray *regions;   /* set while the file is indexed */
    HlNameScope *undeclared;
    const char *self; /* the record that `this` points to */
    uint32_t region_end;
    const HlCCall *call;
    const HlCDefinition *lambda; /* the last one read */
    bool skips_bodies;           /* set while a template is instantiated */
    int instance_depth;

    const HlSourceLoop *target;
    uint32_t target_at;
    const HlCBreakable *breakable; /* NULL outside the target */
    GHashTable *labels;            /* of the target: name to HlToken in the source */
} HlCParser;

typedef struct {
    HlType type;
    const char *name; /* of the type, where it is not a keyword */
    bool is_auto, is_const, is_static, is_typedef;
    bool is_certain; /* it cannot be the start of an expression */
} HlCSpecifiers;

typedef struct {
    HlType type;
    uint32_t name;       /* HL_C_NONE if it has none */
    uint32_t parameters; /* the `(` of a function, or HL_C_NONE */
    const char *owner;   /* the last qualifier of the name */
} HlCDeclarator;

#define HL_C_NONE UINT32_MAX

/* Past the parser's end there is only HL_TOKEN_END. */
static inline const HlToken *hl_c_token(const HlCParser *p, uint32_t at)
{
    return hl_token(p->tokens, at < p->end ? at : HL_C_NONE);
}

static inline bool hl_c_is(const HlCParser *p, uint32_t at, const char *text)
{
    return at < p->end && hl_token_is(p->tokens, at, text);
}

static inline bool hl_c_among(const HlCParser *p, uint32_t at, const char *words)
{
    return at < p->end && hl_token_among(p->tokens, at, words);
}

static inline bool hl_c_is_word(const HlCParser *p, uint32_t at)
{
    return hl_c_token(p, at)->kind == HL_TOKEN_WORD;
}

static inline uint32_t hl_c_after(const HlCParser *p, uint32_t at)
{
    return MIN(hl_token_skip(p->tokens, at), p->end);
}

static inline bool hl_c_accept(HlCParser *p, const char *text)
{
    bool found = hl_c_is(p, p->at, text);
    p->at += found;
    return found;
}

/* Confines the parser to the brackets that open at its position, until hl_c_leave. */
typedef struct {
    uint32_t after, end;
} HlCGroup;

static inline HlCGroup hl_c_enter(HlCParser *p)
{
    HlCGroup group = {hl_c_after(p, p->at), p->end};
    p->end = MIN(hl_token_inside(p->tokens, p->at).end, p->end);
    p->at = MIN(p->at + 1, p->end);
    return group;
}

/* Returns whether all that was inside has been read. */
static inline bool hl_c_leave(HlCParser *p, HlCGroup group)
{
    bool whole = p->at >= p->end;
    p->at = group.after;
    p->end = group.end;
    return whole;
}

/* A parser for a part of a definition, with a scope of its own. */
static inline HlCParser hl_c_parser_at(const HlCParser *user, const HlCDefinition *definition,
                                       uint32_t at)
{
    HlCParser p = *user;
    p.at = at;
    p.end = p.tokens->len;
    p.scope = hl_scope_new(p.tree, definition->scope);
    p.self = definition->self;
    p.storage = HL_STORAGE_INNER;
    p.skips_bodies |= p.regions != NULL;
    p.regions = NULL;
    p.breakable = NULL;
    p.call = NULL;
    return p;
}

/* c_overload.c */

/* Each HlCDefinition that the call may mean. `generic` is the name in the object's template. */
GPtrArray *hl_c_overloads(const HlCParser *p, const HlDeclared *symbol, const HlDeclared *generic,
                          const HlNode *call);

/* c_inline.c: each gives `written` itself where the call has to stay. */

typedef struct {
    const HlNode *object;
    const HlDeclared *symbol, *generic; /* as for hl_c_overloads */
    uint32_t arguments;                 /* the `<` of its template arguments; else 0 */
} HlCCallee;

const HlNode *hl_c_inline(HlCParser *p, const HlNode *written, HlCCallee callee);
const HlNode *hl_c_inline_method(HlCParser *p, const HlNode *written, const char *name);

/* Lets a variable of an inlined body stand for its first value, if that changes nothing. */
bool hl_c_substitute(HlCParser *p, HlDeclared *symbol, const HlNode *value);

/* c_construct.c */

#define HL_C_CONSTRUCTOR "(constructor)" /* their name among a record's members */

/* Whether the node makes a record, by a list in braces or a constructor. */
bool hl_c_is_construction(const HlNode *node);

/* What a member is given, where `made` constructs its record and that shows; else NULL. */
const HlNode *hl_c_constructed_member(const HlCParser *p, const HlNode *made,
                                      const HlDeclared *member);

/* spell.c */

/* As hl_build_mark_implied, for a node that was taken out of the expansion at `use`. */
void hl_c_mark_parts(const GArray *tokens, const HlNode *node, HlTokenRange use);

/* c_template.c */

/* Gives the parameters in `template` the arguments that open at `open`, as new names in `bound`. */
void hl_c_bind_arguments(const HlCParser *user, uint32_t open, const HlNameScope *template,
                         HlNameScope *bound);

/* Its arguments reach from the parser's position to `after`. */
HlType hl_c_instantiate(const HlCParser *user, const HlDeclared *template, uint32_t after);

/* c_expand.c */

void hl_c_expand(const HlSyntax *syntax, HlDeclarations *out);

/* c_library.c: what the standard libraries declare. */

bool hl_c_library_type(const char *name, HlType *type);

/* `arguments` are the first two of the template. */
bool hl_c_library_template(HlTree *tree, const char *name, const HlType arguments[2], HlType *type);
HlType hl_c_method_type(HlType object, const char *name);
HlType hl_c_function_type(const char *name, const HlNode *call);

/* c_type.c */

/* After the `>` that closes template arguments at `at`; `at` if they cannot be that. */
uint32_t hl_c_skip_angles(const HlCParser *p, uint32_t at);

/* After a name with its qualifiers and template arguments. */
uint32_t hl_c_skip_name(const HlCParser *p, uint32_t at);
void hl_c_skip_attributes(HlCParser *p);
bool hl_c_is_specifier(const HlCParser *p, uint32_t at);

/* Reads a name as a type; returns whether it is known to be one. */
bool hl_c_named_type(HlCParser *p, HlCSpecifiers *specifiers);
HlCSpecifiers hl_c_specifiers(HlCParser *p);
HlCDeclarator hl_c_declarator(HlCParser *p, HlType type);

/* Reads a type without a name, if one surely fills all that is left. */
bool hl_c_type_name(HlCParser *p, HlType *type);

/* c_declaration.c */

HlDeclared *hl_c_declare(HlCParser *p, uint32_t name, HlDeclaredKind kind, HlType type);
HlType hl_c_decayed(HlType type);

/* Moves past the next comma that is outside brackets and template arguments. */
void hl_c_next_in_list(HlCParser *p);

/* Reads a record from after its name, and gives its members; NULL if it has no body. */
HlNameScope *hl_c_record_body(HlCParser *p, const char *name);

/* Reads from `struct`, `class`, `union` or `enum` on. */
HlType hl_c_record(HlCParser *p);
void hl_c_parameters(HlCParser *p, uint32_t open);
bool hl_c_starts_declaration(const HlCParser *p);

/* Reads up to the `;`, or through a function's body. `range` is that of a range-for, which then
 * gets the variable's name. NULL if nothing gets a value. */
const HlNode *hl_c_declaration(HlCParser *p, const HlNode *range);

/* One declaration outside functions. */
void hl_c_outer_declaration(HlCParser *p);

/* c_expression.c */

/* The source's tokens for those from `begin` up to the parser's position. */
HlTokenRange hl_c_span(const HlCParser *p, uint32_t begin);
HlNode *hl_c_unknown(HlCParser *p, uint32_t begin);
#define HL_C_NODE(p, kind, text, begin, ...) \
    hl_build_node((p)->tree, HL_NODE_##kind, text, hl_c_span(p, begin), HL_CHILDREN(__VA_ARGS__))

/* A name that the file does not declare. With a storage, that and the type are now known of it. */
const HlDeclared *hl_c_undeclared(HlCParser *p, const char *name, HlStorage storage, HlType type);

/* What a range-for runs over: for a class of the project, where its begin() points. */
const HlNode *hl_c_range(HlCParser *p);

const HlNode *hl_c_expression(HlCParser *p);
const HlNode *hl_c_assignment(HlCParser *p);

/* A value of this type from the brackets at the parser's position. */
const HlNode *hl_c_construct(HlCParser *p, uint32_t begin, HlType type, const char *name);

/* c_statement.c */

const HlNode *hl_c_statement(HlCParser *p);

/* The block of a function or lambda, whose parameters open at `parameters`. */
void hl_c_function_body(HlCParser *p, uint32_t parameters, HlType result);
HlNode *hl_c_leave_all(HlCParser *p, const char *word, uint32_t begin, const HlNode *value);
