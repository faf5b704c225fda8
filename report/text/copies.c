#include "report/text/copies.h"

#include "correlate/input/run_facts.h"
#include "correlate/model/names.h"
#include "report/common/page.h"

enum {
    MOST_NAMED = 3,
    NAME_WIDTH = 40,
};

static bool have_same_hints(const GArray *a, const GArray *b)
{
    for (guint i = 0; a->len == b->len && i < a->len; i++)
        if (g_strcmp0(g_array_index(a, HlHint, i).text, g_array_index(b, HlHint, i).text))
            return false;
    return a->len == b->len;
}

/* A template's loop is another loop to the user for each lambda that it is given. */
static bool run_other_lambdas(const HlLoop *a, const HlLoop *b)
{
    bool both_have_one = false;
    HL_EACH_IN (const HlInlinedLine, one, a->time.inlined)
        HL_EACH_IN (const HlInlinedLine, other, b->time.inlined) {
            if (!hl_name_is_call_operator(one->function) ||
                !hl_name_is_call_operator(other->function))
                continue;
            if (!hl_site_compare(&one->site, &other->site))
                return false;
            both_have_one = true;
        }
    return both_have_one;
}

/* To the user, all the loops behind one call of a library are one. */
static bool is_same_loop(const HlLoop *a, const HlLoop *b)
{
    if (hl_site_compare(&a->user_call.site, &b->user_call.site))
        return false;
    if (hl_loop_is_behind_call(a) || hl_loop_is_behind_call(b))
        return hl_loop_is_behind_call(a) && hl_loop_is_behind_call(b);
    return !hl_site_compare(&a->site, &b->site) &&
           (a->site.file != &hl_unknown_file || a->function == b->function);
}

/* Whether it is a library's scalar loop that no flag or edit of the user's would change. */
static bool is_beyond_reach(const HlLoop *loop)
{
    HL_EACH_IN (const HlHint, hint, loop->diagnosis.hints)
        if (hint->safety != HL_SAFETY_REWRITE)
            return false;
    return hl_loop_is_behind_call(loop) && hl_loop_is_scalar(loop) && loop->time.own.samples;
}

static bool fare_the_same(const HlLoop *a, const HlLoop *b)
{
    const HlDiagnosis *x = &a->diagnosis, *y = &b->diagnosis;
    if ((is_beyond_reach(a) && is_beyond_reach(b)) ||
        (hl_loop_is_behind_call(a) && x->hints->len && have_same_hints(x->hints, y->hints)))
        return true;
    return !hl_site_compare(&a->site, &b->site) && x->cause == y->cause &&
           a->compiled.ran == b->compiled.ran &&
           a->compiled.vector_bits == b->compiled.vector_bits &&
           x->why_site.line == y->why_site.line &&
           x->why_inlined.site.line == y->why_inlined.site.line &&
           have_same_hints(x->hints, y->hints) && !run_other_lambdas(a, b);
}

static void add_copy(HlEntry *entry, const HlLoop *loop)
{
    hl_loop_time_add(&entry->sum.time, &loop->time);
    if (entry->sum.inlined_into != loop->inlined_into)
        entry->sum.inlined_into = NULL;
    /* The copy that was tried has the proofs. */
    if (!entry->sum.trials.tried->len && loop->trials.tried->len)
        entry->sum.trials = loop->trials;
    g_ptr_array_add(entry->copies, (void *)loop);
}

static HlEntry *entry_new(const HlLoop *loop, bool is_kept)
{
    HlEntry entry = {*loop, g_ptr_array_new(), is_kept, false};
    entry.sum.time = hl_loop_time_new();
    return g_memdup2(&entry, sizeof entry);
}

static void entry_free(void *data)
{
    HlEntry *entry = data;
    hl_loop_set_time(&entry->sum, (HlLoopTime){0});
    g_ptr_array_unref(entry->copies);
    g_free(entry);
}

static guint hash_loop(const void *key)
{
    const HlLoop *loop = key;
    const HlSite *site = hl_loop_user_call(loop) ? &loop->user_call.site : &loop->site;
    return site->line + (site->file ? g_str_hash(site->file->name) : 0);
}

static gboolean same_loop(const void *a, const void *b)
{
    return is_same_loop(a, b);
}

