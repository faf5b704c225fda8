/* hotloop explain: the causes and their fixes, as text or JSON. */

#include "correlate/advice/catalogue.h"
#include "correlate/advice/cause_help.h"
#include "report/cli/command.h"
#include "report/cli/output.h"
#include "report/common/json.h"
#include "report/common/page.h"

enum {
    PAGE_WIDTH = 100,
    SUMMARY_COLUMN = 25,
    REMARK_COLUMN = 9,
    FIX_COLUMN = 20,
    NAME_BYTES = 32, /* more than any cause's name takes */
};

static const struct {
    const char *name, *words;
} outcomes[] = {
    [HL_OUTCOME_SCALAR] = {"scalar", "scalar"},
    [HL_OUTCOME_VECTOR] = {"vector", "vector code"},
    [HL_OUTCOME_VECTOR_UNUSED] = {"vector-unused", "vectorized, but runs scalar"},
    [HL_OUTCOME_LIBRARY_CALL] = {"library-call", "a library call"},
};

static void put_heading(HlPage *page, const char *text)
{
    hl_put_newline(page);
    hl_put_paragraph(page, HL_STYLE_STRONG, text);
}

static void put_row(HlPage *page, const char *label, unsigned column, const char *text)
{
    hl_put(page, HL_STYLE_NOTE, "  %s", label);
    hl_put_padding(page, column, 2);
    hl_put_paragraph(page, HL_STYLE_PLAIN, text);
}

static void put_list(HlPage *page)
{
    hl_put_paragraph(page, HL_STYLE_STRONG, "Each loop in a report has one of these causes:");
    for (HlCause cause = 0; cause < HL_CAUSE_COUNT; cause++)
        put_row(page, hl_cause_name(cause), SUMMARY_COLUMN, hl_cause_help(cause)->summary);
    hl_put_newline(page);
    hl_put_paragraph(page, HL_STYLE_PLAIN,
                     "'hotloop explain CAUSE' says what to change, with an example.");
}

static void put_fix(HlPage *page, const HlFixHelp *fix)
{
    put_row(page, hl_safety_name(fix->safety), FIX_COLUMN, fix->text);
    if (fix->fortran)
        put_row(page, "", FIX_COLUMN, hl_intern_printf("Fortran: %s", fix->fortran));
}

static void put_example(HlPage *page, const char *title, const HlExample *example)
{
    const char *gcc = outcomes[example->gcc].words, *clang = outcomes[example->clang].words;
    const char *outcome =
        gcc == clang ? gcc : hl_intern_printf("%s with GCC, %s with Clang", gcc, clang);
    put_heading(page,
                hl_intern_printf("%s, %swith %s: %s", title,
                                 example->code ? "" : "the same source ", example->flags, outcome));
    g_auto(GStrv) lines = g_strsplit(example->code ?: "", "\n", -1);
    for (char **line = lines; *line && **line; line++) {
        hl_put(page, HL_STYLE_PLAIN, "    %s", *line);
        hl_put_newline(page);
    }
}

static void put_help(HlPage *page, HlCause cause)
{
    const HlCauseHelp *help = hl_cause_help(cause);
    hl_put_paragraph(page, HL_STYLE_STRONG,
                     hl_intern_printf("%s: %s", hl_cause_name(cause), help->summary));
    hl_put_newline(page);
    hl_put_paragraph(page, HL_STYLE_PLAIN, help->meaning);
    if (help->gcc_says) {
        put_heading(page, "What GCC 12 and Clang 19 say of the example");
        put_row(page, "gcc", REMARK_COLUMN, help->gcc_says);
        put_row(page, "clang", REMARK_COLUMN, help->clang_says);
    }
    put_heading(page, "What to change, narrowest first");
    g_autoptr(GPtrArray) fixes = hl_fixes_to_explain(cause);
    HL_EACH (const HlFixHelp, fix, fixes)
        put_fix(page, fix);
    put_example(page, help->after.flags ? "Before" : "Example", &help->before);
    if (help->after.flags)
        put_example(page, "After", &help->after);
}

static void write_example(HlJson *json, const char *key, const HlExample *example, const char *code)
{
    HL_JSON_OBJECT_IF (json, key, example->flags) {
        hl_json_string(json, "code", example->code ?: code);
        hl_json_string(json, "flags", example->flags);
        hl_json_string(json, "gcc", outcomes[example->gcc].name);
        hl_json_string(json, "clang", outcomes[example->clang].name);
    }
}

