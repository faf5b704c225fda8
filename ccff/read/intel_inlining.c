#include "ccff/read/vendors.h"

#include "ccff/base/pattern.h"

/* A routine, or a call under which the callee's own calls are listed. */
typedef struct {
    size_t indent;
    const char *name;
    const char *file; /* of the call; in a classic report, then of the latest call under it */
} Level;

struct HlIntelInlining {
    const HlLog *log;
    GArray *levels; /* empty outside a report */
    GHashTable *routines;
    HlRemark held; /* until the next line shows whether it gives a reason; no callee if none */
    const char *why;
};

HlIntelInlining *hl_intel_inlining_new(const HlLog *log)
{
    HlIntelInlining *inlining = g_new0(HlIntelInlining, 1);
    inlining->log = log;
    inlining->levels = g_array_new(false, false, sizeof(Level));
    inlining->routines = g_hash_table_new(NULL, NULL);
    return inlining;
}

static void release(HlIntelInlining *inlining)
{
    HlRemark *remark = &inlining->held;
    if (!remark->callee)
        return;
    remark->message = hl_intern_printf(
        "%s %sinlined into %s%s%s", remark->callee, remark->kind == HL_KIND_PASSED ? "" : "not ",
        remark->function, inlining->why ? ": " : "", inlining->why ?: "");
    hl_remarks_add(inlining->log->remarks, remark);
    remark->callee = NULL;
}

void hl_intel_inlining_routine(HlIntelInlining *inlining, const char *name)
{
    g_hash_table_add(inlining->routines, (void *)name);
    g_array_set_size(inlining->levels, 0);
}

static Level *top(const HlIntelInlining *inlining)
{
    return &g_array_index(inlining->levels, Level, inlining->levels->len - 1);
}

static bool read_heading(HlIntelInlining *inlining, const char *text, size_t length)
{
    static HlPattern heading = {.source = "^\\s*+(?|COMPILE FUNC: (?:[A-Z] )?(.*\\S)|"
                                          "INLINE REPORT: \\((.+?)\\)(?: \\[\\d[^]]*\\])?(?: "
                                          "(?!const\\b)([^(].*)\\(\\d+,\\d+\\))?\\s*$)"};
    HlMatch match;
    if (!hl_match(&heading, text, length, &match))
        return false;
    const Level routine = {0, hl_span_intern(match.group[1]), hl_span_intern(match.group[2])};
    g_array_set_size(inlining->levels, 0);
    g_array_append_val(inlining->levels, routine);
    return true;
}

typedef struct {
    HlPlace place;
    const char *file; /* as written, even where that is no place to trust */
    const char *name;
    const char *why;
} Call;

/* "[PATH:](56,14) second (isz = 9) (sz = 14)", with the path only where it changes. */
static bool parse_classic(HlIntelInlining *inlining, HlSpan text, Call *call)
{
    static HlPattern grammar = {.source =
                                    "^(?>(?:(.+?):)?\\((\\d+),(\\d+)\\) )(.+?)(?: \\(i?sz = .*)?$"};
    HlMatch match;
    if (!hl_match(&grammar, text.start, text.length, &match))
        return false;
    Level *caller = top(inlining);
    caller->file = hl_span_intern(match.group[1]) ?: caller->file;
    call->place = (HlPlace){inlining->log->dir, caller->file, hl_span_number(match.group[2]),
                            hl_span_number(match.group[3])};
    call->file = caller->file;
    call->name = hl_span_intern(match.group[4]);
    return true;
}

