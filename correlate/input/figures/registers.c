#include "correlate/input/figures/figures.h"

#include "ccff/base/collections.h"

enum {
    LEAST_SAMPLES = 8,  /* of a loop that gets figures */
    MOST_SAMPLES = 600, /* that are solved for one */
    MOST_FOR_OUTER = 150,
    TOGETHER_NS = 10000000,
};

typedef struct {
    const HlSnapshot *snapshot;
    uint32_t pid;
    uint64_t offset;
    uint32_t instruction;
} Placed;

struct HlSnapshotIndex {
    GHashTable *by_time;   /* to the HlSnapshot */
    GHashTable *by_module; /* to a list of Placed */
    GPtrArray *all;
    double thinning; /* samples for each snapshot */
};

static void place(const HlFrame *frame, uint32_t pid, uint32_t tid, uint64_t time, void *data)
{
    HlSnapshotIndex *index = data;
    const HlSnapshot *snapshot = g_hash_table_lookup(index->by_time, &time);
    if (!snapshot || snapshot->tid != tid || frame->module->kind != HL_MODULE_FILE ||
        hl_module_serves_calls(frame->module))
        return;
    Placed *placed = g_memdup2(&(Placed){snapshot, pid, frame->offset, 0}, sizeof *placed);
    g_ptr_array_add(index->all, placed);
    g_ptr_array_add(hl_multimap_at(index->by_module, frame->module), placed);
}

HlSnapshotIndex *hl_snapshot_index_new(const HlSnapshots *snapshots, HlProfile *profile)
{
    const uint64_t offered = snapshots ? snapshots->offered : 0;
    HlSnapshotIndex *index = g_new(HlSnapshotIndex, 1);
    *index = (HlSnapshotIndex){g_hash_table_new(g_int64_hash, g_int64_equal), hl_multimap_new(),
                               g_ptr_array_new_with_free_func(g_free),
                               CLAMP((double)offered / HL_SNAPSHOTS, 1, 1e6)};
    for (uint64_t i = 0; i < MIN(offered, HL_SNAPSHOTS); i++)
        g_hash_table_insert(index->by_time, (void *)&snapshots->slots[i].time,
                            (void *)&snapshots->slots[i]);
    hl_profile_visit_samples(profile, place, index);
    return index;
}

void hl_snapshot_index_free(HlSnapshotIndex *index)
{
    g_hash_table_unref(index->by_time);
    g_hash_table_unref(index->by_module);
    g_ptr_array_unref(index->all);
    g_free(index);
}

static HlRegisterSample sample_of(const HlCode *code, const Placed *placed)
{
    const HlSnapshot *snapshot = placed->snapshot;
    HlRegisterSample sample = {
        placed->instruction,
        .bias =
            (int64_t)(snapshot->state.pc - hl_code_instruction(code, placed->instruction)->address),
        .stack_start = snapshot->stack_start, .stack = snapshot->stack,
        .stack_size = MIN(snapshot->stack_words, HL_SNAPSHOT_WORDS) * sizeof *snapshot->stack};
    for (unsigned number = 0; number < HL_DWARF_REGISTERS; number++) {
        const HlRegister reg = code->decoder->dwarf_register(number);
        sample.registers[reg] = snapshot->state.values[number];
        sample.known |= reg ? (snapshot->state.known >> number & 1) << reg : 0;
    }
    return sample;
}

static int by_time(const void *a, const void *b)
{
    return HL_COMPARE(((const Placed *)a)->snapshot->time, ((const Placed *)b)->snapshot->time);
}

static bool is_own(const HlCode *code, const HlCodeLoop *loop, const Placed *placed)
{
    return hl_code_instruction(code, placed->instruction)->block->loop == loop;
}

/* Whether a thread is less far on than at its last sample. */
static bool has_restarted(GHashTable *positions, uint32_t tid, HlLoopProgress progress)
{
    const uint64_t position = progress.left ? UINT64_MAX - progress.left : progress.done;
    const uint64_t last = GPOINTER_TO_SIZE(g_hash_table_lookup(positions, GUINT_TO_POINTER(tid)));
    g_hash_table_insert(positions, GUINT_TO_POINTER(tid), GSIZE_TO_POINTER(position));
    return position < last;
}

