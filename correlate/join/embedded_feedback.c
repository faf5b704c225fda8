#include "correlate/join/join.h"

#include "ccff/base/parallel.h"
#include "ccff/base/progress.h"
#include "ccff/path/path.h"

typedef struct {
    const HlAnalysis *analysis;
    HlFeedback *feedback;
    GHashTable *wanted; /* the main files of sampled units; NULL to unpack all */
    GHashTable *seen;   /* GBytes: an object and the program that it went into hold equal blocks */
    GPtrArray *blocks;  /* Block: those to unpack */
    GPtrArray *found;   /* the arrays that own some of their HlPacked */
} Unpacker;

typedef struct {
    const HlPacked *packed;
    HlBuild *build; /* NULL if it is damaged */
} Block;

static void take_build(const HlAnalysis *analysis, HlFeedback *feedback, const HlInputs *inputs,
                       HlBuild *build)
{
    const GPtrArray *remarks = hl_remarks_sorted(build->remarks);
    HL_EACH (const HlRemark, remark, remarks) {
        HlRemark placed = *remark;
        placed.place.dir = placed.place.dir ?: build->source.dir;
        placed.loop.dir = placed.loop.file ? placed.loop.dir ?: build->source.dir : NULL;
        hl_remarks_add(inputs->remarks, &placed);
    }
    HL_EACH_IN (const HlSourceHash, source, build->hashes) {
        const HlPlace place = {.dir = build->source.dir, .file = source->path};
        const HlFile *file = hl_site(analysis->sources, &place).file;
        hl_source_cache_expect(analysis->sources, file, source->hash);
        if (!build->source.file && !build->is_link) /* one command compiled several files */
            g_hash_table_insert(feedback->builds, (void *)file, build);
    }
    if (build->source.file)
        g_hash_table_insert(feedback->builds,
                            (void *)hl_site(analysis->sources, &build->source).file, build);
    feedback->exists = true;
}

static bool is_wanted(const Unpacker *unpacker, const HlPacked *packed)
{
    if (!unpacker->wanted || !*packed->source)
        return true;
    /* By base name, as a block that was embedded from a log may lack the directory. */
    return g_hash_table_contains(unpacker->wanted, hl_path_base(packed->source));
}

static void choose(Unpacker *unpacker, const HlPacked *packed)
{
    unpacker->feedback->exists = true;
    if (!is_wanted(unpacker, packed) ||
        !g_hash_table_add(unpacker->seen, g_bytes_ref(packed->bytes)))
        return;
    g_ptr_array_add(unpacker->blocks, g_memdup2(&(Block){packed, NULL}, sizeof(Block)));
}

static void unpack(void *item, void *problems)
{
    Block *block = item;
    block->build = hl_section_unpack(block->packed, problems);
    if (block->build)
        hl_remarks_sorted(block->build->remarks); /* while on a core of its own */
    hl_progress_add(1);
}

static void want_file(GHashTable *wanted, const char *file)
{
    if (file)
        g_hash_table_add(wanted, (void *)hl_path_base(hl_path_normalize(file)));
}

static GHashTable *sampled_files(const HlAnalysis *analysis)
{
    GHashTable *wanted = g_hash_table_new(NULL, NULL);
    /* A loop may have all its samples in its calls. */
    const HlScope *last = NULL;
    HL_EACH (const HlSampledAddress, sampled, analysis->addresses->list) {
        const HlScope *function = hl_scope_function(sampled->location.scope);
        if (function && function != last && function->unit)
            want_file(wanted, function->unit->source.file);
        last = function;
    }
    HL_EACH (const HlLine, line, analysis->hotspots.lines)
        if (line->site.file)
            want_file(wanted, line->site.file->recorded);
    return wanted;
}

/* The feedback of a binary that is not the sampled build must not be shown as that build's. */
static bool is_another_build(const HlAnalysis *analysis, const HlInputs *inputs, const char *holder)
{
    HL_EACH (const HlBinary, binary, inputs->binaries) {
        const char *id = hl_binary_build_id(binary);
        if (g_strcmp0(hl_binary_path(binary), holder) || (!id && hl_binary_holds_code(binary)))
            continue;
        HL_EACH (const HlImage, image, analysis->images)
            if (image->binary == binary || image->debug_path == hl_binary_path(binary) ||
                (id && image->binary && hl_binary_build_id(image->binary) == id))
                return false;
        return true;
    }
    return false;
}

static void choose_from_file(Unpacker *unpacker, const char *path)
{
    g_autoptr(GError) error = NULL;
    GPtrArray *blocks = hl_section_find(path, unpacker->analysis->problems, &error);
    if (!blocks) {
        hl_problem_from_error(unpacker->analysis->problems, path, error);
        return;
    }
    g_ptr_array_add(unpacker->found, blocks);
    HL_EACH (const HlPacked, packed, blocks)
        choose(unpacker, packed);
}

HlFeedback hl_feedback_load(const HlAnalysis *analysis, const HlInputs *inputs, HlCoverage coverage)
{
    HlFeedback feedback = {.builds = g_hash_table_new(NULL, NULL),
                           .unpacked =
                               g_ptr_array_new_with_free_func((GDestroyNotify)hl_build_free)};
    const bool lazy =
        analysis->profile && (coverage == HL_SAMPLED_LOOPS || coverage == HL_MAJOR_LOOPS);
    g_autoptr(GHashTable) wanted = lazy ? sampled_files(analysis) : NULL;
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    Unpacker unpacker = {analysis, &feedback, wanted, seen, blocks, found};
    HL_EACH (HlBuild, build, inputs->builds)
        take_build(analysis, &feedback, inputs, build);
    HL_EACH (const HlPacked, packed, inputs->packed)
        if (!is_another_build(analysis, inputs, packed->holder))
            choose(&unpacker, packed);
    HL_EACH (const HlImage, image, analysis->images) {
        if (image->owns_binary)
            choose_from_file(&unpacker, hl_binary_path(image->binary));
        if (image->debug_path)
            choose_from_file(&unpacker, image->debug_path);
    }
    hl_progress_begin("unpacking feedback", blocks->len);
    hl_parallel_each(blocks, unpack, analysis->problems);
    HL_EACH (const Block, block, blocks)
        if (block->build) {
            g_ptr_array_add(feedback.unpacked, block->build);
            take_build(analysis, &feedback, inputs, block->build);
        }
    feedback.notes =
        hl_notes_place(inputs->remarks, analysis->images, analysis->sources, analysis->problems);
    feedback.exists |= feedback.notes->len > 0;
    return feedback;
}
