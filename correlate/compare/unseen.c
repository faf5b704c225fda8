#include "correlate/compare/steps.h"

#include "ccff/base/collections.h"
#include "correlate/compare/identity.h"
#include "correlate/model/names.h"
#include "correlate/source/source_cache.h"

/* What the new build shows. */
typedef struct {
    const HlAnalysis *before, *after;
    const HlSide *side;
    GHashTable *pairs;
    GHashTable *reported; /* the HlFiles that its feedback covers */
    GHashTable *decoded;  /* those whose machine code was all read */
    GHashTable *bare;     /* the name_key of each function without debug info */
    GHashTable *shown;    /* the HlSourceLoops that it has a row for */
    GHashTable *lost;     /* an old HlUnit, to itself if it has a bare function */
    bool is_whole;        /* it has as many binaries as the old one, and all were read */
    bool has_sources, has_fewer_inputs, is_cut, lists_only_misses;
} Coverage;

static void clear_coverage(Coverage *coverage)
{
    GHashTable *const tables[] = {coverage->pairs, coverage->reported, coverage->decoded,
                                  coverage->bare,  coverage->shown,    coverage->lost};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Coverage, clear_coverage)

/* The same for a function, its clones, and the symbol that Fortran gives it. */
static const char *name_key(const char *name)
{
    name = hl_name_last(name ?: "");
    size_t length = strcspn(name, ". ");
    while (length && name[length - 1] == '_')
        length--;
    return hl_intern_len(name, length);
}

static unsigned count_binaries(const HlAnalysis *analysis)
{
    unsigned count = 0;
    HL_EACH (const HlImage, image, analysis->images)
        count += !image->is_system;
    return count;
}

static void read_binary(Coverage *coverage, HlBinary *binary, bool decoded)
{
    const GPtrArray *units = hl_binary_units(binary);
    const GPtrArray *symbols = hl_binary_symbol_functions(binary);
    coverage->is_whole &= units->len && symbols->len;
    HL_EACH (const HlUnit, unit, units) {
        /* Link-time inlining leaves no symbol of a unit without debug info. */
        coverage->is_whole &= g_strcmp0(unit->source.file, "<artificial>") != 0;
        if (decoded)
            g_hash_table_add(coverage->decoded,
                             (void *)hl_site(coverage->after->sources, &unit->source).file);
    }
    HL_EACH (const HlScope, symbol, symbols) {
        const GArray *ranges = hl_binary_ranges(binary, symbol);
        const HlScope *scope =
            ranges->len ? hl_binary_locate(binary, g_array_index(ranges, HlRange, 0).start).scope
                        : NULL;
        if (scope && !scope->unit)
            g_hash_table_add(coverage->bare, (void *)name_key(symbol->name));
    }
}

static void read_coverage(Coverage *coverage)
{
    const HlAnalysis *after = coverage->after;
    const bool decoded = !after->profile && after->map.codes->len;
    coverage->is_whole = decoded && count_binaries(after) >= count_binaries(coverage->before);
    HL_EACH (const HlImage, image, after->images)
        if (image->binary && !image->is_system)
            read_binary(coverage, image->binary, decoded);
    bool saved_code = false;
    HL_EACH (const HlLoop, loop, after->loops) {
        g_hash_table_add(coverage->shown, (void *)loop->source);
        g_hash_table_add(coverage->reported, (void *)loop->site.file);
        coverage->has_sources |= loop->site.file->local && !loop->site.file->is_system;
        saved_code |= after->saved && !after->profile && loop->compiled.ran;
    }
    HL_EACH (const HlNote, note, after->feedback.notes)
        g_hash_table_add(coverage->reported, (void *)note->site.file);
    hl_set_add_keys(coverage->reported, after->feedback.builds);
    if (saved_code) {
        g_hash_table_unref(coverage->decoded);
        coverage->decoded = g_hash_table_ref(coverage->reported);
    }
}

static const HlFile *new_file(const Coverage *coverage, const HlFile *old)
{
    if (old == &hl_unknown_file)
        return old;
    return g_hash_table_lookup(coverage->pairs, old)
               ?: hl_site(coverage->after->sources, &(HlPlace){.file = old->name}).file;
}

