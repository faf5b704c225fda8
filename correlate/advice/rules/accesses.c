/* Loads and stores that cannot be done several at a time. */
#include "correlate/advice/chunks.h"
#include "correlate/advice/prospects.h"
#include "correlate/advice/rules/rules.h"
#include "correlate/model/callee.h"
#include "correlate/source/patterns/patterns.h"

enum {
    CACHE_LINE = 64
};

static HlBlocker volatile_or_atomic(const HlEvidence *e)
{
    const HlSourceFact *in_source = HL_SOURCE_FACT(e, ATOMIC);
    const HlMachineFact *in_code = HL_MACHINE_FACT(e, ATOMIC);
    HL_EACH_MACHINE_FACT (call, e, CALL)
        if (!in_code && hl_callee_kind(call->name) == HL_CALLEE_LOCK)
            in_code = call;
    if (in_source || in_code)
        return HL_BLOCKER(ATOMIC, HL_WEIGHT_INHERENT, in_source, in_code,
                          in_source && g_str_has_prefix(in_source->name, "omp ")
                              ? hl_intern_printf("the update under %s", in_source->name)
                              : hl_fact_name(in_source));
    in_source = HL_SOURCE_FACT(e, VOLATILE);
    if (in_source || HL_STATED(e, VOLATILE_OR_ATOMIC))
        return in_source ? HL_BLOCKER(VOLATILE, HL_WEIGHT_INHERENT, in_source, NULL,
                                      hl_fact_name(in_source))
                         : HL_BLOCKER(UNNAMED_VOLATILE, HL_WEIGHT_INHERENT, NULL);
    return HL_NO_BLOCKER;
}

void hl_rule_volatile_or_atomic(const HlEvidence *e, GArray *found)
{
    hl_blockers_add(e, found, volatile_or_atomic(e));
}

static HlBlocker reloaded_bound(const HlEvidence *e)
{
    const HlSourceFact *in_source = HL_SOURCE_FACT(e, BOUND_MAY_CHANGE);
    const HlMachineFact *bound = HL_MACHINE_FACT(e, RELOADED_EXIT);
    /* Where only some iterations store, only those load the bound again, and it looks like data. */
    if (in_source && in_source->line == e->loop->site.line && e->source_facts->counted &&
        (e->has_paths || !HL_MACHINE_FACT(e, COUNTED_EXIT)))
        HL_EACH_MACHINE_FACT (load, e, FIXED_ACCESS)
            if (!bound && !load->is_store &&
                hl_evidence_site(e, NULL, load).line == in_source->line)
                bound = load;
    const HlMachineFact *in_code = bound ?: HL_MACHINE_FACT(e, RELOADED_BASE);
    if (e->machine_facts ? !in_code || !(hl_evidence_store(e) || (e->has_paths && in_source))
                         : !in_source)
        return HL_NO_BLOCKER;
    /* The source has no such store, so it is a math function's to errno. */
    if (!in_source && e->source_facts && e->source_facts->complete &&
        HL_SOURCE_FACT(e, MATH_CALL) && HL_MACHINE_FACT(e, CALL) && !HL_SOURCE_FACT(e, CALL))
        return HL_NO_BLOCKER;
    /* A load that only some iterations make stays in the loop for that reason. */
    const HlWeight weight = bound ? HL_WEIGHT_CERTAIN
                            : in_code && (in_source || !HL_MACHINE_FACT(e, BRANCH))
                                ? HL_WEIGHT_LIKELY
                                : HL_WEIGHT_POSSIBLE;
    if (in_source)
        return HL_BLOCKER(RELOAD, weight, in_source, in_code, in_source->name, {in_source->other});
    return bound ? HL_BLOCKER(RELOADED_BOUND, weight, NULL, in_code)
                 : HL_BLOCKER(RELOADED_BASE, weight, NULL, in_code);
}

void hl_rule_reloaded_bound(const HlEvidence *e, GArray *found)
{
    hl_blockers_add(e, found, reloaded_bound(e));
}

/* In rows[c][r], the code loads each row's address, but the access walks a column all the same. */
static bool walks_column_of_rows(const HlEvidence *e)
{
    const HlSourceFact *column = hl_evidence_crosswise_access(e) ?: HL_SOURCE_FACT(e, STRIDED);
    return column && e->source_facts && !HL_SOURCE_FACT(e, INDIRECT) &&
           ((column->other && e->source_facts->complete) ||
            (strstr(column->name, "][") && !HL_SOURCE_FACT(e, CALL)));
}

