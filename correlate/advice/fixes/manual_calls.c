#include "correlate/advice/fixes/manual_calls.h"

#include "ccff/base/collections.h"
#include "correlate/advice/call_time.h"
#include "correlate/advice/callee_wait.h"
#include "correlate/advice/execution.h"
#include "correlate/advice/fixes/matrix_product.h"
#include "correlate/advice/gain.h"
#include "correlate/advice/inlining.h"
#include "correlate/advice/library_use.h"
#include "correlate/advice/target.h"
#include "correlate/model/callee.h"
#include "correlate/model/names.h"
#include "correlate/profile/profile.h"
#include "correlate/source/patterns/body.h"
#include "correlate/source/source_cache.h"

#define COSTLY 0.3 /* of a loop's time: a call is then a cost in itself, and no mere obstacle */

const HlConditionKind hl_only_if = {HL_SAFETY_NEEDS_PROMISE, .words = "only if {0}"};

/* Returns whether the callee has the loop's time, and is seen to wait for something. */
static bool relieve_callee(const HlProposal *p, const char *name)
{
    const HlCalleeWait wait = hl_call_time(p->e, p->blocker).share > 1 - COSTLY
                                  ? hl_callee_wait(p->e, p->blocker)
                                  : (HlCalleeWait){0};
    if (!wait.site.file)
        return false;
    const bool loads = wait.limit == HL_LIMIT_MEMORY;
    hl_propose_rewrite(
        p, "relieve-callee", "%s waits for %s in %.0f%% of its time, mostly at %s:%u: %s", name,
        loads ? "loads" : "divisions or roots", 100 * wait.share, wait.site.file->name,
        wait.site.line,
        loads ? "order the calls so that neighbours use the same data, as by sorting their "
                "arguments; or keep what it reads close together, in fewer bytes"
              : "where a divisor comes again, within a call or in each, compute its reciprocal "
                "once and multiply")
        ->gains_alone = true;
    return true;
}

