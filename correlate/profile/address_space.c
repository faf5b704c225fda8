#include "correlate/profile/address_space.h"

#include "ccff/base/collections.h"

/* From `address` up to the next boundary, `mapping` holds. The boundaries form a treap whose nodes
 * never change: an update copies one path, and every older version and forked child shares the
 * rest. */
typedef struct HlBoundary {
    uint64_t address;
    const HlMapping *mapping;
    const struct HlBoundary *below, *above;
    uint32_t priority;
} Boundary;

struct HlProcesses {
    GHashTable *histories; /* pid -> GArray of HlAddressSpace, oldest first */
    GPtrArray *owned;
};

HlProcesses *hl_processes_new(void)
{
    HlProcesses *processes = g_new0(HlProcesses, 1);
    processes->histories = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    processes->owned = g_ptr_array_new_with_free_func(g_free);
    return processes;
}

void hl_processes_free(HlProcesses *processes)
{
    if (!processes)
        return;
    g_hash_table_unref(processes->histories);
    g_ptr_array_unref(processes->owned);
    g_free(processes);
}

static void *keep(HlProcesses *processes, const void *value, size_t size)
{
    void *copy = g_memdup2(value, size);
    g_ptr_array_add(processes->owned, copy);
    return copy;
}

static const Boundary *rebuilt(HlProcesses *processes, const Boundary *node, const Boundary *below,
                               const Boundary *above)
{
    if (node->below == below && node->above == above)
        return node;
    const Boundary copy = {node->address, node->mapping, below, above, node->priority};
    return keep(processes, &copy, sizeof copy);
}

static const Boundary *part_below(HlProcesses *processes, const Boundary *node, uint64_t address)
{
    while (node && node->address >= address)
        node = node->below;
    return node ? rebuilt(processes, node, node->below, part_below(processes, node->above, address))
                : NULL;
}

static const Boundary *part_above(HlProcesses *processes, const Boundary *node, uint64_t address)
{
    while (node && node->address <= address)
        node = node->above;
    return node ? rebuilt(processes, node, part_above(processes, node->below, address), node->above)
                : NULL;
}

static const Boundary *join(HlProcesses *processes, const Boundary *low, const Boundary *high)
{
    if (!low || !high)
        return low ? low : high;
    return low->priority > high->priority
               ? rebuilt(processes, low, low->below, join(processes, low->above, high))
               : rebuilt(processes, high, join(processes, low, high->below), high->above);
}

static const Boundary *new_boundary(HlProcesses *processes, uint64_t address,
                                    const HlMapping *mapping)
{
    const Boundary node = {.address = address, .mapping = mapping, .priority = g_random_int()};
    return keep(processes, &node, sizeof node);
}

static void add_version(HlProcesses *processes, uint32_t pid, uint64_t time, HlAddressSpace space)
{
    GArray *history = g_hash_table_lookup(processes->histories, GUINT_TO_POINTER(pid));
    if (!history) {
        history = g_array_new(false, false, sizeof space);
        g_hash_table_insert(processes->histories, GUINT_TO_POINTER(pid), history);
    }
    space.since = time;
    g_array_append_val(history, space);
}

void hl_processes_map(HlProcesses *processes, uint32_t pid, uint64_t time, const HlMapping *mapping)
{
    if (mapping->end <= mapping->start)
        return;
    HlAddressSpace space = hl_processes_at(processes, pid, time);
    const Boundary *start =
        new_boundary(processes, mapping->start, keep(processes, mapping, sizeof *mapping));
    const Boundary *end =
        new_boundary(processes, mapping->end, hl_address_space_find(&space, mapping->end));
    const Boundary *low = join(processes, part_below(processes, space.root, mapping->start), start);
    const Boundary *high = join(processes, end, part_above(processes, space.root, mapping->end));
    space.root = join(processes, low, high);
    if (!space.program && mapping->module->kind == HL_MODULE_FILE)
        space.program = mapping->module;
    add_version(processes, pid, time, space);
}

void hl_processes_fork(HlProcesses *processes, uint32_t pid, uint64_t time, uint32_t parent)
{
    add_version(processes, pid, time, hl_processes_at(processes, parent, time));
}

void hl_processes_exec(HlProcesses *processes, uint32_t pid, uint64_t time)
{
    add_version(processes, pid, time, (HlAddressSpace){0});
}

HlAddressSpace hl_processes_at(const HlProcesses *processes, uint32_t pid, uint64_t time)
{
    const GArray *history = g_hash_table_lookup(processes->histories, GUINT_TO_POINTER(pid));
    const guint low = HL_LOWER_BOUND(at, history ? history->len : 0,
                                     g_array_index(history, HlAddressSpace, at).since <= time);
    return low ? g_array_index(history, HlAddressSpace, low - 1) : (HlAddressSpace){0};
}

const HlMapping *hl_address_space_find(const HlAddressSpace *space, uint64_t address)
{
    const HlMapping *found = NULL;
    for (const Boundary *node = space->root; node;) {
        if (node->address <= address)
            found = node->mapping;
        node = node->address <= address ? node->above : node->below;
    }
    return found;
}
