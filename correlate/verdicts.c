#include "correlate/verdicts.h"

#include "correlate/names.h"
#include "correlate/nest.h"

/* All that was said about one source loop, over all its copies. */
typedef struct {
    HlSite site;
    const HlSourceLoop *source;
    GPtrArray *notes;
    GPtrArray *loops;
} Dossier;

static int compare_sites(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    return hl_site_compare(a, b);
}

static void free_dossier(void *data)
{
    Dossier *dossier = data;
    g_ptr_array_unref(dossier->notes);
    g_ptr_array_unref(dossier->loops);
    g_free(dossier);
}

static bool is_about_loop(const HlNote *note)
{
    const HlRemark *remark = note->remark;
    return note->site.file && (remark->role != HL_ROLE_NOTE || note->verdict.file ||
                               (remark->suggests & HL_CAUSES(LIBRARY_CALL)));
}

static void file_note(GTree *dossiers, HlSites *sites, const HlNote *note)
{
    HlSite site = note->verdict.file ? note->verdict : note->site;
    const HlSourceLoop *source = hl_sites_loop(sites, site);
    if (source)
        site = (HlSite){site.file, source->line, source->column};
    Dossier *dossier = g_tree_lookup(dossiers, &site);
    if (!dossier) {
        dossier = g_new(Dossier, 1);
        *dossier = (Dossier){site, source, g_ptr_array_new(), g_ptr_array_new()};
        g_tree_insert(dossiers, &dossier->site, dossier);
    }
    g_ptr_array_add(dossier->notes, (void *)note);
}

/* Text names no function, so it may be about any copy. */
static bool may_concern(const HlRemark *remark, const HlLoop *loop)
{
    const char *holder = loop->inlined_into ?: loop->function;
    return !remark->function || remark->function == holder;
}

static bool agrees(const HlRemark *remark, HlSays says)
{
    if (remark->role == HL_ROLE_NOTE || says == HL_SAYS_UNKNOWN)
        return true;
    return (remark->role == HL_ROLE_VECTORIZED) == (says == HL_SAYS_VECTORIZED);
}

static void take_notes(HlLoop *loop, const Dossier *dossier, const char *function)
{
    HL_EACH (HlNote, note, dossier->notes)
        if ((loop->scope ? may_concern(note->remark, loop) : note->remark->function == function) &&
            agrees(note->remark, loop->says))
            g_ptr_array_add(loop->notes, note);
}

static HlSays said_by(const HlRemark *remark)
{
    return remark->role == HL_ROLE_NOTE         ? HL_SAYS_UNKNOWN
           : remark->role == HL_ROLE_VECTORIZED ? HL_SAYS_VECTORIZED
                                                : HL_SAYS_NOT_VECTORIZED;
}

static void judge(HlLoop *loop, const Dossier *dossier)
{
    bool said[3] = {false};
    HL_EACH (const HlNote, note, dossier->notes)
        if (may_concern(note->remark, loop))
            said[said_by(note->remark)] = true;
    if (said[HL_SAYS_VECTORIZED] != said[HL_SAYS_NOT_VECTORIZED])
        loop->says = said[HL_SAYS_VECTORIZED] ? HL_SAYS_VECTORIZED : HL_SAYS_NOT_VECTORIZED;
    take_notes(loop, dossier, NULL);
}

static void add_unsampled(HlAnalysis *analysis, const Dossier *dossier, const HlRemark *verdict)
{
    HlLoop *loop = hl_loop_add(analysis, dossier->site, NULL, NULL);
    HlSource *source = hl_sites_source(analysis->sites, dossier->site.file);
    const HlSourceFunction *around = source ? hl_source_function_at(source, loop->site.line) : NULL;
    loop->source = dossier->source;
    loop->end_line = dossier->source ? dossier->source->end_line : 0;
    loop->function = verdict->function ?: around ? hl_intern(around->name) : NULL;
    if (around && verdict->function && !hl_name_matches(verdict->function, around->name)) {
        loop->function = hl_intern(around->name);
        loop->inlined_into = verdict->function;
    }
    loop->says = said_by(verdict);
    take_notes(loop, dossier, verdict->function);
    g_ptr_array_add(dossier->loops, loop);
    hl_sites_require(analysis->sites, dossier->site.file);
}

static gboolean settle(void *site G_GNUC_UNUSED, void *value, void *analysis)
{
    const Dossier *dossier = value;
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    HL_EACH (HlLoop, loop, dossier->loops) {
        judge(loop, dossier);
        HL_EACH (HlNote, note, loop->notes)
            g_hash_table_add(taken, note);
    }
    HL_EACH (const HlNote, note, dossier->notes) {
        if (note->remark->role == HL_ROLE_NOTE || g_hash_table_contains(taken, note))
            continue;
        add_unsampled(analysis, dossier, note->remark);
        const HlLoop *added = dossier->loops->pdata[dossier->loops->len - 1];
        HL_EACH (HlNote, its, added->notes)
            g_hash_table_add(taken, its);
    }
    return false;
}

void hl_verdicts_assign(HlAnalysis *analysis)
{
    g_autoptr(GTree) dossiers = g_tree_new_full(compare_sites, NULL, NULL, free_dossier);
    HL_EACH (const HlNote, note, analysis->notes)
        if (is_about_loop(note))
            file_note(dossiers, analysis->sites, note);
    HL_EACH (HlLoop, loop, analysis->loops) {
        const Dossier *dossier = g_tree_lookup(dossiers, &loop->site);
        if (dossier)
            g_ptr_array_add(dossier->loops, loop);
    }
    g_tree_foreach(dossiers, settle, analysis);
}
