#include "correlate/advice/blockers.h"

#include "correlate/advice/execution.h"
#include "correlate/join/call_names.h"
#include "correlate/model/names.h"
#include "correlate/source/patterns/body.h"

/* A library routine is named, and placed, by the word that the user wrote for it. */
static void name_as_written(const HlEvidence *e, HlBlocker *blocker)
{
    if (blocker->kind != HL_BLOCKER_CALL && blocker->kind != HL_BLOCKER_ERRNO_CALL &&
        blocker->kind != HL_BLOCKER_ERRNO_BRANCH && blocker->kind != HL_BLOCKER_NO_INSTRUCTION)
        return;
    blocker->others[0] = blocker->others[0] ?: blocker->name;
    const HlMachineFact *fact = blocker->machine_fact;
    if (!fact || !fact->name)
        return;
    HlBinary *binary = e->machine->code->binary;
    const HlInstruction *call = hl_code_instruction(e->machine->code, fact->instruction);
    const HlScope *target = call->target ? hl_binary_locate(binary, call->target).scope : NULL;
    if (target && target->unit && !hl_evidence_in_library(e, fact)) {
        if (e->language == HL_LANGUAGE_FORTRAN)
            blocker->others[0] = hl_name_plain(target->name);
        return;
    }
    const HlWrittenCall written = hl_call_as_written(
        e->analysis->sources, hl_binary_locate(binary, call->address), fact->name);
    if (written.site.file || !blocker->source_fact)
        blocker->others[0] = written.name;
    if (written.site.file == e->loop->site.file && written.site.line >= e->loop->site.line &&
        written.site.line <= e->loop->end_line &&
        (!blocker->source_fact || written.site.line != blocker->site.line ||
         e->language == HL_LANGUAGE_FORTRAN))
        blocker->site = written.site;
}

/* A value is carried if any one of its assignments runs. */
static HlExecution execution_of_carried(const HlEvidence *e, const HlBlocker *blocker)
{
    HlExecution found = hl_execution_of(e, NULL, blocker->site);
    const HlBody *body = hl_evidence_body(e);
    for (guint i = 0; body && i < body->stores->len && found == HL_NEVER_EXECUTED; i++) {
        const HlNode *store = body->stores->pdata[i];
        const HlSite site = {e->loop->site.file, hl_token(body->tokens, store->tokens.begin)->line,
                             0};
        if (hl_body_is_named(body, store, blocker->name))
            found = hl_execution_of(e, NULL, site);
    }
    return found;
}

HlBlocker hl_blocker_placed(const HlEvidence *e, HlBlocker blocker)
{
    if (blocker.source_fact || (blocker.machine_fact && !blocker.site.file))
        blocker.site = hl_evidence_site(e, blocker.source_fact, blocker.machine_fact);
    name_as_written(e, &blocker);
    blocker.execution = hl_execution_of(e, blocker.machine_fact, blocker.site);
    /* The instruction may be another statement's, or of a copy that did not run. */
    if (blocker.cause == HL_CAUSE_CONTROL_FLOW && blocker.source_fact &&
        blocker.execution == HL_NEVER_EXECUTED && hl_execution_is_near(e, blocker.site.line))
        blocker.execution = HL_EXECUTED;
    /* The code's carried value need not be the one that the source names. */
    if ((blocker.cause == HL_CAUSE_RECURRENCE || blocker.cause == HL_CAUSE_FP_REDUCTION) &&
        blocker.source_fact && blocker.execution == HL_NEVER_EXECUTED)
        blocker.execution = execution_of_carried(e, &blocker);
    /* A loop's own test and step run, wherever their samples fall. */
    if ((blocker.cause == HL_CAUSE_UNKNOWN_TRIP_COUNT || blocker.cause == HL_CAUSE_POINTER_CHASE) &&
        blocker.execution == HL_NEVER_EXECUTED)
        blocker.execution = HL_EXECUTED;
    /* The wait for a store that ends its block shows in the next one. */
    const char *waited = e->loop->measurement.subject;
    if (blocker.execution == HL_NEVER_EXECUTED && blocker.source_fact && blocker.name && waited &&
        g_str_has_prefix(waited, blocker.name) && strchr("[(", waited[strlen(blocker.name)]))
        blocker.execution = HL_EXECUTED;
    /* Another copy of the call may have run. */
    HL_EACH_IN (const HlLoopCallee, callee, e->loop->time.callees)
        if (blocker.machine_fact &&
            (blocker.machine_fact->name || blocker.kind == HL_BLOCKER_INDIRECT_CALL) &&
            callee->symbol == blocker.machine_fact->name)
            blocker.execution = HL_EXECUTED;
    return blocker;
}

