/* Reading a bound or a base pointer once, before the loop, where a store might change it. */
#include "correlate/rewrite/rewriter.h"

static bool rests_on_loop(const HlNode *root, const HlNode *node)
{
    bool found = node->variable && (node->variable->storage == HL_STORAGE_INNER ||
                                    hl_node_assigns(root, node->variable));
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = rests_on_loop(root, node->children[i]);
    return found;
}

static bool is_part_of_another(const GPtrArray *names, const char *name)
{
    HL_EACH (const char, other, names)
        if (g_str_has_prefix(other, name) && strchr("-[", other[strlen(name)]) && other != name)
            return true;
    return false;
}

static void add_edits(const HlProposal *p, HlFix *fix, const GPtrArray *names)
{
    g_auto(HlRewriter) r = {0};
    if (!hl_rewriter_init(&r, p))
        return;
    r.fix = fix;
    HL_EACH (const char, name, names) {
        g_autoptr(GPtrArray) uses = g_ptr_array_new();
        for (uint32_t part = 1; part < r.body->root->count; part++)
            hl_editor_find(&r.editor, r.body->root->children[part], name, uses);
        if (is_part_of_another(names, name))
            continue;
        if (!uses->len || rests_on_loop(r.body->root, uses->pdata[0]))
            r.failed = true;
        else
            hl_local_hoist(&r, uses->pdata[0], false);
    }
}

/* Then even a loop of no iterations reads it. */
static bool reads_in_header(const HlEvidence *e)
{
    const HlSourceFact *first = HL_SOURCE_FACT(e, BOUND_MAY_CHANGE);
    if (!first)
        return HL_MACHINE_FACT(e, RELOADED_EXIT);
    const HlToken *end =
        hl_token(hl_source_syntax(e->source)->tokens, hl_loop_syntax(e->loop->source)->header.end);
    return (HL_COMPARE(first->line, end->line) ?: HL_COMPARE(first->column, end->column)) < 0;
}

/* What is copied of a container is the pointer to its elements. */
static const char *copied_value(HlEditor *editor, const char *name)
{
    g_autoptr(GPtrArray) uses = g_ptr_array_new();
    hl_editor_find(editor, hl_editor_root(editor), name, uses);
    const HlNode *first = uses->len ? uses->pdata[0] : NULL;
    return first ? hl_spell_data(first->type, name) : name;
}

/* Of nested containers, it is each row's pointer that is loaded again. */
static void add_name(const HlEvidence *e, GPtrArray *names, const char *name)
{
    const HlBody *body = e->language == HL_LANGUAGE_CXX ? hl_evidence_body(e) : NULL;
    bool has_rows = false;
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlOccurrence *part = &g_array_index(body->parts, HlOccurrence, i);
        const HlNode *row = part->node, *whole = row;
        while (whole->kind == HL_NODE_INDEX && whole->type.is_container &&
               hl_body_invariance(body, hl_child(whole, 1)))
            whole = hl_child(whole, 0);
        if (whole == row || row->type.rank != 1 || part->parent->kind != HL_NODE_INDEX ||
            !hl_body_is_named(body, whole, name))
            continue;
        has_rows = true;
        if (!g_ptr_array_find(names, hl_body_name(body, row), NULL))
            g_ptr_array_add(names, (void *)hl_body_name(body, row));
    }
    if (!has_rows && !g_ptr_array_find(names, name, NULL))
        g_ptr_array_add(names, (void *)name);
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind unchanged = {
        HL_SAFETY_NEEDS_PROMISE, .words = "right unless the loop is meant to overwrite {0}",
        .assumes_no_overlap = true};
    const HlEvidence *e = p->e;
    const HlMachineFact *machine_fact = p->blocker ? p->blocker->machine_fact : NULL;
    const HlSourceFact *blamed = p->blocker ? p->blocker->source_fact : NULL;
    const bool is_blamed = (blamed && blamed->kind == HL_SOURCE_FACT_BOUND_MAY_CHANGE) ||
                           (machine_fact && p->blocker->kind != HL_BLOCKER_STORED_TOTAL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    HL_EACH_SOURCE_FACT (source_fact, e, BOUND_MAY_CHANGE)
        add_name(e, names, source_fact->name);
    if (p->for_trial ? !names->len || e->language == HL_LANGUAGE_FORTRAN ||
                           hl_proposal_blocker(p, HL_CAUSE_CALL)
                     : !is_blamed)
        return;
    HlEditor editor = {0};
    const bool has_source = hl_editor_init(&editor, e);
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    HL_EACH (const char, name, names)
        g_ptr_array_add(values, (void *)(has_source ? copied_value(&editor, name) : name));
    HlFix *fix = hl_propose_edit(p, "local-copy", 1, "copy %s into %s before the loop%s",
                                 values->len ? hl_list_all(values->pdata, values->len)
                                             : "the bound and the data pointer",
                                 names->len == 1 ? "a local" : "locals",
                                 reads_in_header(e) ? "" : ", but only if that runs at all");
    hl_fix_add_level(fix, p);
    HL_REQUIRE(fix, unchanged, names->len == 1 ? "it" : "them");
    fix->is_manual = !names->len;
    add_edits(p, fix, names);
}

static const HlFixHelp local_copy_help[] = {
    {HL_CAUSE_ALIASING, 1, HL_SAFETY_NEEDS_PROMISE,
     "Copy the bound and the pointers into local variables before the loop, if it never"
     " changes them.",
     NULL},
    {0},
};

const HlFixKind hl_fix_local_copy = {
    .lifts = HL_CAUSES(ALIASING), .is_general = true, .propose = propose, .help = local_copy_help};
