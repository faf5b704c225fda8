/* Values that one iteration hands to the next. */
#include "correlate/advice/rules/rules.h"
#include "correlate/source/patterns/body.h"

static HlBlocker pointer_chase(const HlEvidence *e)
{
    const HlSourceFact *in_source = HL_SOURCE_FACT(e, POINTER_CHASE);
    const HlMachineFact *in_code = HL_MACHINE_FACT(e, POINTER_CHASE);
    HL_EACH_MACHINE_FACT (call, e, CALL)
        if (!in_code && call->name && strstr(call->name, "_Rb_tree_increment"))
            in_code = call;
    const HlSourceFact *test = HL_SOURCE_FACT(e, UNCOUNTED);
    if (!in_source && test &&
        g_str_has_prefix(test->name, "associated")) /* Fortran's walk along a list */
        in_source = test;
    /* A table-driven checksum or state machine also loads through its last result. */
    if (!in_source && (!in_code || (HL_SOURCE_FACT(e, RECURRENCE) && e->source_facts->counted)))
        return HL_NO_BLOCKER;
    /* Nor is what only the code shows of a loop that drives others, as a sort's does. */
    if (!in_source && e->source_facts && e->loop->source->has_inner &&
        HL_SOURCE_FACT(e, CONDITIONAL_STEP))
        return HL_NO_BLOCKER;
    /* A cursor that the data advances, as in a merge or a stack of work, is no link. */
    if (!in_source && HL_SOURCE_FACT(e, CONDITIONAL_STEP) &&
        ((e->source_facts && e->source_facts->complete) ||
         (test && test->name == HL_SOURCE_FACT(e, CONDITIONAL_STEP)->name)))
        return HL_NO_BLOCKER;
    return HL_BLOCKER(POINTER_CHASE, HL_WEIGHT_INHERENT, in_source, in_code,
                      hl_fact_name(in_source));
}

void hl_rule_pointer_chase(const HlEvidence *e, GArray *found)
{
    hl_blockers_add(e, found, pointer_chase(e));
}

/* m = m > x ? m : x, and nothing else. */
static bool is_running_extremum(const HlEvidence *e, const char *name)
{
    const HlBody *body = hl_evidence_body(e);
    for (guint i = 0; body && i < body->stores->len; i++) {
        const HlNode *store = body->stores->pdata[i];
        if (!store->variable || !hl_body_is_named(body, store, name))
            continue;
        const HlNode *definition = hl_body_definition(body, store->variable);
        const HlNode *value = definition ? hl_child(definition, 1) : store;
        return value->kind == HL_NODE_CHOICE && (hl_node_equal(hl_child(value, 1), store) ||
                                                 hl_node_equal(hl_child(value, 2), store));
    }
    return false;
}

static bool allocates(const HlNode *node)
{
    bool found = node->kind == HL_NODE_OPAQUE
                     ? hl_word_among(node->text, " new allocate ")
                     : node->kind == HL_NODE_CALL && node->text && strcasestr(node->text, "alloc");
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = allocates(node->children[i]);
    return found;
}

/* The room or the address of an array, which changes only where that is allocated anew. */
static bool is_capacity(const HlEvidence *e, const char *name)
{
    const HlBody *body = hl_evidence_body(e);
    bool found = false;
    for (guint i = 0; body && i < body->stores->len; i++) {
        const HlNode *branch = body->stores->pdata[i];
        if (!hl_body_is_named(body, branch, name))
            continue;
        for (found = false; branch && !found; branch = hl_body_at(body, branch)->parent)
            found = branch->kind == HL_NODE_IF && allocates(branch);
        if (!found)
            return false;
    }
    return found;
}

/* The first that could not as well be found after the loop, or a nearer one in its place. */
static const HlSourceFact *deepest_recurrence(const HlEvidence *e)
{
    const HlSourceFact *extremum = NULL, *nearest = NULL;
    HL_EACH_SOURCE_FACT (each, e, RECURRENCE)
        if (is_running_extremum(e, each->name))
            extremum = extremum ?: each;
        else if (!is_capacity(e, each->name) &&
                 (!nearest || (nearest->amount > 1 && each->amount < nearest->amount)))
            nearest = each;
    return nearest ?: extremum;
}

