#include "correlate/advice/evidence.h"

#include "ccff/base/collections.h"
#include "ccff/base/pattern.h"
#include "correlate/advice/chunks.h"
#include "correlate/advice/execution.h"
#include "correlate/advice/library_use.h"
#include "correlate/advice/target.h"
#include "correlate/input/run_facts.h"
#include "correlate/join/inlined_code.h"
#include "correlate/model/callee.h"
#include "correlate/source/facts_cache.h"
#include "correlate/source/patterns/patterns.h"

static void read_notes(HlEvidence *e)
{
    static HlPattern interleaved = {.source = "interleaved count: (\\d{1,2})\\)"};
    HL_EACH (const HlNote, note, e->loop->verdict.notes) {
        const HlRemark *remark = note->remark;
        e->compiler = remark->compiler;
        e->flags |= remark->flags;
        e->hinted |= remark->suggests;
        if (__builtin_popcount(remark->suggests) == 1)
            e->stated |= remark->suggests;
        HlMatch match;
        if (remark->lanes && hl_match_string(&interleaved, remark->message, &match)) {
            e->lanes = remark->lanes;
            e->interleave = hl_span_number(match.group[1]);
        }
    }
}

/* The body of an array statement is in the loop over its first dimension. */
static const HlVersion *scalar_version(const HlLoop *loop)
{
    const HlVersion *scalar = hl_machine_scalar_version(loop->compiled.machine);
    if (!scalar || !loop->source || loop->source->kind != HL_SOURCE_ARRAY)
        return scalar;
    const GArray *versions = loop->compiled.machine->versions;
    for (guint i = 0; i < versions->len; i++) { /* each comes before its inner loops */
        const HlVersion *version = &g_array_index(versions, HlVersion, i);
        if (version->loop->parent == scalar->loop && version->form.kind != HL_FORM_VECTOR)
            scalar = version;
    }
    return scalar;
}

static bool has_nested_paths(const HlLoop *loop, const HlVersion *scalar)
{
    const HlMachine *machine = loop->compiled.machine;
    return (scalar->loop->inner->len || hl_machine_outermost_version(machine, scalar) != scalar) &&
           !machine->has_vector_loop && loop->source && loop->source->kind != HL_SOURCE_ARRAY;
}

void hl_evidence_init(HlEvidence *e, const HlLoop *loop, const HlAnalysis *analysis)
{
    *e = (HlEvidence){.analysis = analysis, .loop = loop, .machine = loop->compiled.machine};
    e->restated =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)hl_source_free);
    HlSource *source = e->source = hl_source_cache_source(analysis->sources, loop->site.file);
    e->compiler = loop->unit ? loop->unit->compiler : HL_COMPILER_UNKNOWN;
    e->language = loop->unit && loop->unit->language ? loop->unit->language
                  : source                           ? hl_source_language(source)
                                                     : HL_LANGUAGE_UNKNOWN;
    e->architecture = loop->unit ? loop->unit->machine : 0;
    read_notes(e);
    if (e->compiler == HL_COMPILER_CLANG && e->language == HL_LANGUAGE_FORTRAN)
        e->compiler = HL_COMPILER_FLANG;
    /* Only the flags of GCC, Clang and Flang are understood. */
    e->options = e->compiler <= HL_COMPILER_CLANG || e->compiler == HL_COMPILER_FLANG
                     ? hl_analysis_options(analysis, loop->unit, loop->site.file)
                     : hl_build_options(NULL, NULL);
    e->compiler_flags = hl_compiler_target_flags(e->compiler, e->options->major, e->architecture);
    e->scalar = e->machine ? scalar_version(loop) : NULL;
    e->has_paths = e->scalar && has_nested_paths(loop, e->scalar);
    if (e->has_paths) {
        e->machine_facts = hl_machine_path_facts(e->machine, e->scalar);
        e->scalar = hl_machine_outermost_version(e->machine, e->scalar);
    } else if (e->scalar) {
        e->machine_facts = g_array_ref(hl_version_facts(e->machine, e->scalar));
    }
    e->library_uses = hl_library_uses(e);
    if (source && loop->source && loop->source->kind != HL_SOURCE_FUNCTION)
        e->source_facts = hl_facts_cache_get(analysis->facts_cache, source, loop->source);
}

