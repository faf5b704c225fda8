/* Intel's -qopt-report: icc and ifort, icx and ifx. One source loop becomes several blocks, of
 * which only the main one gives the verdict. */

#include "ccff/base/pattern.h"
#include "ccff/read/vendors.h"

/* A block's part in its source loop. The loops inside a block share it. */
typedef enum {
    PART_MAIN,
    PART_LATER_VERSION, /* a scalar fall-back, unless it was vectorized too */
    PART_SIDE,          /* peel or remainder */
} Part;

typedef struct {
    HlPlace place;
    Part part;
    const char *tags;
    bool is_chunk; /* it holds only some of its source loop's statements */
    uint32_t lanes;
    guint first; /* of its remarks in `pending` */
} Block;

typedef struct {
    const HlLog *log;
    const char *routine;
    GArray *blocks;  /* those that are open, outermost first */
    GArray *pending; /* their HlRemark: the vector length may come after the verdict */
    HlIntelInlining *inlining;
} Reader;

#define LINE_COLUMN " ?\\((\\d+), ?(\\d+)\\)"

static Block *innermost(const Reader *reader)
{
    const guint open = reader->blocks->len;
    return open ? &g_array_index(reader->blocks, Block, open - 1) : NULL;
}

static void settle(const Block *block, HlRemark *remark)
{
    const bool vectorized = remark->role == HL_ROLE_VECTORIZED;
    if (remark->kind == HL_KIND_PASSED && remark->topic == HL_TOPIC_VECTORIZE)
        remark->lanes = block->lanes;
    if (block->part == PART_MAIN || (block->part == PART_LATER_VERSION && vectorized)) {
        if (remark->role != HL_ROLE_NOTE || remark->flags || remark->suggests)
            remark->loop = block->place;
        if (remark->loop.line && block->is_chunk)
            remark->flags |= HL_REMARK_DISTRIBUTED;
        return;
    }
    remark->role = HL_ROLE_NOTE;
    remark->suggests = remark->flags = 0;
    remark->message = hl_intern_printf("%s <%s>", remark->message, block->tags);
}

static void close_block(Reader *reader)
{
    const Block *block = innermost(reader);
    HlRemark *remarks = (HlRemark *)(void *)reader->pending->data;
    unsigned versioned = 0;
    for (guint i = block->first; i < reader->pending->len; i++)
        versioned |= remarks[i].flags & HL_REMARK_VERSIONED;
    for (guint i = block->first; i < reader->pending->len; i++) {
        if (remarks[i].role == HL_ROLE_VECTORIZED)
            remarks[i].flags |= versioned;
        settle(block, &remarks[i]);
        hl_remarks_add(reader->log->remarks, &remarks[i]);
    }
    g_array_set_size(reader->pending, block->first);
    g_array_set_size(reader->blocks, reader->blocks->len - 1);
}

static void close_all(Reader *reader)
{
    if (reader->blocks->len)
        hl_problem(reader->log->problems, HL_PROBLEM_TRUNCATED_INPUT,
                   "%s breaks off inside a loop's report; compile again to get the rest",
                   reader->log->name);
    while (reader->blocks->len)
        close_block(reader);
}

static bool on_routine(Reader *reader, const HlSpan *part)
{
    close_all(reader);
    reader->routine = hl_span_intern(part[1]);
    hl_intel_inlining_routine(reader->inlining, reader->routine);
    return true;
}

static bool on_begin(Reader *reader, const HlSpan *part)
{
    const Block *outer = innermost(reader);
    const Block block = {.place = hl_log_place(reader->log, part + 1),
                         .part = outer ? outer->part : PART_MAIN,
                         .tags = outer ? outer->tags : NULL,
                         .is_chunk = outer && outer->is_chunk,
                         .first = reader->pending->len};
    g_array_append_val(reader->blocks, block);
    return true;
}

