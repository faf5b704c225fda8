#include "correlate/compare/patch.h"

#include "ccff/base/collections.h"
#include "ccff/base/files.h"
#include "ccff/base/lines.h"
#include "ccff/base/pattern.h"
#include "ccff/path/disk.h"
#include "ccff/path/path.h"
#include "ccff/path/repository.h"
#include "correlate/source/scan/source.h"

/* Line n is at 2n, and the gap above it at 2n - 1. */
typedef int64_t Position;

enum {
    MOST_LOOP_LINES = 100000,
    MOST_MOVES = 50000000 /* each diff of a file moves all that the earlier ones touched */
};

typedef struct {
    uint32_t number, hash;
} Line;

typedef struct {
    const char *name;
    bool exact;      /* it has no prefix such as "b/"; else it may have any directories in front */
    GArray *touched; /* Position, ascending */
    GArray *shown;   /* Line: the new side of its last diff */
    GPtrArray *macros;   /* the names of those that are deleted */
    GHashTable *fitting; /* a real path, to NULL if that file does not have those lines */
    bool deletes_declarations;
    bool fits_somewhere; /* a file under the roots has its name, and has them */
} File;

typedef struct {
    uint32_t first, last;
} Range;

struct HlPatch {
    GHashTable *by_base;   /* a base name to a GPtrArray of File */
    GHashTable *reached;   /* a real path to the set of its lines that were added to its own */
    GHashTable *loops;     /* the set of the HlLoops that were */
    GHashTable *uncertain; /* a real path to a GArray of Range */
    GHashTable *removed;   /* the set of the base names of files that are gone */
    bool changes_build;
};

/* The old file's positions from `from` on move by `by`, unless `deleted`. */
typedef struct {
    Position from, by;
    bool deleted;
} Shift;

typedef struct {
    HlPatch *patch;
    HlLineReader *lines;
    bool colored, is_mail, is_diff;
    GHashTable *by_name; /* the latest File of each */
    size_t moves;
    /* Of the file that is being read: */
    const char *git_header, *moved_from, *moved_to, *old_name, *new_name;
    bool is_copy;
    GArray *shifts;
    File *file;
} Reader;

static void free_file(void *data)
{
    File *file = data;
    g_array_unref(file->touched);
    g_array_unref(file->shown);
    g_ptr_array_unref(file->macros);
    g_hash_table_unref(file->fitting);
    g_free(file);
}

static File *new_file(void)
{
    const File file = {.touched = g_array_new(false, false, sizeof(Position)),
                       .shown = g_array_new(false, false, sizeof(Line)),
                       .macros = g_ptr_array_new(),
                       .fitting = g_hash_table_new(NULL, NULL)};
    return g_memdup2(&file, sizeof file);
}

void hl_patch_free(HlPatch *patch)
{
    if (!patch)
        return;
    g_hash_table_unref(patch->by_base);
    g_hash_table_unref(patch->reached);
    g_hash_table_unref(patch->loops);
    g_hash_table_unref(patch->uncertain);
    g_hash_table_unref(patch->removed);
    g_free(patch);
}

static GPtrArray *namesakes(const HlPatch *patch, const char *name)
{
    const char *base = hl_path_base(name);
    return HL_TABLE_AT(patch->by_base, base, g_ptr_array_new_with_free_func(free_file));
}

static const char *after(const char *line, const char *prefix)
{
    return g_str_has_prefix(line, prefix) ? line + strlen(prefix) : NULL;
}

/* The name that follows "+++ ": in C's quotes, or up to the tab before a time stamp. Interned. */
static const char *file_name(const char *text)
{
    if (*text != '"') {
        g_autofree char *plain = g_strndup(text, strcspn(text, "\t"));
        return hl_intern(g_strchomp(plain));
    }
    const char *end = ++text;
    while (*end && *end != '"')
        end += *end == '\\' && end[1] ? 2 : 1;
    g_autofree char *name = *end ? g_strcompress(hl_intern_len(text, (size_t)(end - text))) : NULL;
    return hl_intern(name ?: text);
}

static const char *without_prefix(const char *name)
{
    const char *slash = strchr(name, '/');
    return slash ? slash + 1 : name;
}

/* "diff --git X X", as with --no-prefix. */
static bool names_one_twice(const char *header)
{
    const size_t half = strlen(header) / 2;
    return header[half] == ' ' && !strncmp(header, header + half + 1, half);
}