void hl_evidence_clear(HlEvidence *e)
{
    g_clear_pointer(&e->restated, g_hash_table_unref);
    g_clear_pointer(&e->machine_facts, g_array_unref);
    g_clear_pointer(&e->library_uses, g_array_unref);
    g_clear_pointer(&e->body, hl_body_free);
}

const HlBody *hl_evidence_body(const HlEvidence *e)
{
    if (e->body || !e->source || !e->loop->source || hl_evidence_is_library(e))
        return e->body;
    return ((HlEvidence *)e)->body =
               hl_body_new(e->source, hl_tree_root(hl_tree_of(e->source, e->loop->source)),
                           hl_evidence_has_strict_aliasing(e));
}

const HlMachineFact *hl_evidence_machine_fact(const HlEvidence *e, HlMachineFactKind kind,
                                              const HlMachineFact *after)
{
    if (!e->machine_facts || !e->machine_facts->len)
        return NULL;
    const HlMachineFact *first = &g_array_index(e->machine_facts, HlMachineFact, 0);
    for (const HlMachineFact *machine_fact = after ? after + 1 : first;
         machine_fact < first + e->machine_facts->len; machine_fact++)
        if (machine_fact->kind == kind)
            return machine_fact;
    return NULL;
}

static bool calls_lock(const HlEvidence *e)
{
    HL_EACH_MACHINE_FACT (call, e, CALL)
        if (hl_callee_kind(call->name) == HL_CALLEE_LOCK)
            return true;
    return false;
}

static bool is_ignored(const HlEvidence *e, const HlSourceFact *fact)
{
    if (fact->kind == HL_SOURCE_FACT_ATOMIC)
        return g_str_has_prefix(fact->name, "omp ") && e->machine_facts &&
               !HL_MACHINE_FACT(e, ATOMIC) && !calls_lock(e);
    if (fact->kind == HL_SOURCE_FACT_PRAGMA_CHUNK)
        return !HL_LAST_FLAG(e->options, "-fopenmp") ||
               !g_strcmp0(HL_LAST_FLAG(e->options, "-fopenmp"), "-fopenmp-simd");
    if (fact->kind != HL_SOURCE_FACT_PRAGMA_OFF && fact->kind != HL_SOURCE_FACT_PRAGMA_SIMD)
        return false;
    /* icx counts as Clang where it left no report, and obeys Intel's pragmas too. */
    const char *producer = e->loop->unit ? e->loop->unit->producer : NULL;
    if (!e->compiler || (producer && strstr(producer, "Intel(R)")))
        return false;
    return !hl_compiler_obeys(e->compiler_flags, fact->name) ||
           (g_str_has_prefix(fact->name, "omp") && e->options->has_flags &&
            !HL_LAST_FLAG(e->options, "-fopenmp"));
}

const HlCollapse *hl_evidence_collapse(const HlEvidence *e)
{
    const HlSourceLoop *loop = e->loop->source;
    const HlCollapse *collapse = loop && !loop->has_inner ? &hl_loop_syntax(loop)->collapse : NULL;
    return collapse && collapse->pragma ? collapse : NULL;
}

bool hl_evidence_holds_uncounted_loop(const HlEvidence *e)
{
    const HlLoop *loop = hl_evidence_inner_loop(e);
    if (!loop)
        return false;
    g_auto(HlEvidence) inner;
    hl_evidence_init(&inner, loop, e->analysis);
    return inner.source_facts && !inner.source_facts->counted;
}

const HlSourceFact *hl_evidence_ignored_ivdep(const HlEvidence *e)
{
    for (guint i = 0; e->source_facts && i < e->source_facts->list->len; i++) {
        const HlSourceFact *fact = &g_array_index(e->source_facts->list, HlSourceFact, i);
        if (fact->kind == HL_SOURCE_FACT_PRAGMA_SIMD && is_ignored(e, fact) &&
            (strstr(fact->name, "ivdep") || strstr(fact->name, "assume_safety")))
            return fact;
    }
    return NULL;
}