static bool on_end(Reader *reader, const HlSpan *part G_GNUC_UNUSED)
{
    if (!reader->blocks->len)
        return false;
    close_block(reader);
    return true;
}

static bool on_tags(Reader *reader, const HlSpan *part)
{
    static HlPattern side = {.source = "(?i)peel|remainder|alternate alignment"};
    static HlPattern later = {.source = "Multiversioned v(?!1\\b)"};
    Block *block = innermost(reader);
    if (!block)
        return false;
    const char *tags = hl_span_intern(part[1]);
    block->is_chunk |= strstr(tags, "Distributed chunk") != NULL;
    const Part tagged = hl_match_string(&side, tags, NULL)    ? PART_SIDE
                        : hl_match_string(&later, tags, NULL) ? PART_LATER_VERSION
                                                              : PART_MAIN;
    if (tagged != PART_MAIN && tagged >= block->part) {
        block->part = tagged;
        block->tags = tags;
    }
    return true;
}

/* Details may spell in full the file that the loop names briefly. */
static bool is_same_file(const char *full, const char *brief)
{
    if (!full || !brief || !g_str_has_suffix(full, brief))
        return false;
    const size_t extra = strlen(full) - strlen(brief);
    return !extra || strchr("/\\", full[extra - 1]);
}

/* Cuts each "[ PATH (LINE, COLUMN) ]" in the loop's own file down to "(LINE:COLUMN)". Returns the
 * first place that is named, else the loop's. */
static HlPlace take_places(const Reader *reader, HlPlace loop, HlSpan rest, GString *words)
{
    static HlPattern named = {.source = "(?<!\\s)\\s++\\[ ((?:(?! \\[ ).)+?)" LINE_COLUMN " \\]"};
    HlPlace first = {0};
    for (HlMatch match; hl_match(&named, rest.start, rest.length, &match);) {
        const HlSpan whole = match.group[0];
        const size_t before = (size_t)(whole.start - rest.start), used = before + whole.length;
        HlPlace place = hl_log_place(reader->log, match.group + 1);
        const bool same = is_same_file(place.file, loop.file);
        g_string_append_len(words, rest.start, (gssize)(same ? before : used));
        if (same) {
            place.file = loop.file;
            g_string_append_printf(words, " (%u:%u)", place.line, place.column);
        }
        first = first.file ? first : place;
        rest = (HlSpan){rest.start + used, rest.length - used};
    }
    g_string_append_len(words, rest.start, (gssize)rest.length);
    return first.file ? first : loop;
}

static HlRemark remark_at(const Reader *reader, HlPlace place, uint32_t number, const char *words)
{
    HlRemark remark = {.place = place,
                       .function = hl_intel_name(reader->routine, place.file),
                       .message = hl_intern_printf("remark #%u: %s", number, words),
                       .compiler = HL_COMPILER_INTEL};
    hl_intel_classify(number, words, &remark);
    return remark;
}

/* Outside a block nothing is tied to a loop. */
static void add_loose(const Reader *reader, HlRemark remark)
{
    remark.role = HL_ROLE_NOTE;
    remark.suggests = remark.flags = 0;
    hl_remarks_add(reader->log->remarks, &remark);
}

static bool on_remark(Reader *reader, const HlSpan *part)
{
    Block *block = innermost(reader);
    if (!block)
        return false;
    const uint32_t number = hl_span_number(part[1]);
    if (g_str_has_prefix(part[2].start, "---")) /* a rule around a summary */
        return true;
    g_autoptr(GString) words = g_string_new(NULL);
    const HlPlace named = take_places(reader, block->place, part[2], words);
    const char *last = strrchr(words->str, ' ');
    if (number == HL_INTEL_VECTOR_LENGTH && last)
        block->lanes = hl_span_number((HlSpan){last + 1, strlen(last + 1)});
    HlRemark remark = remark_at(reader, block->place, number, words->str);
    if (remark.role == HL_ROLE_NOTE || remark.role == HL_ROLE_REASON)
        remark.place = named; /* a verdict stays with its loop */
    g_array_append_val(reader->pending, remark);
    return true;
}

