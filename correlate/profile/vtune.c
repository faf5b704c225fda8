/* The tables that `vtune -report` prints: by line, function or loop, and top-down. */

#include "ccff/base/limits.h"
#include "ccff/base/pattern.h"
#include "correlate/profile/event_name.h"
#include "correlate/profile/named.h"
#include "correlate/profile/readers.h"

#define KEYS "(?:Function(?: Stack)?|Source (?:File|Line|Function(?: Stack)?)|Module)"
#define METRICS "(?:CPU Time|Hardware Event Count|Clockticks|[A-Z]{2}_[A-Z_]{1,64}\\.[A-Z])"
#define HEADER "^(?=.*" METRICS ")(?:.*?(?:[,;\\t|]|  ))??[ \"]*" KEYS "\"?( *[,;\\t|]|  |$)"
#define SUMMARY "^\"?Hierarchy Level\\W+Metric Name"

enum {
    FUNCTION,
    STACK,
    FILE_NAME,
    LINE,
    MODULE,
    KEY_COUNT
};

static const struct {
    const char *title;
    int key;
} key_titles[] = {
    {"Function", FUNCTION},     {"Source Function", FUNCTION},
    {"Function Stack", STACK},  {"Source Function Stack", STACK},
    {"Source File", FILE_NAME}, {"Source Line", LINE},
    {"Module", MODULE},
};

typedef struct {
    guint column;
    bool is_time;
    HlEventTally *tally;
    uint64_t value; /* in the row being read */
} Metric;

typedef struct {
    guint indent;
    HlFrameAt at;
} Level;

typedef struct {
    HlProfile *profile;
    const char *header;
    char separator; /* 0 in a text table */
    GArray *starts; /* guint: where each column of a text table begins */
    guint columns;
    int keys[KEY_COUNT]; /* their columns, or -1 */
    GArray *metrics;     /* Metric */
    GArray *stack;       /* Level, down to the last row */
} Table;

bool hl_vtune_recognize(const HlInput *input)
{
    static HlPattern header = {.source = "(*ANYCRLF)(?m)" HEADER "|" SUMMARY};
    size_t size;
    const char *head = hl_input_head(input, &size);
    return (strstr(head, "Function") || strstr(head, "Source ") || strstr(head, "Metric Name")) &&
           hl_match(&header, head, size, NULL);
}

/* Top-down reports indent a name before its opening quote. */
static void split_at_separators(const char *line, char separator, GPtrArray *cells)
{
    for (const char *at = line;; at++) {
        GString *cell = g_string_new(NULL);
        at += strspn(at, " ");
        if (*at == '"')
            for (at++; *at && (*at != '"' || *++at == '"'); at++)
                g_string_append_c(cell, *at);
        for (; *at && *at != separator; at++)
            g_string_append_c(cell, *at);
        g_ptr_array_add(cells, g_strstrip(g_string_free(cell, false)));
        if (!*at || cells->len > HL_MAX_COLUMNS)
            return;
    }
}

static GPtrArray *split(const Table *table, const char *line)
{
    GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
    if (table->separator)
        split_at_separators(line, table->separator, cells);
    const guint length = (guint)strlen(line), *starts = (const guint *)(void *)table->starts->data;
    for (guint i = 0; i < table->starts->len; i++) {
        const guint start = MIN(starts[i], length);
        const guint end = i + 1 < table->starts->len ? starts[i + 1] : length;
        g_ptr_array_add(cells, g_strstrip(g_strndup(line + start, end - start)));
    }
    return cells;
}

/* Columns begin after two blanks in the header. */
static void find_starts(Table *table, const char *line)
{
    g_array_set_size(table->starts, 0);
    for (guint i = 0; line[i] && table->starts->len <= HL_MAX_COLUMNS; i++)
        if (line[i] != ' ' &&
            (!table->starts->len || (i > 1 && line[i - 1] == ' ' && line[i - 2] == ' ')))
            g_array_append_val(table->starts, i);
}