static const char *name_file(const Reader *reader, bool *exact)
{
    const char *old = reader->old_name, *new = reader->new_name;
    *exact = reader->moved_to || (reader->git_header && names_one_twice(reader->git_header));
    if (*exact)
        return reader->moved_to ?: new;
    const bool alike =
        g_str_equal(old, "/dev/null") || g_str_equal(without_prefix(old), without_prefix(new));
    *exact = alike && old != new && (reader->git_header || after(new, "b/"));
    return *exact ? without_prefix(new) : new;
}

/* Takes over what earlier diffs touched in a file, at the places that it has moved to. */
static void inherit(Reader *reader, const char *name)
{
    File *file = g_hash_table_lookup(reader->by_name, name);
    if (!file)
        return;
    reader->moves += file->touched->len + file->macros->len;
    g_ptr_array_extend(reader->file->macros, file->macros, NULL, NULL);
    reader->file->deletes_declarations |= file->deletes_declarations;
    guint next = 0;
    Shift shift = {0};
    HL_EACH_IN (const Position, old, file->touched) {
        while (next < reader->shifts->len &&
               g_array_index(reader->shifts, Shift, next).from <= *old)
            shift = g_array_index(reader->shifts, Shift, next++);
        if (!shift.deleted)
            g_array_append_vals(reader->file->touched, &(Position){*old + shift.by}, 1);
    }
    if (reader->is_copy)
        return;
    g_hash_table_remove(reader->by_name, name);
    g_ptr_array_remove_fast(namesakes(reader->patch, name), file);
}

static int ascending(const void *left, const void *right)
{
    return HL_COMPARE(*(const Position *)left, *(const Position *)right);
}

static bool is_build_file(const char *name)
{
    static HlPattern build = {.source =
                                  "(?i)^(?:(?:GNU)?makefile.*|CMake(?:Lists\\.txt|\\w*Presets\\."
                                  "json)|configure(?:\\.ac)?|"
                                  "meson[._].*|BUILD|SCons\\w+|fpm\\.toml|.*\\.(?:mk|mak|cmake|"
                                  "ninja|bazel|bazelrc|bzl|gni?|pr[oi]|vcxproj|props))$"};
    return hl_match_string(&build, hl_path_base(name), NULL);
}

static void end_file(Reader *reader)
{
    const char *removed = !g_strcmp0(reader->new_name, "/dev/null") ? reader->old_name
                          : reader->is_copy                         ? NULL
                                                                    : reader->moved_from;
    if (removed) {
        g_hash_table_add(reader->patch->removed, (void *)hl_path_base(removed));
        reader->patch->changes_build |= is_build_file(removed);
    }
    if (reader->moved_to || (reader->new_name && !g_str_equal(reader->new_name, "/dev/null"))) {
        File *file = reader->file;
        file->name = hl_path_normalize(name_file(reader, &file->exact));
        inherit(reader, reader->moved_from ?: file->name);
        g_array_sort(file->touched, ascending);
        reader->patch->changes_build |= is_build_file(file->name);
        g_ptr_array_add(namesakes(reader->patch, file->name), file);
        g_hash_table_insert(reader->by_name, (void *)file->name, file);
    } else {
        free_file(reader->file);
    }
    reader->git_header = reader->moved_from = reader->moved_to = NULL;
    reader->old_name = reader->new_name = NULL;
    reader->is_copy = false;
    g_array_set_size(reader->shifts, 0);
    reader->file = new_file();
}

typedef struct {
    int64_t line, left; /* the next line, and how many the hunk still has */
} Side;

static bool read_side(HlSpan line, HlSpan count, Side *side)
{
    const int64_t first = g_ascii_strtoll(line.start, NULL, 10);
    side->left = g_ascii_strtoll(count.start ?: "1", NULL, 10);
    /* An empty range is named by the line before it. */
    side->line = MIN(first, UINT32_MAX) + !side->left;
    return MAX(first, side->left) <= UINT32_MAX;
}

/* Whether a line says something about the loop or function below it. */
static bool is_directive(const char *text)
{
    static HlPattern directive = {
        .source = "(?i)^\\s*(?:#\\s*pragma|_Pragma|[!c*](?:\\$omp|\\$acc|dir\\$|"
                  "gcc\\$)|(?://|/\\*|!)\\s*hotloop:|"
                  "(?:__attribute__.*\\)\\)|\\[\\[.*\\]\\])\\s*$)"};
    return hl_match_string(&directive, text, NULL);
}

static void touch(Reader *reader, Position position)
{
    g_array_append_val(reader->file->touched, position);
}

static void add_shift(Reader *reader, Position from, Position by, bool deleted)
{
    g_array_append_vals(reader->shifts, &(Shift){from, by, deleted}, 1);
}

