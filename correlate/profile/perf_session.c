/* The first walk: everything but samples. */
#include "correlate/profile/perf_session.h"

#include <linux/perf_event.h>

#include "ccff/base/pattern.h"

enum {
    MISC_MMAP_BUILD_ID = 1 << 14,
    MISC_BUILD_ID_SIZE = 1 << 15,
    MISC_FILTERED_OUT = 1 << 15, /* samples that the user asked to drop */
    BUILD_ID_SIZE = 20,
    BUILD_ID_FIELD_SIZE = 24,
};

typedef struct {
    enum {
        MAP,
        FORK,
        EXEC
    } kind;
    uint64_t time;
    uint32_t pid, parent;
    HlMapping mapping;
    const char *path, *build_id;
    HlInode inode;
} Change;

typedef struct {
    uint64_t cookie;
    uint32_t tid; /* 0 if it was not recorded */
    HlCursor chain;
    uint8_t bytes[];
} Deferred;

static gboolean same_deferred(const void *left, const void *right)
{
    const Deferred *a = left, *b = right;
    return a->cookie == b->cookie && (a->tid == b->tid || !a->tid || !b->tid);
}

HlPerfSession *hl_perf_session_new(HlProfile *profile)
{
    HlPerfSession *session = g_new0(HlPerfSession, 1);
    session->profile = profile;
    hl_perf_events_init(&session->events);
    session->build_ids = g_hash_table_new(NULL, NULL);
    session->changes = g_ptr_array_new_with_free_func(g_free);
    session->processes = hl_processes_new();
    session->tails = hl_perf_tails_new();
    session->gaps = hl_perf_gaps_new();
    session->deferred = g_hash_table_new_full(g_int64_hash, same_deferred, g_free, NULL);
    session->kernel = hl_profile_module(profile, HL_MODULE_KERNEL, hl_intern("[kernel]"), NULL);
    session->unknown = hl_profile_module(profile, HL_MODULE_UNKNOWN, hl_intern("[unknown]"), NULL);
    return session;
}

void hl_perf_session_free(HlPerfSession *session)
{
    if (!session)
        return;
    hl_perf_events_clear(&session->events);
    g_hash_table_unref(session->build_ids);
    g_ptr_array_unref(session->changes);
    hl_processes_free(session->processes);
    hl_perf_tails_free(session->tails);
    hl_perf_gaps_free(session->gaps);
    g_hash_table_unref(session->deferred);
    g_free(session);
}

/* NULL for an empty or all-zero ID. */
static const char *build_id_text(const uint8_t *bytes, size_t size)
{
    char text[2 * BUILD_ID_SIZE + 1] = "";
    for (size_t i = 0; i < MIN(size, BUILD_ID_SIZE); i++)
        g_snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    return text[strspn(text, "0")] ? hl_intern(text) : NULL;
}

static bool is_of_host_process(const HlPerfRecord *record)
{
    const unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    return mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN;
}

static void read_build_id(HlPerfSession *session, HlPerfRecord *record)
{
    hl_cursor_u32(&record->body); /* the machine's pid */
    const uint8_t *id = hl_cursor_skip(&record->body, BUILD_ID_FIELD_SIZE);
    if (!id || !is_of_host_process(record))
        return;
    size_t size = BUILD_ID_SIZE;
    if (record->misc & MISC_BUILD_ID_SIZE)
        size = id[BUILD_ID_SIZE];
    else
        while (size && !memcmp(id + size - 4, "\0\0\0", 4))
            size -= 4;
    const char *path = hl_cursor_text(&record->body, record->body.left);
    g_hash_table_insert(session->build_ids, (void *)path, (void *)build_id_text(id, size));
}

void hl_perf_session_feature(HlPerfSession *session, uint64_t feature, HlCursor contents)
{
    HlPerfRecord record;
    if (feature == HL_PERF_FEATURE_EVENT_DESC)
        hl_perf_events_describe(&session->events, contents);
    else if (feature == HL_PERF_FEATURE_BUILD_ID)
        while (hl_perf_next_record(&contents, &record) == HL_PERF_WHOLE)
            read_build_id(session, &record);
}