static void add_metric(Table *table, guint column, const char *title, bool has_time)
{
    static HlPattern time = {.source = "^CPU Time(?:: ?Self)?$"};
    static HlPattern event = {.source =
                                  "^(?|Hardware Event Count: ?([\\w.]+)|([A-Z][A-Z\\d]*[_.][A-"
                                  "Z\\d_.]+)|(Clockticks|Instructions Retired))(?:: ?Self)?$"};
    static HlPattern cycles = {.source = "^(?:Clockticks|CPU_CLK_UNHALTED\\.(?:THREAD|CORE))$"};
    Metric metric = {.column = column, .is_time = hl_match_string(&time, title, NULL)};
    HlMatch match;
    if (metric.is_time) {
        metric.tally = hl_profile_event(table->profile, hl_intern("cpu-time"), HL_EVENT_CLOCK);
    } else if (hl_match_string(&event, title, &match)) {
        const char *name = hl_span_intern(match.group[1]);
        const bool preferred = !has_time && hl_match_string(&cycles, name, NULL);
        metric.tally = hl_profile_event(table->profile, hl_event_name(name),
                                        preferred ? HL_EVENT_CYCLES : HL_EVENT_COUNT);
    }
    if (metric.tally)
        g_array_append_val(table->metrics, metric);
}

static void read_header(Table *table, const char *line)
{
    const char *separator = strpbrk(line, "\t;|") ?: strchr(line, ',');
    table->header = hl_intern(line);
    table->separator = *(separator ?: "");
    if (!separator)
        find_starts(table, line);
    g_autoptr(GPtrArray) titles = split(table, line);
    table->columns = titles->len;
    for (int key = 0; key < KEY_COUNT; key++)
        table->keys[key] = -1;
    const bool has_time = strstr(line, "CPU Time");
    for (guint i = 0; i < titles->len; i++) {
        for (size_t k = 0; k < G_N_ELEMENTS(key_titles); k++)
            if (g_str_equal(titles->pdata[i], key_titles[k].title))
                table->keys[key_titles[k].key] = (int)i;
        add_metric(table, i, titles->pdata[i], has_time);
    }
}

/* Seconds become nanoseconds. A time may have a decimal comma, and a count groups of digits. */
static bool read_value(Metric *metric, char *cell)
{
    static HlPattern time = {.source =
                                 "^\\d+(?:[.,]\\d+)?(?:[eE][-+]?\\d+)? ?(?:s|(ms)|(us|usec))?$"};
    static HlPattern count = {.source =
                                  "^(?:\\d{1,3}(?:([,. ])\\d{3})(?:\\1\\d{3})*|\\d+(?:\\.0)?)$"};
    HlMatch match;
    metric->value = 0;
    if (!*cell)
        return true;
    if (!hl_match_string(metric->is_time ? &time : &count, cell, &match))
        return false;
    double value = 0;
    if (metric->is_time)
        value = g_ascii_strtod(g_strdelimit(cell, ",", '.'), NULL) * (match.group[1].start   ? 1e6
                                                                      : match.group[2].start ? 1e3
                                                                                             : 1e9);
    for (const char *at = cell; !metric->is_time && *at && (match.group[1].start || *at != '.');
         at++)
        if (g_ascii_isdigit(*at))
            value = value * 10 + (*at - '0');
    if (value >= 1e18)
        return false;
    metric->value = (uint64_t)(value + 0.5);
    return true;
}

/* NULL for an absent column and for a placeholder. */
static const char *key_cell(const Table *table, const GPtrArray *cells, int key)
{
    const char *cell = table->keys[key] < 0 ? "" : cells->pdata[table->keys[key]];
    return !*cell || g_str_has_prefix(cell, "[Unknown") ? NULL : hl_intern(cell);
}

static HlNamed name_row(const Table *table, const GPtrArray *cells)
{
    static HlPattern loop = {.source = "^\\[Loop(?: at line (\\d+)|@0x\\w+) in (.+)\\]$"};
    const char *line = key_cell(table, cells, LINE) ?: "";
    HlNamed named = {.module = key_cell(table, cells, MODULE),
                     .function = key_cell(table, cells, FUNCTION) ?: key_cell(table, cells, STACK),
                     .file = key_cell(table, cells, FILE_NAME),
                     .line = hl_span_number((HlSpan){line, strlen(line)})};
    HlMatch match;
    if (named.function && hl_match_string(&loop, named.function, &match)) {
        named.function = hl_span_intern(match.group[2]);
        named.is_loop = match.group[1].start && !named.line;
        named.line = named.line ?: hl_span_number(match.group[1]);
    }
    return named;
}

