#include "correlate/model/note.h"

guint hl_notes_from(const GPtrArray *notes, const HlFile *file, uint32_t line)
{
    const HlSite wanted = {file, line, 0};
    guint low = 0, high = notes->len;
    while (low < high) {
        const guint middle = low + (high - low) / 2;
        if (hl_site_compare(&((const HlNote *)notes->pdata[middle])->site, &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool hl_note_is_verdict(const HlNote *note)
{
    return note->remark->role == HL_ROLE_VECTORIZED || note->remark->role == HL_ROLE_NOT_VECTORIZED;
}
