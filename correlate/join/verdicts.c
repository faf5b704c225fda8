#include "correlate/join/join.h"

#include "ccff/base/demangle.h"
#include "correlate/join/loop_code.h"
#include "correlate/model/names.h"
#include "correlate/source/scan/source.h"

/* All that was said about one source loop, over all its copies. */
typedef struct {
    HlSite site;
    const HlSourceLoop *source;
    GPtrArray *notes;
    GPtrArray *loops;
    GPtrArray *verdicts; /* HlCompilerVerdict: those of `loops`, to be filled in */
    GHashTable *taken;   /* the notes that some loop has */
} LoopRemarks;

static int compare_sites(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    return hl_site_compare(a, b);
}

static void free_remarks(void *data)
{
    LoopRemarks *remarks = data;
    g_ptr_array_unref(remarks->notes);
    g_ptr_array_unref(remarks->loops);
    g_ptr_array_unref(remarks->verdicts);
    g_hash_table_unref(remarks->taken);
    g_free(remarks);
}

static bool is_about_loop(const HlNote *note)
{
    const HlRemark *remark = note->remark;
    return (note->site.file || remark->compiler == HL_COMPILER_NVHPC) && note->site.line &&
           (remark->role != HL_ROLE_NOTE || note->verdict.file || note->verdict.line ||
            (remark->suggests & HL_CAUSES(LIBRARY_CALL)));
}

