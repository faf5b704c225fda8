/* The steps that rewrites within one loop are made of. A step that cannot be taken sets `failed`,
 * and the fix is then advised in words alone. */
#pragma once

#include "correlate/rewrite/editor.h"
#include "correlate/source/patterns/patterns.h"

typedef struct {
    const HlProposal *p;
    HlEditor editor;
    const HlBody *body;
    HlFix *fix;         /* gets the conditions that the steps need; set it before the first */
    GArray *edits;      /* HlEdit */
    GHashTable *copies; /* a hoisted expression's text to its local's name */
    GHashTable *names;  /* of the new locals */
    const char
        *subject; /* if set, what tells the loops that get such locals; else each expression */
    bool keeps_arithmetic; /* the edits cannot make the compiler treat that otherwise */
    bool failed;
} HlRewriter;

/* Returns false for a loop that cannot be edited at all. */
bool hl_rewriter_init(HlRewriter *r, const HlProposal *p);

/* Makes the further steps those of another loop of the file. */
void hl_rewriter_turn_to(HlRewriter *r, const HlBody *body);

/* Hands the edits to the fix, if they could all be made. */
void hl_rewriter_clear(HlRewriter *r);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlRewriter, hl_rewriter_clear)

static inline bool hl_proposal_is_about(const HlProposal *p, HlBlockerKind kind)
{
    return p->blocker && p->blocker->kind == kind;
}

static inline bool hl_proposal_is_for_vector_code(const HlProposal *p)
{
    return p->e->loop->compiled.ran == HL_RAN_VECTOR;
}

/* Asks for the promise that the loop leaves an expression alone, unless the code shows that. */
void hl_rewriter_require_invariant(HlRewriter *r, const HlNode *node);

/* And that nothing reads the counter after the loop, for an edit that leaves it at another value.
 */
void hl_rewriter_require_dead_counter(HlRewriter *r);

/* spelling.c. All text is interned. */

/* As the user wrote it, on one line. */
const char *hl_spell(HlRewriter *r, const HlNode *node);

/* The pointer to a container's elements; the text itself for any other type. */
const char *hl_spell_data(HlType type, const char *text);

/* In parentheses, unless it is a name, number, element or call. */
const char *hl_spell_operand(HlRewriter *r, const HlNode *node);

/* With each outermost part for which `substitute` gives a text replaced by that. */
typedef const char *(*HlSubstitute)(HlRewriter *r, const HlNode *node, const void *data);
const char *hl_spell_with(HlRewriter *r, const HlNode *node, HlSubstitute substitute,
                          const void *data);

/* A sum or other expression, in parentheses if it needs them where `node` stands. */
const char *hl_spell_sum_at(const HlRewriter *r, const HlNode *node, const char *text);
const char *hl_spell_at(const HlRewriter *r, const HlNode *node, const char *text);

/* "n - 1", for a node and -1; constants are added up. */
const char *hl_spell_plus(HlRewriter *r, const HlNode *node, int64_t amount);

