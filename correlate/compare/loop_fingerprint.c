#include "correlate/compare/loop_fingerprint.h"

#include "correlate/compare/identity.h"
#include "correlate/join/loop_code.h"
#include "correlate/model/names.h"
#include "correlate/source/source_cache.h"

static void free_fingerprint(void *data)
{
    HlFingerprint *fingerprint = data;
    g_ptr_array_unref(fingerprint->copies);
    g_array_unref(fingerprint->sketch);
    g_array_unref(fingerprint->feedback);
    g_free(fingerprint);
}

static HlFingerprint *add_fingerprint(GPtrArray *fingerprints, HlSite site,
                                      const HlSourceLoop *source, const char *shape)
{
    HlFingerprint *fingerprint = g_new0(HlFingerprint, 1);
    fingerprint->site = site;
    fingerprint->share = -1;
    fingerprint->source = source;
    fingerprint->copies = g_ptr_array_new();
    fingerprint->sketch = g_array_new(false, false, sizeof(uint32_t));
    fingerprint->feedback = g_array_new(false, false, sizeof(uint32_t));
    for (size_t at = 0, length = strlen(shape ?: ""); at + 8 <= length; at += 8) {
        char word[9];
        g_strlcpy(word, shape + at, sizeof word);
        const uint32_t hash = (uint32_t)strtoul(word, NULL, 16);
        if (at)
            g_array_append_val(fingerprint->sketch, hash);
        else
            fingerprint->text = hash;
    }
    g_array_sort(fingerprint->sketch, hl_compare_hashes);
    g_ptr_array_add(fingerprints, fingerprint);
    return fingerprint;
}

/* Digits are left out, as they number the compiler's temporaries. */
static void add_feedback(HlFingerprint *fingerprint, const char *words, uint32_t number)
{
    uint32_t hash = number;
    for (const char *at = words; *at; at++)
        if (!g_ascii_isdigit(*at))
            hash = hash * 31 + (uint8_t)*at;
    HL_EACH_IN (const uint32_t, known, fingerprint->feedback)
        if (*known == hash)
            return;
    g_array_append_val(fingerprint->feedback, hash);
}

/* Not the set-up, which neighbours share, and in any order, which registers decide. */
static uint32_t hash_code(const HlMachine *machine)
{
    uint32_t hash = 0;
    HL_EACH_IN (const HlStep, step, machine->steps) {
        const HlInstruction *instruction = hl_code_instruction(machine->code, step->index);
        if (instruction->block->loop && !instruction->block->loop->inner->len &&
            instruction->flow == HL_FLOW_NEXT && !hl_is_padding(instruction))
            hash += (uint32_t)instruction->mnemonic * (uint32_t)instruction->mnemonic;
    }
    return hash;
}

static void add_copy(HlFingerprint *fingerprint, HlLoop *loop)
{
    g_ptr_array_add(fingerprint->copies, loop);
    if (loop->function && !fingerprint->function)
        fingerprint->function = hl_name_plain(loop->function);
    add_feedback(fingerprint, hl_says_name(loop->verdict.says), 1);
    add_feedback(fingerprint, hl_cause_name(loop->diagnosis.cause), 2);
    if (loop->compiled.machine)
        fingerprint->code += hash_code(loop->compiled.machine);
    if (loop->scope)
        add_feedback(fingerprint, "offset", loop->site.line - loop->scope->declared.line);
    HL_EACH (const HlNote, note, loop->verdict.notes) {
        add_feedback(fingerprint, note->remark->message, 3);
        add_feedback(fingerprint, "place",
                     (note->site.line - loop->site.line) << 16 ^ note->site.column);
    }
}

bool hl_lists_only_successes(const HlAnalysis *analysis)
{
    HL_EACH (const HlLoop, loop, analysis->loops)
        if (loop->compiled.ran || loop->verdict.says == HL_SAYS_NOT_VECTORIZED)
            return false;
    HL_EACH (const HlNote, note, analysis->feedback.notes)
        if (note->remark->kind == HL_KIND_MISSED && note->remark->topic == HL_TOPIC_VECTORIZE)
            return false;
    return !analysis->saved;
}

bool hl_lists_only_misses(const HlAnalysis *analysis)
{
    HL_EACH (const HlLoop, loop, analysis->loops)
        if (loop->compiled.ran || loop->verdict.says == HL_SAYS_VECTORIZED)
            return false;
    /* Records, which have every verdict, name the function. */
    HL_EACH (const HlNote, note, analysis->feedback.notes)
        if (hl_note_is_verdict(note) && note->remark->function)
            return false;
    return !g_hash_table_size(analysis->feedback.builds);
}

HlCompiler hl_compiler_of(const HlAnalysis *analysis)
{
    return analysis->feedback.notes->len
               ? ((HlNote *)analysis->feedback.notes->pdata[0])->remark->compiler
               : 0;
}

