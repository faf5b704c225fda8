/* For each cause, what is left to the user: a rewrite in words, or to leave the loop alone. */

#include "correlate/advice/execution.h"
#include "correlate/advice/flag_risks.h"
#include "correlate/advice/inlining.h"
#include "correlate/advice/overlap.h"
#include "correlate/advice/proposal.h"
#include "correlate/model/callee.h"
#include "correlate/model/names.h"
#include "correlate/source/source_cache.h"

static const HlConditionKind only_if = {HL_SAFETY_NEEDS_PROMISE, .words = "only if {0}"};

static void aliasing(const HlProposal *p)
{
    if (p->fixes->len)
        return;
    const HlOverlappingCall call = hl_find_overlapping_call(p->e);
    if (call.site.file)
        hl_propose_rewrite(
            p, "check-caller",
            "check the call at %s:%u, where %s and %s are one array. Pass separate buffers, "
            "or leave it if the overlap is meant",
            call.site.file->name, call.site.line, call.stored, call.other);
    else
        hl_propose_rewrite(
            p, "leave",
            "leave it, or write to a separate array: iterations may really depend on each other");
}

static void overlap(const HlProposal *p)
{
    if (p->blocker->kind == HL_BLOCKER_SAME_ELEMENT) {
        if (!p->fixes->len)
            hl_propose_rewrite(p, "split-loop", "use %s and %s in separate loops", p->blocker->name,
                               p->blocker->others[0]);
        return;
    }
    if (p->blocker->source_fact &&
        p->blocker->source_fact->kind == HL_SOURCE_FACT_MAYBE_DEPENDENT) {
        hl_propose_rewrite(
            p, "leave",
            "leave it: %s is so close to %s that iterations really depend on each other",
            p->blocker->source_fact->name, p->blocker->source_fact->other);
        return;
    }
    const HlLoop *loop = p->e->loop;
    const HlCall *call = hl_loop_user_call(loop)
                             ?: loop->calls->len ? &g_array_index(loop->calls, HlCall, 0)
                                                 : NULL;
    hl_propose_rewrite(
        p, "check-caller",
        "check %s: the buffers do overlap. Pass separate ones, or leave it if the overlap is meant",
        call && call->site.file
            ? hl_intern_printf("the call at %s:%u", call->site.file->name, call->site.line)
            : "the caller");
}

static void short_trip_count(const HlProposal *p)
{
    hl_propose_rewrite(
        p, "longer-loop",
        "give it more iterations at a time: merge it with the loop around it, or make its count a "
        "compile-time constant so that the loop around it can be vectorized");
}

static void fp_reduction(const HlProposal *p)
{
    const bool compares = p->blocker->kind == HL_BLOCKER_EXTREMUM;
    if (compares ? p->e->compiler_flags->finite : p->e->compiler_flags->reassociate)
        return;
    hl_fix_require(
        hl_propose_edit(
            p, "partial-sums", 0,
            "keep several partial results in a small array, and combine them after the loop"),
        (HlCondition){.kind = compares ? &hl_needs_no_nans : &hl_changes_rounding});
}

static void uninlined_call(const HlProposal *p)
{
    const HlInlining inlining = hl_inlining_of(p->e, p->blocker);
    if (inlining.obstacle == HL_INLINING_HAS_LOOPS)
        hl_propose_rewrite(
            p, "leave", "leave it: %s has loops of its own, and those are what could be vectorized",
            inlining.name);
    else if (inlining.obstacle == HL_INLINING_RECURSIVE)
        hl_propose_rewrite(p, "leave",
                           "leave it: %s is recursive, so the call cannot be inlined away",
                           inlining.name);
    else if (inlining.obstacle == HL_INLINING_LIBRARY &&
             p->e->loop->time.self.weight < p->e->loop->time.own.weight / 10)
        hl_propose_rewrite(
            p, "hoist-call",
            "the loop's own code has little of the time, so call %s less often: move the call out "
            "of the loop if its result does not change, or give each call more to do",
            p->blocker->others[0] ?: inlining.name);
    else if (inlining.obstacle == HL_INLINING_LIBRARY)
        hl_propose_rewrite(p, "hoist-call",
                           "%s is in a shared library and cannot be inlined: move the call out of "
                           "the loop, or into a loop of its own",
                           p->blocker->others[0] ?: inlining.name);
    else if (inlining.obstacle == HL_INLINING_INTERPOSABLE)
        HL_REQUIRE(hl_propose_edit(p, "inline", 0,
                                   "%s is not inlined because another library could replace it: "
                                   "make it static, or add -fno-semantic-interposition",
                                   inlining.name),
                   only_if, "none does");
}