const HlSourceFact *hl_evidence_source_fact(const HlEvidence *e, HlSourceFactKind kind,
                                            const HlSourceFact *after)
{
    if (!e->source_facts || !e->source_facts->list->len)
        return NULL;
    const HlSourceFact *first = &g_array_index(e->source_facts->list, HlSourceFact, 0);
    for (const HlSourceFact *source_fact = after ? after + 1 : first;
         source_fact < first + e->source_facts->list->len; source_fact++)
        if (source_fact->kind == kind && !is_ignored(e, source_fact) &&
            !hl_is_in_other_chunk(e, source_fact))
            return source_fact;
    return NULL;
}

bool hl_evidence_is_outer(const HlEvidence *e)
{
    enum {
        LEAST_SAMPLES = 5,
    };
    const HlLoopTime *time = &e->loop->time;
    if (!e->machine || !e->machine->has_inner || hl_loop_nests_only_itself(e->loop))
        return false;
    if (!e->machine->versions->len || time->own.samples < LEAST_SAMPLES)
        return true;
    /* Less of the nest's time is enough where that is still much of the program's. */
    const uint64_t parts = hl_share(e->analysis, time->own) >= 0.05 ? 10 : 5;
    return time->own.weight * parts < time->total.weight - time->kernel.weight;
}

const HlLoop *hl_evidence_inner_loop(const HlEvidence *e)
{
    const HlLoop *hottest = NULL;
    if (!e->scalar)
        return NULL;
    HL_EACH_IN (const HlInnerLoop, inner, e->machine->inner)
        if (hl_code_loop_holds(e->scalar->loop, inner->code->header) &&
            (!hottest || inner->loop->time.total.weight > hottest->time.total.weight))
            hottest = inner->loop;
    return hottest;
}

uint64_t hl_evidence_samples_at(const HlEvidence *e, const HlMachineFact *fact)
{
    uint64_t samples = 0;
    HL_EACH_IN (const HlStep, step, e->machine->steps)
        if (step->index == fact->instruction || step->index == fact->instruction + 1)
            samples += step->tally.samples;
    return samples;
}

const HlMachineFact *hl_evidence_store(const HlEvidence *e)
{
    for (guint i = 0; e->machine_facts && i < e->machine_facts->len; i++)
        if (g_array_index(e->machine_facts, HlMachineFact, i).is_store)
            return &g_array_index(e->machine_facts, HlMachineFact, i);
    return NULL;
}

bool hl_evidence_reloads_last_store(const HlEvidence *e)
{
    const HlMachineFact *in_code = HL_MACHINE_FACT(e, MEMORY_RECURRENCE);
    const HlSourceFact *in_source = HL_SOURCE_FACT(e, RECURRENCE);
    if (in_code)
        return in_code->amount == 1;
    return e->machine_facts && in_source && in_source->amount == 1 &&
           strpbrk(in_source->name, "[(") && !HL_MACHINE_FACT(e, RECURRENCE) &&
           !HL_MACHINE_FACT(e, FP_REDUCTION) && !HL_MACHINE_FACT(e, INT_REDUCTION) &&
           !HL_SOURCE_FACT(e, CONDITIONAL_STORE);
}

bool hl_code_may_write_memory(const HlCode *code, uint32_t index)
{
    HlOperations operations;
    hl_code_operations(code, index, &operations);
    for (const HlOperation *each = operations.list; each < operations.list + operations.count;
         each++) {
        if (each->op == HL_OP_CALL)
            return true;
        for (const HlOperand *to = each->outputs; to < each->outputs + each->output_count; to++)
            if (to->kind == HL_OPERAND_MEMORY && (to->reg != HL_STACK_POINTER || to->index))
                return true;
    }
    return hl_code_instruction(code, index)->properties & HL_IS_INVALID;
}

