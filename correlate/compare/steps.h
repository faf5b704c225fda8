/* The steps of changes.c. */
#pragma once

#include "correlate/compare/changes.h"

/* Which files of two builds stand for each other. */

/* A table from each HlFile of either build to that of the other whose path ends most alike. It
 * has the files with loops or remarks, and those that were compiled or read. */
GHashTable *hl_files_pair(const HlAnalysis *before, const HlAnalysis *after);

/* The set of the files of `before`'s fingerprints that are known to have their partners' text. */
GHashTable *hl_files_unedited(const HlAnalysis *before, const HlAnalysis *after, GHashTable *pairs,
                              const GPtrArray *fingerprints);

/* Sets the `partner` of the HlFingerprints in both arrays, which are by site. `files` is from
 * hl_files_pair, and `unedited` is the set of `before`'s files whose lines have not moved. */
void hl_fingerprints_match(const GPtrArray *before, const GPtrArray *after, GHashTable *files,
                           GHashTable *unedited);

/* Whether a scalar loop that seems new, or that the compiler has new words for, may be an old
 * vector loop. */

/* What leaves that open, and the remedy; NULL if nothing does. The loops have been paired, and
 * `files` is from hl_files_pair. */
const char *hl_ambiguity(const HlChanges *changes, const GPtrArray *old_fingerprints,
                         const HlFingerprint *new, GHashTable *files);

/* What became of one loop from one build to the next. */

/* Whether there is a change to tell. Sets its kind and its two loops; one that only the source
 * shows is NULL. */
bool hl_loop_change_compare(const HlFingerprint *old, const HlFingerprint *new, HlChange *change);

/* The first copy that is scalar for a fault of its own, or NULL. */
const HlLoop *hl_loop_change_missed_copy(const HlFingerprint *fingerprint);

/* The first copy with vector code, or NULL. */
const HlLoop *hl_loop_change_vector_copy(const HlFingerprint *fingerprint);

/* "stopped vectorizing", "narrower vectors: 128 bits, was 256". */
const char *hl_loop_change_headline(const HlChange *change);

/* Adds an HlChange for each that is hot or, without a profile, that is in a loop. `timed_by` leads
 * from a loop of the new build to the HlFingerprint that has its share. */
void hl_inlining_compare(HlChanges *changes, const HlShares *shares, GHashTable *timed_by);

/* A generous factor; infinite if the loop now does work of unknown size. `before` may be NULL, and
 * `after` is a loop of `analysis`. */
double hl_slowdown(const HlLoop *before, const HlLoop *after, const HlAnalysis *analysis);

/* For a loop that had better vector code, makes its hints point to the edit, and none say to leave
 * it. `same_file`: its file is known to have the old text. */
void hl_culprit_advise(const HlChanges *changes, const HlChange *change, bool same_file);

/* After pairing, adds an HL_CHANGE_UNSEEN for each old loop that the new build neither shows nor
 * shows to be gone. `settled` is the set of the fingerprints that have a change. */
void hl_unseen_add(HlChanges *changes, const GPtrArray *fingerprints, GHashTable *settled);