/* As a check in a function that was inlined several times. */
static bool are_copies(const HlEvidence *e, const HlBlocker *a, const HlBlocker *b)
{
    if (a->kind != b->kind || a->source_fact || b->source_fact || a->name != b->name)
        return false;
    const HlSite one = hl_evidence_inlined_site(e, a->machine_fact).site,
                 other = hl_evidence_inlined_site(e, b->machine_fact).site;
    return one.file && !hl_site_compare(&one, &other);
}

static bool repeats(const HlEvidence *e, const HlBlocker *known, const HlBlocker *blocker)
{
    const bool same_name =
        !g_strcmp0(known->name, blocker->name) ||
        hl_spelled_alike(known->name, blocker->name, e->language == HL_LANGUAGE_FORTRAN);
    /* One statement, such as WRITE, may be calls to several routines. */
    if (known->kind == HL_BLOCKER_CALL && blocker->kind == HL_BLOCKER_CALL && known->others[0] &&
        known->others[0] == blocker->others[0])
        return true;
    if (known->kind == blocker->kind)
        return same_name && (known->site.line == blocker->site.line ||
                             (known->name && known->kind != HL_BLOCKER_EXIT_STATEMENT));
    return known->cause == blocker->cause && known->weight >= blocker->weight &&
           known->site.line == blocker->site.line && (!blocker->name || same_name);
}

void hl_blockers_add(const HlEvidence *e, GArray *found, HlBlocker blocker)
{
    if (!blocker.weight)
        return;
    blocker = hl_blocker_placed(e, blocker);
    HL_EACH_IN (HlBlocker, known, found) {
        if (!repeats(e, known, &blocker) && !are_copies(e, known, &blocker))
            continue;
        /* Of two calls of one function, the one that ran stands for both. */
        if (known->kind == blocker.kind && known->execution == HL_NEVER_EXECUTED &&
            blocker.execution != HL_NEVER_EXECUTED)
            *known = blocker;
        return;
    }
    g_array_append_val(found, blocker);
}

static bool is_true_recurrence(const HlBlocker *blocker)
{
    return blocker->kind == HL_BLOCKER_PREVIOUS_RESULT ||
           blocker->kind == HL_BLOCKER_EARLIER_RESULT;
}

const HlBlocker *hl_blockers_chain(const HlEvidence *e, const GArray *found)
{
    HL_EACH_IN (const HlBlocker, blocker, found)
        if (is_true_recurrence(blocker) && blocker->execution != HL_NEVER_EXECUTED &&
            !e->source_facts->counted)
            return blocker;
    return NULL;
}

/* How to mask, gather or reorder does not arise in a loop that must run one step after another. */
static bool is_moot(const HlEvidence *e, const HlBlocker *blocker, const HlBlocker *cause,
                    const GArray *found)
{
    if (is_true_recurrence(cause) && (blocker->kind == HL_BLOCKER_ANTI_DEPENDENCE ||
                                      blocker->kind == HL_BLOCKER_OUTPUT_DEPENDENCE))
        return true;
    const bool is_sequential =
        hl_blockers_chain(e, found) ||
        (cause->weight == HL_WEIGHT_INHERENT &&
         (cause->cause == HL_CAUSE_POINTER_CHASE || cause->cause == HL_CAUSE_UNKNOWN_TRIP_COUNT));
    return is_sequential && blocker->weight < HL_WEIGHT_INHERENT &&
           (blocker->cause == HL_CAUSE_CONTROL_FLOW || blocker->weight < HL_WEIGHT_CERTAIN);
}

/* Across a call, values go through memory and any register may change, so what the data flow alone
 * says of them is a guess. */
