#include "correlate/compare/steps.h"

#include <sys/stat.h>

#include "ccff/base/collections.h"
#include "correlate/source/source_cache.h"

static HlAnalysis *analyze(const HlSide *side, HlCoverage coverage)
{
    side->inputs->hidden = side->hidden;
    HlAnalysis *analysis = side->analyzer->run(
        side->inputs, hl_resolver_new(side->roots, side->maps), coverage, side->problems);
    side->inputs->hidden = NULL;
    return analysis;
}

/* A log of successes does not name a file in which nothing is vectorized any more. */
static void read_other_files(const HlAnalysis *analysis, const HlAnalysis *other)
{
    if (!hl_lists_only_successes(analysis))
        return;
    HL_EACH (const HlLoop, loop, other->loops) {
        const HlPlace place = {.file = loop->site.file->name};
        hl_source_cache_source(analysis->sources, hl_site(analysis->sources, &place).file);
    }
}

typedef struct {
    uint64_t places; /* a hash of where the verdicts are */
    uint64_t words;  /* and of the causes that they suggest */
    unsigned strays; /* those outside every loop of the text */
    HlCompiler compiler;
} Verdicts;

static Verdicts verdicts_in(const HlAnalysis *analysis, const HlFile *file)
{
    Verdicts verdicts = {0};
    uint32_t last = 0;
    for (guint i = hl_notes_from(analysis->feedback.notes, file, 0);
         i < analysis->feedback.notes->len; i++) {
        const HlNote *note = analysis->feedback.notes->pdata[i];
        if (note->site.file != file)
            break;
        if (note->remark->role != HL_ROLE_NOTE)
            verdicts.words +=
                ((uint64_t)note->remark->suggests << 2 | note->remark->role) * note->site.line;
        if (!hl_note_is_verdict(note) || note->site.line == last)
            continue;
        last = note->site.line;
        verdicts.places = verdicts.places * 1000003 + last;
        verdicts.strays += !hl_source_cache_loop(analysis->sources, note->site);
        verdicts.compiler = note->remark->compiler;
    }
    return verdicts;
}

static bool is_newer(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) || stat(other, &b) ||
           (HL_COMPARE(a.st_mtim.tv_sec, b.st_mtim.tv_sec)
                ?: HL_COMPARE(a.st_mtim.tv_nsec, b.st_mtim.tv_nsec)) >= 0;
}

/* A log does not say what text it was made from. Where two logs lead to one file, that is taken for
 * the new text, and for the old only if nothing speaks against it. */
static bool may_be_stale(const HlSide *side, const HlFile *old, const HlAnalysis *after,
                         const HlFile *new)
{
    const HlAnalysis *before = side->full;
    if (before->saved || !old->local || old->is_system || (new && old->local != new->local) ||
        hl_source_cache_built_hash(before->sources, old, false))
        return false;
    const Verdicts was = verdicts_in(before, old);
    const Verdicts is = new ? verdicts_in(after, new) : (Verdicts){0};
    if (was.compiler != is.compiler)
        return was.strays > is.strays;
    return was.places != is.places || (was.words != is.words && is_newer(old->local, side->name));
}

static bool lacks_text(const HlAnalysis *analysis, const HlLoop *loop)
{
    if (analysis->saved)
        return !loop->end_line;
    return !hl_source_cache_source(analysis->sources, loop->site.file);
}

/* The set of a build's files that it was analyzed without. */
static GHashTable *textless_files(const HlAnalysis *analysis)
{
    GHashTable *files = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlLoop, loop, analysis->loops)
        g_hash_table_add(files, (void *)loop->site.file);
    HL_EACH (const HlLoop, loop, analysis->loops)
        if (!lacks_text(analysis, loop))
            g_hash_table_remove(files, loop->site.file);
    return files;
}

/* `hidden` gets the paths of the files whose partner is among `unseen`. A file without a partner
 * may have got its loops from one of those. */
static void hide_partners(GHashTable *hidden, const HlAnalysis *analysis, GHashTable *pairs,
                          GHashTable *unseen)
{
    HL_EACH (const HlLoop, loop, analysis->loops) {
        const HlFile *partner = g_hash_table_lookup(pairs, loop->site.file);
        if (!analysis->saved && !lacks_text(analysis, loop) &&
            (partner ? g_hash_table_contains(unseen, partner) : g_hash_table_size(unseen) > 0))
            g_hash_table_add(hidden, (void *)hl_intern(loop->site.file->local));
    }
}

void hl_sides_analyze(HlSide *before, HlSide *after)
{
    const HlAnalysis *old = before->fair = before->full = analyze(before, HL_ALL_LOOPS);
    const HlAnalysis *new = after->fair = after->full = analyze(after, HL_ALL_LOOPS);
    read_other_files(old, new);
    read_other_files(new, old);
    g_autoptr(GHashTable) pairs = hl_files_pair(old, new);
    g_autoptr(GHashTable) old_unseen = textless_files(old), new_unseen = textless_files(new);
    GHashTable *old_hidden = before->hidden = g_hash_table_new(NULL, NULL);
    GHashTable *new_hidden = after->hidden = g_hash_table_new(NULL, NULL);
    g_autoptr(GList) files = hl_source_cache_files(old->sources);
    for (const GList *item = files; item; item = item->next) {
        const HlFile *file = item->data;
        if (may_be_stale(before, file, new, g_hash_table_lookup(pairs, file))) {
            g_hash_table_add(old_unseen, (void *)file);
            g_hash_table_add(old_hidden, (void *)hl_intern(file->local));
        }
    }
    hide_partners(old_hidden, old, pairs, new_unseen);
    hide_partners(new_hidden, new, pairs, old_unseen);
    if (g_hash_table_size(old_hidden))
        before->fair = analyze(before, HL_ALL_LOOPS);
    if (g_hash_table_size(new_hidden))
        after->fair = analyze(after, HL_ALL_LOOPS);
}

void hl_side_analyze_profile(HlSide *profile, const HlSide *before, const HlSide *after)
{
    profile->hidden = g_hash_table_new(NULL, NULL);
    hl_set_add_keys(profile->hidden, before->hidden);
    hl_set_add_keys(profile->hidden, after->hidden);
    profile->full = analyze(profile, HL_SAMPLED_LOOPS);
}

bool hl_side_is_cut(const HlSide *side)
{
    const GPtrArray *problems = hl_problems_sorted(side->problems);
    HL_EACH (const HlProblem, problem, problems)
        if (problem->code == HL_PROBLEM_TRUNCATED_INPUT ||
            problem->code == HL_PROBLEM_UNREADABLE_INPUT)
            return true;
    return false;
}

void hl_side_clear(HlSide *side)
{
    g_clear_pointer(&side->hidden, g_hash_table_unref);
    if (side->fair != side->full)
        side->analyzer->free(side->fair);
    if (side->full)
        side->analyzer->free(side->full);
    hl_inputs_free(side->inputs);
    hl_problems_free(side->problems);
}
