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
HlTrips hl_estimate_trips(const GArray *progress);

/* addresses.c. Gathers the addresses of a loop's accesses, sample by sample, in order of time. */
typedef struct HlAddressLog HlAddressLog;

typedef struct {
    uint32_t pid, tid;
    uint64_t time;
} HlSampleOrigin;

/* Threads count as running together if their samples are at most `window` nanoseconds apart. */
HlAddressLog *hl_address_log_new(const HlDataFlow *pass, uint64_t window);
void hl_address_log_add(HlAddressLog *log, HlValuation *now, HlLoopProgress progress,
                        HlSampleOrigin origin);

/* Frees the log. */
void hl_address_log_finish(HlAddressLog *log, HlLoopFigures *figures);
