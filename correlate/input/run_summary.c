#include "correlate/input/run_facts.h"

#include "correlate/binary/binary.h"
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

/* Returns whether there were any. */
static bool add_digests(HlRunInfo *info, const char *path)
{
    g_autoptr(HlInput) input = hl_input_open(path, NULL);
    g_autoptr(HlProfile) profile = hl_profile_new(NULL);
    g_autoptr(HlProblems) ignored = hl_problems_new(); /* the report will find them again */
    if (!input || !hl_profile_read(input, profile, ignored, NULL))
        return false;
    hl_profile_finish(profile);
    bool any = false;
    HL_EACH (const HlModule, module, profile->modules) {
        g_autoptr(HlBinary) binary = module->kind == HL_MODULE_FILE && !module->build_id
                                         ? hl_binary_open(module->path, NULL)
                                         : NULL;
        any |= binary != NULL;
        if (binary)
            hl_run_info_set_digest(info, module->path,
                                   changed_since_mapped(module) ? HL_DIGEST_CHANGED
                                                                : hl_binary_digest(binary));
    }
    return any;
}

bool hl_summarize_run(const char *profile, HlCpuTime used, GError **error)
{
    g_autoptr(HlRunInfo) info = hl_run_info_new();
    hl_run_info_set_cpu_time(info, used);
    const bool is_needed = add_digests(info, profile) || used.user + used.system > HL_LEAST_GAP;
    return !is_needed || hl_run_info_write(info, profile, error);
}
