/* The container: where the events, features and streams of records lie, and what is missing. */
#include "correlate/profile/readers.h"

#include <inttypes.h>

#include "ccff/base/files.h"
#include "ccff/base/limits.h"
#include "correlate/profile/perf_session.h"

enum {
    MAGIC_SIZE = 8,
    PIPE_HEADER_SIZE = 16,
    FILE_HEADER_SIZE = 104,
    SECTION_SIZE = 16, /* an offset and a size */
    MIN_ATTR_SIZE = 64,
};

typedef struct {
    bool is_pipe;
    uint64_t attr_size, attrs_offset, attrs_size, data_offset, data_size;
    uint64_t features[4];
} Header;

/* One file's records. */
typedef struct {
    const char *name;
    GBytes *bytes;
    HlCursor records;
    const char *incomplete; /* how it shows that it ends early, or NULL */
} Stream;

static void free_stream(void *data)
{
    Stream *stream = data;
    g_bytes_unref(stream->bytes);
    g_free(stream);
}

static Stream *add_stream(GPtrArray *streams, HlInput *input, GError **error)
{
    g_autoptr(GError) fault = NULL;
    GBytes *bytes = hl_input_contents(input, &fault);
    if (!bytes) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return NULL;
    }
    const Stream stream = {hl_input_name(input), bytes, hl_cursor_from_bytes(bytes),
                           fault ? hl_intern(fault->message) : NULL};
    g_ptr_array_add(streams, g_memdup2(&stream, sizeof stream));
    return streams->pdata[streams->len - 1];
}

static bool has_magic(HlCursor file, const char *magic)
{
    return file.left >= MAGIC_SIZE && !memcmp(file.at, magic, MAGIC_SIZE);
}

static HlCursor head_of(const HlInput *input)
{
    size_t size;
    const char *head = hl_input_head(input, &size);
    return hl_cursor(head, size);
}

bool hl_perf_recognize(const HlInput *input)
{
    const HlCursor head = head_of(input);
    return has_magic(head, "PERFILE2") || has_magic(head, "2ELIFREP") ||
           has_magic(head, "PERFFILE");
}

static bool fail_cut(GError **error)
{
    return hl_fail(error, HL_ERROR_TRUNCATED,
                   "the perf.data ends before its first sample; copy or record it again");
}

static bool fail_damaged(GError **error)
{
    return hl_fail(error, HL_ERROR_FAILED,
                   "the perf.data header is damaged; copy or record it again");
}

static bool has_feature(const Header *header, unsigned feature)
{
    return header->features[feature / 64] >> feature % 64 & 1;
}

/* Also sets the byte order of `file`. */
static bool read_header(HlCursor *file, Header *header, GError **error)
{
    *header = (Header){0};
    if (has_magic(*file, "PERFFILE"))
        return hl_fail(error, HL_ERROR_FAILED,
                       "perf.data version 1 is not supported; record with a newer perf");
    file->big_endian = has_magic(*file, "2ELIFREP");
    HlCursor fields = *file;
    hl_cursor_skip(&fields, MAGIC_SIZE);
    const uint64_t size = hl_cursor_u64(&fields);
    header->is_pipe = size == PIPE_HEADER_SIZE;
    if (header->is_pipe)
        return true;
    header->attr_size = hl_cursor_u64(&fields);
    header->attrs_offset = hl_cursor_u64(&fields);
    header->attrs_size = hl_cursor_u64(&fields);
    header->data_offset = hl_cursor_u64(&fields);
    header->data_size = hl_cursor_u64(&fields);
    hl_cursor_skip(&fields, SECTION_SIZE); /* event types, long unused */
    for (size_t i = 0; i < G_N_ELEMENTS(header->features); i++)
        header->features[i] = hl_cursor_u64(&fields);
    if (fields.failed)
        return fail_cut(error);
    if (size < FILE_HEADER_SIZE || header->attr_size < MIN_ATTR_SIZE + SECTION_SIZE)
        return fail_damaged(error);
    /* A 32-bit big-endian perf writes the halves in the other order; its features are all low. */
    if (file->big_endian && !(uint32_t)header->features[0])
        header->features[0] >>= 32;
    return true;
}

static HlCursor read_section(HlCursor file, HlCursor *table)
{
    const uint64_t offset = hl_cursor_u64(table);
    const uint64_t size = hl_cursor_u64(table);
    HlCursor section = hl_cursor_slice(file, offset, size);
    section.failed |= table->failed;
    return section;
}