static void uninlined_call(const HlProposal *p, const char *routine)
{
    const HlInlining inlining = hl_inlining_of(p->e, p->blocker);
    if ((inlining.obstacle == HL_INLINING_LONG || inlining.obstacle == HL_INLINING_RECURSIVE ||
         inlining.obstacle == HL_INLINING_WRAPS || inlining.obstacle == HL_INLINING_HAS_LOOPS) &&
        relieve_callee(p, inlining.name))
        return;
    const bool is_library = hl_call_time_routine(hl_call_time(p->e, p->blocker));
    if (inlining.obstacle == HL_INLINING_HAS_LOOPS && !routine &&
        hl_call_picks_case(p->e, p->blocker))
        hl_propose_rewrite(p, "write-out",
                           "the loops of %s have less of the time than the rest of it: write out "
                           "here the one case that this call needs, or give each call more to do",
                           inlining.name)
            ->gains_alone = true;
    else if (inlining.obstacle == HL_INLINING_HAS_LOOPS)
        hl_propose_leaving(p, "%s has loops of its own, and those are what could be vectorized",
                           inlining.name);
    else if (inlining.obstacle == HL_INLINING_SYSTEM)
        hl_propose_rewrite(
            p, "leave",
            "leave it, as %s is the library's: call it less often, or write your own for this case",
            inlining.name);
    else if (inlining.obstacle == HL_INLINING_LONG)
        hl_propose_leaving_or(p,
                              "make %s itself do less: it is so long that inlining would "
                              "save little, and the loop would stay scalar",
                              inlining.name);
    else if (inlining.obstacle == HL_INLINING_WRAPS && !is_library &&
             hl_call_spans_files(p->e, p->blocker))
        hl_propose_rewrite(
            p, "whole-lto",
            "%s has its time in small functions of other files: compile and link the "
            "whole program with %s, so that those can be inlined into it",
            inlining.name, p->e->compiler_flags->lto)
            ->gains_alone = true;
    else if (inlining.obstacle == HL_INLINING_WRAPS && routine && !is_library)
        hl_propose_leaving_or(p, "make %s itself do less: %s only passes the work on to it",
                              routine, inlining.name);
    else if (inlining.obstacle == HL_INLINING_WRAPS)
        hl_propose_rewrite(
            p, "fewer-calls",
            "inlining %s would gain little, as its time is in %s: make it do less of "
            "that, or call it less often, if a cheaper test or a kept result will do",
            inlining.name, routine ?: "what it calls")
            ->gains_alone = true;
    else if (inlining.obstacle == HL_INLINING_SELDOM)
        hl_propose_leaving_or(p,
                              "visit only the elements that can pass the test: the call to %s "
                              "has next to none of the time",
                              inlining.name);
    else if (inlining.obstacle == HL_INLINING_RECURSIVE)
        hl_propose_leaving_or(p,
                              "make %s itself do less: it is recursive, so the call "
                              "cannot be inlined away",
                              inlining.name);
    else if (inlining.obstacle == HL_INLINING_LIBRARY &&
             hl_word_among(p->blocker->others[0], " MAXLOC MINLOC FINDLOC MAXVAL MINVAL "))
        hl_propose_rewrite(p, "write-out",
                           "%s is a call of the run-time library, which first takes its argument's "
                           "shape apart: write it as do loops",
                           p->blocker->others[0])
            ->gains_alone = true;
    else if (inlining.obstacle == HL_INLINING_LIBRARY &&
             hl_word_among(inlining.name, " modf modff "))
        hl_propose_rewrite(p, "write-out",
                           "if the whole part fits an int, take it with a cast in place of %s, "
                           "and subtract that for the fraction",
                           inlining.name)
            ->gains_alone = true;
    else if (inlining.obstacle == HL_INLINING_LIBRARY && hl_evidence_calls(p->e, "__powi") &&
             !g_strcmp0(p->blocker->others[0], "**"))
        hl_propose_rewrite(p, "write-out",
                           "a power whose exponent is a variable stays a call: give each usual "
                           "exponent a copy of the loop, with that number in its place");
    else if (inlining.obstacle == HL_INLINING_LIBRARY &&
             (p->e->loop->time.self.weight < p->e->loop->time.own.weight / 10 ||
              HL_SOURCE_FACT(p->e, UNCOUNTED)))
        hl_propose_rewrite(
            p, "hoist-call",
            "%s, so call %s less often: move the call out "
            "of the loop if its result does not change, or give each call more to do",
            HL_SOURCE_FACT(p->e, UNCOUNTED) ? "the loop would stay scalar in any case"
                                            : "the loop's own code has little of the time",
            p->blocker->others[0] ?: inlining.name)
            ->gains_alone = hl_call_time(p->e, p->blocker).share > 1 - COSTLY;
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
                   hl_only_if, "none does");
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

static void save_calls(const HlProposal *p, const char *id, const char *words)
{
    hl_propose_rewrite(p, id, "%s", words)->gains_alone = true;
}

static bool is_release(const char *routine)
{
    return g_str_equal(routine, "free") || strstr(routine, "delete");
}

static bool sets_seed(const char *routine)
{
    return strcasestr(routine, "random_seed") || hl_word_among(routine, " srand srandom srand48 ");
}

static const char *cheaper_transfer(const HlEvidence *e, const char *routine)
{
    if (e->language == HL_LANGUAGE_FORTRAN)
        return "transfer the data unformatted, if the file need not be text, as converting the "
               "numbers is most of the cost; and a whole array with one statement";
    /* The stream has a buffer already. */
    if (strstr(routine, "printf"))
        return "formatting is most of its cost: print less, convert the numbers yourself, or write "
               "binary data with fwrite";
    return hl_intern_printf("call %s less often: collect the output in a buffer of your own, and "
                            "write that in large pieces",
                            routine);
}