static void callback(const HlProposal *p)
{
    const char *routine = p->blocker->others[0], *function = p->blocker->others[1];
    const bool sorts = g_str_has_prefix(routine, "qsort");
    if (p->e->language == HL_LANGUAGE_CXX)
        hl_propose_rewrite(p, "direct-call", "replace %s by %s with a lambda, which inlines %s",
                           routine,
                           sorts             ? "std::sort"
                           : *routine == 'b' ? "std::lower_bound"
                           : *routine == 'l' ? "std::find_if"
                                             : "std::set",
                           function);
    else
        hl_propose_rewrite(p, "direct-call",
                           "replace %s by a %s written for this type that calls %s directly%s",
                           routine, sorts ? "sort" : "search", function,
                           sorts ? ", or by std::sort in a C++ file, which inlines it" : "");
}

static void call(const HlProposal *p)
{
    const char *name = p->blocker->name;
    const bool cxx = p->e->language == HL_LANGUAGE_CXX;
    const HlCalleeKind kind = hl_callee_kind(name);
    if (p->fixes->len)
        return;
    if (p->blocker->kind == HL_BLOCKER_CALLBACK)
        callback(p);
    else if (!name)
        hl_propose_rewrite(
            p, "direct-call", "%s",
            p->blocker->kind != HL_BLOCKER_INDIRECT_CALL
                ? "inline the call, or move it out of the loop"
            : cxx ? "choose the function once, outside the loop: pass it as a template argument or "
                    "lambda, or mark its class final"
                  : "choose the function once, outside the loop, with a loop for each choice");
    else if (hl_callee_sets_errno(kind))
        hl_propose_rewrite(p, "split-loop",
                           "the compiler has no vector version of %s: move it into a loop of its "
                           "own, or write the arithmetic out",
                           p->blocker->others[0] ?: name);
    else if (kind == HL_CALLEE_MIN_MAX)
        HL_REQUIRE(hl_propose_edit(p, "select", 0, "write %s as a comparison with ?:", name),
                   hl_needs_no_nans, NULL);
    else if (kind == HL_CALLEE_COMPLEX)
        HL_REQUIRE(hl_propose_edit(p, "complex-range", 0,
                                   "write the complex arithmetic out, in real and imaginary parts"),
                   only_if,
                   "no value is infinite or NaN, and the square of none can overflow or underflow");
    else if (kind == HL_CALLEE_OUTPUT)
        hl_propose_rewrite(p, "hoist-call", "compute in one loop and write the output in another");
    else if (kind == HL_CALLEE_ALLOCATION)
        hl_propose_rewrite(p, "hoist-call", "allocate once, before the loop%s",
                           cxx ? ": resize() the container, and assign by index" : "")
            ->gains_alone = !hl_execution_is_side_call(p->e, p->blocker);
    else if (kind == HL_CALLEE_RANDOM)
        hl_propose_rewrite(p, "hoist-call",
                           "fill an array with random numbers first, and read that in the loop");
    else
        uninlined_call(p);
}

