/* A running sum that each iteration uses is a scan, which GCC vectorizes under OpenMP's directive.
 * Clang accepts that, and keeps the loop scalar. */
#include "correlate/advice/flag_risks.h"
#include "correlate/rewrite/rewriter.h"

enum {
    FIRST_GCC = 10,
};

static bool adds_to_local(const HlBody *body, const HlNode *statement)
{
    const HlNode *total = hl_child(statement, 0), *term = hl_node_update(statement, " + ").operand;
    if (!term || !total->variable || total->variable->storage != HL_STORAGE_LOCAL ||
        total->type.rank || hl_node_names(term, total->variable))
        return false;
    /* An integer that takes up reals is cut off in each step. */
    if (total->type.base != HL_BASE_FLOAT &&
        (total->type.base != HL_BASE_INTEGER || term->type.base != HL_BASE_INTEGER))
        return false;
    unsigned stores = 0;
    HL_EACH (const HlNode, store, body->stores)
        stores += store->variable == total->variable;
    return stores == 1;
}

/* Whether the other statements only store to consecutive elements of arrays that the sum's own
 * statement does not name. The directive may part the two halves into loops of their own. */
static bool only_stores_results(const HlBody *body, const HlNode *block, const HlNode *addition)
{
    bool is_used = false;
    for (uint32_t i = 0; i < block->count; i++) {
        const HlNode *statement = block->children[i], *target = hl_child(statement, 0);
        const HlVariable *array = hl_access_root(target)->variable;
        int64_t offset;
        if (statement == addition)
            continue;
        if (!hl_node_is_assignment(statement) || target->kind != HL_NODE_INDEX || !array ||
            !hl_body_offset(body, hl_child(target, 1), &offset) || hl_node_names(addition, array) ||
            hl_node_names(hl_child(statement, 1), array) || block->count > 2)
            return false;
        is_used |= hl_node_names(statement, hl_child(addition, 0)->variable);
    }
    return is_used;
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind apart = {
        HL_SAFETY_NEEDS_PROMISE, .words = "only if the results overlap nothing that the loop reads",
        .assumes_no_overlap = true};
    const HlEvidence *e = p->e;
    g_auto(HlRewriter) r = {0};
    if (e->compiler != HL_COMPILER_GCC || e->options->major < FIRST_GCC ||
        !hl_rewriter_init(&r, p) || r.body->is_fortran || r.body->has_effects ||
        !r.body->header.counter || !e->source_facts || !e->source_facts->is_canonical ||
        e->source_facts->counter_is_live)
        return;
    const HlNode *block = hl_child(r.body->root, 3);
    const bool is_inclusive = adds_to_local(r.body, hl_child(block, 0));
    const HlNode *addition = hl_child(block, !is_inclusive);
    if (block->kind != HL_NODE_BLOCK || !adds_to_local(r.body, addition) ||
        !only_stores_results(r.body, block, addition))
        return;
    const char *total = hl_spell(&r, hl_child(addition, 0)),
               *head = hl_intern_printf("#pragma omp simd reduction(inscan, +:%s)", total),
               *middle = hl_intern_printf("#pragma omp scan %s(%s)",
                                          is_inclusive ? "inclusive" : "exclusive", total);
    const bool has_openmp = HL_LAST_FLAG(e->options, "-fopenmp");
    r.fix = hl_propose_edit(
        p, "scan", 3, "make it a scan: put '%s' before the loop and '%s' between its statements%s",
        head, middle, has_openmp ? "" : ", with -fopenmp-simd");
    HL_REQUIRE(r.fix, apart, NULL);
    if (hl_child(addition, 0)->type.base == HL_BASE_FLOAT)
        HL_REQUIRE(r.fix, hl_changes_rounding, NULL);
    if (!has_openmp)
        hl_fix_add_flags(r.fix, e, e->compiler_flags->simd);
    hl_fix_add_level(r.fix, p);
    const uint32_t second = hl_child(block, 1)->tokens.begin,
                   line = hl_token(r.editor.tokens, second)->line;
    const uint32_t first = r.editor.loop->loop.line;
    r.failed |= !hl_editor_starts_line(&r.editor, second) ||
                r.editor.loop->pragmas.begin != r.editor.loop->pragmas.end ||
                !hl_editor_starts_line(&r.editor, r.editor.loop->whole.begin);
    hl_rewriter_add(&r, hl_edit_new_line(&r.editor, first, first, head));
    hl_rewriter_add(&r, hl_edit_new_line(&r.editor, line, line, middle));
}

static const HlFixHelp help[] = {
    {HL_CAUSE_RECURRENCE, 9, HL_SAFETY_NEEDS_PROMISE,
     "A running sum that is stored is a scan: with GCC, use 'omp simd reduction(inscan, +:sum)' "
     "and 'omp scan'.",
     NULL},
    {0},
};

const HlFixKind hl_fix_scan = {.lifts = HL_CAUSES(RECURRENCE), .propose = propose, .help = help};
