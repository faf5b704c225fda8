/* Arrays that may overlap, where the compiler cannot settle that by a test at run time. */
#include "correlate/advice/rules/rules.h"

enum {
    MOST_GCC_TESTS = 10, /* --param vect-max-version-for-alias-checks */
};

static bool is_open(const HlEvidence *e, const HlOverlap *overlap)
{
    return overlap->stored != overlap->other &&
           !(overlap->types_differ && hl_evidence_has_strict_aliasing(e));
}

static bool is_element_of(const char *access, const char *array)
{
    return g_str_has_prefix(access, array) && access[strlen(array)] &&
           strchr("[(", access[strlen(array)]);
}

static bool may_change(const HlEvidence *e, const HlSourceFact *store, const HlSourceFact *load)
{
    HL_EACH_IN (const HlOverlap, overlap, e->source_facts->overlaps)
        if (overlap->stored == store->name && is_open(e, overlap) &&
            is_element_of(load->name, overlap->other))
            return true;
    return is_element_of(load->name, store->other);
}

static unsigned count_tests(const HlEvidence *e)
{
    const GArray *overlaps = e->source_facts->overlaps;
    unsigned count = 0;
    HL_EACH_IN (const HlOverlap, overlap, overlaps) {
        bool is_new = is_open(e, overlap);
        for (guint i = 0; is_new && i < overlap_at; i++) {
            const HlOverlap *earlier = &g_array_index(overlaps, HlOverlap, i);
            is_new = earlier->stored != overlap->other || earlier->other != overlap->stored;
        }
        count += is_new;
    }
    return count;
}

/* GCC joins the tests for neighbouring elements only if it knows their step. Nor can it always tell
 * a Fortran pointer from arrays that are no targets. */
static unsigned count_unjoined_tests(const HlEvidence *e)
{
    unsigned loads = 0, stores = 0;
    HL_EACH_MACHINE_FACT (access, e, STRIDED_ACCESS) {
        loads += !access->is_store && !access->amount;
        stores += access->is_store;
    }
    HL_EACH_MACHINE_FACT (access, e, UNIT_ACCESS)
        stores += access->is_store;
    return loads * stores;
}

static bool is_said_to_need_tests(const HlEvidence *e)
{
    HL_EACH (const HlNote, note, e->loop->verdict.notes)
        if (strstr(note->remark->message, "would need a runtime alias check"))
            return true;
    return false;
}

void hl_rule_overlap_tests(const HlEvidence *e, GArray *found)
{
    if (!e->source_facts || HL_SOURCE_FACT(e, PRAGMA_SIMD) ||
        (e->machine && e->machine->has_vector_loop))
        return;
    HL_EACH_SOURCE_FACT (load, e, INDIRECT)
        HL_EACH_SOURCE_FACT (store, e, MAY_ALIAS)
            if (!load->is_store && may_change(e, store, load)) {
                hl_blockers_add(e, found,
                                HL_BLOCKER(UNTESTABLE_OVERLAP, HL_WEIGHT_LIKELY, load, NULL,
                                           load->name, {store->name}));
                return;
            }
    if (e->compiler != HL_COMPILER_GCC ||
        HL_LAST_FLAG(e->options, "--param=vect-max-version-for-alias-checks"))
        return;
    const unsigned tests = count_tests(e);
    if (tests > MOST_GCC_TESTS && HL_SOURCE_FACT(e, MAY_ALIAS))
        hl_blockers_add(e, found,
                        HL_BLOCKER(TOO_MANY_TESTS, HL_WEIGHT_LIKELY, HL_SOURCE_FACT(e, MAY_ALIAS),
                                   NULL, HL_SOURCE_FACT(e, MAY_ALIAS)->name,
                                   {hl_intern_printf("%u", tests)}));
    else if (HL_SOURCE_FACT(e, MAYBE_STRIDED) && is_said_to_need_tests(e) &&
             count_unjoined_tests(e) > MOST_GCC_TESTS)
        hl_blockers_add(e, found, HL_BLOCKER(SAID_TOO_MANY_TESTS, HL_WEIGHT_CERTAIN, NULL));
}
