#include "correlate/compare/steps.h"

#include "ccff/path/path.h"
#include "correlate/binary/binary.h"
#include "correlate/input/run_facts.h"
#include "correlate/model/names.h"

static bool is_same_build(const HlAnalysis *profile, const HlAnalysis *build)
{
    HL_EACH (const HlImage, sampled, profile->images)
        HL_EACH (const HlImage, image, build->images)
            if (sampled->binary && image->binary && !sampled->is_system &&
                hl_binary_build_id(image->binary) &&
                hl_binary_build_id(image->binary) == hl_binary_build_id(sampled->binary))
                return true;
    return profile == build;
}

/* Pairs the profile's loops with a build's. Returns how well they fit; 0 if no sample is in it. */
static unsigned lay_over(const HlAnalysis *profile, const GPtrArray *sampled,
                         const HlAnalysis *build, const GPtrArray *fingerprints)
{
    g_autoptr(GHashTable) files = hl_files_pair(profile, build);
    g_autoptr(GHashTable) unedited = hl_files_unedited(profile, build, files, sampled);
    hl_fingerprints_match(sampled, fingerprints, files, unedited);

    unsigned fit = is_same_build(profile, build) ? UINT_MAX / 2 : 0;
    HL_EACH (const HlLine, line, profile->hotspots.lines)
        fit |= g_hash_table_lookup(files, line->site.file) != NULL;
    HL_EACH (const HlFingerprint, fingerprint, sampled)
        fit += fit && fingerprint->partner &&
               fingerprint->partner->site.line == fingerprint->site.line;
    return fit;
}

static const char *line_key(HlSite site)
{
    return hl_intern_printf("%s:%u", hl_path_base(site.file->name), site.line);
}

static void index_profile(HlShares *shares)
{
    shares->lines = g_hash_table_new(NULL, NULL);
    shares->functions = g_hash_table_new(NULL, NULL);
    /* Both lists have the heaviest first, and that is the one to keep. */
    for (guint i = shares->profile->hotspots.lines->len; i--;) {
        HlLine *line = shares->profile->hotspots.lines->pdata[i];
        if (line->site.file)
            g_hash_table_insert(shares->lines, (void *)line_key(line->site), line);
    }
    for (guint i = shares->profile->hotspots.functions->len; i--;) {
        HlFunction *function = shares->profile->hotspots.functions->pdata[i];
        g_hash_table_insert(shares->functions, (void *)hl_name_plain(function->name ?: ""),
                            function);
    }
}

bool hl_shares_init(HlShares *shares, const HlAnalysis *profile, const HlAnalysis *before,
                    const GPtrArray *old_fingerprints, const HlAnalysis *after,
                    const GPtrArray *new_fingerprints, GError **error)
{
    *shares = (HlShares){.profile = profile};
    if (!profile)
        return true;
    g_autoptr(GPtrArray) sampled = hl_fingerprints(profile);
    const unsigned old_fit = lay_over(profile, sampled, before, old_fingerprints);
    const unsigned new_fit = lay_over(profile, sampled, after, new_fingerprints);
    if (!old_fit && !new_fit)
        return hl_fail(error, HL_ERROR_FAILED,
                       "the profile has no samples in the sources of either build, so it cannot "
                       "tell which loops are hot; record one of the two");
    shares->is_old = old_fit > new_fit;
    shares->is_new = new_fit > old_fit;
    const GPtrArray *fingerprints = shares->is_old ? old_fingerprints : new_fingerprints;
    if (shares->is_old)
        lay_over(profile, sampled, before, fingerprints);
    HL_EACH (HlFingerprint, fingerprint, fingerprints) {
        fingerprint->share = 0;
        for (guint i = 0; fingerprint->partner && i < fingerprint->partner->copies->len; i++) {
            const HlLoop *loop = fingerprint->partner->copies->pdata[i];
            fingerprint->share += hl_share(profile, loop->time.own);
            fingerprint->whole_share +=
                hl_share(profile, loop->time.total) + hl_share(profile, loop->diagnosis.callee);
        }
    }
    index_profile(shares);
    return true;
}

void hl_shares_clear(HlShares *shares)
{
    g_clear_pointer(&shares->lines, g_hash_table_unref);
    g_clear_pointer(&shares->functions, g_hash_table_unref);
}

double hl_shares_of_line(const HlShares *shares, HlSite site)
{
    const HlLine *line = g_hash_table_lookup(shares->lines, line_key(site));
    return line ? hl_share(shares->profile, line->tally) + hl_share(shares->profile, line->inlined)
                : 0;
}

double hl_shares_of_function(const HlShares *shares, const char *name)
{
    const HlFunction *function = g_hash_table_lookup(shares->functions, hl_name_plain(name));
    return function ? hl_share(shares->profile, function->tally) : 0;
}