static bool read_attrs(HlPerfSession *session, HlCursor file, const Header *header, GError **error)
{
    HlCursor attrs = hl_cursor_slice(file, header->attrs_offset, header->attrs_size);
    if (attrs.failed)
        return fail_cut(error);
    for (uint64_t ids_size = 0; attrs.left;) {
        const HlCursor attr = hl_cursor_take(&attrs, header->attr_size - SECTION_SIZE);
        const HlCursor ids = read_section(file, &attrs);
        ids_size += ids.left;
        if (ids.failed || ids_size > file.left)
            return fail_damaged(error);
        hl_perf_events_add(&session->events, attr, ids);
    }
    return true;
}

/* Returns whether they were all there. */
static bool read_features(HlPerfSession *session, HlCursor file, const Header *header)
{
    HlCursor table = file;
    hl_cursor_skip(&table, header->data_offset + header->data_size);
    bool whole = true;
    for (unsigned feature = 0; feature < 8 * sizeof header->features; feature++) {
        if (!has_feature(header, feature))
            continue;
        HlCursor section = read_section(file, &table);
        whole &= !section.failed;
        section.failed = false; /* the start of a section is still of use */
        hl_perf_session_feature(session, feature, section);
    }
    return whole;
}

/* Reads what surrounds the records of the stream that has the header, and narrows it to them. */
static bool read_container(HlPerfSession *session, Stream *stream, Header *header, GError **error)
{
    if (!read_header(&stream->records, header, error))
        return false;
    const HlCursor file = stream->records;
    if (header->is_pipe) {
        hl_cursor_skip(&stream->records, PIPE_HEADER_SIZE);
        return true;
    }
    if (!read_attrs(session, file, header, error))
        return false;
    stream->records = hl_cursor_slice(file, header->data_offset, header->data_size ?: UINT64_MAX);
    if (!header->data_size)
        stream->incomplete =
            "perf record did not finish writing it, so build IDs are missing; the "
            "samples so far are used; stop perf with Ctrl-C or SIGTERM, and let it exit";
    else if (stream->records.failed)
        stream->incomplete = "it ends in the middle of its samples; those before the cut are used; "
                             "copy or record it again";
    else if (!read_features(session, file, header))
        stream->incomplete = "it ends in the tables after its samples, which hold the build IDs; "
                             "all samples are used; copy or record it again";
    stream->records.failed = false;
    return true;
}

static void read_samples(HlPerfSession *session, const Stream *stream, HlProblems *problems)
{
    HlCursor records = stream->records;
    const HlPerfEnding ending = hl_perf_walk(&records, hl_perf_visit_sample, session);
    const size_t offset = (size_t)(records.at - hl_cursor_from_bytes(stream->bytes).at);
    if (stream->incomplete)
        hl_problem(problems, HL_PROBLEM_TRUNCATED_INPUT, "%s: %s", stream->name,
                   stream->incomplete);
    else if (ending == HL_PERF_CUT)
        hl_problem(problems, HL_PROBLEM_TRUNCATED_INPUT,
                   "%s: it ends in the middle of the record at byte %zu; the samples before that "
                   "are used; copy or record it again",
                   stream->name, offset);
    else if (ending == HL_PERF_TOO_LARGE)
        hl_problem(problems, HL_PROBLEM_UNREADABLE_INPUT,
                   "%s: it is past the limit of %d times its packed size, at byte %zu; the samples "
                   "before that are used; record it without -z",
                   stream->name, HL_MAX_ZSTD_RATIO, offset);
    else if (ending == HL_PERF_DAMAGED)
        hl_problem(problems, HL_PROBLEM_UNREADABLE_INPUT,
                   "%s: the record at byte %zu is damaged; the samples before it are used; copy or "
                   "record it again",
                   stream->name, offset);
    else if (hl_profile_is_cut(session->profile))
        hl_problem(problems, HL_PROBLEM_TRUNCATED_INPUT,
                   "%s: it is shorter than when it was recorded; the samples before the cut are "
                   "used; copy or record it again",
                   stream->name);
}

static void report_multiplexing(const HlPerfSession *session, const char *name,
                                HlProblems *problems)
{
    double least = 1;
    HL_EACH (const HlPerfEvent, event, session->events.list)
        least = MIN(least, hl_perf_running_share(&session->events, event));
    if (least < 0.95)
        hl_problem(problems, HL_PROBLEM_MULTIPLEXED,
                   "%s: its events took turns on the CPU's counters, and one ran for only %.0f%% "
                   "of the time that it was enabled, "
                   "so shares may be skewed; record fewer events at once",
                   name, 100 * least);
}

