/* Which loops have enough of the time, alone or with their copies, to be worth a cause. */
#include "correlate/input/run_facts.h"
#include "correlate/join/join.h"
#include "correlate/join/loop_code.h"
#include "correlate/profile/profile.h"

static guint hash_site(const void *key)
{
    const HlSite *site = key;
    return g_direct_hash(site->file) * 31 + site->line;
}

static gboolean same_line(const void *left, const void *right)
{
    const HlSite *a = left, *b = right;
    return a->file == b->file && a->line == b->line;
}

/* A library's loops count together at the user's call. */
static const HlSite *summed_at(const HlLoop *loop)
{
    return hl_loop_is_behind_call(loop) ? &loop->user_call.site : &loop->site;
}

/* Unless the profile has the nearest callers, a call's time may not have reached the loop. */
static bool may_hide_time(const HlAnalysis *analysis, const HlLoop *loop)
{
    const HlMachine *machine = loop->compiled.machine;
    if (analysis->profile->has_nearest_callers ||
        2 * loop->time.own.weight < loop->time.total.weight)
        return false;
    for (guint i = 0; machine && i < machine->steps->len; i++) {
        const uint32_t index = g_array_index(machine->steps, HlStep, i).index;
        if (hl_code_instruction(machine->code, index)->flow == HL_FLOW_CALL)
            return true;
    }
    return !machine;
}

bool *hl_major_loops_find(const HlAnalysis *analysis)
{
    g_autoptr(GHashTable) sums = g_hash_table_new_full(hash_site, same_line, NULL, g_free);
    HL_EACH (const HlLoop, loop, analysis->loops) {
        HlTally *sum = g_hash_table_lookup(sums, summed_at(loop));
        if (!sum)
            g_hash_table_insert(sums, (void *)summed_at(loop), sum = g_new0(HlTally, 1));
        hl_tally_add(sum, hl_loop_cost(loop));
    }
    bool *is_major = g_new(bool, analysis->loops->len);
    HL_EACH (const HlLoop, loop, analysis->loops) {
        const HlTally *sum = g_hash_table_lookup(sums, summed_at(loop));
        is_major[loop_at] =
            loop->time.total.samples &&
            (hl_share(analysis, *sum) >= HL_MAJOR_SHARE || may_hide_time(analysis, loop));
    }
    return is_major;
}
