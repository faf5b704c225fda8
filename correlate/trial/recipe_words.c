/* A recorded command's words, changed so that it writes to a scratch directory. */

#include "ccff/base/pattern.h"
#include "ccff/path/path.h"
#include "correlate/trial/recipe.h"

static void add(GPtrArray *words, const char *word)
{
    g_ptr_array_add(words, (void *)hl_intern(word));
}

/* Adds an option unless it writes a file or gets in a trial's way. Returns how many words it took.
 */
static guint add_option(GPtrArray *out, const GPtrArray *words, guint at)
{
    static HlPattern with_value = {
        .source =
            "^(?:-M[FTQJ]|-J|-module-dir|-dumpdir|-dumpbase|-aux-info|--serialize-diagnostics)$"};
    static HlPattern alone = {.source = "^(?:-c|-g0|-s|-MM?D|-MP|-M[FTQJ].+|-J.+|-Wp,-M.*"
                                        "|-save-temps.*|-gsplit-dwarf|"
                                        "-fdump-.*|-ftime-trace.*|-fstack-usage|-Wa,-a.*|-Wl,.*(?:-"
                                        "Map|--dependency-file|--out-implib|--strip).*|-Wl,-s)$"};
    const HlWord *word = words->pdata[at];
    const char *next = at + 1 < words->len ? ((const HlWord *)words->pdata[at + 1])->text : "";
    if (g_str_has_prefix(word->text, "-J")) /* the modules there are still to be read */
        add(out, hl_intern_printf("-I%s", word->text[2] ? word->text + 2 : next));
    if (hl_match_string(&with_value, word->text, NULL) ||
        (g_str_equal(word->text, "-Xlinker") &&
         hl_match_string(&alone, hl_intern_printf("-Wl,%s", next), NULL)))
        return 2;
    if (word->role == HL_WORD_OTHER && !hl_match_string(&alone, word->text, NULL))
        add(out, word->text);
    return 1;
}

static GPtrArray *begin(const HlRecipe *recipe, const char *scratch)
{
    GPtrArray *out = g_ptr_array_new();
    add(out, hl_command_line_compiler(recipe->line));
    HL_EACH (const HlWord, source, recipe->line->sources)
        if (source->language == HL_LANGUAGE_FORTRAN && out->len == 1)
            add(out, hl_intern_printf("-J%s", scratch));
    return out;
}

GPtrArray *hl_recipe_options(const HlRecipe *recipe, const char *scratch)
{
    GPtrArray *out = begin(recipe, scratch);
    for (guint at = recipe->line->compiler + 1; at < recipe->line->words->len;)
        at += add_option(out, recipe->line->words, at);
    if (recipe->compiler == HL_COMPILER_CLANG) /* the command may have linked too */
        add(out, "-Qunused-arguments");
    if (!recipe->line->sets_debug || recipe->line->no_debug)
        add(out, "-g");
    return out;
}

static bool was_made_by(const HlRecipe *link, const char *input, const HlRecipe *unit)
{
    g_autofree char *real = realpath(hl_path_join(link->dir, input), NULL);
    if (!g_strcmp0(real, unit->file->local))
        return true;
    const char *base = hl_path_base(unit->file->local), *dot = strrchr(base, '.');
    const char *object =
        unit->line->output
            ?: hl_intern_printf("%.*s.o", (int)(dot ? (size_t)(dot - base) : strlen(base)), base);
    return hl_path_join(link->dir, input) == hl_path_join(unit->dir, object);
}

GPtrArray *hl_recipe_relink(const HlRecipe *link, const HlRecipe *const *units,
                            const char *const *objects, size_t count, const char *scratch)
{
    GPtrArray *out = begin(link, scratch);
    /* First, so that the old object of an archive is never needed. */
    for (size_t i = 0; i < count; i++)
        add(out, objects[i]);
    for (guint at = link->line->compiler + 1; at < link->line->words->len;) {
        const HlWord *word = link->line->words->pdata[at];
        bool kept = word->role & (HL_WORD_SOURCE | HL_WORD_INPUT);
        for (size_t i = 0; kept && i < count; i++)
            kept = !was_made_by(link, word->text, units[i]);
        if (kept)
            add(out, word->text);
        at += add_option(out, link->line->words, at);
    }
    add(out, "-g");
    add(out, "-w");
    return out;
}