static HlBlocker indirect_access(const HlEvidence *e)
{
    const HlSourceFact *in_source = NULL;
    HL_EACH_SOURCE_FACT (each, e, INDIRECT)
        in_source = !in_source || (each->is_store && !in_source->is_store) ? each : in_source;
    const HlMachineFact *in_code = NULL;
    HL_EACH_MACHINE_FACT (each, e, INDIRECT_ACCESS)
        if (!in_code || (HL_COMPARE(each->is_store, in_code->is_store)
                             ?: HL_COMPARE(hl_evidence_samples_at(e, each),
                                           hl_evidence_samples_at(e, in_code))) > 0)
            in_code = each;
    /* What an inner loop leaves in a register only looks like data. */
    const bool is_guess =
        e->source_facts && !HL_SOURCE_FACT(e, STRIDED) && hl_evidence_inner_loop(e);
    if ((!in_source && (!in_code || is_guess || hl_evidence_rules_out_scatter(e))) ||
        walks_column_of_rows(e))
        return HL_NO_BLOCKER;
    if (in_source && in_source->is_update)
        return HL_BLOCKER(INDIRECT_UPDATE, HL_WEIGHT_CERTAIN, in_source, in_code, in_source->name);
    if (in_source ? in_source->is_store : in_code->is_store)
        return HL_BLOCKER(SCATTER, HL_WEIGHT_CERTAIN, in_source, in_code, hl_fact_name(in_source));
    return HL_BLOCKER(GATHER, hl_gathers_are_minor(e) ? HL_WEIGHT_NONE : HL_WEIGHT_LIKELY,
                      in_source, in_code, hl_fact_name(in_source));
}

void hl_rule_indirect_access(const HlEvidence *e, GArray *found)
{
    hl_blockers_add(e, found, indirect_access(e));
}

/* GCC takes neighbouring members apart only if a record has room for 3 of them, or a power of 2. */
static bool has_odd_records(const HlEvidence *e)
{
    if (e->compiler != HL_COMPILER_GCC || e->options->major >= 15 || !HL_SOURCE_FACT(e, STRIDED) ||
        HL_LAST_FLAG(e->options, "-funroll-loops", "-funroll-all-loops"))
        return false;
    unsigned loads = 0;
    HL_EACH_MACHINE_FACT (access, e, STRIDED_ACCESS) {
        const uint64_t count = (uint64_t)ABS(access->amount) / MAX(access->size, 1);
        loads += !access->is_store && count > 4 && count < CACHE_LINE / 4 && (count & (count - 1));
    }
    return loads > 1;
}

/* The same where all members are used. Only if all are treated alike, and stored, does GCC pack the
 * statements in place of taking the records apart. */
static const HlMachineFact *odd_group(const HlEvidence *e)
{
    if (e->compiler != HL_COMPILER_GCC || e->options->major >= 15 || !e->source_facts ||
        HL_LAST_FLAG(e->options, "-funroll-loops", "-funroll-all-loops") ||
        !(HL_SOURCE_FACT(e, BRANCH) || HL_SOURCE_FACT(e, REDUCTION)))
        return NULL;
    HL_EACH_MACHINE_FACT (access, e, UNIT_ACCESS) {
        const uint64_t count = (uint64_t)ABS(access->amount) / MAX(access->size, 1);
        if (!access->is_store && count > 4 && (count & (count - 1)))
            return access;
    }
    return NULL;
}

/* Where GCC would have to load and store each lane by itself, it keeps the scalar code. */
static bool moves_only_single_lanes(const HlEvidence *e)
{
    bool stores = false, is_far = true;
    HL_EACH_MACHINE_FACT (access, e, STRIDED_ACCESS) {
        stores |= access->is_store;
        is_far &= !access->amount || ABS(access->amount) >= CACHE_LINE;
    }
    return e->compiler == HL_COMPILER_GCC && stores && is_far && HL_SOURCE_FACT(e, STRIDED) &&
           !HL_MACHINE_FACT(e, UNIT_ACCESS) && !HL_SOURCE_FACT(e, MATH_CALL);
}

/* gfortran makes no copy of a loop for a step of 1 in those, and only a sum gains without. */
static bool walks_pointer_arrays(const HlEvidence *e)
{
    const HlSourceFact *sum = HL_SOURCE_FACT(e, REDUCTION);
    const bool is_plain_sum = e->source_facts && hl_fact_is_real_sum(sum) &&
                              !e->source_facts->stores && !HL_SOURCE_FACT(e, BRANCH);
    g_autoptr(GPtrArray) arrays =
        hl_evidence_body(e) ? hl_pointer_arrays(hl_evidence_body(e)) : NULL;
    return e->compiler == HL_COMPILER_GCC && arrays && arrays->len && !is_plain_sum;
}