/* Fortran, with the format's own words in the case of the loop's keyword. */
const char *hl_spell_fortran(const HlRewriter *r, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A real literal of the type of `like`: "0.5f", "0.5d0". */
const char *hl_spell_real(HlRewriter *r, const char *digits, const HlNode *like);

/* "a, b and c" */
const char *hl_spell_list(HlRewriter *r, const GPtrArray *nodes);

/* Whether a node has tokens of its own, and is not a piece of what a macro or call stands for. */
bool hl_rewriter_can_edit(const HlNode *node);

/* rewriter.c */

void hl_rewriter_add(HlRewriter *r, HlEdit edit);
void hl_rewriter_replace(HlRewriter *r, const HlNode *node, const char *text);
void hl_rewriter_replace_tokens(HlRewriter *r, HlTokenRange range, const char *text);

/* Also one that stands for an array statement's loop. */
void hl_rewriter_replace_fortran_statement(HlRewriter *r, const HlNode *statement,
                                           const char *text);

/* Each equal expression under `within`. */
void hl_rewriter_replace_all(HlRewriter *r, const HlNode *within, const HlNode *node,
                             const char *text);

/* With the lines that they have to themselves. */
void hl_rewriter_remove(HlRewriter *r, HlTokenRange range);

/* All tokens of a statement: in C, also its type and semicolon. */
HlTokenRange hl_rewriter_extent(const HlRewriter *r, const HlNode *statement);

/* Leaves only `arm` of an `if`, one level further out. */
void hl_rewriter_keep_arm(HlRewriter *r, const HlNode *branch, const HlNode *arm);

/* Statements before or after one of the body or, for the body's root, the loop. They come without a
 * semicolon, and braces are added where C needs them. */
void hl_rewriter_before(HlRewriter *r, const HlNode *statement, const char *text);
void hl_rewriter_after(HlRewriter *r, const HlNode *statement, const char *text);

/* Makes sure that other statements may stand beside this one. */
void hl_rewriter_make_room(HlRewriter *r, const HlNode *statement);

const char *hl_rewriter_indentation(const HlRewriter *r, uint32_t line);
const char *hl_rewriter_indent_step(const HlRewriter *r);

/* Indented as `line`. */
const char *hl_rewriter_line(const HlRewriter *r, uint32_t line, const char *text);

/* Whether a node is part of an assignment that stores nothing before its end. */
bool hl_rewriter_is_simple_statement(const HlRewriter *r, const HlNode *node);

bool hl_rewriter_ends_line(const HlRewriter *r, uint32_t end);
bool hl_rewriter_is_fixed_form(const HlRewriter *r);

/* Whether one of the directives on a loop has a word. */
bool hl_rewriter_has_directive(const HlRewriter *r, const HlSourceLoop *loop, const char *word);

/* locals.c */

/* A new name: "b_n" for "b->n", "q_ip1" for "q(i+1)". */
const char *hl_local_name(HlRewriter *r, const char *expression, const char *suffix);

/* Declares a local of the type of `like`, and sets it before a statement or the loop. */
void hl_local_define(HlRewriter *r, const HlNode *statement, const char *name, const HlNode *like,
                     const char *value, bool is_const);

/* In Fortran, adds a statement such as "real ::" with a name after the procedure's declarations. */
void hl_local_specify(HlRewriter *r, const char *specification, const char *name);

/* As hl_local_define, in C, before the loop, with a type of its own. */
void hl_local_define_as(HlRewriter *r, const char *type, const char *name, const char *value);

/* Declares one in C, for the loop's header to set. */
void hl_local_declare(HlRewriter *r, const char *type, const char *name);

/* The value of an invariant before the loop: guarded by the loop's test where it can be read only
 * if the loop runs. Where that is not enough, it takes a promise, or without `may_promise` fails.
 */
const char *hl_local_value(HlRewriter *r, const HlNode *node, bool may_promise);

/* Reads an invariant into a local before the loop, and uses that throughout. */
void hl_local_hoist(HlRewriter *r, const HlNode *node, bool may_promise);

/* Takes out the declarations of these HlVariable. */
void hl_locals_undeclare(HlRewriter *r, const GPtrArray *variables);

/* "n > 0", the loop's test on entry; NULL if it has no canonical header. */
const char *hl_rewriter_entry_test(HlRewriter *r);

/* choice.c. Clang moves loads into the arms of an `if`, but not into those of a ?:. The test and
 * the values keep their tokens for other edits. Each returns false, having done nothing, for
 * another form. */

/* `if (test) ... sign value;` becomes `start (test) ? value : otherwise;`. */
bool hl_choose_or(HlRewriter *r, const HlNode *branch, const char *start, uint32_t sign,
                  const char *otherwise);

/* `if (test) x = a; else x = b;` becomes `x = (test) ? a : b;`. */
bool hl_choose_between_arms(HlRewriter *r, const HlNode *branch);

/* labels.c */

/* Adds edits that rename the labels and construct names of a Fortran loop. Returns the old ones. */
GPtrArray *hl_labels_renew(HlRewriter *r);

/* Fails if a copy still jumps to one of those. */
void hl_labels_check(HlRewriter *r, const GPtrArray *old, const char *copy);

/* loop_copy.c */

/* Returns the loop's lines as the edits so far leave them, and takes those edits back. */
const char *hl_loop_copy(HlRewriter *r);

/* Runs `copy` in place of the loop where `test` is as `copy_if`. */
void hl_loop_add_version(HlRewriter *r, const char *test, bool copy_if, const char *copy);

/* Gives the first or last iterations to unchanged copies of a loop that steps by 1. Make no edit
 * before this. */
void hl_loop_peel(HlRewriter *r, int64_t first, int64_t last);
