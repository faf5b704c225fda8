#include "ccff/embed/launcher/steps.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ccff/base/files.h"
#include "ccff/base/parallel.h"
#include "ccff/base/pattern.h"
#include "ccff/base/signals.h"
#include "ccff/embed/command_store.h"
#include "ccff/read/feedback.h"

/* A run with our flags. */
typedef struct {
    HlCompile *compile;
    GPtrArray *argv;
    HlStreams streams;
    bool faithful; /* it did all that the user's command would, and the user saw the same */
    int status;
    GError *error;
} Run;

/* Our words go right after the compiler, where no option of the user's takes them as its value. */
static void insert(GPtrArray *argv, const HlCommandLine *line, const char *word)
{
    g_ptr_array_insert(argv, (int)line->compiler + 1, (char *)word);
}

/* Whether GCC would copy a word that may be secret into the debug info. It leaves out the options
 * of the preprocessor, assembler and linker, and those on warnings. */
static bool would_record_secret(const HlCommandLine *line)
{
    static HlPattern unrecorded = {
        .source = "^-(?:[DUILMilo]|W(?!p,)|X(?:linker|assembler)$|-param$|x|"
                  "f(?:diagnostics-|opt-info|(?:file|debug|macro)-prefix-map=))"};
    HL_EACH (const HlWord, word, line->words) {
        if (*word->text == '-' && word->text[1] && !hl_option_is_public(word->text) &&
            !hl_match_string(&unrecorded, word->text, NULL))
            return true;
        word_at += word->has_value;
    }
    return false;
}

/* Debug info that the user did not ask for must not bring the command, the macros or the source
 * with it. These go last, to overrule options that had no effect without it. */
static void limit_debug_info(const HlCompile *compile, GPtrArray *argv)
{
    static const char *const opposites[][2] = {
        {"-grecord-command-line", "-gno-record-command-line"},
        {"-grecord-gcc-switches", "-gno-record-gcc-switches"},
        {"-fdebug-macro", "-fno-debug-macro"},
        {"-gembed-source", "-gno-embed-source"},
    };
    if (compile->family->compiler == HL_COMPILER_GCC && would_record_secret(compile->line))
        g_ptr_array_add(argv, "-gno-record-gcc-switches");
    HL_EACH (const HlWord, word, compile->line->words)
        for (size_t i = 0; i < G_N_ELEMENTS(opposites); i++)
            if (g_str_equal(word->text, opposites[i][0]))
                g_ptr_array_add(argv, (char *)opposites[i][1]);
}

/* The user's command with debug info, and without the words that have one of `roles`. */
static GPtrArray *command(const HlCompile *compile, unsigned roles)
{
    const HlCommandLine *line = compile->line;
    GPtrArray *argv;
    if (hl_command_line_has(line, roles)) {
        argv = hl_command_line_without(line, roles);
    } else {
        argv = g_ptr_array_sized_new(line->words->len + 1);
        for (const char *const *word = compile->argv; *word; word++)
            g_ptr_array_add(argv, (char *)*word);
    }
    if (line->sets_debug)
        return argv;
    /* GCC uses a precompiled header only if it has the debug info that the unit has. */
    const bool compiles = line->sources->len || line->makes == HL_MAKES_HEADER;
    if (compiles) {
        insert(argv, line, "-g");
        HL_EACH (const HlWord, word, line->words) /* strings from -D are masked in plain sections */
            if (g_str_has_prefix(word->text, "-gz"))
                g_ptr_array_insert(argv, (gint)argv->len - !argv->pdata[argv->len - 1], "-gz=none");
        if (compile->family->default_level && !line->sets_level)
            insert(argv, line, compile->family->default_level);
    }
    /* GCC's link compiles too if it finds objects for LTO, and with their debug info. */
    if (compiles || compile->family->compiler == HL_COMPILER_GCC)
        limit_debug_info(compile, argv);
    return argv;
}

static int run_plain(const HlCompile *compile, GError **error)
{
    g_autoptr(GPtrArray) argv = command(compile, 0);
    int status;
    return hl_run_start(argv, (HlStreams){0}, &status, error) ? hl_run_wait() : status;
}

static void give_up(Run *run, const char *what)
{
    hl_fail(&run->compile->lost, HL_ERROR_FAILED, "cannot make %s: %s", what, g_strerror(errno));
    run->faithful = false;
}

static bool start(Run *run)
{
    return hl_run_start(run->argv, run->streams, &run->status, &run->error);
}

