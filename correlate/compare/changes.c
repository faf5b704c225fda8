#include "correlate/compare/steps.h"

#include "correlate/advice/diagnosis.h"
#include "correlate/compare/identity.h"
#include "correlate/input/run_facts.h"
#include "correlate/join/loop_code.h"
#include "correlate/source/source_cache.h"

typedef struct {
    HlChanges *changes;
    HlAnalysis *shown;    /* the new build, with all its sources */
    GHashTable *in_shown; /* an HlRemark, or a machine loop's address, to its loop there */
    GHashTable *by_site;  /* "FILE:LINE:COLUMN" to the HlChange there */
    GHashTable *timed_by; /* a loop in `shown` to the HlFingerprint that has its share */
    GHashTable *files, *unedited;
    const HlShares *shares;
    const GPtrArray *old_fingerprints;
} Comparison;

const char *hl_change_kind_name(HlChangeKind kind)
{
    static const char *const names[] = {
        "must-vectorize",   "stopped-vectorizing", "narrower-vectors",
        "may-have-stopped", "no-longer-seen",      "no-longer-inlined",
        "new-missed-loop",  "changed-cause",       "started-vectorizing",
    };
    return names[kind];
}

static const char *site_key(HlSite site)
{
    return hl_intern_printf("%s:%u:%u", site.file->name, site.line, site.column);
}

static const char *code_key(const HlLoop *loop)
{
    if (!loop->compiled.machine || !loop->compiled.machine->versions->len)
        return NULL;
    const HlBlock *header =
        g_array_index(loop->compiled.machine->versions, HlVersion, 0).loop->header;
    return hl_intern_printf(
        "%s %" G_GINT64_MODIFIER "x", loop->image->name,
        hl_code_instruction(loop->compiled.machine->code, header->first)->address);
}

static void index_shown(const Comparison *comparison)
{
    HL_EACH (HlLoop, loop, comparison->shown->loops) {
        HL_EACH (const HlNote, note, loop->verdict.notes)
            g_hash_table_insert(comparison->in_shown, (void *)note->remark, loop);
        if (code_key(loop))
            g_hash_table_insert(comparison->in_shown, (void *)code_key(loop), loop);
    }
}

/* A loop of the new build as it is known with its source. */
static const HlLoop *shown_loop(const Comparison *comparison, const HlLoop *loop)
{
    const HlLoop *shown = g_hash_table_lookup(comparison->in_shown, code_key(loop));
    HL_EACH (const HlNote, note, loop->verdict.notes)
        shown = shown ?: g_hash_table_lookup(comparison->in_shown, note->remark);
    return comparison->changes->new_side->fair == comparison->shown ? loop : shown;
}

/* For a loop that a log of successes is silent about. */
static const HlLoop *add_silent_loop(const Comparison *comparison, const HlFile *file,
                                     uint32_t line, uint32_t column)
{
    const HlPlace place = {.file = file->local, .line = line, .column = column};
    HlSite site = hl_site(comparison->shown->sources, &place);
    const HlSourceLoop *source = hl_source_cache_loop(comparison->shown->sources, site);
    if (!source || source->line != line)
        return NULL;
    site.column = source->column;
    HL_EACH (const HlLoop, other, comparison->shown->loops)
        if (other->source == source)
            return other->verdict.notes->len ? NULL : other;
    HlLoop *loop = hl_loop_new(site);
    g_ptr_array_add(comparison->shown->loops, loop);
    loop->source = source;
    loop->end_line = source->end_line;
    loop->function = source->function ? hl_intern(source->function->name) : NULL;
    loop->verdict.says = HL_SAYS_NOT_VECTORIZED;
    hl_loop_set_diagnosis(loop, hl_diagnose(loop, comparison->shown));
    return loop;
}

/* A profile from before a loop got worse understates it. */
static double most_share(const Comparison *comparison, const HlChange *change,
                         const HlFingerprint *timed)
{
    const HlShares *shares = comparison->shares;
    if (!timed || timed->share < 0 || (!shares->is_new && change->kind == HL_CHANGE_NEW_MISSED))
        return 1;
    if (shares->is_new || change->kind > HL_CHANGE_MAY_HAVE_STOPPED)
        return timed->whole_share;
    const double slowdown = hl_slowdown(change->before, change->after, comparison->shown);
    const double most = timed->whole_share + hl_share_margin(shares->profile, timed->whole_share);
    return most > 0 ? MIN(most * slowdown, 1) : 0;
}

