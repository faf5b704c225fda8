/* Valgrind's callgrind format, of which cachegrind's is a subset. */

#include "ccff/base/limits.h"
#include "ccff/base/pattern.h"
#include "correlate/profile/event_name.h"
#include "correlate/profile/named.h"
#include "correlate/profile/readers.h"

typedef enum {
    OBJECT,
    SOURCE,
    FUNCTION,
    NAME_KINDS
} NameKind;

typedef struct {
    HlProfile *profile;
    GHashTable *names[NAME_KINDS]; /* by their numbers */
    GPtrArray *events;             /* HlEventTally, one for each column of costs */
    HlNamed at;
    bool has_address, has_line;
    uint64_t address, line;
    bool in_call;      /* the next costs are those of a callee */
    bool wants_totals; /* callgrind ends each part with them, and cachegrind with a summary */
    bool has_costs, too_wide;
} Reader;

bool hl_callgrind_recognize(const HlInput *input)
{
    static HlPattern start = {.source = "\\A\\s*# callgrind format|(?m)^events: *\\w.*\\R(?:.*\\R)"
                                        "{0,20}?(?:fl|fn|ob)="};
    size_t size;
    const char *head = hl_input_head(input, &size);
    return hl_match(&start, head, size, NULL);
}

/* "(3) name" defines a number, and "(3)" uses it. */
static const char *read_name(Reader *reader, NameKind kind, const char *text)
{
    static HlPattern compressed = {.source = "^\\((\\d+)\\)\\s*(.+)?"};
    /* "'2" marks a level of recursion, and "'main" a caller. */
    static HlPattern function = {.source = "^(.+?)(?:'.*)?$"};
    HlMatch match;
    void *number = NULL;
    const bool numbered = hl_match_string(&compressed, text, &match);
    if (numbered) {
        number = GUINT_TO_POINTER(hl_span_number(match.group[1]));
        if (!(text = match.group[2].start))
            return g_hash_table_lookup(reader->names[kind], number);
    }
    const char *name = !*text || g_str_equal(text, "???") ? NULL : hl_intern(text);
    if (name && kind == FUNCTION && hl_match_string(&function, name, &match))
        name = g_str_has_prefix(name, "0x") ? NULL : hl_span_intern(match.group[1]);
    if (numbered)
        g_hash_table_insert(reader->names[kind], number, (void *)name);
    return name;
}

static void read_setting(Reader *reader, const char *key, const char *value)
{
    static const char *const other_files[] = {"cfi", "cfl", "jfi", NULL};
    HlNamed *at = &reader->at;
    if (g_str_equal(key, "ob"))
        at->module = read_name(reader, OBJECT, value);
    else if (g_str_equal(key, "fl"))
        at->home = at->file = read_name(reader, SOURCE, value);
    else if (g_str_equal(key, "fi") || g_str_equal(key, "fe"))
        at->file = read_name(reader, SOURCE, value);
    else if (g_str_equal(key, "fn"))
        at->function = read_name(reader, FUNCTION, value);
    else if (g_str_equal(key, "calls"))
        reader->in_call = true;
    else if (g_str_equal(key, "cob"))
        read_name(reader, OBJECT, value);
    else if (g_str_equal(key, "cfn") || g_str_equal(key, "jfn"))
        read_name(reader, FUNCTION, value);
    else if (g_strv_contains(other_files, key))
        read_name(reader, SOURCE, value);
}

static void read_events(Reader *reader, const char *value)
{
    g_auto(GStrv) names = g_strsplit_set(value, " \t", HL_MAX_COLUMNS + 2);
    g_ptr_array_set_size(reader->events, 0);
    reader->too_wide = g_strv_length(names) > HL_MAX_COLUMNS + 1; /* a blank comes first */
    for (char **name = names; *name && !reader->too_wide; name++) {
        const HlEventKind kind = reader->events->len ? HL_EVENT_COUNT : HL_EVENT_CYCLES;
        if (**name) /* the first is preferred */
            g_ptr_array_add(reader->events,
                            hl_profile_event(reader->profile, hl_event_name(*name), kind));
    }
}

