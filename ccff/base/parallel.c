#include "ccff/base/parallel.h"

#include <sched.h>
#include <stdatomic.h>

enum {
    MAX_THREADS = 8,
    BLOCKS = 8, /* that are filled or waiting at a time */
};

unsigned hl_thread_count(void)
{
    guint64 asked;
    if (g_ascii_string_to_unsigned(g_getenv("HOTLOOP_THREADS") ?: "", 10, 1, 256, &asked, NULL))
        return (unsigned)asked;
    /* Unlike g_get_num_processors, this respects taskset and batch schedulers. */
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed)
               ? MAX_THREADS
               : (unsigned)MIN(CPU_COUNT(&allowed), MAX_THREADS);
}

struct HlJob {
    const GPtrArray *items;
    GFunc work;
    void *context;
    atomic_size_t next;
    GPtrArray *threads; /* NULL for one that could not start; the others do its share */
};

static void *take_items(void *data)
{
    HlJob *job = data;
    for (size_t at; (at = job->next++) < job->items->len;)
        job->work(job->items->pdata[at], job->context);
    return NULL;
}

HlJob *hl_job_start(const GPtrArray *items, GFunc work, void *context)
{
    HlJob *job = g_new(HlJob, 1);
    *job = (HlJob){items, work, context, 0, g_ptr_array_new()};
    for (unsigned count = MIN(hl_thread_count(), items->len); count > 1; count--)
        g_ptr_array_add(job->threads, g_thread_try_new("work", take_items, job, NULL));
    return job;
}

void hl_job_stop(HlJob *job)
{
    job->next = job->items->len;
    HL_EACH (GThread, thread, job->threads)
        if (thread)
            g_thread_join(thread);
    g_ptr_array_unref(job->threads);
    g_free(job);
}

void hl_parallel_each(const GPtrArray *items, GFunc work, void *context)
{
    g_autoptr(HlJob) job = hl_job_start(items, work, context);
    take_items(job);
}

typedef struct {
    GByteArray *bytes;
    bool is_last;
} Block;

struct HlAhead {
    HlFill *fill;
    void *source;
    Block blocks[BLOCKS], stop, *current;
    size_t given;
    GAsyncQueue *empty, *filled;
    GThread *thread;
};

HlAhead *hl_ahead_new(HlFill *fill, void *source)
{
    HlAhead *ahead = g_new0(HlAhead, 1);
    ahead->fill = fill;
    ahead->source = source;
    ahead->empty = g_async_queue_new();
    ahead->filled = g_async_queue_new();
    ahead->current = ahead->blocks;
    for (Block *block = ahead->blocks; block < ahead->blocks + BLOCKS; block++) {
        block->bytes = g_byte_array_new();
        if (block != ahead->current)
            g_async_queue_push(ahead->empty, block);
    }
    return ahead;
}

void hl_ahead_free(HlAhead *ahead)
{
    if (!ahead)
        return;
    g_async_queue_push_front(ahead->empty, &ahead->stop);
    g_clear_pointer(&ahead->thread, g_thread_join);
    g_async_queue_unref(ahead->empty);
    g_async_queue_unref(ahead->filled);
    for (size_t i = 0; i < BLOCKS; i++)
        g_byte_array_unref(ahead->blocks[i].bytes);
    g_free(ahead);
}

static void fill_block(const HlAhead *ahead, Block *block)
{
    block->is_last = !ahead->fill(ahead->source, g_byte_array_set_size(block->bytes, 0));
}

static void *run_ahead(void *data)
{
    HlAhead *ahead = data;
    Block *block;
    for (bool more = true; more && (block = g_async_queue_pop(ahead->empty)) != &ahead->stop;) {
        fill_block(ahead, block);
        more = !block->is_last;
        g_async_queue_push(ahead->filled, block);
    }
    return NULL;
}

const GByteArray *hl_ahead_next(HlAhead *ahead)
{
    if (ahead->current->is_last)
        return NULL;
    if (ahead->given++ == BLOCKS && hl_thread_count() > 1)
        ahead->thread = g_thread_try_new("ahead", run_ahead, ahead, NULL);
    if (ahead->thread) {
        g_async_queue_push(ahead->empty, ahead->current);
        ahead->current = g_async_queue_pop(ahead->filled);
    } else {
        fill_block(ahead, ahead->current);
    }
    return ahead->current->bytes;
}
