#include "correlate/profile/profile.h"

#include <sys/stat.h>

#include "ccff/base/collections.h"
#include "correlate/profile/event_name.h"
#include "correlate/profile/slicer.h"

enum {
    RECENT_FRAMES = 4096
};

typedef struct {
    HlFrame public;
    bool needed; /* it has a sample, or calls a frame that has */
    uint32_t depth;
    uint32_t position; /* in the finished profile */
} Frame;

/* What is known of the input being read. */
typedef struct {
    GHashTable *pids, *tids;
    uint64_t first_time, last_time;
    uint64_t weight, kernel_weight; /* before the filter */
} InputTally;

struct HlEventTally {
    struct HlProfileState *state;
    const char *name;
    HlEventKind kind;
    GHashTable *frames;           /* a set of Frame */
    Frame *recent[RECENT_FRAMES]; /* of those, by hash: most samples fall on a few */
    GHashTable *programs;         /* a set of HlModule */
    uint64_t samples, weight, missed;
    uint64_t span; /* the longest of any input, from first sample to last */
    uint32_t processes, threads;
    bool has_stacks, has_nearest_callers;
    InputTally input;
    HlSample previous;
    uint64_t offered; /* bounds every sum of samples or weights, also before the filter */
};

struct HlProfileState {
    int rank;
    HlSlicer *slicer; /* NULL without a filter */
    const HlFilter *filter;
    HlRunInfo *run;      /* of the input being read, */
    int64_t recorded_by; /* and when that was written */
    const char *wanted;
    HlSampleVisitor *visit;
    void *visitor;
    GHashTable *modules; /* a set of HlModule */
    GHashTable *tallies; /* name -> HlEventTally */
};

static guint mix(uint64_t a, uint64_t b, uint64_t c)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    return (guint)((((a * odd + b) * odd + c) * odd) >> 32);
}

static guint hash_module(const void *key)
{
    const HlModule *module = key;
    return mix((uintptr_t)module->path, (uintptr_t)module->build_id, 0);
}

static int compare_modules(const void *left, const void *right)
{
    const HlModule *a = left, *b = right;
    if (a == b)
        return 0;
    return strcmp(a->path, b->path) ?: g_strcmp0(a->build_id, b->build_id) ?: g_strcmp0(a->digest, b->digest) ?: HL_COMPARE(a->kind, b->kind);
}

static gboolean same_module(const void *a, const void *b)
{
    return !compare_modules(a, b);
}

static void free_module(void *data)
{
    HlModule *module = data;
    g_clear_pointer(&module->figures, g_hash_table_unref);
    g_free(module);
}

static guint hash_frame(const void *key)
{
    const HlFrame *frame = key;
    return mix((uintptr_t)frame->caller, (uintptr_t)frame->module, frame->offset);
}

static gboolean same_frame(const void *left, const void *right)
{
    const HlFrame *a = left, *b = right;
    return a->offset == b->offset && a->caller == b->caller && a->module == b->module &&
           a->is_cut == b->is_cut;
}

static void free_tally(void *data)
{
    HlEventTally *tally = data;
    g_hash_table_unref(tally->frames);
    g_hash_table_unref(tally->programs);
    g_hash_table_unref(tally->input.pids);
    g_hash_table_unref(tally->input.tids);
    g_free(tally);
}

HlProfile *hl_profile_new(const char *event)
{
    HlProfile *profile = g_new0(HlProfile, 1);
    profile->modules = g_ptr_array_new();
    profile->frames = g_ptr_array_new();
    profile->other_events = g_ptr_array_new();
    profile->thread_list = g_ptr_array_new();
    profile->slices = g_ptr_array_new();
    profile->state = g_new0(struct HlProfileState, 1);
    profile->state->rank = -1;
    profile->state->wanted = event ? hl_event_name(event) : NULL;
    profile->state->modules = g_hash_table_new_full(hash_module, same_module, free_module, NULL);
    profile->state->tallies = g_hash_table_new_full(NULL, NULL, NULL, free_tally);
    return profile;
}

