#include "correlate/trial/plan/region_time.h"

#include "ccff/path/path.h"
#include "correlate/join/stacks.h"

#define LEAST_SHARED 0.1

typedef struct {
    const char *local;
    uint32_t line;
} Line;

typedef struct {
    double weight, samples;
    const char *unit; /* the base name of the innermost of the user's: a trial compiles a copy */
    guint first, end; /* in `lines` */
} Stack;

struct HlRunProfile {
    GArray *stacks, *lines;
};

static void add_lines(HlRunProfile *profile, HlSourceCache *sources, HlLocation at)
{
    for (; at.scope; at = (HlLocation){at.scope->caller, at.scope->call}) {
        const HlFile *file = at.place.file ? hl_site(sources, &at.place).file : NULL;
        if (file && file->local)
            g_array_append_vals(profile->lines, &(Line){file->local, at.place.line}, 1);
    }
}

HlRunProfile *hl_run_profile_new(const HlAnalysis *analysis, double total)
{
    HlRunProfile *profile = g_new(HlRunProfile, 1);
    *profile = (HlRunProfile){g_array_new(false, false, sizeof(Stack)),
                              g_array_new(false, false, sizeof(Line))};
    const double scale = total ? total / (double)MAX(analysis->profile->weight, 1) : 1;
    g_autoptr(GPtrArray) addresses = g_ptr_array_new();
    HL_EACH (const HlFrame, leaf, analysis->profile->frames) {
        if (!leaf->samples)
            continue;
        Stack stack = {scale * (double)leaf->weight, (double)leaf->samples,
                       .first = profile->lines->len};
        hl_stack_of(analysis->addresses, leaf, addresses);
        HL_EACH (const HlSampledAddress, address, addresses) {
            const HlScope *function = hl_scope_function(address->location.scope);
            if (address->image->is_system || !function || !function->unit)
                continue;
            stack.unit = stack.unit ?: hl_path_base(hl_path_normalize(function->unit->source.file));
            add_lines(profile, analysis->sources, address->location);
        }
        stack.end = profile->lines->len;
        g_array_append_val(profile->stacks, stack);
    }
    return profile;
}

void hl_run_profile_free(HlRunProfile *profile)
{
    g_array_unref(profile->stacks);
    g_array_unref(profile->lines);
    g_free(profile);
}

void hl_run_profile_scale(HlRunProfile *profile, double factor)
{
    HL_EACH_IN (Stack, stack, profile->stacks)
        stack->weight *= factor;
}

/* Units of one name in several directories are told apart by the stack's lines. */
static bool is_in_unit(const HlRunProfile *profile, const Stack *stack, const HlFile *unit)
{
    if (g_strcmp0(stack->unit, hl_path_base(unit->local)) != 0)
        return false;
    for (guint i = stack->first; i < stack->end; i++) {
        const char *local = g_array_index(profile->lines, Line, i).local;
        if (g_str_equal(hl_path_base(local), stack->unit))
            return local == unit->local;
    }
    return true;
}

static bool is_within(const HlRunProfile *profile, const Stack *stack, const HlRegion *region)
{
    if (!region->file)
        return !region->unit || is_in_unit(profile, stack, region->unit);
    for (guint i = stack->first; i < stack->end; i++) {
        const Line *at = &g_array_index(profile->lines, Line, i);
        if (at->local == region->file->local && at->line >= region->first &&
            at->line <= region->last)
            return true;
    }
    return false;
}

HlRegionTime hl_region_time(const HlRunProfile *profile, const HlRegion *region)
{
    HlRegionTime time = {0};
    HL_EACH_IN (const Stack, stack, profile->stacks)
        if (is_within(profile, stack, region)) {
            time.weight += stack->weight;
            time.variance += stack->weight * stack->weight / stack->samples;
        }
    return time;
}

bool hl_regions_share_time(const HlRunProfile *profile, const HlRegion *a, const HlRegion *b)
{
    double of_a = 0, of_b = 0, of_both = 0;
    HL_EACH_IN (const Stack, stack, profile->stacks) {
        const bool in_a = is_within(profile, stack, a), in_b = is_within(profile, stack, b);
        of_a += in_a ? stack->weight : 0;
        of_b += in_b ? stack->weight : 0;
        of_both += in_a && in_b ? stack->weight : 0;
    }
    return of_both > LEAST_SHARED * MIN(of_a, of_b);
}