/* The file that was compiled to give a copy, as far as that is known. */
static const HlFile *unit_file(const Coverage *coverage, const HlLoop *loop)
{
    const HlFile *file =
        loop->unit ? hl_site(coverage->before->sources, &loop->unit->source).file : NULL;
    if (!file && loop->calls->len)
        file = g_array_index(loop->calls, HlCall, loop->calls->len - 1).site.file;
    return file ?: loop->site.file;
}

static bool holds_bare_function(const Coverage *coverage, const HlLoop *loop)
{
    return loop->function &&
           g_hash_table_contains(coverage->bare, name_key(loop->inlined_into ?: loop->function));
}

static bool unit_is_bare(const Coverage *coverage, const HlLoop *loop)
{
    if (!loop->unit || !loop->image || !loop->image->binary)
        return false;
    void *lost = NULL;
    if (g_hash_table_lookup_extended(coverage->lost, loop->unit, NULL, &lost))
        return lost;
    const GPtrArray *functions = hl_binary_functions(loop->image->binary, loop->unit);
    HL_EACH (const HlScope, function, functions)
        if (g_hash_table_contains(coverage->bare, name_key(function->name)))
            lost = (void *)loop->unit;
    g_hash_table_insert(coverage->lost, (void *)loop->unit, lost);
    return lost;
}

static const char *lacks_debug_info(const Coverage *coverage, const HlFile *unit)
{
    return hl_intern_printf("%s has no debug info for %s; build it with 'hotloop cc', and do not "
                            "strip it",
                            coverage->side->name, unit->name);
}

static const char *lacks_feedback(const Coverage *coverage, const HlFile *unit)
{
    return hl_intern_printf(
        "%s %s %s; give the binaries or logs of a full build", coverage->side->name,
        coverage->is_cut ? "is damaged, and may lack part of" : "has nothing on", unit->name);
}

/* Why feedback is silent about a copy, where no machine code settles it; NULL if it is gone. */
static const char *why_unreported(const Coverage *coverage, const HlLoop *loop, const HlFile *unit,
                                  bool written)
{
    const bool reported = g_hash_table_contains(coverage->reported, unit) && !coverage->is_cut;
    if (unit->is_system)
        return coverage->has_fewer_inputs || coverage->is_cut ? lacks_feedback(coverage, unit)
                                                              : NULL;
    if (!unit->local && !unit->candidates && coverage->has_sources)
        return NULL; /* it was deleted */
    if (!reported) {
        HlSource *source = hl_source_cache_source(coverage->after->sources, unit);
        const bool emptied =
            source && !hl_source_loops(source)->len && unit == new_file(coverage, loop->site.file);
        return emptied ? NULL : lacks_feedback(coverage, unit);
    }
    if (!written || loop->site.file->is_system || loop->verdict.says != HL_SAYS_VECTORIZED ||
        coverage->lists_only_misses ||
        hl_compiler_of(coverage->before) != hl_compiler_of(coverage->after))
        return NULL;
    return hl_intern_printf("%s gives no verdict on it, though the source still has it; compare "
                            "binaries built with 'hotloop cc'",
                            coverage->side->name);
}

/* Whether there is a row for it, and nothing in that row. */
static bool is_unjudged(const HlFingerprint *fingerprint)
{
    HL_EACH (const HlLoop, loop, fingerprint->copies)
        if (loop->compiled.ran || loop->verdict.says || loop->compiled.machine ||
            loop->diagnosis.cause == HL_CAUSE_LIBRARY_CALL)
            return false;
    return fingerprint->copies->len;
}

static bool has_copy_like(const HlFingerprint *fingerprint, const HlLoop *old)
{
    HL_EACH (const HlLoop, loop, fingerprint->copies)
        if (!loop->function ||
            (loop->function == old->function && loop->inlined_into == old->inlined_into))
            return true;
    return !fingerprint->copies->len;
}

