/* The recorder's side of the built-in sampler. */
#include "ccff/base/files.h"
#include "correlate/record/protocol.h"
#include "correlate/record/samplers.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <glib/gstdio.h>
#include <sys/resource.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#define LIBRARY "hotloop-sampler.so"
#define PRELOAD_SPECIALS ": $" /* LD_PRELOAD has no way to quote these */

enum {
    RECORD_HEADER_ATTR = 64,
};

typedef struct {
    char magic[8];
    uint64_t size;
    struct perf_event_header header;
    char attr[PERF_ATTR_SIZE_VER3]; /* an old size, which every perf knows */
    uint64_t id;
} Preamble;

static char *find_library(GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return NULL;
    g_autofree char *directory = g_path_get_dirname(self);
    g_autofree char *beside = g_canonicalize_filename(LIBRARY, directory);
    g_autofree char *installed = g_canonicalize_filename("../lib/hotloop/" LIBRARY, directory);
    if (g_access(beside, R_OK) == 0)
        return g_steal_pointer(&beside);
    if (g_access(installed, R_OK) == 0)
        return g_steal_pointer(&installed);
    hl_fail(error, HL_ERROR_FAILED,
            "the built-in sampler is missing: tried %s and %s; install hotloop again, with "
            "'make install'",
            beside, installed);
    return NULL;
}

/* A name for the library that LD_PRELOAD can hold. TMPDIR could be no better than its own. */
static char *preload_name(HlBuiltin *builtin, GError **error)
{
    g_autofree char *library = find_library(error);
    if (!library || !strpbrk(library, PRELOAD_SPECIALS))
        return g_steal_pointer(&library);
    char directory[] = "/tmp/hotloop-XXXXXX";
    if (g_mkdtemp_full(directory, 0755)) {
        builtin->link_directory = g_strdup(directory);
        g_autofree char *link = g_build_filename(directory, LIBRARY, NULL);
        if (symlink(library, link) == 0)
            return g_steal_pointer(&link);
    }
    hl_fail(error, HL_ERROR_FAILED,
            "cannot link to %s from /tmp: %s; move hotloop to a path without blanks or colons",
            library, g_strerror(errno));
    return NULL;
}

static uint64_t period_of(const HlSampling *sampling)
{
    return 1000000000 / sampling->frequency;
}

static bool create(const char *path, const void *bytes, size_t size, GError **error)
{
    return hl_write_file(path, bytes, size) ||
           hl_fail(error, HL_ERROR_FAILED, "cannot write %s: %s", path, g_strerror(errno));
}

static bool write_preamble(const HlSampling *sampling, GError **error)
{
    const struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .size = PERF_ATTR_SIZE_VER3,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_freq = sampling->frequency,
        .sample_type = HL_SAMPLE_TYPE | PERF_SAMPLE_CALLCHAIN,
        .config2 = sampling->stacks ? 0 : HL_NEAREST_CALLERS_MARK,
        .freq = true,
        .inherit = true,
        .mmap = true,
        .mmap2 = true,
        .comm = true,
        .comm_exec = true,
        .task = true,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
    Preamble preamble = {
        .magic = "PERFILE2",
        .size = offsetof(Preamble, header),
        .header = {RECORD_HEADER_ATTR, 0, sizeof preamble - offsetof(Preamble, header)},
        .id = 1,
    };
    memcpy(preamble.attr, &attr, sizeof preamble.attr);
    return create(sampling->path, &preamble, sizeof preamble, error);
}

/* Adds to the end of a list that colons separate. */
static void append_variable(GStrv *environment, const char *name, const char *item)
{
    const char *old = g_environ_getenv(*environment, name);
    g_autofree char *value = old && *old ? g_strjoin(":", old, item, NULL) : g_strdup(item);
    *environment = g_environ_setenv(*environment, name, value, true);
}

HlBuiltin *hl_builtin_new(const HlSampling *sampling, GError **error)
{
    g_autoptr(HlBuiltin) builtin = g_new0(HlBuiltin, 1);
    g_autofree char *library = preload_name(builtin, error);
    if (!library || !write_preamble(sampling, error))
        return NULL;
    /* Not made canonical: ".." after a symbolic link is not the parent in the text. */
    g_autofree char *here = g_get_current_dir();
    g_autofree char *path =
        g_build_filename(g_path_is_absolute(sampling->path) ? "" : here, sampling->path, NULL);
    g_autofree char *settings =
        g_strdup_printf("%" G_GUINT64_FORMAT ",%d,%s", period_of(sampling), sampling->stacks, path);
    builtin->environment = g_environ_setenv(g_get_environ(), HL_SAMPLER_VARIABLE, settings, true);
    const HlSnapshots *snapshots = sampling->memory.snapshots;
    const HlControl control = {.state = sampling->start_paused ? HL_PAUSED : 0,
                               .limit = sampling->limit,
                               .snapshots_cookie = snapshots ? snapshots->cookie : 0,
                               .snapshots_id = sampling->memory.id};
    builtin->control_path = g_strconcat(path, HL_CONTROL_SUFFIX, NULL);
    if (!create(builtin->control_path, &control, sizeof control, error))
        return NULL;
    builtin->environment =
        g_environ_setenv(builtin->environment, HL_CONTROL_VARIABLE, builtin->control_path, true);
    append_variable(&builtin->environment, "LD_PRELOAD", library);
    append_variable(&builtin->environment, "ASAN_OPTIONS", HL_ASAN_OPTION);
    return g_steal_pointer(&builtin);
}

