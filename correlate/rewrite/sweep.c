/* A triangular solve that sums along the rows of a matrix which is stored by columns. No order of
 * its loops is legal, as each unknown is finished between them. But once one is known, its terms
 * can be taken out of all the later ones, which walks a column. */
#include "correlate/advice/overlap.h"
#include "correlate/rewrite/nest/nest_editor.h"
#include "correlate/rewrite/restated.h"
#include "correlate/source/dependence/dependences.h"

/* for i { start; for k update; finish; } */
typedef struct {
    const HlNestPart *outer, *inner;
    const HlNode *start, *finish;  /* `total = value` and `unknown = value`; either may be NULL */
    const HlNode *update, *total;  /* the total is a scalar, or the unknown itself */
    const HlNode *unknown, *known; /* x(i) and x(k) */
    const HlNode *first_known;     /* the value of k for one from before the nest; else NULL */
} Solve;

/* Whether `b` is `a` with the inner counter for the outer. */
static bool is_with_inner_counter(const Solve *s, const HlNode *a, const HlNode *b)
{
    if (!hl_node_names(a, s->outer->header.counter))
        return hl_node_equal(a, b) && !hl_node_names(a, s->inner->header.counter);
    if (a->variable)
        return b->variable == s->inner->header.counter;
    bool holds = a->kind == b->kind && a->text == b->text && a->count == b->count;
    for (uint32_t i = 0; holds && i < a->count; i++)
        holds = is_with_inner_counter(s, a->children[i], b->children[i]);
    return holds;
}

static bool read_statements(const HlLoopNest *nest, Solve *s)
{
    HL_EACH (const HlNestPart, part, s->outer->children) {
        const HlNode **place = part->tokens.begin < s->inner->tokens.begin ? &s->start : &s->finish;
        if (part == s->inner)
            continue;
        if (*place || !part->node || !hl_node_is_assignment(part->node))
            return false;
        *place = part->node;
    }
    s->update = ((const HlNestPart *)s->inner->children->pdata[0])->node;
    const HlUpdate update = s->update ? hl_node_update(s->update, " + - ") : (HlUpdate){0};
    if (s->inner->children->len != 1 || !update.target)
        return false;
    s->total = update.target;
    s->unknown = s->finish ? hl_child(s->finish, 0) : s->total;
    if (s->unknown->kind != HL_NODE_INDEX || s->unknown->type.rank ||
        s->total->type.base != s->unknown->type.base || s->total->type.base == HL_BASE_INTEGER ||
        !hl_node_names(s->unknown, s->outer->header.counter) ||
        (s->start && !hl_node_equal(hl_child(s->start, 0), s->total)) ||
        (s->total->variable ? !s->start || hl_node_names(update.operand, s->total->variable) ||
                                  hl_node_names(hl_child(s->start, 1), s->total->variable)
                            : !hl_node_equal(s->total, s->unknown)))
        return false;
    HL_EACH (const HlNestAccess, access, nest->accesses)
        if (hl_node_holds(update.operand, access->node) &&
            is_with_inner_counter(s, s->unknown, access->node) &&
            hl_access_stride(access, s->inner) == HL_STRIDE_SHORT)
            s->known = access->node;
    return s->known;
}

static HlPolynomial last_value(const HlNestPart *loop)
{
    return hl_polynomial_offset(loop->bound, loop->header.relation[1] ? 0 : -loop->header.step);
}

/* Whether k goes over all the values that i has had, and at most one before those. */
static bool read_ranges(Solve *s)
{
    const int64_t step = s->outer->header.step;
    const bool is_alike = s->inner->header.step == step;
    const HlPolynomial near = is_alike ? last_value(s->inner) : s->inner->start,
                       far = is_alike ? s->inner->start : last_value(s->inner);
    int64_t before;
    if (ABS(step) != 1 || ABS(s->inner->header.step) != 1 ||
        !hl_polynomial_is_zero(
            hl_polynomial_add(hl_polynomial_offset(near, step), -1, s->outer->value)) ||
        !hl_polynomial_is_number(hl_polynomial_add(s->outer->start, -1, far), &before))
        return false;
    s->first_known = before ? s->outer->header.start : NULL;
    return !before || before == step;
}

