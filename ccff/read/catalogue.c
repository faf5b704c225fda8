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

typedef struct {
    const HlWording *rows;
    const char *message, *named;
    const HlMeaning *meaning;
} Answer;

static Answer look_up(HlWording *rows, const char *message)
{
    HlMatch match;
    for (HlWording *row = rows; row->words.source; row++)
        if (hl_match_string(&row->words, message, &match))
            return (Answer){rows, message, hl_span_intern(match.group[1]), &row->meaning};
    return (Answer){rows, message, NULL, NULL};
}

const HlMeaning *hl_wordings_find(HlWording *rows, const char *message, const char **named)
{
    static _Thread_local Answer recent[1021]; /* a log says the same things again and again */
    Answer *answer = &recent[(uintptr_t)message % G_N_ELEMENTS(recent)];
    if (answer->rows != rows || answer->message != message)
        *answer = look_up(rows, message);
    if (named)
        *named = answer->named;
    return answer->meaning;
}
