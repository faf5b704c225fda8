#include "correlate/binary/finder.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

#include "ccff/path/path.h"
#include "correlate/binary/package.h"
#include "correlate/binary/parts.h"

#define SYSTEM_DIR "/usr/lib/debug"

enum {
    MOST_LEVELS_UP = 3 /* from a binary to the top of its moved build tree */
};

struct HlFinder {
    const char *const *dirs;
    bool debuginfod;
    const GPtrArray *given;
    HlDebugDirIndex *dir_index;
};

/* The search for one ELF file. Once it is found, the calls that try further places do nothing. */
typedef struct {
    HlFinder *finder;
    GPtrArray *tried;
    HlDebugGaps *gaps;
    const char *build_id;
    GElf_Word crc; /* decides where there is no build ID */
    bool wants_code;
    bool found;
    const char *path;
    HlElfImage *image; /* before `found`, a file of this build that has only symbols */
} Quest;

HlFinder *hl_finder_new(const HlDebugPlaces *places, const GPtrArray *given)
{
    static const char *const no_dirs[] = {NULL};
    const char *const *dirs = places->dirs ?: no_dirs;
    HlFinder *finder = g_new(HlFinder, 1);
    *finder = (HlFinder){dirs, places->debuginfod, given, hl_debug_dir_index_new(dirs)};
    return finder;
}

void hl_finder_free(HlFinder *finder)
{
    hl_debug_dir_index_free(finder->dir_index);
    g_free(finder);
}

void hl_tried(GPtrArray *tried, const char *path, const char *what)
{
    g_ptr_array_add(tried, (void *)hl_intern_printf("%s: %s", path, what));
}

static void note_failure(Quest *quest, const char *place, const char *reason)
{
    hl_tried(quest->tried, place, reason);
    if (!quest->gaps->unreadable && !g_str_equal(reason, "absent"))
        quest->gaps->unreadable = hl_intern_printf("%s: %s", place, reason);
}

static bool belongs(const Quest *quest, const HlElfImage *image)
{
    if (quest->build_id && (image->build_id || !quest->crc))
        return image->build_id == quest->build_id;
    size_t size = 0;
    const char *bytes = elf_rawfile(image->elf, &size);
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == quest->crc;
}

static void try_file(Quest *quest, const char *path)
{
    if (quest->found)
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(HlElfImage) image = hl_elf_image_open(path, &error);
    if (!image) {
        note_failure(quest, path,
                     g_file_test(path, G_FILE_TEST_EXISTS) ? error->message : "absent");
        return;
    }
    if (!belongs(quest, image)) {
        hl_tried(quest->tried, path, "another build");
        quest->gaps->refused = quest->gaps->refused ?: hl_intern(path);
        return;
    }
    quest->found = quest->wants_code ? hl_elf_image_has_code(image) : hl_elf_image_has_dwarf(image);
    hl_tried(quest->tried, path,
             quest->found        ? "found"
             : quest->wants_code ? "no machine code"
                                 : "no debug info");
    if (quest->found || (!quest->image && hl_elf_image_section_named(image, ".symtab"))) {
        g_clear_pointer(&quest->image, hl_elf_image_close);
        quest->image = g_steal_pointer(&image);
        quest->path = hl_intern(path);
    }
}

static void try_in(Quest *quest, const char *top, const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(top, dir, name, NULL);
    try_file(quest, path);
}

static void try_each(Quest *quest, const GPtrArray *paths)
{
    HL_EACH (const char, path, paths)
        try_file(quest, path);
}

static void try_id_tree(Quest *quest, const char *top, const char *suffix)
{
    const char *id = quest->build_id;
    if (id && strlen(id) > 2)
        try_in(quest, top, ".build-id", hl_intern_printf("%.2s/%s%s", id, id + 2, suffix));
}

static void try_debug_dirs(Quest *quest, const char *suffix)
{
    for (const char *const *dir = quest->finder->dirs; *dir; dir++)
        try_id_tree(quest, *dir, suffix);
    if (!quest->found && quest->build_id)
        try_each(quest, hl_debug_dir_index_built(quest->finder->dir_index, quest->build_id));
}

static void try_perf_cache(Quest *quest, const char *member)
{
    try_id_tree(quest, hl_intern_printf("%s/.debug", g_get_home_dir()), member);
}

static void try_server(Quest *quest, const char *kind)
{
    if (quest->found || !quest->finder->debuginfod || !quest->build_id)
        return;
    const char *fault, *path = hl_debuginfod_fetch(kind, quest->build_id, &fault);
    if (path)
        try_file(quest, path);
    else
        note_failure(quest, "debuginfod", fault);
}

