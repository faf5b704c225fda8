#include "correlate/profile/slicer.h"

#include "ccff/base/collections.h"

enum {
    FIRST_STEP = 1000000, /* nanoseconds; it doubles whenever the run outgrows the buckets */
    LONGEST_CALL = 32,    /* samples in the system, past which the one before says nothing */
};

/* A thread of the input being read. Its number is known only when the input ends. */
typedef struct {
    uint64_t id; /* pid and tid */
    uint32_t pid, tid;
    const HlFrame *last; /* its last sample outside the system, */
    const HlEventTally *last_tally;
    uint32_t since;
    HlThread *thread; /* NULL if the filter drops it */
} Task;

typedef struct {
    HlSlice public;
    const void *owner; /* a Task, and after its input an HlThread */
    HlEventTally *tally;
    HlSample sample; /* one of its samples, with the earliest time */
    uint64_t last_time;
} Cell;

struct HlSlicer {
    const HlFilter *filter;
    HlKeep keep;
    uint64_t start;              /* of this input, on its clock */
    GHashTable *tasks, *fresh;   /* this input's Tasks and Cells */
    GHashTable *threads, *cells; /* those of the inputs before */
    uint64_t step;
    /* What there was before filtering. */
    uint64_t length;
    bool has_samples, has_times;
    GHashTable *ranks, *numbers, *tids;
};

static guint hash_cell(const void *key)
{
    const Cell *cell = key;
    const uint64_t odd = 0x9e3779b97f4a7c15;
    const uint64_t frames = (uintptr_t)cell->public.frame * odd + (uintptr_t)cell->public.before;
    return (guint)((((frames * odd + (uintptr_t)cell->owner) * odd + cell->public.bucket) * odd) >>
                   32);
}

static gboolean same_cell(const void *left, const void *right)
{
    const Cell *a = left, *b = right;
    return a->owner == b->owner && a->public.frame == b->public.frame &&
           a->public.before == b->public.before && a->public.bucket == b->public.bucket;
}

static GHashTable *new_cells(void)
{
    return g_hash_table_new_full(hash_cell, same_cell, g_free, NULL);
}

static int compare_threads(const void *left, const void *right)
{
    const HlThread *a = left, *b = right;
    return HL_COMPARE(a->rank, b->rank) ?: HL_COMPARE(a->number, b->number);
}

static gboolean same_thread(const void *a, const void *b)
{
    return !compare_threads(a, b);
}

static guint hash_thread(const void *key)
{
    const HlThread *thread = key;
    return (guint)thread->rank * 65599 + thread->number;
}

HlSlicer *hl_slicer_new(const HlFilter *filter, HlKeep keep)
{
    if (!filter->timed && !filter->threads && !filter->ranks && !filter->detail)
        return NULL;
    const HlSlicer slicer = {
        .filter = filter,
        .keep = keep,
        .tasks = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .fresh = new_cells(),
        .threads = g_hash_table_new_full(hash_thread, same_thread, g_free, NULL),
        .cells = new_cells(),
        .step = FIRST_STEP,
        .ranks = g_hash_table_new(NULL, NULL),
        .numbers = g_hash_table_new(NULL, NULL),
        .tids = g_hash_table_new(NULL, NULL),
    };
    return g_memdup2(&slicer, sizeof slicer);
}

void hl_slicer_free(HlSlicer *slicer)
{
    if (!slicer)
        return;
    GHashTable *const tables[] = {slicer->tasks, slicer->fresh,   slicer->threads, slicer->cells,
                                  slicer->ranks, slicer->numbers, slicer->tids};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_free(slicer);
}

static void add_cell(GHashTable *cells, const Cell *more)
{
    Cell *cell = g_hash_table_lookup(cells, more);
    if (!cell) {
        g_hash_table_add(cells, g_memdup2(more, sizeof *more));
        return;
    }
    cell->public.samples += more->public.samples;
    cell->public.weight += more->public.weight;
    cell->sample.time = MIN(cell->sample.time, more->sample.time);
    cell->last_time = MAX(cell->last_time, more->last_time);
}

static void halve_buckets(GHashTable **cells)
{
    g_autoptr(GHashTable) old = g_steal_pointer(cells);
    *cells = new_cells();
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, old);
    for (void *key; g_hash_table_iter_next(&iter, &key, NULL);) {
        Cell cell = *(Cell *)key;
        cell.public.bucket /= 2;
        add_cell(*cells, &cell);
    }
}

