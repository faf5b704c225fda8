/* Where data choose between two neighbouring elements: loading both, and choosing the value. */
#include "correlate/rewrite/rewriter.h"

typedef struct {
    const HlChosenAccess *choice;
    bool holds;
} Outcome;

static const char *chosen_index(HlRewriter *r, const HlNode *node, const void *data)
{
    const Outcome *outcome = data;
    const HlNode *value = hl_chosen_value(outcome->choice, node, outcome->holds);
    const bool is_sum = value && value->kind == HL_NODE_BINARY;
    return !value   ? NULL
           : is_sum ? hl_spell_sum_at(r, node, hl_spell(r, value))
                    : hl_spell(r, value);
}

/* The local that holds an element from the choice on. */
static const char *load(HlRewriter *r, const HlChosenAccess *choice, bool holds, GPtrArray *loaded)
{
    const char *text = hl_spell_with(r, choice->access, chosen_index, &(Outcome){choice, holds});
    const char *name = g_hash_table_lookup(r->copies, text);
    if (name)
        return name;
    name = hl_local_name(r, text, "");
    hl_local_define(r, choice->statement, name, choice->access, text, true);
    g_hash_table_insert(r->copies, (void *)text, (void *)name);
    g_ptr_array_add(loaded, (void *)text);
    return name;
}

static const char *selection(HlRewriter *r, const HlChosenAccess *choice, GPtrArray *loaded)
{
    const char *yes = load(r, choice, true, loaded), *no = load(r, choice, false, loaded),
               *test = hl_spell(r, choice->test);
    return r->body->is_fortran ? hl_spell_fortran(r, "merge(%s, %s, %s)", yes, no, test)
                               : hl_intern_printf("%s ? %s : %s", test, yes, no);
}

static const char *index_name(const HlChosenAccess *choice, const HlNode *node)
{
    const char *name = node->variable && hl_chosen_value(choice, node, true) ? node->text : NULL;
    for (uint32_t i = 0; i < node->count && !name; i++)
        name = index_name(choice, node->children[i]);
    return name;
}

static bool is_replaced(const GArray *choices, const HlNode *node)
{
    HL_EACH_IN (const HlChosenAccess, choice, choices)
        if (hl_node_holds(choice->access, node))
            return true;
    return false;
}

/* Takes out a statement that only chose indices, if nothing needs them any more. */
static void remove_choice(HlRewriter *r, const GArray *choices, const HlNode *statement)
{
    g_autoptr(GPtrArray) unused = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, r->body->parts) {
        const HlNode *node = part->node;
        if (!hl_node_holds(statement, node))
            continue;
        if ((part->is_store && (!node->variable || hl_body_shares(r->body, node->variable))) ||
            (node->kind > HL_NODE_IF || (node->kind == HL_NODE_CALL && r->body->has_effects)))
            return;
        if (part->is_store)
            g_ptr_array_add(unused, (void *)node->variable);
    }
    HL_EACH_IN (const HlOccurrence, part, r->body->parts)
        if (g_ptr_array_find(unused, part->node->variable, NULL) &&
            !hl_node_holds(statement, part->node) && !is_replaced(choices, part->node))
            return;
    if (!unused->len)
        return;
    hl_rewriter_remove(r, hl_rewriter_extent(r, statement));
    hl_locals_undeclare(r, unused);
}

/* The element is now read at the choice, ahead of the stores that follow that. */
static void require_unchanged(HlRewriter *r, const HlChosenAccess *choice)
{
    HL_EACH (const HlNode, store, r->body->stores)
        if (store->tokens.begin > choice->statement->tokens.begin &&
            hl_body_statement(r->body, store)->tokens.end <= choice->access->tokens.begin &&
            hl_body_spares(r->body, store, choice->access) != HL_INVARIANT)
            HL_REQUIRE(r->fix, hl_needs_no_overlap, hl_spell(r, store),
                       hl_spell(r, choice->access));
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind both_exist = {HL_SAFETY_NEEDS_PROMISE,
                                               .words = "only if every iteration can read {0}"};
    g_auto(HlRewriter) r = {0};
    const bool gathers =
        hl_proposal_is_for_vector_code(p) && p->e->machine && p->e->machine->form.gathers;
    if ((!gathers && !hl_proposal_is_about(p, HL_BLOCKER_CHOSEN_SUBSCRIPT)) ||
        !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GArray) choices = hl_chosen_accesses(r.body);
    g_autoptr(GPtrArray) accesses = g_ptr_array_new(), loaded = g_ptr_array_new(),
                         statements = g_ptr_array_new();
    HL_EACH_IN (const HlChosenAccess, choice, choices)
        g_ptr_array_add(accesses, (void *)choice->access);
    if (!choices->len)
        return;
    r.fix = hl_propose_edit(p, "load-both", 3,
                            "for %s, load both neighbours and choose between the values with %s",
                            hl_spell_list(&r, accesses), r.body->is_fortran ? "merge()" : "?:");
    r.fix->gains_alone = gathers;
    hl_fix_add_level(r.fix, p);
    r.failed |= r.body->has_effects;
    r.subject = index_name(&g_array_index(choices, HlChosenAccess, 0), accesses->pdata[0]);
    HL_EACH_IN (const HlChosenAccess, choice, choices)
        selection(&r, choice, loaded);
    HL_EACH_IN (const HlChosenAccess, choice, choices) {
        const HlNode *access = choice->access;
        const char *text = hl_spell(&r, access), *value = selection(&r, choice, loaded),
                   *name = g_hash_table_lookup(r.copies, text);
        require_unchanged(&r, choice);
        if (hl_node_holds(choice->statement, access)) {
            hl_rewriter_replace(&r, access, hl_spell_at(&r, access, value));
            continue;
        }
        if (!name) {
            name = hl_local_name(&r, text, "");
            hl_local_define(&r, choice->statement, name, access, value, true);
            g_hash_table_insert(r.copies, (void *)text, (void *)name);
        }
        hl_rewriter_replace(&r, access, name);
        if (!g_ptr_array_find(statements, choice->statement, NULL))
            g_ptr_array_add(statements, (void *)choice->statement);
    }
    HL_EACH (const HlNode, statement, statements)
        remove_choice(&r, choices, statement);
    HL_REQUIRE(r.fix, both_exist, hl_list_some(loaded->pdata, loaded->len, 4));
}

static const HlFixHelp help[] = {
    {HL_CAUSE_INDIRECT_ACCESS, 0, HL_SAFETY_NEEDS_PROMISE,
     "If a test chooses between two neighbours, as in an upwind scheme, load both and choose "
     "between the values, provided that both exist.",
     NULL},
    {0},
};

const HlFixKind hl_fix_load_both = {
    .lifts = HL_CAUSES(INDIRECT_ACCESS) | HL_CAUSES(NONE), .propose = propose, .help = help};