/* Whether the unknowns are read only as the form shows. Sets `rows` if that takes separate rows. */
static bool has_no_other_dependence(HlLoopNest *nest, const Solve *s, const char **rows)
{
    if (!hl_nest_dependences(nest))
        return false;
    HL_EACH (const HlDependence, dependence, nest->dependences) {
        const HlNestAccess *store =
                               dependence->source->writes ? dependence->source : dependence->sink,
                           *other =
                               store == dependence->source ? dependence->sink : dependence->source;
        const bool is_own =
            hl_node_equal(other->node, s->unknown) &&
            (other->writes || other->part->node == s->start ||
             (!s->total->variable &&
              !hl_node_holds(hl_node_update(s->update, " + - ").operand, other->node)));
        if (!store->count ? store->root == s->total->variable
                          : hl_node_equal(other->node, s->known) ||
                                (is_own && dependence->level != s->outer->depth))
            continue;
        if (!dependence->in_rows || !hl_system_is_empty(dependence->in_rows))
            return false;
        *rows = store->name;
    }
    return true;
}

typedef struct {
    const Solve *solve;
    const char *outer, *inner, *total; /* what stands for each; the total may stay */
} Renaming;

static const char *renamed(HlRewriter *r, const HlNode *node, const void *data)
{
    const Renaming *names = data;
    const Solve *s = names->solve;
    const char *text = !node->variable                              ? NULL
                       : node->variable == s->outer->header.counter ? names->outer
                       : node->variable == s->inner->header.counter ? names->inner
                       : node->variable == s->total->variable       ? names->total
                                                                    : NULL;
    return text && strpbrk(text, "+-") && node->variable != s->total->variable
               ? hl_spell_sum_at(r, node, text)
               : text;
}

/* A loop before the nest gives each unknown its first value. */
static void start_all(HlRewriter *r, const Solve *s)
{
    const char *unknown = hl_spell(r, s->unknown);
    g_autoptr(GPtrArray) statements = g_ptr_array_new();
    if (s->start && !hl_node_equal(hl_child(s->start, 1), s->unknown)) {
        g_ptr_array_add(statements, (void *)hl_intern_printf("%s = %s", unknown,
                                                             hl_spell(r, hl_child(s->start, 1))));
        if (s->total->variable)
            hl_rewriter_replace(r, hl_child(s->start, 1), unknown);
        else
            hl_rewriter_remove(r, hl_rewriter_extent(r, s->start));
    }
    if (s->first_known) {
        const Renaming names = {s, s->outer->name,
                                hl_spell_plus(r, s->first_known, -s->outer->header.step), unknown};
        g_ptr_array_add(statements, (void *)hl_spell_with(r, s->update, renamed, &names));
    }
    if (!statements->len)
        return;
    const bool is_fortran = r->body->is_fortran;
    const uint32_t line = r->editor.loop->loop.line;
    const char *header = hl_body_spell(r->body, r->editor.loop->header);
    g_autoptr(GString) loop =
        g_string_new(hl_rewriter_line(r, line,
                                      is_fortran ? hl_spell_fortran(r, "do %s", header)
                                                 : hl_intern_printf("for (%s) {", header)));
    HL_EACH (const char, statement, statements)
        g_string_append_printf(
            loop, "\n%s",
            hl_rewriter_line(r, line,
                             hl_intern_printf("%s%s%s", hl_rewriter_indent_step(r), statement,
                                              is_fortran ? "" : ";")));
    g_string_append_printf(
        loop, "\n%s", hl_rewriter_line(r, line, is_fortran ? hl_spell_fortran(r, "end do") : "}"));
    hl_rewriter_make_room(r, r->body->root);
    hl_rewriter_add(r, (HlEdit){r->editor.file, line, 0, 0, hl_intern(loop->str)});
}