HlBinary *hl_finder_binary(HlFinder *finder, const char *build_id, GPtrArray *tried)
{
    Quest quest = {finder, tried, &(HlDebugGaps){0}, .build_id = build_id, .wants_code = true};
    try_debug_dirs(&quest, "");
    try_perf_cache(&quest, "/elf");
    try_server(&quest, "executable");
    g_clear_pointer(&quest.image, hl_elf_image_close);
    return quest.found ? hl_binary_open(quest.path, NULL) : NULL;
}

/* Where the file itself is, when `path` is a symbolic link. */
static const char *home_of(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *dir = g_path_get_dirname(real ?: path);
    return hl_intern(dir);
}

static void try_given(Quest *quest, const HlBinary *binary)
{
    HL_EACH (const HlBinary, other, quest->finder->given) {
        if (other == binary)
            continue;
        const char *name = hl_path_base(other->path);
        const bool same_id = quest->build_id && other->image->build_id == quest->build_id;
        const bool looks_like_it =
            !hl_elf_image_has_code(other->image) &&
            (!quest->build_id || g_str_has_prefix(name, hl_path_base(binary->path)));
        if (same_id || looks_like_it || name == quest->gaps->link)
            try_file(quest, other->path);
    }
}

static void try_beside(Quest *quest, const char *path, const char *link)
{
    const char *home = home_of(path);
    if (!g_str_equal(link, hl_path_base(path)))
        try_in(quest, home, "", link);
    try_in(quest, home, ".debug", link);
}

/* Returns whether the file was found in a place of the user's. */
static bool seek_debug_file(Quest *quest, const HlBinary *binary, const char *sampled_path)
{
    const char *link =
        quest->gaps->link ?: hl_intern_printf("%s.debug", hl_path_base(sampled_path));
    try_given(quest, binary);
    try_beside(quest, binary->path, link);
    if (home_of(sampled_path) != home_of(binary->path))
        try_beside(quest, sampled_path, link);
    try_debug_dirs(quest, ".debug");
    if (!quest->found)
        try_each(quest, hl_debug_dir_index_named(quest->finder->dir_index, link));
    if (quest->found)
        return true;
    try_id_tree(quest, SYSTEM_DIR, ".debug");
    try_in(quest, SYSTEM_DIR, home_of(sampled_path), link);
    try_perf_cache(quest, "/debug");
    try_perf_cache(quest, "/elf");
    return false;
}

static void attach_debug_file(Quest quest, HlBinary *binary, const char *sampled_path,
                              HlDebugWant want)
{
    quest.build_id = binary->image->build_id;
    quest.gaps->link = hl_intern(dwelf_elf_gnu_debuglink(binary->image->elf, &quest.crc));
    if (!quest.build_id && !quest.gaps->link)
        return;
    const bool is_supplied = seek_debug_file(&quest, binary, sampled_path);
    if (want != HL_WANT_LOCAL_NAMES)
        try_server(&quest, "debuginfo");
    if (quest.found)
        *quest.gaps = (HlDebugGaps){.link = quest.gaps->link};
    binary->debug = quest.image;
    binary->debug_path = quest.path;
    binary->skips_dwarf = quest.found && !is_supplied && want != HL_WANT_DWARF;
}

/* libdw would take any file of the recorded name, so the multifile is found and checked here. */
static void attach_multifile(Quest quest, HlBinary *binary)
{
    Dwarf *dwarf = hl_elf_image_dwarf(hl_binary_debug_image(binary));
    const char *name;
    const void *id;
    const ssize_t size = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id) : 0;
    if (size <= 0)
        return;
    quest.build_id = hl_build_id_text(id, size);
    const char *home = home_of(binary->debug_path ?: binary->path);
    HL_EACH (const HlBinary, other, quest.finder->given)
        if (other->image->build_id == quest.build_id)
            try_file(&quest, other->path);
    try_in(&quest, g_path_is_absolute(name) ? "" : home, "", name);
    if (!g_str_equal(name, hl_path_base(name)))
        try_in(&quest, home, "", hl_path_base(name));
    try_debug_dirs(&quest, ".debug");
    try_id_tree(&quest, SYSTEM_DIR, ".debug");
    try_server(&quest, "debuginfo");
    binary->shared = quest.image;
    if (quest.found && hl_elf_image_dwarf(quest.image)) {
        dwarf_setalt(dwarf, hl_elf_image_dwarf(quest.image));
        quest.gaps->refused = quest.gaps->unreadable = NULL;
    } else {
        quest.gaps->lost_shared = hl_intern(name);
        binary->skips_dwarf = true;
    }
}

typedef struct {
    Quest quest;
    const char *home; /* of the binary */
    const HlBinary *binary;
    const char *sampled_path;
    GPtrArray *packages; /* HlPackage; NULL until a unit is split */
} SplitSearch;

static void add_package(const SplitSearch *search, const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;
    HlPackage *package = hl_package_open(path);
    hl_tried(search->quest.tried, path, package ? "found" : "unreadable");
    search->quest.gaps->package = search->quest.gaps->package ?: path;
    if (package)
        g_ptr_array_add(search->packages, package);
}