static uint32_t bucket_of(HlSlicer *slicer, uint64_t time)
{
    if (slicer->filter->detail != HL_DETAIL_TIMES)
        return 0;
    time -= slicer->filter->from;
    for (; time / slicer->step >= HL_MOST_BUCKETS; slicer->step *= 2) {
        halve_buckets(&slicer->fresh);
        halve_buckets(&slicer->cells);
    }
    return (uint32_t)(time / slicer->step);
}

static Task *task_of(HlSlicer *slicer, const HlSample *sample)
{
    const Task key = {
        .id = (uint64_t)sample->pid << 32 | sample->tid, .pid = sample->pid, .tid = sample->tid};
    return hl_set_intern(slicer->tasks, &key, sizeof key);
}

bool hl_module_serves_calls(const HlModule *module)
{
    return module->kind == HL_MODULE_KERNEL || g_str_equal(module->path, "[vdso]") ||
           strstr(module->path, "/libc.so") || strstr(module->path, "/libc-2.") ||
           strstr(module->path, "/libpthread");
}

static const HlFrame *follow(Task *task, const HlEventTally *tally, const HlFrame *frame)
{
    if (hl_module_serves_calls(frame->module))
        return task->last_tally == tally && ++task->since <= LONGEST_CALL ? task->last : NULL;
    task->last = frame;
    task->last_tally = tally;
    task->since = 0;
    return NULL;
}

void hl_slicer_start(HlSlicer *slicer, uint64_t time)
{
    if (time)
        slicer->start = MIN(slicer->start ?: time, time);
}

void hl_slicer_sample(HlSlicer *slicer, HlEventTally *tally, const HlSample *sample, int rank)
{
    const HlFilter *filter = slicer->filter;
    slicer->has_samples = true;
    if (!hl_filter_keeps_rank(filter, rank))
        return;
    slicer->start = slicer->start ?: sample->time;
    const uint64_t time = sample->time - MIN(sample->time, slicer->start);
    slicer->length = MAX(slicer->length, time);
    slicer->has_times |= sample->time != 0;
    Task *task = task_of(slicer, sample);
    const HlFrame *before = filter->detail ? follow(task, tally, sample->frame) : NULL;
    if (filter->timed && (!sample->time || time < filter->from || time >= filter->to))
        return;
    const Cell cell = {
        .public = {.frame = sample->frame,
                   .before = before,
                   .bucket = bucket_of(slicer, time),
                   .samples = sample->count ?: 1,
                   .weight = sample->weight},
        .owner = task,
        .tally = tally,
        .sample = *sample,
        .last_time = sample->time,
    };
    if (filter->threads || filter->detail)
        add_cell(slicer->fresh, &cell);
    else
        slicer->keep(tally, sample);
}

/* Thread IDs wrap around, so they count from their process's own. */
static int compare_tasks(const void *left, const void *right)
{
    const Task *a = left, *b = right;
    return HL_COMPARE(a->pid, b->pid) ?: HL_COMPARE(a->tid - a->pid, b->tid - b->pid);
}

/* The same number in the same rank is one thread, whichever run it comes from. */
static HlThread *thread_like(HlSlicer *slicer, HlThread key)
{
    HlThread *thread = hl_set_intern(slicer->threads, &key, sizeof key);
    thread->tid = MIN(thread->tid, key.tid);
    thread->process = MIN(thread->process, key.process);
    return thread;
}

static void number_tasks(HlSlicer *slicer, int rank)
{
    g_autoptr(GList) tasks = g_list_sort(g_hash_table_get_keys(slicer->tasks), compare_tasks);
    const GArray *wanted = slicer->filter->threads;
    HlThread key = {.rank = rank};
    for (const GList *link = tasks; link; link = link->next, key.number++) {
        Task *task = link->data;
        key.tid = task->tid;
        key.process += link->prev && ((Task *)link->prev->data)->pid != task->pid;
        if (task->tid) {
            g_hash_table_add(slicer->numbers, GUINT_TO_POINTER(key.number));
            g_hash_table_add(slicer->tids, GUINT_TO_POINTER(task->tid));
        }
        const bool by_tid =
            task->tid >= g_hash_table_size(slicer->tasks) && hl_filter_lists(wanted, task->tid);
        if (!wanted || by_tid || (task->tid && hl_filter_lists(wanted, key.number)))
            task->thread = thread_like(slicer, key);
    }
}

