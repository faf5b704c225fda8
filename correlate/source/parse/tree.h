/* One loop of a C, C++ or Fortran file as a tree of statements and expressions, with names tied to
 * their declarations in the file, its headers and modules, or its debug info. The parser never
 * fails: what it cannot follow becomes an HL_NODE_UNKNOWN. Macros are expanded, and so are calls of
 * small functions whose bodies are in view. */
#pragma once

#include "correlate/source/scan/tokens.h"

typedef enum {
    HL_BASE_UNKNOWN, /* also a template parameter, or `auto` that cannot be followed */
    HL_BASE_INTEGER,
    HL_BASE_FLOAT,
    HL_BASE_COMPLEX,
    HL_BASE_RECORD,
} HlBaseType;

typedef struct {
    HlBaseType base;
    uint8_t size;      /* of the base, in bytes; 0 if not known */
    uint8_t rank;      /* levels of pointer, array or container (vector, array, span...) above it */
    bool is_pointer;   /* the outermost level is one; or Fortran's `pointer` */
    bool is_container; /* the outermost level is a C++ container of consecutive elements */
    bool is_linked;    /* a C++ list, set or map, or an iterator of one */
    bool lacks_data;   /* a container in it has no data(), as a valarray */
    bool is_reference;
    bool is_unsigned;
    bool is_boolean; /* the base is bool, or logical */
    bool is_restrict;
    bool is_volatile; /* of the base */
    bool is_atomic;
    bool maybe_strided;    /* a Fortran assumed-shape or pointer array that is not `contiguous` */
    bool is_target;        /* Fortran's `target` */
    bool shares_storage;   /* with another Fortran name, as by `equivalence` */
    uint32_t inner_levels; /* what the levels under the outermost are, for the parser */
    const char *record;    /* the name of a record type */
} HlType;

/* The name of a std::vector<bool>, which is a record: its elements have no addresses. */
#define HL_PACKED_BITS "vector<bool>"

typedef enum {
    HL_STORAGE_UNKNOWN, /* its declaration was not found */
    HL_STORAGE_INNER,   /* declared in the loop's body, and not static */
    HL_STORAGE_LOCAL,   /* in the function, or in the loop's header */
    HL_STORAGE_PARAMETER,
    HL_STORAGE_MEMBER, /* of `this` */
    HL_STORAGE_GLOBAL, /* also static, and a Fortran module's or host's */
    HL_STORAGE_CONSTANT,
} HlStorage;

typedef struct HlNode HlNode;

/* Within a tree, there is one for each variable that it names. */
typedef struct {
    const char *name; /* interned */
    HlType type;
    HlStorage storage;
    uint32_t token;            /* its name in the declaration, if that is in this file */
    const char *type_name;     /* in C and C++, as declared: "const float *"; NULL for an array */
    const HlNode *initializer; /* in its declaration, also one before the loop; else NULL */
    bool has_default_bounds;   /* a Fortran array whose declaration gives no lower bound */
    bool has_open_shape;       /* nor an upper one */
    bool is_constant_array;    /* declared const, so that no store can reach it */
} HlVariable;

/* The comments list a node's children. Parentheses leave no node, and p->m is (*p).m. Operators are
 * spelled as in C, in Fortran too, which adds "**". this->m is the name m, and a list of values in
 * braces is a cast of the values, joined by commas. */
