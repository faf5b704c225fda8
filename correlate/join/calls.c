#include "correlate/join/calls.h"

#include "ccff/base/pattern.h"
#include "correlate/input/run_facts.h"
#include "correlate/join/call_names.h"
#include "correlate/join/loop_code.h"
#include "correlate/join/stacks.h"
#include "correlate/model/callee.h"
#include "correlate/model/names.h"

#define LEAST_LONE_SHARE 0.01

bool hl_address_is_library(const HlSampledAddress *sampled)
{
    const HlScope *function = hl_scope_function(sampled->location.scope);
    return (sampled->image->is_system && !sampled->image->module->is_program) ||
           (!sampled->named && (!function || !function->unit));
}

static bool enters_runtime(const HlSampledAddress *call)
{
    static HlPattern runtime = {.source = "^(?:GOMP_|__kmpc_|P?MPI_|p?mpi_|_ZN3tbb)"};
    /* To be handed iterations is a loop's own cost, and no wait for other threads. */
    static HlPattern dispatch = {.source = "^(?:GOMP_loop_\\w*_next$|__kmpc_dispatch_next)"};
    return call->callee && hl_match_string(&runtime, call->callee, NULL) &&
           !hl_match_string(&dispatch, call->callee, NULL) &&
           hl_callee_kind(call->callee) != HL_CALLEE_LOCK;
}

/* The first element of a stack from `from` on that is the user's code; else its length. */
static guint next_users_frame(const GPtrArray *stack, guint from)
{
    while (from < stack->len && hl_address_is_library(stack->pdata[from]))
        from++;
    return from;
}

/* Others call back once, or to do long work, so that the call itself costs nothing. */
static bool calls_back_for_each_element(const char *routine)
{
    static HlPattern known = {.source = "^(?:qsort(?:_r)?|[blt]search|[lt]find|tdelete|twalk)$"};
    return routine && hl_match_string(&known, routine, NULL);
}

static void note_callbacks(const GPtrArray *stack)
{
    for (guint at = next_users_frame(stack, 0), next; at < stack->len; at = next) {
        next = next_users_frame(stack, at + 1);
        HlSampledAddress *call = next < stack->len ? stack->pdata[next] : NULL;
        const HlSampledAddress *called = stack->pdata[at];
        if (call && next > at + 1 && !call->callback && calls_back_for_each_element(call->callee))
            call->callback = hl_scope_function(called->location.scope);
    }
}

void hl_calls_tally(const HlSampledAddresses *addresses, const HlAnalysis *analysis)
{
    if (!hl_profile_has_callers(analysis->profile))
        return;
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    HL_EACH (const HlFrame, leaf, analysis->profile->frames) {
        if (!leaf->samples || leaf->module->kind == HL_MODULE_KERNEL)
            continue;
        hl_stack_of(addresses, leaf, stack);
        const guint at = next_users_frame(stack, 0);
        HlSampledAddress *call = at && at < stack->len ? stack->pdata[at] : NULL;
        if (call && !enters_runtime(call))
            hl_tally_add(&call->in_library, (HlTally){leaf->samples, leaf->weight});
        note_callbacks(stack);
    }
}

static const char *function_name(const HlSampledAddress *sampled)
{
    const HlScope *function = hl_scope_function(sampled->location.scope);
    return function ? hl_name_plain(function->name) : hl_image_label(sampled->image);
}

/* `entered` is the frame that follows the call. Its own name, such as __exp1, is the last resort.
 */
static const char *routine_name(HlSourceCache *sources, HlSampledAddress *call,
                                const HlSampledAddress *entered)
{
    if (call->callee && !call->calls_users_code)
        return call->written =
                   call->written ?: hl_call_as_written(sources, call->location, call->callee).work;
    const HlScope *function = hl_scope_function(entered->location.scope);
    return function
               ? hl_call_as_written(sources, call->location, function->symbol ?: function->name)
                     .work
               : hl_image_label(entered->image);
}

static const char *called_routine(HlSampledAddress *call)
{
    if (call->callee && !call->routine)
        call->routine = hl_routine_of(call->callee);
    return call->routine;
}

