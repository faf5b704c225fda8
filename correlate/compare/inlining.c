#include "correlate/compare/steps.h"

#include "ccff/base/collections.h"
#include "ccff/base/demangle.h"
#include "correlate/compare/identity.h"
#include "correlate/compare/inlined.h"
#include "correlate/machine/code.h"
#include "correlate/model/names.h"
#include "correlate/source/source_cache.h"

/* Inlining follows the size of a whole unit, so cold calls come and go with any edit. */
#define HOT_SHARE 0.01

/* The calls from one function to another. */
typedef struct {
    const char *key;
    GHashTable *inlined; /* "FILE:LINE" to its HlSite */
    GPtrArray *kept;     /* an HlNote for each other line that has some */
} Calls;

static void free_calls(void *data)
{
    Calls *calls = data;
    g_hash_table_unref(calls->inlined);
    g_ptr_array_unref(calls->kept);
    g_free(calls);
}

static Calls *calls_between(GHashTable *table, const char *caller, const char *callee)
{
    const char *key = hl_intern_printf("%s\n%s", hl_name_last(caller ?: ""), hl_name_last(callee));
    Calls *calls = g_hash_table_lookup(table, key);
    if (calls)
        return calls;
    const Calls none = {key, g_hash_table_new_full(NULL, NULL, NULL, g_free), g_ptr_array_new()};
    return hl_table_add(table, key, g_memdup2(&none, sizeof none));
}

static const char *line_key(HlSite site)
{
    return hl_intern_printf("%s:%u", site.file->name, site.line);
}

static void add_inlined(Calls *calls, HlSite site)
{
    g_hash_table_insert(calls->inlined, (void *)line_key(site), g_memdup2(&site, sizeof site));
}

/* A call may be refused by an early pass and inlined by a later one, which has the last word. */
static void add_kept(Calls *calls, HlNote *note)
{
    if (g_hash_table_contains(calls->inlined, line_key(note->site)))
        return;
    const HlNote *last = calls->kept->len ? calls->kept->pdata[calls->kept->len - 1] : NULL;
    if (!last || line_key(last->site) != line_key(note->site))
        g_ptr_array_add(calls->kept, note);
    else if (strstr(last->remark->message, "early inline"))
        calls->kept->pdata[calls->kept->len - 1] = note;
}

static bool is_about_call(const HlNote *note, HlKind kind)
{
    const HlRemark *remark = note->remark;
    return remark->topic == HL_TOPIC_INLINE && remark->kind == kind && remark->callee &&
           note->site.file;
}

static bool has_feedback(const HlAnalysis *analysis, const HlUnit *unit)
{
    const HlFile *file = hl_site(analysis->sources, &unit->source).file;
    const guint at = file ? hl_notes_from(analysis->feedback.notes, file, 0) : 0;
    return !file || g_hash_table_contains(analysis->feedback.builds, file) ||
           (at < analysis->feedback.notes->len &&
            ((HlNote *)analysis->feedback.notes->pdata[at])->site.file == file);
}

/* A note that stands in for the compiler's. */
typedef struct {
    HlNote note;
    HlRemark remark;
} CodeCall;

static void add_code_calls(GPtrArray *calls, HlSourceCache *sources, const HlCode *code)
{
    for (uint32_t i = 0; i < code->instructions->len; i++) {
        const HlInstruction *instruction = hl_code_instruction(code, i);
        const HlLocation at = instruction->callee
                                  ? hl_binary_locate(code->binary, instruction->address)
                                  : (HlLocation){0};
        if (!at.scope || !at.place.file)
            continue;
        CodeCall *call = g_new(CodeCall, 1);
        *call = (CodeCall){{.remark = &call->remark, .site = hl_site(sources, &at.place)},
                           {.function = at.scope->name,
                            .callee = hl_demangle(instruction->callee),
                            .message = "the machine code calls it"}};
        g_ptr_array_add(calls, call);
    }
}

static int by_site(const void *a, const void *b)
{
    return hl_site_compare(&((const HlNote *)a)->site, &((const HlNote *)b)->site);
}

