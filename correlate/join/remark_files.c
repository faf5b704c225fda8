#include "correlate/join/join.h"

#include "ccff/base/pattern.h"
#include "correlate/model/names.h"

enum {
    MOST_NAMED = 3
};

typedef struct {
    const char *name;
    const HlFile *file;
    uint32_t first_line, end_line; /* `end_line` is 0 where only the debug info has spoken */
    bool ignores_case;
} Definition;

typedef struct {
    HlSourceCache *sources;
    HlProblems *problems;
    GHashTable *index; /* the key of each wanted name to a GArray of Definition */
} Search;

/* What all spellings of a name share: its last part, in lower case. */
static const char *key_of(const char *name)
{
    g_autofree char *key = g_ascii_strdown(hl_name_last(name), -1);
    for (size_t end = strlen(key); end && key[end - 1] == '_'; end--)
        key[end - 1] = '\0';
    return hl_intern(key);
}

static void want(Search *search, const GPtrArray *notes)
{
    g_hash_table_remove_all(search->index);
    HL_EACH (const HlNote, note, notes) {
        const char *key = key_of(note->remark->written_in);
        if (!g_hash_table_contains(search->index, key))
            g_hash_table_insert(search->index, (void *)key,
                                g_array_new(false, false, sizeof(Definition)));
    }
}

static void index_binary(Search *search, HlBinary *binary)
{
    const GPtrArray *units = hl_binary_units(binary);
    HL_EACH (const HlUnit, unit, units) {
        const GPtrArray *functions = hl_binary_functions(binary, unit);
        HL_EACH (const HlScope, scope, functions) {
            GArray *found = g_hash_table_lookup(search->index, key_of(scope->name));
            if (!found || !scope->declared.file)
                continue;
            const Definition definition = {
                scope->name, hl_site(search->sources, &scope->declared).file, scope->declared.line,
                0, unit->language == HL_LANGUAGE_FORTRAN};
            g_array_append_val(found, definition);
        }
    }
}

/* Most files define nothing that is wanted, so their text is not kept. */
static void index_source(const char *path, void *data)
{
    static HlPattern is_source = {
        .source = "\\.(?i:[ch](?:pp|xx|\\+\\+)?|cc|hh|cu[fh]?|f(?:or|pp|tn|77|9[05]|0[38])?)$"};
    Search *search = data;
    g_autoptr(HlSource) source =
        hl_match_string(&is_source, path, NULL) ? hl_source_open(path, NULL) : NULL;
    if (!source)
        return;
    const GPtrArray *functions = hl_source_functions(source);
    HL_EACH (const HlSourceFunction, function, functions) {
        GArray *found = g_hash_table_lookup(search->index, key_of(function->name));
        if (!found)
            continue;
        const Definition definition = {
            hl_intern(function->name),
            hl_site(search->sources, &(HlPlace){.file = hl_intern(path)}).file,
            function->first_line, function->end_line,
            hl_source_language(source) == HL_LANGUAGE_FORTRAN};
        g_array_append_val(found, definition);
    }
}

static bool has_name(const Definition *definition, const char *name)
{
    return hl_names_agree(definition->name, name) &&
           (definition->ignores_case ||
            strstr(hl_name_plain(definition->name), hl_name_plain(name)) ||
            strstr(hl_name_plain(name), hl_name_plain(definition->name)));
}

static bool holds(Search *search, const Definition *definition, uint32_t line)
{
    if (definition->end_line)
        return line >= definition->first_line && line <= definition->end_line;
    HlSource *source = hl_source_cache_source(search->sources, definition->file);
    if (!source)
        return line >= definition->first_line;
    const HlSourceFunction *around = hl_source_function_at(source, line);
    return around && key_of(around->name) == key_of(definition->name);
}

static int compare_files(const void *a, const void *b)
{
    return g_strcmp0(((const HlFile *)a)->name, ((const HlFile *)b)->name);
}

static void report_ambiguous(Search *search, const char *function, GPtrArray *files)
{
    hl_sort(files, compare_files);
    g_autoptr(GString) list = g_string_new(NULL);
    HL_EACH (const HlFile, file, files)
        hl_list_append(list, file->name);
    hl_problem(search->problems, HL_PROBLEM_AMBIGUOUS_PATH,
               "the feedback on %s names no file, and could be about any of %s; keep each compile "
               "command in the log, just before its messages",
               function, list->str);
}

/* Returns whether any definition fits. */
static bool place(Search *search, HlNote *note)
{
    const char *name = note->remark->written_in;
    const GArray *found = g_hash_table_lookup(search->index, key_of(name));
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    HL_EACH_IN (const Definition, definition, found)
        if (holds(search, definition, note->site.line) && has_name(definition, name) &&
            !g_ptr_array_find(files, definition->file, NULL))
            g_ptr_array_add(files, (void *)definition->file);
    if (files->len > 1) {
        report_ambiguous(search, name, files);
    } else if (files->len) {
        note->site.file = files->pdata[0];
        note->verdict.file = note->verdict.line ? note->site.file : NULL;
    }
    return files->len;
}

