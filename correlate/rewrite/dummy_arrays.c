/* gfortran never takes a pointer array to be consecutive, not even a contiguous one. An
 * explicit-shape dummy is, so the nest moves into an internal subroutine. */
#include "correlate/rewrite/rewriter.h"
#include "correlate/source/scan/fortran.h"

/* Whether a subroutine could hold the loop, and be given the arrays once. */
static bool is_self_contained(const HlBody *nest, const GPtrArray *arrays)
{
    HL_EACH_IN (const HlOccurrence, part, nest->parts) {
        const HlNode *node = part->node;
        if (node->kind == HL_NODE_LEAVE && (hl_word_among(node->text, " return goto ") ||
                                            node->tokens.end > node->tokens.begin + 1))
            return false;
        /* Only its elements may be named: the dummy is no pointer. */
        if (hl_nodes_have(arrays, node) &&
            (part->parent->kind != HL_NODE_INDEX || node != hl_child(part->parent, 0)))
            return false;
    }
    /* A component has to be of the same record throughout. */
    HL_EACH (const HlNode, array, arrays)
        if (hl_node_has_kind(array, HL_NODE_INDEX, NULL))
            return false;
    HL_EACH (const HlNode, store, nest->stores)
        if (!store->type.base || store->type.base == HL_BASE_RECORD)
            return false;
    return !nest->has_effects && !hl_token_mentions(nest->tokens, nest->root->tokens, " => ");
}

static HlBody *widest_nest(const HlBody *own, const GPtrArray *arrays)
{
    HlBody *nest = NULL;
    for (const HlSourceLoop *loop = own->root->loop; loop; loop = loop->parent) {
        g_autoptr(HlBody) around = hl_body_around(own, loop);
        /* Its tree has nodes and variables of its own. */
        g_autoptr(GPtrArray) same = around ? hl_pointer_arrays(around) : NULL;
        if (!around || same->len < arrays->len || !is_self_contained(around, same))
            break;
        hl_body_free(nest);
        nest = g_steal_pointer(&around);
    }
    return nest;
}

/* An internal procedure sees the variables of its host, but not those of a construct or a thread.
 */
static bool can_have_internal(const HlRewriter *r)
{
    const HlSourceFunction *function = r->editor.loop->loop.function;
    const HlFunctionSyntax *host = function ? hl_function_syntax(function) : NULL;
    if (!host || host->host)
        return false;
    HL_EACH_IN (const HlPragma, pragma, hl_source_syntax(r->editor.source)->pragmas)
        if (pragma->line >= function->first_line && pragma->line <= function->end_line)
            return false;
    return hl_editor_starts_line(&r->editor, host->body.end) &&
           !hl_token_mentions(r->editor.tokens,
                              (HlTokenRange){host->whole.begin, r->editor.loop->whole.begin},
                              " pure elemental associate block select selecttype entry ");
}

static void add_line(const HlRewriter *r, GString *text, const char *statement)
{
    g_string_append_printf(text, "%s\n", hl_rewriter_line(r, r->editor.loop->loop.line, statement));
}

static const char *declaration(HlRewriter *r, const HlNode *array, const char *name,
                               const char *low, const char *high)
{
    g_autoptr(GString) bounds = g_string_new(NULL);
    for (unsigned i = 1; i <= array->type.rank; i++)
        hl_list_append(bounds, hl_intern_printf("%s(%u):%s(%u)", low, i, high, i));
    r->failed |= !array->type.size || array->type.is_boolean ||
                 (array->type.base != HL_BASE_FLOAT && array->type.base != HL_BASE_INTEGER) ||
                 array->type.size == 1;
    return array->type.base == HL_BASE_FLOAT
               ? hl_spell_fortran(r, "real(%u) :: %s(%s)", array->type.size, name, bounds->str)
               : hl_spell_fortran(r, "integer(%u) :: %s(%s)", array->type.size, name, bounds->str);
}