void hl_profile_free(HlProfile *profile)
{
    if (!profile)
        return;
    g_ptr_array_unref(profile->modules);
    g_ptr_array_unref(profile->frames);
    g_ptr_array_unref(profile->other_events);
    g_hash_table_unref(profile->state->modules);
    g_hash_table_unref(profile->state->tallies);
    g_ptr_array_unref(profile->thread_list);
    g_ptr_array_unref(profile->slices);
    hl_slicer_free(profile->state->slicer);
    g_clear_pointer(&profile->state->run, hl_run_info_free);
    g_free(profile->state);
    g_free(profile);
}

HlEventTally *hl_profile_event(HlProfile *profile, const char *name, HlEventKind kind)
{
    HlEventTally *tally = g_hash_table_lookup(profile->state->tallies, name);
    if (!tally) {
        tally = g_new0(HlEventTally, 1);
        tally->state = profile->state;
        tally->name = name;
        tally->frames = g_hash_table_new_full(hash_frame, same_frame, g_free, NULL);
        tally->programs = g_hash_table_new(NULL, NULL);
        tally->input.pids = g_hash_table_new(NULL, NULL);
        tally->input.tids = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(profile->state->tallies, (void *)name, tally);
    }
    tally->kind = MAX(tally->kind, kind);
    return tally;
}

const HlModule *hl_profile_module(HlProfile *profile, HlModuleKind kind, const char *path,
                                  const char *build_id)
{
    struct HlProfileState *state = profile->state;
    HlModule key = {.kind = kind, .path = path, .build_id = build_id};
    if (kind == HL_MODULE_FILE && !build_id && state->run)
        key.digest = hl_run_info_digest(state->run, path);
    HlModule *module = hl_set_intern(state->modules, &key, sizeof key);
    if (state->recorded_by)
        module->recorded_by = MIN(module->recorded_by ?: INT64_MAX, state->recorded_by);
    if (kind == HL_MODULE_FILE && state->run)
        hl_run_info_take_figures(state->run, path, build_id, &module->figures);
    return module;
}

void hl_profile_mapping(const HlModule *module, HlInode inode, uint64_t mapped_for)
{
    HlModule *known = (HlModule *)module;
    known->mapped_for = MAX(known->mapped_for, mapped_for);
    /* Of two files at one path, at least one is gone. */
    const bool differs = known->inode.number && inode.number && known->inode.major == inode.major &&
                         known->inode.minor == inode.minor && known->inode.number != inode.number;
    if (differs)
        known->inode.number = UINT64_MAX;
    else if (!known->inode.number)
        known->inode = inode;
}

static HlFrame *frame_like(HlEventTally *tally, HlFrame key)
{
    Frame **recent = &tally->recent[hash_frame(&key) % RECENT_FRAMES];
    if (*recent && same_frame(*recent, &key))
        return &(*recent)->public;
    Frame *frame = g_hash_table_lookup(tally->frames, &key);
    if (!frame) {
        frame = g_new(Frame, 1);
        *frame = (Frame){.public = key,
                         .depth = key.caller ? ((const Frame *)key.caller)->depth + 1 : 0};
        g_hash_table_add(tally->frames, frame);
    }
    *recent = frame;
    return &frame->public;
}

HlFrame *hl_profile_frame(HlEventTally *tally, const HlFrame *caller, const HlModule *module,
                          uint64_t offset)
{
    return frame_like(tally, (HlFrame){caller, module, offset, .is_cut = caller && caller->is_cut});
}

HlFrame *hl_profile_cut_frame(HlEventTally *tally, const HlModule *module, uint64_t offset)
{
    return frame_like(tally, (HlFrame){NULL, module, offset, .is_cut = true});
}

static void note_thread(HlEventTally *tally, const HlSample *sample)
{
    const HlSample *previous = &tally->previous;
    if (previous->frame && previous->tid == sample->tid && previous->pid == sample->pid &&
        previous->program == sample->program)
        return;
    tally->processes += g_hash_table_add(tally->input.pids, GUINT_TO_POINTER(sample->pid)) != 0;
    tally->threads += g_hash_table_add(tally->input.tids, GUINT_TO_POINTER(sample->tid)) != 0;
    if (sample->program)
        g_hash_table_add(tally->programs, (void *)sample->program);
    tally->previous = *sample;
}