/* Of what no editor, mail program or byte-order mark changes. */
static uint32_t hash_line(const char *text)
{
    uint32_t hash = 0;
    for (; *text; text++)
        if (g_ascii_isgraph(*text))
            hash = hash * 31 + (uint8_t)*text;
    return hash;
}

/* A diff may show a deleted function as the end of one and the start of the next. */
static void note_deletion(Reader *reader, const char *text)
{
    static HlPattern declarations = {
        .source =
            "(?i)^(?:\\}|\\s*(?:#?\\s*(?:include|pragma)\\b|end\\s*(?:function|subroutine)\\b))"};
    reader->file->deletes_declarations |= hl_match_string(&declarations, text, NULL);
    static HlPattern macro = {.source = "^\\s*#\\s*(?:define|undef)\\s+(\\w+)"};
    HlMatch match;
    if (hl_match_string(&macro, text, &match))
        g_ptr_array_add(reader->file->macros, (void *)hl_span_intern(match.group[1]));
}

static bool read_hunk_line(Reader *reader, const char *text, Side *old, Side *new)
{
    /* Editors and mail programs strip the blank from an empty line of context. */
    const int mark = *text ?: ' ';
    const bool in_old = mark == ' ' || mark == '-', in_new = mark == ' ' || mark == '+';
    if ((!in_old && !in_new) || old->left < in_old || new->left < in_new)
        return mark == '\\';
    if (mark == '+') {
        touch(reader, 2 * new->line);
        if (strstr(text, "hotloop:") && is_directive(text + 1))
            touch(reader, 2 * new->line + 2);
    } else if (mark == '-') {
        touch(reader, 2 * new->line - !is_directive(text + 1));
        note_deletion(reader, text + 1);
        add_shift(reader, 2 * old->line, 0, true);
    }
    if (in_new && *text)
        g_array_append_vals(reader->file->shown, &(Line){(uint32_t) new->line, hash_line(text + 1)},
                            1);
    *old = (Side){old->line + in_old, old->left - in_old};
    *new = (Side){new->line + in_new, new->left - in_new};
    if (mark != ' ')
        add_shift(reader, 2 * old->line - 1, 2 * (new->line - old->line), false);
    return true;
}

static bool read_hunk(Reader *reader, const char *header, GError **error)
{
    const size_t start = hl_line_reader_number(reader->lines);
    static HlPattern ranges = {.source = "^@@ -(\\d+)(?:,(\\d+))? \\+(\\d++)(?:,(\\d+)|(?!,))"};
    HlMatch match;
    Side old, new;
    if (!reader->new_name || !hl_match_string(&ranges, header, &match) ||
        !read_side(match.group[1], match.group[2], &old) ||
        !read_side(match.group[3], match.group[4], &new))
        return hl_fail(error, HL_ERROR_FAILED, "the hunk at line %zu has no %s", start,
                       reader->new_name ? "valid line numbers" : "file name above it");
    while (old.left || new.left) {
        size_t length;
        const char *text = hl_line_reader_next(reader->lines, &length);
        if (!text)
            return hl_line_reader_finish(reader->lines, error) &&
                   hl_fail(error, HL_ERROR_TRUNCATED, "it ends inside the hunk at line %zu", start);
        /* git puts a colour code between the CR and the LF of an added line. */
        if ((length || !reader->colored) && !read_hunk_line(reader, text, &old, &new))
            return hl_fail(error, HL_ERROR_FAILED, "line %zu does not fit the hunk at line %zu",
                           hl_line_reader_number(reader->lines), start);
    }
    return true;
}

static void read_header(Reader *reader, const char *line)
{
    const char *rest;
    if ((rest = after(line, "diff --git "))) {
        end_file(reader);
        g_autofree char *names = g_strdup(rest);
        reader->git_header = hl_intern(g_strchomp(names));
        reader->is_diff = true;
    } else if (reader->git_header &&
               (rest = after(line, "rename from ") ?: after(line, "copy from "))) {
        reader->moved_from = file_name(rest);
        reader->is_copy = *line == 'c';
    } else if (reader->git_header &&
               (rest = after(line, "rename to ") ?: after(line, "copy to "))) {
        reader->moved_to = file_name(rest);
    } else if ((rest = after(line, "--- "))) {
        if (reader->new_name)
            end_file(reader);
        reader->old_name = file_name(rest);
    } else if (reader->old_name && !reader->new_name && (rest = after(line, "+++ "))) {
        reader->new_name = file_name(rest);
        reader->is_diff = true;
    } else if ((rest = after(line, "From ")) && strspn(rest, "0123456789abcdef") >= 40) {
        end_file(reader);
        reader->is_mail = true;
    } else if (after(line, "Only in ") || after(line, "Binary files ") ||
               after(line, "Submodule ")) {
        reader->is_diff = true;
    }
}