/* In two parts, so that the profile learns of both its first time and its last. */
static void keep_cell(const HlSlicer *slicer, const Cell *cell)
{
    HlSample sample = cell->sample;
    if (cell->public.samples > 1) {
        sample.count = 1;
        sample.weight = 0;
        slicer->keep(cell->tally, &sample);
    }
    sample.count = cell->public.samples - 1;
    sample.weight = cell->public.weight;
    sample.time = cell->last_time;
    slicer->keep(cell->tally, &sample);
}

void hl_slicer_end_input(HlSlicer *slicer, int rank)
{
    if (rank >= 0)
        g_hash_table_add(slicer->ranks, GINT_TO_POINTER(rank));
    number_tasks(slicer, rank);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, slicer->fresh);
    for (void *key; g_hash_table_iter_next(&iter, &key, NULL);) {
        Cell cell = *(Cell *)key;
        cell.owner = cell.public.thread = ((const Task *)cell.owner)->thread;
        if (cell.owner)
            keep_cell(slicer, &cell);
        if (cell.owner && slicer->filter->detail)
            add_cell(slicer->cells, &cell);
    }
    g_hash_table_remove_all(slicer->fresh);
    g_hash_table_remove_all(slicer->tasks);
    slicer->start = 0;
}

void hl_slicer_move_frames(HlSlicer *slicer, GHashTable *moved)
{
    g_autoptr(GPtrArray) cells = hl_table_values(slicer->cells, NULL);
    HL_EACH (HlSlice, slice, cells) {
        slice->frame = g_hash_table_lookup(moved, slice->frame) ?: slice->frame;
        slice->before = g_hash_table_lookup(moved, slice->before) ?: slice->before;
    }
}

void hl_slicer_publish(HlSlicer *slicer, const HlEventTally *tally, HlProfile *profile)
{
    if (!slicer->filter->detail || !g_hash_table_size(slicer->tids))
        return;
    g_autoptr(GPtrArray) cells = hl_table_values(slicer->cells, NULL);
    HL_EACH (Cell, cell, cells)
        if (cell->tally == tally)
            g_ptr_array_add(profile->slices, cell);
    g_ptr_array_extend_and_steal(profile->thread_list,
                                 hl_table_values(slicer->threads, compare_threads));
    HL_EACH (HlThread, thread, profile->thread_list)
        thread->index = thread_at;
    profile->from = slicer->filter->from;
    profile->step = slicer->has_times ? slicer->step : 0;
}

bool hl_slicer_explain(const HlSlicer *slicer, GError **error)
{
    const HlFilter *filter = slicer->filter;
    const bool read_one = g_hash_table_size(slicer->threads) || g_hash_table_size(slicer->tids);
    if (!slicer->has_samples)
        return true;
    if (filter->ranks && !g_hash_table_size(slicer->ranks))
        return hl_fail(error, HL_ERROR_USAGE,
                       "--rank matches nothing: the profile has no ranks; record with 'mpiexec "
                       "hotloop record -- COMMAND'");
    if (filter->ranks && !read_one)
        return hl_fail(error, HL_ERROR_USAGE, "--rank matches no sample; the profile has ranks %s",
                       hl_filter_spell(slicer->ranks));
    if (filter->threads && !g_hash_table_size(slicer->tids))
        return hl_fail(error, HL_ERROR_USAGE,
                       "--thread matches nothing: the profile does not tell threads apart");
    if (filter->threads && !g_hash_table_size(slicer->threads))
        return hl_fail(error, HL_ERROR_USAGE,
                       "--thread matches no sample; the profile has threads %s, with IDs %s",
                       hl_filter_spell(slicer->numbers), hl_filter_spell(slicer->tids));
    if (filter->timed && !slicer->has_times)
        return hl_fail(error, HL_ERROR_USAGE, "--time matches nothing: the profile has no times");
    return !filter->timed ||
           hl_fail(error, HL_ERROR_USAGE, "--time matches no sample%s; the run spans 0..%.3f s",
                   filter->threads ? " of these threads" : "", (double)slicer->length / 1e9);
}