/* Leaves in `notes` those whose function this search did not find. Of a function that was found, a
 * line outside it comes from inlined code, and must not be matched to a namesake elsewhere. */
static void place_all(Search *search, GPtrArray *notes, GPtrArray *strays)
{
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    HL_EACH (HlNote, note, notes)
        if (place(search, note))
            g_hash_table_add(found, (void *)note->remark->written_in);
        else
            g_ptr_array_add(rest, note);
    g_ptr_array_set_size(notes, 0);
    HL_EACH (HlNote, note, rest)
        if (!g_hash_table_contains(found, note->remark->written_in))
            g_ptr_array_add(notes, note);
        else if (hl_note_is_verdict(note))
            g_ptr_array_add(strays, note);
}

static int compare_logs(const void *a, const void *b)
{
    const char *x = ((const HlNote *)a)->remark->compiled,
               *y = ((const HlNote *)b)->remark->compiled;
    return x == y ? 0 : g_strcmp0(x, y);
}

static void index_compiled(Search *search, const char *compiled)
{
    g_auto(GStrv) paths = g_strsplit(compiled ?: "", "\n", -1);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (char **path = paths; *path; path++) {
        const HlFile *file = hl_site(search->sources, &(HlPlace){.file = hl_intern(*path)}).file;
        if (file->local && g_hash_table_add(seen, (void *)file))
            index_source(file->local, search);
    }
}

static void search_compiled(Search *search, GPtrArray *notes, GPtrArray *strays)
{
    hl_sort(notes, compare_logs);
    GPtrArray *rest = g_ptr_array_new();
    for (guint at = 0; at < notes->len;) {
        const HlNote *first = notes->pdata[at];
        GPtrArray *of_log = g_ptr_array_new();
        while (at < notes->len && !compare_logs(first, notes->pdata[at]))
            g_ptr_array_add(of_log, notes->pdata[at++]);
        want(search, of_log);
        index_compiled(search, first->remark->compiled);
        place_all(search, of_log, strays);
        g_ptr_array_extend_and_steal(rest, of_log);
    }
    g_ptr_array_set_size(notes, 0);
    g_ptr_array_extend_and_steal(notes, rest);
}

/* "a, b, c and 4 more". */
static const char *list_functions(const GPtrArray *notes, bool as_written)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    HL_EACH (const HlNote, note, notes) {
        const char *name = as_written ? note->remark->written_in : note->remark->function;
        if (g_hash_table_add(seen, (void *)name))
            g_ptr_array_add(names, (void *)(name ?: "a function"));
    }
    return hl_list_some(names->pdata, names->len, MOST_NAMED);
}

static void report_missing(Search *search, const GPtrArray *notes, const GPtrArray *strays)
{
    if (notes->len)
        hl_problem(search->problems, HL_PROBLEM_SOURCE_MISSING,
                   "the feedback on %s names no file, and no source under %s has those lines in a "
                   "function of that name; give --source-root DIR, or the program built with -g",
                   list_functions(notes, true),
                   hl_resolver_roots(hl_source_cache_resolver(search->sources)));
    if (strays->len)
        hl_problem(
            search->problems, HL_PROBLEM_SOURCE_MISSING,
            "the feedback on %s has loops from other functions, and does not say which; build "
            "with -Minfo=all,inline and keep each function's name in the log",
            list_functions(strays, false));
}

void hl_remark_files_find(GPtrArray *notes, const GPtrArray *images, HlSourceCache *sources,
                          HlProblems *problems)
{
    g_autoptr(GPtrArray) left = g_ptr_array_new(), strays = g_ptr_array_new();
    HL_EACH (HlNote, note, notes)
        if (!note->site.file && note->remark->written_in)
            g_ptr_array_add(left, note);
        else if (!note->site.file && note->site.line && hl_note_is_verdict(note) &&
                 note->remark->compiler == HL_COMPILER_NVHPC)
            g_ptr_array_add(strays, note);

    g_autoptr(GHashTable) index =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    Search search = {sources, problems, index};
    want(&search, left);
    HL_EACH (const HlImage, image, images)
        if (left->len && image->binary && !image->is_system)
            index_binary(&search, image->binary);
    place_all(&search, left, strays);
    search_compiled(&search, left, strays);
    if (left->len) {
        want(&search, left);
        hl_resolver_each_file(hl_source_cache_resolver(sources), index_source, &search);
        place_all(&search, left, strays);
    }
    report_missing(&search, left, strays);
}