/* NULL if the copy is seen, or is gone. */
static const char *why_unseen(const Coverage *coverage, const HlFingerprint *fingerprint,
                              const HlLoop *loop, bool written)
{
    const HlFile *old_unit = unit_file(coverage, loop), *unit = new_file(coverage, old_unit);
    const HlFingerprint *partner = fingerprint->partner;
    if (partner && is_unjudged(partner) && hl_loop_change_vector_copy(fingerprint))
        return lacks_feedback(coverage, unit);
    const bool reported = g_hash_table_contains(coverage->reported, unit);
    const bool decoded = g_hash_table_contains(coverage->decoded, unit);
    /* Other units may have copies of a header's loop. */
    if (partner && (old_unit == loop->site.file || reported || has_copy_like(partner, loop)))
        return NULL;
    if (decoded)
        return written && holds_bare_function(coverage, loop) ? lacks_debug_info(coverage, unit)
                                                              : NULL;
    const bool bare = holds_bare_function(coverage, loop) || unit_is_bare(coverage, loop);
    if (bare && (!reported || old_unit->is_system))
        return lacks_debug_info(coverage, unit);
    return coverage->is_whole && !bare ? NULL : why_unreported(coverage, loop, unit, written);
}

static HlChange change_for(const Coverage *coverage, const HlLoop *loop,
                           const HlSourceLoop *written)
{
    const HlCall *call = hl_loop_user_call(loop);
    HlSite site = call ? call->site : loop->site;
    site.file = new_file(coverage, site.file);
    if (written && !call)
        site = (HlSite){site.file, written->line, written->column};
    const HlLoop now = {
        .site = site, .source = written, .user_call.site = call ? site : (HlSite){0}};
    const bool accepted = hl_loop_mark(coverage->after, &now) == HL_MARK_IGNORE;
    return (HlChange){.kind = HL_CHANGE_UNSEEN,
                      .before = loop,
                      .site = site,
                      .end_line = written && !call ? written->end_line : site.line,
                      .function = call ? call->function : loop->function,
                      .share = -1,
                      .most_share = 1,
                      .regression = !accepted,
                      .accepted = accepted};
}

void hl_unseen_add(HlChanges *changes, const GPtrArray *fingerprints, GHashTable *settled)
{
    const HlAnalysis *before = changes->before, *after = changes->after;
    const HlSide *side = changes->new_side;
    g_auto(Coverage) coverage = {.before = before,
                                 .after = after,
                                 .side = side,
                                 .pairs = hl_files_pair(before, after),
                                 .reported = g_hash_table_new(NULL, NULL),
                                 .decoded = g_hash_table_new(NULL, NULL),
                                 .bare = g_hash_table_new(NULL, NULL),
                                 .shown = g_hash_table_new(NULL, NULL),
                                 .lost = g_hash_table_new(NULL, NULL),
                                 .has_fewer_inputs =
                                     side->inputs->usable < changes->old_side->inputs->usable,
                                 .is_cut = hl_side_is_cut(side),
                                 .lists_only_misses = hl_lists_only_misses(after)};
    read_coverage(&coverage);
    g_autoptr(GHashTable) identities = hl_identities(before);
    HL_EACH (const HlFingerprint, fingerprint, fingerprints) {
        if (g_hash_table_contains(settled, fingerprint))
            continue;
        HlSource *source = fingerprint->partner
                               ? NULL
                               : hl_source_cache_source(
                                     after->sources, new_file(&coverage, fingerprint->site.file));
        const HlSourceLoop *written = hl_fingerprint_find(fingerprint, source, coverage.shown);
        HL_EACH (const HlLoop, loop, fingerprint->copies) {
            const char *reason = loop->diagnosis.cause == HL_CAUSE_OUTER_LOOP
                                     ? NULL
                                     : why_unseen(&coverage, fingerprint, loop, written);
            if (!reason)
                continue;
            HlChange change = change_for(&coverage, loop, written);
            change.headline = hl_loop_change_headline(&change);
            change.reason = reason;
            change.identity = g_hash_table_lookup(identities, loop);
            g_ptr_array_add(changes->list, g_memdup2(&change, sizeof change));
            g_hash_table_add(coverage.shown, (void *)written);
            break;
        }
    }
}
