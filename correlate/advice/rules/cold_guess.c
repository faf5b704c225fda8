/* GCC guesses how often each loop runs. One that lies behind many tests can come out as cold: it is
 * then made small, and the vectorizer passes it over without a word. */
#include "ccff/base/collections.h"
#include "correlate/advice/rules/rules.h"
#include "correlate/source/source_cache.h"

/* For speed, GCC copies a loop's test to before it. For size, it jumps to the one at the end. */
static bool is_entered_at_its_test(const HlCodeLoop *loop)
{
    HL_EACH (const HlBlock, block, loop->blocks)
        if (block->first > loop->header->first)
            return false;
    return loop->blocks->len > 1 && loop->header->end - loop->header->first <= 3 &&
           g_ptr_array_find(loop->exits, loop->header, NULL);
}

void hl_rule_cold_guess(const HlEvidence *e, GArray *found)
{
    const HlLoop *loop = e->loop;
    if (e->compiler == HL_COMPILER_GCC && e->scalar && !loop->verdict.says && loop->unit &&
        loop->time.self.samples && !e->machine->has_inner && e->machine->versions->len == 1 &&
        e->source_facts && e->source_facts->counted &&
        hl_word_among(e->options->level, " -O2 -O3 -Ofast ") &&
        is_entered_at_its_test(e->scalar->loop) &&
        g_hash_table_contains(e->analysis->feedback.builds,
                              hl_site(e->analysis->sources, &loop->unit->source).file))
        hl_blockers_add(e, found, HL_BLOCKER(GUESSED_COLD, HL_WEIGHT_CERTAIN, NULL));
}