static void file_note(GTree *by_site, HlSourceCache *sources, const HlNote *note)
{
    HlSite site = note->verdict.file || note->verdict.line ? note->verdict : note->site;
    site.file = site.file ?: &hl_unknown_file;
    const HlSourceLoop *source = hl_source_cache_loop(sources, site);
    site = source ? (HlSite){site.file, source->line, source->column}
                  : (HlSite){site.file, site.line, 0};
    LoopRemarks *remarks = g_tree_lookup(by_site, &site);
    if (!remarks) {
        remarks = g_new(LoopRemarks, 1);
        *remarks = (LoopRemarks){site,
                                 source,
                                 g_ptr_array_new(),
                                 g_ptr_array_new(),
                                 g_ptr_array_new(),
                                 g_hash_table_new(NULL, NULL)};
        g_tree_insert(by_site, &remarks->site, remarks);
    }
    g_ptr_array_add(remarks->notes, (void *)note);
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
static const char *judged_in(const HlLoop *loop, const LoopRemarks *remarks)
{
    const char *name = NULL;
    for (const HlScope *scope = loop->scope; scope; scope = scope->caller)
        HL_EACH (const HlNote, note, remarks->notes)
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

static void take_notes(HlCompilerVerdict *verdict, const LoopRemarks *remarks, const char *function)
{
    HL_EACH (HlNote, note, remarks->notes) {
        const HlSays says = said_by(note->remark);
        if (!may_concern(note->remark, function) ||
            (says && verdict->says && says != verdict->says))
            continue;
        g_ptr_array_add(verdict->notes, note);
        g_hash_table_add(remarks->taken, note);
    }
}

static bool has_vector_code(const HlLoop *loop)
{
    return loop->compiled.machine && loop->compiled.machine->form.kind != HL_FORM_NONE;
}

static bool another_has_vector_code(const LoopRemarks *remarks)
{
    HL_EACH (const HlLoop, other, remarks->loops)
        if (has_vector_code(other))
            return true;
    return false;
}

/* As for an elemental call, a loop that the source does not show has a line of the body. */
static bool only_inner_loop_succeeded(const HlLoop *loop, const LoopRemarks *remarks)
{
    bool failed = false;
    HL_EACH (const HlNote, note, remarks->notes) {
        if (note->site.line != loop->site.line)
            continue;
        if (said_by(note->remark) == HL_SAYS_VECTORIZED)
            return false;
        failed |= said_by(note->remark) == HL_SAYS_NOT_VECTORIZED;
    }
    return failed && loop->compiled.machine->has_inner;
}

/* Where copies got different verdicts, the machine code tells which one is this copy's. */
static void judge(const HlLoop *loop, HlCompilerVerdict *verdict, const LoopRemarks *remarks)
{
    const char *function = judged_in(loop, remarks);
    bool said[3] = {false};
    HL_EACH (const HlNote, note, remarks->notes)
        said[said_by(note->remark)] |= may_concern(note->remark, function);
    const bool yes = said[HL_SAYS_VECTORIZED], no = said[HL_SAYS_NOT_VECTORIZED];
    if (yes && !no && loop->compiled.machine && !has_vector_code(loop) &&
        another_has_vector_code(remarks))
        return;
    if (yes != no)
        verdict->says = yes ? HL_SAYS_VECTORIZED : HL_SAYS_NOT_VECTORIZED;
    else if (yes && loop->compiled.machine)
        verdict->says = has_vector_code(loop) && !only_inner_loop_succeeded(loop, remarks)
                            ? HL_SAYS_VECTORIZED
                            : HL_SAYS_NOT_VECTORIZED;
    take_notes(verdict, remarks, function);
}

static HlLoop *unsampled_loop(const HlAnalysis *analysis, const LoopRemarks *remarks,
                              const HlRemark *verdict)
{
    HlLoop *loop = hl_loop_new(remarks->site);
    HlSource *source = hl_source_cache_source(analysis->sources, remarks->site.file);
    const HlSourceFunction *around = source ? hl_source_function_at(source, loop->site.line) : NULL;
    loop->source = remarks->source;
    loop->end_line = remarks->source ? remarks->source->end_line : 0;
    loop->function = verdict->function ?: around ? hl_intern(around->name) : NULL;
    if (around && verdict->function && !hl_name_matches(verdict->function, around->name)) {
        loop->function = hl_intern(around->name);
        loop->inlined_into = verdict->function;
    } else if (!around && verdict->written_in && verdict->written_in != verdict->function) {
        loop->function = verdict->written_in;
        loop->inlined_into = verdict->function;
    }
    loop->verdict.says = said_by(verdict);
    take_notes(&loop->verdict, remarks, verdict->function);
    return loop;
}

/* A verdict that no loop took is about a copy without samples only if it names another function.
 * Without a profile all code was read, so it is about code that is gone. */
static bool is_covered(const HlAnalysis *analysis, const LoopRemarks *remarks,
                       const HlRemark *remark)
{
    return (!analysis->profile || !remark->function) && remarks->loops->len &&
           ((const HlLoop *)remarks->loops->pdata[0])->compiled.machine;
}

static void settle(const HlAnalysis *analysis, const LoopRemarks *remarks, GPtrArray *unsampled)
{
    HL_EACH (const HlLoop, loop, remarks->loops)
        judge(loop, remarks->verdicts->pdata[loop_at], remarks);
    /* Those that name a function first, so that the same verdict in text adds no second row. */
    for (int named = 1; named >= 0; named--)
        HL_EACH (const HlNote, note, remarks->notes) {
            const HlRemark *remark = note->remark;
            const bool replaced = remarks->source && (remark->suggests & HL_CAUSES(LIBRARY_CALL));
            if ((remark->function != NULL) == named && (remark->role != HL_ROLE_NOTE || replaced) &&
                !g_hash_table_contains(remarks->taken, note) &&
                !is_covered(analysis, remarks, remark))
                g_ptr_array_add(unsampled, unsampled_loop(analysis, remarks, remark));
        }
}

/* A verdict outside any source loop, as in an iterator's header, is found by the loop's exits. */
static LoopRemarks *remarks_of(GTree *by_site, const HlLoop *loop)
{
    LoopRemarks *remarks = g_tree_lookup(by_site, &loop->site);
    for (guint i = 0; !remarks && loop->compiled.machine && i < loop->compiled.machine->exits->len;
         i++) {
        const HlSite *exit = &g_array_index(loop->compiled.machine->exits, HlSite, i);
        remarks = g_tree_lookup(by_site, &(HlSite){exit->file, exit->line, 0});
    }
    return remarks;
}

GPtrArray *hl_verdicts_find(const HlAnalysis *analysis, HlCompilerVerdict *verdicts)
{
    g_autoptr(GTree) by_site = g_tree_new_full(compare_sites, NULL, NULL, free_remarks);
    HL_EACH (const HlNote, note, analysis->feedback.notes)
        if (is_about_loop(note))
            file_note(by_site, analysis->sources, note);
    HL_EACH (HlLoop, loop, analysis->loops) {
        const LoopRemarks *remarks = remarks_of(by_site, loop);
        verdicts[loop_at] = hl_compiler_verdict_new();
        if (!remarks)
            continue;
        g_ptr_array_add(remarks->loops, loop);
        g_ptr_array_add(remarks->verdicts, &verdicts[loop_at]);
    }
    GPtrArray *unsampled = g_ptr_array_new();
    for (GTreeNode *node = g_tree_node_first(by_site); node; node = g_tree_node_next(node))
        settle(analysis, g_tree_node_value(node), unsampled);
    return unsampled;
}

uint32_t hl_verdict_vector_bits(const HlCompilerVerdict *verdict)
{
    uint32_t bits = 0;
    HL_EACH (const HlNote, note, verdict->notes)
        bits = MAX(bits, note->remark->vector_bits);
    return verdict->says == HL_SAYS_VECTORIZED ? bits : 0;
}
