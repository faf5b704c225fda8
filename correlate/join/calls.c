#include "correlate/join/calls.h"

#include "ccff/base/demangle.h"
#include "ccff/base/pattern.h"
#include "correlate/join/call_names.h"
#include "correlate/join/stacks.h"
#include "correlate/model/callee.h"
#include "correlate/model/names.h"

bool hl_address_is_library(const HlSampledAddress *sampled)
{
    const HlScope *function = hl_scope_function(sampled->location.scope);
    return (sampled->image->is_system && !sampled->image->module->is_program) ||
           (!sampled->named && (!function || !function->unit));
}

bool hl_call_enters_runtime(const HlSampledAddress *call)
{
    static HlPattern runtime = {.source = "^(?:GOMP_|__kmpc_|P?MPI_|p?mpi_|_ZN3tbb)"};
    return call->callee && hl_match_string(&runtime, call->callee, NULL) &&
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
        if (call && !hl_call_enters_runtime(call))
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
static const char *routine_name(HlSourceCache *sources, const HlSampledAddress *call,
                                const HlSampledAddress *entered)
{
    if (call->callee && !call->calls_users_code)
        return hl_call_as_written(sources, call->location, call->callee).name;
    const HlScope *function = hl_scope_function(entered->location.scope);
    return function
               ? hl_call_as_written(sources, call->location, function->symbol ?: function->name)
                     .name
               : hl_image_label(entered->image);
}

HlLoopCallee hl_callee_of_stack(HlSourceCache *sources, const GPtrArray *stack, guint owner)
{
    const HlSampledAddress *call = stack->pdata[owner], *direct = stack->pdata[owner - 1];
    HlLoopCallee callee = {.symbol = call->callee};
    if (hl_address_is_library(direct)) {
        callee.name = routine_name(sources, call, direct);
        return callee;
    }
    const guint last = next_users_frame(stack, 0);
    callee.name = last ? routine_name(sources, stack->pdata[last], stack->pdata[last - 1])
                       : function_name(direct);
    callee.through = last ? function_name(direct) : NULL;
    return callee;
}
