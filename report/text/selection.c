#include "report/text/parts.h"

#include "ccff/base/files.h"
#include "ccff/path/path.h"
#include "correlate/input/run_facts.h"
#include "correlate/model/names.h"
#include "correlate/source/source_cache.h"

enum {
    DEFAULT_TOP = 3
};

static void add(GPtrArray *excerpts, const HlAnalysis *analysis, HlExcerpt excerpt)
{
    HL_EACH (const HlExcerpt, known, excerpts)
        if (known->file == excerpt.file && known->first <= excerpt.first &&
            known->last >= excerpt.last)
            return;
    HL_EACH (const HlLine, line, analysis->hotspots.lines)
        if (line->site.file == excerpt.file && line->site.line >= excerpt.first &&
            line->site.line <= excerpt.last)
            hl_tally_add(&excerpt.tally, line->tally);
    g_ptr_array_add(excerpts, g_memdup2(&excerpt, sizeof excerpt));
}

static void add_function(GPtrArray *excerpts, const HlAnalysis *analysis, const HlFile *file,
                         const HlSourceFunction *function)
{
    add(excerpts, analysis,
        (HlExcerpt){file, function->name, function->first_line, function->end_line, {0}});
}

static bool add_around(GPtrArray *excerpts, const HlAnalysis *analysis, HlSite site)
{
    HlSource *source = hl_source_cache_source(analysis->sources, site.file);
    const HlSourceFunction *function = source ? hl_source_function_at(source, site.line) : NULL;
    if (function)
        add_function(excerpts, analysis, site.file, function);
    return function;
}

/* Each HlFile that has a sample, a remark or a loop. */
static GPtrArray *known_files(const HlAnalysis *analysis)
{
    g_autoptr(GHashTable) set = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlLine, line, analysis->hotspots.lines)
        g_hash_table_add(set, (void *)line->site.file);
    HL_EACH (const HlNote, note, analysis->feedback.notes)
        g_hash_table_add(set, (void *)note->site.file);
    HL_EACH (const HlLoop, loop, analysis->loops)
        g_hash_table_add(set, (void *)loop->site.file);
    return hl_files_sorted(set);
}

/* Adds to `chosen` the files that `name` is the path of or, failing that, the end of the path of.
 */
static bool choose_files(GPtrArray *chosen, const GPtrArray *files, const char *name)
{
    const guint before = chosen->len;
    const char *tail = hl_path_normalize(name);
    g_autofree char *real = realpath(name, NULL);
    HL_EACH (HlFile, file, files)
        if (file->name == tail || (real && !g_strcmp0(file->local, real)))
            g_ptr_array_add(chosen, file);
    const bool exact = chosen->len > before;
    HL_EACH (HlFile, file, files)
        if (!exact && (hl_path_ends_with(file->name, tail) || hl_path_ends_with(file->local, tail)))
            g_ptr_array_add(chosen, file);
    return chosen->len > before;
}

static bool add_named(GPtrArray *excerpts, const HlAnalysis *analysis, const GPtrArray *files,
                      const char *name)
{
    bool found = false;
    HL_EACH (const HlFile, file, files) {
        HlSource *source = hl_source_cache_source(analysis->sources, file);
        if (!source)
            continue;
        const GPtrArray *functions = hl_source_functions(source);
        HL_EACH (const HlSourceFunction, function, functions)
            if (hl_names_agree(function->name, name)) {
                add_function(excerpts, analysis, file, function);
                found = true;
            }
    }
    HL_EACH (const HlFunction, function, analysis->hotspots.functions)
        if (hl_name_matches(function->name, name) &&
            g_ptr_array_find((GPtrArray *)files, function->site.file, NULL))
            found |= add_around(excerpts, analysis, function->site);
    return found;
}

static int hottest_first(const void *left, const void *right)
{
    const HlExcerpt *a = left, *b = right;
    return HL_COMPARE(b->tally.weight, a->tally.weight);
}

static void add_default(GPtrArray *excerpts, const HlAnalysis *analysis, const HlView *view)
{
    if (!analysis->profile) {
        HL_EACH (const HlNote, note, analysis->feedback.notes)
            if (view->topics ? view->topics & (1u << note->remark->topic)
                             : hl_note_is_verdict(note))
                add_around(excerpts, analysis, note->site);
        HL_EACH (const HlLoop, loop, analysis->loops)
            if (!view->topics)
                add_around(excerpts, analysis, loop->site);
    }
    HL_EACH (const HlLine, line, analysis->hotspots.lines)
        if (line->tally.samples)
            add_around(excerpts, analysis, line->site);
    hl_sort(excerpts, hottest_first);
    const unsigned top = view->top ?: analysis->profile ? DEFAULT_TOP : UINT_MAX;
    guint kept = MIN(excerpts->len, top);
    while (analysis->profile && kept &&
           hl_share(analysis, ((HlExcerpt *)excerpts->pdata[kept - 1])->tally) < view->min_share)
        kept--;
    g_ptr_array_set_size(excerpts, (int)kept);
}

static bool select_named(GPtrArray *excerpts, const HlAnalysis *analysis, const HlView *view,
                         GError **error)
{
    g_autoptr(GPtrArray) all = known_files(analysis), chosen = g_ptr_array_new();
    for (char **name = view->files; name && *name; name++)
        if (!choose_files(chosen, all, *name))
            return hl_fail(error, HL_ERROR_USAGE, "no file named %s has samples or remarks", *name);
    for (char **name = view->functions; name && *name; name++)
        if (!add_named(excerpts, analysis, view->files ? chosen : all, *name))
            return hl_fail(error, HL_ERROR_USAGE,
                           "no function named %s is in the source that has samples or remarks",
                           *name);
    HL_EACH (const HlFile, file, chosen) {
        const HlSource *source = hl_source_cache_source(analysis->sources, file);
        hl_source_cache_require(analysis->sources, file);
        if (source && !view->functions)
            add(excerpts, analysis, (HlExcerpt){file, NULL, 1, hl_source_line_count(source), {0}});
    }
    return true;
}

GPtrArray *hl_excerpts_select(const HlAnalysis *analysis, const HlView *view, GError **error)
{
    g_autoptr(GPtrArray) excerpts = g_ptr_array_new_with_free_func(g_free);
    if (!view->files && !view->functions)
        add_default(excerpts, analysis, view);
    else if (!select_named(excerpts, analysis, view, error))
        return NULL;
    return g_steal_pointer(&excerpts);
}