static void report_losses(const HlPerfSession *session, const char *name, HlProblems *problems)
{
    report_multiplexing(session, name, problems);
    /* Since Linux 6.0, perf reports the same losses both ways. */
    const uint64_t lost = MAX(session->lost_records, session->lost_samples);
    session->profile->lost += lost;
    const HlCpuTime used = hl_profile_cpu_time(session->profile);
    /* A lost record may be a mapping. A lost sample is only time, which may be accounted for. */
    if (session->lost_records || (lost && !used.user && !used.system))
        hl_problem(problems, HL_PROBLEM_LOST_SAMPLES,
                   "%s: %" PRIu64 " %s lost while recording, so shares may be skewed; record "
                   "at a lower frequency (perf record -F) or with a larger buffer (-m)",
                   name, lost,
                   session->lost_records > session->lost_samples ? "records were" : "samples were");
    if (session->unreadable_records)
        hl_problem(problems, HL_PROBLEM_UNREADABLE_INPUT,
                   "%s: %" PRIu64 " records fit none of its events and were left out; copy or "
                   "record it again",
                   name, session->unreadable_records);
}

static bool read_streams(HlPerfSession *session, const GPtrArray *streams, const char *name,
                         HlProblems *problems, GError **error)
{
    HL_EACH (const Stream, stream, streams) {
        HlCursor records = stream->records;
        hl_perf_walk(&records, hl_perf_visit_setup, session); /* the next walk ends the same way */
    }
    if (!session->events.list->len)
        return fail_cut(error);
    hl_perf_session_settle(session);
    HL_EACH (const Stream, stream, streams)
        read_samples(session, stream, problems);
    hl_perf_session_end(session, name, problems);
    report_losses(session, name, problems);
    return true;
}

/* Adds data.0, data.1 and so on, which have no headers. */
static bool add_thread_streams(GPtrArray *streams, const char *path, HlProblems *problems,
                               GError **error)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, error);
    if (!directory)
        return false;
    const Stream *first = streams->pdata[0];
    guint64 number, expected = 1, found = 0;
    for (const char *name; (name = g_dir_read_name(directory));) {
        if (!g_str_has_prefix(name, "data.") ||
            !g_ascii_string_to_unsigned(name + strlen("data."), 10, 0, UINT32_MAX, &number, NULL))
            continue;
        expected = MAX(expected, number + 1);
        found++;
        g_autofree char *file = g_build_filename(path, name, NULL);
        g_autoptr(GError) failure = NULL;
        size_t size;
        g_autoptr(HlInput) input = hl_whole_check(file, SIZE_MAX, "", &size, &failure)
                                       ? hl_input_open(file, &failure)
                                       : NULL;
        Stream *stream = input ? add_stream(streams, input, &failure) : NULL;
        if (stream)
            stream->records.big_endian = first->records.big_endian;
        else
            hl_problem_from_error(problems, file, failure);
    }
    if (found < expected)
        hl_problem(problems, HL_PROBLEM_TRUNCATED_INPUT,
                   "%s: some of its data.N files are missing, with their samples; copy the whole "
                   "directory again",
                   path);
    return true;
}

/* `directory` is NULL for a file that stands alone. */
static bool read_recording(HlInput *input, const char *directory, HlProfile *profile,
                           HlProblems *problems, GError **error)
{
    g_autoptr(HlPerfSession) session = hl_perf_session_new(profile);
    g_autoptr(GPtrArray) streams = g_ptr_array_new_with_free_func(free_stream);
    Stream *first = add_stream(streams, input, error);
    Header header;
    if (!first || !read_container(session, first, &header, error))
        return false;
    if (!directory && has_feature(&header, HL_PERF_FEATURE_DIRECTORY))
        return hl_fail(error, HL_ERROR_FAILED,
                       "it is only the header of a perf record --threads recording; give the "
                       "directory that holds it");
    if (directory && !add_thread_streams(streams, directory, problems, error))
        return false;
    return read_streams(session, streams, directory ?: first->name, problems, error);
}

bool hl_perf_read(HlInput *input, HlProfile *profile, HlProblems *problems, GError **error)
{
    return read_recording(input, NULL, profile, problems, error);
}

bool hl_profile_recognize_directory(const char *path)
{
    g_autofree char *file = g_build_filename(path, "data", NULL);
    g_autoptr(HlInput) input =
        g_file_test(file, G_FILE_TEST_IS_REGULAR) ? hl_input_open(file, NULL) : NULL;
    if (!input || !hl_perf_recognize(input))
        return false;
    HlCursor head = head_of(input);
    Header header;
    return read_header(&head, &header, NULL) && has_feature(&header, HL_PERF_FEATURE_DIRECTORY);
}

bool hl_profile_read_directory(const char *path, HlProfile *profile, HlProblems *problems,
                               GError **error)
{
    g_autofree char *file = g_build_filename(path, "data", NULL);
    g_autoptr(HlInput) input = hl_input_open(file, error);
    hl_profile_begin_input(profile, file);
    const bool read = input && read_recording(input, path, profile, problems, error);
    hl_profile_end_input(profile);
    return read;
}
