#include "ccff/base/parallel.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

enum {
    MAX_THREADS = 8,
    BLOCKS = 8, /* that are filled or waiting at a time */
};

/* Unlike g_get_num_processors, this respects taskset and batch schedulers. */
unsigned hl_processor_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) ? g_get_num_processors()
                                                          : (unsigned)CPU_COUNT(&allowed);
}

unsigned hl_thread_count(void)
{
    guint64 asked;
    if (g_ascii_string_to_unsigned(g_getenv("HOTLOOP_THREADS") ?: "", 10, 1, 256, &asked, NULL))
        return (unsigned)asked;
    return MIN(hl_processor_count(), MAX_THREADS);
}

GThread *hl_thread_start(const char *name, GThreadFunc run, void *data)
{
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV); /* a fault is the thread's own */
    sigdelset(&all, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    GThread *thread = g_thread_try_new(name, run, data, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return thread;
}

struct HlWorkers {
    GFunc work;
    void *context;
    GAsyncQueue *items; /* the HlWorkers itself tells a thread to end */
    GPtrArray *threads; /* NULL for one that could not start; the others do its share */
    unsigned most_threads;
};

static void *serve(void *data)
{
    HlWorkers *workers = data;
    for (void *item; (item = g_async_queue_pop(workers->items)) != workers;)
        workers->work(item, workers->context);
    return NULL;
}

HlWorkers *hl_workers_new(GFunc work, void *context)
{
    const HlWorkers workers = {work, context, g_async_queue_new(), g_ptr_array_new(),
                               hl_thread_count() - 1};
    return g_memdup2(&workers, sizeof workers);
}

void hl_workers_add(HlWorkers *workers, void *item)
{
    if (workers->most_threads)
        g_async_queue_push(workers->items, item);
    if (workers->threads->len < workers->most_threads)
        g_ptr_array_add(workers->threads, hl_thread_start("work", serve, workers));
}

void hl_workers_stop(HlWorkers *workers)
{
    for (guint i = 0; i < workers->threads->len; i++)
        g_async_queue_push_front(workers->items, workers);
    HL_EACH (GThread, thread, workers->threads)
        if (thread)
            g_thread_join(thread);
    g_ptr_array_unref(workers->threads);
    g_async_queue_unref(workers->items);
    g_free(workers);
}

typedef struct {
    const GPtrArray *items;
    GFunc work;
    atomic_size_t next;
} Batch;

static void take_items(void *data, void *context)
{
    Batch *batch = data;
    for (size_t at; (at = batch->next++) < batch->items->len;)
        batch->work(batch->items->pdata[at], context);
}

void hl_parallel_each(const GPtrArray *items, GFunc work, void *context)
{
    Batch batch = {items, work, 0};
    HlWorkers *workers = hl_workers_new(take_items, context);
    for (guint count = MIN(workers->most_threads + 1, items->len); count > 1; count--)
        hl_workers_add(workers, &batch);
    take_items(&batch, context);
    hl_workers_stop(workers);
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
        ahead->thread = hl_thread_start("ahead", run_ahead, ahead);
    if (ahead->thread) {
        g_async_queue_push(ahead->empty, ahead->current);
        ahead->current = g_async_queue_pop(ahead->filled);
    } else {
        fill_block(ahead, ahead->current);
    }
    return ahead->current->bytes;
}
