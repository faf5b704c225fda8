#include "correlate/compare/steps.h"

#include "correlate/source/source_cache.h"

static const HlNote *verdict_of(const HlFingerprint *fingerprint)
{
    HL_EACH (const HlLoop, loop, fingerprint->copies)
        HL_EACH (const HlNote, note, loop->verdict.notes)
            if (hl_note_is_verdict(note))
                return note;
    return NULL;
}

/* Whether the compiler's words show two different loop headers. */
static bool headers_differ(const HlFingerprint *a, const HlFingerprint *b)
{
    const HlNote *left = verdict_of(a), *right = verdict_of(b);
    if (!left || !right || left->remark->compiler != right->remark->compiler)
        return false;
    return left->site.column != right->site.column ||
           (left->remark->line_hash && right->remark->line_hash &&
            left->remark->line_hash != right->remark->line_hash);
}

static bool may_be_same(const HlFingerprint *old, const HlFingerprint *new)
{
    if ((old->text && new->text) || !hl_loop_change_vector_copy(old) ||
        (old->function && new->function && old->function != new->function))
        return false;
    const HlFingerprint *paired = old->partner;
    if (!paired)
        return true;
    return !(old->code && old->code == paired->code) &&
           (!headers_differ(old, new) || headers_differ(old, paired));
}

static const HlFingerprint *beside(const HlFingerprint *fingerprint, bool below)
{
    return below ? fingerprint->next : fingerprint->previous;
}

/* Without text, loops are paired by their order and verdicts. So a loop that stopped is taken for a
 * new one if a vector loop came next to it, and for its scalar neighbour if that one went. */
static bool has_other_candidate(const HlFingerprint *new, bool below)
{
    if (new->partner) {
        const HlFingerprint *old = beside(new->partner, below);
        for (; old && !old->partner; old = beside(old, below))
            if (may_be_same(old, new))
                return true;
        return false;
    }
    const HlFingerprint *near = hl_paired_neighbour(new, below);
    return near && may_be_same(near->partner, new);
}

/* Whether its file lost a vector loop, whose function may have been renamed. */
static bool may_replace(const GPtrArray *old_fingerprints, const HlFingerprint *new,
                        GHashTable *files)
{
    const HlFile *file = g_hash_table_lookup(files, new->site.file);
    HL_EACH (const HlFingerprint, old, old_fingerprints)
        if (!old->partner && old->site.file == file && !(old->text && new->text) &&
            hl_loop_change_vector_copy(old))
            return true;
    return false;
}

/* Text has one verdict for all the copies of a loop that fare alike, and keeps those of an earlier
 * build that it was appended to. */
static bool gained_scalar_copy(const HlFingerprint *new)
{
    const HlLoop *scalar = hl_loop_change_missed_copy(new);
    const HlNote *verdict = verdict_of(new);
    return verdict && !verdict->remark->function && !scalar->compiled.ran &&
           hl_loop_change_vector_copy(new) && hl_loop_change_vector_copy(new->partner) &&
           !hl_loop_change_missed_copy(new->partner);
}

/* Whether the old build's own text shows that it had no such loop. */
static bool is_absent(const HlAnalysis *before, const HlFingerprint *new, GHashTable *files)
{
    const HlFile *file =
        g_hash_table_lookup(files, new->site.file)
            ?: hl_site(before->sources, &(HlPlace){.file = new->site.file->name}).file;
    HlSource *source = hl_source_cache_source(before->sources, file);
    if (!source || !g_strcmp0(file->local, new->site.file->local))
        return false;
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlLoop, loop, before->loops)
        g_hash_table_add(shown, (void *)loop->source);
    return !hl_fingerprint_find(new, source, shown);
}

const char *hl_ambiguity(const HlChanges *changes, const GPtrArray *old_fingerprints,
                         const HlFingerprint *new, GHashTable *files)
{
    if (new->partner && gained_scalar_copy(new))
        return hl_intern_printf("%s has both verdicts on it, for its copies or from an earlier "
                                "build; build with 'hotloop cc'",
                                changes->new_side->name);
    if (new->partner && (hl_overlap(new->feedback, new->partner->feedback) == 1 ||
                         (new->code &&new->code == new->partner->code)))
        return NULL;
    const char *old = changes->old_side->name;
    const bool cut = !new->partner &&hl_side_is_cut(changes->old_side);
    if (!new->partner && (cut || hl_lists_only_misses(changes->before)) &&
        !is_absent(changes->before, new, files))
        return hl_intern_printf("%s %s, so it does not show what this one was; build both with "
                                "'hotloop cc'",
                                old, cut ? "is damaged" : "names no vectorized loop");
    if (has_other_candidate(new, false) || has_other_candidate(new, true) ||
        (!new->partner &&may_replace(old_fingerprints, new, files)))
        return hl_intern_printf("without the source of %s, it cannot be told from a vector loop "
                                "of that build; give --old-source-root DIR",
                                old);
    return NULL;
}