/* One of the user's arithmetic operators that the loop allocates through; else NULL. */
static const char *allocating_operator(const HlEvidence *e)
{
    static HlPattern arithmetic = {.source = "(?:^|::)operator[-+*/]$"};
    HL_EACH_IN (const HlLoopCallee, callee, e->loop->time.callees)
        if (callee->through && hl_callee_kind(callee->name) == HL_CALLEE_ALLOCATION &&
            hl_match_string(&arithmetic, callee->through, NULL))
            return callee->through;
    HL_EACH_IN (const HlInlinedLine, line, e->loop->time.inlined)
        if (line->function && hl_match_string(&arithmetic, line->function, NULL))
            for (guint i = 0; i < e->library_uses->len; i++)
                if (g_array_index(e->library_uses, HlLibraryUse, i).site.line == line->site.line)
                    return line->function;
    return NULL;
}

static bool calls_allocator(const HlEvidence *e)
{
    HL_EACH_IN (const HlLoopCallee, callee, e->loop->time.callees)
        if (hl_callee_kind(callee->name) == HL_CALLEE_ALLOCATION && !is_release(callee->name))
            return true;
    return false;
}

/* Moving such a call to another loop would only move its time. Returns whether there is advice. */
static bool cheapen_routine(const HlProposal *p, const char *routine)
{
    if (hl_advise_on_product(p, routine))
        return true;
    static HlPattern blas = {
        .source = "(?i)^(?:cblas_)?(?:i?[sdcz]|sc|dz)(?:dot[cu]?|axpy|scal|copy|swap|nrm2|"
                  "asum|amax|rot|gemv|gemm|ger[cu]?|symv|syrk|tr[sm][vm])_?$"};
    if (hl_match_string(&blas, routine, NULL) &&
        hl_inlining_of(p->e, p->blocker).obstacle == HL_INLINING_LIBRARY) {
        hl_propose_rewrite(p, "external-blas",
                           "if %s is the reference BLAS's, link with an optimized one, such as "
                           "OpenBLAS; where its vectors are short, write it as a loop here",
                           p->blocker->others[0] ?: routine)
            ->gains_alone = true;
        return true;
    }
    if (sets_seed(routine)) {
        save_calls(p, "hoist-call",
                   "seed the generator once, before the loop, if another sequence of numbers will "
                   "do");
        return true;
    }
    if (hl_word_among(routine, " memcmp bcmp strcmp strncmp ")) {
        save_calls(p, "compare-less",
                   hl_intern_printf("test the first character in the loop, and call %s only where "
                                    "that matches; or give each string a number, and compare those",
                                    routine));
        return true;
    }
    switch (hl_callee_kind(routine)) {
    case HL_CALLEE_RANDOM:
        save_calls(
            p, "lighter-random",
            p->e->language == HL_LANGUAGE_FORTRAN && !strstr(routine, "_arandom_")
                ? "fill a whole array with one call of random_number, and read that"
                : hl_intern_printf("replace %s by a small generator that is inlined, such as "
                                   "xorshift, if another sequence of numbers will do",
                                   routine));
        return true;
    case HL_CALLEE_OUTPUT:
        save_calls(p, "hoist-call", cheaper_transfer(p->e, routine));
        return true;
    case HL_CALLEE_ALLOCATION:
        if (allocating_operator(p->e)) {
            save_calls(
                p, "avoid-temporary",
                hl_intern_printf("%s returns a new container for each part of an expression: "
                                 "write one loop over the elements for the whole of it, or "
                                 "use operators such as += that work in place",
                                 allocating_operator(p->e)));
            return true;
        }
        save_calls(
            p, "hoist-call",
            is_release(routine) && !calls_allocator(p->e)
                ? "take these pieces from one block, and release only that"
            : strstr(routine, "::_M_")
                ? "allocate once, before the loop: resize() the container, and assign by index"
                : "allocate once, before the loop: one buffer to use again or, if the pieces "
                  "live on, one block that they are parts of");
        return true;
    default:
        return false;
    }
}

static bool mostly_copies(const HlEvidence *e)
{
    uint64_t weight = 0;
    HL_EACH_IN (const HlLoopCallee, callee, e->loop->time.callees)
        if (callee->through && hl_word_among(callee->name, " memcpy memmove memset "))
            weight += callee->tally.weight;
    return 2 * weight > e->loop->time.own.weight;
}

