#include "correlate/model/loop.h"

#include "correlate/join/loop_code.h"

HlLoop *hl_loop_new(HlSite site)
{
    HlLoop *loop = g_new0(HlLoop, 1);
    loop->site = site;
    loop->calls = g_array_new(false, false, sizeof(HlCall));
    loop->lines = g_array_new(false, false, sizeof(HlLoopLine));
    loop->hints = g_array_new(false, false, sizeof(HlHint));
    loop->trials = g_array_new(false, false, sizeof(HlHint));
    loop->anchors = g_array_new(false, false, sizeof(HlSite));
    loop->evidence = g_ptr_array_new();
    loop->notes = g_ptr_array_new();
    return loop;
}

void hl_loop_free(HlLoop *loop)
{
    g_array_unref(loop->calls);
    g_array_unref(loop->lines);
    g_array_unref(loop->hints);
    g_ptr_array_unref(loop->evidence);
    g_ptr_array_unref(loop->notes);
    g_array_unref(loop->trials);
    g_array_unref(loop->anchors);
    hl_machine_free(loop->machine);
    g_free(loop);
}

const HlCall *hl_loop_user_call(const HlLoop *loop)
{
    return loop->user_call.site.file ? &loop->user_call : NULL;
}

bool hl_loop_is_scalar(const HlLoop *loop)
{
    if (loop->cause == HL_CAUSE_LIBRARY_CALL)
        return false;
    return loop->ran ? loop->ran == HL_RAN_SCALAR : loop->says == HL_SAYS_NOT_VECTORIZED;
}

bool hl_loop_is_vector(const HlLoop *loop)
{
    return loop->ran ? loop->ran == HL_RAN_VECTOR : loop->says == HL_SAYS_VECTORIZED;
}

uint32_t hl_loop_code_bits(const HlLoop *loop)
{
    if (!loop->machine)
        return loop->saved.code_bits ?: loop->vector_bits;
    return loop->machine->form.kind >= HL_FORM_MIXED ? loop->machine->form.bits : 0;
}

const char *hl_says_name(HlSays says)
{
    static const char *const names[] = {"unknown", "vectorized", "not-vectorized"};
    return names[says];
}

const char *hl_ran_name(HlRan ran)
{
    static const char *const names[] = {"unknown", "vector", "scalar", "mixed"};
    return names[ran];
}

HlSite hl_loop_site_of(const HlLoop *loop, HlSourceCache *sources, HlLocation location)
{
    const HlSite site = hl_site(sources, (HlPlace[]){hl_place_in(location, loop->scope)});
    const bool inside = site.file == loop->site.file && site.line >= loop->site.line &&
                        (site.line <= loop->end_line || !loop->end_line);
    return inside ? site : (HlSite){0};
}

const HlHint *hl_loop_proven_fix(const HlLoop *loop)
{
    const HlHint *first = loop->hints->len ? &g_array_index(loop->hints, HlHint, 0) : NULL;
    return first && first->proof.recommended ? first : NULL;
}