static void recurrence(const HlProposal *p)
{
    const HlMachineFact *machine_fact = p->blocker->machine_fact;
    if (p->fixes->len && (p->blocker->kind == HL_BLOCKER_POSITION_SEARCH ||
                          p->blocker->kind == HL_BLOCKER_PREVIOUS_VALUE))
        return;
    if (machine_fact && machine_fact->operation == HL_OPERATOR_FP_STEP)
        HL_REQUIRE(hl_propose_edit(p, "closed-form", 0,
                                   "compute %s from the counter, as start + i * step",
                                   p->blocker->name ?: "the stepped value"),
                   hl_changes_rounding, NULL);
    else
        hl_propose_rewrite(p, "leave",
                           "leave it: this cannot vectorize as written. Only working on several "
                           "independent sequences at once, or another algorithm, would help");
}

static void early_exit(const HlProposal *p)
{
    const HlMachineFact *machine_fact = p->blocker->machine_fact;
    const bool check = machine_fact && machine_fact->kind == HL_MACHINE_FACT_ERROR_EXIT;
    const char *routine = check && !p->blocker->source_fact ? p->blocker->name ?: "" : "";
    if (p->fixes->len)
        return;
    if (check)
        hl_propose_rewrite(p, "hoist-check", "make the check once, before or after the loop%s",
                           strstr(routine, "out_of_range") ? ", and index with [] in place of at()"
                                                           : "");
    else
        hl_propose_rewrite(p, "block-search",
                           "if it usually runs long, test a block of elements at a time and leave "
                           "only between blocks; if it usually ends early, leave it");
}

static void control_flow(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlBlocker *blocker = p->blocker;
    const char *select = e->language == HL_LANGUAGE_FORTRAN ? "merge()" : "?:";
    if (blocker->weight == HL_WEIGHT_INHERENT) {
        hl_propose_rewrite(
            p, "leave",
            "leave it: packing the chosen elements together cannot vectorize as written");
    } else if (blocker->kind != HL_BLOCKER_CONDITIONAL_STORE &&
               blocker->kind != HL_BLOCKER_INVARIANT_BRANCH &&
               blocker->kind != HL_BLOCKER_CONDITIONAL_READ) {
        hl_propose_rewrite(
            p, "select", "compute %s, and choose between the results with %s",
            blocker->kind != HL_BLOCKER_SWITCH ? "both sides of the branch" : "each case", select);
    }
}

static void unknown_trip_count(const HlProposal *p)
{
    if (!p->fixes->len)
        hl_propose_rewrite(p, "count-first",
                           "if the count can be had beforehand, such as a stored length, loop up "
                           "to that; otherwise leave it");
}

static void pointer_chase(const HlProposal *p)
{
    const HlSourceFact *step = p->blocker->source_fact;
    if (step && g_str_has_suffix(step->name, "]"))
        hl_propose_rewrite(p, "shorten-chain",
                           "each step waits for the load before it: make the chains shorter, keep "
                           "each in consecutive elements, or walk several in turn");
    else
        hl_propose_rewrite(
            p, "use-array",
            "keep the elements in %s and walk that; as written, this cannot vectorize",
            p->e->language == HL_LANGUAGE_CXX ? "a std::vector" : "an array");
}

static void indirect_access(const HlProposal *p)
{
    const HlSourceFact *source_fact = p->blocker->source_fact;
    if (p->blocker->kind == HL_BLOCKER_CHOSEN_SUBSCRIPT)
        return;
    if (p->blocker->weight == HL_WEIGHT_CERTAIN)
        hl_propose_rewrite(
            p, "leave",
            "leave it, or move the arithmetic into a loop of its own: the stores%s%s must stay "
            "one by one",
            source_fact ? " to " : "", source_fact ? source_fact->name : "");
    else
        hl_propose_rewrite(
            p, "reorder-data",
            "gathering %s is rarely faster than scalar code: compute the value in place of a "
            "table, or copy the data into this order once",
            source_fact ? source_fact->name : "the data");
}