static void indirect_call(const HlProposal *p, HlCallTime time)
{
    const bool cxx = p->e->language == HL_LANGUAGE_CXX;
    g_autoptr(GString) math = g_string_new(NULL);
    if (p->blocker->kind != HL_BLOCKER_INDIRECT_CALL)
        hl_propose_rewrite(p, "direct-call", "inline the call, or move it out of the loop");
    else if (time.most && strstr(time.most->through ?: time.most->name, "_Function_handler"))
        save_calls(p, "direct-call",
                   "take the function as a template argument in place of a std::function, so that "
                   "it can be inlined");
    else if (mostly_copies(p->e))
        save_calls(
            p, "avoid-copy",
            "a direct call would gain little, as the time is in the memcpy or memset of what "
            "it calls: let that copy or fill less");
    else if (time.most && time.share >= COSTLY && hl_has_vector_function(p->e, time.most->name))
        save_calls(
            p, "direct-call",
            hl_intern_printf("much of its time is in %s, so a direct call alone gains little: "
                             "collect the arguments of %s in an array, and call it in a "
                             "second loop, which can be vectorized",
                             time.most->name, time.most->name));
    else if (hl_math_share(p->e, math) > 0.5)
        save_calls(p, "fewer-calls",
                   hl_intern_printf("a direct call would gain little, as the time is in %s: where "
                                    "the argument seldom changes, keep the result with it",
                                    math->str));
    else if (time.most && time.share >= COSTLY &&
             (time.most->through || !hl_callee(time.most->name).is_math))
        save_calls(
            p, "direct-call",
            hl_intern_printf(
                "the call has %.0f%% of its time, mostly in %s: call that directly, so that it can "
                "be inlined, with %s",
                100 * time.share, time.most->through ?: time.most->name,
                cxx ? "a loop for each type of object, a final class or a "
                      "template argument"
                    : "a loop for each choice of function"));
    else
        hl_propose_rewrite(
            p, "direct-call", "%s",
            cxx ? "choose the function once, outside the loop: pass it as a template argument or "
                  "lambda, or mark its class final"
                : "choose the function once, outside the loop, with a loop for each choice");
}

static bool is_seldom_called(const HlEvidence *e, const HlBlocker *call, HlCallTime time)
{
    enum {
        LEAST_SAMPLES = 100
    };
    return call->machine_fact && e->scalar && hl_profile_has_callers(e->analysis->profile) &&
           e->loop->time.own.samples >= LEAST_SAMPLES && time.share < 0.05 &&
           !hl_execution_is_unconditional(
               e->scalar->loop,
               hl_code_instruction(e->machine->code, call->machine_fact->instruction)->block);
}

static const char *fixed_angle(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_body(e);
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlNode *call = g_array_index(body->parts, HlOccurrence, i).node;
        if (hl_word_among(hl_node_callee(call), " sincos sincosf ") &&
            hl_body_invariance(body, hl_child(call, 1)))
            return hl_body_name(body, hl_child(call, 1));
    }
    return NULL;
}