bool hl_evidence_may_write_memory(const HlEvidence *e)
{
    for (guint i = 0; e->machine && i < e->machine->steps->len; i++) {
        const HlStep *step = &g_array_index(e->machine->steps, HlStep, i);
        if (step->part != HL_PART_SETUP && hl_code_may_write_memory(e->machine->code, step->index))
            return true;
    }
    return !e->machine;
}

const HlNote *hl_evidence_reason(const HlEvidence *e, HlCause cause)
{
    HL_EACH (const HlNote, note, e->loop->verdict.notes)
        if (note->remark->suggests & HL_CAUSE_BIT(cause))
            return note;
    return NULL;
}

/* The compiler moves its own slow paths away, where they may get the line of their neighbours. */
static HlLocation location_of(const HlEvidence *e, const HlMachineFact *fact)
{
    const HlCode *code = e->machine->code;
    const HlInstruction *at = hl_code_instruction(code, fact->instruction);
    const HlBlock *guard = at->block->dominator;
    if (fact->kind == HL_MACHINE_FACT_CALL && hl_callee_kind(fact->name) == HL_CALLEE_COMPLEX &&
        guard && guard->loop == at->block->loop && guard->end != at->block->first)
        at = hl_block_last(code, guard);
    return hl_binary_locate(code->binary, at->address);
}

HlSite hl_evidence_site(const HlEvidence *e, const HlSourceFact *source_fact,
                        const HlMachineFact *machine_fact)
{
    const HlLoop *loop = e->loop;
    if (source_fact)
        return (HlSite){loop->site.file, source_fact->line, source_fact->column};
    if (!machine_fact)
        return (HlSite){0};
    return hl_loop_site_of(loop, e->analysis->sources, location_of(e, machine_fact));
}

HlCall hl_evidence_inlined_site(const HlEvidence *e, const HlMachineFact *machine_fact)
{
    if (!machine_fact)
        return (HlCall){0};
    return hl_inlined_user_code(e->loop, e->analysis->sources, location_of(e, machine_fact));
}

bool hl_evidence_in_library(const HlEvidence *e, const HlMachineFact *machine_fact)
{
    if (!machine_fact)
        return false;
    const HlLocation at = location_of(e, machine_fact);
    const HlFile *file = hl_site(e->analysis->sources, &at.place).file;
    return file && file->is_library;
}

/* Whether an option is as -ffast-math leaves it: `on` and `group` set that, and `off` undoes it. */
static bool relaxed(const HlEvidence *e, const char *on, const char *off, const char *group)
{
    const char *last = HL_LAST_FLAG(e->options, on, off, group, "-ffast-math", "-fno-fast-math");
    if (!last)
        return !g_strcmp0(e->options->level, "-Ofast");
    return !g_str_equal(last, off) && !g_str_equal(last, "-fno-fast-math");
}

bool hl_evidence_has_fast_math(const HlEvidence *e)
{
    return relaxed(e, "-ffast-math", "-fno-fast-math", "-ffast-math");
}

bool hl_evidence_may_reassociate(const HlEvidence *e)
{
    /* GCC ignores -fassociative-math while signed zeros or traps are honoured. */
    static const char group[] = "-funsafe-math-optimizations";
    return relaxed(e, "-fassociative-math", "-fno-associative-math", group) &&
           (e->compiler != HL_COMPILER_GCC ||
            (relaxed(e, "-fno-signed-zeros", "-fsigned-zeros", group) &&
             relaxed(e, "-fno-trapping-math", "-ftrapping-math", group)));
}

bool hl_evidence_keeps_errno(const HlEvidence *e)
{
    return e->compiler <= HL_COMPILER_CLANG && e->language != HL_LANGUAGE_FORTRAN &&
           !relaxed(e, "-fno-math-errno", "-fmath-errno", "-ffast-math");
}

bool hl_evidence_has_strict_aliasing(const HlEvidence *e)
{
    const char *last = HL_LAST_FLAG(e->options, "-fstrict-aliasing", "-fno-strict-aliasing");
    return last ? g_str_equal(last, "-fstrict-aliasing")
                : hl_word_among(e->options->level, " -O2 -O3 -Os -Ofast ");
}

