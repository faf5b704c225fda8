#include "ccff/read/catalogue.h"

void hl_remark_set_meaning(HlRemark *remark, const HlMeaning *meaning)
{
    static const HlMeaning other = {HL_MEANS(ANALYSIS, OTHER)};
    meaning = meaning ?: &other;
    remark->kind = meaning->kind;
    remark->topic = meaning->topic;
    remark->role = meaning->role;
    remark->suggests = meaning->suggests;
    remark->flags = meaning->flags;
}

const HlMeaning *hl_wordings_find(HlWording *rows, const char *message, HlMatch *match)
{
    for (HlWording *row = rows; row->words.source; row++)
        if (hl_match_string(&row->words, message, match))
            return &row->meaning;
    return NULL;
}