static void read_header(Reader *reader, const char *key, const char *value)
{
    if (g_str_equal(key, "events")) {
        read_events(reader, value);
        reader->has_costs = false;
    } else if (g_str_equal(key, "positions")) {
        reader->has_address = strstr(value, "instr") != NULL;
        reader->has_line = strstr(value, "line") != NULL;
    } else if (g_str_equal(key, "creator")) {
        reader->wants_totals = strstr(value, "callgrind-") != NULL;
    } else if (g_str_equal(key, "desc") && !reader->has_costs) {
        reader->wants_totals |= strstr(value, "I1 cache:") != NULL;
    } else if (g_str_equal(key, "totals") || (g_str_equal(key, "summary") && reader->has_costs)) {
        reader->wants_totals = false;
    }
}

static bool read_number(const char **text, uint64_t *number)
{
    if (!g_ascii_isdigit(**text))
        return false;
    char *end;
    *number = g_ascii_strtoull(*text, &end, g_str_has_prefix(*text, "0x") ? 16 : 10);
    *text = end + strspn(end, " \t");
    return true;
}

/* A number, a difference from the last position, or "*" for the same. */
static bool read_position(const char **text, uint64_t *position)
{
    const char sign = **text;
    if (sign == '*') {
        *text += 1 + strspn(*text + 1, " \t");
        return true;
    }
    *text += sign == '+' || sign == '-';
    uint64_t number;
    if (!read_number(text, &number))
        return false;
    *position = sign == '+' ? *position + number : sign == '-' ? *position - number : number;
    return true;
}

static HlFrameAt place_of(const Reader *reader)
{
    HlNamed at = reader->at;
    at.line = at.file && reader->line <= UINT32_MAX ? (uint32_t)reader->line : 0;
    if (!reader->has_address)
        return hl_named_place(reader->profile, &at);
    return hl_named_resolve(reader->profile, &at,
                            (HlPartialAddress){.value = reader->address, .is_linked = true});
}

static bool read_costs(Reader *reader, const char *text)
{
    if ((reader->has_address && !read_position(&text, &reader->address)) ||
        (reader->has_line && !read_position(&text, &reader->line)))
        return false;
    if (reader->in_call) {
        reader->in_call = false;
        return true;
    }
    const HlFrameAt at = place_of(reader);
    reader->has_costs = true;
    uint64_t cost;
    for (guint i = 0; i < reader->events->len && read_number(&text, &cost); i++) {
        HlEventTally *tally = reader->events->pdata[i];
        if (cost)
            hl_profile_sample(
                tally, &(HlSample){.frame = hl_profile_frame(tally, NULL, at.module, at.offset),
                                   .count = cost,
                                   .weight = cost});
    }
    return !*text;
}

static bool read_line(Reader *reader, const char *line)
{
    const size_t length = strspn(line, G_CSET_a_2_z);
    if (!length)
        return !*line || *line == '#' || read_costs(reader, line);
    g_autofree char *key = g_strndup(line, length);
    if (line[length] == '=')
        read_setting(reader, key, line + length + 1);
    else if (line[length] == ':')
        read_header(reader, key, line + length + 1);
    else
        return false;
    return true;
}

bool hl_callgrind_read(HlInput *input, HlProfile *profile, HlProblems *problems, GError **error)
{
    g_autoptr(HlLineReader) lines = hl_line_reader_new(input);
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    g_autoptr(GHashTable) objects = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) sources = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    Reader reader = {profile, {objects, sources, functions}, events, .has_line = true};
    profile->is_unsampled = true;
    size_t length;
    for (const char *line; (line = hl_line_reader_next(lines, &length));) {
        if (!hl_line_reader_ended(lines) && !g_ascii_islower(*line))
            break; /* a cost may lack digits */
        if (!read_line(&reader, line)) {
            /* Later positions are relative to this one. */
            hl_problem(problems, HL_PROBLEM_UNREADABLE_INPUT,
                       "%s: line %zu is damaged, so only the costs before it are used; run "
                       "callgrind again",
                       hl_input_name(input), hl_line_reader_number(lines));
            return true;
        }
        if (reader.too_wide)
            return hl_fail(error, HL_ERROR_LIMIT, "line %zu is past the limit of %d events",
                           hl_line_reader_number(lines), HL_MAX_COLUMNS);
    }
    if (reader.wants_totals)
        hl_problem(problems, HL_PROBLEM_TRUNCATED_INPUT,
                   "%s ends before its totals, so costs are missing; copy or record it again",
                   hl_input_name(input));
    return hl_text_profile_finish(lines, hl_input_name(input), problems, error);
}