static int hottest_first(const void *left, const void *right)
{
    const HlEntry *a = left, *b = right;
    const uint64_t x = hl_loop_cost(&a->sum).weight, y = hl_loop_cost(&b->sum).weight;
    /* A saved report rounds each part of the sum, which must not break a tie. */
    return MAX(x, y) - MIN(x, y) <= MAX(x, y) / 100000000 ? 0 : HL_COMPARE(y, x);
}

GPtrArray *hl_entries_new(const HlAnalysis *analysis, const HlView *view)
{
    GPtrArray *entries = g_ptr_array_new_with_free_func(entry_free);
    g_autoptr(GHashTable) by_loop =
        g_hash_table_new_full(hash_loop, same_loop, NULL, (GDestroyNotify)g_ptr_array_unref);
    HL_EACH (HlLoop, loop, analysis->loops) {
        if (analysis->profile && !loop->time.total.samples)
            continue;
        GPtrArray *known = g_hash_table_lookup(by_loop, loop);
        if (!known)
            g_hash_table_insert(by_loop, loop, known = g_ptr_array_new());
        const bool is_kept = hl_patch_touches_loop(view->changed, loop);
        HlEntry *entry = NULL;
        HL_EACH (HlEntry, each, known)
            if (!entry && each->is_kept == is_kept && fare_the_same(&each->sum, loop))
                entry = each;
        if (!entry) {
            g_ptr_array_add(entries, entry = entry_new(loop, is_kept));
            g_ptr_array_add(known, entry);
            if (known->len > 1 && loop->time.own.samples)
                entry->is_split = ((HlEntry *)known->pdata[0])->is_split = true;
        }
        add_copy(entry, loop);
    }
    hl_sort(entries, hottest_first);
    return entries;
}

static const HlCall *call_at(const HlLoop *loop, guint depth)
{
    return depth < loop->calls->len ? &g_array_index(loop->calls, HlCall, depth) : NULL;
}

/* How many of the inlined calls, from the innermost, all copies have in common. */
static guint shared_depth(const GPtrArray *copies)
{
    for (guint depth = 0; copies->len > 1; depth++) {
        const HlCall *first = call_at(copies->pdata[0], depth);
        HL_EACH (const HlLoop, copy, copies) {
            const HlCall *call = call_at(copy, depth);
            if (!first || !call || hl_site_compare(&first->site, &call->site))
                return depth;
        }
    }
    return 0;
}

static const char *copy_words(const HlLoop *copy, guint depth)
{
    const HlCall *call = call_at(copy, depth);
    if (call && call->site.file)
        return hl_intern_printf("from %s:%u", call->site.file->name, call->site.line);
    return hl_intern_printf(
        "in %s", hl_text_short_name(copy->inlined_into ?: copy->function ?: "?", NAME_WIDTH));
}

const char *hl_entry_copies(const HlAnalysis *analysis, const HlEntry *entry)
{
    const GPtrArray *copies = entry->copies;
    if (entry->sum.compiled.is_unrolled_copy)
        return "some of those that unrolling the loop around it made; the others differ";
    if (!analysis->profile)
        return NULL;
    if (hl_loop_is_behind_call(&entry->sum))
        return copies->len > 1
                   ? hl_intern_printf("%u of the library's loops summed; that one has %.1f%%",
                                      copies->len,
                                      100 * hl_share(analysis, hl_loop_cost(copies->pdata[0])))
                   : NULL;
    if (copies->len == 1)
        return entry->is_split
                   ? hl_intern_printf("the one %s; the others differ", copy_words(&entry->sum, 0))
                   : NULL;
    const guint depth = shared_depth(copies);
    g_autoptr(GString) words = g_string_new(NULL);
    for (guint i = 0; i < MIN(copies->len, MOST_NAMED); i++) {
        const HlLoop *copy = copies->pdata[i];
        hl_list_append(words,
                       hl_intern_printf("%.1f%% %s", 100 * hl_share(analysis, hl_loop_cost(copy)),
                                        copy_words(copy, depth)));
    }
    if (copies->len > MOST_NAMED)
        g_string_append(words, ", ...");
    return hl_intern_printf("%u summed: %s%s", copies->len, words->str,
                            entry->is_split ? "; the others differ" : "");
}
