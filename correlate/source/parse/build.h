/* What the parsers of both languages build trees from: nodes, types, scopes and constants. */
#pragma once

#include "correlate/model/debug_types.h"
#include "correlate/source/parse/tree.h"
#include "correlate/source/scan/scan.h"

#define HL_MAX_PARSE_DEPTH 200

typedef enum {
    HL_DECLARED_VARIABLE,
    HL_DECLARED_TYPE,
    HL_DECLARED_FUNCTION
} HlDeclaredKind;

typedef struct HlDeclared {
    HlVariable variable; /* of a function, the type is its result's */
    HlDeclaredKind kind;
    bool has_value;
    bool is_typed; /* Fortran: a declaration gave its type, so implicit rules do not */
    bool is_contiguous;
    int64_t value;
    const struct HlCDefinition *definition; /* C and C++: of a function, lambda or class template */
    HlTokenRange default_value; /* of a template parameter: from its start to the end of the list */
    const HlNode *replacement;  /* what its name stands for, in an inlined body */
    struct HlNameScope *members; /* of an entry of HlTree.records */
    unsigned order;              /* HlArena.len when it was declared */
    struct HlDeclared *next;     /* the one declared after it in its scope */
    struct HlDeclared *earlier;  /* the one of its name that it hides in its scope */
} HlDeclared;

typedef struct HlNameScope {
    struct HlNameScope *parent;
    GHashTable *symbols; /* NULL while there are none */
    HlDeclared *first, *last;
    const struct HlNameScope *base;    /* the record that this one extends */
    const struct HlNameScope *generic; /* of an instance: the members of its template */
    bool is_generic;                   /* they are those of a template */
    bool is_ambiguous;                 /* several records have its name */
    bool is_template;                  /* it holds only the parameters of one */
    unsigned horizon;           /* unless 0, the last `order` that is in view in its parents */
    struct HlFortranUnit *unit; /* the Fortran procedure or module that it is part of */
} HlNameScope;

typedef struct {
    GPtrArray *chunks;
    char *unused;
    size_t left;
    unsigned len; /* blocks given out, with those of the outer trees */
} HlArena;

/* Owns all that is made for it. */
struct HlTree {
    const HlNode *root;
    HlArena blocks[1];
    GPtrArray *tables;
    HlNameScope *records;
    HlNameScope *instances; /* records made on demand, which belong to no block */
    bool is_instance;
    int64_t work;        /* tokens read again, for instances and inlined calls */
    const HlTree *outer; /* holds the declarations around it */
    GHashTable *starts;  /* of an outline: each loop's keyword to the parser's state there */
};

/* A part of the file with one scope, or in C and C++ one declaration. */
typedef struct {
    HlTokenRange tokens;
    HlNameScope *scope;
    const char *self; /* the record that it is in */
    HlTree *outline;  /* C and C++: what is declared before its loops; set once, on first use */
} HlRegion;

struct HlDeclarations {
    HlTree *tree;
    HlNameScope *file;
    GArray *regions; /* HlRegion, by position */
    GArray *tokens;  /* C and C++: HlToken, with macros expanded */
    GArray *origins; /* for each of those, its HlTokenRange in the source */
    GArray *places;  /* for each token of the source, the uint32_t where its expansion begins */
};

/* For each language. Parsing gives a tree with no root where it does not find the loop. */

void hl_c_index(HlSource *source, HlDeclarations *declarations);
HlTree *hl_c_parse(HlSource *source, const HlDeclarations *declarations, const HlSourceLoop *loop);

void hl_fortran_index(HlSource *source, HlDeclarations *declarations);
HlTree *hl_fortran_parse(HlSource *source, const HlDeclarations *declarations,
                         const HlSourceLoop *loop);

/* tree.c */

HlTree *hl_tree_new(const HlTree *outer);
void *hl_build_alloc(HlTree *tree, size_t size);
GHashTable *hl_build_table(HlTree *tree);

/* The region that holds a token, or NULL. */
HlRegion *hl_build_region(const HlDeclarations *declarations, uint32_t token);

/* The loop whose keyword is this token of the source, or NULL. */
const HlSourceLoop *hl_build_loop_at(HlSource *source, uint32_t keyword);

/* The root for an HL_SOURCE_FUNCTION. */
const HlNode *hl_build_function(HlTree *tree, const HlSourceLoop *loop, const HlNode *body,
                                HlType result);

/* scope.c */

HlNameScope *hl_scope_new(HlTree *tree, HlNameScope *parent);
HlDeclared *hl_scope_add(HlTree *tree, HlNameScope *scope, const char *name);

/* In the scope and its bases; and in its parents too. */
HlDeclared *hl_scope_member(const HlNameScope *scope, const char *name);
HlDeclared *hl_scope_find(const HlNameScope *scope, const char *name);

void hl_scope_add_record(HlTree *tree, const char *name, HlNameScope *members);
void hl_scope_add_instance(HlTree *tree, const char *name, HlNameScope *members);
HlNameScope *hl_scope_record(const HlTree *tree, const char *name);

/* debug_types.c */

/* What all the entries like `wanted` agree on. A local needs its line, and a member its owner. */
bool hl_debug_type(HlTree *tree, const HlSource *source, HlDebugName wanted, HlType *type);

/* Completes or corrects a declared type. */
void hl_debug_refine(HlTree *tree, const HlSource *source, HlDebugName wanted, HlType *type);

/* spell.c */

/* Sets `is_implied` throughout a C or C++ node. */
void hl_build_mark_implied(const GArray *tokens, const HlNode *root);

/* node.c */

/* Gives an operator its type. A NULL child becomes an empty one. A node that would make the tree
 * too deep or too large to walk becomes unknown. */
HlNode *hl_build_node(HlTree *tree, HlNodeKind kind, const char *text, HlTokenRange tokens,
                      const HlNode *const *children, uint32_t count);
#define HL_CHILDREN(...) \
    (const HlNode *[]){__VA_ARGS__}, sizeof((const HlNode *[]){__VA_ARGS__}) / sizeof(HlNode *)
#define HL_CHILDREN_IN(array) (const HlNode *const *)(array)->pdata, (array)->len

/* The same node with other tokens. */
HlNode *hl_build_copy(HlTree *tree, const HlNode *node, HlTokenRange tokens);
HlNode *hl_build_integer(HlTree *tree, const char *text, HlTokenRange tokens, int64_t value);
HlNode *hl_build_name(HlTree *tree, const HlDeclared *symbol, HlTokenRange tokens);

typedef enum {
    HL_LEVEL_ARRAY = 0,
    HL_LEVEL_POINTER = 1,
    HL_LEVEL_CONTAINER = 2,
    HL_LEVEL_LINKED = 4,
    HL_LEVEL_RESTRICT = 8,
} HlTypeLevel;

#define HL_SCALAR(kind, bytes) ((HlType){.base = HL_BASE_##kind, .size = (bytes)})

HlType hl_type_wrap(HlType element, unsigned level);
HlType hl_type_element(HlType type);
HlType hl_type_common(HlType a, HlType b);
