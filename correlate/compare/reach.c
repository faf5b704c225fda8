/* A statement is affected if the patch touches it, or if it uses a name that an affected statement
 * declares. Names are not looked up as a compiler would, so a namesake may be taken along. */
#include "correlate/compare/reach.h"

#include "ccff/base/collections.h"
#include "ccff/base/pattern.h"
#include "ccff/path/disk.h"
#include "ccff/path/path.h"
#include "correlate/compare/identity.h"
#include "correlate/compare/statements.h"
#include "correlate/join/loop_code.h"
#include "correlate/model/names.h"
#include "correlate/source/source_cache.h"

typedef struct {
    HlFile file;
    HlSource *source;
    GPtrArray *statements;
    GPtrArray *headers, *includers; /* Text */
    bool has_other_headers;         /* than before the patch */
    bool is_shared;                 /* other files see its names: it is included, or is Fortran */
} Text;

typedef struct {
    HlPatch *patch;
    GHashTable *by_base;   /* a base name to the paths under the roots that have it */
    GHashTable *by_path;   /* a real path to its Text, or to NULL */
    GPtrArray *texts;      /* Text */
    GHashTable *text_of;   /* an HlStatement to its Text */
    GHashTable *users;     /* a name to the HlStatements that use it */
    GHashTable *templates; /* a name to the heads of the function templates that have it */
    GHashTable *seen;      /* the statements, functions and names that were followed */
    GHashTable *instances; /* the heads of templates that got other arguments */
    GHashTable *functions; /* the function_key of each that is affected */
    GPtrArray *queue;      /* HlStatement */
} Reach;

static void free_text(void *data)
{
    Text *text = data;
    g_ptr_array_unref(text->statements);
    g_ptr_array_unref(text->headers);
    g_ptr_array_unref(text->includers);
    hl_source_free(text->source);
    g_free(text);
}

static const char *function_key(const char *local, const char *name)
{
    return hl_intern_printf("%s\n%s", local ?: "", hl_name_last(name));
}

static bool edits(const Reach *reach, const Text *text, uint32_t line, uint32_t end_line)
{
    return hl_patch_edits(reach->patch, (HlSite){&text->file, line, 0}, end_line);
}

/* ---- The program's files ---- */

static Text *add_text(Reach *reach, const char *path)
{
    const char *local = path && !hl_path_is_system(path) ? hl_disk_real_path(path) : NULL;
    void *known = NULL;
    if (!local || g_hash_table_lookup_extended(reach->by_path, local, NULL, &known))
        return known;
    HlSource *source = hl_source_open(local, NULL);
    Text *text = source ? g_new(Text, 1) : NULL;
    g_hash_table_insert(reach->by_path, (void *)local, text);
    if (!text)
        return NULL;
    *text = (Text){{.name = local, .local = local},
                   source,
                   hl_statements(source),
                   g_ptr_array_new(),
                   g_ptr_array_new(),
                   .is_shared = hl_source_language(source) == HL_LANGUAGE_FORTRAN};
    g_ptr_array_add(reach->texts, text);
    HL_EACH (HlStatement, statement, text->statements) {
        g_hash_table_insert(reach->text_of, statement, text);
        HL_EACH (const char, word, statement->words)
            g_ptr_array_add(hl_multimap_at(reach->users, word), statement);
        if (statement->kind == HL_STATEMENT_HEAD && statement->is_template)
            g_ptr_array_add(
                hl_multimap_at(reach->templates, hl_name_last(statement->function->name)),
                statement);
    }
    return text;
}

static void add_file(Reach *reach, const HlFile *file)
{
    Text *text = file && !file->is_system ? add_text(reach, file->local) : NULL;
    if (text)
        text->file = *file;
}

static bool add_header(Reach *reach, Text *includer, const char *path)
{
    Text *text = add_text(reach, path);
    if (!text)
        return false;
    text->is_shared = true;
    g_ptr_array_add(text->includers, includer);
    g_ptr_array_add(includer->headers, text);
    return true;
}

