/* Tells reductions, recurrences, conditional steps and pointer chases apart. */
#include "correlate/machine/dataflow.h"

#define BIT(op) (1U << (op))

enum {
    MAX_LINK_SEARCH = 200
}; /* values looked at */

static const struct {
    HlOp op;
    HlMachineFactKind kind;
    HlOperator operation;
} reductions[] = {
    {HL_OP_ADD, HL_MACHINE_FACT_INT_REDUCTION, HL_OPERATOR_ADD},
    {HL_OP_MUL, HL_MACHINE_FACT_INT_REDUCTION, HL_OPERATOR_MULTIPLY},
    {HL_OP_AND, HL_MACHINE_FACT_INT_REDUCTION, HL_OPERATOR_AND},
    {HL_OP_OR, HL_MACHINE_FACT_INT_REDUCTION, HL_OPERATOR_OR},
    {HL_OP_XOR, HL_MACHINE_FACT_INT_REDUCTION, HL_OPERATOR_XOR},
    {HL_OP_MIN, HL_MACHINE_FACT_INT_REDUCTION, HL_OPERATOR_MIN},
    {HL_OP_MAX, HL_MACHINE_FACT_INT_REDUCTION, HL_OPERATOR_MAX},
    {HL_OP_FP_ADD, HL_MACHINE_FACT_FP_REDUCTION, HL_OPERATOR_ADD},
    {HL_OP_FP_MUL, HL_MACHINE_FACT_FP_REDUCTION, HL_OPERATOR_MULTIPLY},
    {HL_OP_FP_MIN, HL_MACHINE_FACT_FP_REDUCTION, HL_OPERATOR_MIN},
    {HL_OP_FP_MAX, HL_MACHINE_FACT_FP_REDUCTION, HL_OPERATOR_MAX},
};

static const unsigned extremes =
    BIT(HL_OP_MIN) | BIT(HL_OP_MAX) | BIT(HL_OP_FP_MIN) | BIT(HL_OP_FP_MAX);

/* The carried values that the loop uses, by the kind of use. */
typedef struct {
    HlCarriedSet in_address, in_branch;
    HlCarriedSet in_exit; /* also those that only steer the choice of something stored */
    HlCarriedSet as_data;
} Uses;

/* The way from a carried value to its successor. Its values have the current `visit`. */
typedef struct {
    HlDataFlow *pass;
    const HlDatum *self;
    HlCarriedSet cycle;
    unsigned ops; /* a bit for each HlOp on the way; HL_OP_OTHER for one that no reduction has */
    uint32_t instruction;
    bool reaches_self, reaches_others;
    bool is_reset;      /* some path drops the earlier value */
    bool steers_itself; /* a condition on the way depends on it */
    bool is_chosen;     /* there is a selection on the way */
    bool adds_data;     /* an operand is neither invariant nor a truth value */
    bool adds_truth;
    bool is_lost; /* on some path an inner loop sets it */
} Chain;

static void follow(Chain *chain, HlDatum *value);

static bool is_on_chain(const Chain *chain, const HlDatum *value)
{
    return (value->flows & chain->cycle) != 0;
}

static void note_op(Chain *chain, HlOp op, const HlDatum *value)
{
    chain->ops |= BIT(op);
    chain->instruction = value->instruction;
}

static void note_operand(Chain *chain, const HlDatum *operand)
{
    chain->steers_itself |= (operand->needs & chain->cycle) != 0;
    if (operand->evolution != HL_EVOLUTION_INVARIANT)
        *(hl_datum_is_truth(operand) ? &chain->adds_truth : &chain->adds_data) = true;
}

/* HL_OP_MIN or the like, if a selection picks one of the two values that it compares. */
static HlOp extreme_of(const HlDatum *select)
{
    const HlDatum *test = select->in[2];
    int64_t relation =
        test->op == HL_OP_COMPARE ? test->offset & (HL_RELATION_LESS | HL_RELATION_GREATER) : 0;
    if (relation != HL_RELATION_LESS && relation != HL_RELATION_GREATER)
        return HL_OP_OTHER;
    bool is_straight = test->in[0] == select->in[0] && test->in[1] == select->in[1];
    bool is_crossed = test->in[0] == select->in[1] && test->in[1] == select->in[0];
    if (!is_straight && !is_crossed)
        return HL_OP_OTHER;
    bool is_min = is_straight == (relation == HL_RELATION_LESS);
    if (test->offset & HL_RELATION_FP)
        return is_min ? HL_OP_FP_MIN : HL_OP_FP_MAX;
    return is_min ? HL_OP_MIN : HL_OP_MAX;
}