static void keep_sample(HlEventTally *tally, const HlSample *sample)
{
    sample->frame->samples += sample->count ?: 1;
    sample->frame->weight += sample->weight;
    tally->samples += sample->count ?: 1;
    tally->weight += sample->weight;
    tally->has_stacks |= sample->has_stack;
    tally->has_nearest_callers |= sample->has_nearest_callers;
    note_thread(tally, sample);
    if (sample->time) {
        InputTally *input = &tally->input;
        input->first_time = MIN(input->first_time ?: sample->time, sample->time);
        input->last_time = MAX(input->last_time, sample->time);
    }
}

void hl_profile_sample(HlEventTally *tally, const HlSample *sample)
{
    /* Damaged counts must not wrap a total round, which would make shares above 100%. */
    const uint64_t size = MAX(sample->count ?: 1, sample->weight);
    if (size > INT64_MAX - tally->offered)
        return;
    tally->offered += size;
    if (tally->state->visit)
        tally->state->visit(sample->frame, sample->pid, sample->tid, sample->time,
                            tally->state->visitor);
    tally->input.weight += sample->weight;
    if (sample->frame->module->kind == HL_MODULE_KERNEL)
        tally->input.kernel_weight += sample->weight;
    if (tally->state->slicer)
        hl_slicer_sample(tally->state->slicer, tally, sample, tally->state->rank);
    else
        keep_sample(tally, sample);
}

/* Missed time belongs to no thread and no moment, so a filter on those cannot keep it. */
static bool narrows_time(const HlFilter *filter)
{
    return filter && (filter->timed || filter->threads);
}

static void add_missed(HlEventTally *tally, HlModuleKind kind, const char *label, uint64_t weight)
{
    if (!weight || weight > INT64_MAX - tally->offered)
        return;
    tally->offered += weight;
    tally->missed += weight;
    if (narrows_time(tally->state->filter))
        return;
    const HlModule key = {.kind = kind, .path = hl_intern(label)};
    const HlModule *module = hl_set_intern(tally->state->modules, &key, sizeof key);
    hl_profile_frame(tally, NULL, module, 0)->weight += weight;
    tally->weight += weight;
}

static HlCpuTime cpu_time_of(const struct HlProfileState *state)
{
    return state->run ? hl_run_info_cpu_time(state->run) : (HlCpuTime){0};
}

HlCpuTime hl_profile_cpu_time(const HlProfile *profile)
{
    return cpu_time_of(profile->state);
}

void hl_profile_account(HlEventTally *tally, HlTimeAccount account, const char *input,
                        HlProblems *problems)
{
    const struct HlProfileState *state = tally->state;
    if (state->filter && !hl_filter_keeps_rank(state->filter, state->rank))
        return;
    account.used = cpu_time_of(state);
    account.sampled = tally->input.weight;
    account.sampled_kernel = tally->input.kernel_weight;
    const HlMissed missed = hl_missed_time(&account, input, problems);
    add_missed(tally, HL_MODULE_KERNEL, "[kernel]", missed.kernel);
    add_missed(tally, HL_MODULE_MISSED, HL_MISSED_LABEL, missed.unplaced);
}

bool hl_profile_is_cut(const HlProfile *profile)
{
    return profile->state->run && hl_run_info_is_cut(profile->state->run);
}

int64_t hl_profile_recorded_by(const HlProfile *profile)
{
    return profile->state->recorded_by;
}

void hl_profile_filter(HlProfile *profile, const HlFilter *filter)
{
    profile->state->filter = filter;
    profile->state->slicer = hl_slicer_new(filter, keep_sample);
}

void hl_profile_visit_samples(HlProfile *profile, HlSampleVisitor *visit, void *data)
{
    profile->state->visit = visit;
    profile->state->visitor = data;
}

bool hl_profile_check_filter(const HlProfile *profile, GError **error)
{
    return profile->samples || !profile->state->slicer ||
           hl_slicer_explain(profile->state->slicer, error);
}