static void strided_access(const HlProposal *p)
{
    const HlSourceFact *source_fact = p->blocker->source_fact;
    if (p->fixes->len)
        return;
    if (!source_fact || !(strpbrk(source_fact->name, ".%") || strstr(source_fact->name, "->")))
        hl_propose_rewrite(p, "layout", "store the data in the order that this loop visits it%s",
                           p->e->loop->source && p->e->loop->source->parent
                               ? "; or, if the loop around it walks the data in order and its "
                                 "iterations are independent, make that the inner one"
                               : ", if you can");
    else
        hl_propose_rewrite(
            p, "layout",
            "lay the data out so that %s is consecutive, such as one array for each field",
            source_fact->name);
}

static void volatile_or_atomic(const HlProposal *p)
{
    if (!p->fixes->len)
        HL_REQUIRE(hl_propose_edit(p, "local-update", 0,
                                   "work on a local, and update %s once after the loop",
                                   p->blocker->name && !strstr(p->blocker->name, "atomic")
                                       ? p->blocker->name
                                       : "the shared value"),
                   only_if, "no other thread needs each step");
}

static void cost_model(const HlProposal *p)
{
    HL_EACH (const HlFix, fix, p->fixes)
        if (fix->edits_source)
            return;
    hl_propose_rewrite(p, "leave", "leave it: the compiler may well be right");
}

static void unsupported_operation(const HlProposal *p)
{
    static const HlConditionKind less_precise = {HL_SAFETY_CHANGES_ROUNDING, .rounds = true,
                                                 .words = "loses precision and range"};
    const char *name = p->blocker->name ?: "the operation";
    if (p->fixes->len)
        return;
    if (p->blocker->operation == HL_OPERATOR_INTEGER_DIVISION)
        hl_propose_rewrite(p, "avoid-division",
                           "divide by a compile-time constant, multiply by a precomputed inverse, "
                           "or divide as double");
    else if (p->blocker->operation == HL_OPERATOR_LONG_DOUBLE)
        HL_REQUIRE(hl_propose_edit(p, "narrower-type", 0, "use %s",
                                   p->e->language == HL_LANGUAGE_FORTRAN
                                       ? "real(8)"
                                       : "double in place of long double"),
                   less_precise, NULL);
    else
        hl_propose_rewrite(p, "split-loop",
                           "move %s into a loop of its own, so that the rest can vectorize", name);
}

static void outer_loop(const HlProposal *p)
{
    const HlLoopTime *time = &p->e->loop->time;
    HL_EACH_IN (const HlBlocker, call, p->blockers)
        if (time->kernel.weight > time->self.weight && call->cause == HL_CAUSE_CALL &&
            hl_callee_kind(call->name) == HL_CALLEE_ALLOCATION) {
            hl_propose_rewrite(p, "hoist-call",
                               "allocate once, before the loop: the kernel has to map and clear "
                               "that memory anew in each iteration");
            return;
        }
    if (time->own.samples)
        hl_propose_rewrite(p, "leave", "leave it: only its inner loops could be vectorized");
}

static void unknown(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    if (p->blocker->kind == HL_BLOCKER_UNROLLED && e->loop->time.own.samples)
        hl_propose_rewrite(p, "inline-into-caller",
                           "the loop to vectorize is the one that calls %s: inline it there, or "
                           "let it take many elements at a time",
                           hl_name_plain(e->loop->inlined_into ?: e->loop->function ?: "this"));
    if (p->blocker->kind || !hl_loop_is_scalar(e->loop))
        return;
    if (!hl_source_cache_source(e->analysis->sources, e->loop->site.file))
        hl_propose_edit(p, "more-feedback", 0,
                        "to learn more, let hotloop find the source, with --source-root or --map");
    else if (e->compiler == HL_COMPILER_GCC && e->loop->unit &&
             g_hash_table_contains(e->analysis->feedback.builds,
                                   hl_site(e->analysis->sources, &e->loop->unit->source).file))
        hl_propose_edit(p, "more-feedback", 0,
                        "to learn more, compile with -fdump-tree-vect-details, and read the first "
                        "'missed' for line %u in the file that it writes",
                        e->loop->site.line);
    else if (!e->loop->verdict.says ||
             (e->compiler == HL_COMPILER_GCC && !(e->flags & HL_REMARK_FIRST_ATTEMPT)))
        hl_propose_edit(p, "more-feedback", 0, "to learn more, compile with %s",
                        e->compiler_flags->feedback);
    else
        hl_propose_rewrite(
            p, "bisect",
            "to find it, take statements out of a copy of the loop until that vectorizes");
}

