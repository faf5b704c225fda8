#include "correlate/join/loop_code.h"

#include "correlate/source/scan/source.h"

enum {
    ENOUGH_SAMPLES = 5, /* to say that vector code is there and does not run */
    ENTRY_WINDOW = 24,  /* instructions before a loop that stand for one entry into it */
    EXIT_WINDOW = 6,
    /* A scalar loop's samples over those of its entry and exit, for a body of SMALL_BODY
     * instructions. Counts too small for the vector body stay below the first. */
    SHORT_RATIO = 20,
    LONG_RATIO = 40,
    SMALL_BODY = 16,
    SURE_SAMPLES = 25, /* from which none at the entry and exit means something */
};

#define MOSTLY_VECTOR 0.7
#define MOSTLY_SCALAR 0.25

HlMachine *hl_machine_new(const HlCode *code)
{
    HlMachine *machine = g_new0(HlMachine, 1);
    machine->code = code;
    machine->versions = g_array_new(false, false, sizeof(HlVersion));
    machine->steps = g_array_new(false, false, sizeof(HlStep));
    machine->exits = g_array_new(false, false, sizeof(HlSite));
    machine->inner = g_array_new(false, false, sizeof(HlInnerLoop));
    return machine;
}

void hl_machine_free(HlMachine *machine)
{
    if (!machine)
        return;
    for (guint i = 0; i < machine->versions->len; i++)
        g_clear_pointer(&g_array_index(machine->versions, HlVersion, i).facts, g_array_unref);
    g_array_unref(machine->versions);
    g_array_unref(machine->steps);
    g_array_unref(machine->exits);
    g_array_unref(machine->inner);
    g_free(machine);
}

const char *hl_loop_replacement(const HlInstruction *instruction)
{
    static const char *const routines[] = {"memcpy", "memmove", "memset", "strlen", NULL};
    if (instruction->properties & (HL_COPIES_BLOCK | HL_FILLS_BLOCK))
        return instruction->properties & HL_COPIES_BLOCK ? "memcpy" : "memset";
    return instruction->callee && g_strv_contains(routines, instruction->callee)
               ? instruction->callee
               : NULL;
}

const char *hl_part_name(HlPart part)
{
    static const char *const names[] = {"setup", "vector-body", "scalar-body", "remainder",
                                        "fall-back"};
    return names[part];
}

static HlVersion *version_at(const HlMachine *machine, guint index)
{
    return &g_array_index(machine->versions, HlVersion, index);
}

static bool is_packed(HlForm form)
{
    return form.kind >= HL_FORM_LANES;
}

const HlVersion *hl_machine_scalar_version(const HlMachine *machine)
{
    const HlVersion *best = NULL;
    for (guint i = 0; i < machine->versions->len; i++) {
        const HlVersion *version = version_at(machine, i);
        if (version->form.kind == HL_FORM_VECTOR)
            continue;
        if (!best || (HL_COMPARE(version->tally.weight, best->tally.weight)
                          ?: HL_COMPARE(version->loop->blocks->len, best->loop->blocks->len)) > 0)
            best = version;
    }
    return best;
}

/* A block's place in one pass of the loop `around`, in which each inner loop is a single step. */
static uint32_t order_within(const HlCodeLoop *around, const HlBlock *block)
{
    for (const HlCodeLoop *loop = block->loop; loop && loop != around; loop = loop->parent)
        block = loop->header;
    return block->order;
}

/* Adds the blocks that follow or precede a machine loop in one pass of the loop around it. It goes
 * no further than the blocks that will be asked about, so a long function costs no more. */
static void add_reached(GHashTable *reached, const HlCodeLoop *loop, bool forward,
                        const GPtrArray *asked)
{
    const HlCodeLoop *around = loop->parent;
    uint32_t first = UINT32_MAX, last = 0;
    HL_EACH (const HlBlock, block, asked) {
        first = MIN(first, order_within(around, block));
        last = MAX(last, order_within(around, block));
    }
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, (void *)loop->header);
    g_autoptr(GHashTable) own = g_hash_table_new(NULL, NULL);
    while (pending->len) {
        const HlBlock *block = g_ptr_array_steal_index_fast(pending, pending->len - 1);
        const uint32_t order = order_within(around, block);
        if (forward ? order > last : order < first || (around && block == around->header))
            continue;
        const GPtrArray *next = forward ? block->successors : block->predecessors;
        HL_EACH (HlBlock, other, next) {
            if (around &&
                (!hl_code_loop_holds(around, other) || (forward && other == around->header)))
                continue;
            if (g_hash_table_add(hl_code_loop_holds(loop, other) ? own : reached, other))
                g_ptr_array_add(pending, other);
        }
    }
}

