#include "correlate/trial/variant.h"

#include "ccff/base/collections.h"
#include "ccff/base/progress.h"
#include "ccff/path/path.h"
#include "correlate/input/inputs.h"
#include "correlate/join/loop_code.h"
#include "correlate/model/loop_key.h"

void hl_variant_free(HlVariant *variant)
{
    g_clear_pointer(&variant->loops, g_array_unref);
    g_clear_pointer(&variant->ran, g_hash_table_unref);
    g_free(variant);
}

/* Jobs that run together, each for one variant. */
typedef struct {
    const HlBuilder *builder;
    GPtrArray *jobs, *owners;
} Stage;

static void free_job(void *job)
{
    g_ptr_array_unref(((HlJob *)job)->words);
    g_free(job);
}

static void add(GPtrArray *words, const char *const *more)
{
    for (; *more; more++)
        g_ptr_array_add(words, (void *)*more);
}
#define ADD(words, ...) add(words, (const char *[]){__VA_ARGS__, NULL})

static void plan(Stage *stage, HlVariant *variant, const HlRecipe *recipe, GPtrArray *words)
{
    const HlJob job = {.words = words, .dir = recipe->dir ?: variant->scratch};
    g_ptr_array_add(stage->jobs, g_memdup2(&job, sizeof job));
    g_ptr_array_add(stage->owners, variant);
}

static void run(Stage *stage, const char *verb)
{
    hl_progress_begin("building the trials", stage->jobs->len);
    if (!stage->builder->planned)
        hl_job_runner_run(stage->builder->runner, stage->jobs);
    for (guint i = 0; i < stage->jobs->len; i++) {
        const HlJob *job = stage->jobs->pdata[i];
        HlVariant *variant = stage->owners->pdata[i];
        if (stage->builder->planned)
            g_ptr_array_add(stage->builder->planned, (void *)hl_job_spelling(job));
        else if (!variant->failure && hl_job_failure(job))
            variant->failure =
                job->finished ? hl_intern_printf("it did not %s: %s", verb, hl_job_failure(job))
                              : hl_job_failure(job);
    }
    g_ptr_array_set_size(stage->jobs, 0);
    g_ptr_array_set_size(stage->owners, 0);
}

static void add_flags(GPtrArray *words, const HlVariant *variant)
{
    if (variant->change)
        g_ptr_array_extend(words, variant->change->flags, NULL, NULL);
}

/* The source as the command found it. Through a symbolic link, it has other neighbours. */
static const char *source_of(const HlRecipe *unit)
{
    HL_EACH (const HlWord, source, unit->line->sources) {
        g_autofree char *path = g_canonicalize_filename(source->text, unit->dir ?: "/");
        g_autofree char *real = realpath(path, NULL);
        if (!g_strcmp0(real, unit->file->local) && g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            return hl_intern(path);
    }
    return unit->file->local;
}

static GPtrArray *options_of(const HlVariant *variant, const HlRecipe *unit)
{
    GPtrArray *words = hl_recipe_options(unit, variant->scratch);
    add_flags(words, variant);
    HL_EACH (const HlWord, source, unit->line->sources)
        if (source->forced && hl_path_base(source->text) == hl_path_base(source_of(unit)))
            ADD(words, "-x", source->forced);
    return words;
}

static bool has_edits(const HlVariant *variant)
{
    return variant->change && variant->change->edits->len;
}

static bool edits_a_header(const HlVariant *variant)
{
    for (guint i = 0; has_edits(variant) && i < variant->change->edits->len; i++)
        if (g_array_index(variant->change->edits, HlEdit, i).file != variant->units[0]->file)
            return true;
    return false;
}

static const char *copy_of(const HlVariant *variant)
{
    return hl_intern_printf("%s/%s", variant->scratch, hl_path_base(source_of(variant->units[0])));
}

static bool is_gcc(const HlVariant *variant)
{
    return variant->units[0]->compiler == HL_COMPILER_GCC;
}

/* With these, GCC's -fdirectives-only drops each directive that they would turn on. */
static bool loses_directives(const HlVariant *variant)
{
    g_autoptr(GPtrArray) words = options_of(variant, variant->units[0]);
    HL_EACH (const char, word, words)
        if (is_gcc(variant) && hl_word_among(word, " -fopenmp -fopenmp-simd -fopenacc "))
            return true;
    return false;
}

static void plan_listing_macros(Stage *stage, HlVariant *variant)
{
    GPtrArray *words = options_of(variant, variant->units[0]);
    ADD(words, "-E", "-dM", "-w", source_of(variant->units[0]), "-o", copy_of(variant));
    plan(stage, variant, variant->units[0], words);
}

/* Turns those flags off, and defines what they would. */
static void keep_directives(GPtrArray *words, const HlVariant *variant)
{
    g_autofree char *macros = NULL;
    g_file_get_contents(copy_of(variant), &macros, NULL, NULL);
    ADD(words, "-fno-openmp", "-fno-openmp-simd", "-fno-openacc");
    static const char *const names[] = {"_OPENMP", "_OPENACC", "_REENTRANT"};
    for (size_t i = 0; macros && i < G_N_ELEMENTS(names); i++) {
        const char *start = hl_intern_printf("#define %s ", names[i]),
                   *line = strstr(macros, start);
        if (line)
            ADD(words,
                hl_intern_printf("-D%s=%ld", names[i], strtol(line + strlen(start), NULL, 10)));
    }
}

/* A header is edited in a copy of the unit that has its includes pasted in and its macros as they
 * were, so no include path can lead to the original. */
static void plan_pasting(Stage *stage, HlVariant *variant)
{
    GPtrArray *words = options_of(variant, variant->units[0]);
    if (loses_directives(variant))
        keep_directives(words, variant);
    ADD(words, "-E", is_gcc(variant) ? "-fdirectives-only" : "-frewrite-includes", "-w",
        "-Wno-unused-macros", source_of(variant->units[0]), "-o", copy_of(variant));
    plan(stage, variant, variant->units[0], words);
}

static bool write_copy(HlJobRunner *runner, const HlVariant *variant, GError **error)
{
    const HlRecipe *unit = variant->units[0];
    const bool pasted = edits_a_header(variant);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(pasted ? copy_of(variant) : unit->file->local, &text, NULL, error))
        return false;
    const HlEditedText what = {pasted ? NULL : unit->file, unit->dir ?: variant->scratch,
                               !pasted && !unit->fortran, variant->only_compiled};
    g_autofree char *edited = hl_edits_apply(variant->change->edits, text, &what, error);
    return edited && hl_job_runner_write(runner, copy_of(variant), edited, error);
}