static void scalar_math(const HlProposal *p, HlCallTime time)
{
    const HlEvidence *e = p->e;
    const char *name = p->blocker->others[0] ?: p->blocker->name;
    if (is_seldom_called(e, p->blocker, time))
        hl_propose_rewrite(
            p, "split-rare-case",
            "%s has next to none of the time: leave the few elements that need it to "
            "a second loop",
            name);
    else if (strstr(p->blocker->name, "sincos") && fixed_angle(e))
        save_calls(p, "hoist-call",
                   hl_intern_printf("compute the sine and cosine of %s once, before the loop",
                                    fixed_angle(e)));
    else if (hl_call_is_sequential(e, p->blockers, p->blocker))
        hl_propose_leaving(p,
                           "each call of %s waits for the step before it, so only fewer steps or a "
                           "cheaper formula can gain",
                           name);
    else if (g_str_equal(hl_math_stem(p->blocker->name), "sincos") &&
             hl_has_vector_function(e, "sin"))
        hl_propose_rewrite(
            p, "split-loop",
            "sin and cos are one call of sincos, which has no vector version: "
            "compute each in a loop of its own%s%s",
            e->language == HL_LANGUAGE_FORTRAN && e->compiler == HL_COMPILER_GCC ? "" : ", with ",
            e->language == HL_LANGUAGE_FORTRAN && e->compiler == HL_COMPILER_GCC
                ? ""
                : hl_vector_math_flags(e));
    else if (hl_callee_kind(p->blocker->name) == HL_CALLEE_VECTOR_MATH &&
             hl_has_vector_function(e, p->blocker->name) && hl_evidence_has_fast_math(e) &&
             e->compiler == HL_COMPILER_GCC)
        hl_propose_rewrite(p, "split-loop",
                           "there is a vector version of %s, but only for a loop that vectorizes: "
                           "call it in a loop of its own, over consecutive elements",
                           name);
    else if (time.share > 1 - COSTLY)
        hl_propose_rewrite(p, "split-loop",
                           "the compiler has no vector version of %s, which has most of the time: "
                           "write the arithmetic out, or use a table",
                           name);
    else
        hl_propose_rewrite(p, "split-loop",
                           "the compiler has no vector version of %s: move it into a loop of its "
                           "own, or write the arithmetic out",
                           name);
}

/* Its stacks are deep, so much of its time may not have been traced to the loop. */
static bool always_formats(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlBlocker *call = p->blocker;
    return call->name && hl_callee_kind(call->name) == HL_CALLEE_OUTPUT &&
           strstr(call->name, "printf") && e->loop->time.own.samples && e->scalar &&
           call->machine_fact &&
           hl_execution_is_unconditional(
               e->scalar->loop,
               hl_code_instruction(e->machine->code, call->machine_fact->instruction)->block);
}

static bool allocates_openly(const HlEvidence *e)
{
    return !e->loop->source || hl_source_cache_mentions(e->analysis->sources, e->loop->site.file,
                                                        e->loop->source, "allocate");
}

/* Such a loop is a search: it would stay scalar with its room allocated, and gain nothing. */
static bool seldom_appends(const HlProposal *p)
{
    if (p->blocker->execution != HL_NEVER_EXECUTED || !p->e->scalar)
        return false;
    const HlBody *body = hl_evidence_body(p->e);
    uint64_t samples = 0;
    HL_EACH_IN (const HlStep, step, p->e->machine->steps)
        if (hl_evidence_in_library(p->e, &(HlMachineFact){.instruction = step->index}) &&
            !hl_execution_is_unconditional(
                p->e->scalar->loop, hl_code_instruction(p->e->machine->code, step->index)->block))
            samples += step->tally.samples;
    for (guint i = 0; body && 10 * samples < p->e->loop->time.own.samples && i < body->parts->len;
         i++) {
        const HlOccurrence *part = &g_array_index(body->parts, HlOccurrence, i);
        if (part->is_conditional && part->node->kind == HL_NODE_CALL &&
            hl_word_among(part->node->text, " push push_back emplace emplace_back ") &&
            hl_body_spans_line(body, part->node, p->blocker->site.line))
            return true;
    }
    return false;
}

/* A container's own growth is as rare, though each iteration appends. */
static bool seldom_allocates(const HlProposal *p)
{
    return p->blocker->execution == HL_EXECUTED && hl_execution_is_side_call(p->e, p->blocker) &&
           hl_word_among(p->blocker->name, " malloc calloc ");
}

/* Its time goes to the allocator and to fresh pages as much as to its own work. */
static bool allocates_within(const HlProposal *p)
{
    const HlLoopTime *time = &p->e->loop->time;
    uint64_t weight = 0;
    HL_EACH_IN (const HlLoopCallee, callee, time->callees)
        if (callee->through && p->blocker->machine_fact &&
            callee->symbol == p->blocker->machine_fact->name &&
            hl_callee_kind(callee->name) == HL_CALLEE_ALLOCATION)
            weight += callee->tally.weight;
    return 10 * weight > time->own.weight &&
           (double)(weight + time->kernel.weight) > COSTLY * (double)time->own.weight;
}