static HlBlocker strided_access(const HlEvidence *e)
{
    const HlSourceFact *in_source = NULL;
    HL_EACH_SOURCE_FACT (each, e, STRIDED)
        if (!in_source || (each->other && (!in_source->other || each->levels < in_source->levels)))
            in_source = each;
    const HlMachineFact *in_code = HL_MACHINE_FACT(e, STRIDED_ACCESS);
    const HlMachineFact *row = walks_column_of_rows(e) ? HL_MACHINE_FACT(e, INDIRECT_ACCESS) : NULL;
    in_code = row ?: in_code;
    if (!in_code && odd_group(e))
        return HL_BLOCKER(INTERLEAVED, HL_WEIGHT_CERTAIN, NULL, odd_group(e));
    if (!in_source && hl_evidence_lacks_stride_tests(e))
        return HL_BLOCKER(RUN_TIME_STRIDE, HL_WEIGHT_LIKELY, HL_SOURCE_FACT(e, MAYBE_STRIDED),
                          in_code, HL_SOURCE_FACT(e, MAYBE_STRIDED)->name);
    if (e->machine_facts ? !in_code : !in_source)
        return HL_NO_BLOCKER;
    if (in_source && in_source->other)
        return HL_BLOCKER(CROSSWISE, row ? HL_WEIGHT_CERTAIN : HL_WEIGHT_LIKELY, in_source, in_code,
                          in_source->name, {in_source->other, e->source_facts->counter});
    if (row && in_source)
        return HL_BLOCKER(ROW_POINTER, HL_WEIGHT_CERTAIN, in_source, row, in_source->name);
    const bool near = in_code && in_code->amount && llabs(in_code->amount) < CACHE_LINE;
    /* Unrolling and two walks of one array make gaps that the source does not have. */
    if (!in_source && HL_SOURCE_FACT(e, MAYBE_DEPENDENT) && !HL_SOURCE_FACT(e, MAYBE_STRIDED))
        return HL_NO_BLOCKER;
    /* So does a load of only the low bytes of each element. */
    if (!in_source && in_code && in_code->size <= 2 && ABS(in_code->amount) <= 8 &&
        e->source_facts && e->source_facts->complete && !HL_SOURCE_FACT(e, MAYBE_STRIDED))
        return HL_NO_BLOCKER;
    const HlWeight weight =
        has_odd_records(e) || moves_only_single_lanes(e) || walks_pointer_arrays(e)
            ? HL_WEIGHT_CERTAIN
        : near && hl_evidence_is_very_cheap(e) ? HL_WEIGHT_POSSIBLE
                                               : HL_WEIGHT_LIKELY;
    in_source = in_source ?: HL_SOURCE_FACT(e, MAYBE_STRIDED);
    /* Only the source gives a figure: one pass of the machine loop may do several iterations. Nor
     * do we know which instruction is the named access, so what is said of the code has to hold for
     * all. */
    if (in_source && in_source->amount)
        return HL_BLOCKER(FIXED_STRIDE, weight, in_source, in_code, in_source->name,
                          {hl_intern_printf("%lld", llabs(in_source->amount))});
    bool at_run_time = e->machine_facts;
    HL_EACH_MACHINE_FACT (each, e, STRIDED_ACCESS)
        at_run_time &= !each->amount;
    return at_run_time
               ? HL_BLOCKER(RUN_TIME_STRIDE, weight, in_source, in_code, hl_fact_name(in_source))
               : HL_BLOCKER(STRIDE, weight, in_source, in_code, hl_fact_name(in_source));
}

void hl_rule_strided_access(const HlEvidence *e, GArray *found)
{
    hl_blockers_add(e, found, strided_access(e));
}

static HlBlocker may_overlap(const HlEvidence *e)
{
    const HlSourceFact *in_source = HL_SOURCE_FACT(e, MAYBE_DEPENDENT);
    if (in_source)
        return HL_BLOCKER(
            MAYBE_DEPENDENT, HL_WEIGHT_POSSIBLE, in_source, NULL, in_source->name,
            {in_source->other, in_source->is_acyclic ? "a backward dependence" : NULL});
    const HlSourceFact *sum = HL_SOURCE_FACT(e, REDUCTION);
    const HlMachineFact *cell = HL_MACHINE_FACT(e, INT_REDUCTION);
    if (cell && cell->in_memory)
        return HL_BLOCKER(STORED_TOTAL, HL_WEIGHT_LIKELY, sum, cell, hl_fact_name(sum));
    /* A flag that lets it be reordered leaves such a store where it is. */
    HL_EACH_MACHINE_FACT (store, e, FIXED_ACCESS)
        if (store->is_store && sum && !HL_MACHINE_FACT(e, CONDITIONAL_STORE) && sum->is_float &&
            sum->in_memory && (e->language != HL_LANGUAGE_FORTRAN || hl_evidence_is_outlined(e)))
            return HL_BLOCKER(STORED_TOTAL, HL_WEIGHT_LIKELY, sum, store, sum->name);
    in_source = HL_SOURCE_FACT(e, MAY_ALIAS);
    if (in_source)
        return HL_BLOCKER(MAY_ALIAS, HL_WEIGHT_POSSIBLE, in_source, NULL, in_source->name,
                          {hl_chunk_partner(e, in_source->name) ?: in_source->other});
    if (HL_STATED(e, ALIASING))
        return HL_BLOCKER(SAID_ALIASING, HL_WEIGHT_POSSIBLE, NULL);
    return HL_NO_BLOCKER;
}

void hl_rule_may_overlap(const HlEvidence *e, GArray *found)
{
    hl_blockers_add(e, found, may_overlap(e));
}