/* "atoi main.c (59,14) (10<=487) <<reason>>", where all but the name may be missing. */
static bool parse_llvm(const HlIntelInlining *inlining, HlSpan text, Call *call)
{
    static HlPattern grammar = {
        .source = "^(.*?\\S(?!\\(\\d+,\\d+\\))(\\((?:[^()]++|(?2))*+\\))" /* a C++ signature */
                  "(?: const\\b| volatile\\b| &&?)*(?= |$)|\\S+)"
                  "(?: (?![[<(])(.+?) ?\\((\\d+),(\\d+)\\))?"
                  "(?: \\((-?\\d+(?:<=|(>))[^)]*)\\))?(?: *(?:\\[\\[|<<)(.*?)(?:\\]\\]|>>))?"};
    HlMatch match;
    if (!hl_match(&grammar, text.start, text.length, &match))
        return false;
    const HlSpan *part = match.group;
    const char *file = hl_span_intern(part[3]), *cost = hl_span_intern(part[6]);
    call->name = hl_span_intern(part[1]);
    call->why = part[7].start ? hl_intern_printf("too costly (%s)", cost)
                              : hl_span_intern(part[8]) ?: cost;
    /* Some releases give a call inside a header's function the header's line, but the name of the
     * file that called that function. */
    const Level *caller = top(inlining);
    if (file && (file != caller->file || g_hash_table_contains(inlining->routines, caller->name)))
        call->place = hl_log_place(inlining->log, part + 3);
    call->file = file;
    return true;
}

static void hold(HlIntelInlining *inlining, const char *keyword, const Call *call)
{
    const bool inlined = g_str_has_prefix(keyword, "INLINE"),
               external = g_str_equal(keyword, "EXTERN");
    if ((*keyword && !inlined && !external) || g_str_has_prefix(call->name, "llvm."))
        return;
    const char *routine = g_array_index(inlining->levels, Level, 0).name;
    inlining->why = external ? "its definition is unavailable" : call->why;
    inlining->held = (HlRemark){.place = call->place,
                                .function = hl_intel_name(routine, call->place.file),
                                .callee = hl_intel_name(call->name, call->place.file),
                                .compiler = HL_COMPILER_INTEL,
                                .kind = inlined ? HL_KIND_PASSED : HL_KIND_MISSED,
                                .topic = HL_TOPIC_INLINE};
}

static bool read_call(HlIntelInlining *inlining, const char *text, size_t length)
{
    static HlPattern grammar = {.source =
                                    "^(\\s*+)-> (?:([A-Z_-]{3,}(?: \\(?[A-Z-]+\\)?)?): *)?(.*\\S)"};
    HlMatch match;
    if (!hl_match(&grammar, text, length, &match))
        return false;
    const size_t indent = match.group[1].length;
    while (inlining->levels->len > 1 && top(inlining)->indent >= indent)
        g_array_set_size(inlining->levels, inlining->levels->len - 1);
    Call call = {0};
    if (parse_classic(inlining, match.group[3], &call) ||
        parse_llvm(inlining, match.group[3], &call))
        hold(inlining, hl_span_intern(match.group[2]) ?: "", &call);
    const Level callee = {indent, call.name, call.file};
    g_array_append_val(inlining->levels, callee);
    return true;
}

bool hl_intel_inlining_line(HlIntelInlining *inlining, const char *text, size_t length)
{
    static HlPattern reason = {.source = "^\\s*+\\[\\[ *(.+?)(?: <\\d+>)? *\\]\\]"};
    HlMatch match;
    if (inlining->held.callee && hl_match(&reason, text, length, &match)) {
        inlining->why = hl_span_intern(match.group[1]);
        return true;
    }
    release(inlining);
    if (inlining->levels->len && strstr(text, "End Inlining Report"))
        g_array_set_size(inlining->levels, 0);
    return (inlining->levels->len && read_call(inlining, text, length)) ||
           read_heading(inlining, text, length);
}

bool hl_intel_inlining_is_open(const HlIntelInlining *inlining)
{
    return inlining->held.callee || inlining->levels->len;
}

void hl_intel_inlining_end(HlIntelInlining *inlining)
{
    release(inlining);
    g_array_unref(inlining->levels);
    g_hash_table_unref(inlining->routines);
    g_free(inlining);
}
