#include "ccff/read/vendors.h"

#include "ccff/base/pattern.h"

/* Past the bracket or the `quote' that opens at `at`, or the end of the text. */
static const char *skip_group(const char *at)
{
    const char *pair = *at == '<' ? "<>" : *at == '(' ? "()" : "`'";
    for (size_t depth = 0; *at; at++) {
        depth += *at == pair[0];
        if (*at == pair[1] && !--depth)
            return at + 1;
    }
    return at;
}

/* An operator's own brackets and blanks are part of the name. */
static const char *skip_operator(const char *at)
{
    at += strlen("operator");
    at += g_str_has_prefix(at, "()") ? 2 : 0;
    return at + strcspn(at, "(");
}

static bool is_word(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

static HlSpan find_name(const char *text)
{
    const char *start = text, *at = text;
    while (*at) {
        if (g_str_has_prefix(at, "operator") && !is_word(at[strlen("operator")]) &&
            (at == text || !is_word(at[-1]))) {
            at = skip_operator(at);
            break;
        }
        if (strchr("<(`", *at)) {
            const char *after = skip_group(at);
            if (*at == '(' && at > start && *after != ':')
                break;
            at = *at == '(' && *after != ':' ? (start = at + 1) : after;
        } else if (strchr(" *&", *at++)) {
            start = at;
        }
    }
    return (HlSpan){start, (size_t)(at - start)};
}

const char *hl_signature_name(const char *signature)
{
    const HlSpan span = find_name(signature);
    g_autoptr(GString) name = g_string_new_len(span.start, (gssize)span.length);
    g_string_replace(name, "`anonymous namespace'", "(anonymous namespace)", 1);
    return hl_intern(name->len ? name->str : signature);
}
