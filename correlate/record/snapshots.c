#include "correlate/record/snapshots.h"

#include <glib.h>
#include <sys/shm.h>

HlSnapshotMemory hl_snapshot_memory_new(void)
{
    const int id = shmget(IPC_PRIVATE, sizeof(HlSnapshots), IPC_CREAT | 0600);
    HlSnapshots *snapshots = shmat(id, NULL, 0);
    /* Linux lets others attach it until the last process has let go. */
    shmctl(id, IPC_RMID, NULL);
    if ((intptr_t)snapshots == -1)
        return (HlSnapshotMemory){NULL, -1};
    snapshots->cookie = (uint64_t)g_random_int() << 32 | g_random_int() | 1;
    return (HlSnapshotMemory){snapshots, id};
}

void hl_snapshot_memory_clear(HlSnapshotMemory *memory)
{
    g_clear_pointer(&memory->snapshots, shmdt);
}

bool hl_snapshot_memory_is_in_use(const HlSnapshotMemory *memory)
{
    struct shmid_ds status;
    return shmctl(memory->id, IPC_STAT, &status) == 0 && status.shm_nattch > 1;
}