static bool is_guess_beside_call(const HlEvidence *e, const HlBlocker *blocker,
                                 const HlBlocker *cause)
{
    const HlCauses inferred = HL_CAUSES(POINTER_CHASE) | HL_CAUSES(UNKNOWN_TRIP_COUNT) |
                              HL_CAUSES(INDIRECT_ACCESS) | HL_CAUSES(STRIDED_ACCESS) |
                              HL_CAUSES(RECURRENCE);
    return cause->cause == HL_CAUSE_CALL && e->source_facts && blocker->machine_fact &&
           !blocker->source_fact && !blocker->name && (inferred & HL_CAUSE_BIT(blocker->cause));
}

static bool stands(const HlEvidence *e, const HlBlocker *blocker, const HlBlocker *cause)
{
    if (blocker->kind == cause->kind && blocker->source_fact == cause->source_fact &&
        blocker->machine_fact == cause->machine_fact && blocker->name == cause->name)
        return false;
    if (is_guess_beside_call(e, blocker, cause))
        return false;
    /* If iterations do depend on each other, no hint for another cause helps. */
    if (blocker->kind == HL_BLOCKER_MAYBE_DEPENDENT)
        return blocker->source_fact != cause->source_fact;
    /* Each address of a walk along pointers is loaded, and the walk ends on what it finds. */
    if (cause->cause == HL_CAUSE_POINTER_CHASE && (blocker->cause == HL_CAUSE_INDIRECT_ACCESS ||
                                                   blocker->cause == HL_CAUSE_UNKNOWN_TRIP_COUNT ||
                                                   blocker->kind == HL_BLOCKER_CARRIED_VALUE))
        return false;
    /* The places that such an index picks only look scattered in the machine code. */
    if (cause->kind == HL_BLOCKER_CONDITIONAL_STEP && blocker->cause == HL_CAUSE_INDIRECT_ACCESS)
        return false;
    /* The workings of a library's function that was inlined around the call are one blocker. */
    if (cause->cause == HL_CAUSE_CALL && !blocker->source_fact && !e->loop->site.file->is_library &&
        blocker->site.line == cause->site.line && hl_evidence_in_library(e, cause->machine_fact) &&
        hl_evidence_in_library(e, blocker->machine_fact))
        return false;
    /* What a call may change is loaded again for that reason. */
    if (cause->cause == HL_CAUSE_CALL && blocker->cause == HL_CAUSE_ALIASING &&
        !blocker->source_fact)
        return false;
    /* Without a name from the source, a guess from the machine code tells the user nothing. */
    if (blocker->weight == HL_WEIGHT_LIKELY)
        return blocker->source_fact || !e->source_facts || blocker->cause == HL_CAUSE_CONTROL_FLOW;
    return blocker->weight > HL_WEIGHT_LIKELY;
}

GArray *hl_blockers_standing(const HlEvidence *e, const HlBlocker *cause, const GArray *found)
{
    GArray *standing = g_array_new(false, false, sizeof(HlBlocker));
    if (!cause->kind || cause->cause == HL_CAUSE_UNKNOWN || cause->cause == HL_CAUSE_NONE)
        return standing;
    g_array_append_vals(standing, cause, 1);
    /* These have vector code, or no body to speak of. */
    const HlCauses alone = HL_CAUSES(OUTER_LOOP) | HL_CAUSES(LIBRARY_CALL) |
                           HL_CAUSES(SHORT_TRIP_COUNT) | HL_CAUSES(OVERLAP_AT_RUN_TIME);
    if (alone & HL_CAUSE_BIT(cause->cause) || cause->kind == HL_BLOCKER_UNOPTIMIZED ||
        cause->kind == HL_BLOCKER_CALLBACK)
        return standing;
    for (int is_idle = 0; is_idle <= 1; is_idle++)
        HL_EACH_IN (const HlBlocker, blocker, found)
            if ((blocker->execution == HL_NEVER_EXECUTED) == is_idle && stands(e, blocker, cause) &&
                !is_moot(e, blocker, cause, found))
                g_array_append_vals(standing, blocker, 1);
    return standing;
}