static HlBlocker recurrence(const HlEvidence *e)
{
    const HlSourceFact *in_source = deepest_recurrence(e);
    const HlMachineFact *in_code =
        HL_MACHINE_FACT(e, RECURRENCE) ?: HL_MACHINE_FACT(e, MEMORY_RECURRENCE);
    const char *carrier = in_source && e->source_facts->counted ? e->source_facts->counter : NULL;
    /* Vectors no longer than the distance are still possible. */
    if (in_source && in_source->amount > 1)
        return HL_BLOCKER(DISTANT_RECURRENCE,
                          in_source->amount < 4 ? HL_WEIGHT_INHERENT : HL_WEIGHT_POSSIBLE,
                          in_source, in_code, in_source->name,
                          {hl_intern_printf("%" G_GINT64_FORMAT, in_source->amount), carrier});
    if (in_source)
        return in_source->amount || !strpbrk(in_source->name, "[(")
                   ? HL_BLOCKER(PREVIOUS_RESULT, HL_WEIGHT_INHERENT, in_source, in_code,
                                in_source->name, {NULL, carrier})
                   : HL_BLOCKER(EARLIER_RESULT, HL_WEIGHT_INHERENT, in_source, in_code,
                                in_source->name, {NULL, carrier});
    /* In this copy of the loop the offset is known, and the machine code shows the dependence. */
    const HlSourceFact *maybe = HL_SOURCE_FACT(e, MAYBE_DEPENDENT);
    if (maybe && maybe->is_acyclic && in_code && !HL_SOURCE_FACT(e, REDUCTION))
        return HL_BLOCKER(BACKWARD_DEPENDENCE, HL_WEIGHT_INHERENT, maybe, in_code, maybe->name,
                          {maybe->other});
    /* A reduction that the compiler rearranged can look like a recurrence in its code. */
    const bool explained = e->source_facts && e->source_facts->complete;
    /* What an inner loop stores is not followed, and may be what seems to be carried. */
    const bool is_doubtful = explained || (in_code && e->source_facts && e->machine->has_inner);
    if (in_code && e->loop->verdict.says != HL_SAYS_VECTORIZED &&
        !(explained && HL_SOURCE_FACT(e, REDUCTION)) && !HL_SOURCE_FACT(e, CONDITIONAL_STEP) &&
        !HL_MACHINE_FACT(e, CONDITIONAL_STEP))
        return HL_BLOCKER(CARRIED_VALUE, is_doubtful ? HL_WEIGHT_LIKELY : HL_WEIGHT_INHERENT, NULL,
                          in_code);
    /* Stores whose step is not known may well collide, for all that the compiler can tell. */
    if (HL_STATED(e, RECURRENCE) &&
        !(HL_MACHINE_FACT(e, STRIDED_ACCESS) && HL_SOURCE_FACT(e, STRIDED)))
        return HL_BLOCKER(SAID_RECURRENCE, HL_WEIGHT_POSSIBLE, NULL);
    return HL_NO_BLOCKER;
}

void hl_rule_recurrence(const HlEvidence *e, GArray *found)
{
    hl_blockers_add(e, found, recurrence(e));
}

/* `in_source` may be NULL. */
static HlBlocker fp_reduction(const HlEvidence *e, const HlSourceFact *in_source)
{
    const HlMachineFact *in_code = HL_MACHINE_FACT(e, FP_REDUCTION);
    /* Packed statements within one iteration end lane by lane too, though nothing is carried. */
    const bool by_lanes = e->machine && e->machine->form.kind == HL_FORM_LANES &&
                          !HL_MACHINE_FACT(e, ERRNO_CALL) &&
                          (((in_code || in_source) && !hl_evidence_may_reassociate(e)) ||
                           e->loop->verdict.says != HL_SAYS_NOT_VECTORIZED);
    const bool in_order = by_lanes || (e->flags & HL_REMARK_IN_ORDER);
    /* An array statement reduces in one loop, and stores in another. */
    const bool is_elsewhere = in_source && e->loop->source->kind == HL_SOURCE_ARRAY &&
                              hl_evidence_store(e) && HL_MACHINE_FACT(e, CALL);
    const bool seen = in_code || (in_source && in_source->is_float && !is_elsewhere &&
                                  (!e->machine_facts || e->source_facts->complete));
    if (!in_order && !HL_STATED(e, FP_REDUCTION) && (!seen || hl_evidence_may_reassociate(e)))
        return HL_NO_BLOCKER;
    /* Clang says the same of a real that is stepped, which is no sum. */
    if (!in_order && !seen && e->source_facts && e->source_facts->complete &&
        HL_SOURCE_FACT(e, RECURRENCE))
        return HL_NO_BLOCKER;
    /* Without recorded flags, -ffast-math may be on. */
    const bool sure = in_order || HL_STATED(e, FP_REDUCTION) || e->options->has_flags ||
                      (in_code && (!e->hinted || HL_MACHINE_FACT(e, ERRNO_CALL) ||
                                   (e->compiler_flags->ordered_sums && HL_HINTED(e, COST_MODEL))));
    const HlWeight weight = sure ? HL_WEIGHT_CERTAIN : HL_WEIGHT_POSSIBLE;
    const HlOperator operation = in_source ? in_source->operation
                                 : in_code ? in_code->operation
                                           : HL_OPERATOR_NONE;
    HlBlocker found =
        HL_BLOCKER(ORDERED_REDUCTION, weight, in_source, in_code, hl_fact_name(in_source),
                   {operation == HL_OPERATOR_MULTIPLY ? "product" : "sum"}, operation);
    if (hl_operator_compares(operation)) {
        found.kind = HL_BLOCKER_EXTREMUM;
        found.others[0] = hl_operator_name(operation);
    } else if (in_order) {
        found.kind = HL_BLOCKER_LANE_BY_LANE;
    }
    return found;
}

void hl_rule_fp_reduction(const HlEvidence *e, GArray *found)
{
    const guint before = found->len;
    HL_EACH_SOURCE_FACT (in_source, e, REDUCTION)
        if (in_source->is_float || (!in_source->is_integer && found->len == before))
            hl_blockers_add(e, found, fp_reduction(e, in_source));
    if (found->len == before)
        hl_blockers_add(e, found, fp_reduction(e, NULL));
}
