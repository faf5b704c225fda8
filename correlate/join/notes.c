#include "correlate/join/join.h"

static int compare_notes(const void *left, const void *right)
{
    const HlNote *a = left, *b = right;
    const HlRemark *x = a->remark, *y = b->remark;
    return hl_site_compare(&a->site, &b->site)        ?:
           g_strcmp0(x->function, y->function)        ?:
           g_strcmp0(x->symbol, y->symbol)            ?:
           g_strcmp0(x->written_in, y->written_in) ?:
           HL_COMPARE(x->compiler, y->compiler)       ?:
           HL_COMPARE(x->kind, y->kind)               ?:
           HL_COMPARE(x->role, y->role)               ?:
           g_strcmp0(x->message, y->message)          ?:
           HL_COMPARE(x->flags, y->flags)             ?:
           hl_site_compare(&a->verdict, &b->verdict);
}

GPtrArray *hl_notes_place(HlRemarks *remarks, const GPtrArray *images, HlSourceCache *sources,
                          HlProblems *problems)
{
    const GPtrArray *sorted = hl_remarks_sorted(remarks);
    g_autoptr(GPtrArray) placed = g_ptr_array_sized_new(sorted->len);
    HL_EACH (const HlRemark, remark, sorted) {
        const HlNote note = {remark, hl_site(sources, &remark->place),
                             hl_site(sources, &remark->loop), remark->count};
        g_ptr_array_add(placed, g_memdup2(&note, sizeof note));
    }
    hl_remark_files_find(placed, images, sources, problems);
    hl_sort(placed, compare_notes);

    GPtrArray *notes = g_ptr_array_new_full(placed->len, g_free);
    HlNote *last = NULL;
    HL_EACH (HlNote, note, placed) {
        if (last && !compare_notes(last, note)) {
            last->count += note->count;
            g_free(note);
        } else {
            g_ptr_array_add(notes, last = note);
        }
    }
    return notes;
}