typedef enum {
    HL_NODE_UNKNOWN,
    HL_NODE_NUMBER, /* `value` holds an integer's; also a known integer constant's name */
    HL_NODE_STRING,
    HL_NODE_NAME,    /* `variable` is never NULL */
    HL_NODE_INDEX,   /* array, subscript...; one subscript in C, in source order in Fortran */
    HL_NODE_SECTION, /* low, high, step: a Fortran subscript triplet */
    HL_NODE_MEMBER,  /* record; `text` is the member, and `field` its declaration if known */
    HL_NODE_DEREF,   /* pointer */
    HL_NODE_ADDRESS, /* operand */
    HL_NODE_CALL,    /* object or function pointer, argument...; `text` is the name, as written */
    HL_NODE_UNARY,   /* operand; `text` is the operator, here and in the next three */
    HL_NODE_BINARY,  /* left, right; the comma too */
    HL_NODE_ASSIGN,  /* target, value; "=", "+="... A declaration with a value is one too */
    HL_NODE_STEP,    /* target; "++" or "--", and `value` is 1 if it is postfix */
    HL_NODE_CAST,    /* operand */
    HL_NODE_CHOICE,  /* condition, then, else: ?: and `merge` */
    HL_NODE_EMPTY,   /* stands for each child that the source leaves out */
    HL_NODE_BLOCK,   /* statement...; an expression may be a statement */
    HL_NODE_IF,      /* condition, then, else; `where` too */
    HL_NODE_SWITCH,  /* value, block; `select case` too */
    HL_NODE_LOOP,    /* init, condition, step, body; `loop` is set. Fortran's `do i = a, b, c` is
                        i = a, i <= b, i += c. A range-for has its variable's name and the range
                        as init and condition. An array statement has only a body, and so
                        has a function, whose `type` in C and C++ is that of its result */
    HL_NODE_LEAVE,   /* value; `text` is "break", "return", "goto", "throw", "exit", "stop"...
                        `loop` is the outermost one of the tree that it leaves; NULL if it leaves
                        none, as with `continue`, a break in a switch or a goto within the body */
    HL_NODE_OPAQUE,  /* `text` is "asm", "new", "delete", or Fortran's "write", "allocate"... */
} HlNodeKind;

struct HlNode {
    HlNodeKind kind;
    const char *text;    /* interned */
    HlTokenRange tokens; /* in HlSyntax.tokens; for what the body of a macro or function adds, those
                            of its use */
    HlType type;         /* of an expression, as far as it is known */
    bool is_implied; /* it is only a part of what its tokens stand for, so no edit can reach it */
    const char *callee; /* the function whose call it stands for; else NULL */
    int64_t value;
    const HlVariable *variable, *field;
    const HlSourceLoop *loop;
    uint32_t count;
    const HlNode **children;
};

typedef struct HlTree HlTree;

/* Parsed on first use, by any thread, and kept with the source. That takes time in proportion to
 * the loop: the declarations of its file and function are read once. */
const HlTree *hl_tree_of(HlSource *source, const HlSourceLoop *loop);

/* An HL_NODE_LOOP. A macro loop that cannot be expanded has an unknown condition. */
const HlNode *hl_tree_root(const HlTree *tree);

/* Whether some types are those of a template's instances in one unit; other units may have others.
 */
bool hl_tree_is_instance(const HlTree *tree);

/* Any index is safe: past the last child there is an HL_NODE_EMPTY. */
static inline const HlNode *hl_child(const HlNode *node, uint32_t at)
{
    static const HlNode empty = {.kind = HL_NODE_EMPTY, .text = ""};
    return at < node->count ? node->children[at] : &empty;
}

static inline bool hl_node_says(const HlNode *node, const char *text)
{
    return g_strcmp0(node->text, text) == 0;
}

/* As the file has it; an implied node, such as `w->cells` in AT(w, r, c), by its parts. Interned.
 */
const char *hl_node_spell(const GArray *tokens, const HlNode *node);

/* Whether the node is an integer expression whose value is known. */
bool hl_build_fold(const HlNode *node, int64_t *value);

bool hl_node_equal(const HlNode *a, const HlNode *b);

/* Whether a variable is assigned to, or just named, anywhere in the node. */
bool hl_node_assigns(const HlNode *node, const HlVariable *variable);
bool hl_node_names(const HlNode *node, const HlVariable *variable);

/* The first in the node that has this name, as one of another tree may have; else NULL. */
const HlVariable *hl_node_variable_named(const HlNode *node, const char *name);

/* Whether it is or holds a node of this kind, and with this text unless that is NULL. */
bool hl_node_has_kind(const HlNode *node, HlNodeKind kind, const char *text);

/* The header of a loop in OpenMP's canonical form: `counter = start; counter relation bound; step`,
 * where nothing else assigns to the counter or to a name in the bound. */
typedef struct {
    const HlVariable *counter;
    const HlNode *start, *bound;
    const char *relation;
    int64_t step; /* 0 if it is not a constant */
} HlLoopHeader;

bool hl_loop_header(const HlNode *loop, HlLoopHeader *header);
