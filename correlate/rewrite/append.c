/* s += x in place of s = s + x, which copies the whole string. */
#include "correlate/advice/library_use.h"
#include "correlate/rewrite/rewriter.h"

static const HlNode *first_term(const HlNode *sum)
{
    while (sum->kind == HL_NODE_BINARY && hl_node_says(sum, "+"))
        sum = hl_child(sum, 0);
    return sum;
}

/* One statement for each term, as two terms that are no strings cannot be added to each other. */
static void append_terms(HlRewriter *r, const HlNode *sum, const HlNode *target, GPtrArray *lines)
{
    if (sum == first_term(sum))
        return;
    append_terms(r, hl_child(sum, 0), target, lines);
    const HlNode *term = hl_child(sum, 1);
    r->failed |= lines->len && (!hl_node_is_pure(term, false) ||
                                hl_node_names(term, hl_access_root(target)->variable));
    g_ptr_array_add(lines,
                    (void *)hl_intern_printf("%s += %s", hl_spell(r, target), hl_spell(r, term)));
}

static void propose(const HlProposal *p)
{
    static HlPattern plus = {.source = "^std::(?:__1::)?operator\\+"},
                     of_strings = {.source = "basic_string"};
    const HlLibraryUse use = hl_costly_use(p->e, &plus, &of_strings);
    g_auto(HlRewriter) r = {0};
    if (!use.name || use.site.file != p->e->loop->site.file || !hl_rewriter_init(&r, p))
        return;
    HL_EACH_IN (const HlOccurrence, part, r.body->parts) {
        const HlNode *node = part->node, *target = hl_child(node, 0), *sum = hl_child(node, 1);
        if (!hl_node_is_assignment(node) || !hl_body_spans_line(r.body, node, use.site.line) ||
            hl_body_statement(r.body, node) != node || sum == first_term(sum) ||
            !hl_node_equal(first_term(sum), target) || !target->type.is_container ||
            !hl_node_is_pure(target, false))
            continue;
        g_autoptr(GPtrArray) lines = g_ptr_array_new();
        append_terms(&r, sum, target, lines);
        r.fix = hl_propose_edit(p, "append", 1, "append to %s with +=: %s = %s + ... copies it all",
                                hl_spell(&r, target), hl_spell(&r, target), hl_spell(&r, target));
        hl_rewriter_replace(&r, node, lines->pdata[0]);
        for (guint i = 1; i < lines->len; i++)
            hl_rewriter_after(&r, node, lines->pdata[i]);
        hl_proposal_saves(p, use.share);
        return;
    }
    hl_propose_rewrite(p, "append",
                       "each + of strings allocates a new one: append with += to one string that "
                       "is declared before the loop");
    hl_proposal_saves(p, use.share / 2);
}

const HlFixKind hl_fix_append = {.propose = propose, .relieves = HL_ANY_LIMIT};
