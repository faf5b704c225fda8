#include "correlate/record/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "correlate/profile/perf_session.h"
#include "correlate/record/unwinder.h"

enum {
    FILE_HEADER_SIZE = 16,
    RECORD_FINISHED_ROUND = 68,
    CHUNK_SIZE = 1 << 20,
    MOST_HELD = 64 << 20, /* of a round that does not end */
    /* The fields of a sample up to its call chain; the rest are dropped. */
    KEPT_FIELDS = (2 * PERF_SAMPLE_STREAM_ID - 1) | PERF_SAMPLE_IDENTIFIER,
};

struct HlRelay {
    GThread *thread;
    int pipe, file;
    pid_t perf;
    uint64_t limit, written;
    HlRelayEnd end;
    atomic_uint exits;
    HlProfile *profile;     /* it only owns the session's modules */
    HlPerfSession *session; /* for the events and what each process has mapped */
    HlUnwinder *unwinder;
    HlSnapshots *snapshots; /* may be NULL */
    uint64_t registers;     /* the mask of those in a sample */
    GByteArray *in, *out;
    size_t noted; /* how much of `in` the session has seen */
};

static bool has_stopped(const HlRelay *relay)
{
    return relay->end.is_full || relay->end.write_error;
}

static void put(HlRelay *relay, const void *bytes, size_t size)
{
    g_byte_array_append(relay->out, bytes, (guint)size);
}

static HlCursor cursor_in(const GByteArray *bytes, size_t from, size_t to)
{
    HlCursor cursor = hl_cursor(bytes->data + from, to - from);
    cursor.big_endian = G_BYTE_ORDER == G_BIG_ENDIAN;
    return cursor;
}

/* After a short write, takes back the part of a record. */
static void keep_whole_records(HlRelay *relay, size_t size)
{
    HlCursor records = cursor_in(relay->out, 0, size);
    for (HlPerfRecord record; hl_perf_next_record(&records, &record) == HL_PERF_WHOLE;)
        continue;
    if (ftruncate(relay->file, (off_t)(relay->written + size - records.left)))
        relay->end.write_error = errno;
}

static void flush(HlRelay *relay)
{
    size_t done = 0;
    while (done < relay->out->len && !relay->end.write_error) {
        const ssize_t count = write(relay->file, relay->out->data + done, relay->out->len - done);
        if (count > 0) {
            done += (size_t)count;
            continue;
        }
        relay->end.write_error = count ? errno : ENOSPC;
        keep_whole_records(relay, done);
    }
    relay->written += done;
    g_byte_array_set_size(relay->out, 0);
}

static void put_record(HlRelay *relay, const HlPerfRecord *record, size_t kept, const void *more,
                       size_t more_size)
{
    const struct perf_event_header header = {record->type, record->misc,
                                             (uint16_t)(sizeof header + kept + more_size)};
    relay->end.is_full |=
        relay->limit && relay->written + relay->out->len + header.size > relay->limit;
    if (has_stopped(relay))
        return;
    put(relay, &header, sizeof header);
    put(relay, record->body.at, kept);
    put(relay, more, more_size);
}

/* Makes an event describe its samples as put_sample writes them. */
static void put_attr(HlRelay *relay, const HlPerfRecord *record)
{
    g_autofree uint8_t *body = g_memdup2(record->body.at, record->body.left);
    struct perf_event_attr attr = {0};
    const size_t size = MIN(record->body.left, PERF_ATTR_SIZE_VER3);
    memcpy(&attr, body, size);
    if (attr.sample_type & PERF_SAMPLE_STACK_USER) {
        attr.exclude_callchain_user = false;
        attr.config2 = HL_NEAREST_CALLERS_MARK;
    }
    if (attr.sample_type & PERF_SAMPLE_REGS_USER) {
        relay->registers = attr.sample_regs_user;
        attr.sample_type &= KEPT_FIELDS;
        attr.sample_regs_user = attr.sample_stack_user = 0;
    }
    memcpy(body, &attr, size);
    put_record(relay, record, 0, body, record->body.left);
}

static void keep_snapshot(HlRelay *relay, const HlPerfSample *sample, const HlUserContext *context)
{
    HlSnapshot *snapshot = relay->snapshots ? hl_snapshots_next(relay->snapshots) : NULL;
    if (!snapshot)
        return;
    snapshot->time = sample->time;
    snapshot->tid = sample->tid;
    snapshot->state = context->state;
    snapshot->stack_start = context->state.values[HL_DWARF_SP];
    snapshot->stack_words =
        (uint32_t)MIN(context->stack.left / sizeof(uint64_t), HL_SNAPSHOT_WORDS);
    if (snapshot->stack_words)
        memcpy(snapshot->stack, context->stack.at, snapshot->stack_words * sizeof(uint64_t));
}

