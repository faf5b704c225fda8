#include "correlate/views/activity.h"

#include "ccff/base/pattern.h"
#include "correlate/input/run_facts.h"
#include "correlate/join/calls.h"
#include "correlate/join/stacks.h"

/* Of the time, in code without symbols. */
#define NOTABLE_SHARE 0.02

/* An HlDoing, or a way to wait, on behalf of whoever called it. */
typedef HlDoing Role;
#define ROLE_WAIT HL_DOING_COUNT

typedef struct {
    Role role;
    HlPattern pattern;
} Rule;

static Rule MODULES[] = {
    {HL_DOING_OPENMP, {.source = "^lib(gomp|omp|iomp5|nvomp|craymp)[-.]"}},
    {HL_DOING_MPI,
     {.source = "^(lib(mpi|mpich|mpifort|mpichfort|mpicxx|open-pal|open-rte|pmix?|uc[cmpst]|fabric|"
                "psm2?|psm[x3]2?|ibverbs|mlx5|hcoll)[-._]|mca_)"}},
};

static Rule SYMBOLS[] = {
    {HL_DOING_OPENMP, {.source = "^(GOMP_|gomp_|__kmpc?_|kmp_flag)"}},
    {HL_DOING_MPI,
     {.source = "^(P?MPI_[A-Z]|MPI(R|D|DI|DU|C|U|L)_|ompi_|opal_|mca_(btl|pml|coll)_|uc[pt]_)"}},
    {ROLE_WAIT,
     {.source = "^_*(GI_+)?(libc_)?(sched_yield|syscall|futex_\\w+|lll_lock_wa\\w+|p?poll|"
                "epoll_p?wait|(clock_)?nanosleep|pthread_cond_\\w+)\\b"}},
};

struct HlActivities {
    const HlAnalysis *analysis;
    GHashTable *roles; /* HlSampledAddress to Role */
    GPtrArray *stack;  /* scratch */
};

/* Gives `role` to each address that has none, where its module's or its function's name matches. */
static void apply(HlActivities *activities, Rule *rule, bool by_symbol)
{
    const char *last = NULL;
    bool matches = false;
    HL_EACH (HlSampledAddress, sampled, activities->analysis->addresses->list) {
        const HlScope *function = hl_scope_function(sampled->location.scope);
        const char *name = !by_symbol ? sampled->image->name : function ? function->name : NULL;
        if (name != last)
            matches = name && hl_match_string(&rule->pattern, name, NULL);
        last = name;
        if (matches && !g_hash_table_contains(activities->roles, sampled))
            g_hash_table_insert(activities->roles, sampled, GUINT_TO_POINTER(rule->role));
    }
}

HlActivities *hl_activities_new(const HlAnalysis *analysis)
{
    HlActivities *activities = g_new(HlActivities, 1);
    *activities = (HlActivities){analysis, g_hash_table_new(NULL, NULL), g_ptr_array_new()};
    for (size_t i = 0; i < G_N_ELEMENTS(MODULES); i++)
        apply(activities, &MODULES[i], false);
    for (size_t i = 0; i < G_N_ELEMENTS(SYMBOLS); i++)
        apply(activities, &SYMBOLS[i], true);
    return activities;
}

void hl_activities_free(HlActivities *activities)
{
    g_hash_table_unref(activities->roles);
    g_ptr_array_unref(activities->stack);
    g_free(activities);
}

static Role role_of(const HlActivities *activities, const HlFrame *frame)
{
    if (frame->module->kind != HL_MODULE_FILE && hl_module_serves_calls(frame->module))
        return ROLE_WAIT;
    const void *sampled = g_hash_table_lookup(activities->analysis->addresses->by_frame, frame);
    return GPOINTER_TO_UINT(g_hash_table_lookup(activities->roles, sampled));
}

/* All that MPI calls is MPI's time. OpenMP's runtime calls the user's code, so it counts only where
 * it is innermost. */
static HlDoing doing_of(const HlActivities *activities, const HlSlice *slice)
{
    Role innermost = ROLE_WAIT;
    for (const HlFrame *frame = slice->frame; frame; frame = frame->caller) {
        const Role role = role_of(activities, frame);
        if (role == HL_DOING_MPI)
            return HL_DOING_MPI;
        if (innermost == ROLE_WAIT && frame->module->kind != HL_MODULE_UNKNOWN)
            innermost = role;
    }
    if (innermost == ROLE_WAIT && slice->before)
        innermost = role_of(activities, slice->before);
    return innermost == ROLE_WAIT ? HL_DOING_WORK : innermost;
}

HlActivity hl_activity_of(const HlActivities *activities, const HlSlice *slice)
{
    HlActivity activity = {doing_of(activities, slice), NULL};
    if (activity.doing || slice->frame->module->kind == HL_MODULE_KERNEL)
        return activity;
    hl_stack_of(activities->analysis->addresses, slice->frame, activities->stack);
    bool in_runtime;
    const guint owner = hl_owner_of_stack(activities->analysis, activities->stack, &in_runtime);
    if (owner < activities->stack->len)
        activity.loop = hl_loop_at(activities->analysis, activities->stack->pdata[owner]);
    return activity;
}

const HlImage *hl_activities_hidden(const HlActivities *activities)
{
    const HlImage *program = NULL;
    HlTally unnamed = {0};
    HL_EACH (const HlSampledAddress, sampled, activities->analysis->addresses->list) {
        const Role role = GPOINTER_TO_UINT(g_hash_table_lookup(activities->roles, sampled));
        if (role == HL_DOING_OPENMP || role == HL_DOING_MPI)
            return NULL;
        if (sampled->image->module->is_program && !sampled->location.scope) {
            program = sampled->image;
            hl_tally_add(&unnamed, sampled->tally);
        }
    }
    return hl_share(activities->analysis, unnamed) >= NOTABLE_SHARE ? program : NULL;
}