bool hl_evidence_signed_wraps(const HlEvidence *e)
{
    return hl_word_among(HL_LAST_FLAG(e->options, "-fwrapv", "-fno-wrapv", "-fno-strict-overflow",
                                      "-fstrict-overflow"),
                         " -fwrapv -fno-strict-overflow ");
}

bool hl_evidence_declares_vector_math(const HlEvidence *e, const char *symbol)
{
    return g_str_has_suffix(HL_LAST_FLAG(e->options, "-fpre-include=") ?: "",
                            "/math-vector-fortran.h") &&
           hl_word_among(symbol, " sin cos exp log pow sinf cosf expf logf powf ");
}

bool hl_evidence_calls(const HlEvidence *e, const char *part)
{
    for (guint i = 0; e->machine && i < e->machine->steps->len; i++) {
        const uint32_t index = g_array_index(e->machine->steps, HlStep, i).index;
        if (strstr(hl_code_instruction(e->machine->code, index)->callee ?: "", part))
            return true;
    }
    return false;
}

bool hl_evidence_is_very_cheap(const HlEvidence *e)
{
    const char *model = HL_LAST_FLAG(e->options, "-fvect-cost-model", "-fno-vect-cost-model");
    if (model)
        return g_str_has_suffix(model, "very-cheap");
    const bool tries = e->options->major && !hl_word_among("-O2", e->compiler_flags->idle_levels);
    return e->compiler == HL_COMPILER_GCC && (tries || e->loop->verdict.says) &&
           !g_strcmp0(e->options->level, "-O2") &&
           !HL_LAST_FLAG(e->options, "-ftree-vectorize", "-ftree-loop-vectorize");
}

bool hl_evidence_is_baseline(const HlEvidence *e)
{
    const HlTarget target = hl_target_of(e);
    return target == HL_TARGET_SSE2 || target == HL_TARGET_SSE4 || target == HL_TARGET_NEON;
}

bool hl_evidence_has_masks(const HlEvidence *e)
{
    return hl_evidence_has_avx(e) || hl_target_of(e) == HL_TARGET_SVE;
}

bool hl_evidence_has_avx(const HlEvidence *e)
{
    const HlTarget target = hl_target_of(e);
    return target == HL_TARGET_AVX || target == HL_TARGET_AVX2;
}

static bool skips_arithmetic(const HlEvidence *e)
{
    const HlCodeLoop *loop = e->scalar->loop;
    HL_EACH (const HlBlock, block, loop->blocks) {
        const bool is_skipped = block->loop == loop && !hl_execution_is_unconditional(loop, block);
        for (uint32_t i = block->first; is_skipped && i < block->end; i++)
            if (hl_code_instruction(e->machine->code, i)->properties & HL_MAY_TRAP)
                return true;
    }
    return false;
}

bool hl_evidence_keeps_traps(const HlEvidence *e)
{
    return e->compiler_flags->no_traps &&
           !relaxed(e, "-fno-trapping-math", "-ftrapping-math", "-funsafe-math-optimizations");
}

bool hl_evidence_branches_when_unrolled(const HlEvidence *e)
{
    if (!e->machine || e->machine->versions->len || !HL_SOURCE_FACT(e, BRANCH) ||
        !HL_HINTED(e, CONTROL_FLOW))
        return false;
    HL_EACH_IN (const HlStep, step, e->machine->steps)
        if (hl_code_instruction(e->machine->code, step->index)->properties & HL_MAY_TRAP)
            return true;
    return false;
}

bool hl_evidence_fears_traps(const HlEvidence *e)
{
    return hl_evidence_keeps_traps(e) &&
           (HL_SOURCE_FACT(e, CONDITIONAL_FP) || hl_evidence_branches_when_unrolled(e) ||
            (HL_MACHINE_FACT(e, BRANCH) && skips_arithmetic(e)));
}

bool hl_evidence_is_library(const HlEvidence *e)
{
    return e->loop->site.file->is_library && e->language == HL_LANGUAGE_CXX;
}

