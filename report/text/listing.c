/* The source lines of an entry: the user's code first, then what it inlines or calls. */
#include "report/text/parts.h"

#include <stdio.h>

#include "correlate/input/run_facts.h"
#include "correlate/model/names.h"
#include "correlate/source/source_cache.h"

enum {
    WHOLE_LOOP = 4,    /* lines up to which a loop is shown whole */
    MOST_LINES = 4,    /* of a longer one */
    MOST_INLINED = 3,  /* lines of the functions that it calls */
    LAMBDA_REACH = 40, /* lines after a call within which a lambda counts as its argument */
    NAME_WIDTH = 40,
    CLIP = 120,
};

/* Lines of one function. */
typedef struct {
    const HlFile *file;
    const char *function; /* NULL for the first block, which the title names */
    GArray *lines;        /* HlLoopLine */
} Block;

static void clear_block(void *block)
{
    g_array_unref(((Block *)block)->lines);
}

static GArray *lines_of(GArray *blocks, const HlFile *file, const char *function)
{
    HL_EACH_IN (const Block, block, blocks)
        if (block->file == file && block->function == function)
            return block->lines;
    const Block block = {file, function, g_array_new(false, false, sizeof(HlLoopLine))};
    g_array_append_val(blocks, block);
    return block.lines;
}

static const HlLoopLine *find_line(const GArray *lines, uint32_t line)
{
    HL_EACH_IN (const HlLoopLine, each, lines)
        if (each->line == line)
            return each;
    return NULL;
}

static void choose(GArray *chosen, const GArray *timed, uint32_t line)
{
    if (!find_line(chosen, line))
        hl_loop_lines_add(chosen, *(find_line(timed, line) ?: &(HlLoopLine){.line = line}));
}

static int hottest_first(const void *left, const void *right)
{
    const HlLoopLine *a = left, *b = right;
    return HL_COMPARE(b->tally.weight, a->tally.weight);
}

static int hottest_inlined_first(const void *left, const void *right)
{
    const HlInlinedLine *a = left, *b = right;
    return HL_COMPARE(b->tally.weight, a->tally.weight);
}

/* A saved report has rounded weights, which must not decide a tie. */
static bool has_part(const HlLoop *loop, HlTally tally, unsigned parts)
{
    return (double)tally.weight * (parts + 0.01) >= (double)loop->time.own.weight;
}

static bool only_closes(const HlSource *source, uint32_t line)
{
    const char *text = hl_source_line(source, line) ?: "";
    return !text[strspn(text, " \t{}")];
}

static const HlSource *source_with(const HlAnalysis *analysis, HlSite site)
{
    const HlSource *source = hl_source_cache_source(analysis->sources, site.file);
    return source && hl_source_line(source, site.line) ? source : NULL;
}

/* The loop's first line, the one that is blamed, and then the hottest. */
static void choose_loop_lines(GArray *chosen, const HlLoop *loop, const HlSource *source)
{
    const GArray *timed = loop->time.lines;
    choose(chosen, timed, loop->site.line);
    if (loop->diagnosis.why_site.file == loop->site.file && loop->diagnosis.why_site.line)
        choose(chosen, timed, loop->diagnosis.why_site.line);
    g_autoptr(GArray) hottest = g_array_copy(loop->time.lines);
    g_array_sort(hottest, hottest_first);
    HL_EACH_IN (const HlLoopLine, line, hottest)
        if (chosen->len < MOST_LINES && has_part(loop, line->tally, 20))
            choose(chosen, timed, line->line);
    if (loop->end_line <= loop->site.line + WHOLE_LOOP || chosen->len == 1)
        for (uint32_t line = loop->site.line; line <= loop->end_line && chosen->len < MOST_LINES;
             line++)
            if (!only_closes(source, line))
                choose(chosen, timed, line);
}

/* The one that is blamed, and the hottest. A library's loop has no other body to show, so there any
 * time is enough. */
static GArray *choose_inlined_lines(const HlAnalysis *analysis, const HlLoop *loop)
{
    const HlCall *blamed = &loop->diagnosis.why_inlined;
    g_autoptr(GArray) hottest = g_array_copy(loop->time.inlined);
    const HlSite blamed_line = {blamed->site.file, blamed->site.line, 0};
    if (blamed->site.file)
        hl_inlined_lines_add(hottest, (HlInlinedLine){blamed_line, blamed->function, {0}});
    g_array_sort(hottest, hottest_inlined_first);
    GArray *chosen = g_array_new(false, false, sizeof(HlInlinedLine));
    unsigned room = MOST_INLINED - (blamed->site.file != NULL);
    /* A function that stays a call is long, and its time is spread more thinly. */
    const unsigned parts = 2 * loop->time.self.weight < loop->time.own.weight ? 16 : 8;
    HL_EACH_IN (const HlInlinedLine, line, hottest) {
        const bool is_blamed = !hl_site_compare(&line->site, &blamed_line);
        const bool is_hot =
            room && (loop->site.file->is_library || has_part(loop, line->tally, parts));
        if ((!is_blamed && !is_hot) || !source_with(analysis, line->site))
            continue;
        room -= !is_blamed;
        g_array_append_vals(chosen, line, 1);
    }
    return chosen;
}