HlLoopCallee hl_callee_of_stack(HlSourceCache *sources, const GPtrArray *stack, guint owner)
{
    HlSampledAddress *call = stack->pdata[owner];
    const HlSampledAddress *direct = stack->pdata[owner - 1];
    HlLoopCallee callee = {.symbol = call->callee};
    if (hl_address_is_library(direct)) {
        callee.name = routine_name(sources, call, direct);
        callee.routine = called_routine(call);
        return callee;
    }
    const guint last = next_users_frame(stack, 0);
    callee.name = last ? routine_name(sources, stack->pdata[last], stack->pdata[last - 1])
                       : function_name(direct);
    callee.through = last ? function_name(direct) : NULL;
    callee.routine = last ? called_routine(stack->pdata[last]) : NULL;
    return callee;
}

/* Scalar straight code is no loop any more, so the loop that calls its function is the one to mend,
 * if that is small enough to inline. */
static bool is_unrolled_away(const HlLoop *loop)
{
    enum {
        SMALL_FUNCTION = 120, /* instructions */
    };
    const HlMachine *machine = loop->compiled.machine;
    return machine && !machine->versions->len &&
           machine->code->instructions->len <= SMALL_FUNCTION && !machine->replaced &&
           !machine->has_inner && loop->compiled.ran != HL_RAN_VECTOR;
}

guint hl_owner_of_stack(const HlAnalysis *analysis, const GPtrArray *stack, bool *in_runtime)
{
    *in_runtime = false;
    guint unrolled = stack->len;
    HL_EACH (const HlSampledAddress, sampled, stack) {
        *in_runtime = sampled_at && enters_runtime(sampled);
        if (*in_runtime)
            break;
        const HlLoop *loop = hl_loop_at(analysis, sampled);
        /* An array statement that is one call, such as MATMUL, was not unrolled. A math function
         * in it is called for a scalar, or for each of a few elements. */
        const bool is_call = loop && loop->source && loop->source->kind == HL_SOURCE_ARRAY &&
                             sampled->in_library.samples;
        const HlMachine *machine = loop ? loop->compiled.machine : NULL;
        const bool is_lone_math = is_call && machine && !machine->versions->len && !loop->parent &&
                                  hl_callee(sampled->callee).is_math;
        if (loop && !is_lone_math && (is_call || !is_unrolled_away(loop)))
            return sampled_at;
        if (loop)
            unrolled = MIN(unrolled, sampled_at);
    }
    return unrolled;
}

static void add_lone_call(GArray *calls, HlLoneCall more)
{
    HL_EACH_IN (HlLoneCall, call, calls)
        if (call->name == more.name && !hl_site_compare(&call->site, &more.site)) {
            hl_tally_add(&call->tally, more.tally);
            return;
        }
    g_array_append_val(calls, more);
}

static int heaviest_first(const void *left, const void *right)
{
    const HlLoneCall *a = left, *b = right;
    return HL_COMPARE(b->tally.weight, a->tally.weight) ?: hl_site_compare(&a->site, &b->site) ?: strcmp(a->name, b->name);
}

GArray *hl_lone_calls_find(const HlAnalysis *analysis)
{
    GArray *calls = g_array_new(false, false, sizeof(HlLoneCall));
    if (!hl_profile_has_callers(analysis->profile))
        return calls;
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    HL_EACH (const HlFrame, leaf, analysis->profile->frames) {
        if (!leaf->samples || leaf->module->kind == HL_MODULE_KERNEL)
            continue;
        hl_stack_of(analysis->addresses, leaf, stack);
        const guint at = next_users_frame(stack, 0);
        HlSampledAddress *call = at && at < stack->len ? stack->pdata[at] : NULL;
        bool in_runtime;
        /* Frame pointers may have skipped a caller, which only the call itself rules out. */
        if (!call || !call->callee || call->calls_users_code || enters_runtime(call) ||
            hl_owner_of_stack(analysis, stack, &in_runtime) < stack->len)
            continue;
        HlSite site = hl_site(analysis->sources, &call->location.place);
        site.column = 0;
        if (site.file)
            add_lone_call(calls,
                          (HlLoneCall){site,
                                       routine_name(analysis->sources, call, stack->pdata[at - 1]),
                                       {leaf->samples, leaf->weight}});
    }
    g_array_sort(calls, heaviest_first);
    while (calls->len &&
           hl_share(analysis, g_array_index(calls, HlLoneCall, calls->len - 1).tally) <
               LEAST_LONE_SHARE)
        g_array_set_size(calls, calls->len - 1);
    return calls;
}
