#include "correlate/rewrite/nest/nest_editor.h"

#include "correlate/advice/overlap.h"
#include "correlate/rewrite/nest/writer.h"

bool hl_nest_editor_init_at_any_depth(HlNestEditor *editor, const HlProposal *p, unsigned levels)
{
    const HlEvidence *e = p->e;
    const HlSourceLoop *own = e->loop->source, *root = own;
    *editor = (HlNestEditor){.p = p};
    if (!e->source_facts || !e->source_facts->counted || HL_SOURCE_FACT(e, EARLY_EXIT) ||
        hl_evidence_is_library(e) || hl_proposal_needs_optimizer(p))
        return false;
    for (; levels && root; levels--)
        root = root->parent;
    if (root)
        editor->nest = hl_nest_new(e->source, root);
    editor->loop = editor->nest ? hl_nest_part(editor->nest, own) : NULL;
    return editor->loop;
}

bool hl_nest_editor_init(HlNestEditor *editor, const HlProposal *p, unsigned levels)
{
    *editor = (HlNestEditor){.p = p};
    return p->e->loop->source && !p->e->loop->source->has_inner && !HL_SOURCE_FACT(p->e, CALL) &&
           hl_nest_editor_init_at_any_depth(editor, p, levels) && !editor->nest->function;
}

bool hl_proposal_has_other_obstacle(const HlProposal *p)
{
    HL_EACH_IN (const HlBlocker, blocker, p->blockers)
        if (!p->for_trial && blocker->weight >= HL_WEIGHT_CERTAIN &&
            (blocker->cause == HL_CAUSE_INDIRECT_ACCESS ||
             !(HL_NEST_CAUSES & HL_CAUSE_BIT(blocker->cause))))
            return true;
    return false;
}

void hl_nest_editor_clear(HlNestEditor *editor)
{
    g_clear_pointer(&editor->nest, hl_nest_free);
}

const char *hl_nest_editor_spell(const HlNestEditor *editor, const HlNestAccess *access)
{
    return hl_node_spell(editor->nest->tokens, access->node);
}

bool hl_node_may_fault(const HlNode *node)
{
    int64_t divisor;
    bool found = node->kind == HL_NODE_DEREF || node->kind == HL_NODE_INDEX ||
                 (node->kind == HL_NODE_BINARY && hl_word_among(node->text, " / % ") &&
                  !hl_build_fold(hl_child(node, 1), &divisor));
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = hl_node_may_fault(node->children[i]);
    return found;
}

/* The pointer that an expression such as m->rows is loaded through, or NULL. */
static const HlVariable *holder_of(const HlNode *node)
{
    const HlNode *record = hl_child(node, 0);
    if (node->kind == HL_NODE_BINARY && hl_word_among(node->text, " + - ") &&
        !hl_node_may_fault(hl_child(node, 1)))
        return holder_of(record);
    return node->kind == HL_NODE_MEMBER && record->kind == HL_NODE_DEREF
               ? hl_child(record, 0)->variable
               : NULL;
}

/* A loop that has moved out of another is started even where that one has no iterations. */
static void require_bounds(const HlLoopNest *nest, const HlSchedule *node, unsigned entered,
                           HlFix *fix)
{
    static const HlConditionKind defined = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if the bounds of the {0} loop can be evaluated where it is never reached"};
    const HlNestPart *loop = node->part;
    if (loop && node->children->len) {
        const unsigned outer = (1u << loop->depth) - 1;
        const HlVariable *holder = holder_of(loop->header.bound);
        if ((entered & outer) != outer &&
            (hl_node_may_fault(loop->header.start) ||
             (hl_node_may_fault(loop->header.bound) &&
              (!holder || holder != holder_of(nest->root->header.bound)))))
            HL_REQUIRE(fix, defined, hl_part_counter(loop));
        entered |= (unsigned)(node->kind == HL_SCHEDULE_LOOP) << loop->depth;
    }
    HL_EACH (const HlSchedule, child, node->children)
        require_bounds(nest, child, entered, fix);
}

static const char *list_of(const HlAssumedNames *assumed)
{
    return hl_list_some((void *const *)assumed->names, assumed->count, HL_MAX_ASSUMED_NAMES);
}

HlFix *hl_propose_schedule(const HlNestEditor *editor, const HlSchedule *schedule, bool may_round,
                           const char *id, unsigned breadth, const char *words)
{
    static const HlConditionKind pure = {
        HL_SAFETY_NEEDS_PROMISE, .words = "only if the operators of {0} have no side effects"};
    static const HlConditionKind apart = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if parts of the array such as {0} and {1} never meet, in any iterations"};
    static const HlConditionKind formula = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if {0} and any other function in the nest store nothing, and read nothing "
                 "that the nest stores"};
    static const HlConditionKind temporary = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if what one iteration leaves in {0} is needed neither by another nor after "
                 "the nest"};
    if (!schedule)
        return NULL;
    HlLoopNest *nest = editor->nest;
    const HlEvidence *e = editor->p->e;
    const HlLegality legality = hl_schedule_legality(nest, schedule);
    if (!legality.is_legal || (legality.rounds && !may_round))
        return NULL;
    g_autoptr(GString) expanded = g_string_new(NULL);
    for (unsigned i = 0; i < legality.count; i++)
        hl_list_append(expanded, legality.expansions[i].variable->name);
    HlFix *fix =
        hl_propose_edit(editor->p, id, breadth, "%s%s%s", words,
                        expanded->len ? ", with an array in place of " : "", expanded->str);
    if (legality.rounds)
        HL_REQUIRE(fix, hl_changes_rounding, NULL);
    if (legality.rows.count)
        HL_REQUIRE(fix, hl_needs_separate_rows, list_of(&legality.rows));
    if (legality.temporaries.count)
        HL_REQUIRE(fix, temporary, list_of(&legality.temporaries));
    if (legality.planes[0])
        HL_REQUIRE(fix, apart, hl_nest_editor_spell(editor, legality.planes[0]),
                   hl_nest_editor_spell(editor, legality.planes[1]));
    if (nest->opaque && e->language == HL_LANGUAGE_CXX)
        HL_REQUIRE(fix, pure, nest->opaque);
    if (nest->function)
        HL_REQUIRE(fix, formula, nest->function);
    require_bounds(nest, schedule, 0, fix);
    fix->is_manual = !hl_write_schedule(e, nest, schedule, &legality, fix->edits);
    if ((fix->is_manual && editor->p->for_trial) ||
        !hl_fix_require_distinct(fix, e, nest->overlaps)) {
        hl_proposal_withdraw(editor->p);
        return NULL;
    }
    if (fix->is_manual && !hl_schedule_keeps_directives(nest, schedule)) {
        fix->words = hl_intern_printf("%s, and adapt the directives", fix->words);
        fix->safety = HL_SAFETY_REWRITE;
    }
    if (!editor->p->for_trial)
        g_array_set_size(fix->edits, 0);
    return fix;
}
