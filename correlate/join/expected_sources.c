/* Foresees what the stages will ask of the sources, in their order: scans for the loop map and for
 * verdicts, then facts for causes. A wrong guess costs only time. */
#include "correlate/join/calls.h"
#include "correlate/join/join.h"
#include "correlate/source/facts_cache.h"

enum {
    GLANCE_STEP = 16 /* bytes of code; a few instructions */
};

typedef struct {
    const HlAnalysis *analysis;
    bool only_system;
    GHashTable *seen; /* HlFile and HlScope */
} Scans;

static void expect_scan(const Scans *scans, const HlPlace *place)
{
    const HlFile *file = place->line ? hl_site(scans->analysis->sources, place).file : NULL;
    if (file && (file->is_system || !scans->only_system) &&
        g_hash_table_add(scans->seen, (void *)file))
        hl_facts_cache_expect_scan(scans->analysis->facts_cache, file, false);
}

static void expect_scans_at(const Scans *scans, HlLocation at)
{
    expect_scan(scans, &at.place);
    for (const HlScope *scope = at.scope;
         scope && scope->caller && g_hash_table_add(scans->seen, (void *)scope);
         scope = scope->caller)
        expect_scan(scans, &scope->call);
}

void hl_expect_system_sources(const HlAnalysis *analysis)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlSampledAddress, sampled, analysis->addresses->list)
        if (!sampled->image->is_system)
            expect_scans_at(&(Scans){analysis, true, seen}, sampled->location);
}

/* The loop map locates all of a sampled function. What is read for that here is kept, and meanwhile
 * the scans get ahead. */
static void expect_mapped(const HlAnalysis *analysis)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlSampledAddress, sampled, analysis->addresses->list) {
        const HlScope *function = hl_scope_function(sampled->location.scope);
        HlBinary *binary = sampled->image->binary;
        if (!function || !function->unit || !binary || hl_address_is_library(sampled) ||
            !g_hash_table_add(seen, (void *)function))
            continue;
        const GArray *ranges = hl_binary_ranges(binary, function);
        HL_EACH_IN (const HlRange, range, ranges) {
            size_t size;
            hl_binary_bytes(binary, range->start, &size);
            for (uint64_t at = 0; at < MIN(size, range->end - range->start); at += GLANCE_STEP)
                expect_scans_at(&(Scans){analysis, false, seen},
                                hl_binary_locate(binary, range->start + at));
        }
    }
}

static void expect_judged(const HlAnalysis *analysis)
{
    const HlFile *last = NULL;
    HL_EACH (const HlNote, note, analysis->feedback.notes)
        if (hl_note_is_verdict(note) && note->site.file != last)
            hl_facts_cache_expect_scan(analysis->facts_cache, last = note->site.file, true);
}

static int heaviest_first(const void *left, const void *right)
{
    const HlSampledAddress *a = left, *b = right;
    return HL_COMPARE(b->tally.weight, a->tally.weight);
}

static void expect_sampled_loops(const HlAnalysis *analysis)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) by_time = g_ptr_array_new();
    g_ptr_array_extend(by_time, analysis->addresses->list, NULL, NULL);
    hl_sort(by_time, heaviest_first);
    HL_EACH (const HlSampledAddress, sampled, by_time) {
        if (sampled->image->is_system)
            continue;
        HlPlace place = sampled->location.place;
        for (const HlScope *scope = sampled->location.scope; scope; scope = scope->caller) {
            hl_facts_cache_expect(analysis->facts_cache, hl_site(analysis->sources, &place));
            if (!g_hash_table_add(seen, (void *)scope))
                break;
            place = scope->call;
        }
    }
}

void hl_expect_sources(const HlAnalysis *analysis, HlCoverage coverage)
{
    expect_mapped(analysis);
    expect_judged(analysis);
    expect_sampled_loops(analysis);
    if (coverage == HL_ALL_LOOPS || !analysis->profile)
        HL_EACH (const HlNote, note, analysis->feedback.notes)
            if (hl_note_is_verdict(note))
                hl_facts_cache_expect(analysis->facts_cache, note->site);
}
