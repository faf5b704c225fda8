/* Records a mapping when a sample first falls in it. Wrapping dlopen instead would change which
 * RUNPATH it searches, and miss the time in constructors. */
#include "correlate/record/sampler/sampler.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum {
    MAX_KNOWN = 1024,
    MISC_MMAP_BUILD_ID = 1 << 14,
};

/* The start of .eh_frame_hdr, as linkers write it. Its index follows. */
typedef struct {
    uint8_t version, frames_encoding, rows_encoding, index_encoding;
    int32_t frames;
    uint32_t rows;
} FramesHeader;

typedef struct {
    uintptr_t header_at; /* 0 if there are none */
    FramesHeader header;
    uintptr_t end; /* of the segment that holds .eh_frame */
    bool stays;    /* in the program or the C library, which are never unloaded */
} Tables;

static struct {
    atomic_uintptr_t start, end;
    Tables tables;
} known[MAX_KNOWN];
static atomic_uint known_count;

typedef struct {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, length, offset;
    uint8_t build_id_size, reserved[3], build_id[20];
    uint32_t protection, flags;
    char path[PATH_MAX + sizeof(HlSampleId)];
} MappingRecord;

typedef struct {
    uint64_t start, end, offset, inode;
    bool executable;
    const char *path;
} Mapping;

/* Too large for the stack of a small thread. */
typedef struct {
    long file;
    size_t at, filled;
    char chunk[4096], line[PATH_MAX + 128];
    MappingRecord record;
} Scan;

HL_WRAPS(dlclose)

static bool read_line(Scan *scan)
{
    for (size_t length = 0;;) {
        if (scan->at == scan->filled) {
            const long got = syscall(SYS_read, scan->file, scan->chunk, sizeof scan->chunk);
            if (got <= 0)
                return false;
            scan->at = 0;
            scan->filled = (size_t)got;
        }
        const char next = scan->chunk[scan->at++];
        if (next == '\n') {
            scan->line[length] = '\0';
            return true;
        }
        if (length < sizeof scan->line - 1)
            scan->line[length++] = next;
    }
}

/* Takes a field and its separator. The value means something if the field is a number. */
static uint64_t take_hex(const char **text, char separator)
{
    uint64_t value = 0;
    for (; **text && **text != separator; ++*text)
        value = value * 16 + (uint64_t)(**text <= '9' ? **text - '0' : **text - 'a' + 10);
    while (**text == separator)
        ++*text;
    return value;
}

/* START-END rwxp OFFSET MAJOR:MINOR INODE PATH; inodes are only compared, so any base will do. */
static Mapping parse_mapping(const char *line)
{
    Mapping mapping;
    mapping.start = take_hex(&line, '-');
    mapping.end = take_hex(&line, ' ');
    mapping.executable = line[2] == 'x';
    take_hex(&line, ' ');
    mapping.offset = take_hex(&line, ' ');
    take_hex(&line, ' ');
    mapping.inode = take_hex(&line, ' ');
    mapping.path = *line ? line : "//anon";
    return mapping;
}

static bool holds(const Mapping *mapping, uintptr_t address)
{
    return address >= mapping->start && address < mapping->end;
}

static void find_build_id_note(MappingRecord *record, uintptr_t at, const ElfW(Phdr) * segment)
{
    const uintptr_t end = at + segment->p_filesz, pad = segment->p_align == 8 ? 7 : 3;
    struct {
        ElfW(Nhdr) header;
        uint32_t name;
    } note;
    const union {
        char text[4];
        uint32_t word;
    } gnu = {"GNU"};
    while (at < end && hl_peek(&note, at, sizeof note) == sizeof note) {
        const uintptr_t value = (at + sizeof note.header + note.header.n_namesz + pad) & ~pad;
        const size_t size = note.header.n_descsz;
        if (note.header.n_type == NT_GNU_BUILD_ID && note.name == gnu.word &&
            size <= sizeof record->build_id)
            record->build_id_size = (uint8_t)hl_peek(record->build_id, value, size);
        at = (value + size + pad) & ~pad;
    }
}

static void find_frames_header(Tables *tables, uintptr_t at, const ElfW(Phdr) * segment)
{
    FramesHeader *header = &tables->header;
    if (hl_peek(header, at, sizeof *header) == sizeof *header && header->version == 1 &&
        header->frames_encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
        header->rows_encoding == DW_EH_PE_udata4 &&
        header->index_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4) &&
        sizeof *header + header->rows * sizeof(HlFrameIndexRow) <= segment->p_memsz)
        tables->header_at = at;
}

static uintptr_t frames_start(const Tables *tables)
{
    return tables->header_at + offsetof(FramesHeader, frames) + (uintptr_t)tables->header.frames;
}

