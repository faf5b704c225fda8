#include "correlate/model/names.h"

#define ANONYMOUS "(anonymous namespace)::"

const char *hl_name_plain(const char *name)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    unsigned depth = 0;
    bool in_operator = false; /* where a blank may part two words, as in "operator new" */
    for (const char *at = name; *at; at++) {
        if (*at == '(' && g_str_has_prefix(at, ANONYMOUS)) {
            at += strlen(ANONYMOUS) - 1;
        } else if (*at == 'o' && g_str_has_prefix(at, "operator")) {
            const char *end = at + strlen("operator");
            end += g_str_has_prefix(end, "()") ? 2 : strspn(end, "<>=-");
            g_string_append_len(plain, at, depth ? 0 : end - at);
            at = end - 1;
            in_operator |= !depth;
        } else if (*at == '<' || *at == '(' || *at == '[') {
            depth++;
        } else if ((*at == '>' || *at == ')' || *at == ']') && depth) {
            depth--;
        } else if (!depth && (*at != ' ' ||
                              (in_operator && g_ascii_isalnum(at[-1]) && g_ascii_isalpha(at[1])))) {
            g_string_append_c(plain, *at);
        }
    }
    return hl_intern(plain->str);
}

const char *hl_name_last(const char *name)
{
    const char *plain = hl_name_plain(name), *colon = strrchr(plain, ':');
    return colon ? hl_intern(colon + 1) : plain;
}

bool hl_name_matches(const char *name, const char *partial)
{
    if (!name || !partial)
        return false;
    if (g_str_equal(name, partial))
        return true;
    const char *whole = hl_name_plain(name), *tail = hl_name_plain(partial);
    size_t length = strlen(whole);
    const size_t wanted = strlen(tail);
    if (length == wanted + 1 && whole[wanted] == '_')
        length--;
    if (length == wanted)
        return !g_ascii_strncasecmp(whole, tail, wanted);
    return wanted && length > wanted && whole[length - wanted - 1] == ':' &&
           g_str_has_suffix(whole, tail);
}

bool hl_name_is_call_operator(const char *name)
{
    return name && strstr(name, "operator()");
}

bool hl_name_is_lambda(const char *name)
{
    return hl_name_is_call_operator(name) &&
           (strstr(name, "{lambda") || strstr(name, "$_") || g_str_has_prefix(name, "operator()"));
}
