/* A real that each iteration steps, as in x += h, is computed from the counter. */
#include "correlate/advice/flag_risks.h"
#include "correlate/advice/target.h"
#include "correlate/rewrite/rewriter.h"
#include "correlate/source/dependence/nest.h"

typedef struct {
    const HlNode *update, *value, *step;
    bool subtracts;
} Stepping;

/* From the source, since beside a call the value goes through memory and does not show in code. */
static bool find_stepping(const HlBody *body, const char *name, Stepping *found)
{
    unsigned steps = 0;
    HL_EACH (const HlNode, store, body->stores) {
        if (!hl_body_is_named(body, store, name))
            continue;
        const HlNode *update = hl_body_parent(body, store);
        const HlUpdate sum = hl_node_update(update, " + - ");
        *found = (Stepping){update, store, sum.operand, sum.subtracts};
        if (!sum.operand || !hl_node_is_scalar(store, HL_BASE_FLOAT) ||
            !(hl_body_is_top_level(body, update) || hl_body_at(body, update)->in_header) ||
            !hl_body_invariance(body, found->step))
            return false;
        steps++;
    }
    return steps == 1;
}

/* The iterations before this one, as a number of the value's type. */
static const char *spell_count(HlRewriter *r, const HlNode *value)
{
    const HlLoopHeader *header = &r->body->header;
    const HlNode *counter = hl_child(hl_child(r->body->root, 0), 0);
    int64_t start;
    const char *count =
        header->step == 1 && hl_build_fold(header->start, &start)
            ? hl_spell_plus(r, counter, -start)
        : header->step == 1
            ? hl_intern_printf("%s - %s", hl_spell(r, counter), hl_spell_operand(r, header->start))
            : hl_intern_printf("%s - %s", hl_spell_operand(r, header->start), hl_spell(r, counter));
    if (r->p->e->language == HL_LANGUAGE_CXX)
        return hl_intern_printf("static_cast<%s>(%s)", value->variable->type_name, count);
    if (strpbrk(count, "+-"))
        count = hl_intern_printf("(%s)", count);
    return r->body->is_fortran ? count
                               : hl_intern_printf("(%s)%s", value->variable->type_name, count);
}

static bool can_edit(const HlBody *body, const Stepping *stepping)
{
    const HlVariable *variable = stepping->value->variable;
    const HlLoopHeader *header = &body->header;
    return variable && (body->is_fortran || variable->type_name) &&
           variable->storage <= HL_STORAGE_PARAMETER && variable->storage != HL_STORAGE_INNER &&
           !variable->type.is_reference && !body->has_jumps && header->counter &&
           hl_node_is_scalar(hl_child(hl_child(body->root, 0), 0), HL_BASE_INTEGER) &&
           ABS(header->step) == 1 && hl_node_is_pure(header->start, body->is_fortran) &&
           hl_body_invariance(body, header->start) == HL_INVARIANT &&
           hl_child(body->root, 3)->kind == HL_NODE_BLOCK;
}

static void edit(HlRewriter *r, const Stepping *stepping)
{
    const HlNode *root = r->body->root, *block = hl_child(root, 3), *value = stepping->value;
    const char *name = hl_spell(r, value), *first = hl_local_name(r, name, "_first");
    hl_rewriter_require_invariant(r, stepping->step);
    hl_local_define(r, root, first, value, name, true);
    const char *closed =
        hl_intern_printf("%s = %s %c %s * %s", name, first, stepping->subtracts ? '-' : '+',
                         spell_count(r, value), hl_spell_operand(r, stepping->step));
    hl_rewriter_before(r, hl_child(block, 0), closed);
    /* Elsewhere the step stays, for what reads the value after it. */
    if (block->count > 1 && hl_child(block, block->count - 1) == stepping->update &&
        !hl_is_live_after(r->body->source, root->loop, value->variable))
        hl_rewriter_remove(r, hl_rewriter_extent(r, stepping->update));
}

static void propose(const HlProposal *p)
{
    const HlBody *body = hl_evidence_body(p->e);
    const HlMachineFact *in_code = p->blocker->machine_fact;
    Stepping stepping = {0};
    const bool in_source = body && find_stepping(body, p->blocker->name, &stepping);
    /* The code's stepped value need not be the one that the source names. */
    if (!in_source && (!in_code || in_code->operation != HL_OPERATOR_FP_STEP ||
                       (body && p->blocker->source_fact)))
        return;
    /* The flag that a sum needs lets the compiler do this itself, and with no conversion. */
    const bool converts_badly = p->e->compiler == HL_COMPILER_GCC && body && body->header.counter &&
                                body->header.counter->type.size > 4 &&
                                hl_target_converts_only_32_bits(p->e);
    if (in_code && in_code->operation == HL_OPERATOR_FP_STEP && !p->for_trial &&
        (converts_badly || hl_proposal_blocker(p, HL_CAUSE_FP_REDUCTION)) &&
        hl_propose_flags(p, "reassociate", 15, p->e->compiler_flags->reassociate, NULL))
        return;
    HlFix *fix =
        hl_propose_edit(p, "closed-form", 2, "compute %s from the counter, as start + i * step",
                        p->blocker->name ?: "the stepped value");
    HL_REQUIRE(fix, hl_changes_rounding, NULL);
    g_auto(HlRewriter) r = {0};
    fix->is_manual = !in_source || !can_edit(body, &stepping) || !hl_rewriter_init(&r, p);
    if (fix->is_manual)
        return;
    r.fix = fix;
    hl_fix_add_level(fix, p);
    edit(&r, &stepping);
}

const HlFixKind hl_fix_closed_form = {.lifts = HL_CAUSES(RECURRENCE), .propose = propose};
