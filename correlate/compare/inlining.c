#include "correlate/compare/inlining.h"

#include <string.h>

#include "correlate/compare/identity.h"
#include "correlate/names.h"

/* Inlining follows the size of a whole unit, so cold calls come and go with any edit. */
#define HOT_SHARE 0.01

/* The calls from one function to another: an HlNote for each line that has some. */
typedef struct {
    const char *key, *caller, *callee;
    GPtrArray *inlined, *kept;
} Calls;

static void free_calls(void *data)
{
    Calls *calls = data;
    g_ptr_array_unref(calls->inlined);
    g_ptr_array_unref(calls->kept);
    g_free(calls);
}

/* Notes come by site, so one about the same line is the last. */
static bool ends_at(const GPtrArray *notes, HlSite site)
{
    const HlNote *last = notes->len ? notes->pdata[notes->len - 1] : NULL;
    return last && last->site.file == site.file && last->site.line == site.line;
}

/* A call may be refused by an early pass and inlined by a later one. */
static void add_call(Calls *calls, HlNote *note)
{
    if (ends_at(calls->inlined, note->site))
        return;
    const bool inlined = note->remark->kind == HL_KIND_PASSED;
    if (ends_at(calls->kept, note->site) &&
        (inlined || !strstr(note->remark->message, "early inline")))
        g_ptr_array_remove_index(calls->kept, calls->kept->len - 1);
    if (!ends_at(calls->kept, note->site))
        g_ptr_array_add(inlined ? calls->inlined : calls->kept, note);
}

static GHashTable *calls_of(const HlAnalysis *analysis, GPtrArray *in_order)
{
    GHashTable *table = g_hash_table_new_full(NULL, NULL, NULL, free_calls);
    HL_EACH (HlNote, note, analysis->notes) {
        const HlRemark *remark = note->remark;
        if (remark->topic != HL_TOPIC_INLINE || remark->kind == HL_KIND_ANALYSIS ||
            !remark->callee || !note->site.file)
            continue;
        const char *key = hl_intern_printf("%s\n%s", hl_name_plain(remark->function ?: ""),
                                           hl_name_plain(remark->callee));
        Calls *calls = g_hash_table_lookup(table, key);
        if (!calls) {
            calls = g_new(Calls, 1);
            *calls = (Calls){key, remark->function, remark->callee, g_ptr_array_new(),
                             g_ptr_array_new()};
            g_hash_table_insert(table, (void *)key, calls);
            if (in_order)
                g_ptr_array_add(in_order, calls);
        }
        add_call(calls, note);
    }
    return table;
}

static double share_of(const HlHeat *heat, const Calls *old, const Calls *new)
{
    double share = heat->is_old ? 0 : hl_heat_of_function(heat, new->callee);
    const GPtrArray *notes = heat->is_old ? old->inlined : new->kept;
    HL_EACH (const HlNote, note, notes)
        share += hl_heat_of_line(heat, note->site);
    return MIN(share, 1);
}

static const HlLoop *loop_around(const HlAnalysis *analysis, HlSite site)
{
    const HlLoop *best = NULL;
    HL_EACH (const HlLoop, loop, analysis->loops)
        if (loop->site.file == site.file && loop->site.line <= site.line &&
            site.line <= loop->end_line && (!best || loop->site.line > best->site.line))
            best = loop;
    return best;
}

static void compare(HlChanges *changes, const HlHeat *heat, const Calls *old, const Calls *new)
{
    if (!old || new->inlined->len >= old->inlined->len || new->kept->len <= old->kept->len)
        return;
    const HlNote *call = new->kept->pdata[0];
    const HlLoop *loop = NULL;
    HL_EACH (const HlNote, note, new->kept)
        if (!loop && (loop = loop_around(changes->after, note->site)))
            call = note;
    const double share = heat->profile ? share_of(heat, old, new) : -1;
    if (heat->profile ? share < HOT_SHARE
                      : !loop && !hl_sites_loop(changes->after->sites, call->site))
        return;
    const bool accepted = loop && hl_loop_mark(changes->after, loop) == HL_MARK_IGNORE;
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, new->key, -1);
    const HlChange change = {.kind = HL_CHANGE_NOT_INLINED,
                             .site = call->site,
                             .end_line = call->site.line,
                             .function = new->caller,
                             .callee = new->callee,
                             .headline = hl_intern_printf("%s is no longer inlined", new->callee),
                             .reason = call->remark->message,
                             .identity = hl_intern_len(sum, 16),
                             .share = share,
                             .regression = heat->profile && !accepted,
                             .accepted = accepted};
    g_ptr_array_add(changes->list, g_memdup2(&change, sizeof change));
}

void hl_inlining_compare(HlChanges *changes, const HlHeat *heat)
{
    g_autoptr(GPtrArray) in_order = g_ptr_array_new();
    g_autoptr(GHashTable) old = calls_of(changes->before, NULL);
    G_GNUC_UNUSED g_autoptr(GHashTable) new = calls_of(changes->after, in_order);
    HL_EACH (const Calls, calls, in_order)
        compare(changes, heat, g_hash_table_lookup(old, calls->key), calls);
}