static bool waits_for_threads(const char *name)
{
    static HlPattern waits = {.source =
                                  "^std::(?:condition_variable::wait|thread::join)|"
                                  "^pthread_(?:cond_(?:timed)?wait|barrier_wait|join)$|^sem_wait$"};
    return name && hl_match_string(&waits, name, NULL);
}

void hl_advise_on_call(const HlProposal *p)
{
    const char *name = p->blocker->name;
    if (waits_for_threads(name)) {
        save_calls(p, "fewer-waits",
                   "its time goes to putting the thread to sleep and waking it: wake it only when "
                   "it has something to do, and hand over larger pieces of work");
        return;
    }
    const HlCalleeKind kind = hl_callee_kind(name);
    /* Inlined, it would divide as often. */
    if (p->fixes->len && name && hl_fix_inlines(p->fixes->pdata[0]) &&
        hl_callee_wait(p->e, p->blocker).limit == HL_LIMIT_DIVIDE)
        relieve_callee(p, hl_inlining_of(p->e, p->blocker).name);
    if (p->fixes->len)
        return;
    const HlCallTime time = hl_call_time(p->e, p->blocker);
    /* A wrapper that ends in the call has no frame of its own. */
    if ((time.share >= COSTLY || kind == HL_CALLEE_RANDOM || always_formats(p)) &&
        ((name && cheapen_routine(p, name)) || (time.most && cheapen_routine(p, time.most->name))))
        return;
    if (p->blocker->kind == HL_BLOCKER_CALLBACK)
        callback(p);
    else if (!name)
        indirect_call(p, time);
    else if (g_str_has_prefix(name, "mem") && p->e->loop->source &&
             p->e->loop->source->kind == HL_SOURCE_ARRAY)
        save_calls(p, "avoid-copy",
                   "the statement goes through a temporary, which is then copied: assign to an "
                   "array that is not on its right side, and swap the two afterwards");
    else if (hl_callee_sets_errno(kind))
        scalar_math(p, time);
    else if (kind == HL_CALLEE_COMPLEX)
        HL_REQUIRE(hl_propose_edit(p, "complex-range", 0,
                                   "write the complex arithmetic out, in real and imaginary parts"),
                   hl_only_if,
                   "no value is infinite or NaN, and the square of none can overflow or underflow");
    else if (kind == HL_CALLEE_OUTPUT)
        hl_propose_rewrite(p, "hoist-call",
                           "compute in one loop, and do the input or output in another");
    else if (kind == HL_CALLEE_ALLOCATION && (seldom_appends(p) || seldom_allocates(p)))
        hl_propose_leaving_or(p,
                              "visit only the elements that can pass the test: few "
                              "iterations come to line %u",
                              p->blocker->site.line);
    else if (kind == HL_CALLEE_ALLOCATION)
        hl_propose_rewrite(p, "hoist-call", "allocate once, before the loop%s",
                           p->e->language == HL_LANGUAGE_CXX &&
                                   !(p->blocker->machine_fact &&
                                     !hl_evidence_in_library(p->e, p->blocker->machine_fact) &&
                                     strstr(name, "operator"))
                               ? ": resize() the container, and assign by index"
                           : p->e->language == HL_LANGUAGE_FORTRAN && !allocates_openly(p->e)
                               ? ": a function that returns an array, or a type that holds one, "
                                 "allocates its result each time, which a subroutine need not"
                               : "")
            ->gains_alone = !hl_execution_is_side_call(p->e, p->blocker);
    else if (allocates_within(p))
        save_calls(
            p, "pool",
            hl_intern_printf("much of the time of %s goes to allocating or freeing small pieces: "
                             "take them from a pool that is kept, and give them back all at once",
                             hl_name_plain(name)));
    else
        uninlined_call(p, time.most && !hl_name_matches(name, time.most->name) ? time.most->name
                                                                               : NULL);
}
