/* Flags with which a recent compiler vectorizes a loop that leaves early. */
#include <elf.h>

#include "ccff/base/collections.h"
#include "correlate/advice/flag_risks.h"
#include "correlate/advice/proposal.h"
#include "correlate/advice/target.h"
#include "correlate/source/parse/tree.h"

/* What compilers tell such loops apart by. */
typedef struct {
    unsigned loads, exits;
    bool stores, has_floats, has_wide_integers;
} Search;

/* Returns false unless the machine code does no more than walk consecutive elements, and test. */
static bool read_search(const HlEvidence *e, Search *search)
{
    HL_EACH (const HlBlock, block, e->scalar->loop->blocks)
        for (uint32_t i = block->first; i < block->end; i++)
            search->has_floats |= (hl_code_instruction(e->machine->code, i)->properties &
                                   (HL_IS_BASELINE_VECTOR | HL_IS_EXTENDED_VECTOR)) != 0;
    HL_EACH_IN (const HlMachineFact, fact, e->machine_facts) {
        if (fact->kind == HL_MACHINE_FACT_UNIT_ACCESS) {
            search->loads += !fact->is_store;
            search->stores |= fact->is_store;
            search->has_wide_integers |= fact->size == 8 && !search->has_floats;
        } else if (fact->kind == HL_MACHINE_FACT_DATA_EXIT) {
            search->exits++;
        } else if (fact->kind != HL_MACHINE_FACT_COUNTED_EXIT) {
            return false;
        }
    }
    return search->loads && search->exits;
}

static bool is_declared_array(const HlNode *node)
{
    while (node->kind == HL_NODE_INDEX && !node->type.is_pointer)
        node = hl_child(node, 0);
    return node->kind == HL_NODE_NAME && node->type.rank && !node->type.is_pointer &&
           !node->type.is_container && node->variable->storage != HL_STORAGE_PARAMETER &&
           node->variable->storage != HL_STORAGE_MEMBER;
}

static bool uses_pointers(const HlNode *node)
{
    if (node->kind == HL_NODE_DEREF || node->kind == HL_NODE_CALL ||
        node->kind == HL_NODE_UNKNOWN ||
        (node->kind == HL_NODE_INDEX && !is_declared_array(hl_child(node, 0))))
        return true;
    for (uint32_t i = 0; i < node->count; i++)
        if (uses_pointers(node->children[i]))
            return true;
    return false;
}

/* Fortran's allocatable arrays look like the others, and are reached through pointers. */
static bool walks_declared_arrays(const HlEvidence *e)
{
    if (e->language == HL_LANGUAGE_FORTRAN || !e->source_facts ||
        e->loop->source->kind != HL_SOURCE_FOR)
        return false;
    const HlTree *tree = hl_tree_of(e->source, e->loop->source);
    return !uses_pointers(hl_tree_root(tree));
}

static bool can(const HlEvidence *e, const char *kind)
{
    return hl_word_among(kind, e->compiler_flags->early_exits);
}

static unsigned count_exit_statements(const HlEvidence *e)
{
    unsigned count = 0;
    HL_EACH_SOURCE_FACT (statement, e, EARLY_EXIT)
        count++;
    return count;
}

static bool is_within_reach(const HlEvidence *e, const Search *search, bool through_pointers)
{
    const bool is_counted = HL_MACHINE_FACT(e, COUNTED_EXIT);
    return (is_counted || can(e, "uncounted")) && (!through_pointers || can(e, "pointers")) &&
           ((e->source_facts && e->source_facts->trips) || can(e, "any-count")) &&
           (count_exit_statements(e) < 2 || can(e, "several")) &&
           /* No overlap test is made for such a loop. */
           (!search->stores || (can(e, "stores") && e->source_facts && e->source_facts->complete &&
                                !HL_SOURCE_FACT(e, MAY_ALIAS))) &&
           !HL_SOURCE_FACT(e, REDUCTION) && !HL_SOURCE_FACT(e, STRIDED) &&
           !HL_SOURCE_FACT(e, RECURRENCE) && !HL_SOURCE_FACT(e, MAYBE_STRIDED);
}

static void add_flag(GString *flags, const char *flag)
{
    g_string_append_printf(flags, "%s%s", flags->len ? " " : "", flag);
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    Search search = {0};
    if (!e->compiler_flags->early_exits || !e->machine_facts || !read_search(e, &search))
        return;
    const bool through_pointers = !walks_declared_arrays(e);
    if (!is_within_reach(e, &search, through_pointers))
        return;
    g_autoptr(GString) flags = g_string_new(NULL);
    const HlTarget target = hl_target_of(e);
    /* Scalar integer code shows no target, and Clang does not record its default. */
    const bool lacks_sse4 =
        target ? target == HL_TARGET_SSE2 : !e->options->march && e->architecture != EM_AARCH64;
    if (lacks_sse4 && (search.has_wide_integers || !can(e, "sse2")))
        add_flag(flags, e->compiler_flags->wide);
    if (search.has_floats && !can(e, "traps") && hl_evidence_keeps_traps(e))
        add_flag(flags, e->compiler_flags->no_traps);
    const char *purpose = hl_intern_printf(
        "so that %s can vectorize the early exit, which pays if the loop usually runs long%s",
        e->options->compiler,
        through_pointers && search.loads > 1 ? " and its arrays are aligned alike" : "");
    if (flags->len)
        hl_propose_flags(p, "early-exit", 20, hl_intern(flags->str), purpose);
    else if (hl_evidence_is_very_cheap(e))
        hl_fix_require_same_rounding(
            hl_propose_flags(p, "early-exit", 14, e->compiler_flags->optimize, purpose), e);
}

static const HlFixHelp help[] = {
    {HL_CAUSE_EARLY_EXIT, 4, HL_SAFETY_NEEDS_PROMISE,
     "With GCC 14 or later, add -O3 -march=x86-64-v3, which vectorizes a plain search: in GCC 14 "
     "of declared arrays, from GCC 15 on through pointers too. The program then needs a CPU with "
     "AVX2.",
     NULL},
    {0},
};

const HlFixKind hl_fix_early_exit = {.lifts = HL_CAUSES(EARLY_EXIT) | HL_CAUSES(UNKNOWN_TRIP_COUNT),
                                     .propose = propose,
                                     .help = help};