/* Finds the build ID and the tables in the loaded image, since the file may have been rebuilt. */
static void read_image(MappingRecord *record, Tables *tables, uintptr_t image)
{
    ElfW(Ehdr) header;
    if (hl_peek(&header, image, sizeof header) != sizeof header ||
        header.e_ident[EI_MAG0] != ELFMAG0 || header.e_phentsize != sizeof(ElfW(Phdr)))
        return;
    uintptr_t bias = image;
    for (int pass = 0; pass < 3; pass++)
        for (size_t i = 0; i < header.e_phnum; i++) {
            ElfW(Phdr) segment;
            if (hl_peek(&segment, image + header.e_phoff + i * sizeof segment, sizeof segment) !=
                sizeof segment)
                return;
            if (pass == 0 && segment.p_type == PT_LOAD) {
                bias = image - (segment.p_vaddr - segment.p_offset);
                break;
            }
            const uintptr_t at = bias + segment.p_vaddr;
            if (pass == 1 && segment.p_type == PT_NOTE)
                find_build_id_note(record, at, &segment);
            if (pass == 1 && segment.p_type == PT_GNU_EH_FRAME)
                find_frames_header(tables, at, &segment);
            if (pass == 2 && segment.p_type == PT_LOAD && tables->header_at &&
                frames_start(tables) - at < segment.p_filesz)
                tables->end = at + segment.p_filesz;
        }
}

static void write_mapping(MappingRecord *record, const Mapping *mapping)
{
    const HlSampleId id = hl_sample_id();
    size_t length = 0;
    for (; mapping->path[length] && length < PATH_MAX - 1; length++)
        record->path[length] = mapping->path[length];
    const size_t padded = (length + 8) & ~(size_t)7;
    memcpy(record->path + padded, &id, sizeof id);
    record->header = (struct perf_event_header){
        PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | (record->build_id_size ? MISC_MMAP_BUILD_ID : 0),
        (uint16_t)(offsetof(MappingRecord, path) + padded + sizeof id)};
    record->pid = id.pid;
    record->tid = id.tid;
    record->start = mapping->start;
    record->length = mapping->end - mapping->start;
    record->offset = mapping->offset;
    record->protection = PROT_READ | PROT_EXEC;
    record->flags = MAP_PRIVATE;
    hl_write(&record->header);
}

static void remember(const Mapping *mapping, const Tables *tables)
{
    const unsigned slot = known_count++ % MAX_KNOWN;
    known[slot].end = 0;
    known[slot].tables = *tables;
    known[slot].start = mapping->start;
    known[slot].end = mapping->end;
}

static bool scan_for(Scan *scan, uintptr_t address)
{
    Mapping first = {0}; /* of the file being passed; with lld, several start at offset 0 */
    while (read_line(scan)) {
        const Mapping mapping = parse_mapping(scan->line);
        if (mapping.inode && mapping.inode != first.inode && mapping.offset == 0)
            first = mapping;
        if (address >= mapping.end)
            continue;
        if (address < mapping.start || !mapping.executable)
            return false;
        Tables tables = {0};
        if (first.start && mapping.inode == first.inode)
            read_image(&scan->record, &tables, first.start);
        else if (mapping.start == getauxval(AT_SYSINFO_EHDR))
            read_image(&scan->record, &tables, mapping.start);
        tables.stays =
            holds(&mapping, getauxval(AT_ENTRY)) || holds(&mapping, (uintptr_t)getauxval);
        write_mapping(&scan->record, &mapping);
        remember(&mapping, &tables);
        return true;
    }
    return false;
}

bool hl_mapping_is_known(uintptr_t address)
{
    for (unsigned i = 0; i < known_count && i < MAX_KNOWN; i++)
        if (address >= known[i].start && address < known[i].end)
            return true;
    return false;
}

/* The C library unloads some modules without dlclose, so the header must show that the tables are
 * still there. They then stay, as code that is running cannot be unloaded. */
void hl_mapping_frames(uintptr_t address, HlCallFrames *frames)
{
    Tables tables = {0};
    for (unsigned i = 0; i < known_count && i < MAX_KNOWN && !tables.end; i++)
        if (address >= known[i].start && address < known[i].end)
            tables = known[i].tables;
    if (tables.end && frames->base == tables.header_at)
        return;
    *frames = (HlCallFrames){0};
    FramesHeader now = tables.header;
    if (!tables.end ||
        (!tables.stays && hl_peek(&now, tables.header_at, sizeof now) != sizeof now) ||
        now.frames != tables.header.frames || now.rows != tables.header.rows)
        return;
    const uintptr_t start = frames_start(&tables);
    *frames = (HlCallFrames){(const uint8_t *)start,
                             tables.end - start,
                             start,
                             (const HlFrameIndexRow *)(tables.header_at + sizeof now),
                             now.rows,
                             tables.header_at};
}

static bool record_from(const char *maps, uintptr_t address)
{
    Scan *scan = hl_pages_new(sizeof *scan);
    if (!scan)
        return false;
    scan->file = syscall(SYS_openat, AT_FDCWD, maps, O_RDONLY | O_CLOEXEC);
    const bool found = scan->file >= 0 && scan_for(scan, address);
    if (scan->file >= 0)
        syscall(SYS_close, scan->file);
    hl_pages_free(scan, sizeof *scan);
    return found;
}

/* The first file is empty once the main thread has ended. Under qemu-user, the second has the
 * emulator's own mappings. */
bool hl_mapping_record(uintptr_t address)
{
    return hl_mapping_is_known(address) || record_from("/proc/self/maps", address) ||
           record_from("/proc/thread-self/maps", address);
}

void hl_mappings_forget(void)
{
    for (unsigned i = 0; i < known_count && i < MAX_KNOWN; i++)
        known[i].end = 0;
    known_count = 0;
}

/* The next library may be loaded at the same address. */
HL_EXPORT int dlclose(void *handle)
{
    const int result = HL_NEXT(dlclose)(handle);
    hl_mappings_forget();
    return result;
}