/* The inner loop goes up through the values that i has yet to take. */
static void write_header(HlRewriter *r, const Solve *s)
{
    const HlLoopHeader *outer = &s->outer->header;
    const char *k = s->inner->name, *i = s->outer->name;
    const int64_t excluded = !outer->relation[1];
    const HlNode *counter = hl_child(hl_child(s->outer->node, 0), 0);
    const char *first =
        outer->step > 0 ? hl_spell_plus(r, counter, 1) : hl_spell_plus(r, outer->bound, excluded);
    const char *bound = hl_spell_plus(r, outer->bound, 0);
    hl_rewriter_replace_tokens(
        r,
        (HlTokenRange){hl_child(hl_child(s->inner->node, 0), 0)->tokens.begin,
                       hl_loop_syntax(s->inner->node->loop)->header.end},
        r->body->is_fortran
            ? hl_intern_printf("%s = %s, %s", k, first,
                               outer->step > 0 ? bound : hl_spell_plus(r, counter, -1))
            : hl_intern_printf("%s = %s; %s %s %s; %s++", k, first, k,
                               outer->step > 0 ? outer->relation : "<", outer->step > 0 ? bound : i,
                               k));
}

static void write_sweep(HlRewriter *r, const Solve *s)
{
    HL_EACH (const HlNestPart, loop, s->outer->children)
        r->failed |= loop->children && (hl_loop_syntax(loop->node->loop)->is_header_macro ||
                                        loop->node->loop->first_line != loop->node->loop->line);
    r->failed |= r->editor.loop->is_header_macro ||
                 r->editor.loop->loop.first_line != r->editor.loop->loop.line;
    start_all(r, s);
    if (s->finish) {
        const HlToken *first = hl_token(r->editor.tokens, s->finish->tokens.begin);
        /* A label before it ends the loop. */
        r->failed |=
            strspn(hl_source_line(r->editor.source, first->line), " \t") + 1 != first->column;
        hl_rewriter_before(r, s->inner->node, hl_spell(r, s->finish));
        hl_rewriter_remove(r, hl_rewriter_extent(r, s->finish));
    }
    write_header(r, s);
    const Renaming names = {s, s->inner->name, s->outer->name, hl_spell(r, s->known)};
    const char *update = hl_spell_with(r, s->update, renamed, &names);
    if (r->body->is_fortran)
        hl_rewriter_replace_fortran_statement(r, s->update, update);
    else
        hl_rewriter_replace(r, s->update, update);
}

static void propose_as_written(const HlProposal *p)
{
    g_auto(HlNestEditor) editor = {0};
    if (!hl_nest_editor_init(&editor, p, 1))
        return;
    HlLoopNest *nest = editor.nest;
    Solve s = {.outer = nest->root, .inner = editor.loop};
    const char *rows = NULL;
    const HlNestAccess *matrix =
        hl_find_access(nest, s.inner, s.inner, HL_STRIDE_LONG, s.outer, HL_STRIDE_SHORT);
    g_auto(HlRewriter) r = {0};
    if (!matrix || nest->opaque || s.inner->parent != s.outer ||
        hl_count_long_strides(nest, s.inner, s.outer) || !read_statements(nest, &s) ||
        !read_ranges(&s) || !has_no_other_dependence(nest, &s, &rows) || !hl_rewriter_init(&r, p))
        return;
    g_autoptr(HlBody) around = hl_body_around(r.body, s.outer->node->loop);
    if (!around)
        return;
    hl_rewriter_turn_to(&r, around);
    HlFix *fix = hl_propose_edit(
        p, "sweep", 1,
        "in this triangular solve, take the terms of each %s out of all the later elements as soon "
        "as it is known, so that %s is walked in memory order",
        hl_body_name(around, s.unknown), hl_body_name(around, matrix->node));
    if (!hl_fix_require_distinct(fix, p->e, nest->overlaps)) {
        hl_proposal_withdraw(p);
        return;
    }
    r.fix = fix;
    if (rows)
        HL_REQUIRE(fix, hl_needs_separate_rows, rows);
    if (s.inner->header.step != s.outer->header.step || s.total->type.size != s.unknown->type.size)
        HL_REQUIRE(fix, hl_changes_rounding, NULL);
    fix->gains_alone = fix->replaces_loop = true;
    hl_fix_add_level(fix, p);
    write_sweep(&r, &s);
}

static void propose(const HlProposal *p)
{
    if (hl_evidence_crosswise_access(p->e) && !hl_proposal_needs_optimizer(p) &&
        !hl_proposal_has(p, " sweep "))
        hl_propose_with_plain_headers(p, true, propose_as_written);
}

const HlFixKind hl_fix_sweep = {
    .lifts = HL_NEST_CAUSES, .relieves = HL_ANY_LIMIT, .propose = propose};