static void outline(HlRewriter *r, const GPtrArray *arrays)
{
    const HlSourceLoop *loop = &r->editor.loop->loop;
    r->failed |= !can_have_internal(r);
    if (r->failed)
        return;
    g_autoptr(GString) actuals = g_string_new(NULL), dummies = g_string_new(NULL),
                       declarations = g_string_new(NULL), text = g_string_new(NULL);
    HL_EACH (const HlNode, array, arrays) {
        const char *actual = hl_spell(r, array),
                   *name = array->variable ? actual : hl_local_name(r, actual, ""),
                   *low = hl_local_name(r, name, "_low"), *high = hl_local_name(r, name, "_high");
        hl_list_append(actuals,
                       hl_spell_fortran(r, "%s, lbound(%s), ubound(%s)", actual, actual, actual));
        hl_list_append(dummies, hl_intern_printf("%s, %s, %s", name, low, high));
        add_line(r, declarations,
                 hl_spell_fortran(r, "integer :: %s(%u), %s(%u)", low, array->type.rank, high,
                                  array->type.rank));
        add_line(r, declarations, declaration(r, array, name, low, high));
        if (!array->variable)
            hl_rewriter_replace_all(r, r->body->root, array, name);
    }
    const HlFunctionSyntax *host = hl_function_syntax(loop->function);
    const char *name = hl_local_name(r, hl_intern_printf("nest_%u", loop->line), ""),
               *copy = hl_loop_copy(r);
    if (hl_fortran_executable_part(r->editor.tokens, host->body).end == host->body.end)
        add_line(r, text, hl_spell_fortran(r, "contains"));
    add_line(r, text, hl_spell_fortran(r, "subroutine %s(%s)", name, dummies->str));
    g_string_append_printf(text, "%s%s%s", declarations->str, copy,
                           hl_rewriter_line(r, loop->line, hl_spell_fortran(r, "end subroutine")));
    /* Two such edits of one procedure would both add `contains`, so they must collide. */
    const HlToken *end = hl_token(r->editor.tokens, host->body.end);
    const char *last = hl_source_line(r->editor.source, end->line);
    hl_rewriter_add(r, (HlEdit){r->editor.file, end->line, 1, (uint32_t)strlen(last),
                                hl_intern_printf("%s\n%s", text->str, last)});
    hl_rewriter_replace_fortran_statement(r, r->body->root,
                                          hl_spell_fortran(r, "call %s(%s)", name, actuals->str));
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind apart = {
        HL_SAFETY_NEEDS_PROMISE, .assumes_no_overlap = true,
        .words = "only if they are associated, and what is stored to overlaps nothing else; one "
                 "that is not contiguous is copied"};
    const HlEvidence *e = p->e;
    const bool has_lanes =
        hl_proposal_is_for_vector_code(p) && e->machine && e->machine->form.gathers;
    g_auto(HlRewriter) r = {0};
    if (e->compiler != HL_COMPILER_GCC || HL_SOURCE_FACT(e, STRIDED) ||
        HL_SOURCE_FACT(e, INDIRECT) ||
        !(has_lanes || hl_proposal_is_for(p, HL_CAUSE_STRIDED_ACCESS) ||
          (hl_proposal_is_for(p, HL_CAUSE_ALIASING) && !p->dependent)) ||
        !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) own = hl_pointer_arrays(r.body);
    if (!own->len)
        return;
    g_autoptr(HlBody) nest = widest_nest(r.body, own);
    r.body = nest ?: r.body;
    r.editor.loop = hl_loop_syntax(r.body->root->loop);
    g_autoptr(GPtrArray) arrays = hl_pointer_arrays(r.body);
    r.fix =
        hl_propose_edit(p, "dummy-arrays", 5,
                        "gfortran does not take pointer arrays to be consecutive: move the loop "
                        "at line %u into a subroutine that takes %s as explicit-shape arrays",
                        r.editor.loop->loop.line, hl_spell_list(&r, arrays));
    r.fix->gains_alone = has_lanes;
    r.fix->ends_gathers = true;
    HL_REQUIRE(r.fix, apart, NULL);
    hl_fix_add_level(r.fix, p);
    if (has_lanes)
        hl_fix_add_wider_target(r.fix, e, "256 bits");
    r.failed |= !nest;
    outline(&r, arrays);
}

const HlFixKind hl_fix_dummy_arrays = {
    .lifts = HL_CAUSES(STRIDED_ACCESS) | HL_CAUSES(ALIASING) | HL_CAUSES(NONE), .propose = propose};