/* The front end's own remarks have this form too, and numbers below the optimizer's. */
static bool on_placed_remark(Reader *reader, const HlSpan *part)
{
    const uint32_t number = hl_span_number(part[4]);
    if (number < 15000)
        return false;
    add_loose(reader, remark_at(reader, hl_log_place(reader->log, part + 1), number,
                                hl_span_intern(part[5])));
    return true;
}

/* On standard error, with or without a report. */
static bool on_failed_directive(Reader *reader, const HlSpan *part)
{
    HlRemark remark = remark_at(reader, hl_log_place(reader->log, part + 1),
                                hl_span_number(part[4]), hl_span_intern(part[5]));
    remark.function = NULL;
    remark.loop = remark.place;
    remark.flags = HL_REMARK_FORCED;
    hl_remarks_add(reader->log->remarks, &remark);
    return true;
}

/* With -ipo, it is all that a source file's own report holds. */
static bool on_banner(Reader *reader G_GNUC_UNUSED, const HlSpan *part G_GNUC_UNUSED)
{
    return true;
}

/* `keyword` spares the other lines of a long log the pattern. */
static struct {
    const char *keyword;
    HlPattern pattern;
    bool (*read)(Reader *reader, const HlSpan *part);
} forms[] = {
    {"remark #", {.source = "^\\s*+remark #(\\d+): *(.*\\S)"}, on_remark},
    {"LOOP BEGIN",
     {.source = "^\\s*+LOOP BEGIN(?: at (.+?)" LINE_COLUMN "(?= inlined into |\\s*$)| at |\\s*$)"},
     on_begin},
    {"LOOP END", {.source = "^\\s*+LOOP END\\s*$"}, on_end},
    {"<", {.source = "^\\s*+<(.+)>\\s*$"}, on_tags},
    {"optimization report for",
     {.source = "(?:Begin|Global) optimization report for ?: *(.*\\S)"},
     on_routine},
    {"remark #",
     {.source = "^\\s*+(?>(.+?)" LINE_COLUMN ": ?remark #)(\\d+): *(.*\\S)"},
     on_placed_remark},
    {"warning #15",
     {.source = "^\\s*+(?>(.+?)\\((\\d+)\\): )(?:\\(col\\. (\\d+)\\) )?warning #(15\\d{3}): "
                "((?:simd )?loop was not vectorized.*?)\\s*$"},
     on_failed_directive},
    {"Intel(R) Advisor can now assist", {.source = "^"}, on_banner},
};

static bool read_line(void *state, const char *text, size_t length)
{
    Reader *reader = state;
    if (hl_intel_inlining_line(reader->inlining, text, length))
        return true;
    HlMatch match;
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        if (strstr(text, forms[i].keyword) && hl_match(&forms[i].pattern, text, length, &match))
            return forms[i].read(reader, match.group);
    return false;
}

static void *begin(const HlLog *log)
{
    Reader *reader = g_new0(Reader, 1);
    reader->log = log;
    reader->blocks = g_array_new(false, false, sizeof(Block));
    reader->pending = g_array_new(false, false, sizeof(HlRemark));
    reader->inlining = hl_intel_inlining_new(log);
    return reader;
}

static void end(void *state)
{
    Reader *reader = state;
    close_all(reader);
    hl_intel_inlining_end(reader->inlining);
    g_array_unref(reader->blocks);
    g_array_unref(reader->pending);
    g_free(reader);
}

static bool is_open(const void *data)
{
    const Reader *reader = data;
    return reader->blocks->len || hl_intel_inlining_is_open(reader->inlining);
}

const HlDialect hl_intel_dialect = {
    begin, read_line, end, HL_KEYWORDS("k #", "LOOP", "g #1", "t for", "(R)", "FUNC:", "ORT:"),
    is_open};
