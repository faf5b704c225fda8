#include "report/review/fix.h"

#include <stdlib.h>
#include <string.h>

#include "ccff/base/bom.h"
#include "ccff/path/disk.h"
#include "correlate/source/scan/source.h"
#include "correlate/source/source_cache.h"

typedef struct {
    const HlFindings *findings;
    GArray *replacements;
    const HlSource *source;
    const char *path;
    uint32_t line;     /* the next of the old file */
    uint32_t deleted;  /* lines just before that */
    GString *inserted; /* in their place */
} Walk;

static const char *without_mark(const char *text, uint32_t line)
{
    return line == 1 ? text + hl_bom_length(text) : text;
}

static size_t without_return(const char *text, size_t length)
{
    return length - (length && text[length - 1] == '\r');
}

/* A replacement stops short of the last line ending, which the file may lack. */
static bool end_run(Walk *walk)
{
    if (!walk->deleted && !walk->inserted->len)
        return true;
    HlReplacement replacement = {walk->path, walk->line - walk->deleted, walk->line, 1, NULL};
    GString *text = walk->inserted;
    if (walk->deleted && text->len) {
        const char *last = hl_source_line(walk->source, --replacement.end_line);
        replacement.end_column += hl_utf16_length(last, strlen(last));
        g_string_truncate(text, without_return(text->str, text->len - 1));
    }
    replacement.text = hl_intern(without_mark(text->str, replacement.line));
    g_array_append_val(walk->replacements, replacement);
    g_string_truncate(text, 0);
    walk->deleted = 0;
    return g_utf8_validate(replacement.text, -1, NULL);
}

static bool start_file(Walk *walk, const char *header)
{
    HlSourceCache *sources = walk->findings->analysis->sources;
    const char *name = hl_patch_file_name(header);
    if (!g_str_has_prefix(name, "b/"))
        return false;
    const HlPlace place = {hl_disk_real_path(walk->findings->view->root), hl_intern(name + 2), 1,
                           0};
    const HlFile *file = hl_site(sources, &place).file;
    walk->path = file && file->name == place.file ? hl_findings_path(walk->findings, file) : NULL;
    walk->source = walk->path ? hl_source_cache_source(sources, file) : NULL;
    return walk->source;
}

static bool pass_old_line(Walk *walk, const char *text)
{
    text = without_mark(text, walk->line);
    const char *now = walk->source ? hl_source_line(walk->source, walk->line++) : NULL;
    const size_t length = without_return(text, strlen(text));
    return now && strlen(now) == length && !strncmp(now, text, length);
}

static bool is_file_header(char **lines)
{
    return g_str_has_prefix(lines[0], "--- ") && lines[1] && g_str_has_prefix(lines[1], "+++ ") &&
           lines[2] && g_str_has_prefix(lines[2], "@@ -");
}

static bool read_line(Walk *walk, const char *line)
{
    switch (*line) {
    case '+':
        g_string_append_printf(walk->inserted, "%s\n", line + 1);
        return walk->source && walk->line;
    case '-':
        walk->deleted++;
        return pass_old_line(walk, line + 1);
    case ' ':
        return end_run(walk) && pass_old_line(walk, line + 1);
    case '@':
        if (!end_run(walk) || !g_str_has_prefix(line, "@@ -"))
            return false;
        walk->line = (uint32_t)strtoul(line + strlen("@@ -"), NULL, 10);
        return true;
    default:
        return true;
    }
}

GArray *hl_finding_fix(const HlFindings *findings, const HlFinding *finding)
{
    const HlHint *fix = finding->loop ? hl_loop_proven_fix(finding->loop) : NULL;
    if (!fix || !fix->proof.patch)
        return NULL;
    g_autoptr(GArray) replacements = g_array_new(false, false, sizeof(HlReplacement));
    g_autoptr(GString) inserted = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(fix->proof.patch, "\n", -1);
    Walk walk = {findings, replacements, .inserted = inserted};
    for (char **line = lines; *line; line++) {
        const bool fits = is_file_header(line)
                              ? end_run(&walk) && start_file(&walk, *++line + strlen("+++ "))
                              : read_line(&walk, *line);
        if (!fits)
            return NULL;
    }
    return end_run(&walk) && replacements->len ? g_steal_pointer(&replacements) : NULL;
}