typedef struct {
    HlMachine *machine;
    GHashTable *after_vector, *before_vector, *before_any; /* sets of blocks */
    HlTally vector, scalar;
    uint64_t vector_steps, scalar_steps;
    uint64_t by_width[4]; /* 64 to 512 bits */
} Classifier;

static int compare_steps(const void *left, const void *right)
{
    return HL_COMPARE(((const HlStep *)left)->index, ((const HlStep *)right)->index);
}

/* Whether it is the last branch before an inner loop, which decides if that is entered. */
static bool guards_inner_loop(const HlCodeLoop *loop, uint32_t instruction)
{
    HL_EACH (const HlCodeLoop, inner, loop->inner) {
        const HlBlock *block = inner->header->dominator;
        while (block && block->successors->len == 1)
            block = block->dominator;
        if (block && block->end - 1 == instruction)
            return true;
    }
    return false;
}

static void keep_own_facts(const HlMachine *machine, const HlVersion *version)
{
    GArray *facts = version->facts;
    for (guint i = facts->len; i--;) {
        const HlMachineFact *fact = &g_array_index(facts, HlMachineFact, i);
        const bool concerns_whole =
            fact->kind == HL_MACHINE_FACT_COUNTED_EXIT || fact->kind == HL_MACHINE_FACT_UNOPTIMIZED;
        const bool is_own =
            g_array_binary_search(machine->steps, &(HlStep){.index = fact->instruction},
                                  compare_steps, NULL) &&
            !(fact->kind == HL_MACHINE_FACT_BRANCH &&
              guards_inner_loop(version->loop, fact->instruction));
        if (!concerns_whole && !is_own)
            g_array_remove_index(facts, i);
    }
}

GArray *hl_version_facts(const HlMachine *machine, const HlVersion *version)
{
    if (!version->facts) {
        ((HlVersion *)version)->facts =
            hl_machine_facts(machine->code, version->loop, &(HlForm){0});
        keep_own_facts(machine, version);
    }
    return version->facts;
}

static void analyze_version(const HlMachine *machine, HlVersion *version)
{
    /* An outer loop's blocks hold its inner loops' set-up and remainders too. */
    if (version->loop->inner->len) {
        version->form = (HlForm){.kind = HL_FORM_SCALAR};
        return;
    }
    version->facts = hl_machine_facts(machine->code, version->loop, &version->form);
    /* A vector loop that branches and stores lane by lane has not turned its branch into a mask. */
    unsigned lanes = 0;
    HL_EACH_IN (const HlMachineFact, fact, version->facts)
        lanes += fact->kind == HL_MACHINE_FACT_CONDITIONAL_STORE && fact->size <= sizeof(double);
    if (version->form.kind == HL_FORM_VECTOR && version->loop->blocks->len >= 4 && lanes > 1)
        version->form.kind = HL_FORM_MIXED;
}

static GPtrArray *blocks_of(const HlMachine *machine)
{
    GPtrArray *blocks = g_ptr_array_new();
    for (guint i = 0; i < machine->versions->len; i++)
        g_ptr_array_add(blocks, (void *)version_at(machine, i)->loop->header);
    for (guint i = 0, end = 0; i < machine->steps->len; i++) {
        const uint32_t index = g_array_index(machine->steps, HlStep, i).index;
        const HlBlock *block = hl_code_instruction(machine->code, index)->block;
        if (index >= end)
            g_ptr_array_add(blocks, (void *)block);
        end = block->end;
    }
    return blocks;
}

/* The scalar loop beside LLVM's vector body may have some statements of its one iteration packed.
 * GCC also leaves statements of a vector body scalar, so there the forms do not tell them apart. */
static bool is_vectorized(const HlMachine *machine, const HlVersion *version)
{
    const HlUnit *unit = machine->code->function->unit;
    HL_EACH_IN (const HlVersion, other, machine->versions)
        if (unit && unit->compiler == HL_COMPILER_CLANG && version->form.kind == HL_FORM_MIXED &&
            other->form.kind == HL_FORM_VECTOR && other->loop->size > version->loop->size)
            return false;
    return is_packed(version->form);
}