bool hl_profile_needs_start(const HlProfile *profile)
{
    return profile->state->slicer;
}

void hl_profile_start(HlProfile *profile, uint64_t time)
{
    if (profile->state->slicer)
        hl_slicer_start(profile->state->slicer, time);
}

static void end_input(G_GNUC_UNUSED void *name, void *value, G_GNUC_UNUSED void *unused)
{
    HlEventTally *tally = value;
    InputTally *input = &tally->input;
    tally->span = MAX(tally->span, input->last_time - input->first_time);
    input->first_time = input->last_time = input->weight = input->kernel_weight = 0;
    g_hash_table_remove_all(input->pids);
    g_hash_table_remove_all(input->tids);
    tally->previous.frame = NULL;
}

void hl_profile_rank(HlProfile *profile, int rank)
{
    profile->state->rank = rank;
}

int64_t hl_modified_at(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    return CLAMP(status.st_mtim.tv_sec, 0, UINT32_MAX) * 1000000000 + status.st_mtim.tv_nsec;
}

void hl_profile_begin_input(HlProfile *profile, const char *path)
{
    profile->state->run = hl_run_info_read(path);
    profile->state->recorded_by = hl_modified_at(path);
    profile->has_registers |= hl_run_info_has_registers(profile->state->run);
    const HlPageUse memory = hl_run_info_memory(profile->state->run);
    profile->faulted_bytes += memory.faulted;
    profile->peak_bytes += memory.peak;
    profile->system_time += cpu_time_of(profile->state).system;
    const HlCaches caches = hl_run_info_caches(profile->state->run);
    for (unsigned level = 0; level < HL_CACHE_LEVELS; level++)
        profile->caches.sizes[level] = MAX(profile->caches.sizes[level], caches.sizes[level]);
}

void hl_profile_end_input(HlProfile *profile)
{
    g_clear_pointer(&profile->state->run, hl_run_info_free);
    profile->state->recorded_by = 0;
    if (profile->state->slicer)
        hl_slicer_end_input(profile->state->slicer, profile->state->rank);
    g_hash_table_foreach(profile->state->tallies, end_input, NULL);
}

static int compare_preference(const void *left, const void *right)
{
    const HlEventTally *a = left, *b = right;
    return HL_COMPARE(!a->samples, !b->samples) ?: HL_COMPARE(b->kind, a->kind) ?: strcmp(a->name, b->name);
}

static int compare_depths(const void *left, const void *right)
{
    const Frame *a = left, *b = right;
    return HL_COMPARE(a->depth, b->depth);
}

/* For frames of one depth, whose callers have their positions. */
static int compare_peers(const void *left, const void *right)
{
    const HlFrame *a = *(void *const *)left, *b = *(void *const *)right;
    if (a->caller != b->caller)
        return HL_COMPARE(((const Frame *)a->caller)->position,
                          ((const Frame *)b->caller)->position);
    return compare_modules(a->module, b->module) ?: HL_COMPARE(a->offset, b->offset) ?: HL_COMPARE(a->is_cut, b->is_cut);
}

static void list_frames(const HlEventTally *tally, GPtrArray *list)
{
    g_ptr_array_extend_and_steal(list, hl_table_values(tally->frames, compare_depths));
    Frame **frames = (Frame **)list->pdata;
    for (guint start = 0, end = 0; start < list->len; start = end) {
        while (end < list->len && frames[end]->depth == frames[start]->depth)
            end++;
        qsort(list->pdata + start, end - start, sizeof(void *), compare_peers);
        for (guint i = start; i < end; i++)
            frames[i]->position = i;
    }
}

static void list_modules(const HlEventTally *tally, HlProfile *profile)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) programs = hl_table_values(tally->programs, NULL);
    HL_EACH (HlModule, program, programs) {
        program->is_program = true;
        g_hash_table_add(used, program);
    }
    HL_EACH (const HlFrame, frame, profile->frames)
        g_hash_table_add(used, (void *)frame->module);
    g_ptr_array_extend_and_steal(profile->modules, hl_table_values(used, compare_modules));
}