void hl_builtin_free(HlBuiltin *builtin)
{
    if (builtin->link_directory) {
        g_autofree char *link = g_build_filename(builtin->link_directory, LIBRARY, NULL);
        g_unlink(link);
        g_rmdir(builtin->link_directory);
    }
    if (builtin->control_path)
        g_unlink(builtin->control_path);
    g_free(builtin->control_path);
    g_free(builtin->link_directory);
    g_strfreev(builtin->environment);
    g_free(builtin);
}

HlControl hl_builtin_control(const HlBuiltin *builtin)
{
    HlControl control = {0};
    g_autofree char *bytes = NULL;
    size_t size;
    if (g_file_get_contents(builtin->control_path, &bytes, &size, NULL) && size == sizeof control)
        memcpy(&control, bytes, size);
    return control;
}

typedef struct {
    size_t whole; /* bytes, up to the end of the last whole record */
    uint64_t nanoseconds;
} Extent;

static Extent measure(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    const size_t size = file ? g_mapped_file_get_length(file) : 0;
    Extent extent = {MIN(sizeof(Preamble), size), 0};
    for (HlSampleRecord record = {0}; extent.whole + sizeof record.header <= size;
         extent.whole += record.header.size) {
        const size_t left = size - extent.whole;
        memcpy(&record, g_mapped_file_get_contents(file) + extent.whole, MIN(sizeof record, left));
        if (!record.header.size || record.header.size > left)
            break;
        if (record.header.type == PERF_RECORD_SAMPLE)
            extent.nanoseconds += record.period;
    }
    return extent;
}

double hl_builtin_seconds(const char *path)
{
    return (double)measure(path).nanoseconds / 1e9;
}

bool hl_builtin_finish(const HlBuiltin *builtin, const char *path, GError **error)
{
    /* A limit that the command set for a child of its own is no failure of the recording. */
    struct rlimit limit;
    const bool limited = !getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur != RLIM_INFINITY;
    const HlControl control = hl_builtin_control(builtin);
    const int failure = control.write_error ?: control.met_size_limit && limited ? EFBIG : 0;
    if (!failure)
        return true;
    const bool torn = truncate(path, (off_t)measure(path).whole);
    return hl_fail(error, HL_ERROR_TRUNCATED, "the profile could not be written%s (%s)",
                   torn ? "" : " to its end", g_strerror(failure));
}

static bool has_interpreter(Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return true;
    return false;
}

/* The loader, run by hand, has no interpreter either; unlike a static program, it has a soname. */
static bool has_soname(Elf *elf)
{
    GElf_Shdr header;
    GElf_Dyn entry;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_DYNAMIC)
            for (int i = 0; gelf_getdyn(elf_getdata(section, NULL), i, &entry); i++)
                if (entry.d_tag == DT_SONAME)
                    return true;
    return false;
}

static bool gains_privilege(int file)
{
    struct stat status;
    return fstat(file, &status) == 0 &&
           (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
            ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
            (getuid() != 0 && fgetxattr(file, "security.capability", NULL, 0) > 0));
}

static const HlObstacle *obstacle_in(Elf *elf, int file)
{
    static const HlObstacle narrow = {"is a 32-bit program", "build it for 64 bits", true};
    static const HlObstacle is_static = {"is statically linked", "link it without -static", false};
    static const HlObstacle privileged = {"is setuid, setgid or has capabilities",
                                          "run a plain copy of it", false};
    if (elf_kind(elf) != ELF_K_ELF)
        return NULL;
    if (gelf_getclass(elf) == ELFCLASS32)
        return &narrow;
    if (!has_interpreter(elf) && !has_soname(elf))
        return &is_static;
    return gains_privilege(file) ? &privileged : NULL;
}

const HlObstacle *hl_builtin_obstacle(const char *program)
{
    const int file = open(program, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    const HlObstacle *obstacle = obstacle_in(elf, file);
    elf_end(elf);
    close(file);
    return obstacle;
}
