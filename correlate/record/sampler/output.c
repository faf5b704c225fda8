/* Appends records to the profile. Each is one write, so processes need not take turns, and nothing
 * waits in a buffer when the program dies. */
#include "correlate/record/sampler/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <time.h>

enum {
    RECORD_FINISHED_ROUND = 68,
    ROUND_BYTES = 1 << 20, /* readers sort by time, and hold two rounds in memory */
    HIGH_DESCRIPTOR = 1000,
};

static atomic_int descriptor = -1;
static _Atomic uint64_t device, inode;

static HlControl no_control;
static volatile HlControl *control = &no_control;
static char control_path[PATH_MAX + sizeof HL_CONTROL_SUFFIX];
static atomic_bool has_failed;
static HlSnapshots *snapshots;

static void attach_snapshots(void)
{
    struct shmid_ds status;
    if (!control->snapshots_cookie ||
        syscall(SYS_shmctl, control->snapshots_id, IPC_STAT, &status) != 0 ||
        status.shm_segsz != sizeof *snapshots)
        return;
    const long memory = syscall(SYS_shmat, control->snapshots_id, NULL, 0);
    if (memory == -1)
        return;
    if (((const HlSnapshots *)memory)->cookie == control->snapshots_cookie)
        snapshots = (HlSnapshots *)memory;
    else
        syscall(SYS_shmdt, memory);
}

HlSnapshot *hl_next_snapshot(void)
{
    return snapshots ? hl_snapshots_next(snapshots) : NULL;
}

void hl_control_map(void)
{
    if (strlen(hl_settings.path) >= PATH_MAX)
        return;
    stpcpy(stpcpy(control_path, hl_settings.path), HL_CONTROL_SUFFIX);
    const long file = syscall(SYS_openat, AT_FDCWD, control_path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return;
    const long page =
        syscall(SYS_mmap, NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0L);
    syscall(SYS_close, file);
    if (page != -1)
        control = (HlControl *)page;
    attach_snapshots();
}

static bool has_stopped(void)
{
    return control->is_full || control->write_error || has_failed;
}

bool hl_wants_samples(void)
{
    return control->state != HL_PAUSED && !has_stopped();
}

static uint64_t limit_of(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    syscall(SYS_prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

/* A high number leaves the program the descriptors that it would have had. */
static int open_profile(struct stat *status)
{
    const long low =
        syscall(SYS_openat, AT_FDCWD, hl_settings.path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (low < 0)
        return -1;
    const uint64_t limit = limit_of(RLIMIT_NOFILE);
    long high = -1;
    for (uint64_t from = limit > HIGH_DESCRIPTOR ? HIGH_DESCRIPTOR : limit - 1;
         high < 0 && from > STDERR_FILENO; from /= 2)
        high = syscall(SYS_fcntl, low, F_DUPFD_CLOEXEC, from);
    syscall(SYS_close, low);
    if (syscall(SYS_fstat, high, status) != 0)
        return -1;
    device = status->st_dev;
    inode = status->st_ino;
    return (int)high;
}

/* The program may have closed the descriptor, or put a file of its own there. */
static int profile_descriptor(struct stat *status)
{
    int known = descriptor;
    if (syscall(SYS_fstat, known, status) == 0 && status->st_dev == device &&
        status->st_ino == inode)
        return known;
    const int opened = open_profile(status);
    if (opened < 0 || atomic_compare_exchange_strong(&descriptor, &known, opened) ||
        known == opened)
        return opened;
    syscall(SYS_close, opened);
    return known;
}

/* Nothing may follow a torn record. The others are not told through the mapping, where a store on
 * a full copy-on-write file system would kill the program. */
static void append(int file, const struct perf_event_header *record)
{
    const long written = syscall(SYS_write, file, record, (size_t)record->size);
    const int32_t failure = written < 0 ? errno : ENOSPC;
    if (written == record->size || failure == EBADF) /* the program may close it at any time */
        return;
    has_failed = true;
    const long told = syscall(SYS_openat, AT_FDCWD, control_path, O_WRONLY | O_CLOEXEC);
    syscall(SYS_pwrite64, told, &failure, sizeof failure, offsetof(HlControl, write_error));
    syscall(SYS_close, told);
}

void hl_write(const struct perf_event_header *record)
{
    static const struct perf_event_header round = {RECORD_FINISHED_ROUND, 0, sizeof round};
    struct stat status;
    const int file = profile_descriptor(&status);
    if (file < 0)
        return;
    /* Passing the file size limit would kill the program. The margin is for other writers. */
    const uint64_t before = (uint64_t)status.st_size, after = before + record->size;
    if (control->limit && after > control->limit)
        control->is_full = true;
    if (has_stopped())
        return;
    if (after + UINT16_MAX > limit_of(RLIMIT_FSIZE)) {
        control->met_size_limit = true;
        return;
    }
    append(file, record);
    if (before / ROUND_BYTES != after / ROUND_BYTES && !has_stopped())
        append(file, &round);
}

HlSampleId hl_sample_id(void)
{
    struct timespec now = {0};
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return (HlSampleId){(uint32_t)getpid(), (uint32_t)syscall(SYS_gettid),
                        (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec};
}

void hl_write_name(bool after_exec)
{
    const HlSampleId id = hl_sample_id();
    struct {
        struct perf_event_header header;
        uint32_t pid, tid;
        char name[16];
        HlSampleId id;
    } record = {{PERF_RECORD_COMM, after_exec ? PERF_RECORD_MISC_COMM_EXEC : 0, sizeof record},
                id.pid,
                id.tid,
                "",
                id};
    syscall(SYS_prctl, PR_GET_NAME, record.name);
    hl_write(&record.header);
}

void hl_write_fork(uint32_t parent_pid, uint32_t parent_tid)
{
    const HlSampleId id = hl_sample_id();
    const struct {
        struct perf_event_header header;
        uint32_t pid, parent_pid, tid, parent_tid;
        uint64_t time;
        HlSampleId id;
    } record = {
        {PERF_RECORD_FORK, 0, sizeof record}, id.pid, parent_pid, id.tid, parent_tid, id.time, id};
    hl_write(&record.header);
}