static void add_silent(GPtrArray *fingerprints, const HlAnalysis *analysis)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlFingerprint, fingerprint, fingerprints)
        g_hash_table_add(known, (void *)fingerprint->source);
    g_autoptr(GList) files = hl_source_cache_files(analysis->sources);
    for (const GList *item = files; item; item = item->next) {
        const HlFile *file = item->data;
        HlSource *source = hl_source_cache_source(analysis->sources, file);
        const GPtrArray *loops = hl_source_loops(source);
        HL_EACH (HlSourceLoop, loop, loops) {
            if (file->is_system || !g_hash_table_add(known, loop))
                continue;
            const HlSite site = {file, loop->line, loop->column};
            add_fingerprint(fingerprints, site, loop, hl_shape(source, loop))->function =
                loop->function ? hl_name_plain(loop->function->name) : NULL;
        }
    }
}

/* Without the source, columns stray. */
static bool is_at(const HlFingerprint *fingerprint, const HlLoop *loop)
{
    return fingerprint->site.file == loop->site.file && fingerprint->site.line == loop->site.line &&
           (fingerprint->site.column == loop->site.column || !loop->end_line);
}

GPtrArray *hl_fingerprints(const HlAnalysis *analysis)
{
    GPtrArray *fingerprints = g_ptr_array_new_with_free_func(free_fingerprint);
    g_autoptr(GPtrArray) loops = hl_loops_by_site(analysis);
    HlFingerprint *last = NULL;
    HL_EACH (HlLoop, loop, loops) {
        if (!last || !is_at(last, loop))
            last = add_fingerprint(fingerprints, loop->site, loop->source,
                                   hl_loop_shape(analysis, loop));
        add_copy(last, loop);
    }
    if (hl_lists_only_successes(analysis))
        add_silent(fingerprints, analysis);
    G_STATIC_ASSERT(!offsetof(HlFingerprint, site));
    hl_sort(fingerprints, (GCompareFunc)hl_site_compare);
    last = NULL;
    HL_EACH (HlFingerprint, fingerprint, fingerprints) {
        g_array_sort(fingerprint->feedback, hl_compare_hashes);
        if (last && last->site.file == fingerprint->site.file) {
            last->next = fingerprint;
            fingerprint->previous = last;
        }
        last = fingerprint;
    }
    return fingerprints;
}

const HlFingerprint *hl_paired_neighbour(const HlFingerprint *fingerprint, bool below)
{
    do
        fingerprint = below ? fingerprint->next : fingerprint->previous;
    while (fingerprint && !fingerprint->partner);
    return fingerprint;
}

/* Whether a line of the other build is between the partners of a fingerprint's neighbours. */
static bool is_between_neighbours(const HlFingerprint *fingerprint, uint32_t line)
{
    const HlFingerprint *above = hl_paired_neighbour(fingerprint, false);
    const HlFingerprint *below = hl_paired_neighbour(fingerprint, true);
    return (!above || above->partner->site.line < line) &&
           (!below || line < below->partner->site.line);
}

/* 0 if they cannot be one loop. */
static double fit_of(const HlFingerprint *fingerprint, HlSource *source, const HlSourceLoop *loop)
{
    const bool named = fingerprint->function && loop->function;
    const bool in_place = named ? hl_names_agree(fingerprint->function, loop->function->name)
                                : is_between_neighbours(fingerprint, loop->line);
    if (!fingerprint->text)
        return in_place;
    g_autoptr(GPtrArray) owner = g_ptr_array_new_with_free_func(free_fingerprint);
    const HlFingerprint *other =
        add_fingerprint(owner, fingerprint->site, loop, hl_shape(source, loop));
    const double overlap = hl_overlap(fingerprint->sketch, other->sketch);
    return fingerprint->text == other->text || (in_place && overlap > 0.5) ? overlap + in_place : 0;
}

const HlSourceLoop *hl_fingerprint_find(const HlFingerprint *fingerprint, HlSource *source,
                                        GHashTable *taken)
{
    if (!source)
        return NULL;
    const GPtrArray *loops = hl_source_loops(source);
    const HlSourceLoop *best = NULL;
    double most = 0;
    HL_EACH (const HlSourceLoop, loop, loops) {
        const double fit = loop->has_inner || g_hash_table_contains(taken, loop)
                               ? 0
                               : fit_of(fingerprint, source, loop);
        if (fit > most) {
            most = fit;
            best = loop;
        }
    }
    return best;
}

double hl_overlap(const GArray *a, const GArray *b)
{
    guint shared = 0;
    for (guint i = 0, j = 0; i < a->len && j < b->len;) {
        const uint32_t left = g_array_index(a, uint32_t, i), right = g_array_index(b, uint32_t, j);
        shared += left == right;
        i += left <= right;
        j += right <= left;
    }
    return shared ? 2.0 * shared / (a->len + b->len) : 0;
}
