#include "ccff/read/log.h"

#include "ccff/base/lines.h"
#include "ccff/base/parallel.h"
#include "ccff/read/reader.h"

static const HlDialect *const dialects[] = {
    &hl_gcc_dialect, /* first: see read_line */
    &hl_gcc_old_dialect, &hl_rustc_dialect, &hl_clang_dialect, &hl_minfo_dialect,
    &hl_cray_dialect,    &hl_intel_dialect, &hl_msvc_dialect,
};

enum {
    DIALECTS = G_N_ELEMENTS(dialects),
    DIRS_KEYWORD = 1 << DIALECTS,
    BLOCK = 256 << 10,
};

/* ---- Preparing lines, which needs no dialect's state and so may run ahead ---- */

/* In a block it is followed by its text, a NUL, and padding up to the next one. */
typedef struct {
    const char *project_dir;
    uint32_t project, length;
    unsigned keywords; /* a bit for each dialect, and DIRS_KEYWORD */
} Line;

/* Another thread writes it for each line, so it shares no cache line with the Reader. */
typedef struct {
    _Alignas(128) HlLineReader *lines;
    HlLogWrapper wrapper;
    bool ends_whole; /* the last line has no ending, but is plainly complete */
} Source;

static const HlPrefilter *all_keywords(void)
{
    static HlPrefilter keywords;
    static size_t once;
    if (g_once_init_enter(&once)) {
        for (size_t i = 0; i < DIALECTS; i++)
            hl_prefilter_add(&keywords, dialects[i]->keywords ?: HL_KEYWORDS("\n"));
        hl_prefilter_add(&keywords, hl_log_dirs_keywords);
        g_once_init_leave(&once, 1);
    }
    return &keywords;
}

static size_t size_of(const Line *line)
{
    return sizeof *line + (line->length / _Alignof(Line) + 1) * _Alignof(Line);
}

/* Editors and web pages drop the last line ending, which is then no sign of a cut. */
static bool looks_whole(const char *text, size_t length)
{
    static HlPattern closing = {
        .source =
            "(?:\\[-[RW][^][]*\\]|(?: [\\w\"]{2,}|/\\d+)\\.| (?:vectors|vectorize loop|aliasing)|"
            "^[ |]*[~^][ ~^]*| '[^' ]+'|LOOP END|={72})\\s*$"};
    const size_t tail = MIN(length, 256);
    return hl_match(&closing, text + length - tail, tail, NULL);
}

static bool prepare_lines(void *data, GByteArray *block)
{
    Source *source = data;
    const HlPrefilter *keywords = all_keywords();
    size_t used = 0, length;
    const char *text = NULL;
    while (used < BLOCK && (text = hl_line_reader_next(source->lines, &length))) {
        source->ends_whole = !hl_line_reader_ended(source->lines) && looks_whole(text, length);
        const HlLogLine bare = hl_log_unwrap(&source->wrapper, text, length);
        const Line line = {bare.project_dir, bare.project, (uint32_t)bare.text.length,
                           hl_prefilter_find(keywords, bare.text.start, bare.text.length)};
        if (used + size_of(&line) > block->len)
            g_byte_array_set_size(block, (guint)(2 * (used + size_of(&line))));
        char *copy = mempcpy(block->data + used, &line, sizeof line);
        *(char *)mempcpy(copy, bare.text.start, line.length) = '\0';
        used += size_of(&line);
    }
    g_byte_array_set_size(block, (guint)used);
    return text;
}

/* ---- Reading them ---- */

/* The lines of one MSBuild project, which come mixed with those of others; or of a whole log. */
typedef struct {
    const HlLog *log;
    void *states[DIALECTS]; /* NULL until a dialect is offered a line */
    unsigned open;          /* a bit for each dialect that needs the next line */
} Stream;

typedef struct {
    HlLog log;
    HlLogDirs *dirs;
    GPtrArray *streams; /* by project number; NULL where there is none */
    uint32_t project;   /* on a console, MSBuild prints the number only when it changes */
} Reader;

static Stream *current_stream(Reader *reader)
{
    if (reader->project >= reader->streams->len)
        g_ptr_array_set_size(reader->streams, (int)reader->project + 1);
    void **slot = &reader->streams->pdata[reader->project];
    if (!*slot)
        *slot = g_memdup2(&(Stream){.log = &reader->log}, sizeof(Stream));
    return *slot;
}

static void end_stream(void *data)
{
    Stream *stream = data;
    for (size_t i = 0; stream && i < DIALECTS; i++)
        if (stream->states[i])
            dialects[i]->end(stream->states[i]);
    g_free(stream);
}

static bool offer(Stream *stream, unsigned dialect, const char *text, size_t length)
{
    if (!stream->states[dialect])
        stream->states[dialect] = dialects[dialect]->begin(stream->log);
    const bool found = dialects[dialect]->line(stream->states[dialect], text, length);
    stream->open &= ~(1U << dialect);
    if (dialects[dialect]->is_open && dialects[dialect]->is_open(stream->states[dialect]))
        stream->open |= 1U << dialect;
    return found;
}

static bool read_line(Reader *reader, const Line *line)
{
    const char *text = (const char *)(line + 1);
    reader->project = line->project ?: reader->project;
    Stream *stream = current_stream(reader);
    unsigned wanted = line->keywords | stream->open;
    if (!wanted)
        return false;
    reader->log.dir = line->project_dir
                          ?: wanted & DIRS_KEYWORD
                             ? hl_log_dirs_follow(reader->dirs, text, line->length)
                             : hl_log_dirs_of(reader->dirs, text);

    bool found = wanted & 1 && offer(stream, 0, text, line->length);
    /* GCC says by far the most, and no other dialect needs its lines, old GCC's notes aside. */
    const bool settled = found && !strstr(text, "note: ");
    for (wanted &= settled ? 0 : DIRS_KEYWORD - 2; wanted; wanted &= wanted - 1)
        found |= offer(stream, (unsigned)__builtin_ctz(wanted), text, line->length);
    if (found)
        hl_log_dirs_answered(reader->dirs);
    return found;
}

bool hl_log_read(HlInput *input, HlRemarks *remarks, HlProblems *problems, GError **error)
{
    g_autoptr(HlLogDirs) dirs = hl_log_dirs_new();
    Reader reader = {
        .log = {.name = hl_input_name(input), .remarks = remarks, .problems = problems},
        .dirs = dirs,
        .streams = g_ptr_array_new_with_free_func(end_stream),
    };
    g_autoptr(HlLineReader) lines = hl_line_reader_new(input);
    Source source = {.lines = lines};
    g_autoptr(HlAhead) ahead = hl_ahead_new(prepare_lines, &source);
    bool found = false;
    for (const GByteArray *block; (block = hl_ahead_next(ahead));)
        for (size_t at = 0; at < block->len;) {
            const Line *line = (const Line *)(block->data + at);
            __builtin_prefetch(block->data + MIN(at + 1024, block->len)); /* from the other core */
            found |= read_line(&reader, line);
            at += size_of(line);
        }

    g_ptr_array_unref(reader.streams);
    if (!hl_line_reader_finish(lines, error))
        return false;
    if (found && !source.ends_whole)
        hl_line_reader_check_ending(lines, problems);
    return found || hl_fail(error, HL_ERROR_UNKNOWN_FORMAT,
                            "no compiler feedback in this text; build with "
                            "-fopt-info-vec-optimized-missed-internals "
                            "(GCC) or -fsave-optimization-record (Clang)");
}
