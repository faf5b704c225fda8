#include "correlate/views/doctor.h"

#include "ccff/path/path.h"
#include "correlate/advice/compiler_flags.h"
#include "correlate/binary/binary.h"
#include "correlate/input/run_facts.h"
#include "correlate/model/build_options.h"
#include "correlate/profile/profile.h"
#include "correlate/source/source_cache.h"

/* With less of the time, a module's feedback and flags do not matter. */
#define NOTABLE_SHARE 0.05

typedef struct {
    const HlAnalysis *analysis;
    const HlImage *image;
    GPtrArray *checks;
    GPtrArray *loops;   /* the image's, that have samples if there is a profile */
    const HlUnit *unit; /* the heaviest; NULL if there is none */
    bool notable;
} Checker;

static void pass(const Checker *checker, const char *link, const char *finding)
{
    const HlCheck check = {.image = checker->image, .link = link, .finding = finding};
    g_ptr_array_add(checker->checks, g_memdup2(&check, sizeof check));
}

static bool fail(const Checker *checker, const char *link, HlProblemCode code,
                 const GPtrArray *tried, const char *finding, const char *remedy)
{
    const HlCheck check = {checker->image, link, finding, true, code, tried, remedy};
    g_ptr_array_add(checker->checks, g_memdup2(&check, sizeof check));
    return false;
}

static bool check_binary(const Checker *checker)
{
    const HlImage *image = checker->image;
    const char *stand_in =
        hl_intern_printf("hotloop report PROFILE PATH/TO/%s", hl_shell_word(image->name));
    if (!image->module) { /* it was named as an input */
        pass(checker, "binary", hl_binary_path(image->binary));
        return true;
    }
    if (!image->binary && image->is_another_build)
        return fail(checker, "build ID", HL_PROBLEM_BUILD_ID_MISMATCH, image->tried_binary,
                    image->module->build_id
                        ? hl_intern_printf("no file found is the sampled build, %.12s",
                                           image->module->build_id)
                        : "no file found is the sampled build",
                    hl_intern_printf("hotloop record -- COMMAND, or with the sampled binary: %s",
                                     stand_in));
    if (!image->binary)
        return fail(checker, "binary", HL_PROBLEM_BINARY_MISSING, image->tried_binary,
                    hl_intern_printf("%s is gone", image->module->path), stand_in);
    pass(checker, "binary", hl_binary_path(image->binary));
    pass(checker, "build ID",
         image->module->build_id ? hl_intern_printf("%.12s, as sampled", image->module->build_id)
         : image->module->digest ? "none; its code is as sampled"
                                 : "the profile has none; the file is no newer than it");
    return true;
}

static bool check_debug_info(const Checker *checker)
{
    const HlImage *image = checker->image;
    if (hl_binary_has_debug_info(image->binary)) {
        pass(checker, "debug info", image->debug_path ?: "in the binary");
        return true;
    }
    const HlProfile *profile = checker->analysis->profile;
    if (profile && image->weight * 100 < profile->weight) {
        pass(checker, "debug info", "none, but it has under 1% of the time");
        return false;
    }
    return fail(checker, "debug info", HL_PROBLEM_NO_DEBUG_INFO, image->tried_debug, "none",
                "build with -g and do not strip, or: hotloop report --debug-dir DIR");
}

static bool was_built_by_launcher(const Checker *checker, const HlUnit *unit)
{
    return unit && g_hash_table_contains(checker->analysis->feedback.builds,
                                         hl_site(checker->analysis->sources, &unit->source).file);
}

static bool has_remarks(const Checker *checker, const HlFile *file)
{
    const GPtrArray *notes = checker->analysis->feedback.notes;
    const guint at = hl_notes_from(notes, file, 0);
    return at < notes->len && ((const HlNote *)notes->pdata[at])->site.file == file;
}

static void check_feedback(const Checker *checker)
{
    const HlAnalysis *analysis = checker->analysis;
    bool covered = was_built_by_launcher(checker, checker->unit);
    HL_EACH (const HlLoop, loop, checker->loops)
        covered = covered || has_remarks(checker, loop->site.file) ||
                  was_built_by_launcher(checker, loop->unit);
    if (covered || (analysis->feedback.exists && (!checker->loops->len || !checker->notable))) {
        pass(checker, "feedback",
             covered ? "covers its code" : "not needed, as it has no hot loop");
        return;
    }
    const char *remedy = hl_intern_printf(
        "make CC='hotloop cc %s', or compile with %s",
        checker->unit && checker->unit->compiler == HL_COMPILER_CLANG ? "clang" : "gcc",
        hl_compiler_flags(checker->unit ? checker->unit->compiler : HL_COMPILER_UNKNOWN)->feedback);
    fail(checker, "feedback", HL_PROBLEM_NO_FEEDBACK, NULL,
         analysis->feedback.exists ? "none is embedded, and no input has remarks on its files"
                                   : "none is embedded, and no log or record is among the inputs",
         remedy);
    if (analysis->feedback.exists)
        hl_problem(analysis->problems, HL_PROBLEM_NO_FEEDBACK,
                   "none of the feedback is about the code of %s; %s", checker->image->name,
                   remedy);
}

