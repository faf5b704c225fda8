#include "correlate/advice/evidence.h"

#include "ccff/base/pattern.h"
#include "correlate/source/facts_cache.h"

static void read_notes(HlCase *c)
{
    HL_EACH (const HlNote, note, c->loop->notes) {
        const HlRemark *remark = note->remark;
        c->compiler = remark->compiler;
        c->flags |= remark->flags;
        c->hinted |= remark->suggests;
        if (__builtin_popcount(remark->suggests) == 1)
            c->stated |= remark->suggests;
    }
}

/* The body of an array statement is in the loop over its first dimension. */
static const HlVersion *scalar_version(const HlLoop *loop)
{
    const HlVersion *scalar = hl_machine_scalar_version(loop->machine);
    if (!scalar || !loop->source || loop->source->kind != HL_SOURCE_ARRAY)
        return scalar;
    const GArray *versions = loop->machine->versions;
    for (guint i = 0; i < versions->len; i++) { /* each comes before its inner loops */
        const HlVersion *version = &g_array_index(versions, HlVersion, i);
        if (version->loop->parent == scalar->loop && version->form.kind != HL_FORM_VECTOR)
            scalar = version;
    }
    return scalar;
}

void hl_case_init(HlCase *c, HlLoop *loop, const HlAnalysis *analysis)
{
    *c = (HlCase){.analysis = analysis, .loop = loop, .machine = loop->machine};
    HlSource *source = hl_sites_source(analysis->sites, loop->site.file);
    c->compiler = loop->unit ? loop->unit->compiler : HL_COMPILER_UNKNOWN;
    c->language = loop->unit && loop->unit->language ? loop->unit->language
                  : source                           ? hl_source_language(source)
                                                     : HL_LANGUAGE_UNKNOWN;
    read_notes(c);
    /* Only the flags of GCC, Clang and Flang are understood. */
    c->options = c->compiler <= HL_COMPILER_CLANG || c->compiler == HL_COMPILER_FLANG
                     ? hl_analysis_options(analysis, loop->unit, loop->site.file)
                     : hl_build_options(NULL, NULL);
    c->spelling = hl_spelling(c->compiler);
    c->scalar = c->machine ? scalar_version(loop) : NULL;
    if (c->scalar)
        c->habits = hl_loop_habits(c->machine->code, c->scalar->loop);
    if (source && loop->source)
        c->traits = hl_study_traits(analysis->study, source, loop->source);
}

void hl_case_clear(HlCase *c)
{
    g_clear_pointer(&c->habits, g_array_unref);
}

const HlHabit *hl_case_habit(const HlCase *c, HlHabitKind kind, const HlHabit *after)
{
    if (!c->habits || !c->habits->len)
        return NULL;
    const HlHabit *first = &g_array_index(c->habits, HlHabit, 0);
    for (const HlHabit *habit = after ? after + 1 : first; habit < first + c->habits->len; habit++)
        if (habit->kind == kind)
            return habit;
    return NULL;
}

const HlTrait *hl_case_trait(const HlCase *c, HlTraitKind kind, const HlTrait *after)
{
    if (!c->traits || !c->traits->list->len)
        return NULL;
    const HlTrait *first = &g_array_index(c->traits->list, HlTrait, 0);
    for (const HlTrait *trait = after ? after + 1 : first; trait < first + c->traits->list->len;
         trait++)
        if (trait->kind == kind)
            return trait;
    return NULL;
}

const HlHabit *hl_case_store(const HlCase *c)
{
    for (guint i = 0; c->habits && i < c->habits->len; i++)
        if (g_array_index(c->habits, HlHabit, i).is_store)
            return &g_array_index(c->habits, HlHabit, i);
    return NULL;
}

