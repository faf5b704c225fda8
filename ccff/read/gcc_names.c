#include "ccff/read/gcc.h"

#include "ccff/base/demangle.h"

/* Where the bracketed group or the word that ends at `end` starts. */
static size_t start_of(const char *text, size_t end, bool word)
{
    int depth = 0;
    for (; end > 0; end--) {
        char c = text[end - 1];
        depth += (c == ')' || (word && c == '>')) - (c == '(' || (word && c == '<'));
        if (depth <= 0 && (!word || c == ' '))
            return word ? end : end - 1;
    }
    return 0;
}

const char *hl_gcc_function_name(const char *declaration, size_t length)
{
    static HlPattern tail = {.source = "(?<=\\))(?: const| volatile| &&?| noexcept)*(?: \\[with "
                                       ".*)?$| \\[with .*| ?\\.[a-z_]+[.\\w]*$"};
    static HlPattern operator_name = {.source = "\\boperator\\b"};
    HlMatch match;
    if (hl_match(&tail, declaration, length, &match))
        length = (size_t)(match.group[0].start - declaration);
    g_autofree char *name = g_strndup(declaration, length);
    if (!strchr(name, '(') || g_str_has_suffix(name, "operator()"))
        return hl_demangle(g_strchomp(name));
    if (name[length - 1] == ')')
        length = start_of(name, length, false);
    size_t word = length;
    if (hl_match(&operator_name, name, length, &match))
        word = (size_t)(match.group[0].start - name);
    size_t start = start_of(name, word, true);
    return hl_intern_len(name + start, length - start);
}

/* Each has five groups: the words before, between and after two call-graph nodes, "name/123". */
static struct {
    HlPattern pattern;
    bool callee_first;
} calls[] = {
    {{.source = "^((?:Inlin(?:ed|ing)|Not inlining) )(.+?)(?:/\\d+)?( (?:into|to) "
                ")(.+?)(?:/\\d+|(?=\\.$| which now has| \\(always_inline))(.*)"},
     true},
    {{.source = "^((?:not inlinable|will not early inline): )(.+?)/\\d+( ?-> ?)(.+?)/\\d+(.*)"},
     false},
};

static bool name_inlined_call(const char *text, HlGccCall *call)
{
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        HlMatch match;
        if (!hl_match_string(&calls[i].pattern, text, &match))
            continue;
        const HlSpan *part = match.group;
        const char *first = hl_gcc_function_name(part[2].start, part[2].length);
        const char *second = hl_gcc_function_name(part[4].start, part[4].length);
        call->callee = calls[i].callee_first ? first : second;
        call->caller = calls[i].callee_first ? second : first;
        call->message =
            hl_intern_printf("%.*s%s%.*s%s%s", (int)part[1].length, part[1].start, first,
                             (int)part[3].length, part[3].start, second, part[5].start);
        return true;
    }
    return false;
}

static const char *without_node_numbers(const char *rest)
{
    static HlPattern number = {.source = "(?<=\\S)/\\d+\\b"};
    g_autoptr(GString) message = g_string_new(NULL);
    for (HlMatch match; hl_match_string(&number, rest, &match);) {
        g_string_append_len(message, rest, match.group[0].start - rest);
        rest = match.group[0].start + match.group[0].length;
    }
    return hl_intern(g_string_append(message, rest)->str);
}

static const char *clobbering_callee(const char *message)
{
    static HlPattern call = {
        .source = "^statement clobbers memory: (?:[^\"]*? = )?+(?:__builtin_)?([A-Za-z_{].*?) \\("};
    /* A call through a pointer shows a temporary in place of a name. */
    static HlPattern nameless = {
        .source = "^(?:_\\d+|.*(?:tmp_\\d+|\\(D\\)|\\.\\d+_\\d+))$|^OBJ_TYPE_REF|^__asm__"};
    HlMatch match;
    if (!hl_match_string(&call, message, &match))
        return NULL;
    HlSpan name = match.group[1];
    return hl_match(&nameless, name.start, name.length, NULL) ? NULL
                                                              : hl_demangle(hl_span_intern(name));
}

HlGccCall hl_gcc_name_call(HlTopic topic, const char *text)
{
    HlGccCall call = {0};
    if (topic == HL_TOPIC_INLINE && name_inlined_call(text, &call))
        return call;
    if (topic == HL_TOPIC_INLINE || topic == HL_TOPIC_OTHER)
        return (HlGccCall){.message = without_node_numbers(text)};
    return (HlGccCall){.message = hl_intern(text), .callee = clobbering_callee(text)};
}