/* A package has the name of its program, and lies beside that or under a debug directory. */
static void open_packages(SplitSearch *search)
{
    search->packages = g_ptr_array_new_with_free_func((GDestroyNotify)hl_package_close);
    const char *own = hl_intern_printf("%s.dwp", search->binary->path);
    const char *sampled = hl_intern_printf("%s.dwp", search->sampled_path ?: search->binary->path);
    add_package(search, own);
    if (sampled != own)
        add_package(search, sampled);
    const HlFinder *finder = search->quest.finder;
    HL_EACH (const HlBinary, other, finder->given)
        if (g_str_has_suffix(other->path, ".dwp"))
            add_package(search, other->path);
    const GPtrArray *namesakes = hl_debug_dir_index_named(finder->dir_index, hl_path_base(sampled));
    HL_EACH (const char, path, namesakes)
        add_package(search, path);
}

static const char *find_packaged(SplitSearch *search, uint64_t id)
{
    if (!search->packages)
        open_packages(search);
    HL_EACH (HlPackage, package, search->packages) {
        const char *path = hl_package_extract(package, id);
        if (path && !hl_split_fault(path, id))
            return path;
    }
    return NULL;
}

/* `logs_absence` is false for the many guesses, which would bury the places that matter. */
static void try_split(Quest *quest, const char *path, uint64_t id, bool logs_absence)
{
    if (quest->found)
        return;
    const char *fault = hl_split_fault(path, id);
    quest->found = !fault;
    if (!fault)
        quest->path = hl_intern(path);
    else if (g_str_equal(fault, "another build"))
        quest->gaps->refused = quest->gaps->refused ?: hl_intern(path);
    if (fault && g_str_equal(fault, "unreadable"))
        note_failure(quest, path, fault);
    else if (fault && (logs_absence || !g_str_equal(fault, "absent")))
        hl_tried(quest->tried, path, fault);
}

/* In a moved tree, some tail of the recorded path starts at or a little above the binary. */
static void try_moved_split(Quest *quest, const char *home, const char *recorded, uint64_t id)
{
    g_autofree char *top = g_strdup(home);
    for (int level = 0; level <= MOST_LEVELS_UP && !quest->found; level++) {
        for (const char *tail = recorded; tail && !quest->found; tail = strchr(tail + 1, '/')) {
            g_autofree char *path = g_build_filename(top, tail, NULL);
            if (!g_str_equal(path, recorded))
                try_split(quest, path, id, false);
            if (!*tail)
                break;
        }
        char *slash = strrchr(top, '/');
        if (!slash || slash == top)
            break;
        *slash = '\0';
    }
}

static const char *find_split(void *data, const char *recorded, uint64_t id)
{
    SplitSearch *search = data;
    const char *packaged = find_packaged(search, id);
    if (packaged)
        return packaged;
    Quest quest = search->quest;
    const HlDebugGaps before = *quest.gaps;
    const char *name = hl_path_base(recorded);
    try_split(&quest, recorded, id, true);
    try_moved_split(&quest, search->home, recorded, id);
    if (!quest.found) {
        HL_EACH (const HlBinary, other, quest.finder->given)
            if (hl_path_base(other->path) == name)
                try_split(&quest, other->path, id, true);
        const GPtrArray *namesakes = hl_debug_dir_index_named(quest.finder->dir_index, name);
        HL_EACH (const char, path, namesakes)
            try_split(&quest, path, id, true);
    }
    if (quest.found)
        *quest.gaps = before;
    else if (!quest.gaps->lost_splits++)
        quest.gaps->lost_split = hl_intern(recorded);
    return quest.path;
}

HlDebugGaps hl_finder_attach(HlFinder *finder, HlBinary *binary, const char *sampled_path,
                             HlDebugWant want, GPtrArray *tried)
{
    HlDebugGaps gaps = {0};
    if (binary->units || binary->symbols)
        return gaps;
    const Quest quest = {.finder = finder, .tried = tried, .gaps = &gaps};
    const bool has_own = hl_elf_image_has_dwarf(binary->image);
    hl_tried(tried, binary->path, has_own ? "found" : "no debug info");
    if (!has_own && binary->image->header.e_type != ET_REL)
        attach_debug_file(quest, binary, sampled_path, want);
    if (!binary->skips_dwarf)
        attach_multifile(quest, binary);
    SplitSearch search = {quest, home_of(binary->path), binary, sampled_path, NULL};
    binary->units = hl_units_read(hl_binary_debug_image(binary), !binary->skips_dwarf,
                                  &(HlSplitFinder){find_split, &search});
    g_clear_pointer(&search.packages, g_ptr_array_unref);
    return gaps;
}