/* The include path is not known, so any file under the roots with that ending counts. */
static void add_includes(Reach *reach, Text *text)
{
    static HlPattern include = {.source = "(?i)^\\s*#?\\s*include\\s*[<\"']([^>\"']+)"};
    g_autofree char *dir = g_path_get_dirname(text->file.local);
    for (uint32_t line = 1; line <= hl_source_line_count(text->source); line++) {
        HlMatch match;
        if (!hl_match_string(&include, hl_source_line(text->source, line), &match))
            continue;
        const char *name = hl_path_normalize(hl_span_intern(match.group[1]));
        text->has_other_headers |=
            edits(reach, text, line, 0) || hl_patch_removes_file(reach->patch, hl_path_base(name));
        if (add_header(reach, text, hl_path_join(dir, name)))
            continue;
        while (g_str_has_prefix(name, "../"))
            name += strlen("../");
        const GPtrArray *namesakes = hl_multimap_at(reach->by_base, hl_path_base(name));
        HL_EACH (const char, path, namesakes)
            if (g_str_has_suffix(path, name))
                add_header(reach, text, path);
    }
}

/* Nothing names the file of a Fortran module, which may have no code either. */
static void index_file(const char *local, void *data)
{
    static HlPattern fortran = {.source = "(?i)\\.f(?:or|\\d\\d)?$"};
    Reach *reach = data;
    hl_patch_offer_file(reach->patch, local);
    g_ptr_array_add(hl_multimap_at(reach->by_base, hl_path_base(local)), (void *)local);
    if (hl_match_string(&fortran, local, NULL))
        add_text(reach, local);
}

static void add_program(Reach *reach, const HlAnalysis *analysis)
{
    hl_resolver_each_file(hl_source_cache_resolver(analysis->sources), index_file, reach);
    HL_EACH (const HlLoop, loop, analysis->loops) {
        add_file(reach, loop->site.file);
        add_file(reach, loop->user_call.site.file);
        HL_EACH_IN (const HlCall, call, loop->calls)
            add_file(reach, call->site.file);
    }
    HL_EACH (const HlNote, note, analysis->feedback.notes)
        if (!note_at ||
            note->site.file != ((HlNote *)analysis->feedback.notes->pdata[note_at - 1])->site.file)
            add_file(reach, note->site.file);
    g_autoptr(GList) built = g_hash_table_get_keys(analysis->feedback.builds);
    for (const GList *item = built; item; item = item->next)
        add_file(reach, item->data);
    HL_EACH (Text, text, reach->texts)
        add_includes(reach, text);
}

/* ---- From statement to statement ---- */

static void affect(Reach *reach, HlStatement *statement)
{
    if (statement && g_hash_table_add(reach->seen, statement))
        g_ptr_array_add(reach->queue, statement);
}

/* Calls `visit` for each statement in the scope of another, or for those of them that use `name`.
 */
static void each_in_scope(Reach *reach, const HlStatement *owner, const char *name,
                          void (*visit)(Reach *, HlStatement *))
{
    const Text *text = g_hash_table_lookup(reach->text_of, owner);
    HlStatement *const *all = (HlStatement **)text->statements->pdata;
    const guint count = text->statements->len;
    for (guint i = HL_LOWER_BOUND(at, count, all[at]->line < owner->scope_line);
         i < count && all[i]->line <= owner->scope_end_line; i++)
        if (!name || g_ptr_array_find(all[i]->words, name, NULL))
            visit(reach, all[i]);
}

/* A main file's names stay in it, but for macros, which its headers may use. */
static void spread(Reach *reach, const Text *origin, const char *name, bool is_macro)
{
    const char *key = hl_intern_printf("%p %d %s", origin->is_shared ? NULL : (const void *)origin,
                                       is_macro, name);
    if (!g_hash_table_add(reach->seen, (void *)key))
        return;
    const GPtrArray *users = hl_multimap_at(reach->users, name);
    HL_EACH (HlStatement, user, users) {
        const Text *text = g_hash_table_lookup(reach->text_of, user);
        if (origin->is_shared || text == origin || (is_macro && text->is_shared))
            affect(reach, user);
    }
}