static void check_optimization(const Checker *checker)
{
    const HlBuildOptions *options = hl_analysis_options(checker->analysis, checker->unit, NULL);
    bool unoptimized = options->has_flags && checker->unit &&
                       checker->unit->compiler <= HL_COMPILER_CLANG &&
                       !g_strcmp0(options->level ?: "-O0", "-O0");
    if (!options->has_flags && checker->loops->len)
        unoptimized = ((const HlLoop *)checker->loops->pdata[0])->diagnosis.unoptimized;
    if (!unoptimized || !checker->notable) {
        pass(checker, "optimization",
             options->level
                 ?: unoptimized ? "none, but it has little of the time"
                                : "the flags were not recorded");
        return;
    }
    const char *file = checker->unit && checker->unit->source.file
                           ? hl_path_base(checker->unit->source.file)
                           : checker->image->name;
    fail(checker, "optimization", HL_PROBLEM_NOT_OPTIMIZED, NULL,
         hl_intern_printf("%s was compiled without any", file),
         "make CFLAGS='-O3 -g', or: cmake -DCMAKE_BUILD_TYPE=RelWithDebInfo");
    hl_problem(checker->analysis->problems, HL_PROBLEM_NOT_OPTIMIZED,
               "%s in %s was compiled without optimization; compile it with -O2 or -O3", file,
               checker->image->name);
}

static bool check_file(const Checker *checker, const HlFile *file)
{
    if (*file->name == '<' || hl_source_cache_source(checker->analysis->sources, file))
        return true;
    hl_source_cache_require(checker->analysis->sources, file);
    const char *map =
        hl_intern_printf("hotloop report --map %s=%s", hl_shell_word(file->recorded),
                         file->candidates ? hl_shell_word(file->candidates->pdata[0]) : "PATH");
    if (file->candidates)
        return fail(checker, "source", HL_PROBLEM_AMBIGUOUS_PATH, file->candidates,
                    hl_intern_printf("%s matches several files equally well", file->name),
                    hl_intern_printf("name the right one, as in: %s", map));
    if (hl_source_cache_has_changed(checker->analysis->sources, file))
        return fail(checker, "source", HL_PROBLEM_SOURCE_CHANGED, NULL,
                    hl_intern_printf("%s has changed since it was compiled", file->name),
                    hl_intern_printf(
                        "build and record again, or with the version that was built: %s", map));
    return fail(checker, "source", HL_PROBLEM_SOURCE_MISSING, file->tried,
                hl_intern_printf("%s cannot be read", file->name),
                hl_intern_printf("hotloop report --source-root DIR, or: %s", map));
}

static void check_sources(const Checker *checker)
{
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    bool good = true;
    HL_EACH (const HlLoop, loop, checker->loops)
        if (g_hash_table_add(files, (void *)loop->site.file))
            good &= check_file(checker, loop->site.file);
    if (good && g_hash_table_size(files))
        pass(checker, "source",
             hl_intern_printf("%u found; %s", g_hash_table_size(files),
                              was_built_by_launcher(checker, checker->unit)
                                  ? "unchanged"
                                  : "without 'hotloop cc' there is no hash to compare"));
}

static const HlUnit *heaviest_unit(const Checker *checker)
{
    HL_EACH (const HlFunction, function, checker->analysis->hotspots.functions)
        if (function->image == checker->image && function->scope && function->scope->unit)
            return function->scope->unit;
    return checker->loops->len ? ((const HlLoop *)checker->loops->pdata[0])->unit : NULL;
}

static void check_image(const HlAnalysis *analysis, const HlImage *image, GPtrArray *checks)
{
    g_autoptr(GPtrArray) loops = g_ptr_array_new();
    HL_EACH (HlLoop, loop, analysis->loops)
        if (loop->image == image && (!analysis->profile || loop->time.total.samples))
            g_ptr_array_add(loops, loop);
    const bool notable = !analysis->profile ||
                         hl_share(analysis, (HlTally){.weight = image->weight}) >= NOTABLE_SHARE;
    Checker checker = {analysis, image, checks, loops, .notable = notable};
    checker.unit = heaviest_unit(&checker);
    if (image) {
        if (!check_binary(&checker) || !check_debug_info(&checker))
            return;
        check_feedback(&checker);
        check_optimization(&checker);
    }
    check_sources(&checker);
}

GPtrArray *hl_doctor_checks(const HlAnalysis *analysis)
{
    GPtrArray *checks = g_ptr_array_new_with_free_func(g_free);
    HL_EACH (const HlImage, image, analysis->images) {
        const bool is_file = !image->module || image->module->kind == HL_MODULE_FILE;
        if (is_file && (!analysis->profile || image->weight) &&
            (!image->is_system || !image->binary))
            check_image(analysis, image, checks);
    }
    if (!analysis->profile)
        check_image(analysis, NULL, checks); /* the loops that only feedback names */
    return checks;
}
