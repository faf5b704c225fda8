/* Each part of one loop with its context, and what the loop can change. Unlike the walk in facts/,
 * this keeps to the tree, inner loops included, so that its answers can be edited. */
#pragma once

#include "correlate/source/parse/tree.h"

typedef struct {
    const HlNode *node, *parent;
    bool is_store;       /* the target of an assignment, or what a call may assign to */
    bool is_conditional; /* some iterations may not evaluate it */
    bool in_header;
    bool in_inner_loop;
} HlOccurrence;

typedef struct HlBody {
    HlSource *source;
    const GArray *tokens;
    const HlNode *root;
    bool is_fortran;
    bool strict_aliasing;
    GArray *parts;       /* HlOccurrence, each before its children; not what runs once, on entry */
    GPtrArray *stores;   /* HlNode */
    bool has_effects;    /* a call or statement that may store anywhere */
    bool has_jumps;      /* out of the loop, or to its next iteration */
    HlLoopHeader header; /* its `counter` is NULL unless the header is in canonical form */
    GHashTable *index;   /* a node to 1 + its place in `parts` */
    GHashTable *escapes; /* a variable to whether a pointer can reach it */
} HlBody;

/* NULL for a loop that is too long, or has several indices. */
HlBody *hl_body_new(HlSource *source, const HlNode *root, bool strict_aliasing);

/* The same for a loop that encloses this body. NULL also where `loop` is. */
HlBody *hl_body_around(const HlBody *body, const HlSourceLoop *loop);
void hl_body_free(HlBody *body);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlBody, hl_body_free)

/* For a node that is none of its parts, one without a parent. */
const HlOccurrence *hl_body_at(const HlBody *body, const HlNode *node);

static inline const HlNode *hl_body_parent(const HlBody *body, const HlNode *node)
{
    return hl_body_at(body, node)->parent ?: hl_child(node, node->count);
}

/* The statement that holds a node, directly in a block, an arm or a loop. */
const HlNode *hl_body_statement(const HlBody *body, const HlNode *node);

/* The type that the value of a node's statement is stored or returned as; else an unknown one. */
HlType hl_body_destination(const HlBody *body, const HlNode *node);

/* Whether it is a statement that each iteration runs, outside all others. */
bool hl_body_is_top_level(const HlBody *body, const HlNode *node);

/* The statement of that kind that holds a node; else the root. */
const HlNode *hl_body_top_statement(const HlBody *body, const HlNode *node);

/* Whether it is, or is part of, a subscript. */
bool hl_body_in_subscript(const HlBody *body, const HlNode *node);
bool hl_body_is_subscript(const HlBody *body, const HlVariable *variable); /* anywhere */

/* The only statement that assigns to a variable; else NULL. */
const HlNode *hl_body_definition(const HlBody *body, const HlVariable *variable);

/* Whether the function names a variable outside the loop and its own declaration, or others can. */
bool hl_body_shares(const HlBody *body, const HlVariable *variable);

/* Whether it is the counter plus a constant. */
bool hl_body_offset(const HlBody *body, const HlNode *node, int64_t *offset);

/* Whether it is the counter plus invariants. */
bool hl_body_follows_counter(const HlBody *body, const HlNode *node);

/* Whether it is a sum of multiples of the counter, and of invariants. */
bool hl_body_is_affine(const HlBody *body, const HlNode *node);

/* As the user wrote it, in their case and on one line. Interned. */
const char *hl_body_spell(const HlBody *body, HlTokenRange range);
const char *hl_body_name(const HlBody *body, const HlNode *node); /* also of an implied node */

/* Whether a fact or a blocker has that name for it. Fortran's may differ in case and blanks. */
bool hl_body_is_named(const HlBody *body, const HlNode *node, const char *name);
bool hl_spelled_alike(const char *a, const char *b, bool is_fortran);

bool hl_body_has_gap_before(const HlBody *body, uint32_t token);
bool hl_body_spans_line(const HlBody *body, const HlNode *node, uint32_t line);

/* invariance.c */

typedef enum {
    HL_VARIANT,
    HL_INVARIANT_IF_APART, /* unless a store or call reaches what it reads by another name */
    HL_INVARIANT,
} HlInvariance;

HlInvariance hl_body_invariance(const HlBody *body, const HlNode *node);

/* Whether one store, or all that the loop does, leaves the variable or array of `read` alone. */
HlInvariance hl_body_spares(const HlBody *body, const HlNode *store, const HlNode *read);
HlInvariance hl_body_keeps(const HlBody *body, const HlNode *read);

/* Whether it is, or is part of, a local that no pointer, reference or callee can reach. */
bool hl_body_is_private(const HlBody *body, const HlNode *node);

/* Whether it can be evaluated before the loop, even if that runs no iteration. */
bool hl_body_is_readable(const HlBody *body, const HlNode *node);

/* Whether each iteration evaluates an equal expression. */
bool hl_body_always_reads(const HlBody *body, const HlNode *node);

/* Whether reading it goes through an address that might not be valid. */
bool hl_body_may_fault(const HlBody *body, const HlNode *node);

/* expression.c */

bool hl_node_holds(const HlNode *node, const HlNode *part);

/* Whether a list of nodes has an equal one. */
bool hl_nodes_have(const GPtrArray *nodes, const HlNode *node);

/* A variable, element or member. */
bool hl_node_is_access(const HlNode *node);

/* The name that an access starts from; else an expression of another kind. */
const HlNode *hl_access_root(const HlNode *node);

/* Whether it is an operator of a class, which may do anything. */
bool hl_node_is_overloaded(const HlNode *node, bool is_fortran);

/* Whether evaluating it changes nothing. */
bool hl_node_is_pure(const HlNode *node, bool is_fortran);

/* Whether it is arithmetic on literals and named constants. */
bool hl_node_is_constant(const HlNode *node);

/* A call's name without `std::` or `__builtin_`; "" for a method or any other node. */
const char *hl_node_callee(const HlNode *node);

/* Whether it is a call of strlen or the like, which reads what its arguments point to. */
bool hl_node_scans_memory(const HlNode *node);

/* The statement that a block holds alone, or the node itself. */
const HlNode *hl_node_unwrapped(const HlNode *node);

/* `target op= operand`, or `target = target op operand`, also with the two commuted. */
typedef struct {
    const HlNode *target, *operand;
    bool subtracts;
} HlUpdate;

/* Of a statement whose operator is in a list for hl_word_among; else all zero. */
HlUpdate hl_node_update(const HlNode *node, const char *operators);

/* The value of a literal, with its sign, or of a named constant that is one. */
bool hl_node_real_value(const HlNode *node, double *value);

static inline bool hl_node_is_assignment(const HlNode *node)
{
    return node->kind == HL_NODE_ASSIGN && hl_node_says(node, "=");
}

static inline bool hl_node_is_return(const HlNode *node)
{
    return node->kind == HL_NODE_LEAVE && hl_node_says(node, "return");
}

static inline bool hl_node_is_relation(const HlNode *node)
{
    return node->kind == HL_NODE_BINARY && hl_word_among(node->text, " < > <= >= ");
}

static inline bool hl_node_is_scalar(const HlNode *node, HlBaseType base)
{
    return !node->type.rank && node->type.base == base;
}

static inline bool hl_type_is_real(HlType type, size_t size)
{
    return !type.rank && type.base == HL_BASE_FLOAT && type.size == size;
}
