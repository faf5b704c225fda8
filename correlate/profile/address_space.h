/* What each process had mapped at each moment. All history is kept, so samples can be looked up in
 * any order, and need be neither sorted nor stored. */
#pragma once

#include "correlate/profile/profile.h"

typedef struct {
    uint64_t start, end;
    uint64_t offset; /* of `start` in the file */
    const HlModule *module;
} HlMapping;

typedef struct {
    uint64_t since;
    const HlModule *program; /* the first file mapped after exec, or NULL */
    const struct HlBoundary *root;
} HlAddressSpace;

typedef struct HlProcesses HlProcesses;

HlProcesses *hl_processes_new(void);
void hl_processes_free(HlProcesses *processes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlProcesses, hl_processes_free)

/* Changes must come in order of time. A mapping replaces whatever it overlaps. */
void hl_processes_map(HlProcesses *processes, uint32_t pid, uint64_t time,
                      const HlMapping *mapping);
void hl_processes_fork(HlProcesses *processes, uint32_t pid, uint64_t time, uint32_t parent);
void hl_processes_exec(HlProcesses *processes, uint32_t pid, uint64_t time);

/* After the changes up to and including `time`; empty for an unknown process. */
HlAddressSpace hl_processes_at(const HlProcesses *processes, uint32_t pid, uint64_t time);

/* NULL where nothing is mapped. */
const HlMapping *hl_address_space_find(const HlAddressSpace *space, uint64_t address);
