#include "correlate/model/note.h"

#include "ccff/base/collections.h"

guint hl_notes_from(const GPtrArray *notes, const HlFile *file, uint32_t line)
{
    const HlSite wanted = {file, line, 0};
    return HL_LOWER_BOUND(at, notes->len,
                          hl_site_compare(&((const HlNote *)notes->pdata[at])->site, &wanted) < 0);
}

bool hl_note_is_verdict(const HlNote *note)
{
    return note->remark->role == HL_ROLE_VECTORIZED || note->remark->role == HL_ROLE_NOT_VECTORIZED;
}