static void read_attr(HlPerfSession *session, HlCursor *body)
{
    HlCursor size_field = hl_cursor_slice(*body, 4, 4);
    const uint32_t size = hl_cursor_u32(&size_field);
    const HlCursor attr = hl_cursor_take(body, MAX(size, PERF_ATTR_SIZE_VER0));
    if (!attr.failed)
        hl_perf_events_add(&session->events, attr, *body);
}

static HlInode read_inode(HlCursor field)
{
    HlInode inode = {.major = hl_cursor_u32(&field)};
    inode.minor = hl_cursor_u32(&field);
    inode.number = hl_cursor_u64(&field);
    inode.generation = hl_cursor_u64(&field);
    return inode;
}

/* Each parse_ function tells whether its record changes the code that a process has mapped. */
static bool parse_mapping(HlPerfRecord *record, Change *change)
{
    HlCursor *body = &record->body;
    change->kind = MAP;
    hl_cursor_u32(body); /* tid */
    change->mapping.start = hl_cursor_u64(body);
    change->mapping.end = change->mapping.start + hl_cursor_u64(body);
    change->mapping.offset = hl_cursor_u64(body);
    if (record->type == PERF_RECORD_MMAP2) {
        const HlCursor id = hl_cursor_take(body, BUILD_ID_FIELD_SIZE);
        if (!(record->misc & MISC_MMAP_BUILD_ID))
            change->inode = read_inode(id);
        else if (id.left == BUILD_ID_FIELD_SIZE)
            change->build_id = build_id_text(id.at + 4, id.at[0]);
        hl_cursor_u64(body); /* protection and flags */
    }
    change->path = hl_cursor_text(body, body->left);
    return is_of_host_process(record) && !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
}

static bool parse_fork(HlPerfRecord *record, Change *change)
{
    change->kind = FORK;
    change->parent = hl_cursor_u32(&record->body);
    /* The flag marks a process that was running already, whose own mappings are listed. */
    return change->pid != change->parent && !(record->misc & PERF_RECORD_MISC_FORK_EXEC);
}

static bool parse_comm(HlPerfRecord *record, Change *change)
{
    change->kind = EXEC;
    return record->misc & PERF_RECORD_MISC_COMM_EXEC;
}

static void read_change(HlPerfSession *session, HlPerfRecord *record,
                        bool (*parse)(HlPerfRecord *, Change *))
{
    const uint64_t time = hl_perf_take_trailer(&session->events, &record->body).time;
    Change change = {
        .time = session->events.untimed ? session->position : time,
        .pid = hl_cursor_u32(&record->body),
    };
    if (parse(record, &change) && !record->body.failed)
        g_ptr_array_add(session->changes, g_memdup2(&change, sizeof change));
}

static void read_deferred(HlPerfSession *session, HlCursor *body)
{
    const uint32_t tid = hl_perf_take_trailer(&session->events, body).tid;
    const uint64_t cookie = hl_cursor_u64(body), depth = hl_cursor_u64(body);
    const HlCursor chain = hl_cursor_take(body, MIN(depth, UINT16_MAX) * 8);
    if (body->failed)
        return;
    Deferred *deferred = g_malloc(sizeof *deferred + chain.left);
    *deferred = (Deferred){cookie, tid, chain};
    deferred->chain.at = memcpy(deferred->bytes, chain.at, chain.left);
    g_hash_table_add(session->deferred, deferred);
}

HlCursor hl_perf_deferred_chain(const HlPerfSession *session, uint32_t tid, uint64_t cookie)
{
    const Deferred key = {.cookie = cookie, .tid = tid};
    const Deferred *deferred = g_hash_table_lookup(session->deferred, &key);
    return deferred ? deferred->chain : (HlCursor){0};
}

static void note_start(HlPerfSession *session, const HlPerfRecord *record)
{
    HlPerfSample sample;
    if (hl_profile_needs_start(session->profile) &&
        hl_perf_parse_sample(&session->events, record->body, &sample))
        hl_profile_start(session->profile, sample.time);
}