static void count_row(const Table *table, const Metric *metric)
{
    HlSample sample = {.count =
                           metric->is_time ? (metric->value + 500000) / 1000000 : metric->value,
                       .weight = metric->value,
                       .has_stack = table->keys[STACK] >= 0};
    for (guint i = 0; i < table->stack->len; i++) {
        const HlFrameAt at = g_array_index(table->stack, Level, i).at;
        sample.frame = hl_profile_frame(metric->tally, sample.frame, at.module, at.offset);
    }
    hl_profile_sample(metric->tally, &sample);
}

static bool read_row(Table *table, const char *line)
{
    g_autoptr(GPtrArray) cells = split(table, line);
    if (cells->len < table->columns)
        return false;
    for (guint i = table->columns; i < cells->len; i++)
        if (*(const char *)cells->pdata[i])
            return false;
    Metric *metrics = (Metric *)(void *)table->metrics->data;
    for (guint i = 0; i < table->metrics->len; i++)
        if (!read_value(&metrics[i], cells->pdata[metrics[i].column]))
            return false;

    const HlNamed named = name_row(table, cells);
    const guint indent = table->keys[STACK] < 0 ? 0 : (guint)strspn(line, " \"") - (*line == '"');
    const bool quote_follows = table->keys[STACK] >= 0 && *line == ' ' && line[indent - 1] == '"';
    const Level level = {indent - quote_follows, hl_named_place(table->profile, &named)};
    GArray *stack = table->stack;
    while (stack->len && g_array_index(stack, Level, stack->len - 1).indent >= level.indent)
        g_array_set_size(stack, stack->len - 1);
    if (!level.indent && !g_strcmp0(named.function, "Total") && !named.module && !named.file)
        return true;
    g_array_append_val(stack, level);
    for (guint i = 0; i < table->metrics->len; i++)
        if (metrics[i].value)
            count_row(table, &metrics[i]);
    return true;
}

static bool find_header(Table *table, HlLineReader *lines, GError **error)
{
    static HlPattern header = {.source = HEADER}, summary = {.source = SUMMARY};
    size_t length;
    for (const char *line; !table->header && (line = hl_line_reader_next(lines, &length));) {
        if (hl_match(&summary, line, length, NULL))
            return hl_fail(error, HL_ERROR_FAILED,
                           "a VTune summary report has no functions or lines; make one with "
                           "'vtune -report hotspots -group-by source-line'");
        if (hl_match(&header, line, length, NULL))
            read_header(table, line);
    }
    if (table->columns > HL_MAX_COLUMNS)
        return hl_fail(error, HL_ERROR_LIMIT, "line %zu is past the limit of %d columns",
                       hl_line_reader_number(lines), HL_MAX_COLUMNS);
    return hl_line_reader_finish(lines, error) &&
           (table->metrics->len ||
            hl_fail(error, HL_ERROR_FAILED,
                    "this VTune report has no column of self time or event counts; make it again "
                    "without -column, and with '-csv-delimiter comma'"));
}

bool hl_vtune_read(HlInput *input, HlProfile *profile, HlProblems *problems, GError **error)
{
    static HlPattern aside = {.source = "^(?:[-\\s,;]*$|(?:vtune|amplxe|war):)"};
    g_autoptr(HlLineReader) lines = hl_line_reader_new(input);
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(guint));
    g_autoptr(GArray) metrics = g_array_new(false, false, sizeof(Metric));
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(Level));
    Table table = {.profile = profile, .starts = starts, .metrics = metrics, .stack = stack};
    if (!find_header(&table, lines, error))
        return false;
    profile->is_unsampled = true;
    size_t length, skipped = 0, first = 0;
    for (const char *line; (line = hl_line_reader_next(lines, &length));) {
        if (!hl_match(&aside, line, length, NULL) && g_strcmp0(line, table.header) != 0 &&
            !read_row(&table, line) && !skipped++)
            first = hl_line_reader_number(lines);
        if (stack->len > HL_MAX_STACK)
            return hl_fail(error, HL_ERROR_LIMIT, "line %zu is past the limit of %d stack frames",
                           hl_line_reader_number(lines), HL_MAX_STACK);
    }
    if (skipped)
        hl_problem(problems, HL_PROBLEM_UNREADABLE_INPUT,
                   "%s: skipped %zu damaged row%s, from line %zu; export the report again",
                   hl_input_name(input), skipped, skipped == 1 ? "" : "s", first);
    return hl_text_profile_finish(lines, hl_input_name(input), problems, error);
}