static void spare_library(const HlProposal *p)
{
    const HlCauses within = HL_CAUSES(EARLY_EXIT) | HL_CAUSES(UNKNOWN_TRIP_COUNT) |
                            HL_CAUSES(CONTROL_FLOW) | HL_CAUSES(INDIRECT_ACCESS) |
                            HL_CAUSES(SHORT_TRIP_COUNT) | HL_CAUSES(OUTER_LOOP) |
                            HL_CAUSES(INNER_LOOP);
    if (!hl_evidence_is_library(p->e) || !(within & HL_CAUSE_BIT(p->blocker->cause)) ||
        !p->fixes->len ||
        ((const HlFix *)p->fixes->pdata[p->fixes->len - 1])->safety != HL_SAFETY_REWRITE)
        return;
    hl_proposal_withdraw(p);
    if (!p->fixes->len)
        hl_propose_rewrite(p, "leave",
                           "leave it, as the loop is the library's: call it less often, or write "
                           "your own for this case");
}

static void propose(const HlProposal *p)
{
    static void (*const by_cause[HL_CAUSE_COUNT])(const HlProposal *) = {
        [HL_CAUSE_UNKNOWN] = unknown,
        [HL_CAUSE_ALIASING] = aliasing,
        [HL_CAUSE_OVERLAP_AT_RUN_TIME] = overlap,
        [HL_CAUSE_SHORT_TRIP_COUNT] = short_trip_count,
        [HL_CAUSE_FP_REDUCTION] = fp_reduction,
        [HL_CAUSE_MATH_ERRNO] = call,
        [HL_CAUSE_CALL] = call,
        [HL_CAUSE_RECURRENCE] = recurrence,
        [HL_CAUSE_EARLY_EXIT] = early_exit,
        [HL_CAUSE_CONTROL_FLOW] = control_flow,
        [HL_CAUSE_UNKNOWN_TRIP_COUNT] = unknown_trip_count,
        [HL_CAUSE_POINTER_CHASE] = pointer_chase,
        [HL_CAUSE_INDIRECT_ACCESS] = indirect_access,
        [HL_CAUSE_STRIDED_ACCESS] = strided_access,
        [HL_CAUSE_VOLATILE_OR_ATOMIC] = volatile_or_atomic,
        [HL_CAUSE_COST_MODEL] = cost_model,
        [HL_CAUSE_UNSUPPORTED_OPERATION] = unsupported_operation,
        [HL_CAUSE_OUTER_LOOP] = outer_loop,
    };
    if (p->for_trial)
        return;
    HL_EACH (const HlFix, fix, p->fixes)
        if (fix->drops_unused_code && p->blocker->execution == HL_NEVER_EXECUTED)
            return;
    const guint before = p->fixes->len;
    if (by_cause[p->blocker->cause])
        by_cause[p->blocker->cause](p);
    for (guint i = before; i < p->fixes->len; i++) {
        HlFix *fix = p->fixes->pdata[i];
        fix->is_manual = fix->edits_source;
    }
    spare_library(p);
}

extern const HlFixHelp hl_manual_help[];
const HlFixKind hl_fix_manual = {.lifts = ~(HlCauses)0, .propose = propose, .help = hl_manual_help};