static void classify_versions(Classifier *classifier)
{
    HlMachine *machine = classifier->machine;
    g_autoptr(GPtrArray) blocks = blocks_of(machine);
    for (guint i = 0; i < machine->versions->len; i++)
        analyze_version(machine, version_at(machine, i));
    for (guint i = 0; i < machine->versions->len; i++) {
        const HlVersion *version = version_at(machine, i);
        machine->has_inner |= version->loop->inner->len > 0;
        machine->has_vector_loop |= is_packed(version->form);
        add_reached(classifier->before_any, version->loop, false, blocks);
        if (is_vectorized(machine, version)) {
            add_reached(classifier->after_vector, version->loop, true, blocks);
            add_reached(classifier->before_vector, version->loop, false, blocks);
        }
    }
    for (guint i = 0; i < machine->versions->len; i++) {
        HlVersion *version = version_at(machine, i);
        const bool follows = g_hash_table_contains(classifier->after_vector, version->loop->header);
        const bool leads = g_hash_table_contains(classifier->before_vector, version->loop->header);
        if (is_vectorized(machine, version))
            version->part = follows ? HL_PART_REMAINDER : HL_PART_VECTOR_BODY;
        else if (machine->has_vector_loop)
            version->part = follows || leads ? HL_PART_REMAINDER : HL_PART_FALLBACK;
        else
            version->part = HL_PART_SCALAR_BODY;
    }
}

/* A loop that the compiler split in two has a second vector body, of the same width and size. */
static void find_second_bodies(HlMachine *machine)
{
    for (guint i = 0; i < machine->versions->len; i++) {
        const HlVersion *version = version_at(machine, i);
        if (version->part == HL_PART_VECTOR_BODY && version->form.bits >= machine->form.bits)
            machine->form = version->form;
    }
    for (guint i = 0; i < machine->versions->len; i++) {
        HlVersion *version = version_at(machine, i);
        if (is_vectorized(machine, version) && version->form.bits >= machine->form.bits)
            version->part = HL_PART_VECTOR_BODY;
    }
}

static HlVersion *version_of(const HlMachine *machine, const HlCodeLoop *loop)
{
    for (guint i = 0; i < machine->versions->len; i++)
        if (version_at(machine, i)->loop == loop)
            return version_at(machine, i);
    return NULL;
}

static HlPart part_of_run(const Classifier *classifier, const HlBlock *block, HlForm form,
                          bool in_version)
{
    const bool prepares = !in_version && g_hash_table_contains(classifier->before_any, block) &&
                          !g_hash_table_contains(classifier->after_vector, block);
    if (prepares || (form.kind == HL_FORM_NONE && !in_version))
        return HL_PART_SETUP;
    if (classifier->machine->has_vector_loop)
        return HL_PART_REMAINDER;
    return is_packed(form) ? HL_PART_VECTOR_BODY : HL_PART_SCALAR_BODY;
}

static void count_step(Classifier *classifier, const HlStep *step, HlForm form)
{
    hl_tally_add(&classifier->machine->parts[step->part], step->tally);
    if (step->part == HL_PART_SETUP)
        return;
    const bool vector = form.kind >= HL_FORM_MIXED, scalar = form.kind != HL_FORM_VECTOR;
    hl_tally_add(&classifier->vector, vector ? step->tally : (HlTally){0});
    hl_tally_add(&classifier->scalar, scalar ? step->tally : (HlTally){0});
    classifier->vector_steps += vector;
    classifier->scalar_steps += scalar;
    if (vector && form.bits >= 64)
        classifier->by_width[MIN(g_bit_nth_msf(form.bits / 64, -1), 3)] += step->tally.weight;
}

static void classify_steps(Classifier *classifier)
{
    HlMachine *machine = classifier->machine;
    HlStep *steps = (HlStep *)(void *)machine->steps->data;
    for (guint first = 0, end; first < machine->steps->len; first = end) {
        const HlBlock *block = hl_code_instruction(machine->code, steps[first].index)->block;
        for (end = first + 1; end < machine->steps->len && steps[end].index < block->end;)
            end++;
        HlVersion *version = version_of(machine, block->loop);
        const bool whole = version && !version->loop->inner->len;
        const HlForm form =
            whole ? version->form
                  : hl_run_form(machine->code, steps[first].index, steps[end - 1].index + 1);
        const HlPart part = whole ? version->part : part_of_run(classifier, block, form, version);
        if (!machine->has_vector_loop && part == HL_PART_VECTOR_BODY &&
            form.bits > machine->form.bits)
            machine->form = form;
        for (guint i = first; i < end; i++) {
            steps[i].part = part;
            count_step(classifier, &steps[i], form);
            if (version)
                hl_tally_add(&version->tally, steps[i].tally);
        }
    }
}

