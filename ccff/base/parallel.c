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
    const GPtrArray *items;
    GFunc work;
    void *context;
    atomic_size_t next;
    GPtrArray *threads; /* NULL for one that could not start; the others do its share */
};

static void *take_items(void *data)
{
    HlWorkers *workers = data;
    for (size_t at; (at = workers->next++) < workers->items->len;)
        workers->work(workers->items->pdata[at], workers->context);
    return NULL;
}

HlWorkers *hl_workers_start(const GPtrArray *items, GFunc work, void *context)
{
    HlWorkers *workers = g_new(HlWorkers, 1);
    *workers = (HlWorkers){items, work, context, 0, g_ptr_array_new()};
    for (unsigned count = MIN(hl_thread_count(), items->len); count > 1; count--)
        g_ptr_array_add(workers->threads, hl_thread_start("work", take_items, workers));
    return workers;
}

void hl_workers_stop(HlWorkers *workers)
{
    workers->next = workers->items->len;
    HL_EACH (GThread, thread, workers->threads)
        if (thread)
            g_thread_join(thread);
    g_ptr_array_unref(workers->threads);
    g_free(workers);
}

void hl_parallel_each(const GPtrArray *items, GFunc work, void *context)
{
    g_autoptr(HlWorkers) workers = hl_workers_start(items, work, context);
    take_items(workers);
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
