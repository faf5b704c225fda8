#include "ccff/read/log.h"

#include "ccff/base/lines.h"
#include "ccff/read/log_dirs.h"
#include "ccff/read/log_wrapper.h"
#include "ccff/read/reader.h"

static const HlDialect *const dialects[] = {
    &hl_gcc_dialect, /* first: see read_line */
    &hl_gcc_old_dialect, &hl_rustc_dialect, &hl_clang_dialect, &hl_minfo_dialect,
    &hl_cray_dialect,    &hl_intel_dialect, &hl_msvc_dialect,
};

/* The lines of one MSBuild project, which come mixed with those of others; or of a whole log. */
typedef struct {
    void *states[G_N_ELEMENTS(dialects)];
} Stream;

typedef struct {
    HlLog log;
    HlLogWrapper wrapper;
    HlLogDirs *dirs;
    GPtrArray *streams; /* by project number; NULL where there is none */
    uint32_t project;   /* on a console, MSBuild prints the number only when it changes */
    GString *cut;       /* a line without its suffix */
} Reader;

static Stream *current_stream(Reader *reader)
{
    if (reader->project >= reader->streams->len)
        g_ptr_array_set_size(reader->streams, (int)reader->project + 1);
    Stream *stream = reader->streams->pdata[reader->project];
    if (!stream) {
        stream = reader->streams->pdata[reader->project] = g_new(Stream, 1);
        for (size_t i = 0; i < G_N_ELEMENTS(dialects); i++)
            stream->states[i] = dialects[i]->begin(&reader->log);
    }
    return stream;
}

static void end_stream(void *data)
{
    Stream *stream = data;
    for (size_t i = 0; stream && i < G_N_ELEMENTS(dialects); i++)
        dialects[i]->end(stream->states[i]);
    g_free(stream);
}

static bool read_line(Reader *reader, const char *text, size_t length)
{
    const HlLogLine line = hl_log_unwrap(&reader->wrapper, text, length);
    text = line.text.start;
    length = line.text.length;
    if (text[length])
        text = g_string_append_len(g_string_truncate(reader->cut, 0), text, (gssize)length)->str;
    reader->project = line.project ?: reader->project;
    reader->log.dir = line.project_dir ?: hl_log_dirs_follow(reader->dirs, text, length);

    const Stream *stream = current_stream(reader);
    /* GCC says by far the most, and no other dialect needs its lines, old GCC's notes aside. */
    bool found = dialects[0]->line(stream->states[0], text, length);
    const bool settled = found && !strstr(text, "note: ");
    for (size_t i = 1; !settled && i < G_N_ELEMENTS(dialects); i++)
        found |= dialects[i]->line(stream->states[i], text, length);
    if (found)
        hl_log_dirs_answered(reader->dirs);
    return found;
}

bool hl_log_read(HlInput *input, HlRemarks *remarks, HlProblems *problems, GError **error)
{
    g_autoptr(HlLogDirs) dirs = hl_log_dirs_new();
    g_autoptr(GString) cut = g_string_new(NULL);
    Reader reader = {
        .log = {.name = hl_input_name(input), .remarks = remarks, .problems = problems},
        .dirs = dirs,
        .streams = g_ptr_array_new_with_free_func(end_stream),
        .cut = cut,
    };
    g_autoptr(HlLineReader) lines = hl_line_reader_new(input);
    bool found = false;
    size_t length;
    for (const char *text; (text = hl_line_reader_next(lines, &length));)
        found |= read_line(&reader, text, length);

    g_ptr_array_unref(reader.streams);
    if (!hl_line_reader_finish(lines, error))
        return false;
    return found || hl_fail(error, HL_ERROR_UNKNOWN_FORMAT,
                            "no compiler feedback in this text; build with "
                            "-fopt-info-vec-optimized-missed-internals "
                            "(GCC) or -fsave-optimization-record (Clang)");
}
