/* Unswitching: a test that no iteration changes is made once, with a loop for each outcome. */
#include "correlate/advice/execution.h"
#include "correlate/rewrite/rewriter.h"

static bool is_in_arm(const HlRewriter *r, const HlNode *arm, const HlBlocker *blocker)
{
    return blocker->site.file == r->editor.file &&
           hl_body_spans_line(r->body, arm, blocker->site.line);
}

static bool never_ran(const HlRewriter *r, const HlNode *arm)
{
    HL_EACH_IN (const HlBlocker, blocker, r->p->blockers)
        if (blocker->execution == HL_NEVER_EXECUTED && is_in_arm(r, arm, blocker))
            return true;
    const HlNode *first = arm->kind == HL_NODE_BLOCK ? hl_child(arm, 0) : arm;
    const HlSite site = {r->editor.file, hl_token(r->editor.tokens, first->tokens.begin)->line, 0};
    return first->kind != HL_NODE_EMPTY &&
           hl_execution_of(r->p->e, NULL, site) == HL_NEVER_EXECUTED;
}

static bool singles_out(const HlNode *test)
{
    if (hl_node_says(test, "||"))
        return singles_out(hl_child(test, 0)) && singles_out(hl_child(test, 1));
    if (hl_node_says(test, "&&"))
        return singles_out(hl_child(test, 0)) || singles_out(hl_child(test, 1));
    return hl_node_says(test, "==");
}

/* By the samples; without them, a test for equality is taken to single out an edge. */
static bool usually_holds(const HlRewriter *r, const HlNode *branch)
{
    if (never_ran(r, hl_child(branch, 1)) != never_ran(r, hl_child(branch, 2)))
        return never_ran(r, hl_child(branch, 2));
    return !singles_out(hl_child(branch, 0));
}

static bool is_negation(const HlNode *a, const HlNode *b)
{
    if (hl_node_says(a, "!"))
        return hl_node_equal(hl_child(a, 0), b);
    return hl_node_says(a, "!=") && hl_node_says(b, "==") &&
           hl_node_equal(hl_child(a, 0), hl_child(b, 0)) &&
           hl_node_equal(hl_child(a, 1), hl_child(b, 1));
}

static bool are_opposite(const HlNode *a, const HlNode *b)
{
    return is_negation(a, b) || is_negation(b, a);
}

static void decide(HlRewriter *r, const GPtrArray *branches, const HlNode *test, bool holds)
{
    HL_EACH (const HlNode, branch, branches) {
        const bool is_opposite = are_opposite(hl_child(branch, 0), test);
        const HlNode *arm = hl_child(branch, holds != is_opposite ? 1 : 2);
        if (!is_opposite && !hl_node_equal(hl_child(branch, 0), test))
            continue;
        if (branch->kind == HL_NODE_IF) {
            hl_rewriter_keep_arm(r, branch, arm);
            continue;
        }
        /* The other side may have converted this one. */
        r->failed |= arm->type.base != branch->type.base || arm->type.size != branch->type.size ||
                     !arm->type.size || arm->type.is_unsigned != branch->type.is_unsigned;
        hl_rewriter_replace(r, branch, hl_spell_at(r, branch, hl_spell(r, arm)));
    }
}

static bool is_about_test(const HlBlocker *blocker)
{
    return blocker->kind == HL_BLOCKER_INVARIANT_BRANCH ||
           blocker->kind == HL_BLOCKER_UNSWITCHED_COPY;
}

/* The first branch on each test that is in the way, or that guards what is and never ran. */
static GPtrArray *choose(const HlRewriter *r, const GPtrArray *branches, bool *lifts)
{
    GPtrArray *chosen = g_ptr_array_new();
    HL_EACH (const HlNode, branch, branches) {
        const HlNode *test = hl_child(branch, 0);
        bool is_wanted = false, is_decided = false;
        HL_EACH (const HlNode, other, chosen)
            is_decided |= hl_node_holds(other, branch) || hl_node_equal(hl_child(other, 0), test) ||
                          are_opposite(hl_child(other, 0), test);
        HL_EACH_IN (const HlBlocker, blocker, r->p->blockers) {
            const bool fits =
                is_about_test(blocker)
                    ? hl_body_is_named(r->body, test, blocker->name)
                    : blocker->execution == HL_NEVER_EXECUTED &&
                          is_in_arm(r, hl_child(branch, usually_holds(r, branch) ? 2 : 1), blocker);
            is_wanted |= fits;
            *lifts |= fits && blocker->kind == r->p->blocker->kind &&
                      blocker->site.line == r->p->blocker->site.line;
        }
        if (is_wanted && !is_decided)
            g_ptr_array_add(chosen, (void *)branch);
    }
    return chosen;
}

/* With several tests, the loop as it was takes every outcome but the usual one. */
static const char *usual_case(HlRewriter *r, const GPtrArray *chosen)
{
    const bool is_fortran = r->body->is_fortran;
    g_autoptr(GString) all = g_string_new(NULL);
    HL_EACH (const HlNode, branch, chosen) {
        const HlNode *test = hl_child(branch, 0);
        const char *value = hl_local_value(r, test, true);
        if (all->len)
            g_string_append(all, is_fortran ? hl_spell_fortran(r, " .and. ") : " && ");
        if (!usually_holds(r, branch))
            g_string_append(all, is_fortran ? hl_spell_fortran(r, ".not. ") : "!");
        g_string_append_printf(all, value == hl_spell_operand(r, test) ? "%s" : "(%s)", value);
    }
    return hl_intern(all->str);
}

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    if ((!is_about_test(p->blocker) && p->blocker->execution != HL_NEVER_EXECUTED) ||
        !hl_rewriter_init(&r, p))
        return;
    bool lifts = false;
    g_autoptr(GPtrArray) branches = hl_invariant_branches(r.body);
    g_autoptr(GPtrArray) chosen = choose(&r, branches, &lifts), tests = g_ptr_array_new();
    if (!lifts)
        return;
    HL_EACH (const HlNode, branch, chosen)
        g_ptr_array_add(tests, (void *)hl_child(branch, 0));
    r.fix = hl_propose_edit(
        p, "unswitch", 3, "test %s once, before the loop, with a copy of the loop for each outcome",
        hl_spell_list(&r, tests));
    hl_fix_add_level(r.fix, p);
    r.fix->drops_unused_code = !is_about_test(p->blocker);
    const bool is_single = chosen->len == 1, holds = usually_holds(&r, chosen->pdata[0]);
    if (is_single)
        decide(&r, branches, tests->pdata[0], !holds);
    const char *copy = hl_loop_copy(&r);
    HL_EACH (const HlNode, branch, chosen) {
        hl_rewriter_require_invariant(&r, hl_child(branch, 0));
        decide(&r, branches, hl_child(branch, 0), usually_holds(&r, branch));
    }
    hl_loop_add_version(
        &r, is_single ? hl_local_value(&r, tests->pdata[0], true) : usual_case(&r, chosen),
        is_single && !holds, copy);
}

static const HlFixHelp help[] = {
    {HL_CAUSE_CONTROL_FLOW, 0, HL_SAFETY_SAFE,
     "If the condition never changes, test it once, with a loop for each outcome.", NULL},
    {0},
};

const HlFixKind hl_fix_unswitch = {.lifts = ~(HlCauses)0, .propose = propose, .help = help};