/* Samples in inner loops tell how far an outer one has come, but hardly what it accesses. */
static HlLoopFigures *derive_loop(const HlCode *code, const HlCodeLoop *loop,
                                  const GPtrArray *samples, GArray *stores)
{
    g_auto(HlProgressReader) reader;
    if (!hl_progress_reader_init(&reader, code, loop))
        return NULL;
    guint counts[2] = {0}, seen[2] = {0};
    HL_EACH (const Placed, placed, samples)
        counts[is_own(code, loop, placed)]++;
    const guint every[2] = {counts[0] / MOST_FOR_OUTER + 1, counts[1] / MOST_SAMPLES + 1};
    HlLoopFigures *figures =
        hl_loop_figures_new(hl_code_instruction(code, loop->header->first)->address);
    HlAddressLog *log = hl_address_log_new(reader.pass, figures, stores);
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(HlLoopProgress));
    HL_EACH (const Placed, placed, samples) {
        const bool own = is_own(code, loop, placed);
        /* Not every second one, as threads may take turns. */
        if ((seen[own]++ * 2654435761U >> 16) % every[own])
            continue;
        const HlRegisterSample sample = sample_of(code, placed);
        HlLoopProgress progress;
        if (!hl_progress_read(&reader, &sample, &progress))
            continue;
        g_array_append_val(all, progress);
        figures->samples += own;
        figures->recurs |= has_restarted(positions, placed->snapshot->tid, progress);
        if (own)
            hl_address_log_add(
                log, &reader.now, progress,
                (HlSampleOrigin){placed->pid, placed->snapshot->tid, placed->snapshot->time});
    }
    hl_estimate_passes(all, figures);
    hl_address_log_finish(log);
    return figures;
}

static void derive_function(const HlCode *code, const GPtrArray *samples, GPtrArray *loops,
                            GArray *stores)
{
    g_autoptr(GHashTable) by_loop = hl_multimap_new();
    HL_EACH (Placed, placed, samples) {
        uint64_t address;
        if (!hl_binary_address(code->binary, placed->offset, &address) ||
            !hl_code_find(code, address, &placed->instruction))
            continue;
        const HlInstruction *instruction = hl_code_instruction(code, placed->instruction);
        for (const HlCodeLoop *loop = instruction->block->loop;
             loop && instruction->address == address; loop = loop->parent)
            g_ptr_array_add(hl_multimap_at(by_loop, loop), placed);
    }
    HL_EACH (const HlCodeLoop, loop, code->loops) {
        const GPtrArray *own = g_hash_table_lookup(by_loop, loop);
        HlLoopFigures *figures =
            own && own->len >= LEAST_SAMPLES ? derive_loop(code, loop, own, stores) : NULL;
        if (figures)
            g_ptr_array_add(loops, figures);
    }
}

bool hl_snapshot_index_has(const HlSnapshotIndex *index, const HlModule *module)
{
    const GPtrArray *samples = g_hash_table_lookup(index->by_module, module);
    return samples && samples->len >= LEAST_SAMPLES;
}

bool hl_snapshot_index_derive(const HlSnapshotIndex *index, const HlModule *module,
                              HlBinary *binary, HlRunInfo *info)
{
    GPtrArray *samples = g_hash_table_lookup(index->by_module, module);
    g_autoptr(GHashTable) by_function = hl_multimap_new();
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    hl_sort(samples, by_time);
    HL_EACH (Placed, placed, samples) {
        uint64_t address;
        const HlScope *function = hl_binary_address(binary, placed->offset, &address)
                                      ? hl_binary_symbol_function(binary, address)
                                      : NULL;
        if (!function)
            continue;
        GPtrArray *own = hl_multimap_at(by_function, function);
        g_ptr_array_add(own, placed);
        if (own->len == LEAST_SAMPLES)
            g_ptr_array_add(functions, (void *)function);
    }
    g_autoptr(GPtrArray) loops =
        g_ptr_array_new_with_free_func((GDestroyNotify)hl_loop_figures_free);
    g_autoptr(GArray) stores = g_array_new(false, false, sizeof(HlSampledStore));
    HL_EACH (const HlScope, function, functions) {
        g_autoptr(HlCode) code = hl_code_decode(binary, function);
        if (code)
            derive_function(code, g_hash_table_lookup(by_function, function), loops, stores);
    }
    const double thinning = index->thinning * (1 + (double)samples->len / MOST_SAMPLES);
    hl_find_shared_lines(stores, (uint64_t)(TOGETHER_NS * thinning));
    HL_EACH (const HlLoopFigures, figures, loops)
        hl_run_info_add_figures(info, module->path, module->build_id, figures);
    return loops->len;
}