/* Each CodeCall of the units that have no feedback, by site. */
static GPtrArray *code_calls(const HlAnalysis *analysis)
{
    GPtrArray *calls = g_ptr_array_new_with_free_func(g_free);
    HL_EACH (const HlCode, code, analysis->map.codes)
        if (code->function->unit && !has_feedback(analysis, code->function->unit))
            add_code_calls(calls, analysis->sources, code);
    hl_sort(calls, by_site);
    return calls;
}

static GHashTable *calls_of(const HlAnalysis *analysis, const GPtrArray *in_code)
{
    GHashTable *table = g_hash_table_new_full(NULL, NULL, NULL, free_calls);
    g_autoptr(GPtrArray) inlined = hl_inlined_calls(analysis);
    HL_EACH (const HlInlined, call, inlined)
        add_inlined(calls_between(table, call->caller, call->callee), call->site);
    HL_EACH (const HlNote, note, analysis->feedback.notes)
        if (is_about_call(note, HL_KIND_PASSED))
            add_inlined(calls_between(table, note->remark->function, note->remark->callee),
                        note->site);
    HL_EACH (HlNote, note, analysis->feedback.notes)
        if (is_about_call(note, HL_KIND_MISSED))
            add_kept(calls_between(table, note->remark->function, note->remark->callee), note);
    HL_EACH (CodeCall, call, in_code)
        add_kept(calls_between(table, call->remark.function, call->remark.callee), &call->note);
    return table;
}

/* The time that was inlined at the old calls, or that of the new ones and their callee. */
static double share_of(const HlShares *shares, const Calls *old, const Calls *new,
                       const char *callee)
{
    g_autoptr(GPtrArray) sites = hl_table_values(old->inlined, NULL);
    double was = 0, is = hl_shares_of_function(shares, callee);
    HL_EACH (const HlSite, site, sites)
        was += hl_shares_of_line(shares, *site);
    HL_EACH (const HlNote, note, new->kept)
        is += hl_shares_of_line(shares, note->site);
    return MIN(shares->is_old ? was : is, 1);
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

static void compare(HlChanges *changes, const HlShares *shares, GHashTable *timed_by,
                    const Calls *old, const Calls *new)
{
    if (!old || new->kept->len <= old->kept->len ||
        g_hash_table_size(new->inlined) >= g_hash_table_size(old->inlined))
        return;
    const HlNote *call = new->kept->pdata[0];
    const HlLoop *loop = NULL;
    HL_EACH (const HlNote, note, new->kept)
        if (!loop && (loop = loop_around(changes->after, note->site)))
            call = note;
    const char *callee = call->remark->callee;
    const HlFingerprint *around = loop ? g_hash_table_lookup(timed_by, loop) : NULL;
    double share = shares->profile ? share_of(shares, old, new, callee) : -1;
    /* A few inlined instructions get few samples however often they run; their loop tells that. */
    if (shares->is_old && share > 0 && around)
        share = MAX(share, around->share);
    if (shares->profile ? share < HOT_SHARE
                        : !loop && !hl_source_cache_loop(changes->after->sources, call->site))
        return;
    const bool accepted = loop && hl_loop_mark(changes->after, loop) == HL_MARK_IGNORE;
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, new->key, -1);
    const HlChange change = {.kind = HL_CHANGE_NOT_INLINED,
                             .site = call->site,
                             .end_line = call->site.line,
                             .function = call->remark->function,
                             .callee = callee,
                             .headline =
                                 hl_intern_printf("%s is no longer inlined", hl_name_plain(callee)),
                             .reason = call->remark->message,
                             .identity = hl_intern_len(sum, 16),
                             .share = share,
                             .most_share = shares->is_new ? share : 1,
                             .regression = shares->profile && !accepted,
                             .accepted = accepted};
    g_ptr_array_add(changes->list, g_memdup2(&change, sizeof change));
}

void hl_inlining_compare(HlChanges *changes, const HlShares *shares, GHashTable *timed_by)
{
    g_autoptr(GPtrArray) old_code = code_calls(changes->before),
                         new_code = code_calls(changes->after);
    g_autoptr(GHashTable) old = calls_of(changes->before, old_code);
    g_autoptr(GHashTable) new = calls_of(changes->after, new_code);
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(new), (GCompareFunc)g_strcmp0);
    for (const GList *key = keys; key; key = key->next)
        compare(changes, shares, timed_by, g_hash_table_lookup(old, key->data),
                g_hash_table_lookup(new, key->data));
}
