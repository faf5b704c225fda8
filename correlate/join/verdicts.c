#include "correlate/join/verdicts.h"

#include "ccff/base/demangle.h"
#include "correlate/join/loop_code.h"
#include "correlate/model/names.h"
#include "correlate/join/nest.h"

/* All that was said about one source loop, over all its copies. */
typedef struct {
    HlSite site;
    const HlSourceLoop *source;
    GPtrArray *notes;
    GPtrArray *loops;
    GHashTable *taken; /* the notes that some loop has */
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
    g_hash_table_unref(dossier->taken);
    g_free(dossier);
}

static bool is_about_loop(const HlNote *note)
{
    const HlRemark *remark = note->remark;
    return (note->site.file || remark->compiler == HL_COMPILER_NVHPC) && note->site.line &&
           (remark->role != HL_ROLE_NOTE || note->verdict.file || note->verdict.line ||
            (remark->suggests & HL_CAUSES(LIBRARY_CALL)));
}

static void file_note(GTree *dossiers, HlSites *sites, const HlNote *note)
{
    HlSite site = note->verdict.file || note->verdict.line ? note->verdict : note->site;
    site.file = site.file ?: &hl_unknown_file;
    const HlSourceLoop *source = hl_sites_loop(sites, site);
    site = source ? (HlSite){site.file, source->line, source->column}
                  : (HlSite){site.file, site.line, 0};
    Dossier *dossier = g_tree_lookup(dossiers, &site);
    if (!dossier) {
        dossier = g_new(Dossier, 1);
        *dossier = (Dossier){site, source, g_ptr_array_new(), g_ptr_array_new(),
                             g_hash_table_new(NULL, NULL)};
        g_tree_insert(dossiers, &dossier->site, dossier);
    }
    g_ptr_array_add(dossier->notes, (void *)note);
}

static bool names_scope(const HlRemark *remark, const HlScope *scope)
{
    /* These spell templates and Fortran's names in their own way. */
    if (remark->compiler == HL_COMPILER_NVHPC || remark->compiler == HL_COMPILER_CRAY)
        return hl_names_agree(remark->function, scope->name);
    return remark->function == scope->name ||
           (scope->symbol && remark->function == hl_demangle(scope->symbol)) ||
           (!scope->symbol && hl_name_matches(remark->function, scope->name));
}

/* The function that a copy was in when it was judged: the one that holds it now or, with
 * link-time inlining, one further in. NULL if no remark names any of them. */
static const char *judged_in(const HlLoop *loop, const Dossier *dossier)
{
    const char *name = NULL;
    for (const HlScope *scope = loop->scope; scope; scope = scope->caller)
        HL_EACH (const HlNote, note, dossier->notes)
            if (note->remark->function && names_scope(note->remark, scope)) {
                name = note->remark->function;
                break;
            }
    return name;
}

static HlSays said_by(const HlRemark *remark)
{
    if (remark->role == HL_ROLE_NOTE)
        return HL_SAYS_UNKNOWN;
    const bool success = remark->role == HL_ROLE_VECTORIZED || (remark->suggests & HL_CAUSES(NONE));
    return success ? HL_SAYS_VECTORIZED : HL_SAYS_NOT_VECTORIZED;
}

/* Text names no function, so it may be about any copy. */
static bool may_concern(const HlRemark *remark, const char *function)
{
    return !remark->function || remark->function == function;
}

static void take_notes(HlLoop *loop, const Dossier *dossier, const char *function)
{
    HL_EACH (HlNote, note, dossier->notes) {
        const HlSays says = said_by(note->remark);
        if (!may_concern(note->remark, function) || (says && loop->says && says != loop->says))
            continue;
        g_ptr_array_add(loop->notes, note);
        g_hash_table_add(dossier->taken, note);
    }
}

static bool has_vector_code(const HlLoop *loop)
{
    return loop->machine && loop->machine->form.kind != HL_FORM_NONE;
}

static bool another_has_vector_code(const Dossier *dossier)
{
    HL_EACH (const HlLoop, other, dossier->loops)
        if (has_vector_code(other))
            return true;
    return false;
}

/* Where copies got different verdicts, the machine code tells which one is this copy's. */
static void judge(HlLoop *loop, const Dossier *dossier)
{
    const char *function = judged_in(loop, dossier);
    bool said[3] = {false};
    HL_EACH (const HlNote, note, dossier->notes)
        said[said_by(note->remark)] |= may_concern(note->remark, function);
    const bool yes = said[HL_SAYS_VECTORIZED], no = said[HL_SAYS_NOT_VECTORIZED];
    if (yes && !no && loop->machine && !has_vector_code(loop) && another_has_vector_code(dossier))
        return;
    if (yes != no)
        loop->says = yes ? HL_SAYS_VECTORIZED : HL_SAYS_NOT_VECTORIZED;
    else if (yes && loop->machine)
        loop->says = has_vector_code(loop) ? HL_SAYS_VECTORIZED : HL_SAYS_NOT_VECTORIZED;
    take_notes(loop, dossier, function);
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
    } else if (!around && verdict->written_in && verdict->written_in != verdict->function) {
        loop->function = verdict->written_in;
        loop->inlined_into = verdict->function;
    }
    loop->says = said_by(verdict);
    take_notes(loop, dossier, verdict->function);
}

/* A verdict that no loop took is about a copy without samples only if it names another function.
 * Without a profile all code was read, so it is about code that is gone. */
static bool is_covered(const HlAnalysis *analysis, const Dossier *dossier, const HlRemark *remark)
{
    return (!analysis->profile || !remark->function) && dossier->loops->len &&
           ((const HlLoop *)dossier->loops->pdata[0])->machine;
}

static gboolean settle(void *site G_GNUC_UNUSED, void *value, void *analysis)
{
    const Dossier *dossier = value;
    HL_EACH (HlLoop, loop, dossier->loops)
        if (!loop->says)
            judge(loop, dossier);
    /* Those that name a function first, so that the same verdict in text adds no second row. */
    for (int named = 1; named >= 0; named--)
        HL_EACH (const HlNote, note, dossier->notes) {
            const HlRemark *remark = note->remark;
            const bool replaced = dossier->source && (remark->suggests & HL_CAUSES(LIBRARY_CALL));
            if ((remark->function != NULL) == named && (remark->role != HL_ROLE_NOTE || replaced) &&
                !g_hash_table_contains(dossier->taken, note) &&
                !is_covered(analysis, dossier, remark))
                add_unsampled(analysis, dossier, remark);
        }
    return false;
}

/* A verdict outside any source loop, as in an iterator's header, is found by the loop's exits. */
static Dossier *dossier_of(GTree *dossiers, const HlLoop *loop)
{
    Dossier *dossier = g_tree_lookup(dossiers, &loop->site);
    for (guint i = 0; !dossier && i < loop->anchors->len; i++) {
        const HlSite *anchor = &g_array_index(loop->anchors, HlSite, i);
        dossier = g_tree_lookup(dossiers, &(HlSite){anchor->file, anchor->line, 0});
    }
    return dossier;
}

void hl_verdicts_assign(HlAnalysis *analysis)
{
    g_autoptr(GTree) dossiers = g_tree_new_full(compare_sites, NULL, NULL, free_dossier);
    HL_EACH (const HlNote, note, analysis->notes)
        if (is_about_loop(note))
            file_note(dossiers, analysis->sites, note);
    HL_EACH (HlLoop, loop, analysis->loops) {
        const Dossier *dossier = dossier_of(dossiers, loop);
        if (dossier)
            g_ptr_array_add(dossier->loops, loop);
    }
    g_tree_foreach(dossiers, settle, analysis);
}
