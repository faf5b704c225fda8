#include "correlate/input/run_facts.h"

#include "correlate/binary/binary.h"
#include "correlate/input/figures/figures.h"
#include "correlate/profile/formats.h"
#include "correlate/profile/missed.h"

enum {
    SECOND = 1000000000,
    CLOCK_SLACK = 20000000, /* nanoseconds; files' times come from a coarse clock */
};

/* The profile's clock is not the files', so the time is counted back from the end of the run. */
static bool changed_since_mapped(const HlModule *module)
{
    const int64_t slack = module->recorded_by % SECOND ? CLOCK_SLACK : SECOND;
    const int64_t mapped = module->recorded_by - (int64_t)module->mapped_for + slack;
    const int64_t modified = hl_modified_at(module->path);
    /* A time in the future is that of a file server's clock, and says nothing. */
    return modified > mapped && modified <= g_get_real_time() * 1000;
}

/* Those of the first processor, as Linux lists them. */
static HlCaches read_caches(void)
{
    HlCaches caches = {0};
    for (unsigned index = 0; index <= HL_CACHE_LEVELS; index++) {
        static const char *const names[] = {"level", "type", "size"};
        g_auto(GStrv) texts = g_new0(char *, G_N_ELEMENTS(names) + 1);
        for (size_t i = 0; i < G_N_ELEMENTS(names) && (!i || texts[i - 1]); i++)
            g_file_get_contents(
                hl_intern_printf("/sys/devices/system/cpu/cpu0/cache/index%u/%s", index, names[i]),
                &texts[i], NULL, NULL);
        const uint64_t level = texts[0] && texts[1] && texts[2] ? strtoull(texts[0], NULL, 10) : 0;
        if (level >= 1 && level <= HL_CACHE_LEVELS && !g_str_has_prefix(texts[1], "Instruction"))
            caches.sizes[level - 1] = strtoull(texts[2], NULL, 10) * 1024;
    }
    return caches;
}

/* Returns whether it added anything. */
static bool add_module(HlRunInfo *info, const HlModule *module, const HlSnapshotIndex *snapshots)
{
    const bool has_registers = hl_snapshot_index_has(snapshots, module);
    g_autoptr(HlBinary) binary =
        module->kind == HL_MODULE_FILE && (has_registers || !module->build_id)
            ? hl_binary_open(module->path, NULL)
            : NULL;
    if (!binary)
        return false;
    const bool has_changed =
        module->build_id ? !g_str_has_prefix(hl_binary_build_id(binary) ?: "", module->build_id)
                         : changed_since_mapped(module);
    if (!module->build_id)
        hl_run_info_set_digest(info, module->path,
                               has_changed ? HL_DIGEST_CHANGED : hl_binary_digest(binary));
    return (has_registers && !has_changed &&
            hl_snapshot_index_derive(snapshots, module, binary, info)) ||
           !module->build_id;
}

static bool add_modules(HlRunInfo *info, const char *path, const HlSnapshots *snapshots)
{
    g_autoptr(HlInput) input = hl_input_open(path, NULL);
    g_autoptr(HlProfile) profile = hl_profile_new(NULL);
    g_autoptr(HlSnapshotIndex) index = hl_snapshot_index_new(snapshots, profile);
    g_autoptr(HlProblems) ignored = hl_problems_new(); /* the report will find them again */
    if (!input || !hl_profile_read(input, profile, ignored, NULL))
        return false;
    hl_profile_finish(profile);
    bool any = false;
    HL_EACH (const HlModule, module, profile->modules)
        any |= add_module(info, module, index);
    return any;
}

bool hl_summarize_run(const char *profile, HlCpuTime used, HlPageUse memory,
                      const HlSnapshots *snapshots, GError **error)
{
    g_autoptr(HlRunInfo) info = hl_run_info_new();
    hl_run_info_set_cpu_time(info, used);
    hl_run_info_set_memory(info, memory);
    hl_run_info_set_has_registers(info, snapshots && snapshots->offered);
    hl_run_info_set_caches(info, read_caches());
    const bool is_needed =
        add_modules(info, profile, snapshots) || used.user + used.system > HL_LEAST_GAP;
    return !is_needed || hl_run_info_write(info, profile, error);
}