static uint64_t samples_between(const HlTally *tallies, uint32_t first, uint32_t end)
{
    uint64_t sum = 0;
    while (first < end)
        sum += tallies[first++].samples;
    return sum;
}

/* The samples just before and after a machine loop, where code runs once for each entry. */
static uint64_t samples_around(const HlCodeLoop *loop, const HlTally *tallies)
{
    uint64_t sum = 0;
    uint32_t left = ENTRY_WINDOW;
    for (const HlBlock *block = loop->header->dominator;
         block && left && block->loop == loop->parent; block = block->dominator) {
        const uint32_t count = MIN(left, block->end - block->first);
        sum += samples_between(tallies, block->end - count, block->end);
        left -= count;
    }
    HL_EACH (const HlBlock, exit, loop->exits)
        HL_EACH (const HlBlock, next, exit->successors)
            if (next->loop == loop->parent)
                sum += samples_between(tallies, next->first,
                                       MIN(next->end, next->first + EXIT_WINDOW));
    return sum;
}

/* Whether samples fell in the tests that only a count large enough for the vector body gets to,
 * while none fell in vector code: then one of those tests fails. */
static bool fails_a_test(const HlMachine *machine, const HlCodeLoop *scalar, const HlTally *tallies)
{
    uint64_t sum = 0;
    for (guint i = 0; i < machine->versions->len; i++) {
        const HlVersion *version = version_at(machine, i);
        if (is_vectorized(machine, version) && version->tally.samples)
            return false;
        for (const HlBlock *block = version->loop->header->dominator;
             version->part == HL_PART_VECTOR_BODY && block && block->loop == scalar->parent &&
             !hl_block_dominates(block, scalar->header);
             block = block->dominator)
            sum += samples_between(tallies, block->first, block->end);
    }
    return sum >= 2;
}

/* Clang has one scalar loop for both the remainder and the fall-back, and GCC sends the shortest
 * counts to its fall-back, so the place of the samples alone does not say why they are there. */
static void estimate_runs(HlMachine *machine, const HlTally *tallies)
{
    HlVersion *scalar = (HlVersion *)hl_machine_scalar_version(machine);
    const uint64_t outside_body =
        machine->parts[HL_PART_REMAINDER].samples + machine->parts[HL_PART_FALLBACK].samples;
    if (outside_body < ENOUGH_SAMPLES)
        return;
    machine->runs = HL_RUNS_SHORT;
    if (!scalar || is_packed(scalar->form) || scalar->tally.samples * 2 < outside_body)
        return;
    const uint64_t inside = scalar->tally.samples;
    const uint64_t around =
        MAX(samples_around(scalar->loop, tallies), machine->parts[HL_PART_SETUP].samples);
    const uint64_t scaled =
        around * CLAMP(scalar->loop->size, SMALL_BODY, 3 * SMALL_BODY) / SMALL_BODY;
    if ((inside >= SURE_SAMPLES && inside >= LONG_RATIO * scaled) ||
        fails_a_test(machine, scalar->loop, tallies))
        machine->runs = HL_RUNS_LONG;
    else if ((around < 2 || inside > SHORT_RATIO * scaled) &&
             machine->parts[HL_PART_VECTOR_BODY].samples * 10 < inside)
        machine->runs = HL_RUNS_UNKNOWN;
    if (machine->runs != HL_RUNS_LONG)
        return;

    scalar->part = HL_PART_FALLBACK;
    HL_EACH_IN (HlStep, step, machine->steps) {
        if (step->part != HL_PART_REMAINDER ||
            hl_code_instruction(machine->code, step->index)->block->loop != scalar->loop)
            continue;
        step->part = HL_PART_FALLBACK;
        hl_tally_add(&machine->parts[HL_PART_FALLBACK], step->tally);
        machine->parts[HL_PART_REMAINDER].samples -= step->tally.samples;
        machine->parts[HL_PART_REMAINDER].weight -= step->tally.weight;
    }
}