static bool read_lines(Reader *reader, GError **error)
{
    bool blank = true, other_style = false, after_hunk = false;
    size_t length;
    for (const char *line; (line = hl_line_reader_next(reader->lines, &length));) {
        blank &= !line[strspn(line, " \t")];
        other_style |= !reader->is_mail &&
                       (after(line, "***************") || after(line, "< ") || after(line, "> "));
        if (reader->moves > MOST_MOVES)
            return hl_fail(error, HL_ERROR_LIMIT,
                           "its diffs of one file are past the limit of %d moved lines",
                           MOST_MOVES);
        if (after(line, "@@@ -"))
            return hl_fail(error, HL_ERROR_FAILED, "it is the combined diff of a merge");
        if (after_hunk && *line == '+')
            return hl_fail(error, HL_ERROR_FAILED, "line %zu is past the end of its hunk",
                           hl_line_reader_number(reader->lines));
        after_hunk = after(line, "@@ -") && (reader->new_name || !reader->is_mail);
        if (!after_hunk)
            read_header(reader, line);
        else if (!read_hunk(reader, line, error))
            return false;
    }
    end_file(reader);
    if (!hl_line_reader_finish(reader->lines, error))
        return false;
    return blank ||
           (reader->is_diff && (!other_style || g_hash_table_size(reader->patch->by_base))) ||
           hl_fail(error, HL_ERROR_UNKNOWN_FORMAT, "it is not a unified diff");
}

HlPatch *hl_patch_read(const char *path, GError **error)
{
    g_autoptr(HlInput) input = hl_input_open(path, error);
    if (!input) {
        g_prefix_error(error, "--changed %s: ", path);
        return NULL;
    }
    g_autoptr(HlPatch) patch = g_new0(HlPatch, 1);
    patch->by_base = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    patch->reached = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    patch->loops = g_hash_table_new(NULL, NULL);
    patch->uncertain = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    patch->removed = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) shifts = g_array_new(false, false, sizeof(Shift));
    size_t size;
    const bool colored = strstr(hl_input_head(input, &size), "m@@ -");
    g_autoptr(HlLineReader) lines = hl_line_reader_new(input);
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    Reader reader = {
        patch, lines, colored, .by_name = by_name, .shifts = shifts, .file = new_file()};
    g_autoptr(GError) fault = NULL;
    const bool is_sound = read_lines(&reader, &fault);
    free_file(reader.file);
    if (is_sound)
        return g_steal_pointer(&patch);
    hl_fail(error, (HlErrorCode)fault->code,
            "--changed %s: %s; write one with 'git diff BASE HEAD' or 'diff -ru OLD NEW'", path,
            fault->message);
    return NULL;
}

/* Whether a file has the lines that the diff's new side shows. */
static bool fits(const File *changed, const char *local)
{
    void *known;
    if (g_hash_table_lookup_extended(changed->fitting, local, NULL, &known))
        return known;
    g_autoptr(HlSource) source = hl_source_open(local, NULL);
    bool same = source;
    HL_EACH_IN (const Line, line, changed->shown)
        same = same && hash_line(hl_source_line(source, line->number) ?: "") == line->hash;
    g_hash_table_insert(changed->fitting, (void *)local, same ? (void *)changed : NULL);
    return same;
}

void hl_patch_offer_file(HlPatch *patch, const char *local)
{
    const GPtrArray *files = namesakes(patch, local);
    HL_EACH (File, file, files)
        file->fits_somewhere |=
            hl_path_ends_with(local, file->name) && fits(file, hl_intern(local));
}

/* As `patch -p` would be chosen: the longest end of the name that is a file decides. A name may
 * also start in any directory, as with `git diff --relative`; then the text decides. */
static bool stands_for(const File *changed, const HlFile *file)
{
    if (!file->local)
        return hl_path_ends_with(changed->name, file->name) ||
               ((hl_path_is_absolute(file->name) || changed->exact) &&
                hl_path_ends_with(file->name, changed->name));
    const char *top = hl_repository_of(file), *local = hl_intern(file->local);
    for (const char *name = changed->name;; name = without_prefix(name)) {
        const char *real = top ? hl_disk_real_path(hl_path_join(top, name)) : NULL;
        if (real && (fits(changed, real) || !changed->fits_somewhere))
            return real == local;
        if (real)
            return hl_path_ends_with(local, name) && fits(changed, local);
        if (hl_path_ends_with(local, name) &&
            (strlen(name) >= strlen(file->name) || fits(changed, local)))
            return true;
        if (changed->exact || !strchr(name, '/'))
            return false;
    }
}

