#include "correlate/model/template.h"

const char *hl_fill(const char *words, const char *const *operands)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *words; words++) {
        if (*words != '{') {
            g_string_append_c(text, *words);
            continue;
        }
        const char *operand = operands[words[1] - '0'], *bar = words + strcspn(words, "|}"),
                   *end = strchr(bar, '}');
        const char *mark = words[2] == '?' ? strchr(words, '@') : NULL;
        if (operand && mark)
            g_string_append_printf(text, "%.*s%s%.*s", (int)(mark - words - 3), words + 3, operand,
                                   (int)(bar - mark - 1), mark + 1);
        else if (operand)
            g_string_append(text, operand);
        else if (bar < end)
            g_string_append_len(text, bar + 1, end - bar - 1);
        words = end;
    }
    return hl_intern(text->str);
}