static void read_remarks(HlCompile *compile, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(HlProblems) problems = hl_problems_new();
    g_autoptr(HlInput) input = hl_input_open(path, &error);
    if (input && hl_feedback_read(input, compile->remarks, problems, &error))
        return;
    /* Code without loops or calls gets no remarks. */
    if (!compile->lost && !g_error_matches(error, HL_ERROR, HL_ERROR_UNKNOWN_FORMAT))
        hl_fail(&compile->lost, HL_ERROR_FAILED, "cannot read the remarks: %s", error->message);
}

static const char *name_of(int fd)
{
    return hl_intern_printf("/dev/fd/%d", fd);
}

static void read_llvm_record(HlCompile *compile, const char *path)
{
    FILE *whole = fopen(path, "re"), *lean = fdopen(memfd_create("record", MFD_CLOEXEC), "w");
    if (whole && lean) {
        hl_copy_without_inlined(whole, lean);
        if ((fflush(lean) || ferror(lean)) && !compile->lost)
            hl_fail(&compile->lost, HL_ERROR_FAILED, "cannot keep the remarks: %s",
                    g_strerror(errno));
        path = name_of(fileno(lean));
    }
    read_remarks(compile, path);
    if (whole)
        fclose(whole);
    if (lean)
        fclose(lean);
}

/* A stream that the compiler writes while it runs. */
typedef struct {
    HlCompile *compile;
    int from, to;
} Stream;

/* The driver's children hold the stream open, and go on when a signal ends the driver. So the wait,
 * which ends us along with it, must not come after the reading. */
static void wait_while(Run *run, GThreadFunc read_all, Stream stream)
{
    GThread *reader = hl_thread_start("remarks", read_all, &stream);
    if (!reader)
        read_all(&stream);
    run->status = hl_run_wait();
    if (reader)
        g_thread_join(reader);
}

static void *read_channel(void *data)
{
    const Stream *stream = data;
    const HlCompiler compiler = stream->compile->family->compiler;
    const bool text = compiler == HL_COMPILER_GCC || compiler == HL_COMPILER_INTEL;
    (text ? read_remarks : read_llvm_record)(stream->compile, name_of(stream->from));
    for (char rest[BUFSIZ]; read(stream->from, rest, sizeof rest) > 0;)
        continue;
    return NULL;
}

/* A pipe and not a file, which Clang would empty again for each source. */
static void through_channel(Run *run)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return give_up(run, "a pipe");
    run->streams.channel = ends[1];
    const bool started = start(run);
    close(ends[1]);
    if (started)
        wait_while(run, read_channel, (Stream){.compile = run->compile, .from = ends[0]});
    close(ends[0]);
}

static void *untangle(void *data)
{
    const Stream *stream = data;
    hl_run_untangle(stream->from, stream->to);
    return NULL;
}

static bool wants_color(const HlCommandLine *line)
{
    const char *terminal = g_getenv("TERM");
    return !line->sets_color && isatty(STDERR_FILENO) && terminal && !g_str_equal(terminal, "dumb");
}

/* Into a file and not a pipe, which a server that a cache starts would hold open. */
static bool capture_stderr(Run *run, int file)
{
    int ends[2];
    const bool shared = run->compile->parallel && hl_run_shared_stream(ends);
    run->streams.err = shared ? ends[1] : file;
    const bool started = start(run);
    if (shared) {
        close(ends[1]);
        if (started)
            wait_while(run, untangle, (Stream){.from = ends[0], .to = file});
        close(ends[0]);
    } else if (started) {
        run->status = hl_run_wait();
    }
    return started;
}

static bool show_diagnostics(const HlCompile *compile, int file)
{
    g_autoptr(GMappedFile) text = g_mapped_file_new_from_fd(file, false, NULL);
    g_autoptr(GString) diagnostics = g_string_new(NULL);
    if (!text || !hl_filter_stderr(compile->family->compiler, g_mapped_file_get_contents(text),
                                   g_mapped_file_get_length(text), diagnostics))
        return false;
    hl_write_all(STDERR_FILENO, diagnostics->str, diagnostics->len);
    return true;
}

static void through_stderr(Run *run)
{
    HlCompile *compile = run->compile;
    const int file = memfd_create("stderr", MFD_CLOEXEC);
    if (file < 0)
        return give_up(run, "a file in memory");
    if (wants_color(compile->line))
        insert(run->argv, compile->line, compile->family->color);
    const bool started = capture_stderr(run, file);
    if (started && hl_is_at_size_limit(file)) {
        errno = EFBIG;
        give_up(run, "a file for the remarks");
    } else if (started) {
        run->faithful = run->faithful && show_diagnostics(compile, file);
        lseek(file, 0, SEEK_SET);
        read_remarks(compile, name_of(file));
    }
    close(file);
}