/* One source loop has one change, its gravest. `timed`, which may be NULL, has its share. */
static void add(const Comparison *comparison, HlChange change, const HlFingerprint *timed)
{
    const HlLoop *loop = change.after;
    HlChange *known = g_hash_table_lookup(comparison->by_site, site_key(loop->site));
    if (known && known->kind <= change.kind)
        return;
    change.share = timed ? timed->share : -1;
    change.most_share = most_share(comparison, &change, timed);
    change.site = loop->site;
    change.end_line = loop->end_line;
    change.function = loop->function;
    change.headline = change.headline ?: hl_loop_change_headline(&change);
    change.accepted = hl_loop_mark(comparison->shown, loop) == HL_MARK_IGNORE;
    change.regression = change.kind <= HL_CHANGE_MAY_HAVE_STOPPED && !change.accepted;
    if (known) {
        change.before = change.before ?: known->before;
        *known = change;
        return;
    }
    known = g_memdup2(&change, sizeof change);
    g_hash_table_insert(comparison->by_site, (void *)site_key(loop->site), known);
    g_ptr_array_add(comparison->changes->list, known);
}

/* What was found without the source has to hold with it. */
static bool holds(const HlChange *change)
{
    const HlLoop *loop = change->after;
    if (change->kind == HL_CHANGE_CAUSE)
        return loop->diagnosis.cause != change->before->diagnosis.cause &&
               loop->diagnosis.cause != HL_CAUSE_UNKNOWN &&
               loop->diagnosis.cause != HL_CAUSE_OUTER_LOOP &&
               loop->diagnosis.cause != HL_CAUSE_NONE;
    if (change->kind == HL_CHANGE_NEW_MISSED || change->kind == HL_CHANGE_MAY_HAVE_STOPPED)
        return hl_cause_is_fault(loop->diagnosis.cause);
    return true;
}

static const HlFingerprint *with_share(const HlFingerprint *fingerprint)
{
    return fingerprint->partner && fingerprint->share < 0 ? fingerprint->partner : fingerprint;
}

static void add_found(const Comparison *comparison, const HlFingerprint *new, HlChange change)
{
    if (change.kind == HL_CHANGE_NARROWER)
        change.headline = hl_loop_change_headline(&change);
    change.after = change.after ? shown_loop(comparison, change.after)
                                : add_silent_loop(comparison, new->site.file, new->site.line,
                                                  new->site.column);
    if (change.after && holds(&change))
        add(comparison, change, with_share(new));
}

static bool add_if_ambiguous(const Comparison *comparison, const HlFingerprint *new)
{
    const HlLoop *scalar = hl_loop_change_missed_copy(new);
    const char *reason = scalar ? hl_ambiguity(comparison->changes, comparison->old_fingerprints,
                                               new, comparison->files)
                                : NULL;
    if (reason)
        add_found(comparison, new,
                  (HlChange){HL_CHANGE_MAY_HAVE_STOPPED, NULL, scalar, .reason = reason});
    return reason;
}

/* Whether the old build would have shown each loop that the new one does, had it been there. */
static bool sees_alike(const HlAnalysis *old, const HlAnalysis *new)
{
    return hl_compiler_of(old) == hl_compiler_of(new) && !old->images->len == !new->images->len &&
           !old->profile == !new->profile;
}

