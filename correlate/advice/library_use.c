#include "correlate/advice/library_use.h"

#include "ccff/base/demangle.h"
#include "correlate/model/names.h"
#include "correlate/source/source_cache.h"

enum {
    LEAST_SAMPLES = 10,
    LEAST_OWN_SAMPLES = 3, /* where the rest are in the kernel */
};

static HlLibraryUse use_of(const char *name, const char *symbol, HlSite site)
{
    return (HlLibraryUse){hl_name_plain(name), symbol ?: "", site, 0};
}

static bool is_copy_constructor(const HlScope *scope)
{
    static HlPattern copying = {.source = "C\\dERKS\\w{0,2}_$"};
    return scope->symbol && hl_match_string(&copying, scope->symbol, NULL);
}

/* The outermost library function that code lies in. The user's own lambdas and operators count for
 * the function that they were given to, and a class's copy constructor for where it is used. */
static HlLibraryUse inlined_use(const HlEvidence *e, HlLocation at)
{
    const HlScope *entered = NULL;
    HlSite call = {0};
    bool is_outside = false;
    for (; at.scope; at = (HlLocation){at.scope->caller, at.scope->call}) {
        const HlSite site = hl_site(e->analysis->sources, &at.place);
        is_outside |= at.scope == e->loop->scope;
        if (!site.file || site.file->is_library) {
            entered = at.scope;
            call = (HlSite){0};
        } else if (!call.file && (is_outside || !is_copy_constructor(at.scope))) {
            call = site;
        }
        if (is_outside && call.file)
            break;
    }
    return entered
               ? use_of(entered->name, entered->symbol, call.file ? call : e->loop->user_call.site)
               : (HlLibraryUse){.site = call};
}

static HlLibraryUse use_at(const HlEvidence *e, const HlInstruction *instruction)
{
    HlBinary *binary = e->machine->code->binary;
    const HlLibraryUse use = inlined_use(e, hl_binary_locate(binary, instruction->address));
    if (use.name || !instruction->callee)
        return use;
    const HlScope *target =
        instruction->target ? hl_binary_locate(binary, instruction->target).scope : NULL;
    const HlFile *home = target ? hl_site(e->analysis->sources, &target->declared).file : NULL;
    return target && target->unit && !(home && home->is_library)
               ? use
               : use_of(hl_demangle(instruction->callee), instruction->callee, use.site);
}

/* A step has the time of a shared library that it calls, but not that of a template's instance. */
static uint64_t weight_of(const HlEvidence *e, const HlStep *step, GHashTable *counted)
{
    const char *symbol = hl_code_instruction(e->machine->code, step->index)->callee;
    if (!symbol || g_hash_table_contains(counted, symbol) || !g_str_has_prefix(symbol, "_Z"))
        return step->tally.weight;
    uint64_t in_callee = 0;
    HL_EACH_IN (const HlLoopCallee, callee, e->loop->time.callees)
        in_callee += callee->symbol == symbol ? callee->tally.weight : 0;
    HL_EACH_IN (const HlStep, other, e->machine->steps)
        if (other != step && hl_code_instruction(e->machine->code, other->index)->callee == symbol)
            in_callee -= MIN(in_callee, other->tally.weight);
    g_hash_table_add(counted, (void *)symbol);
    return MAX(in_callee, step->tally.weight);
}

static void add_use(GArray *uses, HlLibraryUse use)
{
    HL_EACH_IN (HlLibraryUse, known, uses)
        if (known->name == use.name && known->symbol == use.symbol &&
            known->site.file == use.site.file && known->site.line == use.site.line) {
            known->share += use.share;
            return;
        }
    g_array_append_val(uses, use);
}

static int costliest_first(const void *a, const void *b)
{
    return HL_COMPARE(((const HlLibraryUse *)b)->share, ((const HlLibraryUse *)a)->share);
}

GArray *hl_library_uses(const HlEvidence *e)
{
    GArray *uses = g_array_new(false, false, sizeof(HlLibraryUse));
    const HlTally own = e->loop->time.own;
    if (!e->machine || own.samples < LEAST_OWN_SAMPLES ||
        hl_loop_cost(e->loop).samples < LEAST_SAMPLES || e->language == HL_LANGUAGE_FORTRAN)
        return uses;
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    HL_EACH_IN (const HlStep, step, e->machine->steps) {
        const uint64_t weight = weight_of(e, step, counted);
        HlLibraryUse use = weight ? use_at(e, hl_code_instruction(e->machine->code, step->index))
                                  : (HlLibraryUse){0};
        use.share = (double)weight / (double)MAX(own.weight, weight ?: 1);
        if (use.name)
            add_use(uses, use);
    }
    g_array_sort(uses, costliest_first);
    return uses;
}

HlLibraryUse hl_use_from(const HlEvidence *e, HlPattern *name, HlPattern *symbol, double least)
{
    const GArray *uses = e->library_uses;
    HlLibraryUse first = {0};
    double share = 0;
    HL_EACH_IN (const HlLibraryUse, use, uses)
        if (hl_match_string(name, use->name, NULL) &&
            (!symbol || hl_match_string(symbol, use->symbol, NULL))) {
            first = first.name ? first : *use;
            share += use->share;
        }
    if (share < least / 2)
        return (HlLibraryUse){0};
    /* What is not made is not destroyed either. */
    HL_EACH_IN (const HlLibraryUse, use, uses)
        share += use->name && use->name != first.name && strstr(use->name, "::~") ? use->share : 0;
    first.share = MIN(share, 1);
    return share < least ? (HlLibraryUse){0} : first;
}