void hl_perf_visit_setup(HlPerfRecord *record, void *context)
{
    HlPerfSession *session = context;
    HlCursor *body = &record->body;
    session->position++;
    hl_perf_gaps_record(session->gaps, &session->events, *record);
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        note_start(session, record);
        hl_perf_tails_note(session->tails, &session->events, record);
        break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        read_change(session, record, parse_mapping);
        break;
    case PERF_RECORD_FORK:
        read_change(session, record, parse_fork);
        break;
    case PERF_RECORD_COMM:
        read_change(session, record, parse_comm);
        break;
    case PERF_RECORD_LOST:
        hl_cursor_u64(body); /* id */
        session->lost_records += hl_cursor_u64(body);
        break;
    case PERF_RECORD_LOST_SAMPLES:
        session->lost_samples += record->misc & MISC_FILTERED_OUT ? 0 : hl_cursor_u64(body);
        break;
    case HL_PERF_RECORD_CALLCHAIN_DEFERRED:
        read_deferred(session, body);
        break;
    case HL_PERF_RECORD_ATTR:
        read_attr(session, body);
        break;
    case HL_PERF_RECORD_BUILD_ID:
        read_build_id(session, record);
        break;
    case HL_PERF_RECORD_EVENT_UPDATE:
        hl_perf_events_update(&session->events, *body);
        break;
    case HL_PERF_RECORD_FEATURE: {
        const uint64_t feature = hl_cursor_u64(body);
        hl_perf_session_feature(session, feature, *body);
        break;
    }
    default:
        break;
    }
    session->unreadable_records += body->failed;
}

static const HlModule *module_of(const HlPerfSession *session, const Change *change)
{
    static HlPattern anonymous = {
        .source = "^(?:$|//|/dev/zero|/anon_hugepage|/SYSV|/memfd:|\\[(?:heap|stack|anon))"};
    static HlPattern deleted = {.source = "^(.+) \\(deleted\\)$"};
    const char *path = change->path;
    if (hl_match_string(&anonymous, path, NULL))
        return hl_profile_module(session->profile, HL_MODULE_SPECIAL, hl_intern("[anonymous]"),
                                 NULL);
    if (*path == '[')
        return hl_profile_module(session->profile, HL_MODULE_SPECIAL, path, NULL);
    const char *build_id = change->build_id ?: g_hash_table_lookup(session->build_ids, path);
    /* Only a build ID can show that what is now at a deleted file's path is the same. */
    HlMatch match;
    if (build_id && hl_match_string(&deleted, path, &match))
        path = hl_span_intern(match.group[1]);
    return hl_profile_module(session->profile, HL_MODULE_FILE, path, build_id);
}

static int compare_times(const void *left, const void *right)
{
    const Change *a = left, *b = right;
    return HL_COMPARE(a->time, b->time);
}

void hl_perf_session_map(HlPerfSession *session)
{
    hl_sort(session->changes, compare_times);
    HL_EACH (Change, change, session->changes) {
        const uint64_t time = session->mapped_until = MAX(session->mapped_until, change->time);
        if (change->kind == FORK) {
            hl_processes_fork(session->processes, change->pid, time, change->parent);
        } else if (change->kind == EXEC) {
            hl_processes_exec(session->processes, change->pid, time);
        } else {
            change->mapping.module = module_of(session, change);
            hl_processes_map(session->processes, change->pid, time, &change->mapping);
        }
    }
}

void hl_perf_session_settle(HlPerfSession *session)
{
    hl_perf_events_bind(&session->events, session->profile);
    hl_perf_tails_settle(session->tails, hl_profile_cpu_time(session->profile).user);
    hl_perf_session_map(session);
    session->position = 0;
}

void hl_perf_session_end(HlPerfSession *session, const char *input, HlProblems *problems)
{
    const uint64_t end = session->events.untimed ? 0 : session->last_time;
    HL_EACH (const Change, change, session->changes)
        if (change->kind == MAP)
            hl_profile_mapping(change->mapping.module, change->inode,
                               change->time ? end - MIN(end, change->time) : 0);
    session->profile->sleeping_threads += hl_perf_gaps_sleepers(session->gaps);
    hl_perf_gaps_settle(session->gaps, &session->events, input, problems);
}