static void put_sample(HlRelay *relay, const HlPerfRecord *record)
{
    HlPerfSample sample;
    if (!hl_perf_parse_sample(&relay->session->events, record->body, &sample))
        return;
    if (!(sample.event->sample_type & PERF_SAMPLE_REGS_USER)) {
        put_record(relay, record, record->body.left, NULL, 0);
        return;
    }
    const bool in_kernel =
        (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    const size_t before = (size_t)(sample.chain.at - record->body.at);
    HlCursor rest = record->body;
    hl_cursor_skip(&rest, before + sample.chain.left);
    const HlUserContext context = hl_user_context(relay->registers, rest);
    if (!in_kernel && !sample.event->is_fine_clock)
        keep_snapshot(relay, &sample, &context);
    if (!(sample.event->sample_type & PERF_SAMPLE_STACK_USER)) {
        put_record(relay, record, before + sample.chain.left, NULL, 0);
        return;
    }
    uint64_t chain[4 + HL_NEAREST_FRAMES]; /* after its length */
    size_t words = 1;
    if (in_kernel) {
        chain[words++] = PERF_CONTEXT_KERNEL;
        chain[words++] = sample.ip;
    }
    chain[words++] = PERF_CONTEXT_USER;
    const HlAddressSpace space =
        hl_processes_at(relay->session->processes, sample.pid, sample.time);
    words += hl_unwind(relay->unwinder, &space, &context, chain + words);
    chain[0] = words - 1;
    put_record(relay, record, before - sizeof *chain, chain, words * sizeof *chain);
}

/* A sample may come before the mapping that it lies in, if another CPU made that. So a round of all
 * CPUs' buffers is held until it is complete. */
static void put_round(HlRelay *relay, size_t start, size_t end)
{
    hl_perf_session_map(relay->session);
    g_ptr_array_set_size(relay->session->changes, 0);
    HlCursor records = cursor_in(relay->in, start, end);
    for (HlPerfRecord record; hl_perf_next_record(&records, &record) == HL_PERF_WHOLE;)
        if (record.type == PERF_RECORD_SAMPLE)
            put_sample(relay, &record);
        else if (record.type == HL_PERF_RECORD_ATTR)
            put_attr(relay, &record);
        else
            put_record(relay, &record, record.body.left, NULL, 0);
}

static void note(HlRelay *relay, HlPerfRecord record)
{
    if (record.type == PERF_RECORD_EXIT)
        relay->exits++;
    else if (record.type != PERF_RECORD_SAMPLE)
        hl_perf_visit_setup(&record, relay->session);
}

static void take_records(HlRelay *relay, bool is_last)
{
    if (!relay->written) {
        if (relay->in->len < FILE_HEADER_SIZE)
            return;
        put(relay, relay->in->data, FILE_HEADER_SIZE);
        flush(relay);
        g_byte_array_remove_range(relay->in, 0, FILE_HEADER_SIZE);
    }
    size_t done = 0;
    HlCursor records = cursor_in(relay->in, relay->noted, relay->in->len);
    for (HlPerfRecord record; hl_perf_next_record(&records, &record) == HL_PERF_WHOLE;) {
        note(relay, record);
        relay->noted = relay->in->len - records.left;
        /* The events are written at once, so that a recorder that is killed leaves a profile. */
        if (record.type == RECORD_FINISHED_ROUND || record.type == HL_PERF_RECORD_ATTR ||
            relay->noted - done > MOST_HELD) {
            put_round(relay, done, relay->noted);
            done = relay->noted;
        }
    }
    if (is_last)
        put_round(relay, done, relay->noted);
    flush(relay);
    g_byte_array_remove_range(relay->in, 0, (guint)done);
    relay->noted -= done;
}

static void *run(void *data)
{
    HlRelay *relay = data;
    for (bool is_last = false, is_told = false; !is_last;) {
        const guint held = has_stopped(relay) ? 0 : relay->in->len;
        g_byte_array_set_size(relay->in, held + CHUNK_SIZE);
        const ssize_t count =
            TEMP_FAILURE_RETRY(read(relay->pipe, relay->in->data + held, CHUNK_SIZE));
        is_last = count <= 0;
        g_byte_array_set_size(relay->in, held + (guint)MAX(count, 0));
        if (!has_stopped(relay))
            take_records(relay, is_last);
        if (has_stopped(relay) && !is_told && !is_last)
            is_told = !kill(relay->perf, SIGTERM);
    }
    return NULL;
}

HlRelay *hl_relay_start(const HlSampling *sampling, int pipe, pid_t perf)
{
    HlRelay *relay = g_new0(HlRelay, 1);
    relay->pipe = pipe;
    fcntl(pipe, F_SETPIPE_SZ, CHUNK_SIZE);
    relay->file = open(sampling->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (relay->file < 0)
        relay->end.write_error = errno;
    relay->perf = perf;
    relay->limit = sampling->limit;
    relay->snapshots = sampling->memory.snapshots;
    relay->profile = hl_profile_new(NULL);
    relay->session = hl_perf_session_new(relay->profile);
    relay->unwinder = hl_unwinder_new();
    relay->in = g_byte_array_new();
    relay->out = g_byte_array_new();
    /* Signals are for the thread that waits for the command. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    relay->thread = g_thread_new("relay", run, relay);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return relay;
}

unsigned hl_relay_exits(const HlRelay *relay)
{
    return relay->exits;
}

HlRelayEnd hl_relay_finish(HlRelay *relay)
{
    g_thread_join(relay->thread);
    HlRelayEnd end = relay->end;
    if (relay->file >= 0 && close(relay->file) && !end.write_error)
        end.write_error = errno;
    close(relay->pipe);
    g_byte_array_unref(relay->in);
    g_byte_array_unref(relay->out);
    hl_unwinder_free(relay->unwinder);
    hl_perf_session_free(relay->session);
    hl_profile_free(relay->profile);
    g_free(relay);
    return end;
}