/* A template gets its types from its callers. It does not change for its other callers. */
static void instantiate(Reach *reach, HlStatement *statement)
{
    const Text *text = g_hash_table_lookup(reach->text_of, statement);
    hl_patch_add_lines(reach->patch, text->file.local, statement->line, statement->end_line);
    HL_EACH (const char, word, statement->words) {
        const GPtrArray *heads = g_hash_table_lookup(reach->templates, word);
        for (guint i = 0; heads && i < heads->len; i++)
            if (statement->kind != HL_STATEMENT_HEAD &&
                g_hash_table_add(reach->instances, heads->pdata[i]))
                each_in_scope(reach, heads->pdata[i], NULL, instantiate);
    }
}

static void change_function(Reach *reach, const Text *text, const HlSourceFunction *function)
{
    g_hash_table_add(reach->functions, (void *)function_key(text->file.local, function->name));
    if (g_hash_table_add(reach->seen, (void *)function))
        hl_patch_add_uncertain(reach->patch, text->file.local, function->first_line,
                               function->end_line);
    spread(reach, text, hl_name_last(function->name), false);
}

static void follow(Reach *reach, HlStatement *statement)
{
    const Text *text = g_hash_table_lookup(reach->text_of, statement);
    instantiate(reach, statement);
    affect(reach, statement->whole);
    affect(reach, statement->trailer);
    if (statement->function)
        change_function(reach, text, statement->function);
    if (statement->kind == HL_STATEMENT_HEAD || statement->kind == HL_STATEMENT_DIRECTIVE)
        each_in_scope(reach, statement, NULL, affect);
    HL_EACH (const char, name, statement->declared)
        if (statement->scope_line)
            each_in_scope(reach, statement, name, affect);
        else
            spread(reach, text, name, statement->kind == HL_STATEMENT_MACRO);
}

static void start_in(Reach *reach, const Text *text)
{
    g_autoptr(GPtrArray) macros = hl_patch_deleted_macros(reach->patch, &text->file);
    HL_EACH (const char, name, macros)
        spread(reach, text, name, true);
    if (!edits(reach, text, 1, UINT32_MAX))
        return;
    const GPtrArray *functions = hl_source_functions(text->source);
    HL_EACH (const HlSourceFunction, function, functions)
        if (edits(reach, text, function->first_line, function->end_line))
            change_function(reach, text, function);
    uint32_t above = 0;
    HL_EACH (HlStatement, statement, text->statements) {
        if (edits(reach, text, statement->line, statement->end_line))
            affect(reach, statement);
        else if (edits(reach, text, above, statement->line))
            affect(reach, statement->whole); /* a member was deleted */
        above = statement->end_line;
    }
}

/* ---- What no name leads to ---- */

static bool is_directive(const Text *text, uint32_t line)
{
    static HlPattern directive = {.source = "(?i)^\\s*(?:#|(?:using|use|import)\\b)"};
    return hl_match_string(&directive, hl_source_line(text->source, line) ?: "", NULL);
}

/* An edit outside the bodies of functions may change what a name stands for, as a deleted overload
 * does. An added comment cannot, and an added declaration is followed by its names. */
static bool changes_declarations(const Reach *reach, const Text *text)
{
    const HlFile *file = &text->file;
    if (text->has_other_headers || hl_patch_deletes_declarations(reach->patch, file))
        return true;
    if (!edits(reach, text, 1, UINT32_MAX) && !hl_patch_deletes_above(reach->patch, file, 1))
        return false;
    HL_EACH (const HlStatement, statement, text->statements)
        if ((statement->kind == HL_STATEMENT_HEAD ||
             (!statement->function && !statement->declared->len)) &&
            edits(reach, text, statement->line, statement->end_line))
            return true;
    for (uint32_t line = 1; line <= hl_source_line_count(text->source) + 1; line++) {
        const HlSourceFunction *function = hl_source_function_at(text->source, line);
        if (function && line > function->first_line)
            continue;
        if (hl_patch_deletes_above(reach->patch, file, line) ||
            (is_directive(text, line) && edits(reach, text, line, 0)))
            return true;
    }
    return false;
}