static void plan_compiling(Stage *stage, HlVariant *variant)
{
    g_autoptr(GError) error = NULL;
    if (has_edits(variant) && !stage->builder->planned &&
        !write_copy(stage->builder->runner, variant, &error)) {
        variant->failure = hl_intern(error->message);
        return;
    }
    for (unsigned i = 0; i < G_N_ELEMENTS(variant->units) && variant->units[i]; i++) {
        const HlRecipe *unit = variant->units[i];
        const bool copied = !i && has_edits(variant);
        g_autofree char *source_dir = g_path_get_dirname(source_of(unit));
        GPtrArray *words = options_of(variant, unit);
        if (copied && edits_a_header(variant) && is_gcc(variant))
            ADD(words, "-fpreprocessed", "-fdirectives-only", "-Wno-unused-macros");
        else if (copied && edits_a_header(variant))
            ADD(words, "-Wno-unknown-warning-option", "-Wno-gnu-line-marker");
        else if (copied) /* its includes are still beside the original */
            g_ptr_array_insert(
                words, 1,
                (void *)hl_intern_printf("%s%s", unit->fortran ? "-I" : "-iquote", source_dir));
        variant->objects[i] = hl_intern_printf("%s/%u.o", variant->scratch, i);
        ADD(words, "-c", copied ? copy_of(variant) : source_of(unit), "-o", variant->objects[i]);
        plan(stage, variant, unit, words);
    }
}

/* Only link-time optimization needs the flags; -ffast-math here would change the whole run. */
static void add_link_flags(GPtrArray *words, const HlRecipe *link, const HlVariant *variant)
{
    if (!variant->change)
        return;
    HL_EACH (const char, flag, variant->change->flags)
        if (g_str_has_prefix(flag, "-fveclib="))
            ADD(words, "-lmvec");
        else if (g_str_has_prefix(flag, "-flto") ||
                 ((link->line->lto || variant->units[1]) && g_str_has_prefix(flag, "-O")))
            ADD(words, flag);
}

static GPtrArray *link_words(const HlRecipe *link, HlVariant *const *variants, guint count,
                             const char *program)
{
    g_autoptr(GPtrArray) units = g_ptr_array_new(), objects = g_ptr_array_new();
    g_autofree char *scratch = g_path_get_dirname(program);
    for (guint i = 0; i < count; i++)
        for (guint k = 0; k < G_N_ELEMENTS(variants[i]->units) && variants[i]->units[k]; k++) {
            g_ptr_array_add(units, (void *)variants[i]->units[k]);
            g_ptr_array_add(objects, (void *)variants[i]->objects[k]);
        }
    GPtrArray *words = hl_recipe_relink(link, (const HlRecipe *const *)units->pdata,
                                        (const char *const *)objects->pdata, units->len, scratch);
    for (guint i = 0; i < count; i++)
        add_link_flags(words, link, variants[i]);
    ADD(words, "-o", program);
    return words;
}