bool hl_case_may_write_memory(const HlCase *c)
{
    for (guint i = 0; c->machine && i < c->machine->steps->len; i++) {
        const HlStep *step = &g_array_index(c->machine->steps, HlStep, i);
        ZydisDecodedInstruction decoded;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        if (step->part == HL_PART_SETUP)
            continue;
        if (!hl_code_operands(c->machine->code, step->index, &decoded, operands) ||
            decoded.mnemonic == ZYDIS_MNEMONIC_CALL)
            return true;
        for (unsigned k = 0; k < decoded.operand_count; k++)
            if (operands[k].type == ZYDIS_OPERAND_TYPE_MEMORY &&
                (operands[k].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
                (operands[k].mem.base != ZYDIS_REGISTER_RSP ||
                 operands[k].mem.index != ZYDIS_REGISTER_NONE))
                return true;
    }
    return !c->machine;
}

const HlNote *hl_case_reason(const HlCase *c, HlCause cause)
{
    HL_EACH (const HlNote, note, c->loop->notes)
        if (note->remark->suggests & HL_CAUSE_BIT(cause))
            return note;
    return NULL;
}

HlSite hl_case_site(const HlCase *c, const HlTrait *trait, const HlHabit *habit)
{
    const HlLoop *loop = c->loop;
    if (trait)
        return (HlSite){loop->site.file, trait->line, trait->column};
    if (!habit)
        return (HlSite){0};
    const HlCode *code = c->machine->code;
    const HlLocation at =
        hl_binary_locate(code->binary, hl_code_instruction(code, habit->instruction)->address);
    return hl_loop_site_of(loop, c->analysis->sites, at);
}

/* Whether an option is as -ffast-math leaves it: `on` and `group` set that, and `off` undoes it. */
static bool relaxed(const HlCase *c, const char *on, const char *off, const char *group)
{
    const char *last = HL_LAST_FLAG(c->options, on, off, group, "-ffast-math", "-fno-fast-math");
    if (!last)
        return !g_strcmp0(c->options->level, "-Ofast");
    return !g_str_equal(last, off) && !g_str_equal(last, "-fno-fast-math");
}

bool hl_case_has_fast_math(const HlCase *c)
{
    return relaxed(c, "-ffast-math", "-fno-fast-math", "-ffast-math");
}

bool hl_case_may_reassociate(const HlCase *c)
{
    /* GCC ignores -fassociative-math while signed zeros or traps are honoured. */
    static const char group[] = "-funsafe-math-optimizations";
    return relaxed(c, "-fassociative-math", "-fno-associative-math", group) &&
           (c->compiler != HL_COMPILER_GCC ||
            (relaxed(c, "-fno-signed-zeros", "-fsigned-zeros", group) &&
             relaxed(c, "-fno-trapping-math", "-ftrapping-math", group)));
}

bool hl_case_keeps_errno(const HlCase *c)
{
    return c->compiler <= HL_COMPILER_CLANG && c->language != HL_LANGUAGE_FORTRAN &&
           !relaxed(c, "-fno-math-errno", "-fmath-errno", "-ffast-math");
}

bool hl_case_is_very_cheap(const HlCase *c)
{
    const char *model = HL_LAST_FLAG(c->options, "-fvect-cost-model", "-fno-vect-cost-model");
    if (model)
        return g_str_has_suffix(model, "very-cheap");
    return c->compiler == HL_COMPILER_GCC && (c->options->major >= 12 || c->loop->says) &&
           !g_strcmp0(c->options->level, "-O2") &&
           !HL_LAST_FLAG(c->options, "-ftree-vectorize", "-ftree-loop-vectorize");
}

typedef enum {
    TARGET_UNKNOWN,
    TARGET_SSE,
    TARGET_AVX,
} Target;

static Target target_of(const HlCase *c)
{
    if (HL_LAST_FLAG(c->options, "-march=x86-64") && !c->options->march &&
        !HL_LAST_FLAG(c->options, "-mavx"))
        return TARGET_SSE;
    Target target = TARGET_UNKNOWN;
    for (guint i = 0; c->machine && i < c->machine->steps->len; i++) {
        ZydisDecodedInstruction decoded;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        if (!hl_code_operands(c->machine->code, g_array_index(c->machine->steps, HlStep, i).index,
                              &decoded, operands))
            continue;
        if (decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
            return TARGET_AVX;
        if (!c->options->march && (decoded.meta.isa_ext == ZYDIS_ISA_EXT_SSE ||
                                   decoded.meta.isa_ext == ZYDIS_ISA_EXT_SSE2))
            target = TARGET_SSE;
    }
    return target;
}

bool hl_case_is_baseline(const HlCase *c)
{
    return target_of(c) == TARGET_SSE;
}

bool hl_case_has_avx(const HlCase *c)
{
    return target_of(c) == TARGET_AVX;
}

static bool is_unconditional(const HlCodeLoop *loop, const HlBlock *block)
{
    bool always = true;
    HL_EACH (const HlBlock, latch, loop->latches)
        always &= hl_block_dominates(block, latch);
    return always;
}

static bool skips_arithmetic(const HlCase *c)
{
    static HlPattern may_trap = {
        .source = "^v?(?:(?:add|sub|mul|div|comi|fn?m(?:add|sub)\\d+)s[sd]|cvtt?s[sd]2s[isd])$"};
    const HlCodeLoop *loop = c->scalar->loop;
    HL_EACH (const HlBlock, block, loop->blocks) {
        const bool always = is_unconditional(loop, block);
        for (uint32_t i = block->first; !always && i < block->end; i++)
            if (hl_match_string(
                    &may_trap,
                    ZydisMnemonicGetString(hl_code_instruction(c->machine->code, i)->mnemonic),
                    NULL))
                return true;
    }
    return false;
}

bool hl_case_fears_traps(const HlCase *c)
{
    return c->spelling->no_traps &&
           !relaxed(c, "-fno-trapping-math", "-ftrapping-math", "-funsafe-math-optimizations") &&
           (HL_TRAIT(c, CONDITIONAL_FP) || (HL_HABIT(c, BRANCH) && skips_arithmetic(c)));
}

bool hl_case_is_library(const HlCase *c)
{
    return c->loop->site.file->is_system && c->language == HL_LANGUAGE_CXX;
}

const HlScope *hl_called_function(const HlCase *c, const HlHabit *habit)
{
    const uint64_t target =
        habit ? hl_code_instruction(c->machine->code, habit->instruction)->target : 0;
    return target ? hl_scope_function(hl_binary_locate(c->machine->code->binary, target).scope)
                  : NULL;
}

/* In simple instructions. Nothing is known of a call, or of how often it is made. */
static unsigned cost_of(const HlCode *code, const HlBlock *block)
{
    static HlPattern slow = {.source = "^v?(?:i?div|sqrt)"};
    unsigned cost = 0;
    for (uint32_t i = block->first; i < block->end; i++) {
        const HlInstruction *instruction = hl_code_instruction(code, i);
        if (instruction->flow == HL_FLOW_CALL)
            return 0;
        cost +=
            hl_match_string(&slow, ZydisMnemonicGetString(instruction->mnemonic), NULL) ? 12 : 1;
    }
    return cost;
}

HlSite hl_case_unused_work(const HlCase *c)
{
    enum {
        LEAST_SAMPLES = 50
    };
    if (!c->scalar || c->scalar->tally.samples < LEAST_SAMPLES || !HL_HABIT(c, BRANCH))
        return (HlSite){0};
    const HlCode *code = c->machine->code;
    g_autofree uint64_t *samples = g_new0(uint64_t, code->blocks->len);
    for (guint i = 0; i < c->machine->steps->len; i++) {
        const HlStep *step = &g_array_index(c->machine->steps, HlStep, i);
        samples[hl_code_instruction(code, step->index)->block->index] += step->tally.samples;
    }
    unsigned used = 0, unused = 0, most = 0;
    HlHabit costliest = {0};
    HL_EACH (const HlBlock, block, c->scalar->loop->blocks) {
        const unsigned cost = cost_of(code, block);
        const bool is_used = is_unconditional(c->scalar->loop, block) ||
                             samples[block->index] * 200 > c->scalar->tally.samples;
        *(is_used ? &used : &unused) += cost;
        if (!is_used && cost > most) {
            most = cost;
            costliest.instruction = block->first;
        }
    }
    const HlSite site = unused >= 2 * used ? hl_case_site(c, NULL, &costliest) : (HlSite){0};
    return unused >= 2 * used && !site.file ? c->loop->site : site;
}

const char *hl_case_vectorizer_flag(const HlCase *c)
{
    return HL_LAST_FLAG(c->options, "-fno-tree-vectorize", "-fno-tree-loop-vectorize",
                        "-fno-vectorize", "-ftree-vectorize", "-ftree-loop-vectorize",
                        "-fvectorize");
}

bool hl_case_is_narrow_by_default(const HlCase *c)
{
    const HlLoop *loop = c->loop;
    /* A library's intrinsics follow -march; those in users' code have the width that they name. */
    const bool by_hand =
        HL_TRAIT(c, INTRINSIC) || (loop->says == HL_SAYS_NOT_VECTORIZED && !hl_case_is_library(c));
    /* Wider vectors do not help a loop that hardly fills the narrow ones. */
    const bool brief =
        c->machine && c->machine->parts[HL_PART_VECTOR_BODY].weight * 4 < loop->self.weight * 3;
    return loop->vector_bits == 128 && !by_hand && !brief && hl_case_is_baseline(c);
}

const HlTrait *hl_case_crosswise_access(const HlCase *c)
{
    HL_EACH_TRAIT (trait, c, STRIDED)
        if (trait->other && c->traits->counter)
            return trait;
    return NULL;
}