static void compare_loops(const Comparison *comparison, const GPtrArray *fingerprints)
{
    HlChanges *changes = comparison->changes;
    const bool alike = sees_alike(changes->before, changes->after);
    const bool only_misses = hl_lists_only_misses(changes->before) &&
                             hl_compiler_of(changes->before) == hl_compiler_of(changes->after);
    HL_EACH (const HlFingerprint, new, fingerprints) {
        HlChange change = {.kind = HL_CHANGE_NEW_MISSED};
        HL_EACH (const HlLoop, loop, new->copies)
            g_hash_table_insert(comparison->timed_by, (void *)shown_loop(comparison, loop),
                                (void *)with_share(new));
        if (new->partner) {
            changes->compared += new->copies->len || new->partner->copies->len;
            if (hl_loop_change_compare(new->partner, new, &change))
                add_found(comparison, new, change);
            if (alike)
                add_if_ambiguous(comparison, new);
            continue;
        }
        change.after = hl_loop_change_missed_copy(new);
        const bool edited = !g_hash_table_contains(
            comparison->unedited, g_hash_table_lookup(comparison->files, new->site.file));
        if (change.after && (alike || ((edited || only_misses) && change.after->verdict.says)) &&
            !add_if_ambiguous(comparison, new))
            add_found(comparison, new, change);
    }
}

static int64_t shift_of(const HlFingerprint *fingerprint)
{
    return (int64_t)fingerprint->partner->site.line - fingerprint->site.line;
}

/* The loop that a log of successes no longer names, in a file whose old text is gone. It has to be
 * the only one between where its two neighbours put it, and no lines may be missing there. */
static const HlLoop *find_dropped(const Comparison *comparison, const HlFingerprint *old,
                                  const HlFile *file)
{
    const HlFingerprint *above = hl_paired_neighbour(old, false);
    const HlFingerprint *below = hl_paired_neighbour(old, true);
    const int64_t first = old->site.line + (above ? shift_of(above) : 0);
    const int64_t last = below ? old->site.line + shift_of(below) : first;
    HlSourceCache *sources = comparison->shown->sources;
    HlSource *source =
        hl_source_cache_source(sources, hl_site(sources, &(HlPlace){.file = file->local}).file);
    const GPtrArray *loops = source ? hl_source_loops(source) : NULL;
    const HlSourceLoop *only = NULL;
    for (guint i = 0; loops && i < loops->len; i++) {
        const HlSourceLoop *loop = loops->pdata[i];
        if (loop->has_inner || loop->line < first || loop->line > last)
            continue;
        if (only)
            return NULL;
        only = loop;
    }
    return only ? add_silent_loop(comparison, file, only->line, only->column) : NULL;
}

/* `found` gets those that it has a change for. */
static void compare_dropped(const Comparison *comparison, GHashTable *found)
{
    HL_EACH (const HlFingerprint, old, comparison->old_fingerprints) {
        const HlLoop *before = old->partner || old->text ? NULL : hl_loop_change_vector_copy(old);
        const HlFile *file =
            g_hash_table_lookup(comparison->files, old->site.file) ?: old->site.file;
        const HlLoop *after = before && file->local ? find_dropped(comparison, old, file) : NULL;
        if (!after)
            continue;
        add(comparison, (HlChange){.kind = HL_CHANGE_STOPPED, .before = before, .after = after},
            old);
        g_hash_table_add(found, (void *)old);
    }
}

static void check_marks(const Comparison *comparison, const GPtrArray *fingerprints)
{
    HL_EACH (const HlFingerprint, fingerprint, fingerprints) {
        if (fingerprint->source && fingerprint->source->has_inner && !fingerprint->copies->len)
            continue;
        const HlLoop silent = {.site = fingerprint->site, .source = fingerprint->source};
        const HlLoop *scalar =
            fingerprint->copies->len ? hl_loop_change_missed_copy(fingerprint) : &silent;
        HL_EACH (const HlLoop, loop, fingerprint->copies)
            if (!scalar && hl_loop_is_scalar(loop) && !(loop->source && loop->source->has_inner))
                scalar = loop;
        if (!scalar || hl_loop_mark(comparison->shown, scalar) != HL_MARK_MUST_VECTORIZE)
            continue;
        if (scalar == &silent)
            scalar =
                add_silent_loop(comparison, silent.site.file, silent.site.line, silent.site.column);
        if (scalar)
            add(comparison, (HlChange){.kind = HL_CHANGE_MUST_VECTORIZE, .after = scalar},
                g_hash_table_lookup(comparison->timed_by, scalar));
    }
}