/* The record that Clang writes of each source before the link. */
typedef struct {
    FILE *from, *to;
} Copy;

static void *copy_record(void *data)
{
    g_autofree Copy *copy = data;
    hl_copy_without_inlined(copy->from, copy->to);
    while (getc(copy->from) != EOF)
        continue;
    return NULL;
}

/* Runs a command that compiles and links, and returns the remarks of its compiles. Their record is
 * a pipe, which a second source cannot empty. */
static HlRemarks *run_with_early_record(Run *run, const char *directory)
{
    g_autofree char *path = g_build_filename(directory, "lto", NULL);
    /* Held open, so that it does not end between two sources. */
    const int held = mkfifo(path, S_IRUSR | S_IWUSR) ? -1 : open(path, O_RDWR | O_CLOEXEC);
    Copy copy = {held < 0 ? NULL : fopen(path, "re"),
                 fdopen(memfd_create("record", MFD_CLOEXEC), "w")};
    Copy *shared = g_memdup2(&copy, sizeof copy);
    GThread *reader = copy.from && copy.to ? hl_thread_start("remarks", copy_record, shared) : NULL;
    if (!reader) {
        g_free(shared);
        g_unlink(path);
    }
    if (start(run))
        run->status = hl_run_wait();
    if (held >= 0)
        close(held);
    /* The signal is about to end us, while the driver's children may write on. */
    if (reader && hl_signals_noted())
        return NULL;
    HlCompile early = {.remarks = hl_remarks_new()};
    if (reader) {
        g_thread_join(reader);
        if (!fflush(copy.to))
            read_remarks(&early, name_of(fileno(copy.to)));
    }
    g_clear_error(&early.lost);
    g_clear_pointer(&copy.from, fclose);
    g_clear_pointer(&copy.to, fclose);
    return early.remarks;
}

static void through_directory(Run *run)
{
    g_auto(HlHold) hold = hl_signals_hold();
    g_autofree char *path = g_dir_make_tmp("hotloop-XXXXXX", NULL);
    if (!path)
        return give_up(run, hl_intern_printf("a directory in %s", g_get_tmp_dir()));
    run->streams.channel = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(HlRemarks) early = NULL;
    if (run->compile->line->sources->len)
        early = run_with_early_record(run, path);
    else if (start(run))
        run->status = hl_run_wait();
    close(run->streams.channel);

    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *record = g_build_filename(path, name, NULL);
        if (strstr(name, ".opt.ld.") && !hl_signals_noted())
            read_llvm_record(run->compile, record);
        g_unlink(record);
    }
    g_rmdir(path);
    if (early)
        hl_remarks_merge(run->compile->remarks,
                         hl_link_standing_remarks(early, run->compile->remarks));
}

/* Where one run cannot serve both, ours goes first, unheard, and the user's then overwrites every
 * file that it wrote. Names stay the same that way, and a profile is found by the object's. */
int hl_compile(HlCompile *compile, GError **error)
{
    static void (*const routes[HL_ROUTE_COUNT])(Run *) = {
        [HL_ROUTE_CHANNEL] = through_channel,
        [HL_ROUTE_STDERR] = through_stderr,
        [HL_ROUTE_DIRECTORY] = through_directory,
        [HL_ROUTE_LLD] = through_directory,
    };
    if (!compile->remarks)
        return run_plain(compile, error);
    const HlRequest *request = &compile->family->requests[compile->route];
    const bool alone = !hl_command_line_has(compile->line, request->conflicts);
    g_autoptr(GPtrArray) argv =
        command(compile, alone ? 0 : request->conflicts | HL_WORD_RPASS | HL_WORD_RECORD);
    for (const char *const *flag = request->flags; *flag; flag++)
        insert(argv, compile->line, *flag);

    const int nowhere = alone ? -1 : open("/dev/null", O_WRONLY | O_CLOEXEC);
    Run run = {
        .compile = compile, .argv = argv, .streams = {nowhere, nowhere, 0}, .faithful = alone};
    routes[compile->route](&run);
    if (nowhere >= 0)
        close(nowhere);
    if (run.error)
        g_propagate_error(error, run.error);
    /* The file that passed the size limit may have been ours. */
    const bool killed = WIFSIGNALED(run.status) && WTERMSIG(run.status) != SIGXFSZ;
    if (run.error || run.faithful || killed)
        return run.status;
    if (run.status && !compile->lost)
        hl_fail(&compile->lost, HL_ERROR_FAILED, "the compiler failed when asked for remarks");
    return run_plain(compile, error);
}