static HlRan by_share(uint64_t vector, uint64_t scalar)
{
    const double share = (double)vector / (double)MAX(vector + scalar, 1);
    return share >= MOSTLY_VECTOR   ? HL_RAN_VECTOR
           : share <= MOSTLY_SCALAR ? HL_RAN_SCALAR
                                    : HL_RAN_MIXED;
}

static HlRan decide(const Classifier *classifier)
{
    const HlMachine *machine = classifier->machine;
    if (machine->form.kind <= HL_FORM_LANES)
        return HL_RAN_SCALAR;
    if (classifier->vector.samples + classifier->scalar.samples >= ENOUGH_SAMPLES)
        return by_share(classifier->vector.weight, classifier->scalar.weight);
    if (!machine->has_vector_loop)
        return by_share(classifier->vector_steps, classifier->scalar_steps);
    if (classifier->scalar.samples > classifier->vector.samples)
        return HL_RAN_UNKNOWN;
    return machine->form.kind == HL_FORM_VECTOR ? HL_RAN_VECTOR : HL_RAN_MIXED;
}

void hl_machine_judge(HlLoop *loop, const HlTally *tallies)
{
    g_autoptr(GHashTable) after_vector = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) before_vector = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) before_any = g_hash_table_new(NULL, NULL);
    HlMachine *machine = loop->compiled.machine;
    Classifier classifier = {.machine = machine,
                             .after_vector = after_vector,
                             .before_vector = before_vector,
                             .before_any = before_any};
    classify_versions(&classifier);
    find_second_bodies(machine);
    classify_steps(&classifier);
    loop->compiled.code_bits = machine->form.kind >= HL_FORM_MIXED ? machine->form.bits : 0;
    if (machine->replaced)
        return;
    loop->compiled.ran = decide(&classifier);
    if (machine->has_vector_loop && loop->compiled.ran != HL_RAN_VECTOR)
        estimate_runs(machine, tallies);
    if (loop->compiled.ran != HL_RAN_VECTOR && loop->compiled.ran != HL_RAN_MIXED)
        return;
    loop->compiled.vector_bits = machine->form.bits;
    loop->compiled.is_scalable = machine->form.is_scalable;
    uint64_t most = 0;
    for (unsigned i = 0; i < G_N_ELEMENTS(classifier.by_width); i++)
        if (classifier.by_width[i] > most) {
            most = classifier.by_width[i];
            loop->compiled.vector_bits = 64u << i;
        }
}

const HlVersion *hl_machine_outermost_version(const HlMachine *machine, const HlVersion *version)
{
    for (const HlVersion *around; (around = version_of(machine, version->loop->parent));)
        version = around;
    return version;
}

static bool leaves(const HlCode *code, const HlMachineFact *exit, const HlCodeLoop *loop)
{
    return g_ptr_array_find(loop->exits, hl_code_instruction(code, exit->instruction)->block, NULL);
}

static void add_path_facts(GArray *facts, const HlMachine *machine, const HlVersion *version,
                           const HlCodeLoop *whole)
{
    const GArray *all = hl_version_facts(machine, version);
    HL_EACH_IN (const HlMachineFact, fact, all) {
        HlMachineFact own = *fact;
        const bool stays =
            fact->kind <= HL_MACHINE_FACT_ERROR_EXIT && !leaves(machine->code, fact, whole);
        if (stays)
            own.kind = HL_MACHINE_FACT_BRANCH;
        if (!stays || fact->kind == HL_MACHINE_FACT_DATA_EXIT)
            g_array_append_val(facts, own);
    }
}

GArray *hl_machine_path_facts(const HlMachine *machine, const HlVersion *hottest)
{
    const HlVersion *outermost = hl_machine_outermost_version(machine, hottest);
    GArray *facts = g_array_new(false, false, sizeof(HlMachineFact));
    add_path_facts(facts, machine, hottest, outermost->loop);
    HL_EACH_IN (const HlVersion, version, machine->versions)
        if (version != hottest && hl_machine_outermost_version(machine, version) == outermost)
            add_path_facts(facts, machine, version, outermost->loop);
    return facts;
}

bool hl_loop_nests_only_itself(const HlLoop *loop)
{
    const HlMachine *machine = loop->compiled.machine;
    if (!machine || !loop->source || loop->source->has_inner)
        return false;
    bool nests = false;
    for (guint i = 0; i < machine->versions->len; i++)
        HL_EACH (const HlCodeLoop, inner, version_at(machine, i)->loop->inner) {
            if (!version_of(machine, inner))
                return false;
            nests = true;
        }
    return nests;
}
