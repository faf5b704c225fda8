/* From the registers of a run's samples to the figures that its recording keeps. */
#pragma once

#include "correlate/machine/progress.h"
#include "correlate/profile/profile.h"
#include "correlate/profile/run_info.h"
#include "correlate/record/snapshots.h"

/* registers.c. Finds the snapshots' samples while a profile is read. */
typedef struct HlSnapshotIndex HlSnapshotIndex;
HlSnapshotIndex *hl_snapshot_index_new(const HlSnapshots *snapshots, HlProfile *profile);
void hl_snapshot_index_free(HlSnapshotIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlSnapshotIndex, hl_snapshot_index_free)

/* Once it is read: whether a module has enough of them. */
bool hl_snapshot_index_has(const HlSnapshotIndex *index, const HlModule *module);

/* For such a module, adds the figures of each loop, and returns whether there are any. */
bool hl_snapshot_index_derive(const HlSnapshotIndex *index, const HlModule *module,
                              HlBinary *binary, HlRunInfo *info);

/* trips.c. `progress` has an HlLoopProgress for each sample. */
void hl_estimate_passes(const GArray *progress, HlLoopFigures *figures);

typedef struct {
    uint32_t pid, tid;
    uint64_t time;
} HlSampleOrigin;

typedef struct {
    HlSampleOrigin origin;
    uint64_t address, instruction;
    HlLoopFigures *figures;
} HlSampledStore;

/* addresses.c. Gathers the addresses of a loop's accesses, and adds to a list of HlSampledStore. */
typedef struct HlAddressLog HlAddressLog;
HlAddressLog *hl_address_log_new(const HlDataFlow *pass, HlLoopFigures *figures, GArray *stores);
void hl_address_log_add(HlAddressLog *log, HlValuation *now, HlLoopProgress progress,
                        HlSampleOrigin origin);

/* Completes the figures, and frees the log. */
void hl_address_log_finish(HlAddressLog *log);

/* sharing.c. Notes in their figures which stores, of any loops, follow another thread's to the same
 * cache line within `window` nanoseconds. */
void hl_find_shared_lines(GArray *stores, uint64_t window);
