/* Branches that could not become masks. */
#include "correlate/advice/rules/rules.h"

static bool is_to_one_cell(const HlEvidence *e, const HlMachineFact *store)
{
    HL_EACH_MACHINE_FACT (fixed, e, FIXED_ACCESS)
        if (fixed->instruction == store->instruction)
            return true;
    return false;
}

/* The reduction on the line of a store, else the first. */
static const HlSourceFact *total_for(const HlEvidence *e, const HlMachineFact *store)
{
    HL_EACH_SOURCE_FACT (total, e, REDUCTION)
        if (total->line == hl_evidence_site(e, NULL, store).line)
            return total;
    return HL_SOURCE_FACT(e, REDUCTION);
}

static HlBlocker control_flow(const HlEvidence *e)
{
    const HlSourceFact *step = HL_SOURCE_FACT(e, CONDITIONAL_STEP),
                       *branch = HL_SOURCE_FACT(e, BRANCH);
    const HlMachineFact *stepped = HL_MACHINE_FACT(e, CONDITIONAL_STEP);
    if (step || stepped)
        return HL_BLOCKER(CONDITIONAL_STEP, HL_WEIGHT_INHERENT, step, stepped, hl_fact_name(step));
    const HlMachineFact *table = HL_MACHINE_FACT(e, SWITCH),
                        *in_code = table ?: HL_MACHINE_FACT(e, BRANCH);
    if (!in_code && !branch)
        return HL_STATED(e, CONTROL_FLOW) ? HL_BLOCKER(SAID_BRANCHES, HL_WEIGHT_POSSIBLE, NULL)
                                          : HL_NO_BLOCKER;
    /* gfortran tests for NaNs itself in MAXVAL and MINVAL. */
    const HlSourceFact *extremum = HL_SOURCE_FACT(e, REDUCTION);
    if (!branch && extremum && hl_operator_compares(extremum->operation) &&
        e->loop->source->kind == HL_SOURCE_ARRAY)
        return HL_NO_BLOCKER;
    if (table || (branch && !g_strcmp0(branch->name, "switch")))
        return HL_BLOCKER(SWITCH, table ? HL_WEIGHT_CERTAIN : HL_WEIGHT_LIKELY, branch, in_code);
    const HlSourceFact *store = HL_SOURCE_FACT(e, CONDITIONAL_STORE),
                       *trap = HL_SOURCE_FACT(e, CONDITIONAL_FP);
    const HlMachineFact *skipped = HL_MACHINE_FACT(e, CONDITIONAL_STORE);
    const HlWeight weight =
        e->hinted || !hl_evidence_is_very_cheap(e) ? HL_WEIGHT_LIKELY : HL_WEIGHT_POSSIBLE;
    if (skipped && !store && is_to_one_cell(e, skipped))
        return HL_BLOCKER(CONDITIONAL_TOTAL, weight, total_for(e, skipped), skipped,
                          hl_fact_name(total_for(e, skipped)));
    /* Where there are masked stores of 32 and 64 bits, to decline them is a matter of cost. */
    if (skipped && skipped->size >= 4 && HL_HINTED(e, COST_MODEL) && !HL_HINTED(e, CONTROL_FLOW) &&
        hl_evidence_has_masks(e))
        return HL_BLOCKER(COSTLY_MASKS, HL_WEIGHT_LIKELY, store, skipped);
    if (skipped || (store && (!e->machine_facts || e->has_paths)))
        return HL_BLOCKER(CONDITIONAL_STORE, weight, store, skipped, hl_fact_name(store));
    if (hl_evidence_fears_traps(e))
        return HL_BLOCKER(MAY_TRAP,
                          in_code || hl_evidence_branches_when_unrolled(e) ? weight
                                                                           : HL_WEIGHT_POSSIBLE,
                          trap
                              ?: in_code ? NULL
                                         : branch,
                          in_code);
    /* A branch that became a conditional move is no obstacle, unless the compiler names branches.
     */
    if (e->machine_facts && !in_code && !HL_HINTED(e, EARLY_EXIT))
        return HL_NO_BLOCKER;
    return HL_BLOCKER(BRANCH, HL_WEIGHT_POSSIBLE, branch, in_code);
}

void hl_rule_control_flow(const HlEvidence *e, GArray *found)
{
    const HlBlocker first = control_flow(e);
    hl_blockers_add(e, found, first);
    if (first.kind != HL_BLOCKER_CONDITIONAL_STORE)
        return;
    HL_EACH_SOURCE_FACT (store, e, CONDITIONAL_STORE)
        hl_blockers_add(
            e, found,
            HL_BLOCKER(CONDITIONAL_STORE, first.weight, store, first.machine_fact, store->name));
}
