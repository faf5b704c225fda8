#include "correlate/join/join.h"

#include "correlate/join/stacks.h"
#include "correlate/machine/instruction.h"

/* The innermost of the user's own calls that code lies in; zero if there is none. */
static HlCall user_call_at(HlSourceCache *sources, HlLocation at)
{
    for (; at.scope; at = (HlLocation){at.scope->caller, at.scope->call}) {
        const HlSite site = hl_site(sources, &at.place);
        if (site.file && site.line && !site.file->is_library)
            return (HlCall){site, at.scope->name};
    }
    return (HlCall){0};
}

static int heaviest_first(const void *a, const void *b)
{
    return HL_COMPARE(((const HlFrame *)b)->weight, ((const HlFrame *)a)->weight);
}

/* `wanted` leads from each loop that lacks a call to its HlCall. */
static void from_stacks(const HlAnalysis *analysis, GHashTable *wanted)
{
    g_autoptr(GPtrArray) leaves = g_ptr_array_new(), stack = g_ptr_array_new();
    HL_EACH (HlFrame, frame, analysis->profile->frames)
        if (frame->samples)
            g_ptr_array_add(leaves, frame);
    hl_sort(leaves, heaviest_first);
    HL_EACH (const HlFrame, leaf, leaves) {
        hl_stack_of(analysis->addresses, leaf, stack);
        HlCall *call = NULL;
        HL_EACH (const HlSampledAddress, sampled, stack) {
            if (call && !call->site.file)
                *call = user_call_at(analysis->sources, sampled->location);
            call = call ?: g_hash_table_lookup(wanted, hl_loop_at(analysis, sampled));
        }
    }
}

static uint64_t entry_of(HlBinary *binary, const HlScope *function)
{
    const GArray *ranges = hl_binary_ranges(binary, function);
    return ranges && ranges->len ? g_array_index(ranges, HlRange, 0).start : 0;
}

/* Other bytes hardly ever spell a call to the very start of a function, so nothing is decoded. */
static void index_range(GHashTable *calls, HlBinary *binary, HlRange range)
{
    size_t size;
    const uint8_t *bytes = hl_binary_bytes(binary, range.start, &size);
    if (!bytes)
        return;
    const HlDecoder *decoder = hl_decoder_of(binary);
    const uint8_t *end = bytes + MIN(size, range.end - range.start);
    int64_t distance;
    for (const uint8_t *at = bytes; (at = decoder->find_call(at, end, &distance)); at++) {
        const uint64_t address = range.start + (uint64_t)(at - bytes),
                       target = address + (uint64_t)distance;
        GArray *callers = g_hash_table_lookup(calls, &target);
        if (callers)
            g_array_append_val(callers, address);
    }
}

/* From the entry of each function of a unit to the addresses in that unit that call it. */
static GHashTable *index_calls(HlBinary *binary, const HlUnit *unit)
{
    GHashTable *calls =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_array_unref);
    const GPtrArray *functions = hl_binary_functions(binary, unit);
    HL_EACH (const HlScope, function, functions)
        g_hash_table_insert(calls,
                            g_memdup2((uint64_t[]){entry_of(binary, function)}, sizeof(uint64_t)),
                            g_array_new(false, false, sizeof(uint64_t)));
    HL_EACH (const HlScope, function, functions) {
        const GArray *ranges = hl_binary_ranges(binary, function);
        for (guint i = 0; ranges && i < ranges->len; i++)
            index_range(calls, binary, g_array_index(ranges, HlRange, i));
    }
    return calls;
}

static HlCall only_way_in(HlSourceCache *sources, HlBinary *binary, GHashTable *calls,
                          const HlScope *function)
{
    HlCall only = {0};
    g_autoptr(GPtrArray) reached = g_ptr_array_new();
    g_ptr_array_add(reached, (void *)function);
    HL_EACH (const HlScope, callee, reached) {
        const GArray *callers = g_hash_table_lookup(calls, (uint64_t[]){entry_of(binary, callee)});
        for (guint i = 0; callers && i < callers->len; i++) {
            const HlLocation at = hl_binary_locate(binary, g_array_index(callers, uint64_t, i));
            const HlCall call = user_call_at(sources, at);
            if (call.site.file && only.site.file &&
                (call.site.file != only.site.file || call.site.line != only.site.line))
                return (HlCall){0};
            if (call.site.file)
                only = call;
            else if (at.scope && !g_ptr_array_find(reached, hl_scope_function(at.scope), NULL))
                g_ptr_array_add(reached, (void *)hl_scope_function(at.scope));
        }
    }
    return only;
}

static void from_binary(const HlAnalysis *analysis, HlCall *calls)
{
    g_autoptr(GHashTable) by_unit =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    g_autoptr(GHashTable) by_function = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    HL_EACH (HlLoop, loop, analysis->loops) {
        const HlScope *function = hl_scope_function(loop->scope);
        if (!loop->site.file->is_library || calls[loop_at].site.file || !function ||
            !function->unit || !hl_decoder_of(loop->image->binary))
            continue;
        if (!g_hash_table_contains(by_unit, function->unit))
            g_hash_table_insert(by_unit, (void *)function->unit,
                                index_calls(loop->image->binary, function->unit));
        if (!g_hash_table_contains(by_function, function)) {
            const HlCall call = only_way_in(analysis->sources, loop->image->binary,
                                            g_hash_table_lookup(by_unit, function->unit), function);
            g_hash_table_insert(by_function, (void *)function, g_memdup2(&call, sizeof call));
        }
        calls[loop_at] = *(HlCall *)g_hash_table_lookup(by_function, function);
    }
}

HlCall *hl_user_calls_find(const HlAnalysis *analysis)
{
    HlCall *calls = g_new0(HlCall, analysis->loops->len);
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    HL_EACH (HlLoop, loop, analysis->loops) {
        if (loop->site.file->is_library && loop->scope)
            calls[loop_at] = user_call_at(analysis->sources,
                                          (HlLocation){loop->scope->caller, loop->scope->call});
        if (loop->site.file->is_library && !calls[loop_at].site.file)
            g_hash_table_insert(wanted, loop, &calls[loop_at]);
    }
    if (g_hash_table_size(wanted) && hl_profile_has_callers(analysis->profile))
        from_stacks(analysis, wanted);
    from_binary(analysis, calls);
    return calls;
}