static void write_help(HlJson *json, HlCause cause)
{
    const HlCauseHelp *help = hl_cause_help(cause);
    hl_json_object(json, NULL);
    hl_json_string(json, "cause", hl_cause_name(cause));
    hl_json_string(json, "summary", help->summary);
    hl_json_string(json, "meaning", help->meaning);
    hl_json_string(json, "gcc_says", help->gcc_says);
    hl_json_string(json, "clang_says", help->clang_says);

    g_autoptr(GPtrArray) fixes = hl_fixes_to_explain(cause);
    HL_JSON_ROWS (json, "fixes", const HlFixHelp, fix, fixes) {
        hl_json_string(json, "safety", hl_safety_name(fix->safety));
        hl_json_string(json, "text", fix->text);
        hl_json_string(json, "fortran", fix->fortran);
    }
    write_example(json, "before", &help->before, NULL);
    write_example(json, "after", &help->after, help->before.code);
    hl_json_end_object(json);
}

/* `only` is NULL for every cause. */
static void write_json(GString *out, const HlCause *only)
{
    g_autoptr(HlJson) json = hl_json_new(out);
    hl_json_object(json, NULL);
    hl_json_count(json, "schema", 1);
    HL_JSON_ARRAY (json, "causes")
        for (HlCause cause = 0; cause < HL_CAUSE_COUNT; cause++)
            if (!only || cause == *only)
                write_help(json, cause);
    hl_json_end_object(json);
}

/* Levenshtein's distance, one row at a time. */
static size_t edits_between(const char *word, const char *name)
{
    size_t row[NAME_BYTES + 1], length = strnlen(name, NAME_BYTES);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *word; word++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace = diagonal + (*word != name[j - 1]);
            size_t insert_or_drop = MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = MIN(replace, insert_or_drop);
        }
    }
    return row[length];
}

/* The name that `word` is a part or a misspelling of, or NULL. */
static const char *near_name(const char *word)
{
    const char *nearest = NULL;
    size_t length = strlen(word), fewest = length / 3 + 2;
    for (HlCause cause = 0; cause < HL_CAUSE_COUNT; cause++) {
        const char *name = hl_cause_name(cause);
        size_t edits = length > 2 && strstr(name, word) ? 0 : edits_between(word, name);
        if (edits < fewest) {
            fewest = edits;
            nearest = name;
        }
    }
    return nearest;
}

static bool parse_cause(const char *word, HlCause *cause)
{
    g_autofree char *name = g_strdelimit(g_ascii_strdown(word, -1), "_ ", '-');
    if (hl_cause_parse(name, cause))
        return true;
    const char *near = near_name(name);
    hl_say("unknown cause '%s'; %s", hl_text_clip(word, PAGE_WIDTH),
           near ? hl_intern_printf("did you mean '%s'?", near) : "'hotloop explain' lists them");
    return false;
}

static int run(const HlCommand *command, int argc, char **argv)
{
    g_autofree char *format = NULL, *path = NULL, *color = NULL;
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "text (the default) or json", "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "write to FILE", "FILE"},
        {"color", 0, 0, G_OPTION_ARG_FILENAME, &color, "auto, always or never", "WHEN"},
        {0},
    };
    g_auto(GStrv) words =
        hl_command_parse(command, (const GOptionEntry *[]){options, NULL}, argc, argv);
    if (!words)
        return HL_EXIT_USAGE;
    if (format && !g_strv_contains((const char *[]){"text", "json", NULL}, format))
        return hl_refuse("explain has no format '%s'; use text or json", format);
    bool colored;
    g_autoptr(GError) error = NULL;
    if (!hl_output_color(path, color, &colored, &error))
        return hl_refuse("%s", error->message);
    if (words[0] && words[1])
        return hl_refuse("explain takes one cause, but '%s' follows '%s'", words[1], words[0]);
    HlCause cause = HL_CAUSE_UNKNOWN;
    if (words[0] && !parse_cause(words[0], &cause))
        return HL_EXIT_USAGE;

    g_autoptr(GString) out = g_string_new(NULL);
    unsigned columns = hl_output_columns(path);
    HlPage page = {.out = out, .width = columns ? MIN(columns, PAGE_WIDTH) : PAGE_WIDTH};
    page.color = colored;
    if (g_str_equal(format ?: "text", "json"))
        write_json(out, words[0] ? &cause : NULL);
    else if (words[0])
        put_help(&page, cause);
    else
        put_list(&page);
    return hl_output(path, out);
}

const HlCommand hl_command_explain = {
    .name = "explain",
    .arguments = "[OPTION...] [CAUSE]",
    .summary = "Say what a cause means and what to change, with code before and after",
    .details = "Examples:\n"
               "  hotloop explain                  list the causes\n"
               "  hotloop explain fp-reduction     one of them at length\n"
               "  hotloop explain --format json    all of them, as data\n",
    .run = run,
};