/* Maps each module that lacks a build ID to the only module of its path that has one. */
static GHashTable *find_identified(GHashTable *modules)
{
    GHashTable *identified = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) all = hl_table_values(modules, NULL);
    HL_EACH (HlModule, module, all) {
        const HlModule key = {.kind = module->kind, .path = module->path};
        HlModule *bare = module->build_id ? g_hash_table_lookup(modules, &key) : NULL;
        if (bare)
            g_hash_table_insert(identified, bare,
                                g_hash_table_contains(identified, bare) ? NULL : module);
    }
    return identified;
}

/* One input may lack the build IDs that another has, as when its recorder was killed. */
static void merge_identified(HlEventTally *tally, GHashTable *modules)
{
    g_autoptr(GHashTable) identified = find_identified(modules);
    if (!g_hash_table_size(identified))
        return;
    g_autoptr(GHashTable) old = tally->frames;
    memset(tally->recent, 0, sizeof tally->recent);
    tally->frames = g_hash_table_new_full(hash_frame, same_frame, g_free, NULL);
    g_autoptr(GHashTable) moved = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) frames = hl_table_values(old, compare_depths);
    HL_EACH (HlFrame, frame, frames) {
        const HlModule *module = g_hash_table_lookup(identified, frame->module) ?: frame->module;
        HlFrame *merged =
            frame_like(tally, (HlFrame){g_hash_table_lookup(moved, frame->caller), module,
                                        frame->offset, .is_cut = frame->is_cut});
        merged->samples += frame->samples;
        merged->weight += frame->weight;
        g_hash_table_insert(moved, frame, merged);
    }
    if (tally->state->slicer)
        hl_slicer_move_frames(tally->state->slicer, moved);
    g_autoptr(GList) programs = g_hash_table_get_keys(tally->programs);
    g_hash_table_remove_all(tally->programs);
    for (GList *link = programs; link; link = link->next)
        g_hash_table_add(tally->programs,
                         g_hash_table_lookup(identified, link->data) ?: link->data);
}

/* Readers make a frame before the filter sees its sample. */
static void drop_filtered_frames(GPtrArray *frames)
{
    for (guint i = frames->len; i--;) {
        Frame *frame = frames->pdata[i];
        frame->needed |= frame->public.samples || frame->public.weight;
        if (frame->needed && frame->public.caller)
            ((Frame *)frame->public.caller)->needed = true;
    }
    guint kept = 0;
    HL_EACH (Frame, frame, frames)
        if (frame->needed)
            frames->pdata[kept++] = frame;
    g_ptr_array_set_size(frames, (gint)kept);
}

static void publish(HlEventTally *tally, HlProfile *profile)
{
    merge_identified(tally, profile->state->modules);
    profile->samples = tally->samples;
    profile->weight = tally->weight;
    profile->missed_seconds = (double)tally->missed / 1e9;
    profile->omits_missed = tally->missed && narrows_time(profile->state->filter);
    profile->seconds = (double)(tally->kind == HL_EVENT_CLOCK ? tally->weight : tally->span) / 1e9;
    profile->processes = tally->processes;
    profile->threads = tally->threads;
    profile->has_stacks = tally->has_stacks;
    profile->has_nearest_callers = tally->has_nearest_callers;
    list_frames(tally, profile->frames);
    profile->is_clock = tally->kind == HL_EVENT_CLOCK;
    if (profile->state->slicer) {
        drop_filtered_frames(profile->frames);
        hl_slicer_publish(profile->state->slicer, tally, profile);
    }
    list_modules(tally, profile);
}

void hl_profile_finish(HlProfile *profile)
{
    g_autoptr(GPtrArray) tallies = hl_table_values(profile->state->tallies, compare_preference);
    profile->event = profile->state->wanted;
    HL_EACH (HlEventTally, tally, tallies) {
        if (!profile->event)
            profile->event = tally->name;
        if (tally->name == profile->event)
            publish(tally, profile);
        else
            g_ptr_array_add(profile->other_events, (void *)tally->name);
    }
}
