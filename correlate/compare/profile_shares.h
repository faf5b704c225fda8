/* A profile of either build, or of one much like them, laid over the loops of both. */
#pragma once

#include "correlate/compare/loop_fingerprint.h"

typedef struct {
    const HlAnalysis *profile; /* NULL without one */
    bool is_old;               /* the build that it fits better */
    bool is_new;               /* the same; neither is set if it fits both alike */
    GHashTable *lines;         /* "BASE NAME:LINE" to its HlLine */
    GHashTable *functions;     /* a function's plain name to its HlFunction */
} HlShares;

/* Sets `share` in one build's fingerprints. Fails if the profile has nothing of either build. */
bool hl_shares_init(HlShares *shares, const HlAnalysis *profile, const HlAnalysis *before,
                    const GPtrArray *old_fingerprints, const HlAnalysis *after,
                    const GPtrArray *new_fingerprints, GError **error);
void hl_shares_clear(HlShares *shares);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlShares, hl_shares_clear)

/* The share of a line of the profiled build, with what was inlined there, and of a function. */
double hl_shares_of_line(const HlShares *shares, HlSite site);
double hl_shares_of_function(const HlShares *shares, const char *name);