static bool holds_any(const GArray *touched, Position first, Position last)
{
    const Position *all = (const Position *)touched->data;
    const guint found = HL_LOWER_BOUND(at, touched->len, all[at] < first);
    return found < touched->len && all[found] <= last;
}

static bool edits_between(const HlPatch *patch, const HlFile *file, Position first, Position last)
{
    if (!file || file == &hl_unknown_file)
        return false;
    const GPtrArray *files = namesakes(patch, file->name);
    HL_EACH (const File, changed, files)
        if (holds_any(changed->touched, first, last) && stands_for(changed, file))
            return true;
    return false;
}

bool hl_patch_edits(const HlPatch *patch, HlSite site, uint32_t end_line)
{
    return site.line && edits_between(patch, site.file, 2 * (Position)site.line,
                                      2 * (Position)MAX(site.line, end_line));
}

bool hl_patch_deletes_above(const HlPatch *patch, const HlFile *file, uint32_t line)
{
    return edits_between(patch, file, 2 * (Position)line - 1, 2 * (Position)line - 1);
}

GPtrArray *hl_patch_deleted_macros(const HlPatch *patch, const HlFile *file)
{
    GPtrArray *macros = g_ptr_array_new();
    const GPtrArray *files = namesakes(patch, file->name);
    HL_EACH (const File, changed, files)
        if (stands_for(changed, file))
            g_ptr_array_extend(macros, changed->macros, NULL, NULL);
    return macros;
}

bool hl_patch_removes_file(const HlPatch *patch, const char *base)
{
    return g_hash_table_contains(patch->removed, hl_intern(base));
}

bool hl_patch_deletes_declarations(const HlPatch *patch, const HlFile *file)
{
    const GPtrArray *files = namesakes(patch, file->name);
    HL_EACH (const File, changed, files)
        if (changed->deletes_declarations && stands_for(changed, file))
            return true;
    return false;
}

bool hl_patch_changes_build(const HlPatch *patch)
{
    return patch->changes_build;
}

void hl_patch_add_lines(HlPatch *patch, const char *local, uint32_t first, uint32_t last)
{
    local = hl_intern(local);
    GHashTable *lines = HL_TABLE_AT(patch->reached, local, g_hash_table_new(NULL, NULL));
    for (uint32_t line = first; line <= last; line++)
        g_hash_table_add(lines, GUINT_TO_POINTER(line));
}

void hl_patch_add_loop(HlPatch *patch, const HlLoop *loop)
{
    g_hash_table_add(patch->loops, (void *)loop);
}

void hl_patch_add_uncertain(HlPatch *patch, const char *local, uint32_t first, uint32_t last)
{
    local = hl_intern(local);
    GArray *ranges = HL_TABLE_AT(patch->uncertain, local, g_array_new(false, false, sizeof(Range)));
    g_array_append_vals(ranges, &(Range){first, last}, 1);
}

bool hl_patch_may_affect(const HlPatch *patch, HlSite site)
{
    if (!site.file || !site.file->local) /* without the source, nothing was followed */
        return edits_between(patch, site.file, 0, INT64_MAX);
    const GArray *ranges = g_hash_table_lookup(patch->uncertain, hl_intern(site.file->local));
    for (guint i = 0; ranges && i < ranges->len; i++) {
        const Range *range = &g_array_index(ranges, Range, i);
        if (range->first <= site.line && site.line <= range->last)
            return true;
    }
    return false;
}

bool hl_patch_touches(const HlPatch *patch, HlSite site, uint32_t end_line)
{
    if (!patch || hl_patch_edits(patch, site, end_line))
        return true;
    GHashTable *lines = site.file && site.file->local
                            ? g_hash_table_lookup(patch->reached, hl_intern(site.file->local))
                            : NULL;
    /* A saved report may give any end. */
    const uint64_t last = MIN(MAX(site.line, end_line), (uint64_t)site.line + MOST_LOOP_LINES);
    for (uint64_t line = site.line; lines && line <= last; line++)
        if (g_hash_table_contains(lines, GUINT_TO_POINTER(line)))
            return true;
    return false;
}

bool hl_patch_touches_loop(const HlPatch *patch, const HlLoop *loop)
{
    HlSite first = loop->site;
    if (loop->source)
        first.line = MIN(first.line, loop->source->first_line);
    return hl_patch_touches(patch, first, MAX(loop->end_line, loop->site.line)) ||
           hl_patch_touches(patch, loop->user_call.site, 0) ||
           g_hash_table_contains(patch->loops, loop);
}