static int gravest_first(const void *left, const void *right)
{
    const HlChange *a = left, *b = right;
    return HL_COMPARE(b->regression, a->regression) ?:
           HL_COMPARE(a->accepted, b->accepted)     ?:
           HL_COMPARE(b->share, a->share)           ?:
           HL_COMPARE(a->kind, b->kind)             ?:
           hl_site_compare(&a->site, &b->site);
}

static void finish(HlChanges *changes)
{
    g_autoptr(GHashTable) identities = hl_identities(changes->after);
    HL_EACH (HlChange, change, changes->list)
        change->identity = change->identity ?: g_hash_table_lookup(identities, change->after);
    hl_sort(changes->list, gravest_first);
}

HlChanges *hl_changes_find(HlSide *before, HlSide *after, const HlAnalysis *profile, GError **error)
{
    g_autoptr(GPtrArray) old = hl_fingerprints(before->fair), new = hl_fingerprints(after->fair);
    g_autoptr(GPtrArray) shown = hl_fingerprints(after->full);
    g_auto(HlShares) shares = {0};
    if (!hl_shares_init(&shares, profile, before->fair, old, after->fair, new, error))
        return NULL;
    HlChanges *changes = g_new(HlChanges, 1);
    *changes = (HlChanges){before->fair, after->full, g_ptr_array_new_with_free_func(g_free),
                           .old_side = before, .new_side = after};
    if (profile)
        changes->profiled = shares.is_old ? "old" : "new";

    g_autoptr(GHashTable) files = hl_files_pair(before->fair, after->fair);
    g_autoptr(GHashTable) unedited = hl_files_unedited(before->fair, after->fair, files, old);
    g_autoptr(GHashTable) in_shown = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_site = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) timed_by = g_hash_table_new(NULL, NULL);
    const Comparison comparison = {changes, after->full, in_shown, by_site, timed_by,
                                   files,   unedited,    &shares,  old};
    hl_fingerprints_match(old, new, files, unedited);
    index_shown(&comparison);
    const bool only_successes = hl_lists_only_successes(after->full);
    compare_loops(&comparison, new);
    g_autoptr(GHashTable) dropped = g_hash_table_new(NULL, NULL);
    if (only_successes)
        compare_dropped(&comparison, dropped);
    hl_unseen_add(changes, old, dropped);
    check_marks(&comparison, shown);
    hl_inlining_compare(changes, &shares, timed_by);
    HL_EACH (const HlChange, change, changes->list)
        hl_culprit_advise(changes, change,
                          change->before &&
                              g_hash_table_contains(unedited, change->before->site.file));
    finish(changes);
    return changes;
}

static bool may_be_affected(const HlChange *change, const HlPatch *patch)
{
    const HlLoop *loop = change->after;
    for (guint i = 0; loop && i < loop->calls->len; i++)
        if (hl_patch_may_affect(patch, g_array_index(loop->calls, HlCall, i).site))
            return true;
    return hl_patch_may_affect(patch, change->site) ||
           (loop && hl_patch_may_affect(patch, loop->user_call.site));
}

static bool is_touched(const HlChange *change, const HlPatch *patch)
{
    if (!patch || hl_patch_changes_build(patch) ||
        (change->regression && may_be_affected(change, patch)))
        return true;
    return change->after ? hl_patch_touches_loop(patch, change->after)
                         : hl_patch_touches(patch, change->site, change->end_line);
}

void hl_changes_narrow(HlChanges *changes, double min_share, const HlPatch *patch)
{
    for (guint i = changes->list->len; i--;) {
        const HlChange *change = changes->list->pdata[i];
        const bool touched = is_touched(change, patch);
        if (change->kind == HL_CHANGE_MUST_VECTORIZE || change->kind == HL_CHANGE_UNSEEN ||
            (touched && change->most_share >= min_share))
            continue;
        changes->cold += touched;
        changes->untouched += !touched;
        changes->regressions_left_out += change->regression;
        g_ptr_array_remove_index(changes->list, i);
    }
}

void hl_changes_free(HlChanges *changes)
{
    g_ptr_array_unref(changes->list);
    g_free(changes);
}
