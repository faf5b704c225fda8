/* Nests the loops and finds one by position: a binary search, then a walk outwards. */
#include "correlate/source/scan/scan.h"

typedef uint64_t Key(const void *item);

static uint64_t loop_start(const void *item)
{
    return ((const HlLoopSyntax *)item)->from;
}

static uint64_t loop_end_line(const void *item)
{
    return ((const HlSourceLoop *)item)->end_line;
}

static uint64_t function_first_line(const void *item)
{
    return ((const HlSourceFunction *)item)->first_line;
}

static uint64_t function_first_token(const void *item)
{
    return ((const HlFunctionSyntax *)item)->whole.begin;
}

/* How many items have a key of at most `value`. */
static guint count_up_to(const GPtrArray *sorted, Key *key, uint64_t value)
{
    return HL_LOWER_BOUND(at, sorted->len, key(sorted->pdata[at]) <= value);
}

static const void *last_up_to(const GPtrArray *sorted, Key *key, uint64_t value)
{
    guint count = count_up_to(sorted, key, value);
    return count ? sorted->pdata[count - 1] : NULL;
}

static const HlSourceFunction *function_around(const HlScan *scan, uint32_t token)
{
    const HlFunctionSyntax *found = last_up_to(scan->functions, function_first_token, token);
    while (found && found->whole.end <= token)
        found = found->host;
    return found ? &found->function : NULL;
}

/* Moves the loops that end by this token from `open` outwards to by_end; returns the next one. */
static HlLoopSyntax *close_loops(HlScan *scan, HlLoopSyntax *open, uint32_t token)
{
    for (; open && open->whole.end <= token; open = (HlLoopSyntax *)open->loop.parent)
        g_ptr_array_add(scan->by_end, open);
    return open;
}

void hl_scan_link(HlScan *scan)
{
    HlLoopSyntax *open = NULL;
    HL_EACH (HlLoopSyntax, loop, scan->loops) {
        open = close_loops(scan, open, loop->whole.begin);
        if (open) {
            loop->loop.parent = &open->loop;
            open->loop.has_inner = true;
        }
        loop->loop.function = function_around(scan, loop->keyword);
        open = loop;
    }
    close_loops(scan, open, UINT32_MAX);
    hl_scan_find_collapses(scan);
}

static const HlSourceLoop *loop_on_line(const HlScan *scan, uint32_t line)
{
    guint ended = count_up_to(scan->by_end, loop_end_line, line - 1);
    const HlSourceLoop *loop = ended < scan->by_end->len ? scan->by_end->pdata[ended] : NULL;
    while (loop && loop->first_line > line)
        loop = loop->parent;
    return loop;
}

static const HlSourceLoop *loop_around(const HlScan *scan, uint64_t position)
{
    const HlSourceLoop *loop = last_up_to(scan->loops, loop_start, position);
    while (loop && hl_loop_syntax(loop)->to < position)
        loop = loop->parent;
    return loop;
}

const HlSourceLoop *hl_scan_loop_at(const HlScan *scan, uint32_t line, uint32_t column)
{
    const HlSourceLoop *loop =
        column ? loop_around(scan, hl_position(line, column)) : loop_on_line(scan, line);
    return loop ? hl_loop_syntax(loop)->collapse.innermost ?: loop : NULL;
}

const HlSourceFunction *hl_scan_function_at(const HlScan *scan, uint32_t line)
{
    const HlFunctionSyntax *found = last_up_to(scan->functions, function_first_line, line);
    while (found && found->function.end_line < line)
        found = found->host;
    return found ? &found->function : NULL;
}
