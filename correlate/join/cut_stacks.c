#include "correlate/join/cut_stacks.h"

#include "ccff/base/collections.h"
#include "correlate/join/calls.h"

enum {
    MOST_ROUNDS = 6, /* each continues the stacks that end within those of the round before */
    LEAST_SAMPLES = 4,
};

/* One of the user's calls, for the stacks through one routine. */
typedef struct {
    const HlFrame *call;
    HlContinuation next;
    uint64_t samples, weight; /* of those that reach it */
    uint64_t given;           /* the weight of the cut ones that were continued to it */
} Caller;

static const HlSampledAddress *address_of(const HlSampledAddresses *addresses, const HlFrame *frame)
{
    return g_hash_table_lookup(addresses->by_frame, frame);
}

/* Its function or, in a library without symbols, its address. */
static void *routine_of(const HlSampledAddresses *addresses, const HlFrame *frame)
{
    const HlSampledAddress *sampled = address_of(addresses, frame);
    return (void *)hl_scope_function(sampled->location.scope) ?: (void *)sampled;
}

static bool is_library(const HlSampledAddresses *addresses, const HlFrame *frame)
{
    return hl_address_is_library(address_of(addresses, frame));
}

/* The innermost that is the user's, else the outermost. */
static const HlFrame *end_of_library(const HlSampledAddresses *addresses, const HlFrame *frame)
{
    while (frame->caller && is_library(addresses, frame))
        frame = frame->caller;
    return frame;
}

static const HlFrame *users_call(const HlSampledAddresses *addresses, const HlFrame *leaf)
{
    for (const HlContinuation *next; (next = g_hash_table_lookup(addresses->continued, leaf));)
        leaf = next->leaf;
    return end_of_library(addresses, leaf);
}

static void add_caller(GArray *callers, Caller more)
{
    HL_EACH_IN (Caller, known, callers)
        if (known->call == more.call) {
            known->samples += more.samples;
            known->weight += more.weight;
            return;
        }
    g_array_append_val(callers, more);
}

static void offer(GHashTable *by_routine, const HlSampledAddresses *addresses, const HlFrame *leaf)
{
    const HlFrame *call = users_call(addresses, leaf);
    for (const HlFrame *frame = leaf; frame->caller && is_library(addresses, frame);
         frame = frame->caller) {
        GArray *callers = g_hash_table_lookup(by_routine, routine_of(addresses, frame));
        if (callers)
            add_caller(callers,
                       (Caller){call, {frame->caller, leaf}, leaf->samples, leaf->weight, 0});
    }
}

/* The one that is furthest below its part; NULL if the samples are too few to give those. */
static Caller *next_in_turn(GArray *callers, const HlFrame *leaf)
{
    Caller *best = NULL;
    double least = 0;
    uint64_t samples = 0;
    HL_EACH_IN (Caller, each, callers) {
        const double load =
            ((double)each->given + (double)leaf->weight / 2) / (double)MAX(each->weight, 1);
        samples += each->samples;
        if (!best || load < least) {
            best = each;
            least = load;
        }
    }
    return samples >= LEAST_SAMPLES ? best : NULL;
}

static int heaviest_first(const void *a, const void *b)
{
    return HL_COMPARE(((const HlFrame *)b)->weight, ((const HlFrame *)a)->weight);
}

void hl_cut_stacks_continue(HlSampledAddresses *addresses, const HlProfile *profile)
{
    g_autoptr(GHashTable) by_routine =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GPtrArray) cut = g_ptr_array_new(), reaching = g_ptr_array_new();
    HL_EACH (const HlFrame, leaf, profile->frames) {
        if (!leaf->samples || leaf->module->kind != HL_MODULE_FILE || !is_library(addresses, leaf))
            continue;
        const HlFrame *end = end_of_library(addresses, leaf);
        if (!is_library(addresses, end)) {
            g_ptr_array_add(reaching, (void *)leaf);
        } else if (leaf->is_cut) {
            g_ptr_array_add(cut, (void *)leaf);
            g_hash_table_insert(by_routine, routine_of(addresses, end),
                                g_array_new(false, false, sizeof(Caller)));
        }
    }
    hl_sort(cut, heaviest_first);
    for (int round = 0; round < MOST_ROUNDS && cut->len && reaching->len; round++) {
        HL_EACH (const HlFrame, leaf, reaching)
            offer(by_routine, addresses, leaf);
        g_ptr_array_set_size(reaching, 0);
        HL_EACH (const HlFrame, leaf, cut) {
            const void *end = routine_of(addresses, end_of_library(addresses, leaf));
            Caller *caller = next_in_turn(g_hash_table_lookup(by_routine, end), leaf);
            if (!caller || g_hash_table_contains(addresses->continued, leaf))
                continue;
            caller->given += leaf->weight;
            g_hash_table_insert(addresses->continued, (void *)leaf,
                                g_memdup2(&caller->next, sizeof caller->next));
            g_ptr_array_add(reaching, (void *)leaf);
        }
    }
}