static void follow_select(Chain *chain, HlDatum *select)
{
    HlOp extreme = extreme_of(select);
    for (unsigned i = 0; i < 2; i++) {
        chain->is_lost |=
            !is_on_chain(chain, select->in[i]) && select->in[i]->evolution == HL_EVOLUTION_UNKNOWN;
        if (is_on_chain(chain, select->in[i]))
            follow(chain, select->in[i]);
        else if (extreme == HL_OP_OTHER)
            chain->is_reset = true;
        else
            select->in[i]->visit = chain->pass->values.visit;
    }
    if (extreme != HL_OP_OTHER)
        note_op(chain, extreme, select->in[2]);
    chain->is_chosen |= select->in[2]->evolution != HL_EVOLUTION_INVARIANT;
    chain->steers_itself |= (select->in[2]->needs & chain->cycle) != 0;
}

/* The operation that `value` applies to its input number `index`. */
static HlOp op_on(const HlDatum *value, uint32_t index)
{
    switch (value->op) {
    case HL_OP_LINEAR:
        return value->factor[index] == 1 ? HL_OP_ADD : HL_OP_OTHER;
    case HL_OP_FP_SUB:
        return index == 0 ? HL_OP_FP_ADD : HL_OP_OTHER;
    case HL_OP_AND_NOT:
        return index == 1 ? HL_OP_AND : HL_OP_OTHER;
    default:
        return value->op;
    }
}

static void follow(Chain *chain, HlDatum *value)
{
    if (value->visit == chain->pass->values.visit)
        return;
    value->visit = chain->pass->values.visit;
    if (value->next) {
        *(value == chain->self ? &chain->reaches_self : &chain->reaches_others) = true;
        return;
    }
    if (value->op == HL_OP_SELECT) {
        follow_select(chain, value);
        return;
    }
    for (uint32_t i = 0, links = 0; i < value->count; i++) {
        if (is_on_chain(chain, value->in[i])) {
            follow(chain, value->in[i]);
            note_op(chain, links++ ? HL_OP_OTHER : op_on(value, i), value);
        } else {
            note_operand(chain, value->in[i]);
        }
    }
}

/* The load by which `value` comes from the chain's own earlier value, through nothing but other
 * such loads, selections and scaling. A table look-up that also mixes in data is no chase. */
static const HlDatum *find_link(const Chain *chain, const HlDatum *value, const HlDatum *link,
                                unsigned *fuel)
{
    if (!*fuel || !is_on_chain(chain, value))
        return NULL;
    --*fuel;
    if (value->next)
        return link;
    if (value->op == HL_OP_LOAD)
        return find_link(chain, value->in[0], link ?: value, fuel);
    if (value->op == HL_OP_SELECT)
        return find_link(chain, value->in[0], link, fuel)
                   ?: find_link(chain, value->in[1], link, fuel);
    if (value->op != HL_OP_LINEAR && value->op != HL_OP_MUL)
        return NULL;
    const HlDatum *only = NULL;
    for (uint32_t i = 0; i < value->count; i++) {
        if (value->in[i]->evolution == HL_EVOLUTION_INVARIANT || hl_datum_is_truth(value->in[i]))
            continue;
        if (only)
            return NULL;
        only = value->in[i];
    }
    return only ? find_link(chain, only, link, fuel) : NULL;
}

/* Whatever is handed to a value in use is in use too. */
static HlCarriedSet with_sources(const HlDataFlow *pass, HlCarriedSet set)
{
    for (HlCarriedSet before = 0; before != set;) {
        before = set;
        HL_EACH (const HlDatum, value, pass->carried)
            if (set & value->bit)
                set |= value->next->flows;
    }
    return set;
}