const HlScope *hl_called_function(const HlEvidence *e, const HlMachineFact *machine_fact)
{
    const uint64_t target =
        machine_fact ? hl_code_instruction(e->machine->code, machine_fact->instruction)->target : 0;
    return target ? hl_scope_function(hl_binary_locate(e->machine->code->binary, target).scope)
                  : NULL;
}

const char *hl_evidence_vectorizer_flag(const HlEvidence *e)
{
    return HL_LAST_FLAG(e->options, "-fno-tree-vectorize", "-fno-tree-loop-vectorize",
                        "-fno-vectorize", "-ftree-vectorize", "-ftree-loop-vectorize",
                        "-fvectorize");
}

/* Such a loop may have been unrolled afterwards, which leaves its vectors to the one around it. */
static bool holds_vectorized_loop(const HlEvidence *e)
{
    const HlLoop *loop = e->loop;
    const GPtrArray *notes = e->analysis->feedback.notes;
    for (guint i = hl_notes_from(notes, loop->site.file, loop->site.line); i < notes->len; i++) {
        const HlNote *note = notes->pdata[i];
        if (note->site.file != loop->site.file || note->site.line > loop->end_line)
            break;
        if (note->remark->role == HL_ROLE_VECTORIZED)
            return true;
    }
    return false;
}

bool hl_evidence_is_narrow_by_default(const HlEvidence *e)
{
    const HlLoop *loop = e->loop;
    /* A library's intrinsics follow -march; those in users' code have the width that they name. */
    const bool by_hand = HL_SOURCE_FACT(e, INTRINSIC) ||
                         ((loop->verdict.says == HL_SAYS_NOT_VECTORIZED ||
                           (!loop->verdict.says && e->machine && e->machine->has_inner)) &&
                          !hl_evidence_is_library(e) && !holds_vectorized_loop(e));
    /* Wider vectors do not help a loop that hardly fills the narrow ones. */
    const bool brief = e->machine && e->machine->parts[HL_PART_VECTOR_BODY].weight * 4 <
                                         loop->time.self.weight * 3;
    return loop->compiled.vector_bits == 128 && !by_hand && !brief && hl_evidence_is_baseline(e) &&
           hl_target_of(e) != HL_TARGET_NEON; /* most processors with SVE have 128 bits too */
}

const HlSourceFact *hl_evidence_crosswise_access(const HlEvidence *e)
{
    const HlSourceFact *nearest = NULL;
    HL_EACH_SOURCE_FACT (access, e, STRIDED)
        if (access->other && e->source_facts->counter &&
            (!nearest || access->levels < nearest->levels))
            nearest = access;
    return nearest;
}

bool hl_evidence_rules_out_scatter(const HlEvidence *e)
{
    const HlBody *body = HL_SOURCE_FACT(e, INDIRECT) ? NULL : hl_evidence_body(e);
    return body && !HL_SOURCE_FACT(e, CALL) && hl_has_only_arithmetic_subscripts(body);
}

bool hl_evidence_is_outlined(const HlEvidence *e)
{
    const HlScope *function = hl_scope_function(e->loop->scope);
    return function && function->symbol && strstr(function->symbol, "._omp_fn.");
}

bool hl_evidence_lacks_stride_tests(const HlEvidence *e)
{
    return e->compiler == HL_COMPILER_FLANG && !g_strcmp0(e->options->level, "-O2") &&
           HL_SOURCE_FACT(e, MAYBE_STRIDED) &&
           !HL_LAST_FLAG(e->options, "-fversion-loops-for-stride");
}

const HlSourceFact *hl_evidence_gathered_stride(const HlEvidence *e)
{
    return e->loop->compiled.ran == HL_RAN_VECTOR && e->machine &&
                   e->machine->form.mostly_gathers && e->source_facts && e->source_facts->counted &&
                   e->loop->measurement.limit != HL_LIMIT_DIVIDE && !HL_SOURCE_FACT(e, INDIRECT)
               ? HL_SOURCE_FACT(e, STRIDED)
               : NULL;
}