static bool is_argument_of(const HlInlinedLine *line, const HlCall *call)
{
    return line->site.file == call->site.file && line->site.line >= call->site.line &&
           line->site.line <= call->site.line + LAMBDA_REACH && hl_name_is_lambda(line->function);
}

/* The user's call has the time that is not in the lambda written in it. */
static void add_user_call(GArray *blocks, const HlLoop *loop, const HlCall *call,
                          const GArray *inlined)
{
    GArray *lines = lines_of(blocks, call->site.file, NULL);
    g_autoptr(GArray) timed = g_array_new(false, false, sizeof(HlLoopLine));
    HlLoopLine rest = {call->site.line, loop->time.own};
    HL_EACH_IN (const HlInlinedLine, line, loop->time.inlined)
        if (is_argument_of(line, call)) {
            hl_loop_lines_add(timed, (HlLoopLine){line->site.line, line->tally});
            rest.tally.weight -= MIN(rest.tally.weight, line->tally.weight);
        }
    hl_loop_lines_add(timed, rest);
    choose(lines, timed, call->site.line);
    HL_EACH_IN (const HlInlinedLine, line, inlined) {
        if (!is_argument_of(line, call))
            continue;
        const bool is_near = line->site.line <= call->site.line + WHOLE_LOOP;
        for (uint32_t at = is_near ? call->site.line : line->site.line; at <= line->site.line; at++)
            choose(lines, timed, at);
    }
}

static bool is_shown(const GArray *blocks, HlSite site)
{
    HL_EACH_IN (const Block, block, blocks)
        if (block->file == site.file && find_line(block->lines, site.line))
            return true;
    return false;
}

static GArray *choose_blocks(const HlAnalysis *analysis, const HlLoop *loop)
{
    GArray *blocks = g_array_new(false, false, sizeof(Block));
    g_array_set_clear_func(blocks, clear_block);
    g_autoptr(GArray) inlined = choose_inlined_lines(analysis, loop);
    const HlCall *call = hl_loop_user_call(loop);
    if (call && source_with(analysis, call->site))
        add_user_call(blocks, loop, call, inlined);
    const HlSource *source = source_with(analysis, loop->site);
    if (source && !hl_loop_is_behind_call(loop))
        choose_loop_lines(lines_of(blocks, loop->site.file, call ? loop->function ?: "?" : NULL),
                          loop, source);
    HL_EACH_IN (const HlInlinedLine, line, inlined)
        if (!is_shown(blocks, line->site))
            hl_loop_lines_add(lines_of(blocks, line->site.file, line->function ?: "?"),
                              (HlLoopLine){line->site.line, line->tally});
    return blocks;
}

/* GCC places a call at its parenthesis. */
static uint32_t start_of_call(const char *text, uint32_t column)
{
    if (!column || column > strlen(text) || text[column - 1] != '(')
        return column;
    while (column > 1 && (g_ascii_isalnum(text[column - 2]) || strchr("_:", text[column - 2])))
        column--;
    return column;
}

static void put_block(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop,
                      const Block *block, HlListing listing, HlSite *caret)
{
    listing.source = hl_source_cache_source(analysis->sources, block->file);
    HL_EACH_IN (const HlLoopLine, line, block->lines)
        listing.indent = MIN(listing.indent, hl_line_indent(listing.source, line->line));
    if (block->function)
        hl_put_line(page, HL_STYLE_FAINT, "%11sin %s, %s:", "",
                    hl_name_is_lambda(block->function)
                        ? "a lambda"
                        : hl_text_short_name(block->function, NAME_WIDTH),
                    block->file->name);
    HL_EACH_IN (const HlLoopLine, line, block->lines) {
        hl_put_source_line(page, &listing, line->line, hl_share(analysis, line->tally));
        if (caret->file != block->file || caret->line != line->line)
            continue;
        hl_put_under(
            page, &listing, line->line,
            start_of_call(hl_source_line(listing.source, line->line) ?: "", caret->column));
        hl_put(page, HL_STYLE_NOTE, "^ ");
        hl_put_paragraph(page, HL_STYLE_NOTE, loop->diagnosis.why);
        *caret = (HlSite){0};
    }
}

bool hl_put_loop_source(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop)
{
    g_autoptr(GArray) blocks = choose_blocks(analysis, loop);
    HlListing listing = {NULL, 0, UINT_MAX, page->width ?: CLIP};
    HL_EACH_IN (const Block, block, blocks)
        HL_EACH_IN (const HlLoopLine, line, block->lines)
            listing.digits = MAX(listing.digits, snprintf(NULL, 0, "%u", line->line));
    const HlDiagnosis *diagnosis = &loop->diagnosis;
    HlSite caret = is_shown(blocks, diagnosis->why_inlined.site) ? diagnosis->why_inlined.site
                                                                 : diagnosis->why_site;
    const bool explained = diagnosis->why && is_shown(blocks, caret);
    if (!explained)
        caret = (HlSite){0};
    HL_EACH_IN (const Block, block, blocks)
        put_block(page, analysis, loop, block, listing, &caret);
    return explained;
}