static void add_related(GPtrArray *texts, bool includers)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    HL_EACH (Text, text, texts)
        g_hash_table_add(known, text);
    HL_EACH (const Text, text, texts) {
        const GPtrArray *related = includers ? text->includers : text->headers;
        HL_EACH (Text, other, related)
            if (g_hash_table_add(known, other))
                g_ptr_array_add(texts, other);
    }
}

static bool is_fortran(const Text *text)
{
    return hl_source_language(text->source) == HL_LANGUAGE_FORTRAN;
}

/* Any Fortran file may use a module of any other. */
static void mark_uncertain_units(const Reach *reach)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    bool any_fortran = false;
    HL_EACH (Text, text, reach->texts)
        if (changes_declarations(reach, text)) {
            g_ptr_array_add(texts, text);
            any_fortran |= is_fortran(text);
        }
    HL_EACH (Text, text, reach->texts)
        if (any_fortran && is_fortran(text))
            g_ptr_array_add(texts, text);
    add_related(texts, true);
    add_related(texts, false);
    HL_EACH (const Text, text, texts)
        hl_patch_add_uncertain(reach->patch, text->file.local, 0, UINT32_MAX);
}

/* ---- What only the build knows ---- */

/* Such as an operator, which no name in the loop stands for, or a function of another unit. */
static bool inlines_changed_code(const Reach *reach, HlSourceCache *sources, const HlLoop *loop)
{
    const HlMachine *machine = loop->compiled.machine;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; machine && i < machine->steps->len; i++) {
        const uint32_t index = g_array_index(machine->steps, HlStep, i).index;
        const HlLocation at = hl_binary_locate(machine->code->binary,
                                               hl_code_instruction(machine->code, index)->address);
        if (!hl_place_in(at, loop->scope).line)
            continue;
        for (const HlScope *scope = at.scope;
             scope != loop->scope && g_hash_table_add(seen, (void *)scope); scope = scope->caller) {
            const HlFile *file = hl_site(sources, &scope->declared).file;
            if (file &&
                g_hash_table_contains(reach->functions, function_key(file->local, scope->name)))
                return true;
        }
    }
    return false;
}

static bool is_kept(const Reach *reach, const HlAnalysis *analysis, const HlLoop *loop)
{
    HL_EACH_IN (const HlCall, call, loop->calls)
        if (hl_patch_touches(reach->patch, call->site, 0))
            return true;
    return inlines_changed_code(reach, analysis->sources, loop) ||
           hl_loop_breaks_mark(analysis, loop);
}

void hl_patch_follow(HlPatch *patch, const HlAnalysis *analysis)
{
    if (!patch)
        return;
    g_autoptr(GHashTable) by_base = hl_multimap_new(), users = hl_multimap_new(),
                          templates = hl_multimap_new();
    g_autoptr(GHashTable) by_path = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) text_of = g_hash_table_new(NULL, NULL),
                          seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) instances = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(free_text);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    Reach reach = {patch,     by_base, by_path,   texts,     text_of, users,
                   templates, seen,    instances, functions, queue};
    add_program(&reach, analysis);
    HL_EACH (const Text, text, texts)
        start_in(&reach, text);
    HL_EACH (HlStatement, statement, queue)
        follow(&reach, statement);
    mark_uncertain_units(&reach);
    HL_EACH (const HlLoop, loop, analysis->loops)
        if (!hl_patch_touches_loop(patch, loop) && is_kept(&reach, analysis, loop))
            hl_patch_add_loop(patch, loop);
}