static Uses find_uses(const HlDataFlow *pass)
{
    Uses uses = {0};
    HL_EACH (const HlMemoryUse, access, pass->accesses) {
        uses.in_address |= access->address->flows;
        if (access->is_store && access->address->evolution != HL_EVOLUTION_INVARIANT) {
            uses.as_data |= access->value->flows;
            uses.in_exit |= access->value->needs;
        }
    }
    HL_EACH (const HlEvent, branch, pass->branches)
        *(branch->outside ? &uses.in_exit : &uses.in_branch) |= branch->value->needs;
    HL_EACH (const HlDatum, value, pass->inner_reads)
        uses.as_data |= value->flows;
    HL_EACH (const HlDatum, value, pass->carried) {
        if (value->next->flows & value->bit && value->next->op != HL_OP_SELECT) {
            uses.as_data |= value->next->flows & ~value->bit;
            uses.in_branch |= value->next->needs & ~value->bit;
        }
    }
    return (Uses){with_sources(pass, uses.in_address), with_sources(pass, uses.in_branch),
                  with_sources(pass, uses.in_exit), with_sources(pass, uses.as_data)};
}

static bool is_in_memory(const Chain *chain)
{
    const HlDataFlow *pass = chain->pass;
    HL_EACH (const HlMemoryUse, access, pass->accesses) {
        if (access->is_store && access->address->evolution == HL_EVOLUTION_INVARIANT &&
            (access->value->visit == pass->values.visit || access->address == chain->self->in[0]) &&
            !hl_dataflow_is_spill(pass, access->address))
            return true;
    }
    return false;
}

static bool find_reduction(const Chain *chain, HlMachineFact *fact)
{
    for (size_t i = 0; i < G_N_ELEMENTS(reductions); i++) {
        if (chain->ops == BIT(reductions[i].op)) {
            fact->kind = reductions[i].kind;
            fact->operation = reductions[i].operation;
            return true;
        }
    }
    return false;
}

/* False where the chain only keeps or drops values, or cannot be told. */
static bool classify(const Chain *chain, const Uses *uses, HlMachineFact *fact)
{
    HlCarriedSet bit = chain->self->bit;
    const HlDatum *link = find_link(chain, chain->self->next, NULL, &(unsigned){MAX_LINK_SEARCH});
    if (link) {
        fact->kind = HL_MACHINE_FACT_POINTER_CHASE;
        fact->instruction = link->instruction;
        return true;
    }
    fact->kind = HL_MACHINE_FACT_RECURRENCE;
    if (!chain->ops)
        return !chain->reaches_self && !chain->reaches_others;
    if (chain->ops & BIT(HL_OP_SHUFFLE))
        return false;
    bool is_extreme = !(chain->ops & ~extremes);
    if (chain->is_reset || chain->reaches_others)
        return !is_extreme;
    bool is_used = (uses->in_address | uses->as_data | uses->in_exit) & bit;
    if (!is_extreme)
        is_used |= chain->steers_itself || uses->in_branch & bit;
    if (!is_used)
        return find_reduction(chain, fact) || !is_extreme;

    bool is_conditional = chain->is_chosen || chain->adds_truth;
    if (chain->ops == BIT(HL_OP_ADD) && !chain->adds_data) {
        if (uses->in_address & bit)
            fact->kind = HL_MACHINE_FACT_CONDITIONAL_STEP;
        return is_conditional;
    }
    if (chain->ops == BIT(HL_OP_FP_ADD) && !chain->adds_data && !is_conditional)
        fact->operation = HL_OPERATOR_FP_STEP;
    return true;
}

void hl_find_carried_facts(HlDataFlow *pass, GArray *facts)
{
    Uses uses = find_uses(pass);
    HL_EACH (HlDatum, value, pass->carried) {
        Chain chain = {.pass = pass,
                       .self = value,
                       .cycle = hl_dataflow_cycle(pass, value_at),
                       .instruction = value->next->instruction};
        if (!chain.cycle || value->evolution != HL_EVOLUTION_DATA)
            continue;
        pass->values.visit++;
        follow(&chain, value->next);
        HlMachineFact fact = {.instruction = chain.instruction, .in_memory = is_in_memory(&chain)};
        if (chain.is_lost || !classify(&chain, &uses, &fact)) {
            /* It may be a counter in a shape that was not recognized. */
            if (chain.is_lost || (!chain.is_chosen && !chain.adds_data))
                value->evolution = HL_EVOLUTION_UNKNOWN;
            continue;
        }
        g_array_append_val(facts, fact);
        if (fact.kind == HL_MACHINE_FACT_CONDITIONAL_STEP)
            value->evolution = HL_EVOLUTION_STEPPED;
    }
    hl_dataflow_propagate(pass);
}
