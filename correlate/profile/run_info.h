/* What the recorder knew of a run, and perf.data has no place for. It is kept beside the profile:
 * .NAME.info for NAME. */
#pragma once

#include "correlate/model/figures.h"

/* The digest of a file that had changed by the end of the run; no binary has it. */
#define HL_DIGEST_CHANGED "changed"

typedef struct HlRunInfo HlRunInfo;

/* In nanoseconds; zero if it is not known, or if only part of the run was meant to be sampled. */
typedef struct {
    uint64_t user, system;
} HlCpuTime;

/* In bytes; zero if they are not known. */
typedef struct {
    uint64_t faulted; /* a small page for each fault that read no file */
    uint64_t peak;    /* resident in one process */
} HlPageUse;

HlRunInfo *hl_run_info_new(void);
void hl_run_info_free(HlRunInfo *info);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlRunInfo, hl_run_info_free)

/* Empty if the profile has none, or is not the file that it was written for. */
HlRunInfo *hl_run_info_read(const char *profile);
bool hl_run_info_write(HlRunInfo *info, const char *profile, GError **error);

/* Whether the profile is shorter than it was; its CPU time is then not known. */
bool hl_run_info_is_cut(const HlRunInfo *info);

HlCpuTime hl_run_info_cpu_time(HlRunInfo *info);
void hl_run_info_set_cpu_time(HlRunInfo *info, HlCpuTime time);

HlPageUse hl_run_info_memory(HlRunInfo *info);
void hl_run_info_set_memory(HlRunInfo *info, HlPageUse memory);

/* That of hl_binary_digest, for a sampled file without a build ID. Interned, or NULL. */
const char *hl_run_info_digest(HlRunInfo *info, const char *path);
void hl_run_info_set_digest(HlRunInfo *info, const char *path, const char *digest);

bool hl_run_info_has_registers(HlRunInfo *info);
void hl_run_info_set_has_registers(HlRunInfo *info, bool has_registers);

HlCaches hl_run_info_caches(HlRunInfo *info);
void hl_run_info_set_caches(HlRunInfo *info, HlCaches caches);

/* Moves the figures of a file's loops into a table, which is made if need be. */
void hl_run_info_take_figures(HlRunInfo *info, const char *path, const char *build_id,
                              GHashTable **table);
void hl_run_info_add_figures(HlRunInfo *info, const char *path, const char *build_id,
                             const HlLoopFigures *figures);