static const char *program_in(const char *dir, const HlRecipe *link)
{
    return hl_intern_printf("%s/%s", dir, hl_path_base(link->line->output ?: "a.out"));
}

static void plan_linking(Stage *stage, HlVariant *variant)
{
    variant->program = program_in(variant->scratch, variant->link);
    plan(stage, variant, variant->link, link_words(variant->link, &variant, 1, variant->program));
}

const char *hl_variants_link(const HlBuilder *builder, const HlRecipe *link,
                             const GPtrArray *variants, GError **error)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(free_job),
                         owners = g_ptr_array_new();
    Stage stage = {builder, jobs, owners};
    HlVariant whole = {.scratch = hl_job_runner_new_dir(builder->runner)};
    const char *program = program_in(whole.scratch, link);
    plan(&stage, &whole, link,
         link_words(link, (HlVariant *const *)variants->pdata, variants->len, program));
    run(&stage, "link");
    if (whole.failure)
        hl_fail(error, HL_ERROR_FAILED, "%s", whole.failure);
    return whole.failure ? NULL : program;
}

static void *key_of(const HlBuiltLoop *loop, bool is_copy)
{
    return hl_loop_key((HlLoopKey){loop->local, loop->line, loop->function, .is_copy = is_copy,
                                   .inlined_into = loop->inlined_into});
}

static unsigned ran_at(const HlVariant *variant, const void *key)
{
    return variant->ran ? GPOINTER_TO_UINT(g_hash_table_lookup(variant->ran, key)) : 0;
}

static void examine(const HlBuilder *builder, HlVariant *variant)
{
    g_autoptr(HlProblems) problems = hl_problems_new();
    g_autoptr(HlInputs) inputs = hl_inputs_read(
        (const char *[]){variant->program ?: variant->objects[0], NULL}, NULL, problems);
    HlAnalysis *analysis = builder->analyzer->run(
        inputs, hl_resolver_new(builder->roots, builder->maps), HL_NO_CAUSES, problems);
    variant->loops = g_array_new(false, false, sizeof(HlBuiltLoop));
    variant->ran = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlLoop, loop, analysis->loops) {
        const HlBuiltLoop built = {loop->site.file->local, loop->site.file->name,
                                   loop->site.line,        loop->function,
                                   loop->inlined_into,     loop->compiled.ran};
        if (!loop->compiled.machine ||
            (loop->compiled.machine->has_inner && built.ran != HL_RAN_VECTOR &&
             !hl_loop_nests_only_itself(loop)))
            continue;
        g_array_append_val(variant->loops, built);
        for (int is_copy = 0; is_copy < 2; is_copy++) {
            void *key = key_of(&built, is_copy);
            g_hash_table_insert(variant->ran, key,
                                GUINT_TO_POINTER(ran_at(variant, key) | 1u << built.ran));
        }
    }
    builder->analyzer->free(analysis);
}

void hl_variants_build(const HlBuilder *builder, const GPtrArray *variants)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(free_job),
                         owners = g_ptr_array_new();
    Stage stage = {builder, jobs, owners};
    HL_EACH (HlVariant, variant, variants)
        if (!variant->scratch) {
            variant->scratch = hl_job_runner_new_dir(builder->runner);
            if (edits_a_header(variant) && loses_directives(variant))
                plan_listing_macros(&stage, variant);
        }
    run(&stage, "preprocess");
    HL_EACH (HlVariant, variant, variants)
        if (!variant->failure && !variant->objects[0] && edits_a_header(variant))
            plan_pasting(&stage, variant);

    run(&stage, "preprocess");
    HL_EACH (HlVariant, variant, variants)
        if (!variant->failure && !variant->objects[0])
            plan_compiling(&stage, variant);
    run(&stage, "compile");
    HL_EACH (HlVariant, variant, variants)
        if (!variant->failure && variant->link && !variant->program)
            plan_linking(&stage, variant);
    run(&stage, "link");
    HL_EACH (HlVariant, variant, variants)
        if (!variant->failure && !variant->loops && !variant->only_compiled && !builder->planned)
            examine(builder, variant);
}

HlRan hl_variant_ran(const HlVariant *variant, const HlBuiltLoop *loop)
{
    const unsigned seen =
        ran_at(variant, key_of(loop, true)) ?: ran_at(variant, key_of(loop, false));
    return !seen ? HL_RAN_UNKNOWN : seen & (seen - 1) ? HL_RAN_MIXED : (HlRan)__builtin_ctz(seen);
}
