/* The advice for a loop that got worse. What its code alone suggests, such as leaving it, misses
 * that the old build did better. */
#include "correlate/compare/identity.h"
#include "correlate/compare/steps.h"
#include "correlate/source/source_cache.h"

typedef struct {
    uint32_t first, last; /* 0 if there are none */
} Lines;

static bool same_line(const HlSource *old, uint32_t old_line, const HlSource *new, uint32_t line)
{
    g_autofree char *a = g_strdup(hl_source_line(old, old_line) ?: "");
    g_autofree char *b = g_strdup(hl_source_line(new, line) ?: "");
    return g_str_equal(g_strstrip(a), g_strstrip(b));
}

/* Of the new loop, between the lines that it starts and ends with in both builds. */
static Lines edited_lines(const HlChanges *changes, const HlChange *change)
{
    const HlLoop *before = change->before, *after = change->after;
    const HlSource *old = hl_source_cache_source(changes->before->sources, before->site.file);
    const HlSource *new = hl_source_cache_source(changes->after->sources, after->site.file);
    if (!old || !new || !before->source || !after->source)
        return (Lines){0};
    Lines was = {before->site.line, before->end_line}, is = {after->site.line, after->end_line};
    for (; was.first <= was.last && is.first <= is.last && same_line(old, was.first, new, is.first);
         was.first++)
        is.first++;
    for (; was.first <= was.last && is.first <= is.last && same_line(old, was.last, new, is.last);
         was.last--)
        is.last--;
    return is.first <= is.last ? is : (Lines){0};
}

static const char *edit_words(Lines lines)
{
    return !lines.first ? "the edit to this loop"
           : lines.first == lines.last
               ? hl_intern_printf("the edit at line %u", lines.first)
               : hl_intern_printf("the edit at lines %u to %u", lines.first, lines.last);
}

/* Sets `is_edited` if the loop's own text is known to differ. */
static const char *culprit_words(const HlChanges *changes, const HlChange *change, bool same_file,
                                 bool *is_edited)
{
    const char *old = hl_loop_shape(changes->before, change->before);
    const char *new = hl_loop_shape(changes->after, change->after);
    const char *was = change->kind == HL_CHANGE_NARROWER ? "had wider vectors" : "was vector code";
    *is_edited = old && new && !g_str_equal(old, new);
    if (*is_edited)
        return hl_intern_printf("undo or rework %s: before it, the loop %s",
                                edit_words(edited_lines(changes, change)), was);
    if (same_file || (old && new))
        return hl_intern_printf("look for an edit to what the loop uses, or to the flags: with the "
                                "same text, it %s",
                                was);
    const HlSite blamed = change->after->diagnosis.why_site;
    return hl_intern_printf(
        "look for an edit to this loop%s or to what it uses: in the old build it %s",
        blamed.file == change->site.file && blamed.line
            ? hl_intern_printf(", first at line %u,", blamed.line)
            : "",
        was);
}

void hl_culprit_advise(const HlChanges *changes, const HlChange *change, bool same_file)
{
    if ((change->kind != HL_CHANGE_STOPPED && change->kind != HL_CHANGE_NARROWER &&
         change->kind != HL_CHANGE_MUST_VECTORIZE) ||
        !change->before || !change->after || !hl_loop_code_bits(change->before))
        return;
    GArray *hints = change->after->diagnosis.hints;
    for (guint i = hints->len; i--;)
        if (g_str_equal(g_array_index(hints, HlHint, i).id, "leave"))
            g_array_remove_index(hints, i);
    bool is_edited;
    const HlHint hint = {.id = "find-edit",
                         .text = culprit_words(changes, change, same_file, &is_edited),
                         .safety = HL_SAFETY_REWRITE};
    /* A flag or a small edit keeps what the author meant, and stays first. */
    const bool has_fix = hints->len && g_array_index(hints, HlHint, 0).safety != HL_SAFETY_REWRITE;
    g_array_insert_val(hints, has_fix && !is_edited ? hints->len : has_fix, hint);
}
